package meter

// The memory gets a spare page at its end, which the module is not told about. The wider bounds
// checks of bounds.go need it, so that they pass wherever the original checks would.

const pageSize = 1 << 16

// addSparePage rewrites the memory section.
func (w *rewriter) addSparePage(r *reader) []byte {
	const memories, noMaximum = 1, 0
	if r.u32() != memories || r.byte() != noMaximum {
		r.fail("there is not exactly one memory, private and with no maximum")
	}
	w.pages = int64(r.u32())
	return appendUnsigned([]byte{memories, noMaximum}, w.pages+1)
}

// hideSparePage takes one page off each size that the function is told.
func hideSparePage(f *function) {
	size := f.newLocal(typeI32)
	out := make([]instruction, 0, len(f.code))
	for _, in := range f.code {
		out = append(out, in)
		switch in.op {
		case opMemorySize:
			out = append(out, i32(1), do(opI32Sub))
		case opMemoryGrow:
			// It gives the old size, or -1 if it failed. So this computes size - (size != -1).
			out = append(out, with(opLocalTee, size), with(opLocalGet, size), i32(-1), do(opI32Ne), do(opI32Sub))
		}
	}
	f.code = out
}
