package table

import (
	"slices"
	"strings"
)

// convertToBooleans returns false, and changes nothing, unless the values surely are booleans.
func (d *draft) convertToBooleans() bool {
	const maxSpellings = 64
	var trueWords, falseWords []string
	bits := map[int32]uint64{}
	for code, text := range d.values() {
		value, ok := parseBoolean(text, d.certainty())
		if !ok || len(bits) > maxSpellings {
			return false
		}
		if value {
			bits[code] = 1
			trueWords = append(trueWords, text)
		} else {
			bits[code] = 0
			falseWords = append(falseWords, text)
		}
	}
	if len(bits) == 0 || d.wanted == "" && !surelyBooleans(trueWords, falseWords) {
		return false
	}
	d.spelling.trueWords = trueWords
	d.spelling.falseWords = falseWords
	d.fillNumbers(Boolean, func(code int32) uint64 { return bits[code] })
	return true
}

// surelyBooleans rules out F, N and NO on their own, which are also a sex, a direction and Norway. It takes their
// opposites to tell.
func surelyBooleans(trueWords, falseWords []string) bool {
	all := strings.ToLower(strings.Join(slices.Concat(trueWords, falseWords), " "))
	if strings.Contains(all, "true") || strings.Contains(all, "false") {
		return true
	}
	hasBoth := len(trueWords) > 0 && len(falseWords) > 0
	hasYes := strings.Contains(all, "y")
	hasNo := strings.Contains(all, "n")
	return hasBoth && hasYes == hasNo
}
