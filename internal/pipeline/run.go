// Package pipeline takes a request to its result. This file is the whole way:
//
//	admit ─▶ try(target) ─▶ decide ─▶ finish ─▶ commit ─▶ audit
//	             ▲            │
//	             └────────────┘ another target
//
// Each stage takes values and returns one, and has a file of its own name.
package pipeline

import (
	"context"
	"errors"
	"fmt"

	"github.com/mayfly-sandbox/mayfly/engines"
	"github.com/mayfly-sandbox/mayfly/policy"
	"github.com/mayfly-sandbox/mayfly/store"
)

// Run runs a request. What the code did, including being denied or killed, is in the result. The error is for a bad
// request, a cancelled context or a fault of the host.
func (p *Pipeline) Run(ctx context.Context, request Request) (result *Result, err error) {
	ctx, span := p.signals.begin(ctx)
	defer func() {
		err = p.Sanitizer.Error(err)
		p.signals.end(span, result, err)
	}()

	r, err := p.admit(ctx, request, toRun)
	if err != nil {
		return nil, err
	}
	defer p.release(r)

	executed, failure := p.execute(ctx, r)
	result = p.finish(ctx, r, executed)
	if failure == nil {
		result, failure = p.commit(ctx, r, executed, result)
	}
	// A run is recorded even if it has no result.
	err = errors.Join(r.tools.afterCalls(failure), p.audit(ctx, r, executed, result, failure))
	if err != nil {
		return nil, afterCodeHasRun(err)
	}
	return result, nil
}

// An execution is what came of all the attempts at one run.
type execution struct {
	plan   plan
	last   attempt
	egress []engines.Egress // of every attempt
}

// execute tries targets until the policy says to finish or to refuse. Most runs take one turn of the loop: the first
// target parses the code, stops to have it screened, and then runs it.
func (p *Pipeline) execute(ctx context.Context, r *run) (execution, error) {
	e := execution{plan: p.firstPlan(r)}
	for e.plan.action == policy.Try {
		var err error
		e.last, err = p.try(ctx, r, e.plan)
		e.plan = e.last.plan
		e.egress = append(e.egress, e.last.egress...)
		if err != nil {
			return e, err
		}

		e.plan, err = p.decide(ctx, r, e.plan, e.last.event)
		if err != nil {
			return e, err
		}
		if r.purpose == toExplain {
			break
		}
	}
	return e, nil
}

// Explain screens and routes the code as Run would, and runs none of it. The result has an error only if the run
// would end before the code started.
func (p *Pipeline) Explain(ctx context.Context, request Request) (result *Result, imports []string, err error) {
	request.Stream = nil
	r, err := p.admit(ctx, request, toExplain)
	if err != nil {
		return nil, nil, p.Sanitizer.Error(err)
	}
	defer p.release(r)

	executed, err := p.execute(ctx, r)
	if err != nil {
		return nil, nil, p.Sanitizer.Error(err)
	}
	for _, use := range executed.plan.facts.Imports {
		imports = append(imports, p.Sanitizer.Text(use.Name))
	}
	return p.finish(ctx, r, executed), imports, nil
}

// afterCodeHasRun keeps a caller from taking a store's absence for a request that had no effect.
func afterCodeHasRun(err error) error {
	if errors.Is(err, store.ErrAway) && !errors.Is(err, store.ErrMidway) {
		return fmt.Errorf("%w: %w", store.ErrMidway, err)
	}
	return err
}
