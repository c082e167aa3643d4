package xlsx

import (
	"bytes"

	"github.com/mayfly-sandbox/mayfly/internal/table/grid"
)

const letters = 'Z' - 'A' + 1

// ColumnName returns the letters of a column, which counts from 0.
func ColumnName(column int) string {
	last := string(rune('A' + column%letters))
	if column < letters {
		return last
	}
	return ColumnName(column/letters-1) + last
}

// parseIndex reads a small number that has no sign. It returns 0 and false for anything else.
func parseIndex(text []byte) (index int, ok bool) {
	const mostDigits = 9
	if len(text) == 0 || len(text) > mostDigits {
		return 0, false
	}
	for _, digit := range text {
		if digit < '0' || digit > '9' {
			return 0, false
		}
		index = index*10 + int(digit-'0')
	}
	return index, true
}

// parseCellName reads a name such as B7.
func parseCellName(name []byte) (row, column int, ok bool) {
	for len(name) > 0 && name[0] >= 'A' && name[0] <= 'Z' && column <= grid.MaxColumns {
		column = column*letters + int(name[0]-'A') + 1
		name = name[1:]
	}
	row, _ = parseIndex(name)
	return row - 1, column - 1, row >= 1 && row <= maxRows && column >= 1 && column <= grid.MaxColumns
}

// parseRange reads a name such as B7:D9.
func parseRange(name []byte) (Range, bool) {
	first, last, _ := bytes.Cut(name, []byte(":"))
	top, left, hasFirst := parseCellName(first)
	bottom, right, hasLast := parseCellName(last)
	isRange := hasFirst && hasLast && top <= bottom && left <= right
	return Range{Top: top, Left: left, Bottom: bottom, Right: right}, isRange
}
