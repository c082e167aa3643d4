// Package table reads CSV files, as people really save them, into typed columns.
//
// It serves hostile code on hostile files, so it stops when its context is done or
// its budget is spent. Where it cannot be sure of a value it keeps the text, and says
// so in a note.
package table

import (
	"fmt"
	"slices"
	"sync/atomic"
)

const (
	maxColumns = 16384   // as many as a spreadsheet has
	maxRecord  = 8 << 20 // bytes
	maxRows    = 1<<31 - 1
	maxNotes   = 50
)

// Type is what a column holds.
type Type string

// The types. A date or a datetime is kept as ISO 8601 text, in UTC if it had a zone.
const (
	Integer  Type = "integer"
	Float    Type = "float"
	Boolean  Type = "boolean"
	Date     Type = "date"
	Datetime Type = "datetime"
	Text     Type = "text"
)

// A Table never changes once it has been read.
type Table struct {
	Dialect Dialect
	Rows    int
	Columns []*Column
	Notes   []string
	Alarms  int // how many of the first notes tell of rows that may have been misread

	titles    []string // the rows above the header
	renamed   bool     // a name is not as the header has it
	emptyRows bool     // there are rows of bare separators
	uneven    bool     // a row or the header is wider than the table
	padded    bool     // a cell has spaces around it
}

// A Dialect is how a file is written.
type Dialect struct {
	Delimiter string `json:"delimiter"`
	Quote     string `json:"quote"`
	Escape    string `json:"escape"` // empty if a quote is doubled
	Encoding  string `json:"encoding"`
	Newline   string `json:"newline"`
	Gzip      bool   `json:"gzip"`
	SkipRows  int    `json:"skip_rows"`
	Header    bool   `json:"header"`
	Decimal   string `json:"decimal"`
}

// A Column has one of two forms, by its type.
type Column struct {
	Name    string
	Type    Type
	Missing int

	Numbers []uint64 // the bits of each int64 or float64; 0 or 1 for a boolean
	Absent  []bool   // which of those are missing; nil if none is

	Codes []int32 // for text and dates, each row's entry in the dictionary, or -1
	Dictionary

	spelling spelling
}

// spelling is how a column was written, for telling pandas.
type spelling struct {
	missing, truths, lies []string
	decimal, thousands    string
	dayFirst, zoned       bool
	numberLike            bool // it is text that pandas might take for numbers
	point                 bool // it has a point that is surely decimal
}

// A Dictionary is distinct texts, end to end.
type Dictionary struct {
	Offsets []uint32 // where each starts, and then where the last ends
	Bytes   []byte
}

// Len is the number of entries.
func (d *Dictionary) Len() int { return max(len(d.Offsets)-1, 0) }

// Entry returns one.
func (d *Dictionary) Entry(code int32) []byte { return d.Bytes[d.Offsets[code]:d.Offsets[code+1]] }

// Size is the memory that the table takes.
func (t *Table) Size() (bytes int64) {
	for _, c := range t.Columns {
		bytes += int64(512 + len(c.Name) + 8*cap(c.Numbers) + cap(c.Absent) + 4*cap(c.Codes) + 4*cap(c.Offsets) + cap(c.Bytes))
	}
	return bytes + 1024
}

func (t *Table) note(format string, args ...any) {
	if len(t.Notes) < maxNotes {
		t.Notes = append(t.Notes, fmt.Sprintf(format, args...))
	} else if len(t.Notes) == maxNotes {
		t.Notes = append(t.Notes, "there are more notes than are shown")
	}
}

func (t *Table) alarm(format string, args ...any) {
	t.Notes, t.Alarms = slices.Insert(t.Notes, t.Alarms, fmt.Sprintf(format, args...)), t.Alarms+1
}

// A Budget is the memory that reading may take. It is safe for concurrent use.
type Budget struct {
	Limit int64
	used  atomic.Int64
}

// Take spends bytes, or gives them back if they are negative. It spends them even if it fails.
func (b *Budget) Take(bytes int64) error {
	if b.used.Add(bytes) > b.Limit && bytes > 0 {
		return ErrMemory
	}
	return nil
}

// Used is how much is spent.
func (b *Budget) Used() int64 { return b.used.Load() }
