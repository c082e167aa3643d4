// Package table reads CSV files, workbooks, Parquet and JSON, as people really save them, into typed columns.
//
// It serves hostile code on hostile files, so it stops when its context is done or its budget is spent. Where it
// cannot be sure of a value it keeps the text, and says so in a note.
//
// [Read] tells a file's format by its content (formats.go). It reads CSV in these steps, each in a file of its own:
//
//  1. Undo compression (source.go) and turn the bytes into UTF-8 (encoding.go).
//  2. From a sample of the first rows (sample.go), guess the delimiter and the quote (dialect.go), and find the
//     titles and the header (header.go).
//  3. Count the lines of the rest, and make space for the wanted columns (stretches.go, selection.go).
//  4. Scan it in chunks, in parallel (chunks.go, rows.go): regular rows many at a time (block.go), and others one by
//     one (scanner.go). A column of plain numbers is parsed on the way (segment.go). Any other column becomes a
//     dictionary of its distinct texts. Then join the chunks (gather.go).
//  5. Infer the type of each remaining column from its dictionary (infer.go).
//
// The other formats store their values' types (stored.go). Each has a package that decodes it, and a file here that
// finds the table in it: read_xlsx.go, read_parquet.go and read_json.go. Columns of text then go through step 5.
//
// [ReadAsPandas] is a second, strict reader (strict.go). It guesses nothing, and gives exactly what pandas would.
package table

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/mayfly-sandbox/mayfly/internal/table/grid"
)

const (
	maxColumns = grid.MaxColumns
	maxRecord  = 8 << 20 // bytes
	maxRows    = math.MaxInt32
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

// A Table is a file that has been read. It never changes afterwards, so runs can share it.
type Table struct {
	Format  Format
	Dialect Dialect
	// Sheet is the one of the Sheets that was read. In JSON they are the arrays of rows inside an object.
	Sheet  string
	Sheets []string
	// Schema is set only by [ReadRawParquet].
	Schema *ParquetSchema

	Rows    int
	Columns []*Column
	// Notes say what was guessed or left as text, and which option overrides that.
	Notes []string
	// Alarms is how many of the first notes tell of rows that may have been misread.
	Alarms int

	titles  []string // the rows above the header
	renamed bool     // a column's name is not as the header has it
	uneven  bool     // a row or the header is wider than the table
	quirks  quirks

	hasTotalsNote bool
	readByColumn  bool // its columns can be read one without another
	fileNotes     int  // how many of the first notes are not a column's own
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

// lineEnd returns the byte that ends each line.
func (d Dialect) lineEnd() byte { return d.Newline[len(d.Newline)-1] }

// A Column has one of two forms. Integers, floats and booleans are in Numbers. Text and dates are in Codes and the
// Dictionary.
type Column struct {
	Name    string
	Unread  bool // it was not wanted, and has only its name
	Type    Type
	Missing int // how many rows have no value

	Numbers []uint64 // the bits of each int64 or float64; 0 or 1 for a boolean
	Absent  []bool   // which of those are missing; nil if none is

	Codes []int32 // each row's entry in the dictionary, or missingCode
	Dictionary

	spelling spelling
	notes    []string
}

// missingCode stands in [Column.Codes] for a row that has no value.
const missingCode = -1

// spelling is how a column's values were written in the file. [Table.PandasCall] passes it on to pandas.
type spelling struct {
	missingWords  []string
	trueWords     []string
	falseWords    []string
	decimal       string
	thousands     string
	dayFirst      bool
	zoned         bool
	beyondPandas  bool // pandas cannot be told to read its values in the same way
	declaredFloat bool // its numbers may all look like integers
	numberLike    bool // it is text that pandas might take for numbers
	decimalPoint  bool // it has a point that cannot be a thousands separator

	// These are for the formats that store their values' types.
	trust       textTrust
	storedFloat bool // some of its texts stand for floats, whose decimal mark is known
	storedText  bool // some of them were text in the file
	explained   bool // a note already says why it is text
}

// Roughly how many bytes a table and a column take besides their values.
const (
	tableOverhead  = 1024
	columnOverhead = 512
)

// Size returns the bytes of memory that the table takes.
func (t *Table) Size() int64 {
	size := tableOverhead + sizeOfTexts(t.titles) + sizeOfTexts(t.Notes) + sizeOfTexts(t.Sheets)
	if t.Schema != nil {
		size += len(t.Schema.Pandas) + len(t.Schema.Attrs) + columnOverhead*len(t.Schema.Fields)
	}
	for _, c := range t.Columns {
		size += columnOverhead + len(c.Name) + sizeOfTexts(c.spelling.missingWords) + sizeOfTexts(c.notes)
		size += 8*cap(c.Numbers) + cap(c.Absent)
		size += 4*cap(c.Codes) + 4*cap(c.Offsets) + cap(c.Bytes)
	}
	return int64(size)
}

// DescriptionSize returns the bytes of text that a guest is told before it asks for any value.
func (t *Table) DescriptionSize() int64 {
	size := sizeOfTexts(t.Sheets)
	for _, c := range t.Columns {
		size += len(c.Name)
	}
	if t.Schema == nil {
		return int64(size)
	}
	for _, field := range t.Schema.Fields {
		size += len(field.Name) + len(field.Zone) + len(field.Extension)
	}
	return int64(size + len(t.Schema.Pandas) + len(t.Schema.Attrs))
}

func sizeOfTexts(texts []string) int {
	const stringHeader = 16
	size := stringHeader * cap(texts)
	for _, text := range texts {
		size += len(text)
	}
	return size
}

func (t *Table) note(format string, args ...any) {
	switch {
	case len(t.Notes) < maxNotes:
		t.Notes = append(t.Notes, fmt.Sprintf(format, args...))
	case len(t.Notes) == maxNotes:
		t.Notes = append(t.Notes, "there are more notes than are shown")
	}
}

// alarm adds a note about rows that may have been misread. Such notes come first, and are never left out.
func (t *Table) alarm(format string, args ...any) {
	t.Notes = slices.Insert(t.Notes, t.Alarms, fmt.Sprintf(format, args...))
	t.Alarms++
}

// Cell returns a value as text, or false if it is missing.
func (c *Column) Cell(row int) (string, bool) {
	switch {
	case c.isMissing(row):
		return "", false
	case c.Codes != nil:
		return string(c.Entry(c.Codes[row])), true
	default:
		return c.format(c.Numbers[row]), true
	}
}

func (c *Column) isMissing(row int) bool {
	if c.Codes != nil {
		return c.Codes[row] == missingCode
	}
	return c.Absent != nil && c.Absent[row]
}

// firstRow returns the first row that has an entry of the dictionary, counting from 1.
func (c *Column) firstRow(code int32) int {
	return slices.Index(c.Codes, code) + 1
}

// rowsPerEntry returns how many rows have each entry of the dictionary.
func (c *Column) rowsPerEntry() []int32 {
	rows := make([]int32, c.Len())
	for _, code := range c.Codes {
		if code != missingCode {
			rows[code]++
		}
	}
	return rows
}

// format returns one of the column's Numbers as text.
func (c *Column) format(bits uint64) string {
	switch c.Type {
	case Boolean:
		return strconv.FormatBool(bits != 0)
	case Integer:
		return strconv.FormatInt(int64(bits), 10)
	default:
		return formatFloat(math.Float64frombits(bits))
	}
}

// formatFloat uses an exponent only for very large and very small numbers, as JSON encoders do.
func formatFloat(f float64) string {
	magnitude := math.Abs(f)
	if f == 0 || magnitude >= 1e-6 && magnitude < 1e21 {
		return strconv.FormatFloat(f, 'f', -1, 64)
	}
	text := strconv.FormatFloat(f, 'g', -1, 64)
	return strings.ToLower(strings.TrimPrefix(text, "+")) // Go writes infinity as "+Inf"
}
