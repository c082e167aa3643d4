package xlsx

import (
	"bytes"
	"strconv"
	"unicode/utf16"
	"unicode/utf8"
)

var entities = map[string]rune{"amp": '&', "lt": '<', "gt": '>', "quot": '"', "apos": '\''}

// appendUnescaped undoes XML's references and line ends, and the _x000D_ with which Excel writes a control character.
func appendUnescaped(out, text []byte) []byte {
	for i := 0; i < len(text); {
		var character rune
		var length int
		switch text[i] {
		case '&':
			character, length = parseReference(text[i:])
		case '_':
			character, length = parseExcelEscapes(text[i:])
		case '\r':
			character, length = '\n', 1
			if bytes.HasPrefix(text[i:], []byte("\r\n")) {
				length = 2
			}
		}
		if length == 0 {
			out = append(out, text[i])
			i++
			continue
		}
		out = utf8.AppendRune(out, character)
		i += length
	}
	return out
}

// parseReference returns a length of 0 unless the text starts with a reference such as &amp; or &#x41;.
func parseReference(text []byte) (character rune, length int) {
	const longest = len("&#x0010FFFF;")
	name, _, found := bytes.Cut(text[1:min(len(text), longest)], []byte(";"))
	if !found {
		return 0, 0
	}
	length = len(name) + len("&;")
	digits, isNumber := bytes.CutPrefix(name, []byte("#"))
	if !isNumber {
		character, found = entities[string(name)]
		if !found {
			return 0, 0
		}
		return character, length
	}

	base := 10
	digits, isHex := bytes.CutPrefix(digits, []byte("x"))
	if isHex {
		base = 16
	}
	code, err := strconv.ParseUint(string(digits), base, 31)
	if err != nil {
		return 0, 0
	}
	return rune(code), length
}

const excelEscapeLength = len("_x000D_")

// parseExcelEscapes reads one escape, or the two that make up a character such as an emoji.
func parseExcelEscapes(text []byte) (character rune, length int) {
	first, ok := parseExcelEscape(text)
	if !ok {
		return 0, 0
	}
	second, ok := parseExcelEscape(text[excelEscapeLength:])
	if ok && utf16.IsSurrogate(first) {
		return utf16.DecodeRune(first, second), 2 * excelEscapeLength
	}
	return first, excelEscapeLength
}

func parseExcelEscape(text []byte) (rune, bool) {
	if len(text) < excelEscapeLength || !bytes.HasPrefix(text, []byte("_x")) || text[excelEscapeLength-1] != '_' {
		return 0, false
	}
	code, err := strconv.ParseUint(string(text[2:excelEscapeLength-1]), 16, 16)
	return rune(code), err == nil
}
