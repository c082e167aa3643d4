package meter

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
	const segments, declarative, funcRef = 1, 3, 0
	w.firstSlot, w.inTable = w.readElements(r)
	return appendIndexes([]byte{segments, declarative, funcRef}, w.inTable)
}

func (w *rewriter) meterIndirectCalls(f *function) {
	slot := f.newLocal(typeI32)
	one := []instruction{i32(1)}
	out := make([]instruction, 0, len(f.code)*9/8)
	for _, in := range f.code {
		if in.op == opCallIndirect {
			out = append(out, with(opLocalTee, slot))
			out = append(out, f.burn(w.global(callsLeft), one, with(opLocalGet, slot), w.call(prepareCall))...)
		}
		out = append(out, in)
	}
	f.code = out
}

// definePrepareCall makes the function that a call through the table goes to when callsLeft is below zero.
func (w *rewriter) definePrepareCall() *function {
	f := &function{parameters: 1}
	slot := with(opLocalGet, 0)
	calls := w.global(callsLeft)

	// After enough calls, it fills the whole table.
	enough := callsPerSlot * int64(len(w.inTable))
	f.emit(with(opGlobalGet, calls), i32(-enough), do(opI32LtS))
	f.emit(f.when(w.fillTable(f)...)...)

	// Once the table is full, the count serves only as fuel.
	f.emit(with(opGlobalGet, w.global(tableIsFull)))
	f.emit(f.when(w.callHost(tickImport), i32(fuelPerTick), with(opGlobalSet, calls), do(opReturn))...)

	// Until then, it fills the slot that is about to be called.
	f.emit(slot, do(opTableGet), do(opRefIsNull))
	f.emit(f.when(slot, w.call(fillSlot))...)
	f.emit(w.burnOne(f)...)

	w.meterLoops(f)
	return f
}

// fillTable returns a loop over every slot.
func (w *rewriter) fillTable(f *function) []instruction {
	next := f.newLocal(typeI32)
	again := f.newLabel()
	end := w.firstSlot + int64(len(w.inTable))
	return []instruction{
		i32(w.firstSlot), with(opLocalSet, next),
		with(opLoop, again),
		with(opLocalGet, next), w.call(fillSlot),
		with(opLocalGet, next), i32(1), do(opI32Add), with(opLocalTee, next),
		i32(end), do(opI32LtS), with(opBrIf, again),
		do(opEnd),
		i32(1), with(opGlobalSet, w.global(tableIsFull)),
	}
}

// defineFillSlot makes a binary search among the slots. One that has no function stays
// empty, and the call traps as it would have.
func (w *rewriter) defineFillSlot() *function {
	f := &function{parameters: 1}
	emitSearch(f, w.firstSlot, w.inTable)
	return f
}

// emitSearch adds the search among some functions, whose slots start at first.
func emitSearch(f *function, first int64, functions []int64) {
	if len(functions) == 0 {
		return
	}
	if len(functions) == 1 {
		f.emit(i32(first), with(opRefFunc, functions[0]), do(opTableSet))
		return
	}
	half := int64(len(functions) / 2)
	f.emit(with(opLocalGet, 0), i32(first+half), do(opI32LtS), with(opIf, f.newLabel()))
	emitSearch(f, first, functions[:half])
	f.emit(do(opElse))
	emitSearch(f, first+half, functions[half:])
	f.emit(do(opEnd))
}
