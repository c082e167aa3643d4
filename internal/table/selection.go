package table

import (
	"errors"
	"slices"
)

// Wanted says whether a column is to be read. If it is nil, all are.
type Wanted func(position int, name string) bool

func (w Wanted) includes(position int, c *Column) bool { return w == nil || w(position, c.Name) }

var (
	// errNeedsAllColumns ends an attempt to read only some columns, when the others would have a say in the result.
	errNeedsAllColumns = errors.New("all columns are needed")
	errChanged         = Error("the file has changed while it was being read")
)

// Has reports whether all of the wanted columns have been read.
func (t *Table) Has(wanted Wanted) bool {
	for i, c := range t.Columns {
		if c.Unread && wanted.includes(i, c) {
			return false
		}
	}
	return true
}

// Lacking narrows wanted to the columns that have not been read. A nil table lacks them all.
func (t *Table) Lacking(wanted Wanted) Wanted {
	if t == nil {
		return wanted
	}
	return func(position int, _ string) bool {
		if position >= len(t.Columns) {
			return false
		}
		c := t.Columns[position]
		return c.Unread && wanted.includes(position, c)
	}
}

// With returns a table that also has the columns of another reading of the same file. It shares their values, and
// prefers its own. The receiver may be nil.
func (t *Table) With(other *Table) (*Table, error) {
	if t == nil {
		return other, nil
	}
	if t.Rows != other.Rows || len(t.Columns) != len(other.Columns) {
		return nil, errChanged
	}
	columns := slices.Clone(t.Columns)
	for i, c := range columns {
		if c.Unread {
			columns[i] = other.Columns[i]
		}
	}
	return t.withColumns(columns), nil
}

// only leaves out the columns that are not wanted, so that nobody pays for what another run has read.
func (t *Table) only(wanted Wanted) *Table {
	if !t.readByColumn {
		return t
	}
	columns := slices.Clone(t.Columns)
	for i, c := range columns {
		if !c.Unread && !wanted.includes(i, c) {
			columns[i] = &Column{Name: c.Name, Unread: true}
		}
	}
	return t.withColumns(columns)
}

func (t *Table) withColumns(columns []*Column) *Table {
	if slices.Equal(columns, t.Columns) {
		return t
	}
	changed := *t
	changed.Columns = columns
	changed.Notes = slices.Clone(t.Notes[:t.fileNotes])
	changed.addWhatColumnsSay()
	return &changed
}

// addWhatColumnsSay puts the columns' notes after the file's, and takes the decimal mark from them.
func (t *Table) addWhatColumnsSay() {
	t.fileNotes = len(t.Notes)
	for _, c := range t.Columns {
		for _, note := range c.notes {
			t.note("%s", note)
		}
		if c.spelling.decimal == "," {
			t.Dialect.Decimal = ","
		}
	}
}

// skipUnwanted marks the columns that are not to be read. One whose type the options declare is read all the same,
// because it is an error if its values do not fit.
func (r *reader) skipUnwanted(modes []mode) {
	r.table.readByColumn = true
	for i, c := range r.table.Columns {
		declared := r.options.typeOf(c.Name)
		mayFail := declared != "" && declared != Text
		if !mayFail && !r.wanted.includes(i, c) {
			c.Unread = true
			modes[i] = done
		}
	}
}
