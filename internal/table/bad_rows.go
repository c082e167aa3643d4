package table

import (
	"bytes"
	"fmt"
	"strconv"
	"strings"
)

// maxNamedLines is how many rows with each kind of fault a note names.
const maxNamedLines = 10

// badRows are the rows that have one kind of fault.
type badRows struct {
	count   int
	offsets []int64 // of the first few
}

func (b *badRows) add(offset int64) {
	b.count++
	if len(b.offsets) < maxNamedLines {
		b.offsets = append(b.offsets, offset)
	}
}

func (b *badRows) merge(later badRows) {
	b.count += later.count
	b.offsets = firstN(append(b.offsets, later.offsets...), maxNamedLines)
}

// countRows adds up what the chunks found, and reports the rows that were not as they should be.
func (r *reader) countRows(chunks []*chunk) error {
	t := r.table
	t.Rows = totalRows(chunks)
	var ragged, strayQuotes, splitSpans, keptSpans badRows
	for _, c := range chunks {
		t.quirks.merge(c.quirks)
		ragged.merge(c.ragged)
		strayQuotes.merge(c.strayQuotes)
		splitSpans.merge(c.splitSpans)
		keptSpans.merge(c.keptSpans)
	}
	if t.Rows > maxRows {
		return errorf("it has more than %d rows", maxRows)
	}
	if err := r.reportRagged(ragged); err != nil {
		return err
	}
	if strayQuotes.count > 0 {
		t.alarm(`a quote is out of place on %s, and was kept as text: quote="" or escape="\\" may suit the file`,
			r.nameLines(strayQuotes))
	}
	r.reportSpans(splitSpans, keptSpans)
	return nil
}

func (r *reader) reportRagged(ragged badRows) error {
	if ragged.count == 0 {
		return nil
	}
	t := r.table
	t.uneven = true
	problem := fmt.Sprintf("the row does not have %d cells on %s", r.layout.width, r.nameLines(ragged))
	switch r.options.BadRows {
	case refuseBadRows:
		return Error(problem)
	case skipBadRows:
		t.alarm("%s: it was skipped", problem)
	default:
		t.alarm(`%s: it was filled up with missing values, or cut short; bad_rows="skip" or "error" does otherwise`,
			problem)
	}
	return nil
}

// nameLines returns a text such as "line 3" or "lines 3, 6 and 12 more".
func (r *reader) nameLines(rows badRows) string {
	var numbers []string
	for _, line := range r.lineNumbers(rows.offsets...) {
		numbers = append(numbers, strconv.Itoa(line))
	}
	list := strings.Join(numbers, ", ")
	switch {
	case rows.count == 1:
		return "line " + list
	case rows.count > len(numbers):
		return fmt.Sprintf("lines %s and %d more", list, rows.count-len(numbers))
	default:
		return "lines " + list
	}
}

// lineNumbers returns the number of the line at each offset. The offsets must be in order.
func (r *reader) lineNumbers(offsets ...int64) []int {
	const blockSize = 1 << 20
	lineEnd := []byte{r.table.Dialect.lineEnd()}

	var numbers []int
	var block []byte
	var at int64
	line := 1
	for _, offset := range offsets {
		for at < offset && r.ctx.Err() == nil {
			var err error
			block, err = r.text.read(block, at, min(offset-at, blockSize))
			if err != nil {
				break // The numbers only adorn another message, which matters more.
			}
			line += bytes.Count(block, lineEnd)
			at += int64(len(block))
		}
		numbers = append(numbers, line)
	}
	return numbers
}
