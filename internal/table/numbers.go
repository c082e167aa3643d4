package table

import (
	"math"
	"strconv"
	"strings"
)

const (
	groupSize = 3 // digits between thousands separators
	// maxNumberLength leaves space for the largest float64 written out in full.
	maxNumberLength = 400
	unicodeMinus    = "\u2212"
)

// groupMarks are what can stand between thousands.
var groupMarks = []string{",", ".", " ", "'", "\u2019", "\u00a0", "\u202f"}

// A certainty says whether the options declare a column's type.
type certainty bool

const (
	guessed  certainty = false
	declared certainty = true
)

// A number is the value of a cell.
type number struct {
	bits      uint64 // of an int64 or a float64
	float     bool
	groupMark string // what stood between its thousands, if anything
	decorated bool   // it has a unit, or a sign that programs do not write
}

func (n number) String() string {
	if n.float {
		return formatFloat(math.Float64frombits(n.bits))
	}
	return strconv.FormatInt(int64(n.bits), 10)
}

// isBigInteger is true of an integer that a float cannot hold.
func (n number) isBigInteger() bool {
	const largestExact = 1 << 53
	return !n.float && (int64(n.bits) > largestExact || int64(n.bits) < -largestExact)
}

func (n number) floatBits() uint64 {
	if n.float {
		return n.bits
	}
	return math.Float64bits(float64(int64(n.bits)))
}

func isDigit(b byte) bool  { return b-'0' <= 9 }
func isLetter(b byte) bool { return toLower(b)-'a' < 26 }

// toLower is right only for ASCII letters, and turns no other byte into one.
func toLower(b byte) byte { return b | 0x20 }

// cutDigits splits a text after the digits that it starts with.
func cutDigits(text string) (digits, rest string) {
	n := 0
	for n < len(text) && isDigit(text[n]) {
		n++
	}
	return text[:n], text[n:]
}

func isNumber(text string, decimal byte, c certainty) bool {
	_, ok := parseNumber(text, decimal, c)
	return ok
}

// parseNumber reads a number that has the given decimal mark. Unless the column is declared to hold numbers, it
// refuses what is more likely a code, such as 007, +4930123456, 1E5 or an integer past 64 bits.
func parseNumber(text string, decimal byte, c certainty) (number, bool) {
	if text == "" || len(text) > maxNumberLength {
		return number{}, false
	}
	if isLetter(text[0]) && toLower(text[0]) != 'i' { // Only "inf" starts with a letter.
		return number{}, false
	}
	amount, isDebit := cutAccountingSign(text)
	if !isDebit {
		return parseSigned(text, decimal, c)
	}
	n, ok := parseSigned("-"+amount, decimal, c)
	n.decorated = true
	looksLikeMoney := n.float || n.groupMark != "" // "(1)" and "1990-" are something else.
	return n, ok && looksLikeMoney
}

// cutAccountingSign takes off the brackets or the trailing minus by which accounts mark a negative amount.
func cutAccountingSign(text string) (amount string, found bool) {
	last := len(text) - 1
	switch {
	case last < 1:
		return text, false
	case text[0] == '(' && text[last] == ')':
		return text[1:last], true
	case text[last] == '-':
		return text[:last], true
	default:
		return text, false
	}
}

// cutSign returns "+", "-" or "", and the rest of the text.
func cutSign(text string) (sign, rest string) {
	if text[0] == '-' || text[0] == '+' {
		return text[:1], text[1:]
	}
	if rest, found := strings.CutPrefix(text, unicodeMinus); found {
		return "-", rest
	}
	return "", text
}

// parseSigned reads a number whose sign, if it has one, is in front.
func parseSigned(text string, decimal byte, c certainty) (number, bool) {
	sign, rest := cutSign(text)
	if strings.EqualFold(rest, "inf") || strings.EqualFold(rest, "infinity") {
		return infinity(sign), true
	}

	// The number is copied into plain in the form that strconv reads.
	n := number{decorated: strings.HasPrefix(text, unicodeMinus)}
	var buffer [32]byte
	plain := append(buffer[:0], sign...)
	whole, rest := cutDigits(rest)
	plain = append(plain, whole...)
	if mayLeadGroups(whole) && rest != "" && rest[0] != decimal {
		var ok bool
		n.groupMark = leadingGroupMark(rest)
		plain, rest, ok = appendGroups(plain, rest, n.groupMark)
		if !ok {
			return number{}, false
		}
	}

	var fraction string
	if rest != "" && rest[0] == decimal {
		n.float = true
		fraction, rest = cutDigits(rest[1:])
		plain = append(plain, '.')
		plain = append(plain, fraction...)
	}
	if n.groupMark == "" && isExponent(rest) && (c == declared || n.float || !looksLikeCode(whole, rest)) {
		n.float = true
		plain = append(plain, rest...)
		rest = ""
	}
	if rest != "" || whole == "" && fraction == "" || strings.Contains(text, "_") {
		return number{}, false
	}

	const shortestPhoneNumber = len("+1234567")
	hasLeadingZero := len(whole) > 1 && whole[0] == '0'
	isPhoneNumber := sign == "+" && !n.float && len(plain) >= shortestPhoneNumber
	if c == guessed && (hasLeadingZero || isPhoneNumber) {
		return number{}, false
	}
	return n.withValue(plain, c)
}

func infinity(sign string) number {
	f := math.Inf(1)
	if sign == "-" {
		f = -f
	}
	return number{bits: math.Float64bits(f), float: true}
}

// withValue sets the number's bits. An integer past 64 bits becomes a float only in a column of declared type.
func (n number) withValue(plain []byte, c certainty) (number, bool) {
	if !n.float {
		integer, err := strconv.ParseInt(string(plain), 10, 64)
		if err == nil || c == guessed {
			n.bits = uint64(integer)
			return n, err == nil
		}
	}
	f, err := strconv.ParseFloat(string(plain), 64)
	n.bits = math.Float64bits(f)
	n.float = true
	return n, err == nil
}

func isExponent(text string) bool { return len(text) > 1 && toLower(text[0]) == 'e' }

// looksLikeCode is true of digits and an exponent such as 1E5 or 12e34, and false of 1e5 and 12E+3.
func looksLikeCode(whole, exponent string) bool {
	isScientific := exponent[0] == 'e' && len(whole) == 1
	return isDigit(exponent[1]) && !isScientific
}

// mayLeadGroups reports whether some digits can stand before a thousands separator.
func mayLeadGroups(digits string) bool {
	return digits != "" && len(digits) <= groupSize && digits[0] != '0'
}

// leadingGroupMark returns the thousands separator that a text starts with, or "".
func leadingGroupMark(text string) string {
	for _, mark := range groupMarks {
		if strings.HasPrefix(text, mark) {
			return mark
		}
	}
	return ""
}

// appendGroups moves the digits of groups such as ",234,567" from text to plain. In India the groups before the
// last have two digits.
func appendGroups(plain []byte, text, mark string) (_ []byte, rest string, ok bool) {
	if mark == "" {
		return plain, text, true
	}
	lastSize := 0
	for strings.HasPrefix(text, mark) {
		var digits string
		digits, text = cutDigits(text[len(mark):])
		isIndian := len(digits) == 2 && mark == "," && lastSize != groupSize
		if len(digits) != groupSize && !isIndian {
			return nil, "", false
		}
		plain = append(plain, digits...)
		lastSize = len(digits)
	}
	return plain, text, lastSize == groupSize
}
