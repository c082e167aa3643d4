package table

import (
	"errors"
	"math"
	"slices"

	"github.com/mayfly-sandbox/mayfly/internal/table/grid"
	"github.com/mayfly-sandbox/mayfly/internal/table/xlsx"
)

// afterAllRows is past the last row of any sheet.
const afterAllRows = math.MaxInt32

// readWorkbook reads the table in one sheet.
func (r *reader) readWorkbook(raw source) error {
	sheet, err := r.openSheet(raw)
	if errors.Is(err, xlsx.ErrTooLarge) {
		return errUnpacksTooFar
	}
	if err != nil {
		return err
	}

	top := newSheetTop(sheet, min(valueOf(r.options.SkipRows), afterAllRows))
	if len(top.sample) == 0 {
		return r.nameColumns(nil, len(r.options.Names))
	}
	names, tableStart, bodyStart := r.readSheetHeader(top)
	body := &sheetBody{reader: r, sheet: sheet}
	if err := body.findRows(bodyStart); err != nil {
		return err
	}

	// A column that had only a title or a footnote in it is none of the table's.
	body.columns = usedColumns(sheet, tableStart, body.end)
	var keptNames []string
	for i, column := range firstN(top.columns, len(names)) {
		if _, isKept := slices.BinarySearch(body.columns, column); isKept {
			keptNames = append(keptNames, names[i])
		}
	}
	if err := r.nameColumns(keptNames, len(body.columns)); err != nil {
		return err
	}
	return body.fill()
}

// openSheet returns the sheet that the options ask for, or else the first that is shown and has a table.
func (r *reader) openSheet(raw source) (*xlsx.Sheet, error) {
	book, err := xlsx.Open(raw, raw.size, xlsx.Limits{Spend: r.spend, Unpacked: maxUnpacked(r.fileSize)})
	if err != nil {
		return nil, err
	}
	t := r.table
	for _, sheet := range book.Sheets {
		t.Sheets = append(t.Sheets, sheet.Name)
	}
	if r.options.Sheet != nil {
		chosen, err := chooseSheet(r.options.Sheet, t.Sheets)
		if err != nil {
			return nil, err
		}
		t.Sheet = t.Sheets[chosen]
		return book.Sheet(chosen)
	}

	firstWithCells := -1
	for i, listed := range book.Sheets {
		if listed.Hidden {
			continue
		}
		sheet, err := book.Sheet(i)
		if err != nil {
			return nil, err
		}
		if !isCover(sheet) {
			t.takeSheet(book.Sheets, i)
			return sheet, nil
		}
		if firstWithCells < 0 && len(sheet.Columns) > 0 {
			firstWithCells = i
		}
	}
	chosen := max(firstWithCells, 0)
	t.takeSheet(book.Sheets, chosen)
	return book.Sheet(chosen)
}

// isCover is true of a sheet that has at most a few lines of text, in one column.
func isCover(sheet *xlsx.Sheet) bool {
	const mostLines = 10
	columns := usedColumns(sheet, 0, afterAllRows)
	if len(columns) != 1 {
		return len(columns) == 0
	}
	lines := gridRow{cells: sheet.Columns[columns[0]]}
	return len(lines.cells) <= mostLines && lines.isAllText()
}

// takeSheet records a choice that the options did not make, and names the other sheets.
func (t *Table) takeSheet(sheets []xlsx.SheetName, chosen int) {
	t.Sheet = sheets[chosen].Name
	var others []string
	for i, sheet := range sheets {
		switch {
		case i == chosen:
		case sheet.Hidden:
			others = append(others, Quote(sheet.Name)+" (hidden)")
		default:
			others = append(others, Quote(sheet.Name))
		}
	}
	if len(others) > 0 {
		t.note("this is the sheet %s: sheet=... picks another of %s", Quote(t.Sheet), listOf(others))
	}
}

// usedColumns returns the columns that have a cell from one row up to another.
func usedColumns(sheet *xlsx.Sheet, start, end int) []int {
	var used []int
	for column, cells := range sheet.Columns {
		cells = cellsFrom(cells, start)
		if len(cells) > 0 && int(cells[0].Row) < end {
			used = append(used, column)
		}
	}
	return used
}

// readSheetHeader returns a name for each of the top's columns, and the rows at which the table and its data start.
func (r *reader) readSheetHeader(top *sheetTop) (names []string, tableStart, bodyStart int) {
	t := r.table
	first := 0
	if r.options.SkipRows == nil {
		first = top.countTitles()
	}
	tableStart = top.sample[first].number
	t.Dialect.SkipRows = tableStart
	for _, title := range top.sample[:first] {
		t.titles = append(t.titles, title.text())
	}
	if first > 0 {
		t.note("the table starts in row %d, and what is above it was skipped, such as %s: skip_rows=0 keeps that",
			tableStart+1, Quote(t.titles[0]))
	}

	count := r.options.HeaderRows
	t.Dialect.Header = count > 0 || r.sheetHasHeader(top.sample[first:])
	if !t.Dialect.Header {
		return nil, tableStart, tableStart
	}
	if count == 0 {
		count = top.countHeaderRows(first)
	}
	header := firstN(top.sample[first:], count)
	names = top.names(header)
	if len(header) > 1 && r.options.HeaderRows == 0 {
		t.note("the header has %d rows, which are joined in names such as %s: header_rows=1 takes only the first",
			len(header), Quote(names[len(names)-1]))
	}
	return names, tableStart, header[len(header)-1].number + 1
}

// sheetHasHeader adds to the rules for CSV that a sheet knows its texts from its numbers, and that a row of months
// above numbers is a header.
func (r *reader) sheetHasHeader(sample gridSample) bool {
	if r.options.Header != nil || len(sample) == 1 {
		return r.hasHeader(sample.rows())
	}
	for column, cell := range sample[0].cells {
		below := sample[1].cells[column].Kind
		isLabel := cell.Kind == grid.Text || cell.Kind == grid.Date
		isNumber := below == grid.Integer || below == grid.Float || below == grid.Unsolved
		if isLabel && isNumber && !isMissingWord(sample[0].texts[column]) {
			return true
		}
	}
	return r.hasHeader(sample.rows())
}
