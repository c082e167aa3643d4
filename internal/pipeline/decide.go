package pipeline

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/mayfly-sandbox/mayfly/engines"
	"github.com/mayfly-sandbox/mayfly/policy"
)

// checkPatience is how long a run waits to hear whether a target is there. The run's clock does not bound that.
const checkPatience = time.Minute

// decide asks the policy what follows from an event. The policy is pure, so when it needs to know whether a target is
// available, decide finds out and asks again. The only error is the context's.
func (p *Pipeline) decide(ctx context.Context, r *run, current plan, event policy.Event) (plan, error) {
	// Code that has begun to run holds memory, so it keeps its slot even while it waits.
	beforeWaiting := func() {}
	if !current.screened {
		beforeWaiting = r.request.Slot.Release
	}
	for {
		decision := p.Rules.Decide(policy.Situation{
			Facts:       current.facts,
			User:        r.request.User,
			Engine:      r.request.Engine,
			InputBytes:  r.inputs.bytes,
			MemoryLimit: r.limits.Memory,
			Targets:     current.targets,
			Current:     current.target,
			Event:       event,
		})
		if decision.Action != policy.Check {
			return p.follow(ctx, current, event, decision), nil
		}

		info, err := p.check(ctx, decision.Target, beforeWaiting)
		if err != nil && ctx.Err() != nil {
			return current, ctx.Err()
		}
		if err != nil {
			current = current.withUnavailable(decision.Target, err)
		} else {
			current = current.withAvailable(decision.Target, info)
		}
	}
}

func (p *Pipeline) check(ctx context.Context, index int, beforeWaiting func()) (engines.Info, error) {
	ctx, cancel := context.WithTimeout(ctx, checkPatience)
	defer cancel()
	target := p.Targets[index]
	info, err := target.Check(ctx, beforeWaiting)
	if err != nil && ctx.Err() != nil {
		return info, fmt.Errorf("%s %w: it did not answer within %v",
			target.Name, engines.ErrUnavailable, checkPatience)
	}
	return info, err
}

// follow returns the plan as a decision leaves it.
func (p *Pipeline) follow(ctx context.Context, pl plan, event policy.Event, decision policy.Decision) plan {
	if event.Kind == policy.Outlined || event.Kind == policy.TooIntricate {
		pl.screened = true
	}
	pl.action = decision.Action
	pl.pinned = pl.pinned || decision.Pinned
	pl.route.Reason = cmp.Or(decision.Reason, pl.route.Reason)
	pl.route.Escalated = pl.route.Escalated || decision.Escalated
	if decision.Wanted != nil {
		pl.unmet = decision.Wanted
		pl.unmetCause = decision.Cause
	}

	switch {
	case decision.Action == policy.Try:
		pl.target = decision.Target
		return pl
	case decision.Action == policy.Finish:
		return pl
	case decision.Denial != nil:
		denial := decision.Denial
		why := Error{Rule: denial.Rule, Message: denial.Message, Line: denial.Use.Line, File: denial.Use.File}
		return pl.denied(why)
	case decision.Wanted.Name == "":
		message := fmt.Sprintf("%s, but %v", pl.route.Reason, decision.Cause)
		return pl.unavailable(Error{Type: unavailableType, Message: message})
	default:
		message := p.unmetMessage(ctx, "the code "+pl.route.Reason, decision.Wanted.Name, decision.Cause)
		return pl.unavailable(Error{Type: unavailableType, Message: message, Line: decision.Wanted.Line})
	}
}
