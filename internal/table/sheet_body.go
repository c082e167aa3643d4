package table

import (
	"fmt"
	"math"
	"math/bits"
	"slices"
	"strconv"

	"github.com/mayfly-sandbox/mayfly/internal/table/grid"
	"github.com/mayfly-sandbox/mayfly/internal/table/xlsx"
)

// A sheetBody is the part of a sheet that is below its header.
type sheetBody struct {
	*reader
	sheet   *xlsx.Sheet
	columns []int   // of the sheet, for each of the table's
	rows    []int32 // of the sheet, for each of the table's; blank ones are left out
	end     int     // the row after the table

	totals map[int32]bool // the rows that add up those above them
}

// findRows lists the rows that have a cell, from one on, without those at the end that are not data.
func (b *sheetBody) findRows(start int) (err error) {
	var used []uint64 // a bit for each row
	for _, cells := range b.sheet.Columns {
		for _, cell := range cellsFrom(cells, start) {
			word := int(cell.Row / 64)
			used, err = grid.Grow(used, word+1-len(used), b.spend)
			if err != nil {
				return err
			}
			used = used[:max(len(used), word+1)]
			used[word] |= 1 << (cell.Row % 64)
		}
	}
	for i, word := range used {
		for ; word != 0; word &= word - 1 {
			b.rows, err = grid.Append(b.rows, int32(64*i+bits.TrailingZeros64(word)), b.spend)
			if err != nil {
				return err
			}
		}
	}

	footer := valueOf(b.options.SkipFooter)
	if b.options.SkipFooter == nil {
		footer = b.countFootnotes()
	}
	b.end = afterAllRows
	if kept := max(len(b.rows)-footer, 0); kept < len(b.rows) {
		b.end = int(b.rows[kept])
		b.rows = b.rows[:kept]
	}
	b.table.Rows = len(b.rows)
	return nil
}

// countFootnotes counts the last rows if each is one text in the first column, and a blank row sets them apart from a
// row that is more than that.
func (b *sheetBody) countFootnotes() int {
	const mostFootnotes = 20
	if len(b.rows) < 2 {
		return 0
	}
	start := int(b.rows[max(len(b.rows)-mostFootnotes-1, 0)])
	last := sampleGrid(b.sheet.Grid, usedColumns(b.sheet, start, afterAllRows), start)
	if last[len(last)-1].number != int(b.rows[len(b.rows)-1]) {
		return 0 // The sheet is too wide for the sample to reach its end.
	}
	first := len(last)
	for first > 0 && last[first-1].filled() == 1 && last[first-1].has(0) && last[first-1].isAllText() {
		first--
	}
	if first == 0 || first == len(last) || last[first].number == last[first-1].number+1 {
		return 0
	}
	for _, footnote := range last[first:] {
		b.table.titles = append(b.table.titles, footnote.text())
	}
	b.table.alarm("the text below the table was skipped, from %s in row %d on: skip_footer=0 keeps it",
		Quote(last[first].text()), last[first].number+1)
	return len(last) - first
}

// position returns the table's row for one of the sheet's, or for the next that the table has.
func (b *sheetBody) position(sheetRow int) (row int, isInTable bool) {
	return slices.BinarySearch(b.rows, int32(sheetRow))
}

// fill gives the table's columns their values.
func (b *sheetBody) fill() error {
	if err := b.reserveCells(len(b.columns)); err != nil {
		return err
	}
	cells, err := b.newCells()
	if err != nil {
		return err
	}
	b.noteWhatIsHidden()
	b.noteGap()
	if b.sheet.Stale {
		b.table.note("its formulas' stored values were read, though it says that they may be out of date")
	}
	b.totals = map[int32]bool{}
	for i, c := range b.table.Columns {
		b.spread(b.sheet.Columns[b.columns[i]], cells)
		if err := b.releaseCells(b.sheet.Grid, b.columns[i]); err != nil {
			return err
		}
		if err := b.applyMerges(c, b.columns[i], cells); err != nil {
			return err
		}
		b.noteCells(c, b.columns[i], cells)
		if err := b.fillFromCells(c, b.sheet.Grid, cells, inferAny); err != nil {
			return err
		}
	}
	b.noteTotals()
	return nil
}

// spread puts each of a column's cells in its row.
func (b *sheetBody) spread(column, cells []grid.Cell) {
	for row, number := range b.rows {
		for len(column) > 0 && column[0].Row < number {
			column = column[1:]
		}
		cells[row] = grid.Cell{}
		if len(column) > 0 && column[0].Row == number {
			cells[row] = column[0]
		}
	}
}

// applyMerges repeats a label in each row that it is merged across. A number stays in the first row alone, since it
// would otherwise count several times in a sum. Whatever else the file has under a merged cell is not seen, and goes.
func (b *sheetBody) applyMerges(c *Column, column int, cells []grid.Cell) error {
	var repeated, unrepeated string
	for _, m := range b.sheet.Merged {
		if column < m.Left || column > m.Right {
			continue
		}
		first, startsInTable := b.position(m.Top)
		end, _ := b.position(m.Bottom + 1)
		if !startsInTable {
			continue
		}
		if err := b.spend(0); err != nil {
			return err
		}
		if column != m.Left {
			clear(cells[first:end])
			continue
		}
		clear(cells[first+1 : end])
		if end-first == 1 || !hasValue(cells[first]) {
			continue
		}

		isNumber := cells[first].Kind == grid.Integer || cells[first].Kind == grid.Float
		if b.options.Merged == keepFirstMerged || isNumber && b.options.Merged != repeatMerged {
			unrepeated = cellName(column, m.Top)
			continue
		}
		repeated = cellName(column, m.Top)
		for row := first + 1; row < end; row++ {
			cells[row] = cells[first]
		}
	}

	if repeated != "" && b.options.Merged == "" {
		b.table.noteColumn(c, `has merged cells such as %s, repeated in each of their rows: merged="first" does not`,
			repeated)
	}
	if unrepeated != "" && b.options.Merged == "" {
		b.table.noteColumn(c, "has merged numbers such as %s, which are only in their first rows, so that a sum "+
			`counts each once: merged="repeat" puts them in every row`, unrepeated)
	}
	return nil
}

func cellName(column, row int) string { return fmt.Sprint(xlsx.ColumnName(column), row+1) }

// noteCells tells where a column's values are not what the sheet shows.
func (b *sheetBody) noteCells(c *Column, column int, cells []grid.Cell) {
	const mostTotals = 1000
	var failed, unsolved []int
	percent := -1
	for row, cell := range cells {
		if cell.Marks&grid.Total != 0 && len(b.totals) < mostTotals {
			b.totals[b.rows[row]] = true
		}
		switch {
		case cell.Kind == grid.Failed:
			failed = append(failed, row)
		case cell.Kind == grid.Unsolved:
			unsolved = append(unsolved, row)
		case cell.Marks&grid.Percent != 0 && (percent < 0 || cells[percent].Bits == 0):
			percent = row
		}
	}

	t := b.table
	name := func(row int) string { return cellName(column, int(b.rows[row])) }
	if len(failed) > 0 {
		t.noteColumn(c, "has errors in %d of its cells, such as %s in %s, which are read as missing",
			len(failed), Quote(cellText(b.sheet.Grid, cells[failed[0]])), name(failed[0]))
	}
	if len(unsolved) > 0 {
		t.noteColumn(c, "has formulas with no stored value in %d of its cells, such as %s, which are read as missing: "+
			"work them out from the other columns, or open the file in a spreadsheet and save it",
			len(unsolved), name(unsolved[0]))
	}
	if percent >= 0 {
		t.noteColumn(c, "is shown as percentages, and read as fractions: %s", percentExample(cells[percent]))
	}
}

func percentExample(cell grid.Cell) string {
	value := math.Float64frombits(cell.Bits)
	if cell.Kind == grid.Integer {
		value = float64(int64(cell.Bits))
	}
	return fmt.Sprintf("%.10g%% is %.10g", 100*value, value)
}

func (b *sheetBody) noteTotals() {
	var names []string
	for _, row := range b.rows {
		if b.totals[row] {
			names = append(names, strconv.Itoa(int(row)+1))
		}
	}
	switch {
	case len(names) == 1 && b.totals[b.rows[len(b.rows)-1]]:
		b.table.alarm("the last row adds up those above it, and was kept: %s", leaveOutLastRow)
		b.table.hasTotalsNote = true
	case len(names) > 0:
		b.table.alarm("these rows of the sheet add up others, and were kept: %s; leave them out of sums", listOf(names))
	}
}

const leaveOutLastRow = "leave it out of sums, as skip_footer=1 does"

func (b *sheetBody) noteWhatIsHidden() {
	var hiddenRows int
	for _, row := range b.sheet.HiddenRows {
		if _, isInTable := b.position(int(row)); isInTable {
			hiddenRows++
		}
	}
	if hiddenRows > 0 {
		b.table.note("the sheet hides or filters out %d of these %d rows, and they were kept", hiddenRows, len(b.rows))
	}

	var hidden []string
	for i, column := range b.columns {
		hides := func(r xlsx.Range) bool { return column >= r.Left && column <= r.Right }
		if slices.ContainsFunc(firstN(b.sheet.HiddenColumns, maxColumns), hides) {
			hidden = append(hidden, Quote(b.table.Columns[i].Name))
		}
	}
	if len(hidden) > 0 {
		b.table.note("the sheet hides these columns, and they were kept: %s", listOf(hidden))
	}
}

// noteGap tells of the first empty column inside the table, unless merged cells cover that.
func (b *sheetBody) noteGap() {
	for i := 1; i < len(b.columns); i++ {
		gap := b.columns[i-1] + 1
		if gap == b.columns[i] {
			continue
		}
		covers := func(m xlsx.Range) bool { return m.Top >= b.table.Dialect.SkipRows && gap > m.Left && gap <= m.Right }
		if !slices.ContainsFunc(b.sheet.Merged, covers) {
			b.table.note("the sheet's column %s is empty, so the columns from %s on may be another table",
				xlsx.ColumnName(gap), Quote(b.table.Columns[i].Name))
		}
		return
	}
}
