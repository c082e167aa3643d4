package query

import "github.com/mayfly-sandbox/mayfly/internal/table"

// A Result is the answer to a query.
type Result struct {
	Rows    int
	Columns []ResultColumn
	// Size is at least the bytes of memory that it keeps in use.
	Size int64
}

// A ResultColumn is of integers, floats or text. One that has only NULL is of text. It may share memory with a table.
type ResultColumn struct {
	table.Column
	// Whole flags the floats that are integers to SQLite. It is nil unless there are both.
	Whole []bool
}

func (w *work) resultOf(selected *selection) *Result {
	result := &Result{Rows: selected.rows, Columns: make([]ResultColumn, len(selected.columns))}
	w.inParallel(selected.rows, len(selected.columns), func(i int) {
		w.charge(len(selected.names[i]))
		result.Columns[i] = w.resultColumn(selected.columns[i], selected.rows)
		result.Columns[i].Name = selected.names[i]
	})
	result.Size = w.budget.Used()
	return result
}

func (w *work) resultColumn(c *column, rows int) ResultColumn {
	var out ResultColumn
	for _, isNull := range c.nulls {
		out.Missing += int(bit(isNull))
	}
	if out.Missing == rows {
		out.Type = table.Text
		out.Codes = filled(allocate[int32](w, rows), noRow)
		out.Offsets = []uint32{0}
		return out
	}
	if c.kind == textKind {
		out.Type = table.Text
		out.Codes, out.Dictionary = w.usedTexts(c)
		return out
	}

	if c.kind == mixedKind {
		wholes := 0
		for row, isWhole := range c.whole {
			wholes += int(bit(isWhole && !c.isNull(row)))
		}
		if wholes == rows-out.Missing {
			c = w.materialize(asInteger(c.asExpr()), rows)
		} else if wholes > 0 {
			out.Whole = c.whole
		}
	}
	if out.Missing > 0 {
		out.Absent = c.nulls
	}
	if c.kind == intKind {
		out.Type = table.Integer
		out.Numbers = reinterpret[uint64](c.ints)
	} else {
		out.Type = table.Float
		out.Numbers = reinterpret[uint64](c.reals)
	}
	return out
}

// usedTexts returns a column with only the entries that its rows have. It reuses the column's codes.
func (w *work) usedTexts(c *column) ([]int32, table.Dictionary) {
	newCodes := filled(allocate[int32](w, c.dictionary.Len()), noRow)
	defer release(w, newCodes)
	used := allocate[int32](w, min(len(c.codes), len(newCodes)))[:0]
	size := 0
	for row, code := range c.codes {
		if c.isNull(row) {
			c.codes[row] = noRow
			continue
		}
		if newCodes[code] == noRow {
			newCodes[code] = int32(len(used))
			used = append(used, code)
			size += len(c.dictionary.Entry(code))
		}
		c.codes[row] = newCodes[code]
	}

	texts := table.Dictionary{Offsets: allocate[uint32](w, len(used)+1), Bytes: allocate[byte](w, size)[:0]}
	for i, code := range used {
		texts.Bytes = append(texts.Bytes, c.dictionary.Entry(code)...)
		texts.Offsets[i+1] = uint32(len(texts.Bytes))
	}
	return c.codes, texts
}
