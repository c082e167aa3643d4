package pipeline

import (
	"errors"
	"fmt"
	"strconv"

	"github.com/mayfly-sandbox/mayfly/internal/settings"
	"github.com/mayfly-sandbox/mayfly/internal/state/notebook"
)

var (
	// ErrInvalidRequest is the cause of every error for which the request is to blame.
	ErrInvalidRequest = errors.New("invalid request")
	// ErrBusy is the error of a [Slot] that refuses.
	ErrBusy = errors.New("the server is busy")
)

// Invalid returns an [ErrInvalidRequest] with a message.
func Invalid(format string, args ...any) error {
	return fmt.Errorf("%w: %s", ErrInvalidRequest, fmt.Sprintf(format, args...))
}

// A LimitError is an [ErrInvalidRequest] for a request that is over a limit.
type LimitError struct {
	Setting string
	Limit   int64
	message string
}

func (e *LimitError) Error() string {
	return fmt.Sprintf("%v: %s (%s)", ErrInvalidRequest, e.message, e.Setting)
}

func (e *LimitError) Unwrap() error { return ErrInvalidRequest }

// overLimit is for a limit in bytes.
func overLimit(what, setting string, limit int64) error {
	message := fmt.Sprintf("%s is over the limit of %s", what, settings.Size(limit))
	return &LimitError{Setting: setting, Limit: limit, message: message}
}

// NotebookError makes an error of the notebooks' store an [ErrInvalidRequest] too, if the request is to blame.
func NotebookError(err error) error {
	if errors.Is(err, notebook.ErrNotFound) || errors.Is(err, notebook.ErrRefused) {
		return fmt.Errorf("%w: %w", ErrInvalidRequest, err)
	}
	return err
}

// quoted returns a user's name for something, short enough for a message.
func quoted(name string) string {
	const longest = 100
	if runes := []rune(name); len(runes) > longest {
		name = string(runes[:longest]) + "…"
	}
	return strconv.Quote(name)
}
