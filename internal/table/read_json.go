package table

import (
	"slices"

	"github.com/mayfly-sandbox/mayfly/internal/table/grid"
	"github.com/mayfly-sandbox/mayfly/internal/table/jsongrid"
)

// readJSON reads a file that is one value, or a value on each line.
func (r *reader) readJSON(raw source) error {
	text, err := r.loadJSON(raw)
	if err != nil {
		return err
	}
	t := r.table
	options := jsongrid.Options{Lines: t.Format == JSONLines, Orient: r.options.Orient, Choose: r.chooseArray}
	found, err := jsongrid.Read(text, options, r.spend)
	if err != nil {
		return err
	}
	if r.options.Sheet != nil && t.Sheets == nil {
		return Error("sheet picks among the arrays of rows inside an object, and it has none")
	}
	if found.Lines {
		t.Format = JSONLines
	}
	t.Dialect.Header = true
	r.noteJSON(found)

	names := found.Names
	firstRow := 0
	if found.Positional {
		names, firstRow = r.positionalHeader(found)
	}
	if len(found.Columns) > 0 {
		t.Rows = found.Rows - firstRow
	}
	if err := r.nameColumns(names, len(found.Columns)); err != nil {
		return err
	}
	return r.fillFromJSON(found, firstRow)
}

// loadJSON returns all of the file as UTF-8.
func (r *reader) loadJSON(raw source) ([]byte, error) {
	encoding, err := r.firstEncoding(raw)
	if err != nil {
		return nil, err
	}
	r.table.Dialect.Encoding = encoding
	text, err := r.decode(raw, encoding)
	if err != nil {
		return nil, err
	}
	if err := r.spend(text.size); err != nil {
		return nil, err
	}
	return text.read(nil, 0, text.size)
}

// chooseArray treats the arrays inside an object as a workbook's sheets.
func (r *reader) chooseArray(paths []string, likeliest int) (chosen int, err error) {
	chosen = likeliest
	if r.options.Sheet != nil {
		chosen, err = chooseSheet(r.options.Sheet, paths)
		if err != nil {
			return 0, err
		}
	}
	t := r.table
	t.Sheet = paths[chosen]
	t.Sheets = paths
	others := slices.Delete(quoteAll(paths), chosen, chosen+1)
	switch {
	case r.options.Sheet != nil:
	case len(others) == 0:
		t.note("the rows are those of the array %s, and the rest of the file was left out", Quote(t.Sheet))
	default:
		t.note("the rows are those of the array %s: sheet=... picks another of %s", Quote(t.Sheet), listOf(others))
	}
	return chosen, nil
}

func (r *reader) noteJSON(found *jsongrid.Table) {
	t := r.table
	switch {
	case r.options.Orient != "":
	case found.Orient == jsongrid.ByColumns:
		t.note(`it is an object of objects, and each was taken for a column: orient="index" takes each for a row`)
	case found.Orient == jsongrid.ByIndex:
		t.note(`it is an object of objects, and each was taken for a row: orient="columns" takes each for a column`)
	}
	if found.Repeated != "" {
		t.note("an object has the key %s twice, and the last value was kept", Quote(found.Repeated))
	}
}

// positionalHeader decides whether the first of the arrays is a header, as it does for CSV.
func (r *reader) positionalHeader(found *jsongrid.Table) (names []string, firstRow int) {
	sample := sampleGrid(&found.Grid, nil, 0)
	if len(sample) == 0 {
		return nil, 0
	}
	if !r.hasHeader(sample.rows()) {
		return nil, 0
	}
	return sample[0].names(&found.Grid), sample[0].number + 1
}

func (r *reader) fillFromJSON(found *jsongrid.Table, firstRow int) error {
	if err := r.reserveCells(len(found.Columns)); err != nil {
		return err
	}
	cells, err := r.newCells()
	if err != nil {
		return err
	}
	for i, c := range r.table.Columns {
		clear(cells)
		for _, cell := range found.Columns[i] {
			if row := int(cell.Row) - firstRow; row >= 0 {
				cells[row] = cell
			}
		}
		if err := r.releaseCells(&found.Grid, i); err != nil {
			return err
		}
		if err := r.fillFromCells(c, &found.Grid, cells, inferDates); err != nil {
			return err
		}
		if found.Nested[i] {
			r.table.noteColumn(c, "has arrays or objects, kept as their JSON text: use json.loads, or json_each in SQL")
		}
	}
	return nil
}

// releaseCells lets the memory of one of a grid's columns go.
func (r *reader) releaseCells(g *grid.Grid, column int) error {
	size := cellSize * int64(cap(g.Columns[column]))
	g.Columns[column] = nil
	return r.spend(-size)
}
