package policy

import (
	"fmt"
	"net/url"
	"slices"
	"strings"
	"unicode"
	"unicode/utf16"
)

// spellings returns a value as it is, and as Python's repr, ascii, json and urllib write it.
func spellings(value string) []string {
	value = strings.ToValidUTF8(value, "\ufffd")

	all := slices.Concat([]string{value}, urlSpellings(value), pythonSpellings(value), jsonSpellings(value))
	slices.Sort(all)
	return slices.Compact(all)
}

// urlSpellings covers quote and quote_plus, with and without safe="/".
func urlSpellings(value string) []string {
	withPlus := url.QueryEscape(value)
	withPercent := strings.ReplaceAll(withPlus, "+", "%20")
	return []string{
		withPlus,
		withPercent,
		strings.ReplaceAll(withPlus, "%2F", "/"),
		strings.ReplaceAll(withPercent, "%2F", "/"),
	}
}

// pythonSpellings covers repr and ascii of a str, and repr of its UTF-8 bytes.
func pythonSpellings(value string) []string {
	characters := []rune(value)
	octets := make([]rune, len(value))
	for i := range octets {
		octets[i] = rune(value[i])
	}

	// Whether Python escapes a single quote depends on the rest of the string.
	var all []string
	for _, quote := range []rune{noQuote, '\''} {
		all = append(all,
			escapeAll(characters, quote, unicode.IsPrint, pythonEscape),
			escapeAll(characters, quote, isPrintableASCII, pythonEscape),
			escapeAll(octets, quote, isPrintableASCII, pythonEscape),
		)
	}
	return all
}

// jsonSpellings covers json.dumps, with and without ensure_ascii.
func jsonSpellings(value string) []string {
	characters := []rune(value)
	return []string{
		escapeAll(characters, '"', isPrintableASCII, jsonEscape),
		escapeAll(characters, '"', isNotControl, jsonEscape),
	}
}

func isPrintableASCII(r rune) bool { return r >= ' ' && r <= '~' }
func isNotControl(r rune) bool     { return r >= ' ' }

// noQuote is equal to no character.
const noQuote = -1

// escapeAll writes the inside of a string literal. It makes the short escapes that Python
// and JSON share, and passes to escape each other character that is not plain.
func escapeAll(value []rune, quote rune, plain func(rune) bool, escape func(rune) string) string {
	var text strings.Builder
	for _, r := range value {
		switch {
		case r == '\n':
			text.WriteString(`\n`)
		case r == '\r':
			text.WriteString(`\r`)
		case r == '\t':
			text.WriteString(`\t`)
		case r == '\\' || r == quote:
			text.WriteByte('\\')
			text.WriteRune(r)
		case plain(r):
			text.WriteRune(r)
		default:
			text.WriteString(escape(r))
		}
	}
	return text.String()
}

func pythonEscape(r rune) string {
	switch {
	case r <= 0xff:
		return fmt.Sprintf(`\x%02x`, r)
	case r <= 0xffff:
		return fmt.Sprintf(`\u%04x`, r)
	default:
		return fmt.Sprintf(`\U%08x`, r)
	}
}

func jsonEscape(r rune) string {
	switch r {
	case '\b':
		return `\b`
	case '\f':
		return `\f`
	}

	text := ""
	for _, unit := range utf16.AppendRune(nil, r) {
		text += fmt.Sprintf(`\u%04x`, unit)
	}
	return text
}
