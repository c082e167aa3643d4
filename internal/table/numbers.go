package table

import (
	"math"
	"strconv"
	"strings"
)

// groupMarks are what can stand between thousands.
var groupMarks = []string{",", ".", " ", "'", "\u2019", "\u00a0", "\u202f"}

type number struct {
	bits    uint64
	float   bool
	grouped string // by this mark
}

func (n number) big() bool { return !n.float && (int64(n.bits) > 1<<53 || int64(n.bits) < -1<<53) }

func (n number) asFloat() uint64 {
	if n.float {
		return n.bits
	}
	return math.Float64bits(float64(int64(n.bits)))
}

func isDigit(b byte) bool  { return b-'0' <= 9 }
func isLetter(b byte) bool { return b|0x20-'a' < 26 }

func leadingDigits(text string) (digits, rest string) {
	n := 0
	for n < len(text) && isDigit(text[n]) {
		n++
	}
	return text[:n], text[n:]
}

// parseNumber refuses what is more likely a code, such as 007, +4930123456, 1E5 or an
// integer past 64 bits, unless it is told that this is a number.
func parseNumber(text string, decimal byte, told bool) (n number, ok bool) {
	if text == "" || len(text) > 400 || isLetter(text[0]) && text[0]|0x20 != 'i' {
		return n, false
	}
	last := len(text) - 1
	if bracketed := text[0] == '(' && text[last] == ')'; last > 1 && (bracketed || text[last] == '-') { // as accounts have it
		amount := text[:last]
		if bracketed {
			amount = amount[1:]
		}
		n, ok = parseSigned("-"+amount, decimal, told)
		return n, ok && (n.float || n.grouped != "") // "(1)" and "1990-" are something else
	}
	return parseSigned(text, decimal, told)
}

// parseSigned reads a number whose sign, if it has one, is in front.
func parseSigned(text string, decimal byte, told bool) (n number, ok bool) {
	var room [32]byte
	plain, rest := room[:0], strings.TrimPrefix(text, "\u2212")
	if text[0] == '-' || rest != text {
		plain = append(plain, '-')
	}
	if text[0] == '-' || text[0] == '+' {
		rest = text[1:]
	}
	if strings.EqualFold(rest, "inf") || strings.EqualFold(rest, "infinity") {
		return number{bits: math.Float64bits(math.Inf(-len(plain))), float: true}, true
	}
	whole, rest := leadingDigits(rest)
	plain = append(plain, whole...)
	if whole != "" && rest != "" && rest[0] != decimal && len(whole) <= 3 && whole[0] != '0' {
		if plain, rest, n.grouped, ok = groups(plain, rest); !ok {
			return n, false
		}
	}
	var fraction string
	if n.float = rest != "" && rest[0] == decimal; n.float {
		fraction, rest = leadingDigits(rest[1:])
		plain = append(append(plain, '.'), fraction...)
	}
	if len(rest) > 1 && rest[0]|0x20 == 'e' && n.grouped == "" && (told || n.float || !isDigit(rest[1]) || rest[0] == 'e' && len(whole) == 1) {
		plain, rest, n.float = append(plain, rest...), "", true
	}
	code := len(whole) > 1 && whole[0] == '0' || text[0] == '+' && !n.float && len(plain) >= 7
	if rest != "" || whole == "" && fraction == "" || code && !told || strings.Contains(text, "_") {
		return n, false
	}
	if integer, err := strconv.ParseInt(string(plain), 10, 64); !n.float && (err == nil || !told) {
		n.bits = uint64(integer)
		return n, err == nil
	}
	f, err := strconv.ParseFloat(string(plain), 64)
	n.bits, n.float = math.Float64bits(f), true
	return n, err == nil
}

// groups reads thousands, which in India come in twos before the last three.
func groups(plain []byte, text string) (_ []byte, rest, mark string, ok bool) {
	for _, mark := range groupMarks {
		if !strings.HasPrefix(text, mark) {
			continue
		}
		var digits string
		for threes := false; strings.HasPrefix(text, mark); threes = len(digits) == 3 {
			if digits, text = leadingDigits(text[len(mark):]); len(digits) != 3 && (len(digits) != 2 || mark != "," || threes) {
				return nil, "", "", false
			}
			plain = append(plain, digits...)
		}
		return plain, text, mark, len(digits) == 3
	}
	return plain, text, "", true
}

// surelyMissing are words that are no value even among other words.
var surelyMissing = map[string]bool{
	"": true, "N/A": true, "n/a": true, "#N/A": true, "#NA": true, "<NA>": true, "NULL": true, "null": true, "NaN": true, "nan": true, `\N`: true,
}

// isMissingWord is true of what means no value among numbers or dates.
func isMissingWord(text string) bool {
	switch text {
	case "NA", "na", "N.A.", "n.a.", "None", "none", "Null", "nil", "NAN", "-nan", "NaT", "-", "--", "\u2013", "\u2014", "?", ".", "..", "#NULL!":
		return true
	}
	return len(text) <= 4 && surelyMissing[text]
}

var booleans = map[string]bool{
	"true": true, "yes": true, "t": true, "y": true, "wahr": true, "vrai": true, "verdadero": true,
	"false": false, "no": false, "f": false, "n": false, "falsch": false, "faux": false, "falso": false,
}

// kindOf is a rough guess at one cell. Float stands for any number, Date for any time.
func kindOf(cell string) Type {
	bare := strings.Trim(cell, "$€£¥% ")
	_, point := parseNumber(bare, '.', true)
	_, comma := parseNumber(bare, ',', true)
	if _, is := booleans[strings.ToLower(cell[:min(len(cell), 10)])]; is && len(cell) > 3 {
		return Boolean
	} else if point || comma {
		return Float
	} else if _, ok := parseMoment(cell); ok {
		return Date
	} else if _, ok := parseClock(cell); ok {
		return Date
	}
	return Text
}
