package table

import "bytes"

// A quote that opens a cell by mistake, as in `"good value`, is closed by the next that happens to end a cell, as in
// `27"`. That is valid CSV, but the rows between the two have become part of one cell. This file finds such records.

// A spanVerdict is what to make of a record that has a quoted cell.
type spanVerdict int

const (
	oneRow     spanVerdict = iota
	maybeRows              // each of its lines would also do as a row
	surelyRows             // they are much more likely to be rows than one cell's text
)

// checkSpan looks at the scanner's last record, which starts at an offset of its data. If that is really several
// rows, it scans the first of them again, by itself.
func (w *worker) checkSpan(c *chunk, start int) {
	s := &w.scanner
	record := s.data[start:s.offset]
	beforeLastByte := record[:len(record)-1]
	if bytes.IndexByte(beforeLastByte, w.lineEnd) < 0 {
		return
	}
	switch w.judgeSpan(record) {
	case maybeRows:
		c.keptSpans.add(c.end)
	case surelyRows:
		c.splitSpans.add(c.end)
		s.offset = start
		s.singleLine = true
		s.next()
		s.singleLine = false
		s.strayQuote = false // It has been counted.
	}
}

// judgeSpan reads each line of a record as a row of its own.
func (w *worker) judgeSpan(record []byte) spanVerdict {
	lines := &w.lineScanner
	lines.data = record
	lines.offset = 0
	lines.quirks = quirks{}

	var kinds columnKinds
	rows := 0
	for lines.next() {
		if lines.isEmpty() {
			continue
		}
		if w.layout.isRagged(lines.cells) || w.ctx.Err() != nil {
			return oneRow
		}
		rows++
		kinds.add(lines.cells[:w.layout.width])
	}
	switch {
	case rows < 2: // Such as one row that ends in CR LF, among rows that end in CR.
		return oneRow
	case w.syntax.delimiter == '\t': // Text seldom has tabs, let alone the right number on every line.
		return surelyRows
	case lines.quirks.padded: // A space after the comma is prose.
		return oneRow
	case kinds.typed && !kinds.mixed:
		return surelyRows
	default:
		return maybeRows
	}
}

// columnKinds compares some rows' cells, column by column.
type columnKinds struct {
	kinds []Type
	typed bool // some column has the same kind of value, other than text, in two rows
	mixed bool // some column has two kinds
}

func (k *columnKinds) add(cells [][]byte) {
	if k.kinds == nil {
		k.kinds = make([]Type, len(cells))
	}
	for i, cell := range cells {
		text := valueText(cell)
		if isMissingWord(text) {
			continue
		}
		kind := guessKind(text)
		k.typed = k.typed || kind == k.kinds[i] && kind != Text
		k.mixed = k.mixed || kind != k.kinds[i] && k.kinds[i] != ""
		k.kinds[i] = kind
	}
}

func (r *reader) reportSpans(split, kept badRows) {
	if split.count > 0 {
		r.table.alarm("a quote on %s was kept as text, since it would make one cell of the rows below it: "+
			"quote=%s reads those as one cell", r.nameLines(split), pythonString(r.table.Dialect.Quote))
	}
	if kept.count > 0 {
		r.table.note(`a quoted cell on %s runs over lines that would also do as rows: quote="" reads them as rows`,
			r.nameLines(kept))
	}
}
