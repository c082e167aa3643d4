package meter

// An access is a load or a store. Its fields are positions in the function's code.
type access struct {
	at      int // the load or store itself
	address int // the instruction that left its address on the stack
}

// accesses finds the loads and stores whose address comes from the same straight run of code.
func (w *rewriter) accesses(f *function) []access {
	var found []access
	var stack []int // for each value, the position of the instruction that left it
	for i, in := range f.code {
		takes, leaves := w.stackEffect(in)
		if takes == mayBranch || takes > len(stack) {
			stack = stack[:0]
		} else {
			first := len(stack) - takes
			if in.op.loads() || in.op.stores() {
				found = append(found, access{at: i, address: stack[first]})
			}
			stack = stack[:first]
		}
		for range leaves {
			stack = append(stack, i)
		}
	}
	return found
}

// mayBranch stands for the count of values that an instruction takes, if the stack cannot be followed past it.
const mayBranch = -1

// stackEffect says how many values an instruction takes from the stack, and how many it leaves there.
func (w *rewriter) stackEffect(in instruction) (takes, leaves int) {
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
	case op == opCall && w.defined(in.arg) >= 0:
		callee := w.signatureOf(w.defined(in.arg))
		return callee.parameters, callee.results
	case op == opCallIndirect:
		callee := w.types[in.arg]
		return callee.parameters + 1, callee.results
	default:
		return mayBranch, 0
	}
}
