package table

import (
	"bytes"
	"cmp"
	"context"
	"math"
	"slices"
	"strconv"
	"strings"
)

const commonestShown = 5

// Cell returns a value as text, or false if it is missing.
func (c *Column) Cell(row int) (string, bool) {
	switch {
	case c.Codes != nil && c.Codes[row] >= 0:
		return string(c.Entry(c.Codes[row])), true
	case c.Codes != nil, c.Absent != nil && c.Absent[row]:
		return "", false
	}
	return c.format(c.Numbers[row]), true
}

func (c *Column) format(bits uint64) string {
	switch f := math.Float64frombits(bits); {
	case c.Type == Boolean:
		return strconv.FormatBool(bits != 0)
	case c.Type == Integer:
		return strconv.FormatInt(int64(bits), 10)
	case f == 0 || math.Abs(f) >= 1e-6 && math.Abs(f) < 1e21:
		return strconv.FormatFloat(f, 'f', -1, 64)
	default:
		return strings.ToLower(strings.TrimPrefix(strconv.FormatFloat(f, 'g', -1, 64), "+"))
	}
}

// A Count is a value, and how many rows have it.
type Count struct {
	Value string
	Rows  int
}

// A Summary is what a column holds. Least and Most mean nothing if Distinct is 0.
type Summary struct {
	Distinct    int
	Least, Most string
	Commonest   []Count // of those that occur more than once
}

// Summarize takes time and memory in step with the column's size.
func (c *Column) Summarize() (s Summary) {
	count := func(rows int, text func() string) {
		s.Distinct++
		at := len(s.Commonest)
		for at > 0 && s.Commonest[at-1].Rows < rows {
			at--
		}
		if rows > 1 && at < commonestShown {
			s.Commonest = slices.Insert(s.Commonest, at, Count{text(), rows})[:min(len(s.Commonest)+1, commonestShown)]
		}
	}
	if c.Numbers != nil {
		sorted := c.sortedNumbers()
		for start, end := 0, 0; start < len(sorted); start = end {
			for end < len(sorted) && sorted[end] == sorted[start] {
				end++
			}
			count(end-start, func() string { return c.format(c.unsortable(sorted[start])) })
		}
		if len(sorted) > 0 {
			s.Least, s.Most = c.format(c.unsortable(sorted[0])), c.format(c.unsortable(sorted[len(sorted)-1]))
		}
		return s
	}
	counts := make([]int32, c.Len()+1)
	for _, code := range c.Codes {
		counts[code+1]++
	}
	var least, most []byte
	for code := range int32(c.Len()) {
		entry := c.Entry(code)
		count(int(counts[code+1]), func() string { return string(entry) })
		if code == 0 || bytes.Compare(entry, least) < 0 {
			least = entry
		}
		if bytes.Compare(entry, most) > 0 {
			most = entry
		}
	}
	s.Least, s.Most = string(least), string(most)
	return s
}

// sortedNumbers are integers in the order of the values that they stand for.
func (c *Column) sortedNumbers() []int64 {
	sorted := make([]int64, 0, len(c.Numbers)-c.Missing)
	for row, bits := range c.Numbers {
		if c.Absent == nil || !c.Absent[row] {
			sorted = append(sorted, int64(c.unsortable(int64(bits))))
		}
	}
	slices.Sort(sorted)
	return sorted
}

// unsortable is its own inverse. A negative float's bits run the wrong way.
func (c *Column) unsortable(n int64) uint64 {
	if c.Type == Float && n < 0 {
		n ^= math.MaxInt64
	}
	return uint64(n)
}

// A Suspect is a cell that reads like an instruction to a model.
type Suspect struct {
	Row    int // from 1; 0 for the header or above it
	Column string
	Text   string
}

// Suspects returns the first few, and how many different ones there are.
func (t *Table) Suspects(ctx context.Context, most int) (found []Suspect, total int) {
	flag := func(text []byte, column string, row func() int) {
		if readsLikeInstruction(text) {
			if total++; len(found) < most {
				found = append(found, Suspect{row(), column, string(text)})
			}
		}
	}
	for _, title := range t.titles {
		flag([]byte(title), "", func() int { return 0 })
	}
	for _, c := range t.Columns {
		flag([]byte(c.Name), c.Name, func() int { return 0 })
		for code := int32(0); c.Type == Text && int(code) < c.Len() && ctx.Err() == nil; code++ {
			flag(c.Entry(code), c.Name, func() int { return slices.Index(c.Codes, code) + 1 })
		}
	}
	slices.SortStableFunc(found, func(a, b Suspect) int { return cmp.Compare(a.Row, b.Row) })
	return found, total
}
