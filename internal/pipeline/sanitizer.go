package pipeline

import (
	"io"
	"strings"

	"github.com/mayfly-sandbox/mayfly/policy"
)

// A Sanitizer applies the policy's sanitizer to whole texts and to errors.
type Sanitizer struct{ *policy.Sanitizer }

// forCode returns a sanitizer that leaves the paths and assignments that the code itself spells out.
func (s Sanitizer) forCode(code string) Sanitizer { return Sanitizer{s.ForCode(code)} }

// Data sanitizes the user's own text, which loses only secrets.
func (s Sanitizer) Data(text string) string { return s.data(text, false) }

// data is told whether the text was cut. If so, it may end in part of a secret, which the writer holds back until it
// is closed.
func (s Sanitizer) data(text string, cut bool) string {
	var clean strings.Builder
	w := s.Output(&clean)
	_, _ = io.WriteString(w, text) // a Builder never fails
	if !cut {
		_ = w.Close()
	}
	return clean.String()
}

// diagnostic sanitizes part of an exception, which may have been cut.
func (s Sanitizer) diagnostic(text string, cut bool) string { return s.Text(s.data(text, cut)) }

// Error returns an error of the host that is as fit to show as a result is. It still wraps the original.
func (s Sanitizer) Error(err error) error {
	if err == nil {
		return nil
	}
	text := s.Text(err.Error())
	if text == err.Error() {
		return err
	}
	return &sanitizedError{text: text, cause: err}
}

type sanitizedError struct {
	text  string
	cause error
}

func (e *sanitizedError) Error() string { return e.text }
func (e *sanitizedError) Unwrap() error { return e.cause }
