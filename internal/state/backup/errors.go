package backup

import (
	"errors"
	"fmt"
)

var (
	// ErrBadArchive means that a file is not a whole backup that this mayfly can read.
	ErrBadArchive = errors.New("the backup cannot be used")

	// ErrRefused is the cause of an error for which the choice of a file or a store is to blame.
	ErrRefused = errors.New("refused")
)

func badArchivef(format string, args ...any) error {
	return fmt.Errorf("%w: %w", ErrBadArchive, fmt.Errorf(format, args...))
}

// A refusal is [ErrRefused] with the text of its cause, which already says what is wrong.
type refusal struct{ cause error }

func (r refusal) Error() string   { return r.cause.Error() }
func (r refusal) Unwrap() []error { return []error{ErrRefused, r.cause} }

func refusef(format string, args ...any) error { return refusal{fmt.Errorf(format, args...)} }
