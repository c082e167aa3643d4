package table

import (
	"bytes"
	"math"
	"slices"
	"strings"
	"unicode/utf8"
)

// This file knows where pandas 2.3 reads a file otherwise than we do, whatever it is told. For such a file
// [Table.PandasCall] suggests our own reader.

// quirks are how a file's rows are written, as far as that matters to pandas.
type quirks struct {
	padded       bool // a cell has spaces around it
	emptyRows    bool // there are rows of bare separators
	endsInCR     bool // a row ends in a CR alone
	endsInLF     bool
	beyondPandas bool // pandas cannot be told to find the same cells
}

func (q *quirks) merge(other quirks) {
	q.padded = q.padded || other.padded
	q.emptyRows = q.emptyRows || other.emptyRows
	q.endsInCR = q.endsInCR || other.endsInCR
	q.endsInLF = q.endsInLF || other.endsInLF
	q.beyondPandas = q.beyondPandas || other.beyondPandas
}

// addPadding takes the blanks before a cell. pandas skips spaces there, but no tabs.
func (q *quirks) addPadding(blanks []byte) {
	q.padded = true
	q.beyondPandas = q.beyondPandas || slices.Contains(blanks, '\t')
}

func (q *quirks) addLineEnd(lineEnd []byte) {
	switch {
	case len(lineEnd) == 0:
	case lineEnd[len(lineEnd)-1] == '\n':
		q.endsInLF = true
	default:
		q.endsInCR = true
	}
}

func (q *quirks) addEmptyRow(cells, width int) {
	q.emptyRows = q.emptyRows || cells > 1
	q.beyondPandas = q.beyondPandas || cells > 1 && cells != width
}

// recordHeadQuirks looks at the text above the data: the titles and the header.
func (r *reader) recordHeadQuirks(text []byte) {
	t := r.table
	scan := scanner{syntax: r.syntax, data: text, final: true}
	for r.ctx.Err() == nil && scan.next() {
		t.quirks.beyondPandas = t.quirks.beyondPandas || scan.strayQuote
	}
	t.quirks.merge(scan.quirks)
}

// hasUnassignedBytes is true of decoded text whose file had bytes that its encoding does not define. Python's codecs
// refuse those.
func hasUnassignedBytes(decoded []byte) bool {
	return bytes.ContainsFunc(decoded, func(r rune) bool { return r == utf8.RuneError || r >= 0x80 && r <= 0x9f })
}

// pythonEncodings has Python's names for encodings, by the web's canonical ones.
var pythonEncodings = map[string]string{
	utf8Name:      utf8Name,
	utf16LEName:   "utf-16-le",
	utf16BEName:   "utf-16-be",
	japaneseName:  "cp932",
	chineseName:   "gb18030",
	"gb18030":     "gb18030",
	"euc-kr":      "cp949",
	"koi8-r":      "koi8-r",
	"windows-874": "cp874",
}

// pythonEncoding returns Python's name for an encoding, or "" if it may not have the same one.
func pythonEncoding(name string) string {
	_, canonical, err := findEncoding(name)
	switch {
	case err != nil:
		return ""
	case strings.HasPrefix(canonical, "windows-125"):
		return canonical
	default:
		return pythonEncodings[canonical]
	}
}

// pandasFindsCells reports whether pandas can be told to cut the file into the same rows and cells.
func (t *Table) pandasFindsCells() bool {
	q := t.quirks
	hasNoGaps := func(c *Column) bool { return c.Missing == 0 }
	switch {
	case t.Alarms > 0, len(t.Columns) == 0, q.beyondPandas, pythonEncoding(t.Dialect.Encoding) == "":
		return false
	case q.endsInCR && q.endsInLF:
		return false
	case q.padded && t.Dialect.Delimiter == " ":
		return false
	case q.emptyRows: // They are dropped afterwards, and so would a row of missing values be.
		return slices.ContainsFunc(t.Columns, hasNoGaps)
	default:
		return true
	}
}

// pandasReadsColumn reports whether pandas can be told to give a column the same values.
func (t *Table) pandasReadsColumn(c *Column) bool {
	s := c.spelling
	switch {
	case s.beyondPandas, len(s.missingWords) >= maxMissingWords:
		return false
	case isOnlySpaces(c.Name), slices.ContainsFunc(s.missingWords, isOnlySpaces): // It skips a line of those.
		return false
	case c.Type == Text:
		return t.pandasReadsText(c)
	case t.quirks.padded && (c.Missing > 0 || c.Type == Boolean): // It matches words with their padding.
		return false
	case t.quirks.padded && c.Type == Float: // "inf" is such a word too.
		return !slices.ContainsFunc(c.Numbers, isInfinite)
	case c.Type == Integer && s.thousands != "": // Its nullable integers know no thousands.
		return c.Missing == 0 && !t.quirks.emptyRows
	default:
		return true
	}
}

func isOnlySpaces(text string) bool { return text != "" && strings.TrimSpace(text) == "" }

func isInfinite(bits uint64) bool { return math.IsInf(math.Float64frombits(bits), 0) }

func (t *Table) pandasReadsText(c *Column) bool {
	// pandas ends a cell at a NUL, and drops an escape character wherever it stands.
	if bytes.ContainsAny(c.Bytes, "\x00"+t.Dialect.Escape) {
		return false
	}
	for code := range int32(c.Len()) {
		entry := c.Entry(code)
		trimmed := bytes.TrimSpace(entry)
		if len(trimmed) == 0 || t.quirks.padded && len(trimmed) < len(entry) {
			return false
		}
	}
	return true
}

// pandasReadsDate reports whether pandas, with no format given, makes the same of a date's text.
func pandasReadsDate(date writtenDate, text string) bool {
	const firstYear, lastYear = 1678, 2261 // It counts nanoseconds in 64 bits.
	hasDecimalComma := date.hasTime && strings.LastIndexByte(text, ',') > strings.IndexByte(text, ':')
	return date.year >= firstYear && date.year <= lastYear &&
		!date.shortYear && // It chooses the century by today's date.
		!hasDecimalComma &&
		!strings.Contains(text, "年")
}
