package table

import (
	"cmp"
	"unsafe"
)

// A numberColumn is a column's entries as numbers, under one decimal mark, and what they have in common.
type numberColumn struct {
	numbers []number // by code; the zero value for an entry that is missing

	unit      string
	groupMark string

	// These are entries to show in a note, or missingCode.
	firstWithUnit     int32
	firstDoubtfulSign int32

	hasFloat        bool
	hasBigInteger   bool
	mixesGroupMarks bool
	hasDecorated    bool
	hasPlainWhole   bool // it has a whole number besides 0 with no separator in it
	hasNoUnit       bool // it has a number besides 0 with no unit
}

// parseNumbers parses the column with each decimal mark that the options allow.
func (d *draft) parseNumbers() {
	if !d.mayBe(Integer, Float) {
		return
	}
	if d.options.Decimal != "," {
		d.withPoint = d.parseWith('.')
	}
	if d.options.Decimal == "," || d.options.Decimal == "" && !d.spelling.storedFloat {
		d.withComma = d.parseWith(',')
	}
}

// parseWith returns nil unless there are values, and they are numbers that one column can hold.
func (d *draft) parseWith(decimal byte) *numberColumn {
	var column *numberColumn
	for code, text := range d.values() {
		a, ok := parseAmount(text, decimal, d.certainty())
		if !ok || d.wanted == Integer && a.float {
			return nil
		}
		if column == nil { // Most columns of text fail at their first value, and so cost nothing.
			if !d.reserve(d.Len(), int(unsafe.Sizeof(a.number))) {
				return nil
			}
			column = newNumberColumn(d.Len())
		}
		if !column.add(code, a) {
			return nil
		}
	}
	if column == nil || d.certainty() == guessed && column.isDoubtful() {
		return nil
	}
	return column
}

func newNumberColumn(entries int) *numberColumn {
	return &numberColumn{numbers: make([]number, entries), firstWithUnit: missingCode, firstDoubtfulSign: missingCode}
}

// add returns false if the amount has another unit than those before it.
func (c *numberColumn) add(code int32, a amount) bool {
	if a.unit != "" && c.unit == "" {
		c.unit = a.unit
		c.firstWithUnit = code
	}
	if a.doubtfulSign && c.firstDoubtfulSign == missingCode {
		c.firstDoubtfulSign = code
	}
	isZero := a.bits == 0
	c.numbers[code] = a.number
	c.groupMark = cmp.Or(c.groupMark, a.groupMark)
	c.mixesGroupMarks = c.mixesGroupMarks || a.groupMark != "" && a.groupMark != c.groupMark
	c.hasFloat = c.hasFloat || a.float
	c.hasBigInteger = c.hasBigInteger || a.isBigInteger()
	c.hasDecorated = c.hasDecorated || a.decorated
	c.hasPlainWhole = c.hasPlainWhole || !a.float && a.groupMark == "" && !isZero
	c.hasNoUnit = c.hasNoUnit || a.unit == "" && !isZero
	return a.unit == "" || a.unit == c.unit
}

func (c *numberColumn) hasAmounts() bool { return c.unit != "" || c.firstDoubtfulSign != missingCode }

// isDoubtful is true of a column that is read as numbers only if the options say so.
func (c *numberColumn) isDoubtful() bool {
	losesDigits := c.hasFloat && c.hasBigInteger
	mixesScales := c.unit == percent && c.hasNoUnit // Beside 12%, 0.5 may be a half or half a percent.
	looksLikeMoney := c.hasFloat || c.groupMark != "" || c.unit != ""
	return losesDigits || mixesScales || c.firstDoubtfulSign != missingCode && !looksLikeMoney
}

// agreedDecimalMark returns the mark that the file's unambiguous columns agree on, or "".
func (r *reader) agreedDecimalMark(drafts []*draft) string {
	var point, comma bool
	for _, c := range r.table.Columns {
		point = point || c.spelling.decimalPoint
	}
	for _, d := range drafts {
		point = point || d.withPoint != nil && d.withComma == nil
		comma = comma || d.withComma != nil && d.withPoint == nil
	}
	switch {
	case point && !comma:
		return "."
	case comma && !point:
		return ","
	default:
		return ""
	}
}

// convertToNumbers returns false, and changes nothing but the notes, unless the values surely are numbers.
func (d *draft) convertToNumbers(agreedMark string) bool {
	mark := d.chooseDecimalMark(agreedMark)
	if mark == "" {
		return false
	}
	column := d.withPoint
	if mark == "," {
		column = d.withComma
	}
	if d.trust() != inferAny && !column.hasAmounts() {
		d.offerNumbers()
		return false
	}
	if column.hasAmounts() && !d.readsAmounts() {
		d.offerAmounts(column)
		return false
	}
	d.noteAmounts(column)
	if d.spelling.storedText && d.wanted == "" && len(d.notes) == 0 {
		d.note(`has numbers that the file stores as text, read as numbers: types={name: "text"} keeps them as they are`)
	}

	d.spelling.declaredFloat = d.wanted == Float
	d.spelling.thousands = column.groupMark
	d.spelling.beyondPandas = column.hasDecorated || column.mixesGroupMarks
	if column.hasFloat {
		d.spelling.decimal = mark
	}
	if d.wanted == Float || column.hasFloat || d.wanted == "" && d.spelling.storedFloat {
		d.fillNumbers(Float, func(code int32) uint64 { return column.numbers[code].floatBits() })
	} else {
		d.fillNumbers(Integer, func(code int32) uint64 { return column.numbers[code].bits })
	}
	return true
}

// amountsOption is in the note of each column that the option would convert. _tables/database.py looks for it.
const amountsOption = "amounts=True"

// offerNumbers is for a column that the file stores as text on purpose, as it may do for codes.
func (d *draft) offerNumbers() {
	d.notes = nil // They were about the numbers.
	if !d.spelling.explained {
		d.note(`is text in the file, though it looks like numbers: types={name: "float"} reads it as numbers`)
	}
}

// offerAmounts says why a column of amounts stays text.
func (d *draft) offerAmounts(column *numberColumn) {
	const remedy = amountsOption + " reads them as numbers, as SQL does"
	d.notes = nil // They were about the numbers.
	if code := column.firstWithUnit; code != missingCode {
		d.note("stays text: its numbers have a unit, as in %s; %s", d.quoteEntry(code), remedy)
		return
	}
	d.note("stays text: its numbers have signs as in accounts, such as %s; %s",
		d.quoteEntry(column.firstDoubtfulSign), remedy)
}

// noteAmounts says what was made of units, and of signs that might be something else.
func (d *draft) noteAmounts(column *numberColumn) {
	const remedy = `types={name: "text"} keeps the cells as they are`
	if code := column.firstWithUnit; code != missingCode {
		d.note("is read as numbers without their %s, so %s is %s: %s",
			Quote(column.unit), d.quoteEntry(code), column.numbers[code], remedy)
	}
	if code := column.firstDoubtfulSign; code != missingCode {
		d.note("has %s in row %d, read as %s as in accounts: %s",
			d.quoteEntry(code), d.firstRow(code), column.numbers[code], remedy)
	}
}

// chooseDecimalMark returns the column's decimal mark, or "" if the column cannot be read as numbers.
func (d *draft) chooseDecimalMark(agreedMark string) string {
	switch {
	case d.withPoint == nil && d.withComma == nil:
		return ""
	case d.withPoint == nil:
		return ","
	case d.withComma == nil:
		return "."
	}
	if code := d.firstAmbiguous(); code != missingCode {
		return d.resolveAmbiguity(code, agreedMark)
	}
	return "."
}

// isAmbiguous is true of a column whose decimal mark the other columns may settle.
func (d *draft) isAmbiguous() bool { return d.firstAmbiguous() != missingCode }

// firstAmbiguous returns the first entry that is another number under each mark, if both fit the whole column.
func (d *draft) firstAmbiguous() int32 {
	if d.withPoint == nil || d.withComma == nil {
		return missingCode
	}
	for code, n := range d.withPoint.numbers {
		if n != d.withComma.numbers[code] {
			return int32(code)
		}
	}
	return missingCode
}

// resolveAmbiguity chooses the decimal mark for a column of numbers such as 1,234, which both marks fit. The code is
// that of one such number.
func (d *draft) resolveAmbiguity(code int32, agreedMark string) string {
	example := string(d.Entry(code))
	isThousandsUnderPoint := d.withPoint.numbers[code].groupMark == ","
	if agreedMark != "" {
		if isThousandsUnderPoint == (agreedMark == ".") {
			d.note("has %s, read as thousands since the other columns have %q as their decimal mark: "+
				"decimal=... overrides that", Quote(example), agreedMark)
		}
		return agreedMark
	}

	const ambiguous = `stays text: %s may have a decimal mark or a thousands separator; ` +
		`decimal="." or decimal="," settles it`
	if !d.suggestsDecimalPoint(isThousandsUnderPoint) {
		d.note(ambiguous, Quote(example))
		return ""
	}
	if isThousandsUnderPoint && !d.readsAmounts() {
		d.note(ambiguous+", and %s takes it for %s, as SQL does",
			Quote(example), amountsOption, d.withPoint.numbers[code])
		return ""
	}
	if isThousandsUnderPoint {
		d.note(`has %s, read as %s: decimal="," takes the comma for a decimal mark`,
			Quote(example), d.withPoint.numbers[code])
	}
	return "."
}

// suggestsDecimalPoint weighs what a column itself says of its numbers, which are either like 1,234 or like 1.234.
func (d *draft) suggestsDecimalPoint(hasCommas bool) bool {
	column := d.withPoint
	switch {
	case d.syntax.delimiter == ';': // Spreadsheets use that where the comma is decimal.
		return false
	case hasDecimalPoint(column.unit):
		return true
	case hasCommas:
		// With three decimal places throughout, 950 would be 950,000. With as many as each number needs, it would be
		// odd for all to need three.
		return column.hasPlainWhole && column.unit != percent
	default:
		return column.unit == "" || column.unit == percent // 1.234 is what programs write, but €1.234 may not be.
	}
}
