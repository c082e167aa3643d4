package table

import (
	"bytes"
	"math"
	"slices"
)

const commonestShown = 5

// A Count is a value, and how many rows have it.
type Count struct {
	Value string
	Rows  int
}

// A Summary is what a column holds. Least and Most mean nothing if Distinct is 0.
type Summary struct {
	Distinct    int
	Least, Most string
	Commonest   []Count // of the values that occur more than once
}

// Summarize takes time and memory in proportion to the column's size.
func (c *Column) Summarize() Summary {
	if c.Numbers != nil {
		return c.summarizeNumbers()
	}
	return c.summarizeEntries()
}

// add counts a distinct value. It asks for the text only if the value is among the commonest so far.
func (s *Summary) add(rows int, text func() string) {
	s.Distinct++
	rank := len(s.Commonest)
	for rank > 0 && s.Commonest[rank-1].Rows < rows {
		rank--
	}
	if rows > 1 && rank < commonestShown {
		s.Commonest = slices.Insert(s.Commonest, rank, Count{Value: text(), Rows: rows})
		s.Commonest = firstN(s.Commonest, commonestShown)
	}
}

func (c *Column) summarizeNumbers() Summary {
	keys := make([]int64, 0, len(c.Numbers)-c.Missing)
	for row, bits := range c.Numbers {
		if !c.isMissing(row) {
			keys = append(keys, c.flipIfNegativeFloat(int64(bits)))
		}
	}
	if len(keys) == 0 {
		return Summary{}
	}
	slices.Sort(keys)

	format := func(key int64) string { return c.format(uint64(c.flipIfNegativeFloat(key))) }
	summary := Summary{Least: format(keys[0]), Most: format(keys[len(keys)-1])}
	for len(keys) > 0 {
		key := keys[0]
		rows := 1
		for rows < len(keys) && keys[rows] == key {
			rows++
		}
		summary.add(rows, func() string { return format(key) })
		keys = keys[rows:]
	}
	return summary
}

// flipIfNegativeFloat turns a number's bits into an integer that sorts as the number does, and back again. Only the
// bits of negative floats run the wrong way.
func (c *Column) flipIfNegativeFloat(bits int64) int64 {
	if c.Type == Float && bits < 0 {
		return bits ^ math.MaxInt64
	}
	return bits
}

func (c *Column) summarizeEntries() Summary {
	rows := c.rowsPerEntry()

	var summary Summary
	var least, most []byte
	for code := range int32(c.Len()) {
		entry := c.Entry(code)
		summary.add(int(rows[code]), func() string { return string(entry) })
		if code == 0 || bytes.Compare(entry, least) < 0 {
			least = entry
		}
		if bytes.Compare(entry, most) > 0 {
			most = entry
		}
	}
	summary.Least = string(least)
	summary.Most = string(most)
	return summary
}
