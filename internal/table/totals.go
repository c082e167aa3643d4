package table

import (
	"slices"
	"strings"
)

// labelColumns is how many of the first columns may have the label of a row of totals.
const labelColumns = 2

var totalLabels = []string{"total", "totals", "grand total", "sum", "summe", "gesamt", "合计", "合計"}

func isTotalLabel(text string) bool {
	return slices.Contains(totalLabels, strings.ToLower(strings.Trim(text, ": ")))
}

// reportTotalRow warns of a spreadsheet's last row of totals, which would double every sum.
func (t *Table) reportTotalRow(remedy string) {
	const fewestRows = 3
	if t.Rows < fewestRows || t.hasTotalsNote {
		return
	}
	last := t.Rows - 1
	for _, c := range firstN(t.Columns, labelColumns) {
		if c.Type != Text || c.firstRow(c.Codes[last]) != t.Rows {
			continue
		}
		label, _ := c.Cell(last)
		if isTotalLabel(label) {
			t.alarm("the last row is labelled %s, and was kept: %s", Quote(label), remedy)
		}
	}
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
