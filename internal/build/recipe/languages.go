package recipe

import (
	"bytes"
	"regexp"
)

// These are the bytes at which a comment or a literal may start, in each language.
const (
	cTokens      = `/"'\`
	pythonTokens = `#"'\()[]{}`
	shellTokens  = `#"'\$<` + "`"
)

// escapeSize is the size of a backslash with the byte that it escapes, even a line break.
const escapeSize = 2

func (s *scanner) cToken() {
	switch {
	case s.startsWith("//"):
		size := lineSize(s.rest)
		for s.rest[size-1] == '\\' && size < len(s.rest) { // a backslash continues the comment
			size += 1 + lineSize(s.rest[size+1:])
		}
		s.drop(size)
	case s.startsWith("/*"):
		s.drop(sizeThrough(s.rest, "/*", "*/"))
		if s.trailingBlanks() == 0 {
			s.code = append(s.code, ' ') // a comment separates the words around it
		}
	case s.startsWith(`"`), s.startsWith("'"):
		s.keep(quotedSize(s.rest, string(s.rest[:1])))
	case s.startsWith(`\`):
		s.keep(escapeSize)
	default:
		s.keep(1)
	}
}

func (s *scanner) pythonToken() {
	switch s.rest[0] {
	case '#':
		s.drop(lineSize(s.rest))
	case '"', '\'':
		s.pythonString()
	case '(', '[', '{':
		s.brackets++
		s.keep(1)
	case ')', ']', '}':
		s.brackets--
		s.keep(1)
	default:
		s.keep(escapeSize)
	}
}

// pythonString keeps a string, unless it is a docstring: a statement all by itself.
func (s *scanner) pythonString() {
	quote := string(s.rest[:1])
	if triple := quote + quote + quote; s.startsWith(triple) {
		quote = triple
	}
	size := quotedSize(s.rest, quote)
	literal := s.rest[:size]

	if s.brackets == 0 && s.lineIsBlank() && lineSize(s.rest[size:]) == 0 {
		s.drop(size)
		return
	}
	// An f-string may use its own quote inside braces. Its end is then unknown, and all is kept.
	prefix := s.code[max(0, len(s.code)-len("rf")):]
	if bytes.ContainsAny(prefix, "fF") && bytes.Count(literal, []byte("{")) > bytes.Count(literal, []byte("}")) {
		size = len(s.rest)
	}
	s.keep(size)
}

func (s *scanner) shellToken() {
	startsWord := s.lineIsBlank() || s.trailingBlanks() > 0
	switch {
	case s.startsWith("#") && startsWord:
		s.drop(lineSize(s.rest))
	case s.startsWith("<<<"):
		s.keep(len("<<<"))
	case s.startsWith("<<"):
		s.keep(hereDocumentSize(s.rest))
	default:
		s.keep(shellLiteralSize(s.rest))
	}
}

// shellLiteralSize returns the size of the quotation, escape or expansion that starts the
// text. For anything else it returns 1.
func shellLiteralSize(text []byte) int {
	switch {
	case text[0] == '\\':
		return escapeSize
	case text[0] == '\'':
		return sizeThrough(text, "'", "'")
	case text[0] == '`':
		return quotedSize(text, "`")
	case text[0] == '"':
		return shellNestedSize(text, `"`, '"')
	case bytes.HasPrefix(text, []byte("$'")):
		return len("$") + quotedSize(text[1:], "'")
	case bytes.HasPrefix(text, []byte("${")):
		return shellNestedSize(text, "${", '}')
	case bytes.HasPrefix(text, []byte("$(")):
		return shellNestedSize(text, "$(", ')')
	default:
		return 1
	}
}

// shellNestedSize returns the size of a literal that may hold others, as "$(echo "a")" does.
func shellNestedSize(text []byte, opener string, closer byte) int {
	for i := len(opener); i < len(text); {
		rest := text[i:]
		startsSingleQuotes := rest[0] == '\'' || bytes.HasPrefix(rest, []byte("$'"))
		switch {
		case rest[0] == closer:
			return i + 1
		case closer == '"' && startsSingleQuotes: // between double quotes, they are plain text
			i++
		case closer == ')' && rest[0] == '(':
			i += shellNestedSize(rest, "(", ')')
		default:
			i += shellLiteralSize(rest)
		}
	}
	return len(text)
}

var hereDocumentStart = regexp.MustCompile(`^<<(-?) *['"]?(\w+)`)

// hereDocumentSize returns the size of the text from "<<WORD" to the line that is WORD.
func hereDocumentSize(text []byte) int {
	match := hereDocumentStart.FindSubmatch(text[:lineSize(text)])
	if match == nil {
		return len(text)
	}
	mayIndent := len(match[1]) > 0
	word := match[2]

	size := 0
	for line := range bytes.Lines(text) {
		content := bytes.TrimSuffix(line, []byte("\n"))
		if bytes.Equal(content, word) || mayIndent && bytes.Equal(bytes.TrimLeft(content, "\t"), word) {
			return size + len(content)
		}
		size += len(line)
	}
	return len(text)
}
