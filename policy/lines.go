package policy

import (
	"bytes"
	"regexp"
	"strings"
	"unicode/utf8"
)

const (
	// maxLine is the length in bytes past which a line is broken.
	maxLine = 16 << 10
	// maxRounds is how often the rules are applied to one line. A line that is still
	// changing after that is redacted whole.
	maxRounds = 8
	// runnerFrame starts the header of a traceback's frame that is in mayfly's own Python.
	runnerFrame = `File "/opt/runner/`
	// sourceOffset is how much further a traceback indents source than the header above it.
	sourceOffset = 2
)

var frameHeader = regexp.MustCompile(`^[ |]* File ".*", line \d+`)

// A lineCleaner applies the rules for diagnostics, one line at a time. It follows the
// shape of a traceback, because the rules are gentler with source than with messages:
//
//	File "<code>", line 1, in <module>    (the frame's header)
//	  open('/etc/x')                      (its source)
//	  ~~~~^^^^^^^^^^                      (carets)
type lineCleaner struct {
	secrets     *secretTable
	code        *submittedCode
	privateKeys privateKeyRemover

	sourceIndent  int  // the indent of the current frame's source, or 0 outside a frame
	hiddenIndent  int  // the same for a frame that is being left out
	sourceChanged bool // the last line was source, and the rules changed it
	inPieces      bool // appendPieces is at work
	searched      int  // how many bytes of the pending line are known to hold no line end
}

// apply is a filterFunc.
func (c *lineCleaner) apply(out, in []byte, atEOF bool) ([]byte, int) {
	used := 0
	for used < len(in) {
		rest := in[used:min(len(in), used+maxLine+1)]
		found := bytes.IndexAny(rest[c.searched:], "\r\n")
		switch {
		case found >= 0:
			end := c.searched + found
			out = c.appendLine(out, string(rest[:end]), string(rest[end]))
			used += end + 1
		case len(rest) > maxLine:
			end := breakPoint(string(rest), maxLine)
			out = c.appendLine(out, string(rest[:end]), "\n")
			used += end
		case atEOF:
			out = c.appendLine(out, string(rest), "")
			used = len(in)
		default:
			c.searched = len(rest)
			return out, used
		}
		c.searched = 0
	}
	return out, used
}

// breakPoint returns where to break a line that is longer than the limit. It avoids the
// middle of a word, which could be a path or a token, and never splits a character.
func breakPoint(line string, limit int) int {
	half := limit / 2
	if space := strings.LastIndexAny(line[half:limit], " \t,"); space >= 0 {
		return half + space + 1
	}

	end := limit
	for end > limit-utf8.UTFMax && !utf8.RuneStart(line[end]) {
		end--
	}
	return end
}

// indentOf counts the bars of an exception group's traceback as indentation too.
func indentOf(line string) int {
	return len(line) - len(strings.TrimLeft(line, " |"))
}

// appendLine appends what is to be shown of a line, with its ending.
func (c *lineCleaner) appendLine(out []byte, line, ending string) []byte {
	if c.skipRunnerFrame(line) || c.isStaleCarets(line) {
		return out
	}
	line, keep := c.privateKeys.remove(line)
	if !keep {
		return out
	}

	isSource := c.sourceIndent > 0 && indentOf(line) >= c.sourceIndent
	clean := c.applyRules(line, isSource)
	if len(clean) > maxLine {
		if !c.inPieces {
			return c.appendPieces(out, clean, ending)
		}
		clean = redacted
	}

	// If the rules took the indent away, a second pass would not take the line for
	// source. It gets the stricter rules now, so that such a pass changes nothing.
	if isSource && indentOf(clean) < c.sourceIndent {
		isSource = false
		clean = c.applyRules(clean, false)
	}

	c.sourceChanged = isSource && clean != line
	if isFrameHeader(clean) {
		c.sourceIndent = indentOf(clean) + sourceOffset
	} else if !isSource {
		c.sourceIndent = 0
	}

	out = append(out, clean...)
	return append(out, ending...)
}

func isFrameHeader(line string) bool {
	return strings.Contains(line, `File "`) && frameHeader.MatchString(line)
}

// appendPieces breaks a line that the marks have made too long. The rules are applied to
// each piece again, so a piece is half the limit and has space to grow. One that outgrows
// even that is redacted whole, and not broken again.
func (c *lineCleaner) appendPieces(out []byte, line, ending string) []byte {
	c.inPieces = true
	defer func() { c.inPieces = false }()

	for len(line) > maxLine/2 {
		at := breakPoint(line, maxLine/2)
		out = c.appendLine(out, line[:at], "\n")
		line = line[at:]
	}
	return c.appendLine(out, line, ending)
}

// skipRunnerFrame reports whether a line belongs to one of the runner's frames. It must
// see every line, to know where such a frame starts and ends.
func (c *lineCleaner) skipRunnerFrame(line string) bool {
	indent := indentOf(line)
	if strings.HasPrefix(line[indent:], runnerFrame) {
		c.hiddenIndent = indent + sourceOffset
		return true
	}
	if c.hiddenIndent > 0 && indent >= c.hiddenIndent {
		return true
	}
	c.hiddenIndent = 0
	return false
}

// isStaleCarets reports whether a line is carets under source that the rules changed.
// They would point at the wrong place.
func (c *lineCleaner) isStaleCarets(line string) bool {
	if !c.sourceChanged {
		return false
	}
	text := line[indentOf(line):]
	return text != "" && strings.Trim(text, "~^") == ""
}

// applyRules repeats the rules until they change nothing, since what one leaves may be
// what another removes.
func (c *lineCleaner) applyRules(line string, isSource bool) string {
	for range maxRounds {
		clean := withoutTokens(line)
		clean = withoutAssignments(clean, isSource, c.code)
		clean = withoutPaths(clean, isSource, c.code)
		clean = c.secrets.remove(clean)
		if clean == line {
			return line
		}
		line = clean
	}
	return redacted
}
