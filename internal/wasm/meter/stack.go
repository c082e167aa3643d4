package meter

import "iter"

// An access is a load or a store. Its fields are positions in the function's code.
type access struct {
	at      int // the load or store itself
	address int // the instruction that left its address on the stack
}

// accesses finds the loads and stores whose address comes from the same straight run of code.
func (w *rewriter) accesses(f *function) []access {
	var found []access
	for at, address := range w.firstOperands(f) {
		if f.code[at].op.loads() || f.code[at].op.stores() {
			found = append(found, access{at: at, address: address})
		}
	}
	return found
}

// firstOperands yields the position of each instruction whose first operand comes from the same straight
// run of code, and the position of the instruction that left that operand.
func (l *layout) firstOperands(f *function) iter.Seq2[int, int] {
	return func(yield func(int, int) bool) {
		var stack []int // for each value, the position of the instruction that left it
		for i, in := range f.code {
			takes, leaves := l.stackEffect(in)
			if takes == mayBranch || takes > len(stack) {
				stack = stack[:0]
				takes = 0
			}
			first := len(stack) - takes
			if takes > 0 && !yield(i, stack[first]) {
				return
			}
			stack = stack[:first]
			for range leaves {
				stack = append(stack, i)
			}
		}
	}
}

// mayBranch stands for the count of values that an instruction takes, if the stack cannot be followed past it.
const mayBranch = -1

// stackEffect says how many values an instruction takes from the stack, and how many it leaves there.
func (l *layout) stackEffect(in instruction) (takes, leaves int) {
	op := in.op
	switch {
	case op >= simd:
		return op.simdForm().stackEffect()
	case op == opLocalGet, op == opGlobalGet, op == opMemorySize, op.between(opI32Const, opF64Const):
		return 0, 1
	case op == opLocalSet, op == opGlobalSet, op == opDrop:
		return 1, 0
	case op.binary():
		return 2, 1
	case op.computes(), op.loads(), op == opLocalTee, op == opMemoryGrow:
		return 1, 1
	case op.stores():
		return 2, 0
	case op == opSelect:
		return 3, 1
	case op == opCall:
		callee, known := l.signatureOf(in.arg)
		if !known {
			return mayBranch, 0
		}
		return len(callee.parameters), len(callee.results)
	case op == opCallIndirect:
		callee := l.types[in.arg]
		return len(callee.parameters) + 1, len(callee.results)
	default:
		return mayBranch, 0
	}
}
