package policy

import (
	"bytes"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"unicode"
	"unicode/utf16"
)

// secrets are the ways in which configured values may be spelt, by their first byte.
type secrets [256][][]byte

func newSecrets(values []string) *secrets {
	var s *secrets
	for _, value := range values {
		for _, form := range spellings(value) {
			// A form that could run on into a mark would match again after the first pass.
			form, _, _ = strings.Cut(form, redacted)
			for at := strings.LastIndex(form, "<"); at >= 0 && strings.HasPrefix(redacted, form[at:]); at = strings.LastIndex(form, "<") {
				form = form[:at]
			}
			if form == "" {
				continue
			} else if s == nil {
				s = new(secrets)
			}
			s[form[0]] = append(s[form[0]], []byte(form))
		}
	}
	return s
}

// spellings are a value as itself, and as Python's repr, ascii, json and urllib write it.
func spellings(value string) []string {
	value = strings.ToValidUTF8(value, "\ufffd")
	var forms []string
	for _, query := range []string{url.QueryEscape(value), strings.ReplaceAll(url.QueryEscape(value), "+", "%20")} {
		forms = append(forms, query, strings.ReplaceAll(query, "%2F", "/"))
	}
	octets := make([]rune, len(value))
	for i := range octets {
		octets[i] = rune(value[i])
	}
	ascii := func(r rune) bool { return r >= ' ' && r <= '~' }
	for _, quote := range []string{"", "'"} {
		forms = append(forms, escaped([]rune(value), quote, unicode.IsPrint, asPython), escaped([]rune(value), quote, ascii, asPython), escaped(octets, quote, ascii, asPython))
	}
	forms = append(forms, value, escaped([]rune(value), `"`, ascii, asJSON), escaped([]rune(value), `"`, func(r rune) bool { return r >= ' ' }, asJSON))
	slices.Sort(forms)
	return slices.Compact(forms)
}

func escaped(value []rune, quote string, plain func(rune) bool, escape func(rune) string) string {
	var text strings.Builder
	for _, r := range value {
		switch i := strings.IndexRune("\n\r\t\\"+quote, r); {
		case i >= 0:
			text.WriteString(`\` + (`nrt\` + quote)[i:i+1])
		case plain(r):
			text.WriteRune(r)
		default:
			text.WriteString(escape(r))
		}
	}
	return text.String()
}

func asPython(r rune) string {
	switch {
	case r <= 0xff:
		return fmt.Sprintf(`\x%02x`, r)
	case r <= 0xffff:
		return fmt.Sprintf(`\u%04x`, r)
	}
	return fmt.Sprintf(`\U%08x`, r)
}

func asJSON(r rune) (text string) {
	if i := strings.IndexRune("\b\f", r); i >= 0 {
		return `\` + "bf"[i:i+1]
	}
	for _, unit := range utf16.AppendRune(nil, r) {
		text += fmt.Sprintf(`\u%04x`, unit)
	}
	return text
}

func (s *secrets) remove(text string) string {
	if s == nil {
		return text
	}
	out, _ := (&secretScan{secrets: s}).apply(nil, []byte(text), true)
	return string(out)
}

// A secretScan puts one mark in place of each run of secrets that overlap.
type secretScan struct {
	*secrets
	covered int // bytes ahead that the last mark stands for
}

func (s *secretScan) apply(out, in []byte, last bool) ([]byte, int) {
	mark := []byte(redacted)
	for i := 0; i < len(in); i++ {
		rest, longest := in[i:], 0
		if rest[0] == '<' && s.covered == 0 {
			if bytes.HasPrefix(rest, mark) {
				out, i = append(out, mark...), i+len(mark)-1
				continue
			} else if !last && bytes.HasPrefix(mark, rest) {
				return out, i
			}
		}
		for _, form := range s.secrets[rest[0]] {
			if bytes.HasPrefix(rest, form) {
				longest = max(longest, len(form))
			} else if !last && bytes.HasPrefix(form, rest) {
				return out, i
			}
		}
		if s.covered == 0 && longest > 0 {
			out = append(out, mark...)
		}
		if s.covered = max(s.covered, longest); s.covered > 0 {
			s.covered--
		} else {
			out = append(out, rest[0])
		}
	}
	return out, len(in)
}
