package xlsx

import (
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/xuri/nfp"

	"github.com/mayfly-sandbox/mayfly/internal/table/grid"
)

// A numberFormat is what a cell's format makes of its number. Rounding and currency signs change nothing here.
type numberFormat struct {
	date    bool // it shows a year or a day
	time    bool // it shows any part of a date or a time
	elapsed bool // its hours go on past 24
	percent bool
	// code is a pattern such as "00000" or "000-00-0000", with which a number stands for a code that has leading zeros.
	code string
}

// builtInFormat returns a format that files name only by its number. Those above 22 depend on the language.
func builtInFormat(id int) numberFormat {
	between := func(first, last int) bool { return id >= first && id <= last }
	switch {
	case between(9, 10), between(67, 68):
		return numberFormat{percent: true}
	case id == 46, id == 79:
		return numberFormat{time: true, elapsed: true}
	case between(18, 21), between(32, 35), between(45, 47), between(75, 76), between(78, 80):
		return numberFormat{time: true}
	case between(14, 22), between(27, 36), between(50, 58), between(71, 81):
		return numberFormat{time: true, date: true}
	default:
		return numberFormat{}
	}
}

// parseFormat looks at the section of a format that is for positive numbers.
func parseFormat(text string) numberFormat {
	const maxLength = 4 * 255 // Excel allows 255 characters.
	if len(text) > maxLength {
		return numberFormat{}
	}
	parser := nfp.NumberFormatParser()
	sections := parser.Parse(text)
	if len(sections) == 0 {
		return numberFormat{}
	}

	var f numberFormat
	for _, token := range sections[0].Items {
		switch token.TType {
		case nfp.TokenTypeDateTimes:
			f.date = f.date || strings.ContainsAny(token.TValue, "yYdD")
			f.time = f.time || strings.ContainsAny(token.TValue, "yYdDmMhHsS")
		case nfp.TokenTypeElapsedDateTimes:
			f.time = true
			f.elapsed = true
		case nfp.TokenTypePercent:
			f.percent = true
		}
	}
	f.code = codePattern(sections[0].Items)
	return f
}

// codePattern returns "" unless a format is several zeros, with at most dashes and spaces between them.
func codePattern(tokens []nfp.Token) string {
	var pattern strings.Builder
	for _, token := range tokens {
		isSeparator := token.TType == nfp.TokenTypeLiteral && strings.Trim(token.TValue, "- ") == ""
		switch {
		case token.TType == nfp.TokenTypeZeroPlaceHolder, isSeparator:
			pattern.WriteString(token.TValue)
		case token.TType != nfp.TokenTypeColor && token.TType != nfp.TokenTypeAlignment:
			return ""
		}
	}
	code := strings.TrimSpace(pattern.String())
	if strings.Count(code, "0") < 2 || code[0] != '0' {
		return ""
	}
	return code
}

// showCode fills the pattern's zeros from the right. Digits that are left over go in front.
func (f numberFormat) showCode(number int64) []byte {
	digits := strconv.AppendInt(nil, number, 10)
	shown := []byte(f.code)
	for i := len(shown) - 1; i >= 0 && len(digits) > 0; i-- {
		if shown[i] == '0' {
			shown[i] = digits[len(digits)-1]
			digits = digits[:len(digits)-1]
		}
	}
	return append(digits, shown...)
}

// readFormats finds the number format of each style that a cell can have.
func (w *Workbook) readFormats(part string) error {
	const overhead = 100
	if !w.archive.has(part) {
		return nil
	}
	custom := map[int]numberFormat{}
	return w.archive.scan(part, func(s *scanner) error {
		if !s.at("numFmts") && !s.at("cellXfs") { // The same elements mean something else in other lists.
			return nil
		}
		for depth := s.depth; s.nextInside(depth); {
			id, _ := parseIndex(s.raw("numFmtId"))
			switch {
			case s.at("numFmt"):
				custom[id] = parseFormat(s.attribute("formatCode"))
				s.fail(w.cells.Spend(int64(overhead + len(custom[id].code))))
			case s.at("xf"):
				format, isCustom := custom[id]
				if !isCustom {
					format = builtInFormat(id)
				}
				w.formats = append(w.formats, format)
				s.fail(w.cells.Spend(overhead))
			}
		}
		return nil
	})
}

const (
	millisecondsPerDay = int64(24 * time.Hour / time.Millisecond)
	// These are the numbers of 1 January 1970 in each system of dates.
	epochSince1900 = 25569
	epochSince1904 = 24107
	// Excel counts a 29 February 1900, which never was.
	falseLeapDay = 60
	// This is 1 January 10000, in days since 1970.
	endOfDates = 2932897
)

// timeCell turns a number of days into a date or a time. It returns false for a number that is neither.
func (w *Workbook) timeCell(days float64, format numberFormat) (grid.Cell, bool) {
	if math.Abs(days) > 2*endOfDates {
		return grid.Cell{}, false
	}
	milliseconds := int64(math.Round(days * float64(millisecondsPerDay)))
	wholeDays := milliseconds / millisecondsPerDay
	hasDate := wholeDays > 0 || w.date1904 && format.date
	switch {
	case format.elapsed, milliseconds >= 0 && !hasDate:
		return grid.Cell{Kind: grid.Time, Bits: uint64(milliseconds)}, true
	case milliseconds < 0 && !format.date:
		return grid.Cell{Kind: grid.Time, Bits: uint64(milliseconds)}, true
	}

	epoch := int64(epochSince1900)
	switch {
	case w.date1904:
		epoch = epochSince1904
	case milliseconds > 0 && wholeDays < falseLeapDay:
		epoch--
	}
	since1970 := milliseconds - epoch*millisecondsPerDay
	year := time.UnixMilli(since1970).UTC().Year()
	exists := year >= 1 && year <= 9999 && (w.date1904 || wholeDays != falseLeapDay)
	return grid.Cell{Kind: grid.Date, Bits: uint64(since1970)}, exists
}
