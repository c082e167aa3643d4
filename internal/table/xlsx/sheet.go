package xlsx

import (
	"bytes"
	"fmt"
	"math"
	"slices"
	"strconv"
	"time"

	"github.com/mayfly-sandbox/mayfly/internal/table/grid"
)

// maxRows is far more than Excel's own 1,048,576, since programs write longer sheets.
const maxRows = 1 << 28

// A Sheet is the cells of one sheet, and how they are shown. Rows and columns count from 0.
type Sheet struct {
	*grid.Grid
	Merged        []Range
	HiddenRows    []int32
	HiddenColumns []Range // only Left and Right are set
	// Stale is true if the workbook itself says that the stored values of its formulas need working out again.
	Stale bool
}

// A Range is a block of cells, with its last row and column.
type Range struct{ Top, Left, Bottom, Right int }

// A sheetReader holds the state of one call of [Workbook.Sheet].
type sheetReader struct {
	*Workbook
	sheet       *Sheet
	row, column int // of the last row and cell, which the next need not say that they follow
	value       []byte
	formula     []byte
}

// Sheet reads one of [Workbook.Sheets]. The cells of a sheet that was read before are dropped.
func (w *Workbook) Sheet(index int) (*Sheet, error) {
	w.cells.Columns = nil
	r := &sheetReader{Workbook: w, sheet: &Sheet{Grid: w.cells}, row: -1}
	if err := w.archive.scan(w.Sheets[index].part, r.visit); err != nil {
		return nil, err
	}
	if w.recalculates {
		r.sheet.distrustFormulas()
	}
	return r.sheet, nil
}

func (r *sheetReader) visit(s *scanner) (err error) {
	sheet := r.sheet
	switch string(s.name) {
	case "c":
		return r.readCell(s)
	case "row":
		return r.startRow(s)
	case "mergeCell":
		if merged, ok := parseRange(s.raw("ref")); ok {
			sheet.Merged, err = grid.Append(sheet.Merged, merged, sheet.Spend)
		}
	case "col":
		first, _ := parseIndex(s.raw("min"))
		last, _ := parseIndex(s.raw("max"))
		if s.isTrue("hidden") {
			hidden := Range{Left: first - 1, Right: last - 1}
			sheet.HiddenColumns, err = grid.Append(sheet.HiddenColumns, hidden, sheet.Spend)
		}
	case "extLst", "AlternateContent": // Elements in these have some of the same names.
		s.skip()
	}
	return err
}

func (r *sheetReader) startRow(s *scanner) (err error) {
	r.row++
	r.column = -1
	if written := s.raw("r"); written != nil {
		number, _ := parseIndex(written)
		r.row = number - 1
	}
	if r.row < 0 || r.row >= maxRows {
		return damaged("a row has a number that no sheet has")
	}
	if s.isTrue("hidden") {
		r.sheet.HiddenRows, err = grid.Append(r.sheet.HiddenRows, int32(r.row), r.sheet.Spend)
	}
	return err
}

// A cellType is a cell's attribute t.
type cellType int

const (
	number cellType = iota
	sharedString
	ownString
	boolean
	failure
	isoDate
)

func parseCellType(text []byte) cellType {
	switch string(text) {
	case "s":
		return sharedString
	case "str", "inlineStr":
		return ownString
	case "b":
		return boolean
	case "e":
		return failure
	case "d":
		return isoDate
	default:
		return number
	}
}

func (r *sheetReader) readCell(s *scanner) error {
	kind, style, err := r.readCellAttributes(s)
	if err != nil {
		return err
	}
	marks, hasValue := r.readCellContent(s)

	cell := grid.Cell{}
	switch {
	case s.err != nil:
		return s.err
	case len(r.value) > 0:
		cell, err = r.cellOf(kind, style)
	case marks&grid.Formula != 0 && (kind != ownString || !hasValue): // A formula may give an empty text.
		cell.Kind = grid.Unsolved
	}
	if err != nil || cell.Kind == grid.Empty {
		return err
	}

	if last := r.sheet.Last(r.column); last != nil && int(last.Row) >= r.row {
		return r.badCell("comes twice, or out of order")
	}
	cell.Row = int32(r.row)
	cell.Marks |= marks
	return r.sheet.Add(r.column, cell)
}

// readCellAttributes also moves to the cell's place.
func (r *sheetReader) readCellAttributes(s *scanner) (kind cellType, style int, _ error) {
	r.column++
	isPlaced := r.row >= 0
	for _, a := range s.attributes {
		switch string(a.name) {
		case "r":
			r.row, r.column, isPlaced = parseCellName(a.value)
		case "t":
			kind = parseCellType(a.value)
		case "s":
			style, _ = parseIndex(a.value)
		}
	}
	if !isPlaced {
		return 0, 0, damaged("a cell has a place that no sheet has")
	}
	return kind, style, nil
}

// readCellContent leaves the cell's value in r.value, as it is written.
func (r *sheetReader) readCellContent(s *scanner) (marks grid.Marks, hasValue bool) {
	r.value = r.value[:0]
	for depth := s.depth; s.nextInside(depth); {
		switch {
		case s.at("v"):
			r.value = s.appendContent(r.value[:0])
			hasValue = true
		case s.at("is"):
			r.value = s.appendRichText(r.value[:0])
			hasValue = true
		case s.at("f"):
			r.formula = s.appendContent(r.formula[:0])
			marks = grid.Formula
			if addsUpColumn(r.formula, r.column) {
				marks |= grid.Total
			}
		case s.event == startTag:
			s.skip()
		}
	}
	return marks, hasValue
}

// addsUpColumn is true of a formula such as SUM(C2:C9) in column C, and of those in the totals row of a table.
func addsUpColumn(formula []byte, column int) bool {
	formula = bytes.TrimPrefix(formula, []byte("="))
	if bytes.HasPrefix(formula, []byte("SUBTOTAL(")) {
		return true
	}
	cells, isSum := bytes.CutPrefix(formula, []byte("SUM("))
	if !isSum {
		return false
	}
	cells = bytes.TrimSuffix(bytes.ReplaceAll(cells, []byte("$"), nil), []byte(")"))
	summed, ok := parseRange(cells)
	return ok && summed.Left == column && summed.Right == column
}

func (r *sheetReader) badCell(problem string) error {
	return damaged(fmt.Sprintf("cell %s%d %s", ColumnName(r.column), r.row+1, problem))
}

func (r *sheetReader) cellOf(kind cellType, style int) (grid.Cell, error) {
	switch kind {
	case sharedString:
		index, ok := parseIndex(bytes.TrimSpace(r.value))
		if !ok || index >= r.sharedCount {
			return grid.Cell{}, r.badCell("names a text that the workbook lacks")
		}
		if len(r.sheet.Text(uint64(index))) == 0 {
			return grid.Cell{}, nil
		}
		return grid.Cell{Kind: grid.Text, Bits: uint64(index)}, nil
	case ownString:
		return r.sheet.AddText(r.value)
	case boolean:
		if string(r.value) == "1" || string(r.value) == "true" {
			return grid.Cell{Kind: grid.Boolean, Bits: 1}, nil
		}
		return grid.Cell{Kind: grid.Boolean}, nil
	case failure:
		cell, err := r.sheet.AddText(r.value)
		cell.Kind = grid.Failed
		return cell, err
	case isoDate:
		return r.isoDateCell()
	default:
		return r.numberCell(style)
	}
}

func (r *sheetReader) isoDateCell() (grid.Cell, error) {
	text := string(bytes.TrimSuffix(r.value, []byte("Z")))
	for _, layout := range []string{"2006-01-02T15:04:05", time.DateOnly} {
		if when, err := time.Parse(layout, text); err == nil && when.Year() > 0 {
			return grid.Cell{Kind: grid.Date, Bits: uint64(when.UnixMilli())}, nil
		}
	}
	return r.sheet.AddText(r.value)
}

func (r *sheetReader) numberCell(style int) (grid.Cell, error) {
	cell, value, ok := parseNumber(bytes.TrimSpace(r.value))
	if !ok {
		return r.sheet.AddText(r.value)
	}
	if style >= len(r.formats) {
		return cell, nil
	}

	format := r.formats[style]
	switch {
	case format.time:
		if when, ok := r.timeCell(value, format); ok {
			return when, nil
		}
		// As a number it would pass for a value, though the sheet shows no number there.
		return r.sheet.AddText(fmt.Appendf(nil, "day %v", value))
	case format.code != "" && cell.Kind == grid.Integer && value >= 0:
		return r.sheet.AddText(format.showCode(int64(cell.Bits)))
	case format.percent:
		cell.Marks = grid.Percent
	}
	return cell, nil
}

// parseNumber gives an integer for any whole number that surely is one. A sheet has only one kind of number.
func parseNumber(text []byte) (cell grid.Cell, value float64, ok bool) {
	const largestExact = 1 << 53
	if !bytes.ContainsAny(text, ".eE") {
		if whole, err := strconv.ParseInt(string(text), 10, 64); err == nil {
			return grid.Cell{Kind: grid.Integer, Bits: uint64(whole)}, float64(whole), true
		}
	}
	value, err := strconv.ParseFloat(string(text), 64)
	switch {
	case err != nil, math.IsNaN(value):
		return grid.Cell{}, 0, false
	case value == math.Trunc(value) && math.Abs(value) <= largestExact:
		return grid.Cell{Kind: grid.Integer, Bits: uint64(int64(value))}, value, true
	default:
		return grid.FloatCell(value), value, true
	}
}

// distrustFormulas is for a workbook that was written by a program that cannot work formulas out. XlsxWriter stores 0
// for each of them, which would pass for an answer.
func (s *Sheet) distrustFormulas() {
	hasAnswer := func(c grid.Cell) bool {
		isZero := c.Bits == 0 && (c.Kind == grid.Integer || c.Kind == grid.Time)
		return c.Marks&grid.Formula != 0 && c.Kind != grid.Unsolved && !isZero
	}
	for _, column := range s.Columns {
		s.Stale = s.Stale || slices.ContainsFunc(column, hasAnswer)
	}
	if s.Stale {
		return
	}
	for _, column := range s.Columns {
		for i := range column {
			if column[i].Marks&grid.Formula != 0 {
				column[i].Kind = grid.Unsolved
			}
		}
	}
}
