package policy

import "unicode/utf8"

// A literalTracker follows string literals and comments along one line of Python.
type literalTracker struct {
	line      string
	at        int  // how far the line has been read
	quote     byte // the quote that opened the current literal, or 0 outside one
	inComment bool
}

// inCode reports whether an offset is outside literals and comments. The line is read
// only once, so offsets must not decrease from one call to the next.
func (t *literalTracker) inCode(offset int) bool {
	for ; t.at < offset; t.at++ {
		c := t.line[t.at]
		inLiteral := t.quote != 0
		switch {
		case inLiteral && c == '\\':
			t.at++
		case inLiteral && c == t.quote:
			t.quote = 0
		case !inLiteral && isQuote(c):
			t.quote = c
		case !inLiteral && c == '#':
			t.inComment = true
		}
	}
	return t.quote == 0 && !t.inComment
}

func isQuote(c byte) bool { return c == '\'' || c == '"' }
func isDigit(c byte) bool { return c >= '0' && c <= '9' }

func isLetter(c byte) bool {
	lower := c | 0x20
	return lower >= 'a' && lower <= 'z'
}

// isWord reports whether a byte can be part of a name. Every byte outside ASCII can.
func isWord(c byte) bool {
	return isLetter(c) || isDigit(c) || c == '_' || c >= utf8.RuneSelf
}
