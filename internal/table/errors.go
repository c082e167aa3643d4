package table

import (
	"errors"
	"fmt"
	"runtime/debug"
)

// ErrMemory means that the table does not fit its budget.
var ErrMemory = errors.New("the table does not fit the memory limit")

// An Error is one for which the file or the options are to blame.
type Error string

func (e Error) Error() string { return string(e) }

func errorf(format string, args ...any) error {
	return Error(fmt.Sprintf(format, args...))
}

// A PanicError means that the reader panicked, which is a bug in it. Read and
// ReadAsPandas return it as a *PanicError, and the caller should log its stack.
type PanicError struct {
	Cause any    // the value that was passed to panic
	Stack []byte // of the goroutine in which the panic began
}

func (e *PanicError) Error() string {
	return fmt.Sprintf("the reader of tables has a bug: %v", e.Cause)
}

// asPanicError wraps a recovered value. One that comes from a worker of inParallel is
// wrapped already, and keeps the worker's stack.
func asPanicError(cause any) *PanicError {
	if wrapped, ok := cause.(*PanicError); ok {
		return wrapped
	}
	return &PanicError{Cause: cause, Stack: debug.Stack()}
}

// recoverPanic is deferred, and turns a panic into an error. A guest chooses both the
// file and the options, so a bug in the reader must end its run and not the process.
func recoverPanic(err *error) {
	if cause := recover(); cause != nil {
		*err = asPanicError(cause)
	}
}
