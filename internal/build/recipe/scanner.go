package recipe

import "bytes"

// A scanner copies source code and leaves out its comments. It knows just enough of a
// language to tell a comment from a literal that has a comment's marker in it.
type scanner struct {
	rest []byte // the source that is yet to be read
	code []byte // what has been kept

	lineStart  int // where in code the current line starts
	literalEnd int // where in code the last literal ends; no blank before that may be dropped
	brackets   int // how many are open, in Python
}

// scan returns the code of a source. At each byte that is in tokenStarts it calls token,
// which must keep or drop at least that byte.
func scan(source []byte, tokenStarts string, token func(*scanner)) []byte {
	var stopsAt [256]bool
	for _, start := range []byte(tokenStarts + "\n") {
		stopsAt[start] = true
	}

	s := &scanner{rest: source, code: make([]byte, 0, len(source))}
	for {
		plain := 0
		for plain < len(s.rest) && !stopsAt[s.rest[plain]] {
			plain++
		}
		s.code = append(s.code, s.rest[:plain]...)
		s.drop(plain)

		switch {
		case len(s.rest) == 0:
			s.endLine()
			return s.code
		case s.rest[0] == '\n':
			s.drop(1)
			s.endLine()
		default:
			token(s)
		}
	}
}

// keep copies the next bytes exactly.
func (s *scanner) keep(size int) {
	size = min(size, len(s.rest))
	s.code = append(s.code, s.rest[:size]...)
	s.literalEnd = len(s.code)
	s.drop(size)
}

func (s *scanner) drop(size int) { s.rest = s.rest[size:] }

func (s *scanner) startsWith(prefix string) bool { return bytes.HasPrefix(s.rest, []byte(prefix)) }

// trailingBlanks counts the spaces and tabs that end the code, outside any literal.
func (s *scanner) trailingBlanks() int {
	tail := s.code[max(s.lineStart, s.literalEnd):]
	return len(tail) - len(bytes.TrimRight(tail, " \t"))
}

// lineIsBlank reports whether the current line has no code so far.
func (s *scanner) lineIsBlank() bool { return len(s.code)-s.trailingBlanks() == s.lineStart }

// endLine drops the blanks that led up to a comment, and the whole line if it has no code.
func (s *scanner) endLine() {
	s.code = s.code[:len(s.code)-s.trailingBlanks()]
	if len(s.code) > s.lineStart {
		s.code = append(s.code, '\n')
	}
	s.lineStart = len(s.code)
}

// lineSize returns how many bytes come before the first line break.
func lineSize(text []byte) int {
	line, _, _ := bytes.Cut(text, []byte("\n"))
	return len(line)
}

// quotedSize returns the size of the literal that starts the text, in which a backslash
// escapes the next byte. One that is never closed takes all of the text.
func quotedSize(text []byte, quote string) int {
	for i := len(quote); i < len(text); i++ {
		switch {
		case text[i] == '\\':
			i++
		case text[i] == quote[0] && bytes.HasPrefix(text[i:], []byte(quote)):
			return i + len(quote)
		}
	}
	return len(text)
}

// sizeThrough returns the size of the text up to the end of the first closer that comes
// after the opener. If there is none, that is all of the text.
func sizeThrough(text []byte, opener, closer string) int {
	_, after, _ := bytes.Cut(text[len(opener):], []byte(closer))
	return len(text) - len(after)
}
