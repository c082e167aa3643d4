package mayfly

import "errors"

// ErrBusy is the error of a run whose [Slot] could not be had.
var ErrBusy = errors.New("the server is busy")

// A LimitError says which limit a request is over. It comes with [ErrInvalidRequest].
type LimitError struct {
	Setting string // its name in the settings, such as "limits.code"
	Limit   int64  // in bytes, or in files for "limits.input_files"

	cause error
}

func (e *LimitError) Error() string { return e.cause.Error() }
func (e *LimitError) Unwrap() error { return e.cause }
