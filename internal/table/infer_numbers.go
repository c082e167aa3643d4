package table

import (
	"strings"
	"unsafe"
)

// parseNumbers parses the column with each decimal mark that the options allow.
func (d *draft) parseNumbers() {
	if !d.mayBe(Integer, Float) {
		return
	}
	if d.options.Decimal != "," {
		d.withPoint = d.parseWith('.')
	}
	if d.options.Decimal != "." {
		d.withComma = d.parseWith(',')
	}
}

// parseWith returns the number of each entry, or nil unless all values are numbers that one column can hold.
func (d *draft) parseWith(decimal byte) []number {
	var numbers []number
	var hasFloat, hasBigInteger bool
	for code, text := range d.values() {
		n, ok := parseNumber(text, decimal, d.certainty())
		if !ok || d.wanted == Integer && n.float {
			return nil
		}
		hasFloat = hasFloat || n.float
		hasBigInteger = hasBigInteger || n.isBigInteger()
		if d.wanted == "" && hasFloat && hasBigInteger {
			return nil
		}

		if numbers == nil { // Most columns of text fail at their first value, and so cost nothing.
			if !d.reserve(d.Len(), int(unsafe.Sizeof(n))) {
				return nil
			}
			numbers = make([]number, d.Len())
		}
		numbers[code] = n
	}
	return numbers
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
	numbers := d.withPoint
	if mark == "," {
		numbers = d.withComma
	}

	for _, n := range numbers {
		if n.float {
			d.spelling.decimal = mark
		}
		if n.groupMark != "" {
			d.spelling.thousands = n.groupMark
		}
	}
	if d.wanted == Float || d.spelling.decimal != "" {
		d.fillNumbers(Float, func(code int32) uint64 { return numbers[code].floatBits() })
	} else {
		d.fillNumbers(Integer, func(code int32) uint64 { return numbers[code].bits })
	}
	return true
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
	for code := range d.withPoint {
		if d.withPoint[code] != d.withComma[code] {
			return d.resolveAmbiguity(string(d.Entry(int32(code))), agreedMark)
		}
	}
	return "."
}

// resolveAmbiguity chooses the decimal mark for a column of numbers such as 1,234, which both marks fit.
func (d *draft) resolveAmbiguity(example, agreedMark string) string {
	hasComma := strings.Contains(example, ",")
	if agreedMark == "" {
		if !hasComma && d.syntax.delimiter != ';' {
			return "." // Nothing suggests that 1.234 is anything but what programs write.
		}
		d.note(`stays text: %s may have a decimal mark or a thousands separator; decimal="." or decimal="," settles it`,
			Quote(example))
		return ""
	}
	if !strings.Contains(example, agreedMark) {
		d.note("has %s, read as thousands since the other columns have %q as their decimal mark: "+
			"decimal=... overrides that", Quote(example), agreedMark)
	}
	return agreedMark
}
