package pipeline

import (
	"context"
	"errors"
	"slices"

	"github.com/mayfly-sandbox/mayfly/engines"
	"github.com/mayfly-sandbox/mayfly/internal/guest"
	"github.com/mayfly-sandbox/mayfly/internal/guest/frame"
	"github.com/mayfly-sandbox/mayfly/internal/tablehost"
	"github.com/mayfly-sandbox/mayfly/policy"
)

// maxLookups is how many attempts at the network one guest can put on the record by its own word.
const maxLookups = 16

// errStopped is what a guest is told as its sandbox is ended.
var errStopped = errors.New("the run is being stopped")

// A conversation is the host's side of one attempt. The guest asks its questions one at a time.
type conversation struct {
	pipeline *Pipeline
	run      *run
	stop     context.CancelFunc // ends the guest

	plan     plan
	tables   tablehost.Host
	egress   []engines.Egress
	displays *frame.Collector // nil until one is streamed
	replay   replay

	// These are for knowing what a run holds while it waits.
	sandboxMemory func() int64 // nil unless the engine can say
	received      int64        // bytes of the guest's questions, some of which the host keeps

	// At most one of these is set, to say why the guest was stopped.
	interruption *policy.Event
	aborted      error // why the code may call no more tools
	fault        error
}

func (p *Pipeline) newConversation(r *run, current plan, stop context.CancelFunc) *conversation {
	return &conversation{
		pipeline: p,
		run:      r,
		stop:     stop,
		plan:     current,
		replay:   slices.Clone(replay(r.tools.calls())),
	}
}

// ask is the job's Ask. The screen must be a guest's first question, if it was told to ask it, and no other.
func (c *conversation) ask(ctx context.Context, name string, request []byte) ([]byte, error) {
	if c.interruption != nil || c.aborted != nil || c.fault != nil {
		return nil, errStopped
	}
	if name == "screen" && c.plan.screened {
		return nil, &guest.Refusal{Code: guest.Refused, Reason: "the code has been screened already"}
	}
	if name != "screen" && !c.plan.screened {
		return nil, c.fail(ctx, errors.New("the guest asked a question before its code was screened"))
	}

	if name != "call" {
		c.received += int64(len(request))
	}
	answer, err := c.answer(ctx, name, request)
	if fault, ok := errors.AsType[*guest.Fault](err); ok {
		if fault.Stack != nil {
			c.pipeline.logPanic(ctx, c.run, fault, fault.Stack)
		}
		return nil, c.fail(ctx, fault)
	}
	if refusal, ok := errors.AsType[*guest.Refusal](err); ok {
		if name == "screen" && c.interruption == nil {
			return nil, c.fail(ctx, refusal)
		}
		return nil, &guest.Refusal{Code: refusal.Code, Reason: c.pipeline.Sanitizer.Text(refusal.Reason)}
	}
	return answer, err
}

func (c *conversation) answer(ctx context.Context, name string, request []byte) ([]byte, error) {
	if tablehost.Answers(name) {
		return c.tables.Answer(ctx, name, request)
	}
	return questions.Answer(ctx, c, name, request)
}

// fail ends the guest for a fault of the host. If the run was ending anyway, the engine will say why.
func (c *conversation) fail(ctx context.Context, cause error) error {
	if ctx.Err() == nil {
		c.fault = cause
		c.stop()
	}
	return errStopped
}

// interrupt ends the guest so that the event can be acted on.
func (c *conversation) interrupt(event policy.Event) error {
	c.interruption = &event
	c.stop()
	return errStopped
}

// abort ends the guest with a ToolError that its code cannot catch.
func (c *conversation) abort(cause error) error {
	c.aborted = cause
	c.stop()
	return errStopped
}

// report asks the policy about something that the guest did, while the guest waits. If the code is to stay where it
// is, the guest goes on, which saves starting it again.
func (c *conversation) report(ctx context.Context, event policy.Event) error {
	ctx, span := c.pipeline.signals.stage(ctx, "route")
	defer span.End()
	resume := c.run.clock.pause()
	defer resume()

	next, err := c.pipeline.decide(ctx, c.run, c.plan, event)
	if err != nil {
		return &guest.Fault{Cause: err}
	}
	if next.action != policy.Finish || c.run.purpose == toExplain {
		c.plan.targets = next.targets // so that no target is checked twice
		return c.interrupt(event)
	}

	// The run may have given up its slot while it waited for a target.
	if err := c.run.request.Slot.Acquire(ctx, next.engine()); err != nil {
		return &guest.Fault{Cause: err}
	}
	c.plan = next
	return nil
}

func (c *conversation) missingModule(ctx context.Context, module string) ([]byte, error) {
	return nil, c.report(ctx, policy.Event{Kind: policy.MissingModule, Module: module})
}

func (c *conversation) threadWanted(ctx context.Context, _ string) ([]byte, error) {
	return nil, c.report(ctx, policy.Event{Kind: policy.ThreadWanted})
}

func (c *conversation) nativeWanted(ctx context.Context, _ []byte) ([]byte, error) {
	return nil, c.report(ctx, policy.Event{Kind: policy.NativeWanted})
}

func (c *conversation) networkWanted(_ context.Context, destination string) ([]byte, error) {
	if len(c.egress) < maxLookups {
		destination = c.pipeline.Sanitizer.Text(destination)
		c.egress = append(c.egress, engines.Egress{Kind: "lookup", Destination: destination, Count: 1})
	}
	return nil, nil
}

// end puts together what the engine returned and what the guest said.
func (c *conversation) end(outcome engines.Outcome, err error) (attempt, error) {
	a := attempt{plan: c.plan, tables: c.tables.Peak()}
	a.egress = append(a.egress, c.egress...)
	a.egress = append(a.egress, outcome.Egress...)
	switch {
	case errors.Is(c.fault, guest.ErrLost):
		a.outcome = frame.Lost(c.fault)
		a.event.Kind = policy.Finished
		return a, nil
	case c.fault != nil:
		return a, c.fault
	case c.interruption != nil:
		a.event = *c.interruption
		return a, nil
	case c.aborted != nil:
		return a.failedBy(c.aborted), nil //nolint:nilerr // it is in the result, as a failure of the code
	case err != nil:
		return a, err
	case !c.plan.screened && outcome.Status == engines.Success:
		return a, errors.New("the code got past the screen unread")
	}

	a.outcome = c.withStreamed(outcome)
	if err := c.replay.checkOver(); err != nil && outcome.Status == engines.Success {
		return a.failedBy(err), nil
	}
	switch {
	case outcome.Trapped:
		a.event.Kind = policy.Crashed
	case outcome.Status == engines.OutOfMemory:
		a.event.Kind = policy.OutOfMemory
	default:
		a.event.Kind = policy.Finished
	}
	return a, nil
}
