package table

import (
	"context"
	"encoding/json"
	"io"
	"slices"
	"strings"

	"github.com/mayfly-sandbox/mayfly/internal/table/grid"
	"github.com/mayfly-sandbox/mayfly/internal/table/parquet"
)

// A ParquetSchema says what the columns of [ReadRawParquet] mean.
type ParquetSchema struct {
	Fields []parquet.Field `json:"fields"` // one for each column
	Pandas string          `json:"pandas"` // the JSON that pandas' writers add, or ""
	Attrs  string          `json:"attrs"`  // the JSON of a frame's attrs, or ""
}

// ReadRawParquet reads a Parquet file's values as they are stored, for pandas.read_parquet to make a frame of. It takes
// the named columns and those of pandas' index, or all if the names are nil.
func ReadRawParquet(
	ctx context.Context, content io.ReaderAt, size int64, names []string, budget *Budget,
) (_ *Table, err error) {
	defer recoverPanic(&err)
	r := &reader{ctx: ctx, budget: budget.remainder(), table: &Table{Format: Parquet}}
	if err := r.blameFile(r.readRawParquet(source{ReaderAt: content, size: size}, names)); err != nil {
		return nil, err
	}
	return r.table, budget.Take(r.table.Size())
}

func (r *reader) readRawParquet(raw source, names []string) error {
	file, err := parquet.Open(raw, raw.size, r.spend)
	if err != nil {
		return err
	}
	schema := &ParquetSchema{Pandas: file.Metadata["pandas"], Attrs: file.Metadata["PANDAS_ATTRS"]}
	wanted := map[string]bool{}
	for _, name := range slices.Concat(names, indexColumns(schema.Pandas)) {
		wanted[name] = true
	}
	for _, field := range file.Fields {
		if names != nil && !wanted[field.Name] {
			continue
		}
		if !isFlat(field) {
			return errorf("column %s is not flat", Quote(field.Name))
		}
		schema.Fields = append(schema.Fields, field)
		r.table.Columns = append(r.table.Columns, &Column{Name: field.Name})
	}
	r.table.Schema = schema
	return r.readFields(file, schema.Fields, func(int) error { return nil })
}

// indexColumns returns the names in pandas' metadata of the columns that hold a frame's index.
func indexColumns(metadata string) []string {
	const longest = 8 << 20
	var parsed struct {
		Index [maxIndexLevels]json.RawMessage `json:"index_columns"`
	}
	if len(metadata) > longest || json.NewDecoder(strings.NewReader(metadata)).Decode(&parsed) != nil {
		return nil // The guest finds that a column of the index is missing, and leaves the file to pyarrow.
	}
	var names []string
	for _, level := range parsed.Index {
		var name string
		if json.Unmarshal(level, &name) == nil { // A range of numbers is an object, and has no column.
			names = append(names, name)
		}
	}
	return names
}

const maxIndexLevels = 64

func isFlat(field parquet.Field) bool {
	return field.Kind != parquet.Nested && field.Kind != parquet.Other
}

// readFields fills each of the table's columns with a field's raw values, and then calls convert with its position.
func (r *reader) readFields(file *parquet.File, fields []parquet.Field, convert func(column int) error) error {
	const rowsPerWorker = 50_000
	if len(fields) > 0 {
		r.table.Rows = file.Rows
	}
	if err := r.reserveCells(len(fields)); err != nil {
		return err
	}
	failures := make([]error, len(fields))
	inParallel(workersFor(1+file.Rows/rowsPerWorker), len(fields), func(_, i int) {
		failures[i] = r.readField(file, &fields[i], r.table.Columns[i])
		if failures[i] == nil {
			failures[i] = convert(i)
		}
	})
	return firstError(failures)
}

// A fieldReader gathers the pages of one field. Numbers go in the column's Numbers, and bytes in its dictionary.
type fieldReader struct {
	*Column
	spend grid.Spend
	row   int
	texts meteredInterner
	// entries has the number, or the code, for each index of the current row group's dictionary.
	entries []uint64
}

func (r *reader) readField(file *parquet.File, field *parquet.Field, c *Column) (err error) {
	if err := r.spend(0); err != nil {
		return err
	}
	if field.Kind == parquet.Null {
		return r.fillTexts(c, Text, func(text []byte, _ int) ([]byte, bool) { return text, false })
	}
	if field.IsBytes() {
		c.Type = Text
		c.Codes = make([]int32, file.Rows)
	} else {
		c.Type = Integer
		c.Numbers = make([]uint64, file.Rows)
	}

	f := &fieldReader{Column: c, spend: r.spend, texts: meteredInterner{spend: r.spend}}
	if err := file.ReadColumn(field, f.addPage); err != nil {
		return err
	}
	c.Dictionary, err = f.texts.finish()
	return err
}

func (f *fieldReader) addPage(page *parquet.Page) error {
	if page.IsDictionary {
		return f.setEntries(page)
	}
	next := 0
	for i := range page.Rows {
		row := f.row + i
		if page.Present != nil && page.Present[i] == 0 {
			f.setAbsent(row)
			continue
		}
		value, err := f.valueAt(page, next)
		if err != nil {
			return err
		}
		next++
		if f.Codes != nil {
			f.Codes[row] = int32(value)
		} else {
			f.Numbers[row] = value
		}
	}
	f.row += page.Rows
	return nil
}

func (f *fieldReader) setAbsent(row int) {
	if f.Codes == nil {
		f.setMissing(row)
		return
	}
	f.Codes[row] = missingCode
	f.Missing++
}

// setEntries keeps the dictionary's order, and the entries that no row has, since pandas' categories do.
func (f *fieldReader) setEntries(page *parquet.Page) (err error) {
	f.entries, err = grid.Grow(f.entries[:0], page.Count, f.spend)
	for i := 0; i < page.Count && err == nil; i++ {
		var value uint64
		value, err = f.valueAt(page, i)
		f.entries = append(f.entries, value)
	}
	return err
}

// valueAt returns a page's number, or the code of its bytes.
func (f *fieldReader) valueAt(page *parquet.Page, i int) (uint64, error) {
	switch {
	case page.Indices != nil:
		return f.entries[page.Indices[i]], nil
	case f.Codes == nil:
		return page.Numbers[i], nil
	default:
		code, err := f.texts.code(page.Bytes(i))
		return uint64(code), err
	}
}
