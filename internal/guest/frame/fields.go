package frame

import (
	"fmt"
	"strconv"
)

// maxDigits is how much of a field is read as a number, so that a huge one is not copied.
const maxDigits = 20

// isSet reads a field that holds a boolean.
func isSet(field []byte) bool { return string(field) == "1" }

// parseNumber reads a field that holds a decimal number from 0 to most.
func parseNumber(field []byte, most int) (int, error) {
	digits := field[:min(len(field), maxDigits)]
	n, err := strconv.Atoi(string(digits))
	if err != nil || n < 0 || n > most {
		return 0, fmt.Errorf("%w: not a number from 0 to %d", ErrMalformed, most)
	}
	return n, nil
}

// jsonDepth returns how deeply a JSON text nests.
func jsonDepth(text []byte) int {
	var depth, deepest int
	inString := false
	for i := 0; i < len(text); i++ {
		c := text[i]
		switch {
		case c == '"':
			inString = !inString
		case inString && c == '\\':
			i++ // the next byte is escaped
		case inString:
			// Brackets in a string open nothing.
		case c == '[' || c == '{':
			depth++
			deepest = max(deepest, depth)
		case c == ']' || c == '}':
			depth--
		}
	}
	return deepest
}
