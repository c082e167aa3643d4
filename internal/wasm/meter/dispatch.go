package meter

import "slices"

// minCases is the least number of cases in what is taken for an interpreter's br_table.
const minCases = 128

// clearRegistersBeforeDispatch puts a call that does nothing before an interpreter's loop. Whatever wazero has in
// a register at the start of a loop must be there again for every turn, however seldom it is used.
// A call leaves little there.
func (w *rewriter) clearRegistersBeforeDispatch(f *function) {
	loop := -1 // the position of the last loop, unless a block has ended since
	for i, in := range f.code {
		switch {
		case in.op == opLoop:
			loop = i
		case in.op == opEnd:
			loop = -1
		case len(in.labels) >= minCases && loop >= 0:
			f.code = slices.Insert(f.code, loop, w.call(nothing))
			return
		}
	}
}

// maxComparisons is the most that may take the place of a br_table.
const maxComparisons = 4

// replaceSmallTables makes comparisons of each br_table that has few ways out. The C compiler makes a table of even
// the smallest switch. To wazero that is a jump through a pointer, after which it checks every address again.
func replaceSmallTables(f *function) {
	index := f.newLocal(typeI32)
	out := make([]instruction, 0, len(f.code))
	for _, in := range f.code {
		if in.op != opBrTable {
			out = append(out, in)
			continue
		}
		spans := spansOf(in)
		if len(spans) > maxComparisons {
			out = append(out, in)
			continue
		}

		out = append(out, with(opLocalSet, index))
		for _, s := range spans {
			out = append(out, with(opLocalGet, index))
			out = append(out, s.test()...)
			out = append(out, with(opBrIf, s.label))
		}
		out = append(out, with(opBr, in.arg))
	}
	f.code = out
}

// A span is a run of a br_table's cases that have one label.
type span struct{ first, count, label int64 }

// spansOf leaves out the cases that go where the default does.
func spansOf(table instruction) []span {
	var spans []span
	for i, label := range table.labels {
		switch {
		case label == table.arg:
		case i > 0 && label == table.labels[i-1]:
			spans[len(spans)-1].count++
		default:
			spans = append(spans, span{first: int64(i), count: 1, label: label})
		}
	}
	return spans
}

// test returns code that takes an index, and leaves whether it is in the span.
func (s span) test() []instruction {
	if s.count == 1 {
		return []instruction{i32(s.first), do(opI32Eq)}
	}
	return []instruction{i32(s.first), do(opI32Sub), i32(s.count - 1), do(opI32LeU)}
}
