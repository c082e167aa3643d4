package meter

import "slices"

// Filling CPython's table of function pointers would be half the cost of a small
// run, which calls through few of them. So the table starts empty.
//
// Each call through it is counted, on a global that stays below zero for as long as
// the table has gaps. That makes one check do both jobs: when it fails, prepareCall
// either fills the slot or ticks.

// callsPerSlot says when a run has made enough calls to be worth a full table.
const callsPerSlot = 16

// declareElements notes what belongs in the table, and only declares it.
func (w *rewriter) declareElements(r *reader) []byte {
	if r.u32() != 1 {
		r.fail("there is not exactly one element segment")
	}
	w.firstSlot = r.activeOffset()
	const declarative, funcRef = 3, 0
	out := appendUnsigned([]byte{1, declarative, funcRef}, r.u32())
	for r.more() {
		function := w.renumber(r.below(w.imports+len(w.typeOf), "function"))
		w.inTable = append(w.inTable, function)
		out = appendUnsigned(out, function)
	}
	return out
}

func (w *rewriter) meterIndirectCalls(f *function) {
	slot := f.newLocal()
	out := make([]instruction, 0, len(f.code)*9/8)
	for _, in := range f.code {
		if in.op == opCallIndirect {
			out = append(out, with(opLocalTee, slot))
			out = append(out, f.burn(w.global(callsLeft), []instruction{i32(1)}, with(opLocalGet, slot), w.call(prepareCall))...)
		}
		out = append(out, in)
	}
	f.code = out
}

func (w *rewriter) definePrepareCall() *function {
	f, slot, full := &function{parameters: 1}, with(opLocalGet, 0), w.global(tableIsFull)
	next, again := f.newLocal(), f.newLabel()
	fillAll := []instruction{
		i32(w.firstSlot), with(opLocalSet, next),
		with(opLoop, again),
		with(opLocalGet, next), w.call(fillSlot),
		with(opLocalGet, next), i32(1), do(opI32Add), with(opLocalTee, next),
		i32(w.firstSlot + int64(len(w.inTable))), do(opI32LtS), with(opBrIf, again),
		do(opEnd),
		i32(1), with(opGlobalSet, full),
	}
	f.code = slices.Concat(
		[]instruction{with(opGlobalGet, w.global(callsLeft)), i32(-callsPerSlot * int64(len(w.inTable))), do(opI32LtS)},
		f.when(fillAll...),
		[]instruction{with(opGlobalGet, full)},
		f.when(w.callHost(tickImport), i32(tankful), with(opGlobalSet, w.global(callsLeft)), do(opReturn)),
		[]instruction{slot, do(opTableGet), do(opRefIsNull)},
		f.when(slot, w.call(fillSlot)),
		w.burnOne(f))
	w.meterLoops(f)
	return f
}

// defineFillSlot makes a binary search among the slots. One that has no function stays
// empty, and the call traps as it would have.
func (w *rewriter) defineFillSlot() *function {
	f := &function{parameters: 1}
	var search func(first int64, functions []int64)
	search = func(first int64, functions []int64) {
		if half := int64(len(functions) / 2); half > 0 {
			f.code = append(f.code, with(opLocalGet, 0), i32(first+half), do(opI32LtS), with(opIf, f.newLabel()))
			search(first, functions[:half])
			f.code = append(f.code, do(opElse))
			search(first+half, functions[half:])
			f.code = append(f.code, do(opEnd))
		} else if len(functions) == 1 {
			f.code = append(f.code, i32(first), with(opRefFunc, functions[0]), do(opTableSet))
		}
	}
	search(w.firstSlot, w.inTable)
	return f
}
