package frame

import (
	"context"
	"errors"
	"fmt"

	"github.com/mayfly-sandbox/mayfly/engines"
)

// The exit codes of a process that got SIGKILL and SIGABRT.
const (
	killedCode  = 137
	crashedCode = 134
)

// Finished is the outcome of a runner that came to its end.
func (c *Collector) Finished() engines.Outcome {
	if !c.exited {
		return c.aborted("SystemError", "the code broke the runner, which could not report its result")
	}
	return c.ExitedWith(c.outcome.ExitCode)
}

// ExitedWith is the outcome of a guest whose process ended with a code.
func (c *Collector) ExitedWith(code int) engines.Outcome {
	outcome := c.outcome
	outcome.ExitCode = code & maxExitCode

	switch {
	case outcome.Exception != nil:
		outcome.Status = engines.Failed
		if c.outOfMemory {
			outcome.Status = engines.OutOfMemory
		}
		outcome.ExitCode = max(outcome.ExitCode, 1)
		outcome.Value = nil
	case outcome.ExitCode != 0:
		outcome.Status = engines.Failed
		outcome.Exception = &engines.Exception{
			Type:    "SystemExit",
			Message: fmt.Sprintf("the code exited with status %d", outcome.ExitCode),
		}
	default:
		outcome.Status = engines.Success
	}
	return outcome
}

// Killed is the outcome of a guest that the host ended at a limit.
func (c *Collector) Killed(status engines.Status) engines.Outcome {
	outcome := c.outcome
	outcome.Status = status
	outcome.ExitCode = killedCode
	outcome.Value = nil
	outcome.Exception = nil
	return outcome
}

// Crashed is the outcome of a guest whose interpreter trapped, or was ended by a signal.
func (c *Collector) Crashed(kind, message string) engines.Outcome {
	outcome := c.aborted(kind, message)
	outcome.Trapped = true
	return outcome
}

// aborted is the outcome of a guest that could not go on, for a reason the host saw.
func (c *Collector) aborted(kind, message string) engines.Outcome {
	outcome := c.outcome
	outcome.Status = engines.Failed
	outcome.ExitCode = crashedCode
	outcome.Value = nil
	outcome.Exception = &engines.Exception{Type: kind, Message: message}
	return outcome
}

// Malformed is the outcome of a guest that was ended for a frame.
func (c *Collector) Malformed() engines.Outcome {
	return c.aborted("SystemError", "the code sent the host a malformed frame")
}

// Interrupted is what an engine returns when its context has ended the guest.
func (c *Collector) Interrupted(ctx context.Context) (engines.Outcome, error) {
	if errors.Is(ctx.Err(), context.DeadlineExceeded) || errors.Is(context.Cause(ctx), context.DeadlineExceeded) {
		return c.Killed(engines.Timeout), nil
	}
	return engines.Outcome{}, ctx.Err()
}

// Lost is the outcome of a run whose child process died. The cause wraps guest.ErrLost.
func Lost(cause error) engines.Outcome {
	const advice = ". Nothing of the run was kept. The code may not be to blame, so it can be run again"
	return engines.Outcome{
		Status:    engines.Failed,
		ExitCode:  killedCode,
		Exception: &engines.Exception{Type: "SandboxLost", Message: cause.Error() + advice},
		Lost:      true,
	}
}
