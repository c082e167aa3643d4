package main

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/mayfly-sandbox/mayfly"
)

// The exit codes.
const (
	exitFailed      = 1
	exitUsage       = 2
	exitDenied      = 3
	exitUnavailable = 4
	exitLimit       = 5
	exitInterrupted = 130
)

// An exitError ends the command with a code. Its cause is nil if all has been said.
type exitError struct {
	code  int
	cause error
}

func (e exitError) Error() string { return fmt.Sprint(e.cause) }

func usageError(cause error) error {
	return exitError{code: exitUsage, cause: cause}
}

func usagef(format string, args ...any) error {
	return usageError(fmt.Errorf(format, args...))
}

// exitForStatus returns nil for a run that succeeded, or that would be allowed.
func exitForStatus(status mayfly.Status) error {
	switch status {
	case mayfly.StatusSuccess, mayfly.VerdictAllowed:
		return nil
	case mayfly.StatusFailed:
		return exitError{code: exitFailed}
	case mayfly.StatusDenied:
		return exitError{code: exitDenied}
	case mayfly.StatusUnavailable:
		return exitError{code: exitUnavailable}
	}
	return exitError{code: exitLimit}
}

// exitForError says how the process ends after a command has failed.
func (a *app) exitForError(ctx context.Context, command *cobra.Command, err error) exitError {
	if ctx.Err() != nil {
		return exitError{code: exitInterrupted, cause: errors.New("interrupted")}
	}
	if exit, ok := errors.AsType[exitError](err); ok {
		return exit
	}
	if !a.parsed {
		return exitError{code: exitUsage, cause: fmt.Errorf("%w\nSee \"%s --help\"", err, command.CommandPath())}
	}
	if errors.Is(err, mayfly.ErrInvalidRequest) {
		return exitError{code: exitUsage, cause: err}
	}
	return exitError{code: exitUnavailable, cause: err}
}
