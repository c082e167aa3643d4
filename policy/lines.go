package policy

import (
	"bytes"
	"regexp"
	"strings"
	"unicode/utf8"
)

const (
	maxLine   = 16 << 10
	maxRounds = 8 // of the rules on one line; a line that is still changing is removed
	runner    = `File "/opt/runner/`
)

var (
	frameHeader = regexp.MustCompile(`^[ |]* File ".*", line \d+`)
	keyStart    = regexp.MustCompile(`-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----`)
	keyEnd      = regexp.MustCompile(`-----END [A-Z ]*PRIVATE KEY[A-Z ]*-----`)
	keyBody     = regexp.MustCompile(`^\s*([\w+/=]*|[A-Za-z-]+: \S+)\s*$`)
)

// lines applies the rules for diagnostics. It follows the shape of a traceback, in
// which a frame's header has the source lines beneath it.
type lines struct {
	secrets *secrets

	sourceIndent int  // where source lines start, if the last line shown was part of a frame
	hiddenIndent int  // the same for a frame that is being left out
	changed      bool // the last line was source, and is not as it was
	inKey        bool
	inPieces     bool
	searched     int // bytes of the held line that have no line end
}

func (l *lines) apply(out, in []byte, last bool) ([]byte, int) {
	used := 0
	for used < len(in) {
		rest := in[used:min(len(in), used+maxLine+1)]
		end := bytes.IndexAny(rest[l.searched:], "\r\n")
		switch {
		case end >= 0:
			end += l.searched
			out, used = l.line(out, string(rest[:end]), string(rest[end])), used+end+1
		case len(rest) > maxLine:
			end = breakPoint(string(rest), maxLine)
			out, used = l.line(out, string(rest[:end]), "\n"), used+end
		case last:
			out, used = l.line(out, string(rest), ""), len(in)
		default:
			l.searched = len(rest)
			return out, used
		}
		l.searched = 0
	}
	return out, used
}

// breakPoint avoids the middle of a word, which could be a path or a token.
func breakPoint(long string, most int) int {
	if space := strings.LastIndexAny(long[most/2:most], " \t,"); space >= 0 {
		return most/2 + space + 1
	}
	end := most
	for end > most-utf8.UTFMax && !utf8.RuneStart(long[end]) {
		end--
	}
	return end
}

func indent(line string) int { return len(line) - len(strings.TrimLeft(line, " |")) }

func (l *lines) line(out []byte, line, end string) []byte {
	if l.hides(line) {
		return out
	}
	line, shown := l.withoutKeys(line)
	if !shown {
		return out
	}
	source := l.sourceIndent > 0 && indent(line) >= l.sourceIndent
	clean := l.settle(line, source)
	if len(clean) > maxLine && l.inPieces {
		clean = redacted
	} else if len(clean) > maxLine {
		return l.pieces(out, clean, end)
	}
	if source && indent(clean) < l.sourceIndent {
		clean, source = l.settle(clean, false), false
	}
	l.changed = source && clean != line
	if strings.Contains(clean, `File "`) && frameHeader.MatchString(clean) {
		l.sourceIndent = indent(clean) + 2
	} else if !source {
		l.sourceIndent = 0
	}
	return append(append(out, clean...), end...)
}

// pieces breaks a line that the marks have made too long. The rules apply to each piece
// anew, so it gets room to grow. One that outgrows even that is removed, not broken again.
func (l *lines) pieces(out []byte, long, end string) []byte {
	l.inPieces = true
	defer func() { l.inPieces = false }()
	for len(long) > maxLine/2 {
		at := breakPoint(long, maxLine/2)
		out, long = l.line(out, long[:at], "\n"), long[at:]
	}
	return l.line(out, long, end)
}

// hides is true of the runner's frames, and of carets that would point at the wrong place.
func (l *lines) hides(line string) bool {
	switch depth := indent(line); {
	case strings.HasPrefix(line[depth:], runner):
		l.hiddenIndent = depth + 2
		return true
	case l.hiddenIndent > 0 && depth >= l.hiddenIndent:
		return true
	default:
		l.hiddenIndent = 0
		return l.changed && depth < len(line) && strings.Trim(line[depth:], "~^") == ""
	}
}

// withoutKeys takes out private keys, which may span lines.
func (l *lines) withoutKeys(line string) (_ string, shown bool) {
	if l.inKey {
		if end := keyEnd.FindStringIndex(line); end != nil {
			if l.inKey, line = false, line[end[1]:]; line == "" {
				return "", false
			}
		} else if l.inKey = keyBody.MatchString(line); l.inKey {
			return "", false
		}
	}
	var clean strings.Builder
	for strings.Contains(line, "-----BEGIN ") {
		start := keyStart.FindStringIndex(line)
		if start == nil {
			break
		}
		clean.WriteString(line[:start[0]] + redacted)
		end := keyEnd.FindStringIndex(line[start[1]:])
		if l.inKey = end == nil; l.inKey {
			return clean.String(), true
		}
		line = line[start[1]+end[1]:]
	}
	return clean.String() + line, true
}

// settle applies the rules until they change nothing, since what one leaves may be
// what another removes.
func (l *lines) settle(line string, source bool) string {
	for range maxRounds {
		clean := l.secrets.remove(withoutPaths(withoutAssignments(withoutTokens(line), source), source))
		if clean == line {
			return line
		}
		line = clean
	}
	return redacted
}

// A quoting follows string literals along a line of source.
type quoting struct {
	line    string
	at      int
	open    byte
	comment bool
}

// inCode reports whether an offset is outside literals and comments. Offsets must not decrease.
func (q *quoting) inCode(offset int) bool {
	for ; q.at < offset; q.at++ {
		switch c := q.line[q.at]; {
		case q.open != 0 && c == '\\':
			q.at++
		case q.open != 0 && c == q.open:
			q.open = 0
		case q.open == 0 && isQuote(c):
			q.open = c
		case q.open == 0 && c == '#':
			q.comment = true
		}
	}
	return q.open == 0 && !q.comment
}

func isQuote(c byte) bool  { return c == '\'' || c == '"' }
func isDigit(c byte) bool  { return c >= '0' && c <= '9' }
func isLetter(c byte) bool { return c|0x20 >= 'a' && c|0x20 <= 'z' }
func isWord(c byte) bool   { return isLetter(c) || isDigit(c) || c == '_' || c >= utf8.RuneSelf }
