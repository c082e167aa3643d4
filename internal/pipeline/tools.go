package pipeline

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/mayfly-sandbox/mayfly/internal/guest"
	"github.com/mayfly-sandbox/mayfly/internal/guest/tools"
	"github.com/mayfly-sandbox/mayfly/internal/settings"
)

// This file decides which of the code's calls may be made. tools_calls.go makes them, tools_waiting.go has the run
// stand aside meanwhile, and tools_journal.go sees that none is made twice.

// A Tool is a function of the application's that the code may call.
type Tool struct {
	tools.Definition
	Func ToolFunc // nil if the request's Dispatch answers for it
}

// A ToolFunc takes arguments that fit its tool's schema.
type ToolFunc func(ctx context.Context, arguments json.RawMessage) (json.RawMessage, error)

// A DispatchFunc answers the calls that are pending together.
type DispatchFunc func(ctx context.Context, runID string, calls []ToolCall) ([]ToolResult, error)

// A ToolCall is one call of a tool that has no function.
type ToolCall struct {
	ID        string
	Name      string
	Arguments json.RawMessage
}

// A ToolResult answers a [ToolCall].
type ToolResult struct {
	ID     string
	Result json.RawMessage
	Error  string
}

// An ArgumentError from a [ToolFunc] is raised in the code as a TypeError.
type ArgumentError struct{ Cause error }

func (e ArgumentError) Error() string { return e.Cause.Error() }

// ToolLimits are the [tools] settings of the same names.
type ToolLimits struct {
	Calls         int
	CallsAtOnce   int
	ArgumentBytes int64
	ResultBytes   int64
	Timeout       time.Duration
	Waiting       time.Duration
	WaitingMemory int64
}

// A toolbox is a run's tools, and what its code has done with them in all of its attempts.
type toolbox struct {
	set       tools.Set
	functions map[string]ToolFunc

	journal     journal
	resultBytes int64
	waited      time.Duration
	limitHit    limitHit // the latest that the code got an error for
}

// openTools returns nil for a request that has no tools.
func openTools(request Request, purpose purpose) (*toolbox, error) {
	if len(request.Tools) == 0 {
		return nil, nil
	}
	box := &toolbox{functions: make(map[string]ToolFunc, len(request.Tools))}
	definitions := make([]tools.Definition, len(request.Tools))
	for i, tool := range request.Tools {
		if tool.Func == nil && request.Dispatch == nil && purpose == toRun {
			return nil, Invalid("nothing here can answer a call of the tool %s: "+
				"send the request over HTTP, or in Go give it a function", quoted(tool.Name))
		}
		definitions[i] = tool.Definition
		box.functions[tool.Name] = tool.Func
	}

	var err error
	box.set, err = tools.NewSet(definitions)
	if err != nil {
		return nil, Invalid("%v", err)
	}
	return box, nil
}

// callTools answers the calls that are pending together. If it refuses them, it has made none.
func (c *conversation) callTools(ctx context.Context, request []byte) ([]byte, error) {
	box := c.run.tools
	if box == nil {
		return nil, guest.ErrUnknown
	}
	wanted, err := c.readCalls(request)
	if err != nil {
		return nil, err
	}

	calls := make([]*call, len(wanted))
	var fresh []*call
	for i, asked := range wanted {
		calls[i] = &call{Call: asked, size: len(asked.Arguments), hash: sha256.Sum256(asked.Arguments)}
		if c.replay.isOver() {
			fresh = append(fresh, calls[i])
			continue
		}
		calls[i], err = c.replay.repeat(calls[i])
		if err != nil {
			return nil, c.abort(err)
		}
	}

	box.journal.add(fresh)
	if err := c.checkAndMake(ctx, fresh); err != nil {
		return nil, err
	}
	answers := make([]tools.Answer, len(calls))
	for i, each := range calls {
		answers[i] = each.answer
	}
	return tools.EncodeAnswers(answers), nil
}

// readCalls holds a request to the limits.
func (c *conversation) readCalls(request []byte) ([]tools.Call, error) {
	box := c.run.tools
	limits := c.pipeline.Limits.Tools
	count := tools.CountCalls(request)
	if count > limits.CallsAtOnce {
		box.limitHit = countLimit("tools.calls_at_once", limits.CallsAtOnce)
		return nil, fmt.Errorf("%d calls at once are over the limit of %d (tools.calls_at_once), so none was made: "+
			"gather fewer at a time", count, limits.CallsAtOnce)
	}
	if len(box.journal)-len(c.replay)+count > limits.Calls {
		box.limitHit = countLimit("tools.calls", limits.Calls)
		return nil, fmt.Errorf("the run would be over its limit of %d calls (tools.calls): "+
			"ask for more in each call", limits.Calls)
	}

	calls, err := tools.DecodeCalls(request)
	if err != nil {
		return nil, &guest.Refusal{Code: guest.Malformed, Reason: err.Error()}
	}
	var size int64
	for _, each := range calls {
		if box.set[each.Name] == nil {
			return nil, fmt.Errorf("this run has no tool %s", quoted(each.Name))
		}
		size += int64(len(each.Arguments))
	}
	if size > limits.ArgumentBytes {
		box.limitHit = sizeLimit("tools.argument_bytes", limits.ArgumentBytes)
		return nil, fmt.Errorf("the arguments are over the limit of %s (tools.argument_bytes): pass less at once",
			settings.Size(limits.ArgumentBytes))
	}
	return calls, nil
}

// checkAndMake gives each new call its answer. Checking is the code's own work, so the clock runs for it.
func (c *conversation) checkAndMake(ctx context.Context, calls []*call) error {
	box := c.run.tools
	limits := c.pipeline.Limits.Tools
	var accepted []*call
	for _, each := range calls {
		_, each.span = c.pipeline.signals.stage(ctx, "tool")
		err := box.set[each.Name].Check(ctx, each.Arguments)
		switch {
		case err != nil && ctx.Err() == nil:
			each.settle(callRefused, tools.TypeError(err.Error()))
		case box.waited >= limits.Waiting:
			box.limitHit = durationLimit("tools.waiting", limits.Waiting)
			const format = "%s was not called: the run has waited for its limit of %v in all (tools.waiting)"
			each.settle(callRefused, tools.ToolError(fmt.Sprintf(format, each.Name, limits.Waiting)))
		default:
			accepted = append(accepted, each)
		}
	}
	if len(accepted) == 0 {
		return nil
	}
	return c.standAside(ctx, func() { c.makeCalls(ctx, accepted) })
}

// afterCalls keeps a caller from taking a refusal for a request that had no effect.
func (b *toolbox) afterCalls(err error) error {
	if !errors.Is(err, ErrBusy) || b.made() == 0 {
		return err
	}
	return fmt.Errorf("%w; %s", err, b.aboutCallsMade())
}

func (b *toolbox) aboutCallsMade() string {
	return fmt.Sprintf("the code had begun, and the number of calls that it made to tools is %d", b.made())
}

// made counts the calls that reached the application.
func (b *toolbox) made() int {
	count := 0
	for _, each := range b.calls() {
		if each.status != callRefused {
			count++
		}
	}
	return count
}

// These two are also for a run that has no tools.

func (b *toolbox) calls() journal {
	if b == nil {
		return nil
	}
	return b.journal
}

func (b *toolbox) timeWaited() time.Duration {
	if b == nil {
		return 0
	}
	return b.waited
}
