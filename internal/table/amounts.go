package table

import (
	"regexp"
	"strings"
)

const (
	percent = "%"
	spaces  = " \u00a0\u202f"

	// currency matches a symbol such as €, US$ or R$, or one of the usual abbreviations. The full list of ISO codes
	// would also take ALL, TOP and CUP.
	currency = `[A-Z]{0,2}\p{Sc}|kr\.?|zł|Kč|円|元|` +
		`USD|EUR|GBP|JPY|CNY|CHF|CAD|AUD|NZD|INR|BRL|MXN|SEK|NOK|DKK|PLN|CZK`
)

var (
	leadingUnit  = regexp.MustCompile(`^(?:` + currency + `)`)
	trailingUnit = regexp.MustCompile(`^(?:%|` + currency + `)$`)
)

// An amount is a number as people write it, such as $3.50, (1,200) or 12%.
type amount struct {
	number
	unit string // a currency, a percent sign, or ""
	// A whole number in brackets or before a minus is negative in accounts. Elsewhere it is a footnote or a range.
	doubtfulSign bool
}

// parseAmount is [parseNumber] for a number that may have a unit. A percentage keeps its digits: 12% is 12.
func parseAmount(text string, decimal byte, c certainty) (amount, bool) {
	if n, ok := parseNumber(text, decimal, c); ok {
		return amount{number: n}, true
	}
	bare, unit := cutUnit(text)
	if bare == "" {
		return amount{}, false
	}
	unsigned, isDebit := cutAccountingSign(bare)
	if isDebit {
		bare = "-" + strings.Trim(unsigned, spaces)
	}
	n, ok := parseSigned(bare, decimal, c)
	n.decorated = true
	return amount{number: n, unit: unit, doubtfulSign: isDebit && unit == ""}, ok
}

// cutUnit takes the unit from before or after the digits, and leaves any sign or brackets. It returns no text if
// something else stands around the digits.
func cutUnit(text string) (bare, unit string) {
	const digits = "0123456789"
	first := strings.IndexAny(text, digits)
	if first < 0 {
		return "", ""
	}
	end := strings.LastIndexAny(text, digits) + 1
	before, after := text[:first], text[end:]

	if unit := strings.Trim(after, ")-"+spaces); unit != "" {
		if !trailingUnit.MatchString(unit) {
			return "", ""
		}
		return text[:end] + without(after, unit), unit
	}
	unit = leadingUnit.FindString(strings.TrimLeft(before, "(+-"+unicodeMinus+spaces))
	if unit == "" {
		return text, ""
	}
	return without(before, unit) + text[first:], unit
}

// without returns a text without a unit, and without spaces.
func without(text, unit string) string {
	before, after, _ := strings.Cut(text, unit)
	return strings.Trim(before, spaces) + strings.Trim(after, spaces)
}

// hasDecimalPoint is true of the currencies whose amounts are written as 1,234.50.
func hasDecimalPoint(unit string) bool {
	switch unit {
	case "$", "US$", "£", "¥", "₹", "円", "元", "USD", "GBP", "JPY", "CNY", "INR":
		return true
	}
	return false
}
