package meter

import (
	"encoding/binary"
	"slices"
)

// An instruction's arg is its constant, its offset, or the index of what it names.
// A block has a label of its own, which branches name, so code can be wrapped in
// more blocks without renumbering. Label 0 is the function's.
type instruction struct {
	op     opcode
	result int8 // of a block: 0 for none, or a type as a signed integer
	arg    int64
	labels []int64 // of a br_table, whose arg is the default
}

// A function's code has no final end.
type function struct {
	parameters int
	locals     []byte // the type of each
	code       []instruction
	labels     int64
}

const noResult = -0x40

func do(op opcode) instruction              { return instruction{op: op} }
func with(op opcode, arg int64) instruction { return instruction{op: op, arg: arg} }
func i32(value int64) instruction           { return with(opI32Const, value) }

func (f *function) newLabel() int64 {
	f.labels++
	return f.labels
}

// newLocal adds an i32, which starts as zero.
func (f *function) newLocal() int64 {
	f.locals = append(f.locals, typeI32)
	return int64(f.parameters + len(f.locals) - 1)
}

// when returns code that runs the body if the value on the stack is not zero.
func (f *function) when(body ...instruction) []instruction {
	return slices.Concat([]instruction{with(opIf, f.newLabel())}, body, []instruction{do(opEnd)})
}

// decode refuses every instruction that it does not list, and every local, global and
// function that the original module does not have: the rewritten one has more.
func (w *rewriter) decode(r *reader, parameters int) *function {
	f := &function{parameters: parameters, code: make([]instruction, 0, len(r.data)/2)}
	for groups := r.u32(); groups > 0 && r.err == nil; groups-- {
		count, typ := r.below(maxLocals-len(f.locals), "local"), r.byte()
		f.locals = append(f.locals, slices.Repeat([]byte{typ}, int(count))...)
	}
	open := []instruction{with(opBlock, 0)}
	label := func() int64 { return open[len(open)-1-int(r.below(len(open), "label"))].arg }
	for r.err == nil {
		in := do(opcode(r.byte()))
		if in.op == opMisc {
			in.op = misc + opcode(r.below(misc, "instruction"))
		}
		switch op := in.op; {
		case op.opens():
			if result := r.signed(); result >= 0 || result < noResult {
				r.fail("a block with parameters")
			} else if result != noResult {
				in.result = int8(result)
			}
			in.arg = f.newLabel()
			open = append(open, in)
		case op == opEnd && len(open) == 1:
			if r.more() {
				r.fail("code after the end")
			}
			return f
		case op == opEnd:
			open = open[:len(open)-1]
		case op == opElse:
			if open[len(open)-1].op != opIf {
				r.fail("an else with no if")
			}
		case op == opBr, op == opBrIf:
			in.arg = label()
		case op == opBrTable:
			for n := r.u32(); n > 0 && r.err == nil; n-- {
				in.labels = append(in.labels, label())
			}
			in.arg = label()
		case op == opCall:
			in.arg = w.renumber(r.below(w.imports+len(w.typeOf), "function"))
		case op == opCallIndirect:
			in.arg = r.below(len(w.types), "type")
			r.below(1, "table")
		case op.in(opLocalGet, opLocalTee):
			in.arg = r.below(parameters+len(f.locals), "local")
		case op == opGlobalGet, op == opGlobalSet:
			in.arg = r.below(w.globals, "global")
		case op.loads(), op.stores():
			r.below(4, "alignment")
			in.arg = int64(r.u32())
		case op == opMemoryCopy:
			r.below(1, "memory")
			fallthrough
		case op == opMemorySize, op == opMemoryGrow, op == opMemoryFill:
			r.below(1, "memory")
		case op == opI32Const, op == opI64Const:
			in.arg = r.signed()
		case op == opF32Const:
			in.arg = r.fixed(4)
		case op == opF64Const:
			in.arg = r.fixed(8)
		case op.computes(), op == opUnreachable, op == opNop, op == opReturn, op == opDrop, op == opSelect:
		default:
			r.fail("unknown instruction %#x", op)
		}
		f.code = append(f.code, in)
	}
	return f
}

func (f *function) encode() []byte {
	out := appendUnsigned(make([]byte, 0, 3*len(f.code)), len(f.locals))
	for _, typ := range f.locals {
		out = append(out, 1, typ)
	}
	depth, depthOf := 0, make([]int, f.labels+1)
	for _, in := range f.code {
		if in.op >= misc {
			out = append(out, opMisc)
		}
		switch out = append(out, byte(in.op)); {
		case in.op.opens():
			depth++
			depthOf[in.arg] = depth
			if in.result == 0 {
				in.result = noResult
			}
			out = appendSigned(out, int64(in.result))
		case in.op == opEnd:
			depth--
		case in.op == opBrTable:
			out = appendUnsigned(out, len(in.labels))
			for _, label := range in.labels {
				out = appendUnsigned(out, depth-depthOf[label])
			}
			fallthrough
		case in.op == opBr, in.op == opBrIf:
			out = appendUnsigned(out, depth-depthOf[in.arg])
		case in.op == opCall, in.op.in(opLocalGet, opTableSet), in.op == opRefFunc,
			in.op == opMemorySize, in.op == opMemoryGrow, in.op == opMemoryFill:
			out = appendUnsigned(out, in.arg)
		case in.op == opCallIndirect, in.op == opMemoryCopy:
			out = append(appendUnsigned(out, in.arg), 0)
		case in.op.loads(), in.op.stores():
			out = appendUnsigned(append(out, 0), in.arg) // an alignment is only a hint
		case in.op == opI32Const, in.op == opI64Const:
			out = appendSigned(out, in.arg)
		case in.op == opF32Const:
			out = binary.LittleEndian.AppendUint32(out, uint32(in.arg))
		case in.op == opF64Const:
			out = binary.LittleEndian.AppendUint64(out, uint64(in.arg))
		}
	}
	return append(out, opEnd)
}
