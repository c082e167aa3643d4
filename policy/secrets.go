package policy

import (
	"bytes"
	"strings"
)

// A secretTable holds every spelling of the configured secrets, indexed by first byte.
type secretTable [256][][]byte

// newSecretTable returns nil if there is nothing to look for.
func newSecretTable(values []string) *secretTable {
	var table *secretTable
	for _, value := range values {
		for _, spelling := range spellings(value) {
			spelling = cutBeforeMark(spelling)
			if spelling == "" {
				continue
			}
			if table == nil {
				table = new(secretTable)
			}
			first := spelling[0]
			table[first] = append(table[first], []byte(spelling))
		}
	}
	return table
}

// cutBeforeMark shortens a secret that contains "<redacted>", or ends in the start of it.
// Such a secret could match text that the sanitizer wrote itself, and so sanitizing
// twice would not give the same text as sanitizing once.
func cutBeforeMark(secret string) string {
	secret, _, _ = strings.Cut(secret, redacted)
	for {
		at := strings.LastIndex(secret, "<")
		if at < 0 || !strings.HasPrefix(redacted, secret[at:]) {
			return secret
		}
		secret = secret[:at]
	}
}

// remove redacts the secrets in a whole text. A nil table has none.
func (t *secretTable) remove(text string) string {
	if t == nil {
		return text
	}
	scanner := secretScanner{table: t}
	out, _ := scanner.apply(nil, []byte(text), true)
	return string(out)
}

// longestMatch returns the length of the longest secret that text starts with, or 0.
// It reports needMore if the answer depends on bytes that have yet to come.
func (t *secretTable) longestMatch(text []byte, atEOF bool) (length int, needMore bool) {
	for _, secret := range t[text[0]] {
		if bytes.HasPrefix(text, secret) {
			length = max(length, len(secret))
		} else if !atEOF && bytes.HasPrefix(secret, text) {
			return 0, true
		}
	}
	return length, false
}

// A secretScanner redacts the secrets in a stream. Secrets that overlap share one mark.
type secretScanner struct {
	table *secretTable
	skip  int // how many of the bytes ahead the last mark already stands for
}

// apply is a filterFunc.
func (s *secretScanner) apply(out, in []byte, atEOF bool) ([]byte, int) {
	mark := []byte(redacted)
	for i := 0; i < len(in); i++ {
		rest := in[i:]

		// A mark that is already in the text is copied whole, and not searched.
		if rest[0] == '<' && s.skip == 0 {
			if bytes.HasPrefix(rest, mark) {
				out = append(out, mark...)
				i += len(mark) - 1
				continue
			}
			if !atEOF && bytes.HasPrefix(mark, rest) {
				return out, i
			}
		}

		// Most bytes start no secret, and are spared the call.
		if len(s.table[rest[0]]) > 0 {
			length, needMore := s.table.longestMatch(rest, atEOF)
			if needMore {
				return out, i
			}
			if length > 0 && s.skip == 0 {
				out = append(out, mark...)
			}
			s.skip = max(s.skip, length)
		}

		if s.skip > 0 {
			s.skip--
			continue
		}
		out = append(out, rest[0])
	}
	return out, len(in)
}
