package policy

import (
	"io"
	"strings"
	"unicode/utf8"
)

// redacted stands where something was taken out.
const redacted = "<redacted>"

// A Sanitizer makes text from a sandbox fit to show to a model. It is deterministic
// and idempotent, gives the same text however that is cut into writes, and is safe
// for concurrent use.
//
// It guards against accidents. Code that holds a secret can always encode it.
type Sanitizer struct{ secrets *secrets }

// NewSanitizer returns a sanitizer that also removes the given values.
func NewSanitizer(secrets []string) *Sanitizer { return &Sanitizer{newSecrets(secrets)} }

// Output is for the user's data, which it keeps exactly but for secret values and
// invalid UTF-8. It holds back what may be the start of either until Close.
func (s *Sanitizer) Output(w io.Writer) io.WriteCloser {
	return s.before(nopCloser{w})
}

// Diagnostics is for stderr and errors. Beyond what Output does, it removes absolute
// paths, environment assignments, tokens of known shapes and the runner's frames. It
// writes whole lines, and breaks one of more than 16 KiB.
func (s *Sanitizer) Diagnostics(w io.Writer) io.WriteCloser {
	return s.before(&filter{next: nopCloser{w}, apply: (&lines{secrets: s.secrets}).apply})
}

// Text returns what Diagnostics would write.
func (s *Sanitizer) Text(text string) string {
	var clean strings.Builder
	w := s.Diagnostics(&clean)
	_, _ = io.WriteString(w, text) // a Builder never fails
	_ = w.Close()
	return clean.String()
}

func (s *Sanitizer) before(next io.WriteCloser) io.WriteCloser {
	if s.secrets != nil {
		next = &filter{next: next, apply: (&secretScan{secrets: s.secrets}).apply}
	}
	return &filter{next: next, apply: validUTF8}
}

type nopCloser struct{ io.Writer }

func (nopCloser) Close() error { return nil }

// A filter is one stage of a stream.
type filter struct {
	next io.WriteCloser
	// apply appends what it makes of the start of in, and says how much that was.
	// When in is the last of the stream, it must use all of it.
	apply     func(out, in []byte, last bool) (_ []byte, used int)
	held, out []byte
}

func (f *filter) Write(p []byte) (int, error) { return len(p), f.pass(p, false) }

func (f *filter) Close() error {
	if err := f.pass(nil, true); err != nil {
		return err
	}
	return f.next.Close()
}

func (f *filter) pass(in []byte, last bool) (err error) {
	if len(f.held) > 0 {
		f.held = append(f.held, in...)
		in = f.held
	}
	var used int
	f.out, used = f.apply(f.out[:0], in, last)
	f.held = append(f.held[:0], in[used:]...)
	if len(f.out) > 0 {
		_, err = f.next.Write(f.out)
	}
	return err
}

func validUTF8(out, in []byte, last bool) ([]byte, int) {
	if utf8.Valid(in) {
		return append(out, in...), len(in)
	}
	used := 0
	for used < len(in) && (last || utf8.FullRune(in[used:])) {
		r, size := utf8.DecodeRune(in[used:])
		out, used = utf8.AppendRune(out, r), used+size
	}
	return out, used
}
