package table

import (
	"math"
	"slices"
)

// maxExactDigits is how many decimal digits a float64 always holds exactly.
const maxExactDigits = 15

var powersOfTen = [maxExactDigits + 1]float64{
	1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15,
}

// A numberList holds integers until it is given a float, and from then on floats.
type numberList struct {
	numbers []uint64 // the bits of each int64 or float64
	float   bool
}

func (l *numberList) addInteger(n int64) { l.numbers = append(l.numbers, l.bitsOfInteger(n)) }

func (l *numberList) bitsOfInteger(n int64) uint64 {
	if l.float {
		return math.Float64bits(float64(n))
	}
	return uint64(n)
}

func (l *numberList) addFloat(f float64) {
	if !l.float {
		l.convertToFloats()
	}
	l.numbers = append(l.numbers, math.Float64bits(f))
}

func (l *numberList) convertToFloats() {
	if l.float {
		return
	}
	for i, bits := range l.numbers {
		l.numbers[i] = math.Float64bits(float64(int64(bits)))
	}
	l.float = true
}

// A segment is one chunk of one column. It has either codes or numbers, by the column's mode.
type segment struct {
	codes []int32 // in its worker's dictionary

	numberList
	missingRows  []int32
	missingWords []string // how those rows are spelt
	bigInteger   bool     // it has an integer that a float cannot hold
	decimalPoint bool     // it has a point that cannot be a thousands separator
	failed       bool     // it has a cell that is not a plain number

	// For pandas, it has an integer whose value as a float depends on whether that parses it as a float or converts it
	// to one, which varies with the rows around it.
	uncertainAsFloat bool
}

// addNumber adds a cell of a column that is read as numbers. It parses the usual kind itself, which is short and has
// only digits, a minus sign and a point.
func (s *segment) addNumber(cell []byte) {
	digits := cell
	negative := len(cell) > 1 && cell[0] == '-'
	if negative {
		digits = cell[1:]
	}
	if len(digits) == 0 || len(digits) > maxExactDigits {
		s.addUnusual(cell)
		return
	}

	var n int64
	point := 0 // A point in first place counts as unusual, so 0 means that there is none.
	for i, b := range digits {
		if isDigit(b) {
			n = n*10 + int64(b-'0')
			continue
		}
		if b != '.' || point > 0 || i == 0 {
			s.addUnusual(cell)
			return
		}
		point = i
	}

	switch {
	case digits[0] == '0' && len(digits) > 1 && point != 1: // a leading zero
		s.addUnusual(cell)
	case point > 0:
		places := len(digits) - point - 1
		f := float64(n) / powersOfTen[places] // Both are exact, so the quotient is rounded correctly.
		if negative {
			f = -f
		}
		s.decimalPoint = s.decimalPoint || places != groupSize
		s.addFloat(f)
	case negative:
		s.addInteger(-n)
	default:
		s.addInteger(n)
	}
}

// addUnusual adds a cell that addNumber cannot parse by itself.
func (s *segment) addUnusual(cell []byte) {
	if s.failed {
		return
	}
	if isMissingWord(string(cell)) {
		if len(cell) > 0 && !slices.Contains(s.missingWords, string(cell)) {
			s.missingWords = append(s.missingWords, string(cell))
		}
		s.missingRows = append(s.missingRows, int32(len(s.numbers)))
		s.numbers = append(s.numbers, 0)
		return
	}

	n, ok := parseNumber(string(cell), '.', guessed)
	switch {
	case !ok, n.groupMark != "", n.decorated:
		s.failed = true
	case n.float:
		s.addFloat(math.Float64frombits(n.bits))
	default:
		s.bigInteger = s.bigInteger || n.isBigInteger()
		s.addInteger(int64(n.bits))
	}
}
