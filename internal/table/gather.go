package table

import (
	"math"
	"slices"
)

// gather joins the segments of each column, by one of a reader's two functions, and sets the modes for another pass.
func (r *reader) gather(
	chunks []*chunk,
	modes []mode,
	gatherText func(chunks []*chunk, column int) error,
	gatherNumbers func(chunks []*chunk, column int, m mode) bool,
) error {
	if totalRows(chunks) != r.table.Rows {
		return errChanged
	}
	if err := r.decideOnCopying(chunks, modes); err != nil {
		return err
	}
	failures := make([]error, len(modes))
	inParallel(workersFor(len(chunks)), len(modes), func(_, column int) {
		switch {
		case modes[column] == done, r.ctx.Err() != nil:
		case modes[column] == asText:
			failures[column] = gatherText(chunks, column)
			modes[column] = done
		case gatherNumbers(chunks, column, modes[column]):
			modes[column] = done
		default:
			modes[column] = asText
		}
		// What the table has not taken can go before the next column is joined.
		r.space[column] = segment{}
		for _, c := range chunks {
			c.segments[column] = segment{}
		}
	})
	if err := r.ctx.Err(); err != nil {
		return err
	}
	return firstError(failures)
}

func totalRows(chunks []*chunk) int {
	rows := 0
	for _, c := range chunks {
		rows += c.rows
	}
	return rows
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

	r.joinNumbers(chunks, column, float)
	c := r.table.Columns[column]
	c.Missing = missing
	if missing > 0 {
		c.Absent = make([]bool, rows)
	}
	firstRow := 0
	for _, chunk := range chunks {
		s := &chunk.segments[column]
		for _, row := range s.missingRows {
			c.Absent[firstRow+int(row)] = true
		}
		firstRow += chunk.rows
		c.spelling.missingWords = union(c.spelling.missingWords, s.missingWords...)
		c.spelling.decimalPoint = c.spelling.decimalPoint || s.decimalPoint
	}
	return true
}

// joinNumbers gives a column its type and its numbers.
func (r *reader) joinNumbers(chunks []*chunk, column int, float bool) {
	c := r.table.Columns[column]
	c.Type = Integer
	if float {
		c.Type = Float
		for _, chunk := range chunks {
			chunk.segments[column].convertToFloats()
		}
	}
	c.Numbers = join(r, r.space[column].numbers, chunks, func(c *chunk) []uint64 { return c.segments[column].numbers })
}

func (r *reader) gatherText(chunks []*chunk, column int) error {
	var merged interner
	codes, err := r.joinCodes(chunks, column, &merged, merged.intern)
	c := r.table.Columns[column]
	c.Type = Text
	c.Codes = codes
	c.Dictionary = merged.Dictionary
	return err
}

// joinCodes merges the workers' dictionaries, through a function that adds an entry to the merged one. The entries are
// numbered in the order in which the rows first have them, so the table does not depend on which worker read what.
func (r *reader) joinCodes(
	chunks []*chunk, column int, merged *interner, codeOf func(entry []byte) int32,
) ([]int32, error) {
	newCodes := renumbering{}
	for _, chunk := range chunks {
		newCodes.apply(chunk.segments[column].codes, &chunk.worker.dictionaries[column], codeOf)
		if len(merged.Bytes) > math.MaxInt32 {
			return nil, errorf("column %s has more than 2 GiB of text", Quote(r.table.Columns[column].Name))
		}
		if err := r.ctx.Err(); err != nil {
			return nil, err
		}
	}
	return join(r, r.space[column].codes, chunks, func(c *chunk) []int32 { return c.segments[column].codes }), nil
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

// apply gives each of a worker's rows its merged code. It calls codeOf once for each entry of the worker's dictionary,
// when a row first has it.
func (r renumbering) apply(rows []int32, own *interner, codeOf func(entry []byte) int32) {
	if r[own] == nil {
		r[own] = unseenCodes(own.Len())
	}
	codes := r[own]
	for row, code := range rows {
		if codes[code] == unseenCode {
			codes[code] = codeOf(own.Entry(code))
		}
		rows[row] = codes[code]
	}
}
