package meter

import "slices"

const (
	// tankful is the fuel between two ticks. It is this low because a turn of a
	// loop can cost a page fault, which takes microseconds.
	tankful = 10_000
	// A bulk instruction burns one unit for every 1<<bulkShift bytes,
	bulkShift = 6
	// and the host takes over above hostBulk.
	hostBulk = 1 << 20
)

const (
	opBlock        = 0x02
	opLoop         = 0x03
	opIf           = 0x04
	opElse         = 0x05
	opEnd          = 0x0b
	opBr           = 0x0c
	opBrIf         = 0x0d
	opBrTable      = 0x0e
	opReturn       = 0x0f
	opCall         = 0x10
	opCallIndirect = 0x11
	opDrop         = 0x1a
	opSelect       = 0x1b
	opLocalGet     = 0x20
	opLocalTee     = 0x22
	opGlobalGet    = 0x23
	opGlobalSet    = 0x24
	opTableGet     = 0x25
	opTableSet     = 0x26
	opFirstAccess  = 0x28
	opLastAccess   = 0x3e
	opMemorySize   = 0x3f
	opMemoryGrow   = 0x40
	opI32Const     = 0x41
	opI64Const     = 0x42
	opF32Const     = 0x43
	opF64Const     = 0x44
	opFirstNumeric = 0x45
	opI32LtS       = 0x48
	opI32GtU       = 0x4b
	opI32Sub       = 0x6b
	opI32ShrU      = 0x76
	opLastNumeric  = 0xc4
	opRefIsNull    = 0xd1
	opRefFunc      = 0xd2
	opMisc         = 0xfc

	miscLastTruncate = 7
	miscMemoryCopy   = 10
	miscMemoryFill   = 11

	blockEmpty = 0x40
)

// A function is a body whose loops have been metered.
type function struct {
	locals, code []byte
	calls        []uint32 // original function indexes
	indirect     []uint32 // type indexes
}

func (w *rewriter) meterCode(r *reader) []byte {
	if int(r.u32()) != len(w.typeOf) {
		r.fail("the number of bodies is not the number of functions")
		return nil
	}
	burn := w.burn(opI32Const, 1)
	functions := make([]function, len(w.typeOf))
	for i := range functions {
		body := &reader{data: r.vector()}
		if functions[i] = w.meterBody(body, w.parameters[w.typeOf[i]], burn); body.err != nil {
			r.fail("function %d: %w", i, body.err)
			return nil
		}
	}
	recursive := w.breakCycles(functions)
	out := appendU32(nil, uint32(len(functions)+addedFunctions))
	for i, f := range functions {
		var entry []byte
		if recursive[i] {
			entry = burn
		}
		out = appendVector(out, slices.Concat(f.locals, entry, f.code))
	}
	out = appendVector(out, w.bulkWrapper(w.imports+1, opMisc, miscMemoryCopy, 0, 0))
	out = appendVector(out, w.bulkWrapper(w.imports+2, opMisc, miscMemoryFill, 0))
	return appendVector(out, w.slotFiller())
}

// burn returns code that takes the amount from the fuel, and ticks if none is left.
func (w *rewriter) burn(amount ...byte) []byte {
	get, set := appendU32([]byte{opGlobalGet}, w.fuel), appendU32([]byte{opGlobalSet}, w.fuel)
	return slices.Concat(
		get, amount, []byte{opI32Sub}, set,
		get, []byte{opI32Const, 0, opI32LtS, opIf, blockEmpty},
		appendU32([]byte{opCall}, w.imports), appendI32([]byte{opI32Const}, tankful), set,
		[]byte{opEnd})
}

// bulkWrapper returns the body of the function that stands in for a bulk instruction.
func (w *rewriter) bulkWrapper(hostFunction uint32, instruction ...byte) []byte {
	size, arguments := []byte{opLocalGet, 2}, []byte{opLocalGet, 0, opLocalGet, 1, opLocalGet, 2}
	return slices.Concat(
		[]byte{0}, // no locals
		size, appendI32([]byte{opI32Const}, hostBulk), []byte{opI32GtU, opIf, blockEmpty},
		arguments, appendU32([]byte{opCall}, hostFunction), []byte{opReturn, opEnd},
		arguments, instruction,
		w.burn(opLocalGet, 2, opI32Const, bulkShift, opI32ShrU),
		[]byte{opEnd})
}

func (w *rewriter) meterBody(r *reader, parameters uint32, burn []byte) function {
	groups := r.u32()
	start := r.data
	consumed := func() []byte { return start[:len(start)-len(r.data)] }
	scratch := parameters // the index of a local that we add
	for i := uint32(0); i < groups && r.err == nil; i++ {
		scratch += r.u32()
		r.byte()
	}
	f := function{code: make([]byte, 0, len(r.data)*9/8)}
	f.locals = slices.Concat(appendU32(nil, groups+1), consumed(), []byte{1, typeI32})
	call := func(index uint32) { f.code = appendU32(append(f.code, opCall), index) }
	for r.more() {
		start = r.data
		switch op := r.byte(); op {
		case opLoop:
			r.signed()
			f.code = append(append(f.code, consumed()...), burn...)
			continue
		case opCall:
			callee := r.u32()
			f.calls = append(f.calls, callee)
			call(w.renumber(callee))
			continue
		case opCallIndirect:
			f.indirect = append(f.indirect, r.u32())
			r.u32()
			f.code = append(f.code, w.ensureSlot(scratch)...)
		case opGlobalGet, opGlobalSet:
			if r.u32() >= w.fuel {
				r.fail("a global that the module does not have")
			}
		case opMisc:
			switch sub := r.u32(); {
			case sub == miscMemoryCopy:
				r.take(2)
				call(w.copyFunction())
				continue
			case sub == miscMemoryFill:
				r.take(1)
				call(w.fillFunction())
				continue
			case sub > miscLastTruncate:
				r.fail("unknown instruction %#x %d", op, sub)
			}
		default:
			skipOperands(r, op)
		}
		f.code = append(f.code, consumed()...)
	}
	return f
}

// skipOperands steps over an instruction that needs no change.
func skipOperands(r *reader, op byte) {
	switch {
	case op < opBlock, op == opElse, op == opEnd, op == opReturn, op == opDrop, op == opSelect,
		op >= opFirstNumeric && op <= opLastNumeric:
	case op == opBlock, op == opIf, op == opBr, op == opBrIf, op >= opLocalGet && op <= opLocalTee,
		op == opMemorySize, op == opMemoryGrow, op == opI32Const, op == opI64Const:
		r.signed()
	case op >= opFirstAccess && op <= opLastAccess:
		r.signed()
		r.signed()
	case op == opBrTable:
		for labels := r.u32() + 1; labels > 0 && r.err == nil; labels-- {
			r.u32()
		}
	case op == opF32Const:
		r.take(4)
	case op == opF64Const:
		r.take(8)
	default:
		r.fail("unknown instruction %#x", op)
	}
}
