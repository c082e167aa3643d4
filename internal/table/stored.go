package table

import (
	"errors"
	"fmt"
	"math"
	"strings"

	"github.com/mayfly-sandbox/mayfly/internal/table/grid"
)

// This file has what the formats that store their values' types have in common.

// A textTrust says how far a column's being text in the file settles its type.
type textTrust int

const (
	// inferAny is for CSV, in which all is text, and for sheets, in which people type numbers as text by accident.
	inferAny textTrust = iota
	// inferDates is for JSON, which has numbers and booleans but no dates.
	inferDates
	// inferNothing is for Parquet, and for what has been made text here.
	inferNothing
)

// readStored runs the reader of such a format, and gives types to the columns that it has left as text.
func (r *reader) readStored(read func() error) error {
	r.syntax = &syntax{trim: r.table.Format == Workbook && (r.options.Trim == nil || *r.options.Trim)}
	if err := r.blameFile(read()); err != nil {
		return err
	}
	if len(r.table.Columns) == 0 {
		r.table.note("there are no rows in it")
	}
	if err := r.inferTypes(); err != nil {
		return err
	}
	r.table.addWhatColumnsSay()
	return nil
}

// blameFile turns the error of a format's package into an [Error], unless the memory or the time was used up.
func (r *reader) blameFile(err error) error {
	if stop := r.stop.Load(); stop != nil {
		return *stop
	}
	if _, isOurs := errors.AsType[Error](err); err == nil || isOurs {
		return err
	}
	return Error(escape(err.Error(), 300, ""))
}

// bytesPerCell is the most that a row of a finished column takes, besides its dictionary.
const bytesPerCell = 8 + 1

// reserveCells charges for all of a table's rows before any is made, so that a vast and empty one is refused at once.
func (r *reader) reserveCells(columns int) error {
	return r.spend(bytesPerCell * int64(r.table.Rows) * int64(columns))
}

// A meteredInterner charges for its dictionary before that grows.
type meteredInterner struct {
	interner
	spend   grid.Spend
	charged int64
	hashed  int // bytes since the last look at the clock
}

func (m *meteredInterner) code(text []byte) (int32, error) {
	const (
		bytesPerCheck = 1 << 20
		perEntry      = 64
		growth        = 2 // While a slice grows, the old copy and the new are both in memory.
	)
	m.hashed += perEntry + len(text)
	more := max(0, growth*(m.size()+int64(len(text)))-m.charged)
	if more > 0 || m.hashed > bytesPerCheck {
		m.hashed = 0
		m.charged += more
		if err := m.spend(more); err != nil {
			return 0, err
		}
	}
	if len(m.Bytes)+len(text) > math.MaxInt32 {
		return 0, Error("a column has more than 2 GiB of text")
	}
	return m.intern(text), nil
}

// finish gives back all that the dictionary itself does not take.
func (m *meteredInterner) finish() (Dictionary, error) {
	return m.Dictionary, m.spend(int64(cap(m.Bytes)+4*cap(m.Offsets)) - m.charged)
}

// fillTexts makes a column one of texts. The function appends a row's text, or returns false if the row has none.
func (r *reader) fillTexts(c *Column, kind Type, appendText func(text []byte, row int) ([]byte, bool)) (err error) {
	texts := meteredInterner{spend: r.spend}
	codes := make([]int32, r.table.Rows)
	missing := 0
	var text []byte
	for row := range codes {
		var present bool
		text, present = appendText(text[:0], row)
		if !present {
			codes[row] = missingCode
			missing++
			continue
		}
		codes[row], err = texts.code(text)
		if err != nil {
			return err
		}
	}
	*c = Column{Name: c.Name, Type: kind, Missing: missing, Codes: codes, spelling: c.spelling}
	c.Dictionary, err = texts.finish()
	return err
}

// setMissing marks a row of a column of numbers.
func (c *Column) setMissing(row int) {
	if c.Absent == nil {
		c.Absent = make([]bool, len(c.Numbers))
	}
	c.Numbers[row] = 0
	c.Absent[row] = true
	c.Missing++
}

// applyOptions turns a column that has its type back into text, if the options may give it another or change its
// values. Inference then treats it as it does a column of CSV.
func (r *reader) applyOptions(c *Column) error {
	wanted := r.options.typeOf(c.Name)
	hasOtherType := wanted != "" && wanted != c.Type
	mayLoseValues := r.options.Missing != nil && c.Type != Boolean
	switch {
	case c.Type == Text, !hasOtherType && !mayLoseValues:
		return nil
	case c.Codes != nil:
		c.Type = Text
		c.spelling.trust = inferAny
		return nil
	}

	stored := *c
	c.spelling.trust = inferAny
	c.spelling.decimalPoint = c.Type == Float
	c.spelling.storedFloat = c.Type == Float
	return r.fillTexts(c, Text, func(text []byte, row int) ([]byte, bool) {
		cell, present := stored.Cell(row)
		return append(text, r.withDecimalMark(cell)...), present
	})
}

// withDecimalMark writes a stored number as the options say that numbers are written, so that it is read back rightly.
func (r *reader) withDecimalMark(number string) string {
	if r.options.Decimal != "," {
		return number
	}
	return strings.Replace(number, ".", ",", 1)
}

// noteColumn adds a note in the form by which SQL tells what column it is about.
func (t *Table) noteColumn(c *Column, format string, args ...any) {
	t.note("column %s %s", Quote(c.Name), fmt.Sprintf(format, args...))
}

// listOf joins the first of some items, for a note.
func listOf(items []string) string {
	const shown = 20
	list := strings.Join(firstN(items, shown), ", ")
	if len(items) > shown {
		return fmt.Sprintf("%s and %d more", list, len(items)-shown)
	}
	return list
}
