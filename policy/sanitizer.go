package policy

import (
	"io"
	"strings"
	"unicode/utf8"
)

// redacted is the mark that stands where something was taken out.
const redacted = "<redacted>"

// A Sanitizer makes text from a sandbox fit to show to a model. It is deterministic
// and idempotent, gives the same text however that is cut into writes, and is safe
// for concurrent use.
//
// It guards against accidents. Code that holds a secret can always encode it.
type Sanitizer struct {
	secrets *secretTable   // nil if there are none
	code    *submittedCode // nil unless it is for one run
}

// NewSanitizer returns a sanitizer that also removes the given values.
func NewSanitizer(secrets []string) *Sanitizer {
	return &Sanitizer{secrets: newSecretTable(secrets)}
}

// ForCode returns a sanitizer for what one run says. It leaves a path or a NAME=value that
// one of the sources spells out, since that is the user's own data and tells nothing of
// the host. Secrets, tokens and values with names such as "password" are still removed.
func (s *Sanitizer) ForCode(sources ...string) *Sanitizer {
	return &Sanitizer{secrets: s.secrets, code: newSubmittedCode(sources)}
}

// Output returns a writer for the user's data, such as stdout. It passes everything on
// to w unchanged, except that it replaces secret values and invalid UTF-8. Bytes that
// may be the start of either are held back until the next write, or until Close.
// Close does not close w.
func (s *Sanitizer) Output(w io.Writer) io.WriteCloser {
	return s.withCommonFilters(nopCloser{Writer: w})
}

// Diagnostics returns a writer for stderr and errors. Beyond what [Sanitizer.Output]
// does, it removes absolute paths, environment assignments, tokens of known shapes and
// the runner's frames. It writes whole lines, and breaks one of more than 16 KiB.
func (s *Sanitizer) Diagnostics(w io.Writer) io.WriteCloser {
	lines := &lineCleaner{secrets: s.secrets, code: s.code}
	return s.withCommonFilters(&streamFilter{next: nopCloser{Writer: w}, apply: lines.apply})
}

// Text returns what [Sanitizer.Diagnostics] would write.
func (s *Sanitizer) Text(text string) string {
	var clean strings.Builder
	w := s.Diagnostics(&clean)

	// Writing to a Builder never fails.
	_, _ = io.WriteString(w, text)
	_ = w.Close()

	return clean.String()
}

// withCommonFilters puts in front of next the two filters that all text goes through:
// first the one for invalid UTF-8, and then the one for secrets.
func (s *Sanitizer) withCommonFilters(next io.WriteCloser) io.WriteCloser {
	if s.secrets != nil {
		scanner := &secretScanner{table: s.secrets}
		next = &streamFilter{next: next, apply: scanner.apply}
	}
	return &streamFilter{next: next, apply: replaceInvalidUTF8}
}

type nopCloser struct{ io.Writer }

func (nopCloser) Close() error { return nil }

// A filterFunc transforms the start of in, and appends the result to out. It returns out
// and the number of bytes that it used, and is given the rest again when more has come.
// When atEOF is true there will be no more, and it must use everything.
type filterFunc func(out, in []byte, atEOF bool) (_ []byte, used int)

// A streamFilter is a writer that passes what it is given through a filterFunc.
type streamFilter struct {
	next  io.WriteCloser
	apply filterFunc

	pending []byte // the input that apply has not used yet
	out     []byte // reused for each write
}

func (f *streamFilter) Write(p []byte) (int, error) {
	return len(p), f.process(p, false)
}

func (f *streamFilter) Close() error {
	if err := f.process(nil, true); err != nil {
		return err
	}
	return f.next.Close()
}

func (f *streamFilter) process(in []byte, atEOF bool) error {
	if len(f.pending) > 0 {
		f.pending = append(f.pending, in...)
		in = f.pending
	}

	out, used := f.apply(f.out[:0], in, atEOF)
	f.out = out
	f.pending = append(f.pending[:0], in[used:]...)

	if len(out) == 0 {
		return nil
	}
	_, err := f.next.Write(out)
	return err
}

// replaceInvalidUTF8 is a filterFunc that writes U+FFFD for each byte that is not valid.
func replaceInvalidUTF8(out, in []byte, atEOF bool) ([]byte, int) {
	if utf8.Valid(in) {
		return append(out, in...), len(in)
	}

	used := 0
	for used < len(in) {
		if !atEOF && !utf8.FullRune(in[used:]) {
			break // the next write may complete this character
		}
		r, size := utf8.DecodeRune(in[used:])
		out = utf8.AppendRune(out, r)
		used += size
	}
	return out, used
}
