package mayfly

import (
	"github.com/mayfly-sandbox/mayfly/engines"
	"github.com/mayfly-sandbox/mayfly/internal/pipeline"
	"github.com/mayfly-sandbox/mayfly/internal/state/notebook"
	"github.com/mayfly-sandbox/mayfly/internal/wasm/cpython"
)

// Errors to test for with [errors.Is].
var (
	// ErrInvalidRequest is the cause of every error for which the request is to blame.
	ErrInvalidRequest = pipeline.ErrInvalidRequest
	// ErrNoNotebook means that the user has no notebook of that name. It comes with [ErrInvalidRequest].
	ErrNoNotebook = notebook.ErrNotFound
	// ErrBusy is the error of a run that a [Queue] refused, or whose [Slot] could not be had.
	ErrBusy = pipeline.ErrBusy
	// ErrClosed is the error of a run that [Sandbox.Close] ended, or that came after it.
	ErrClosed = engines.ErrClosed
	// ErrNotSetUp is the error of [New] on a machine where [Setup] has yet to run.
	ErrNotSetUp = cpython.ErrNotSetUp
)

// A LimitError says which limit a request is over. It comes with [ErrInvalidRequest].
type LimitError struct {
	Setting string // its name in the settings, such as "limits.code"
	Limit   int64  // in bytes, or in files for "limits.input_files"

	cause error
}

func (e *LimitError) Error() string { return e.cause.Error() }
func (e *LimitError) Unwrap() error { return e.cause }

// invalid returns an [ErrInvalidRequest] with a message.
func invalid(format string, args ...any) error { return pipeline.Invalid(format, args...) }
