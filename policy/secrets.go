package policy

import (
	"bytes"
	"fmt"
	"net/url"
	"slices"
	"strings"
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

// spellings are a value as itself, and as repr, JSON and URLs write it.
func spellings(value string) []string {
	value = strings.ToValidUTF8(value, "\ufffd")
	forms := []string{value, url.QueryEscape(value), strings.ReplaceAll(url.QueryEscape(value), "+", "%20")}
	for _, quote := range []rune{'\'', '"', '\\'} {
		var plain, ascii, octets strings.Builder
		for _, r := range value {
			text := string(r)
			if i := strings.IndexRune("\n\r\t", r); i >= 0 {
				text = `\` + "nrt"[i:i+1]
			} else if r == quote || r == '\\' {
				text = `\` + text
			}
			plain.WriteString(text)
			if r < 0x80 {
				ascii.WriteString(text)
				octets.WriteString(text)
				continue
			}
			for _, unit := range utf16.AppendRune(nil, r) {
				fmt.Fprintf(&ascii, `\u%04x`, unit)
			}
			for _, b := range []byte(text) {
				fmt.Fprintf(&octets, `\x%02x`, b)
			}
		}
		forms = append(forms, plain.String(), ascii.String(), octets.String())
	}
	slices.Sort(forms)
	return slices.Compact(forms)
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
