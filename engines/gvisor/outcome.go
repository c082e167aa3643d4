package gvisor

import (
	"context"
	"errors"
	"fmt"
	"syscall"

	"github.com/mayfly-sandbox/mayfly/engines"
	"github.com/mayfly-sandbox/mayfly/internal/guest/frame"
)

// In this file, cutOff is the error that kept a conversation from coming to its ending, or nil.

var errLost = errors.New("the container was lost during the run: Docker may have been restarted")

// received returns the files that came whole, and flags them unless that is known to be all.
func (s *session) received(end ending, cutOff error) []engines.File {
	if cutOff != nil {
		s.files.CutOff()
	}
	files, complete := s.files.All()
	if !complete || !end.Complete {
		s.frames.Flag("files")
	}
	return files
}

// verdict is the outcome of a conversation, without its files.
func (s *session) verdict(ctx context.Context, end ending, cutOff error, timeIsUp bool) (engines.Outcome, error) {
	workerKilled := end.How == endedExited && end.Code == -int(syscall.SIGKILL)
	stopped := cutOff != nil || end.How == endedTimeout
	switch {
	case errors.Is(cutOff, frame.ErrMalformed):
		return s.frames.Malformed(), nil
	case stopped && ctx.Err() != nil:
		return s.frames.Interrupted(ctx)
	case cutOff != nil && timeIsUp:
		return s.frames.Killed(engines.Timeout), nil
	case (cutOff != nil || workerKilled) && s.ranOutOfMemory():
		outcome := s.frames.Killed(engines.OutOfMemory)
		outcome.PeakMemory = s.job.Limits.Memory
		return outcome, nil
	case cutOff != nil:
		return engines.Outcome{}, unavailable(errLost)
	default:
		return s.outcomeOf(end), nil
	}
}

// outcomeOf is the outcome of a run whose supervisor sent its ending.
func (s *session) outcomeOf(end ending) engines.Outcome {
	var outcome engines.Outcome
	switch {
	case end.How == endedTimeout:
		outcome = s.frames.Killed(engines.Timeout)
	case end.How == endedProcessLimit:
		outcome = s.frames.Killed(engines.ProcessLimit)
	case end.How != endedExited:
		outcome = s.frames.Finished()
	case end.Code < 0:
		const signalMask = 0x7f
		signal := syscall.Signal(-end.Code & signalMask)
		outcome = s.frames.Crashed("SystemError", fmt.Sprintf("the interpreter crashed (%v)", signal))
	default:
		outcome = s.frames.ExitedWith(end.Code)
	}
	outcome.PeakMemory = max(0, min(end.Peak, s.job.Limits.Memory))
	return outcome
}
