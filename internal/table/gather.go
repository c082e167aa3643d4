package table

import (
	"math"
	"slices"
)

// gather joins the segments of each column, and sets the modes for another pass.
func (r *reader) gather(chunks []*chunk, modes []mode) error {
	failures := make([]error, len(modes))
	inParallel(workersFor(len(chunks)), len(modes), func(_, column int) {
		switch {
		case modes[column] == done:
		case modes[column] == asText:
			failures[column] = r.gatherCodes(chunks, column)
			modes[column] = done
		case r.gatherNumbers(chunks, column, modes[column]):
			modes[column] = done
		default:
			modes[column] = asText
		}
		for _, c := range chunks {
			c.segments[column] = segment{} // This lets its memory go before the next column is joined.
		}
	})
	if err := r.ctx.Err(); err != nil {
		return err
	}
	return firstError(failures)
}

// gatherNumbers returns false if the column has to be read again, as text.
func (r *reader) gatherNumbers(chunks []*chunk, column int, m mode) bool {
	var float, bigInteger bool
	missing := 0
	for _, chunk := range chunks {
		s := &chunk.segments[column]
		if s.failed {
			return false
		}
		float = float || s.float
		bigInteger = bigInteger || s.bigInteger
		missing += len(s.missingRows)
	}
	rows := r.table.Rows
	if missing == rows || float && (bigInteger || m == asIntegers) {
		return false
	}

	c := r.table.Columns[column]
	c.Type = Integer
	c.Missing = missing
	c.Numbers = make([]uint64, 0, rows)
	if missing > 0 {
		c.Absent = make([]bool, rows)
	}
	for _, chunk := range chunks {
		s := &chunk.segments[column]
		if float {
			c.Type = Float
			s.convertToFloats()
		}
		for _, row := range s.missingRows {
			c.Absent[len(c.Numbers)+int(row)] = true
		}
		c.Numbers = append(c.Numbers, s.numbers...)
		c.spelling.missingWords = union(c.spelling.missingWords, s.missingWords...)
		c.spelling.decimalPoint = c.spelling.decimalPoint || s.decimalPoint
	}
	return true
}

// gatherCodes merges the workers' dictionaries. It numbers the entries in the order in which the rows first have
// them, so that the table does not depend on which worker read which chunk.
func (r *reader) gatherCodes(chunks []*chunk, column int) error {
	c := r.table.Columns[column]
	c.Type = Text
	c.Codes = make([]int32, 0, r.table.Rows)

	var merged interner
	newCodes := renumbering{}
	for _, chunk := range chunks {
		own := &chunk.worker.dictionaries[column]
		c.Codes = newCodes.appendCodes(c.Codes, chunk.segments[column].codes, own, merged.intern)
		if len(merged.Bytes) > math.MaxInt32 {
			return errorf("column %s has more than 2 GiB of text", Quote(c.Name))
		}
		if err := r.ctx.Err(); err != nil {
			return err
		}
	}
	c.Dictionary = merged.Dictionary
	return nil
}

// unseenCode stands for the new code of an entry that no row has had yet.
const unseenCode = -2

func unseenCodes(count int) []int32 { return slices.Repeat([]int32{unseenCode}, count) }

// union adds texts to a small set, and keeps its order.
func union(set []string, more ...string) []string {
	for _, text := range more {
		if !slices.Contains(set, text) {
			set = append(set, text)
		}
	}
	return set
}

// A renumbering has, for each worker's dictionary of a column, the code of each entry in the merged dictionary.
type renumbering map[*interner][]int32

// appendCodes appends the merged code of each of a worker's rows. It calls codeOf once for each entry of the worker's
// dictionary, when a row first has it.
func (r renumbering) appendCodes(merged, rows []int32, own *interner, codeOf func(entry []byte) int32) []int32 {
	if r[own] == nil {
		r[own] = unseenCodes(own.Len())
	}
	codes := r[own]
	for _, code := range rows {
		if codes[code] == unseenCode {
			codes[code] = codeOf(own.Entry(code))
		}
		merged = append(merged, codes[code])
	}
	return merged
}
