package jsongrid

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/mayfly-sandbox/mayfly/internal/table/grid"
)

const (
	// maxFlattened is how many levels of objects become columns with names such as "address.city".
	maxFlattened = 8
	// fieldOverhead is roughly the bytes that a field takes besides its name.
	fieldOverhead = 256
	// endOfInput is the kind that the decoder sees when there are no more tokens.
	endOfInput = 0
)

// A field is a key of the rows' objects, at any depth.
type field struct {
	path     string
	column   int // or noColumn, while it has held nothing but objects
	lastRow  int // that had the key
	children map[string]*field
}

const noColumn = -1

func newField(path string) *field { return &field{path: path, column: noColumn, lastRow: -1} }

// A builder fills a table.
type builder struct {
	*Table
	options Options
	root    *field
	fields  []*field // by column
	rowKind jsontext.Kind
	steps   int
	scratch []byte
}

// step looks at the clock now and then.
func (b *builder) step() error {
	const stepsPerCheck = 1024
	b.steps++
	if b.steps%stepsPerCheck != 0 {
		return nil
	}
	return b.Spend(0)
}

// child returns the field for a key of another.
func (b *builder) child(parent *field, key []byte) (*field, error) {
	if known := parent.children[string(key)]; known != nil {
		return known, nil
	}
	if err := b.Spend(int64(fieldOverhead + len(parent.path) + 2*len(key))); err != nil {
		return nil, err
	}
	created := newField(string(key))
	if parent != b.root {
		created.path = parent.path + "." + created.path
	}
	if parent.children == nil {
		parent.children = map[string]*field{}
	}
	parent.children[string(key)] = created
	return created, nil
}

// readString returns a text that is good until the next call.
func (b *builder) readString(decoder *jsontext.Decoder) ([]byte, error) {
	quoted, err := decoder.ReadValue()
	if err != nil {
		return nil, err
	}
	return b.unquote(quoted)
}

func (b *builder) unquote(quoted []byte) (_ []byte, err error) {
	if bytes.IndexByte(quoted, '\\') < 0 {
		return quoted[1 : len(quoted)-1], nil
	}
	b.scratch, err = grid.Grow(b.scratch[:0], len(quoted), b.Spend)
	if err != nil {
		return nil, err
	}
	b.scratch, _ = jsontext.AppendUnquote(b.scratch, quoted) // It fails only for what it has replaced with U+FFFD.
	return b.scratch, nil
}

// each calls visit until the array, the object or the text that the decoder is in has ended.
func (b *builder) each(decoder *jsontext.Decoder, visit func() error) error {
	for {
		switch decoder.PeekKind() {
		case endOfInput:
			return nil
		case ']', '}':
			_, err := decoder.ReadToken()
			return err
		}
		if err := errors.Join(b.step(), visit()); err != nil {
			return err
		}
	}
}

// eachInside does so for the array or the object that comes next.
func (b *builder) eachInside(decoder *jsontext.Decoder, visit func() error) error {
	if _, err := decoder.ReadToken(); err != nil {
		return err
	}
	return b.each(decoder, visit)
}

// addRows makes a row of each value that is left.
func (b *builder) addRows(decoder *jsontext.Decoder) error {
	return b.each(decoder, func() error { return b.addRow(decoder) })
}

func (b *builder) addRow(decoder *jsontext.Decoder) error {
	if b.Rows == math.MaxInt32 {
		return errors.New("it has too many rows")
	}
	row := b.Rows
	b.Rows++
	kind := decoder.PeekKind()
	if kind == 'n' {
		return decoder.SkipValue()
	}
	if kind != '{' && kind != '[' {
		kind = '0'
	}
	if b.rowKind != 0 && kind != b.rowKind {
		return fmt.Errorf("it is not a table: row %d is not of the same kind as those before it; use the json module",
			b.Rows)
	}
	b.rowKind = kind

	switch kind {
	case '{':
		return b.addMembers(decoder, b.root, row, 1)
	case '[':
		return b.addItems(decoder, row)
	default:
		only, err := b.child(b.root, []byte("value"))
		if err != nil {
			return err
		}
		return b.addValue(decoder, only, row, 1)
	}
}

// addItems is for a row that is an array.
func (b *builder) addItems(decoder *jsontext.Decoder, row int) error {
	b.Positional = b.Positional || len(b.fields) == 0
	position := 0
	return b.eachInside(decoder, func() error {
		if position == len(b.fields) {
			if err := b.giveColumn(newField("")); err != nil {
				return err
			}
		}
		position++
		return b.addValue(decoder, b.fields[position-1], row, maxFlattened)
	})
}

func (b *builder) addMembers(decoder *jsontext.Decoder, parent *field, row, depth int) error {
	return b.eachInside(decoder, func() error {
		key, err := b.readString(decoder)
		if err != nil {
			return err
		}
		member, err := b.child(parent, key)
		if err != nil {
			return err
		}
		return b.addValue(decoder, member, row, depth)
	})
}

func (b *builder) giveColumn(f *field) error {
	if f.column != noColumn {
		return nil
	}
	if len(b.fields) == grid.MaxColumns {
		return grid.ErrTooManyColumns
	}
	f.column = len(b.fields)
	b.fields = append(b.fields, f)
	return nil
}

// addValue appends a cell. Should a row have two for one column, the later one counts.
func (b *builder) addValue(decoder *jsontext.Decoder, f *field, row, depth int) error {
	isRepeated := f.lastRow == row
	if isRepeated && b.Repeated == "" {
		b.Repeated = f.path
	}
	f.lastRow = row
	if decoder.PeekKind() == '{' && depth < maxFlattened {
		return b.addMembers(decoder, f, row, depth+1)
	}

	if err := b.giveColumn(f); err != nil {
		return err
	}
	value, err := decoder.ReadValue()
	if err != nil {
		return err
	}
	cell, err := b.cellOf(value, f.column)
	if err != nil || cell.Kind == grid.Empty && !isRepeated {
		return err
	}
	cell.Row = int32(row)
	return b.Add(f.column, cell)
}

func (b *builder) cellOf(value jsontext.Value, column int) (grid.Cell, error) {
	switch value.Kind() {
	case 'n':
		return grid.Cell{}, nil
	case 't':
		return grid.Cell{Kind: grid.Boolean, Bits: 1}, nil
	case 'f':
		return grid.Cell{Kind: grid.Boolean}, nil
	case '0':
		return b.numberCell(value)
	case '"':
		text, err := b.unquote(value)
		if err != nil {
			return grid.Cell{}, err
		}
		return b.AddText(text)
	default:
		b.Nested[column] = true
		return b.AddText(value)
	}
}

// numberCell keeps the digits of an integer that is past 64 bits, as text.
func (b *builder) numberCell(text []byte) (grid.Cell, error) {
	if bytes.ContainsAny(text, ".eE") {
		value, _ := strconv.ParseFloat(string(text), 64) // One that is out of range is infinite.
		return grid.FloatCell(value), nil
	}
	value, err := strconv.ParseInt(string(text), 10, 64)
	if err != nil {
		digits, err := b.AddText(text)
		digits.Marks = grid.Digits
		return digits, err
	}
	return grid.Cell{Kind: grid.Integer, Bits: uint64(value)}, nil
}
