package meter

import "slices"

// Putting a function in the table costs a call into wazero, and the runtimes have tens of thousands, of
// which a run uses few. So the table starts empty, and a slot is filled when it is first called.
//
// Each call through the table is counted, on a global that stays below zero for as long as the table has
// gaps. That makes one check do both jobs: when it fails, prepareCall either fills the slot or ticks.
//
// Once a run has made as many calls as there are slots, the gaps get placeholders, which is far quicker than
// filling them. A placeholder fills the slot that it was called through, and passes the call on. There is one for
// each type, since the call checks the type. From then on, calls need no preparing.

// slotsPerChunk keeps the functions that list the slots small, or wazero takes gigabytes to compile them.
const slotsPerChunk = 512

// declareElements declares all that may be put in the table, but puts nothing there.
func (w *rewriter) declareElements() []byte {
	const segments, declarative, funcRef = 1, 3, 0
	declared := slices.Clone(w.inTable)
	for typeIndex := range w.types {
		declared = append(declared, w.placeholder(int64(typeIndex)))
	}
	return appendIndexes([]byte{segments, declarative, funcRef}, declared)
}

// placeholder returns the index of a type's placeholder. Those follow the helper functions, and are followed by
// two functions for each chunk of slots.
func (w *rewriter) placeholder(typeIndex int64) int64 {
	return w.call(len(helperTypes)).arg + typeIndex
}

func (w *rewriter) callFindInChunk(chunk int) instruction {
	return with(opCall, w.placeholder(int64(len(w.types)+2*chunk)))
}

func (w *rewriter) callCoverChunk(chunk int) instruction {
	return with(opCall, w.callFindInChunk(chunk).arg+1)
}

func (w *rewriter) chunks() int { return (len(w.inTable) + slotsPerChunk - 1) / slotsPerChunk }

// tableFunctionTypes returns the type of each function that follows the helpers.
func (w *rewriter) tableFunctionTypes() []int64 {
	var types []int64
	for typeIndex := range w.types {
		types = append(types, int64(typeIndex))
	}
	for range w.chunks() {
		types = append(types, w.addedType(givesFunction), w.addedType(takesNothing))
	}
	return types
}

// defineTableFunctions makes the functions that follow the helpers.
func (w *rewriter) defineTableFunctions() []*function {
	var functions []*function
	for typeIndex := range w.types {
		functions = append(functions, w.definePlaceholder(int64(typeIndex)))
	}
	first := w.firstSlot
	for chunk := range slices.Chunk(w.inTable, slotsPerChunk) {
		functions = append(functions, w.defineFindInChunk(first, chunk), w.defineCoverChunk(first, chunk))
		first += slotsPerChunk
	}
	return functions
}

func (w *rewriter) meterIndirectCalls(f *function) {
	one := []instruction{i32(1)}
	out := make([]instruction, 0, len(f.code)*9/8)
	for _, in := range f.code {
		if in.op == opCallIndirect {
			out = append(out, with(opGlobalSet, w.global(calledSlot)))
			out = append(out, f.burn(w.global(callsLeft), one, w.call(prepareCall))...)
			out = append(out, w.getCalledSlot())
		}
		out = append(out, in)
	}
	f.code = out
}

func (w *rewriter) getCalledSlot() instruction { return with(opGlobalGet, w.global(calledSlot)) }

// definePrepareCall makes the function that a call through the table goes to when callsLeft is below zero.
func (w *rewriter) definePrepareCall() *function {
	f := new(function)
	calls := w.global(callsLeft)
	refill := []instruction{w.callHost(tickImport), i32(fuelPerTick), with(opGlobalSet, calls), do(opReturn)}

	// The count starts at -1, and so can come down to that only once the gaps are gone. It is then just fuel.
	f.emit(with(opGlobalGet, calls), i32(-1), do(opI32Eq))
	f.emit(f.when(refill...)...)

	var coverGaps []instruction
	for chunk := range w.chunks() {
		coverGaps = append(coverGaps, w.callCoverChunk(chunk))
	}
	f.emit(with(opGlobalGet, calls), i32(-1-int64(len(w.inTable))), do(opI32LtS))
	f.emit(f.when(append(coverGaps, refill...)...)...)

	f.emit(w.getCalledSlot(), do(opTableGet), do(opRefIsNull))
	f.emit(f.when(w.call(fillSlot))...)
	f.emit(w.burnOne(f)...)
	return f
}

// defineFillSlot makes the function that fills calledSlot. A slot that has no function stays empty, and the
// call traps as it would have.
func (w *rewriter) defineFillSlot() *function {
	f := new(function)
	f.emit(w.getCalledSlot(), i32(w.firstSlot), do(opI32Sub), i32(int64(len(w.inTable))), do(opI32GeU))
	f.emit(f.when(do(opReturn))...)
	w.emitSearch(f, search{first: w.firstSlot, step: slotsPerChunk, end: w.chunks()}, func(chunk int) {
		f.emit(w.getCalledSlot(), w.callFindInChunk(chunk), do(opTableSet))
	})
	return f
}

// defineFindInChunk makes a function that returns what belongs in calledSlot.
func (w *rewriter) defineFindInChunk(first int64, functions []int64) *function {
	f := new(function)
	w.emitSearch(f, search{first: first, step: 1, end: len(functions)}, func(i int) {
		f.emit(with(opRefFunc, functions[i]), do(opReturn))
	})
	f.emit(do(opUnreachable))
	return f
}

// A search is among the cases from start up to end. Case i has the slots from first + i*step on.
type search struct {
	first, step int64
	start, end  int
}

// emitSearch adds a binary search for calledSlot. The function adds the code of each case.
func (w *rewriter) emitSearch(f *function, s search, emitCase func(int)) {
	if s.start == s.end {
		return
	}
	if s.start+1 == s.end {
		emitCase(s.start)
		return
	}
	below, above := s, s
	below.end = (s.start + s.end) / 2
	above.start = below.end

	f.emit(w.getCalledSlot(), i32(s.first+int64(above.start)*s.step), do(opI32LtS), with(opIf, f.newLabel()))
	w.emitSearch(f, below, emitCase)
	f.emit(do(opElse))
	w.emitSearch(f, above, emitCase)
	f.emit(do(opEnd))
}

// defineCoverChunk makes a function that gives a placeholder to each empty slot of a chunk.
func (w *rewriter) defineCoverChunk(first int64, functions []int64) *function {
	f := new(function)
	locals := map[int64]int64{} // for each type, the local that has its placeholder
	for i, index := range functions {
		typeIndex, _ := w.typeIndexOf(index)
		if _, ok := locals[typeIndex]; !ok {
			locals[typeIndex] = f.newLocal(typeFuncRef)
			f.emit(with(opRefFunc, w.placeholder(typeIndex)), with(opLocalSet, locals[typeIndex]))
		}
		f.emit(i32(first+int64(i)), with(opLocalGet, locals[typeIndex]), w.call(coverSlot))
	}
	return f
}

// defineCoverSlot makes a function that takes a slot and a placeholder.
func defineCoverSlot() *function {
	f := &function{parameters: 2}
	slot := with(opLocalGet, 0)
	f.emit(slot, do(opTableGet), do(opRefIsNull))
	f.emit(f.when(slot, with(opLocalGet, 1), do(opTableSet))...)
	return f
}

func (w *rewriter) definePlaceholder(typeIndex int64) *function {
	f := &function{parameters: len(w.types[typeIndex].parameters)}
	f.emit(w.call(fillSlot))
	for parameter := range int64(f.parameters) {
		f.emit(with(opLocalGet, parameter))
	}
	f.emit(w.getCalledSlot(), with(opCallIndirect, typeIndex))
	w.meterIndirectCalls(f)
	return f
}
