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
		return c.Crashed("SystemError", "the code broke the runner, which could not report its result")
	}
	return c.ExitedWith(c.outcome.ExitCode)
}

// ExitedWith is the outcome of a guest whose process ended with a code.
func (c *Collector) ExitedWith(code int) engines.Outcome {
	o := c.outcome
	o.ExitCode = code & 0xff
	switch {
	case o.Exception != nil:
		o.Status, o.ExitCode, o.Value = engines.Failed, max(o.ExitCode, 1), nil
		if c.exhausted {
			o.Status = engines.OutOfMemory
		}
	case o.ExitCode != 0:
		o.Status = engines.Failed
		o.Exception = &engines.Exception{Type: "SystemExit", Message: fmt.Sprintf("the code exited with status %d", o.ExitCode)}
	default:
		o.Status = engines.Success
	}
	return o
}

// Killed is the outcome of a guest that the host ended at a limit.
func (c *Collector) Killed(status engines.Status) engines.Outcome {
	o := c.outcome
	o.Status, o.ExitCode, o.Value, o.Exception = status, killedCode, nil, nil
	return o
}

// Crashed is the outcome of a guest that could not go on, for a reason the host saw.
func (c *Collector) Crashed(kind, message string) engines.Outcome {
	o := c.outcome
	o.Status, o.ExitCode, o.Value = engines.Failed, crashedCode, nil
	o.Exception = &engines.Exception{Type: kind, Message: message}
	return o
}

// Malformed is the outcome of a guest that was ended for a frame.
func (c *Collector) Malformed() engines.Outcome {
	return c.Crashed("SystemError", "the code sent the host a malformed frame")
}

// Interrupted is what an engine returns when its context has ended the guest.
func (c *Collector) Interrupted(ctx context.Context) (engines.Outcome, error) {
	if errors.Is(ctx.Err(), context.DeadlineExceeded) || errors.Is(context.Cause(ctx), context.DeadlineExceeded) {
		return c.Killed(engines.Timeout), nil
	}
	return engines.Outcome{}, ctx.Err()
}
