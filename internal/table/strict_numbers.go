package table

import (
	"math"
	"strconv"
	"sync"
)

// This file follows parsers.pyx and tokenizer.c in pandas 2.3.

// numpyNaN has the bits of numpy.nan, which Go's NaN does not.
const numpyNaN = 0x7ff8 << 48

// isMissingToPandas is true of what pandas takes for missing, unless it is told otherwise.
func isMissingToPandas(cell []byte) bool {
	switch string(cell) {
	case "", "NA", "N/A", "n/a", "<NA>", "#NA", "#N/A", "#N/A N/A", "NULL", "null", "None",
		"NaN", "-NaN", "nan", "-nan", "1.#IND", "-1.#IND", "1.#QNAN", "-1.#QNAN":
		return true
	}
	return false
}

// addNumberAsPandas adds a cell, which must have no spaces around it to count as a number.
func (s *segment) addNumberAsPandas(cell []byte) {
	const maxIntegerDigits = 18 // More may overflow.
	unsigned := cell
	negative := false
	if len(cell) > 1 && (cell[0] == '-' || cell[0] == '+') {
		unsigned = cell[1:]
		negative = cell[0] == '-'
	}
	var n int64
	digits := 0
	for digits < len(unsigned) && isDigit(unsigned[digits]) {
		n = n*10 + int64(unsigned[digits]-'0')
		digits++
	}

	if digits > maxIntegerDigits {
		s.failed = true
		return
	}
	if digits > 0 && digits == len(unsigned) {
		if digits > maxExactDigits || negative && n == 0 {
			s.uncertainAsFloat = true
		}
		if negative {
			n = -n
		}
		s.addInteger(n)
		return
	}

	f, ok := parseFloatAsPandas(unsigned)
	switch {
	case ok && negative:
		s.addFloat(-f)
	case ok:
		s.addFloat(f)
	case isMissingToPandas(cell):
		s.addFloat(math.Float64frombits(numpyNaN))
	default:
		s.failed = true
	}
}

const maxExponent = 308

// allPowersOfTen has the nearest float to each power of ten, which math.Pow10 does not always give.
var allPowersOfTen = sync.OnceValue(func() *[maxExponent + 1]float64 {
	powers := new([maxExponent + 1]float64)
	for i := range powers {
		powers[i], _ = strconv.ParseFloat("1e"+strconv.Itoa(i), 64) // These are all in range.
	}
	return powers
})

// parseFloatAsPandas is pandas' precise_xstrtod after the sign. Its result is not always the nearest float.
func parseFloatAsPandas(text []byte) (float64, bool) {
	const keptDigits = 17
	var value float64
	var digits, exponent int
	afterPoint := false
	end := 0
	for ; end < len(text); end++ {
		b := text[end]
		if !isDigit(b) {
			if b != '.' || afterPoint {
				break
			}
			afterPoint = true
			continue
		}
		if digits < keptDigits {
			value = float64(value*10) + float64(b-'0') // The conversion rules out a fused multiply-add.
			digits++
			if afterPoint {
				exponent--
			}
		} else if !afterPoint {
			exponent++
		}
	}

	if end < len(text) {
		written, ok := parseExponent(text[end:])
		if !ok {
			return 0, false
		}
		exponent += written
	}
	switch {
	case digits == 0, exponent > maxExponent, exponent < -maxExponent:
		return 0, false
	case exponent > 0:
		value *= allPowersOfTen()[exponent]
	default:
		value /= allPowersOfTen()[-exponent]
	}
	return value, !math.IsInf(value, 0)
}

func parseExponent(text []byte) (int, bool) {
	if toLower(text[0]) != 'e' || len(text) > len("e-308") {
		return 0, false
	}
	exponent, err := strconv.Atoi(string(text[1:]))
	return exponent, err == nil
}
