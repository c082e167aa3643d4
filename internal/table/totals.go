package table

import (
	"slices"
	"strings"
)

// labelColumns is how many of the first columns may have the label of a row of totals.
const labelColumns = 2

var totalLabels = []string{
	"total", "totals", "grand total", "subtotal", "sum", "summe", "zwischensumme", "gesamt",
	"合计", "合計", "小计", "小計",
}

func isTotalLabel(text string) bool {
	return slices.Contains(totalLabels, strings.ToLower(strings.Trim(text, ": ")))
}

// reportTotalRow warns of a spreadsheet's last row of totals, which would double every sum, and of subtotals above it.
func (t *Table) reportTotalRow(remedy string) {
	const fewestRows = 3
	if t.Rows < fewestRows {
		return
	}
	for _, c := range firstN(t.Columns, labelColumns) {
		if c.Type != Text {
			continue
		}
		label, _ := c.Cell(t.Rows - 1)
		if !isTotalLabel(label) {
			continue
		}
		switch rows := c.countTotalLabels(); {
		case rows == t.Rows: // There are no other rows for them to add up.
		case rows > 1:
			t.alarm("%d rows are labelled as totals, the last as %s, and were kept: leave them out of sums",
				rows, Quote(label))
		case !t.hasTotalsNote:
			t.alarm("the last row is labelled %s, and was kept: %s", Quote(label), remedy)
		}
	}
}

// countTotalLabels returns how many rows of a column of text are labelled as totals.
func (c *Column) countTotalLabels() (rows int) {
	for code, count := range c.rowsPerEntry() {
		if isTotalLabel(string(c.Entry(int32(code)))) {
			rows += int(count)
		}
	}
	return rows
}

// lookForUnreadTotal returns [errNeedsAllColumns] if the last row has such a label in a column that is not being read.
func (r *reader) lookForUnreadTotal(chunks []*chunk) error {
	if r.table.Has(nil) {
		return nil
	}
	var start, end int64
	for _, c := range chunks {
		if c.rows > 0 {
			start, end = c.lastRow[0], c.lastRow[1]
		}
	}
	text, err := r.text.read(nil, start, end-start)
	if err != nil {
		return err
	}
	lastRow := scanner{syntax: r.syntax, data: text, final: true}
	lastRow.next()
	for i, cell := range firstN(lastRow.cells, min(labelColumns, r.layout.width)) {
		if r.table.Columns[i].Unread && isTotalLabel(string(cell)) {
			return errNeedsAllColumns
		}
	}
	return nil
}
