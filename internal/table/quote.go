package table

import (
	"fmt"
	"strings"
	"unicode"
)

// maxShown is how many characters of a cell are shown.
const maxShown = 60

func isInvisible(r rune) bool {
	return !unicode.IsPrint(r) || unicode.In(r, unicode.Other_Default_Ignorable_Code_Point, unicode.Variation_Selector) || r == '\u2800'
}

// Visible cuts a cell to length, and spells out what could not be seen in it.
func Visible(text string) string { return escape(text, maxShown, `\`) }

// Quote shows a cell as data, which can neither hide anything nor pass for our own words.
func Quote(text string) string { return `"` + escape(text, maxShown, `\"`) + `"` }

// literal is a Python string.
func literal(text string) string { return `"` + escape(text, 1<<30, `\"`) + `"` }

func escape(text string, most int, special string) string {
	var out strings.Builder
	length := 0
	for _, r := range text {
		before := out.Len()
		switch short := strings.IndexRune("\n\r\t", r); {
		case length >= most:
			return out.String() + "…"
		case short >= 0:
			out.WriteString(`\` + "nrt"[short:short+1])
		case strings.ContainsRune(special, r):
			out.WriteString(`\` + string(r))
		case !isInvisible(r):
			out.WriteRune(r)
			before = out.Len() - 1
		case r > 0xffff:
			fmt.Fprintf(&out, `\U%08x`, r)
		default:
			fmt.Fprintf(&out, `\u%04x`, r)
		}
		length += out.Len() - before
	}
	return out.String()
}
