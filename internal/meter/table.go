package meter

import "slices"

// Filling CPython's table of function pointers would be half the cost of a small
// run, which calls through few of them. So the table starts empty, and each
// call_indirect first has its own slot filled.

// declareElements notes what belongs in the table, and only declares it.
func (w *rewriter) declareElements(r *reader) []byte {
	if r.u32() != 1 {
		r.fail("there is not exactly one element segment")
	}
	w.firstSlot = r.activeOffset()
	const declarative, funcRef = 3, 0
	out := appendU32([]byte{1, declarative, funcRef}, r.u32())
	for r.more() {
		function := r.u32()
		w.inTable = append(w.inTable, function)
		out = appendU32(out, w.renumber(function))
	}
	return out
}

// ensureSlot returns code that fills the slot whose number is on top of the stack,
// if it is empty, and leaves the number there.
func (w *rewriter) ensureSlot(scratch uint32) []byte {
	slot := appendU32([]byte{opLocalGet}, scratch)
	return slices.Concat(
		appendU32([]byte{opLocalTee}, scratch), []byte{opTableGet, 0, opRefIsNull, opIf, blockEmpty},
		slot, appendU32([]byte{opCall}, w.slotFunction()), []byte{opEnd},
		slot)
}

// slotFiller returns the body of the function that fills one slot. A slot that has
// no function stays empty, and the call traps as it would have.
func (w *rewriter) slotFiller() []byte {
	const noLocals = 0
	return append(w.appendSlots([]byte{noLocals}, w.firstSlot, w.inTable), opEnd)
}

// appendSlots adds a binary search among the slots from first on.
func (w *rewriter) appendSlots(out []byte, first int32, functions []uint32) []byte {
	switch half := len(functions) / 2; {
	case len(functions) == 0:
		return out
	case half == 0:
		out = appendI32(append(out, opI32Const), first)
		return append(appendU32(append(out, opRefFunc), w.renumber(functions[0])), opTableSet, 0)
	default:
		out = appendI32(append(out, opLocalGet, 0, opI32Const), first+int32(half))
		out = w.appendSlots(append(out, opI32LtS, opIf, blockEmpty), first, functions[:half])
		return append(w.appendSlots(append(out, opElse), first+int32(half), functions[half:]), opEnd)
	}
}
