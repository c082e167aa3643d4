// Package grid holds the cells of a sheet or a JSON file, as they are before each column is given one type.
//
// A grid keeps only the cells that have a value, so two cells in a sheet's far corners cost no more than neighbours.
package grid

import (
	"errors"
	"fmt"
	"math"
	"unsafe"
)

// MaxColumns is as many as a spreadsheet has.
const MaxColumns = 16384

// ErrTooManyColumns is for a file with more than [MaxColumns].
var ErrTooManyColumns = fmt.Errorf("it has more than %d columns", MaxColumns)

// Spend charges bytes of memory before they are allocated, or gives them back if they are negative. An error means
// that the memory or the time is used up, and that reading must stop.
type Spend func(bytes int64) error

// Grow returns the slice with room for more values, and charges for that.
func Grow[T any](values []T, more int, spend Spend) ([]T, error) {
	if len(values)+more <= cap(values) {
		return values, nil
	}
	var one T
	size := int64(unsafe.Sizeof(one))
	capacity := max(len(values)+more, cap(values)+cap(values)/2, 4)
	if err := spend(size * int64(capacity)); err != nil {
		return nil, err
	}
	grown := append(make([]T, 0, capacity), values...)
	return grown, spend(-size * int64(cap(values)))
}

// Append is the built-in append, and charges for the memory.
func Append[T any](values []T, value T, spend Spend) ([]T, error) {
	values, err := Grow(values, 1, spend)
	if err != nil {
		return nil, err
	}
	return append(values, value), nil
}

// A Kind says what a cell holds, and so what its bits mean.
type Kind uint8

// The kinds.
const (
	Empty    Kind = iota
	Integer       // an int64
	Float         // a float64
	Boolean       // 0 or 1
	Text          // the number of one of the grid's texts
	Date          // milliseconds since 1970, with no zone
	Time          // milliseconds, as a time of day or a duration
	Failed        // a spreadsheet's error such as #DIV/0!, which is one of the grid's texts
	Unsolved      // a formula for which no value is stored
)

// Marks are facts about a cell besides its value.
type Marks uint8

// The marks.
const (
	Formula Marks = 1 << iota
	Total         // its formula adds up cells above it
	Percent       // it is shown as a percentage
	Digits        // it is text only because it is an integer past 64 bits
)

// A Cell is a value and its row, which counts from 0.
type Cell struct {
	Bits  uint64
	Row   int32
	Kind  Kind
	Marks Marks
}

// FloatCell returns a cell that holds a float.
func FloatCell(value float64) Cell { return Cell{Kind: Float, Bits: math.Float64bits(value)} }

// A Grid is columns of cells. Each column is in the order of its rows.
type Grid struct {
	Columns [][]Cell
	Spend   Spend

	textBytes []byte
	textEnds  []uint32
}

// Add puts a cell at the end of a column.
func (g *Grid) Add(column int, cell Cell) (err error) {
	if column >= MaxColumns {
		return ErrTooManyColumns
	}
	for len(g.Columns) <= column {
		g.Columns = append(g.Columns, nil)
	}
	g.Columns[column], err = Append(g.Columns[column], cell, g.Spend)
	return err
}

// Last returns the last cell of a column, or nil if it has none.
func (g *Grid) Last(column int) *Cell {
	if column >= len(g.Columns) || len(g.Columns[column]) == 0 {
		return nil
	}
	cells := g.Columns[column]
	return &cells[len(cells)-1]
}

// AddText keeps a copy of a text, and returns a cell that holds it. Texts are numbered from 0 as they are added.
func (g *Grid) AddText(text []byte) (_ Cell, err error) {
	if len(g.textBytes)+len(text) > math.MaxInt32 {
		return Cell{}, errors.New("it has more than 2 GiB of text")
	}
	g.textBytes, err = Grow(g.textBytes, len(text), g.Spend)
	if err != nil {
		return Cell{}, err
	}
	g.textBytes = append(g.textBytes, text...)
	g.textEnds, err = Append(g.textEnds, uint32(len(g.textBytes)), g.Spend)
	return Cell{Kind: Text, Bits: uint64(len(g.textEnds) - 1)}, err
}

// Text returns the text that has a number.
func (g *Grid) Text(number uint64) []byte {
	if number == 0 {
		return g.textBytes[:g.textEnds[0]]
	}
	return g.textBytes[g.textEnds[number-1]:g.textEnds[number]]
}
