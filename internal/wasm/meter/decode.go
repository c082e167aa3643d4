package meter

import (
	"fmt"
	"slices"
)

const (
	maxLocals  = 50_000
	alignments = 4 // An access is aligned to 1, 2, 4 or 8 bytes. A vector may be aligned to 16.
)

// A decoder reads the body of one function.
//
// It refuses every instruction that it does not list. It also refuses every local, global and
// function that the original module does not have, since the rewritten one has more.
type decoder struct {
	*reader
	module   *layout
	function *function
	open     []instruction // what opened each block that is open, with the innermost last
}

// decode reads the body of the module's own function at a place.
func (l *layout) decode(place int) (*function, error) {
	r := &reader{data: l.bodies[place]}
	parameters := len(l.types[l.typeOf[place]].parameters)
	f := &function{parameters: parameters, code: make([]instruction, 0, len(r.data)/2)}
	d := decoder{reader: r, module: l, function: f, open: []instruction{with(opBlock, functionLabel)}}
	d.readLocals()
	for r.err == nil {
		in := d.readInstruction()
		if len(d.open) == 0 {
			break
		}
		f.code = append(f.code, in)
	}
	if r.more() {
		r.fail("code after the end")
	}
	if r.err != nil {
		return nil, fmt.Errorf("function %d: %w", place, r.err)
	}
	return f, nil
}

func (d *decoder) readLocals() {
	f := d.function
	for groups := d.u32(); groups > 0 && d.err == nil; groups-- {
		count := d.index(maxLocals-len(f.locals), "local")
		valueType := d.byte()
		f.locals = append(f.locals, slices.Repeat([]byte{valueType}, int(count))...)
	}
}

func (d *decoder) readInstruction() instruction {
	op := opcode(d.byte())
	if op == opMisc {
		op = misc + opcode(d.index(misc, "instruction"))
	}

	switch op {
	case opBlock, opLoop, opIf:
		return d.openBlock(op)
	case opSIMD:
		return d.readSIMD()
	case opEnd:
		pop(&d.open)
		return do(op)
	case opElse:
		if d.open[len(d.open)-1].op != opIf {
			d.fail("an else with no if")
		}
		return do(op)
	case opBrTable:
		var labels []int64
		for n := d.u32(); n > 0 && d.err == nil; n-- {
			labels = append(labels, d.readLabel())
		}
		return instruction{op: op, labels: labels, arg: d.readLabel()}
	default:
		return with(op, d.readArgument(op))
	}
}

func (d *decoder) openBlock(op opcode) instruction {
	result := d.signed()
	if result >= 0 || result < noResult {
		d.fail("a block with parameters")
	}
	in := with(op, d.function.newLabel())
	if result != noResult {
		in.result = int8(result)
	}
	d.open = append(d.open, in)
	return in
}

// readLabel reads the depth of a branch, and returns the label of the block at that depth.
func (d *decoder) readLabel() int64 {
	depth := int(d.index(len(d.open), "label"))
	return d.open[len(d.open)-1-depth].arg
}

// readArgument returns 0 for an instruction that has none.
func (d *decoder) readArgument(op opcode) int64 {
	switch {
	case op == opBr, op == opBrIf:
		return d.readLabel()
	case op == opCall:
		return d.module.readFunction(d.reader)
	case op == opCallIndirect:
		typeIndex := d.index(len(d.module.types), "type")
		d.index(1, "table")
		return typeIndex
	case op.between(opLocalGet, opLocalTee):
		return d.index(d.function.parameters+len(d.function.locals), "local")
	case op == opGlobalGet, op == opGlobalSet:
		return d.index(d.module.globals, "global")
	case op.loads(), op.stores():
		d.index(alignments, "alignment")
		return int64(d.u32())
	case op == opMemoryCopy:
		d.index(1, "memory")
		return d.index(1, "memory")
	case op == opMemorySize, op == opMemoryGrow, op == opMemoryFill:
		return d.index(1, "memory")
	case op == opI32Const, op == opI64Const:
		return d.signed()
	case op == opF32Const:
		return d.fixed(4)
	case op == opF64Const:
		return d.fixed(8)
	case op.computes(), op == opUnreachable, op == opNop, op == opReturn, op == opDrop, op == opSelect:
		return 0
	default:
		d.fail("unknown instruction %#x", op)
		return 0
	}
}
