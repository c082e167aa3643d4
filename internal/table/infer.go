package table

import (
	"bytes"
	"fmt"
	"iter"
	"slices"
	"strings"
)

const (
	// maxValueLength is longer than any number or date, so inference need see no more of a cell.
	maxValueLength = 512
	// maxMissingWords is how many spellings of a missing value are remembered for a column.
	maxMissingWords = 40
)

// A draft is a column of text whose type is being inferred. The work is done on its dictionary, once for each
// distinct text.
type draft struct {
	*reader
	*Column
	wanted Type // by the options, or ""
	err    error

	// The numbers with a point as the decimal mark, and with a comma. Either is nil unless it fits all values.
	withPoint *numberColumn
	withComma *numberColumn
}

// inferTypes gives each column of text the narrowest type that every value of it surely has.
func (r *reader) inferTypes() error {
	const rowsPerWorker = 10_000
	r.missingWords = map[string]bool{}
	for _, word := range valueOf(r.options.Missing) {
		r.missingWords[word] = true
	}
	var drafts []*draft
	for _, c := range r.table.Columns {
		if c.Type == Text {
			drafts = append(drafts, &draft{reader: r, Column: c, wanted: r.options.typeOf(c.Name)})
		}
	}

	// One column can settle another's decimal mark, so all are parsed before any is converted.
	workers := workersFor(1 + r.table.Rows/rowsPerWorker)
	inParallel(workers, len(drafts), func(_, i int) { drafts[i].parseNumbers() })
	if !r.table.Has(nil) && slices.ContainsFunc(drafts, (*draft).isAmbiguous) {
		return errNeedsAllColumns
	}
	decimal := r.agreedDecimalMark(drafts)
	inParallel(workers, len(drafts), func(_, i int) { drafts[i].convert(decimal) })
	if err := r.ctx.Err(); err != nil {
		return err
	}

	for _, d := range drafts {
		if d.err != nil {
			return d.err
		}
	}
	return nil
}

// convert gives the column the first type that the options allow and its values have.
func (d *draft) convert(decimal string) {
	if d.err != nil {
		return
	}
	if d.mayBe(Integer, Float) && d.convertToNumbers(decimal) {
		return
	}
	if d.mayBe(Boolean) && d.trust() == inferAny && d.convertToBooleans() {
		return
	}
	if d.mayBe(Date, Datetime) && d.trust() != inferNothing && d.convertToDates() {
		return
	}
	if d.mayBe(Text) {
		d.keepAsText()
		return
	}
	d.failWantedType()
}

func (d *draft) mayBe(types ...Type) bool { return d.wanted == "" || slices.Contains(types, d.wanted) }

// trust says which types may be inferred. One that the options ask for always may.
func (d *draft) trust() textTrust {
	if d.wanted != "" {
		return inferAny
	}
	return d.spelling.trust
}

// readsAmounts is false unless the options ask, since a program may take the signs off a column of text itself.
func (d *draft) readsAmounts() bool { return d.options.Amounts || d.wanted != "" }

func (d *draft) certainty() certainty { return d.wanted != "" }

func (d *draft) note(format string, args ...any) {
	d.notes = append(d.notes, "column "+Quote(d.Name)+" "+fmt.Sprintf(format, args...))
}

// quoteEntry shows an entry of the dictionary in a note.
func (d *draft) quoteEntry(code int32) string { return Quote(string(d.Entry(code))) }

// reserve charges the budget. If that fails, it sets the draft's error and returns false.
func (d *draft) reserve(count, bytesEach int) bool {
	if err := d.budget.Take(int64(count) * int64(bytesEach)); err != nil {
		d.err = err
		return false
	}
	return true
}

// values yields the code and the trimmed text of each entry that is not missing. It stops if the context is done.
func (d *draft) values() iter.Seq2[int32, string] {
	const entriesPerCheck = 4096
	return func(yield func(int32, string) bool) {
		for code := range int32(d.Len()) {
			if code%entriesPerCheck == 0 && d.ctx.Err() != nil {
				return
			}
			text := valueText(d.Entry(code))
			if !d.meansMissing(text) && !yield(code, text) {
				return
			}
		}
	}
}

func valueText(entry []byte) string {
	if len(entry) > maxValueLength {
		return string(entry[:maxValueLength]) + "…"
	}
	return strings.TrimSpace(string(entry))
}

// meansMissing reports whether a text is no value in a column of numbers, booleans or dates.
func (d *draft) meansMissing(text string) bool {
	if d.options.Missing == nil {
		return isMissingWord(text) || d.readsAmounts() && isSpreadsheetError(text)
	}
	return d.missingWords[text] || text == "" && d.wanted != Text
}

// failWantedType is for a column that could not be given the type that the options ask for.
func (d *draft) failWantedType() {
	hasValues := false
	for code, text := range d.values() {
		if !d.hasWantedType(text) {
			d.err = errorf("column %s is not %s: row %d has %s", Quote(d.Name), d.wanted, d.firstRow(code), Quote(text))
			return
		}
		hasValues = true
	}
	switch {
	case hasValues: // Each would do, but they do not go together.
		if len(d.notes) == 0 {
			d.explainText()
		}
		d.err = errorf("column %s cannot be read as %s: %s", Quote(d.Name), d.wanted, strings.Join(d.notes, "; "))
	case d.wanted == Date || d.wanted == Datetime:
		d.rewriteEntries(d.wanted, func(int32) []byte { return nil })
	default:
		d.fillNumbers(d.wanted, func(int32) uint64 { return 0 })
	}
}

func (d *draft) hasWantedType(text string) bool {
	switch d.wanted {
	case Integer, Float:
		decimal := byte('.')
		if d.options.Decimal == "," {
			decimal = ','
		}
		n, ok := parseAmount(text, decimal, declared)
		return ok && (d.wanted == Float || !n.float)
	case Date, Datetime:
		date, ok := parseDate(text)
		return ok && (d.wanted == Datetime || !date.hasTime)
	default:
		_, ok := parseBoolean(text, declared)
		return ok
	}
}

// fillNumbers replaces the column's codes and dictionary with the bits that each entry stands for.
func (d *draft) fillNumbers(kind Type, bitsOf func(code int32) uint64) {
	if !d.reserve(len(d.Codes), bytesPerCell) {
		return
	}
	d.noteSpreadsheetErrors()
	isValue := make([]bool, d.Len())
	for code, text := range d.values() {
		isValue[code] = true
		if len(text) != len(d.Entry(code)) { // It has spaces that were quoted, or not to be trimmed.
			d.spelling.beyondPandas = true
		}
	}
	for code := range int32(d.Len()) {
		if !isValue[code] {
			d.rememberMissing(d.Entry(code))
		}
	}

	d.Numbers = make([]uint64, len(d.Codes))
	absent := make([]bool, len(d.Codes))
	d.Missing = 0
	for row, code := range d.Codes {
		if code != missingCode && isValue[code] {
			d.Numbers[row] = bitsOf(code)
		} else {
			absent[row] = true
			d.Missing++
		}
	}
	if d.Missing > 0 {
		d.Absent = absent
	}
	d.Type = kind
	d.Codes = nil
	d.Dictionary = Dictionary{}
}

// rewriteEntries gives each entry a new text. One for which that is nil becomes missing.
func (d *draft) rewriteEntries(kind Type, textOf func(code int32) []byte) {
	d.noteSpreadsheetErrors()
	var rewritten interner
	newCodes := make([]int32, d.Len())
	for code := range int32(d.Len()) {
		text := textOf(code)
		if text == nil {
			newCodes[code] = missingCode
			d.rememberMissing(d.Entry(code))
			continue
		}
		newCodes[code] = rewritten.intern(text)
	}
	d.renumber(newCodes)
	d.Type = kind
	d.Dictionary = rewritten.Dictionary
}

// noteSpreadsheetErrors tells of cells such as #DIV/0!, which are about to become missing. Unlike an empty cell, each
// stands for a value that the file was meant to have.
func (d *draft) noteSpreadsheetErrors() {
	if d.options.Missing != nil {
		return
	}
	for code := range int32(d.Len()) {
		if isSpreadsheetError(string(bytes.TrimSpace(d.Entry(code)))) {
			d.note("has the spreadsheet error %s in row %d: such cells are read as missing",
				d.quoteEntry(code), d.firstRow(code))
			return
		}
	}
}

func (d *draft) rememberMissing(entry []byte) {
	if len(d.spelling.missingWords) < maxMissingWords {
		d.spelling.missingWords = append(d.spelling.missingWords, string(entry))
	}
}

// renumber gives each row the new code of its entry, and counts the rows that become missing.
func (d *draft) renumber(newCodes []int32) {
	if isIdentity(newCodes) {
		return
	}
	for row, code := range d.Codes {
		if code == missingCode { // The file itself had no value there.
			continue
		}
		d.Codes[row] = newCodes[code]
		if newCodes[code] == missingCode {
			d.Missing++
		}
	}
}

func isIdentity(newCodes []int32) bool {
	for code, newCode := range newCodes {
		if int(newCode) != code {
			return false
		}
	}
	return true
}
