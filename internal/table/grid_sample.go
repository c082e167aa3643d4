package table

import (
	"slices"
	"strings"

	"github.com/mayfly-sandbox/mayfly/internal/table/grid"
)

// A gridRow is a row from the start of a grid that has a value.
type gridRow struct {
	number int         // in the grid
	cells  []grid.Cell // for each of the sampled columns
	texts  []string    // the start of each of those
}

// A gridSample is the first such rows.
type gridSample []gridRow

// sampleGrid takes some of a grid's columns, or all if that is nil, from some row on.
func sampleGrid(g *grid.Grid, columns []int, firstRow int) gridSample {
	const longestText = 200
	if columns == nil {
		for i := range g.Columns {
			columns = append(columns, i)
		}
	}
	rest := make([][]grid.Cell, len(columns))
	for i, column := range columns {
		rest[i] = cellsFrom(g.Columns[column], firstRow)
	}

	var sample gridSample
	for len(sample) < sampleRows && len(sample)*len(columns) < sampleCells {
		number, found := lowestRow(rest)
		if !found {
			break
		}
		r := gridRow{number: int(number), cells: make([]grid.Cell, len(rest)), texts: make([]string, len(rest))}
		for i := range rest {
			if len(rest[i]) == 0 || rest[i][0].Row != number {
				continue
			}
			r.cells[i] = rest[i][0]
			rest[i] = rest[i][1:]
			r.texts[i] = shortText(g, r.cells[i], longestText)
		}
		sample = append(sample, r)
	}
	return sample
}

// shortText copies no more of a text than some bytes, since one long text may be in any number of cells.
func shortText(g *grid.Grid, cell grid.Cell, length int) string {
	if cell.Kind != grid.Text && cell.Kind != grid.Failed {
		return cellText(g, cell)
	}
	return strings.TrimSpace(strings.ToValidUTF8(string(firstN(g.Text(cell.Bits), length)), ""))
}

// cellsFrom returns a column's cells from some row on.
func cellsFrom(cells []grid.Cell, row int) []grid.Cell {
	start, _ := slices.BinarySearchFunc(cells, row, func(cell grid.Cell, row int) int { return int(cell.Row) - row })
	return cells[start:]
}

func lowestRow(columns [][]grid.Cell) (row int32, found bool) {
	for _, cells := range columns {
		if len(cells) > 0 && (!found || cells[0].Row < row) {
			row = cells[0].Row
			found = true
		}
	}
	return row, found
}

// rows returns the sample as the rules for the header of a CSV file take it.
func (s gridSample) rows() []row {
	rows := make([]row, len(s))
	for i, sampled := range s {
		rows[i] = row{cells: sampled.texts}
	}
	return rows
}

// names returns the row's cells as the names of columns.
func (r gridRow) names(g *grid.Grid) []string {
	const longestName = 1024
	names := make([]string, len(r.cells))
	for i, cell := range r.cells {
		names[i] = strings.Join(strings.Fields(shortText(g, cell, longestName)), " ")
	}
	return names
}

func (r gridRow) has(column int) bool {
	return r.texts[column] != "" || r.cells[column].Kind == grid.Unsolved
}

// filled returns how many of the row's cells show something.
func (r gridRow) filled() int {
	count := 0
	for i := range r.cells {
		if r.has(i) {
			count++
		}
	}
	return count
}

// isAllText is true of a row with no number, date or formula that lacks its value.
func (r gridRow) isAllText() bool {
	return !slices.ContainsFunc(r.cells, func(c grid.Cell) bool { return c.Kind != grid.Empty && c.Kind != grid.Text })
}

func (r gridRow) text() string { return strings.Join(strings.Fields(strings.Join(r.texts, " ")), " ") }
