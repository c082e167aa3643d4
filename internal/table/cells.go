package table

import (
	"bytes"
	"fmt"
	"math"
	"slices"
	"strconv"
	"time"
	"unsafe"

	"github.com/mayfly-sandbox/mayfly/internal/table/grid"
)

const cellSize = int64(unsafe.Sizeof(grid.Cell{}))

// A cellColumn is a column of a sheet or of JSON, with a cell for each row.
type cellColumn struct {
	*grid.Grid
	cells  []grid.Cell
	counts [grid.Unsolved + 1]int // by kind

	marks        grid.Marks // all that any cell has
	hasTimeOfDay bool
	hasInexact   bool // it has an integer that a float cannot hold
}

// newCells returns room for a column's cells, to be used for one column after another.
func (r *reader) newCells() ([]grid.Cell, error) {
	if err := r.spend(cellSize * int64(r.table.Rows)); err != nil {
		return nil, err
	}
	return make([]grid.Cell, r.table.Rows), nil
}

// fillFromCells gives a column the type that all of its cells have. If they differ, or are text, it leaves the column
// as text for inference to look at.
func (r *reader) fillFromCells(c *Column, g *grid.Grid, cells []grid.Cell, trust textTrust) error {
	column := &cellColumn{Grid: g, cells: cells}
	column.count()
	var err error
	switch {
	case column.hasOnly(grid.Integer):
		column.fillNumbers(c, Integer)
	case column.hasOnly(grid.Integer, grid.Float) && !column.hasInexact:
		column.fillNumbers(c, Float)
	case column.hasOnly(grid.Boolean):
		column.fillNumbers(c, Boolean)
	case column.hasOnly(grid.Date):
		err = r.fillTexts(c, column.dateType(), r.cellTexts(column))
	default:
		if column.hasOnly(grid.Text) && column.marks&grid.Digits == 0 {
			c.spelling.trust = trust
		}
		c.spelling.storedFloat = column.counts[grid.Float] > 0
		c.spelling.storedText = slices.ContainsFunc(cells, column.isTextWithDigits)
		err = r.fillTexts(c, Text, r.cellTexts(column))
	}
	if err != nil {
		return err
	}
	return r.applyOptions(c)
}

func (c *cellColumn) count() {
	const largestExact = 1 << 53
	for _, cell := range c.cells {
		c.counts[cell.Kind]++
		c.marks |= cell.Marks
		value := int64(cell.Bits)
		switch cell.Kind {
		case grid.Integer:
			c.hasInexact = c.hasInexact || value > largestExact || value < -largestExact
		case grid.Date:
			c.hasTimeOfDay = c.hasTimeOfDay || value%(24*time.Hour).Milliseconds() != 0
		}
	}
}

func hasValue(cell grid.Cell) bool {
	return cell.Kind != grid.Empty && cell.Kind != grid.Failed && cell.Kind != grid.Unsolved
}

// hasOnly is true if there are values, and each is of one of the kinds.
func (c *cellColumn) hasOnly(kinds ...grid.Kind) bool {
	found := false
	for kind, count := range c.counts {
		if count == 0 || !hasValue(grid.Cell{Kind: grid.Kind(kind)}) {
			continue
		}
		if !slices.Contains(kinds, grid.Kind(kind)) {
			return false
		}
		found = true
	}
	return found
}

// isTextWithDigits is false of a word such as "n/a", which leaves the other cells' numbers as they were stored.
func (c *cellColumn) isTextWithDigits(cell grid.Cell) bool {
	return cell.Kind == grid.Text && bytes.ContainsAny(firstN(c.Text(cell.Bits), 32), "0123456789")
}

func (c *cellColumn) dateType() Type {
	if c.hasTimeOfDay {
		return Datetime
	}
	return Date
}

func (c *cellColumn) fillNumbers(column *Column, kind Type) {
	column.Type = kind
	column.Numbers = make([]uint64, len(c.cells))
	for row, cell := range c.cells {
		switch {
		case !hasValue(cell):
			column.setMissing(row)
		case kind == Float && cell.Kind == grid.Integer:
			column.Numbers[row] = math.Float64bits(float64(int64(cell.Bits)))
		default:
			column.Numbers[row] = cell.Bits
		}
	}
}

// cellTexts returns a function for [reader.fillTexts].
func (r *reader) cellTexts(c *cellColumn) func(text []byte, row int) ([]byte, bool) {
	return func(text []byte, row int) ([]byte, bool) {
		cell := c.cells[row]
		switch {
		case !hasValue(cell):
			return text, false
		case cell.Kind == grid.Date:
			return appendISO(text, time.UnixMilli(int64(cell.Bits)).UTC(), c.dateType(), false), true
		case cell.Kind == grid.Float:
			return append(text, r.withDecimalMark(cellText(c.Grid, cell))...), true
		case cell.Kind == grid.Text && r.syntax.trim:
			return append(text, bytes.Trim(c.Text(cell.Bits), " \t")...), true
		case cell.Kind == grid.Text:
			return append(text, c.Text(cell.Bits)...), true
		default:
			return append(text, cellText(c.Grid, cell)...), true
		}
	}
}

// cellText returns one cell on its own as text.
func cellText(g *grid.Grid, cell grid.Cell) string {
	value := int64(cell.Bits)
	switch cell.Kind {
	case grid.Integer:
		return strconv.FormatInt(value, 10)
	case grid.Float:
		return formatFloat(math.Float64frombits(cell.Bits))
	case grid.Boolean:
		return strconv.FormatBool(value != 0)
	case grid.Text, grid.Failed:
		return string(g.Text(cell.Bits))
	case grid.Date:
		alone := cellColumn{cells: []grid.Cell{cell}}
		alone.count()
		return string(appendISO(nil, time.UnixMilli(value).UTC(), alone.dateType(), false))
	case grid.Time:
		return string(appendClock(nil, value, time.Millisecond))
	default:
		return ""
	}
}

// appendClock writes a count of some unit as hours, minutes and seconds. The hours go on past 24.
func appendClock(text []byte, count int64, unit time.Duration) []byte {
	magnitude := uint64(count)
	if count < 0 {
		text = append(text, '-')
		magnitude = -magnitude
	}
	perSecond := uint64(time.Second / unit)
	seconds := magnitude / perSecond
	text = fmt.Appendf(text, "%02d:%02d:%02d", seconds/3600, seconds/60%60, seconds%60)
	if fraction := magnitude % perSecond; fraction != 0 {
		digits := len(strconv.FormatUint(perSecond-1, 10))
		text = fmt.Appendf(text, ".%0*d", digits, fraction)
	}
	return text
}
