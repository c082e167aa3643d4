package pipeline

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"runtime"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"
	"time"

	"go.opentelemetry.io/otel/trace"

	"github.com/mayfly-sandbox/mayfly/internal/guest/tools"
	"github.com/mayfly-sandbox/mayfly/internal/settings"
)

// maxToolError is how many bytes of a tool's error the code is given.
const maxToolError = 16 << 10

// errToolPanicked says nothing of the panic, whose value may be anything that the application has.
var errToolPanicked = errors.New("the tool crashed, and the application's log says why")

// A reply is what the application said to a call.
type reply struct {
	call   *call
	result json.RawMessage
	err    error
}

// makeCalls makes the calls at once, and settles them all. It does not wait for a function that overstays its context.
func (c *conversation) makeCalls(attempt context.Context, calls []*call) {
	box := c.run.tools
	limits := c.pipeline.Limits.Tools
	timeout := min(limits.Timeout, limits.Waiting-box.waited)
	ctx, cancel := context.WithTimeout(attempt, timeout)
	defer cancel()

	replies := make(chan reply, len(calls))
	c.startCalls(ctx, calls, replies)
	for range calls {
		r, arrived := nextReply(ctx, replies)
		if !arrived {
			break
		}
		// An error that comes after the end is only the function's way of giving up.
		if r.err == nil || ctx.Err() == nil {
			c.acceptReply(r)
		}
	}

	for _, each := range calls {
		switch {
		case each.status != "":
		case attempt.Err() != nil:
			each.settle(callCancelled, tools.ToolError(errStopped.Error()))
		default:
			c.run.tools.limitHit = waitingLimit(timeout, limits)
			each.settle(callTimedOut, tools.ToolError(timeoutMessage(each.Name, timeout, limits)))
		}
	}
}

// nextReply prefers a reply that is there to the end of the context.
func nextReply(ctx context.Context, replies <-chan reply) (r reply, arrived bool) {
	select {
	case r = <-replies:
		return r, true
	case <-ctx.Done():
	}
	if len(replies) == 0 {
		return reply{}, false
	}
	return <-replies, true
}

// waitingLimit says which setting a call's timeout came from.
func waitingLimit(timeout time.Duration, limits ToolLimits) limitHit {
	if timeout < limits.Timeout {
		return durationLimit("tools.waiting", limits.Waiting)
	}
	return durationLimit("tools.timeout", timeout)
}

func timeoutMessage(name string, timeout time.Duration, limits ToolLimits) string {
	const effect = "It may still have had its effect"
	if timeout < limits.Timeout {
		return fmt.Sprintf("%s had not answered when the run had waited for %v in all (tools.waiting). %s",
			name, limits.Waiting, effect)
	}
	return fmt.Sprintf("%s did not answer within %v (tools.timeout). %s", name, timeout, effect)
}

// startCalls sees that each call gets exactly one reply, once the application has returned.
func (c *conversation) startCalls(ctx context.Context, calls []*call, replies chan<- reply) {
	if ctx.Err() != nil {
		return
	}
	var dispatched []*call
	var pending []ToolCall
	for _, each := range calls {
		function := c.run.tools.functions[each.Name]
		if function == nil {
			dispatched = append(dispatched, each)
			pending = append(pending, ToolCall{ID: callID(each), Name: each.Name, Arguments: each.Arguments})
			continue
		}
		withSpan := trace.ContextWithSpan(ctx, each.span)
		go c.callFunction(withSpan, function, each, each.Arguments, replies)
	}
	if len(dispatched) == 0 {
		return
	}
	c.run.output.flush(ctx)
	if ctx.Err() == nil {
		go c.dispatch(ctx, dispatched, pending, replies)
	}
}

func callID(c *call) string { return "call_" + strconv.Itoa(c.number) }

func (c *conversation) callFunction(
	ctx context.Context, function ToolFunc, asked *call, arguments json.RawMessage, replies chan<- reply,
) {
	growStack()
	r := reply{call: asked, err: errToolPanicked}
	defer func() { replies <- r }()
	defer c.logToolPanic(ctx, asked.Name)
	r.result, r.err = function(ctx, arguments)
}

// growStack makes room while the goroutine's stack is empty. Otherwise it would be copied several times in the midst
// of decoding the arguments, which takes longer than the decoding.
//
//go:noinline
func growStack() {
	var room [8 << 10]byte
	runtime.KeepAlive(&room)
}

// dispatch passes on together the calls of the tools that have no function.
func (c *conversation) dispatch(ctx context.Context, calls []*call, pending []ToolCall, replies chan<- reply) {
	var results []ToolResult
	err := errToolPanicked
	defer func() {
		for _, each := range calls {
			replies <- findReply(each, results, err)
		}
	}()
	defer c.logToolPanic(ctx, calls[0].Name)
	results, err = c.run.request.Dispatch(ctx, c.run.id, pending)
}

func findReply(asked *call, results []ToolResult, err error) reply {
	id := callID(asked)
	i := slices.IndexFunc(results, func(result ToolResult) bool { return result.ID == id })
	switch {
	case err != nil:
		return reply{call: asked, err: err}
	case i < 0:
		return reply{call: asked, err: errors.New("the application gave no answer to this call")}
	case results[i].Error != "":
		return reply{call: asked, err: errors.New(results[i].Error)}
	}
	return reply{call: asked, result: results[i].Result}
}

// logToolPanic must be deferred.
func (c *conversation) logToolPanic(ctx context.Context, name string) {
	if cause := recover(); cause != nil {
		text := c.pipeline.Sanitizer.Text(fmt.Sprint(cause))
		c.pipeline.Logger.ErrorContext(ctx, "a tool panicked",
			"run", c.run.id, "tool", name, "cause", text, "stack", string(debug.Stack()))
	}
}

func (c *conversation) acceptReply(r reply) {
	if mismatch, ok := errors.AsType[ArgumentError](r.err); ok {
		message := r.call.Name + "() got a wrong argument: " + c.cleanToolError(mismatch)
		r.call.settle(callRefused, tools.TypeError(message))
		return
	}
	if r.err != nil {
		r.call.settle(callFailed, tools.ToolError(c.cleanToolError(r.err)))
		return
	}

	box := c.run.tools
	limit := c.pipeline.Limits.Tools.ResultBytes
	r.call.resultBytes = len(r.result)
	if box.resultBytes+int64(len(r.result)) > limit {
		box.limitHit = sizeLimit("tools.result_bytes", limit)
		const format = "%s was called, but its result takes the run past its limit of %s in all (tools.result_bytes)"
		r.call.settle(callFailed, tools.ToolError(fmt.Sprintf(format, r.call.Name, settings.Size(limit))))
		return
	}
	answer, err := tools.Value(r.result)
	if err != nil {
		r.call.settle(callFailed, tools.ToolError(r.call.Name+" was called, but its result is not JSON"))
		return
	}
	box.resultBytes += int64(len(r.result))
	r.call.settle(callSucceeded, answer)
}

// cleanToolError removes secrets before the code sees them, since it could spell them out in any other way.
func (c *conversation) cleanToolError(err error) string {
	text := fmt.Sprint(err) // this survives an Error method that panics
	cut := len(text) > maxToolError
	if cut {
		text = strings.ToValidUTF8(text[:maxToolError], "")
	}
	return c.pipeline.Sanitizer.diagnostic(text, cut)
}
