package table

import (
	"bytes"
	"encoding/gob"
	"errors"
	"unsafe"
)

// A flat table is one block of bytes, which several processes of the same program can map and use in place. It has
// everything but the columns' values in gob, and then each of their slices as it is in memory. It is never stored.

// alignment suits every type of value that a column has.
const alignment = 8

// nilLength stands for the length of a slice that is nil, and not just empty.
const nilLength = -1

var errNotFlat = errors.New("the bytes are not a flat table")

// details returns a pointer to each of a table's fields, apart from its columns and its schema.
func (t *Table) details() []any {
	q := &t.quirks
	return []any{
		&t.Format, &t.Dialect, &t.Sheet, &t.Sheets, &t.Rows, &t.Notes, &t.Alarms,
		&t.titles, &t.renamed, &t.uneven, &t.hasTotalsNote, &t.readByColumn, &t.fileNotes,
		&q.padded, &q.emptyRows, &q.endsInCR, &q.endsInLF, &q.beyondPandas,
	}
}

// details returns a pointer to each of a column's fields, apart from its values.
func (c *Column) details() []any {
	s := &c.spelling
	return []any{
		&c.Name, &c.Unread, &c.Type, &c.Missing, &c.notes,
		&s.missingWords, &s.trueWords, &s.falseWords, &s.decimal, &s.thousands, &s.dayFirst, &s.zoned,
		&s.beyondPandas, &s.declaredFloat, &s.numberLike, &s.decimalPoint,
		&s.trust, &s.storedFloat, &s.storedText, &s.explained,
	}
}

// A flatShape comes first in a flat table.
type flatShape struct {
	Schema  *ParquetSchema
	Lengths [][5]int // of each column's Numbers, Absent, Codes, Offsets and Bytes
}

// Flatten returns the pieces that make up a flat table, in order. They share the table's memory.
func (t *Table) Flatten() ([][]byte, error) {
	shape := flatShape{Schema: t.Schema}
	details := t.details()
	var values [][]byte
	for _, c := range t.Columns {
		lengths := [5]int{length(c.Numbers), length(c.Absent), length(c.Codes), length(c.Offsets), length(c.Bytes)}
		shape.Lengths = append(shape.Lengths, lengths)
		details = append(details, c.details()...)
		values = append(values, BytesOf(c.Numbers), BytesOf(c.Absent), BytesOf(c.Codes), BytesOf(c.Offsets), c.Bytes)
	}

	var header bytes.Buffer
	encoder := gob.NewEncoder(&header)
	for _, detail := range append([]any{shape}, details...) {
		if err := encoder.Encode(detail); err != nil {
			return nil, err
		}
	}

	var pieces [][]byte
	for _, piece := range append([][]byte{header.Bytes()}, values...) {
		pieces = append(pieces, piece, make([]byte, padding(len(piece))))
	}
	return pieces, nil
}

// Unflatten returns a table whose values are in the bytes, which must be aligned and must outlast it. It does not
// check the values themselves, so the bytes must come from a process that is trusted no less than this one.
func Unflatten(flat []byte) (*Table, error) {
	header := bytes.NewReader(flat)
	decoder := gob.NewDecoder(header)
	var shape flatShape
	if err := decoder.Decode(&shape); err != nil {
		return nil, err
	}
	t := &Table{Schema: shape.Schema}
	details := t.details()
	for range shape.Lengths {
		c := new(Column)
		t.Columns = append(t.Columns, c)
		details = append(details, c.details()...)
	}
	for _, detail := range details {
		if err := decoder.Decode(detail); err != nil {
			return nil, err
		}
	}

	values := &flatValues{flat: flat, next: len(flat) - header.Len()}
	for i, c := range t.Columns {
		lengths := shape.Lengths[i]
		c.Numbers = takeValues[uint64](values, lengths[0])
		c.Absent = takeValues[bool](values, lengths[1])
		c.Codes = takeValues[int32](values, lengths[2])
		c.Offsets = takeValues[uint32](values, lengths[3])
		c.Bytes = takeValues[byte](values, lengths[4])
	}
	if values.cutShort {
		return nil, errNotFlat
	}
	return t, nil
}

// flatValues are the slices of a flat table, as they are being taken in turn.
type flatValues struct {
	flat     []byte
	next     int // where the last one ended
	cutShort bool
}

func takeValues[T any](v *flatValues, length int) []T {
	var one T
	size := int(unsafe.Sizeof(one))
	start := v.next + padding(v.next)
	switch {
	case length == nilLength:
		return nil
	case length == 0:
		return []T{}
	case length < 0 || length > (len(v.flat)-start)/size:
		v.cutShort = true
		return nil
	}
	v.next = start + length*size
	return unsafe.Slice((*T)(unsafe.Pointer(&v.flat[start])), length)
}

func length[T any](values []T) int {
	if values == nil {
		return nilLength
	}
	return len(values)
}

// padding returns how many bytes follow a piece, so that the next is aligned.
func padding(size int) int { return (alignment - size%alignment) % alignment }

// BytesOf returns the memory of some values, and copies nothing.
func BytesOf[T any](values []T) []byte {
	var one T
	start := (*byte)(unsafe.Pointer(unsafe.SliceData(values)))
	return unsafe.Slice(start, len(values)*int(unsafe.Sizeof(one)))
}
