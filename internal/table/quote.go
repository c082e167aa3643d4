package table

import (
	"fmt"
	"math"
	"strings"
	"unicode"
	"unicode/utf8"
)

// maxShown is how many characters of a cell are shown.
const maxShown = 60

// Visible cuts a cell to length, and spells out what could not be seen in it.
func Visible(text string) string { return escape(text, maxShown, `\`) }

// Quote shows a cell as data, so that it can neither hide anything nor pass for our own words.
func Quote(text string) string { return `"` + escape(text, maxShown, `\"`) + `"` }

// pythonString returns a Python literal for the whole of a text.
func pythonString(text string) string { return `"` + escape(text, math.MaxInt, `\"`) + `"` }

// escape returns about maxLength characters of a text, with a backslash before each of the special ones.
func escape(text string, maxLength int, special string) string {
	var out strings.Builder
	length := 0
	for _, r := range text {
		if length >= maxLength {
			return out.String() + "…"
		}
		escaped := escapeRune(r, special)
		out.WriteString(escaped)
		length += utf8.RuneCountInString(escaped)
	}
	return out.String()
}

func escapeRune(r rune, special string) string {
	switch {
	case r == '\n':
		return `\n`
	case r == '\r':
		return `\r`
	case r == '\t':
		return `\t`
	case strings.ContainsRune(special, r):
		return `\` + string(r)
	case !isInvisible(r):
		return string(r)
	case r > 0xffff:
		return fmt.Sprintf(`\U%08x`, r)
	default:
		return fmt.Sprintf(`\u%04x`, r)
	}
}

func isInvisible(r rune) bool {
	const blankBraillePattern = '\u2800'
	return !unicode.IsPrint(r) ||
		unicode.In(r, unicode.Other_Default_Ignorable_Code_Point, unicode.Variation_Selector) ||
		r == blankBraillePattern
}
