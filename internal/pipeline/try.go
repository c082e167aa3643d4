package pipeline

import (
	"context"
	"errors"
	"strings"

	"go.opentelemetry.io/otel/trace"

	"github.com/mayfly-sandbox/mayfly/engines"
	"github.com/mayfly-sandbox/mayfly/policy"
)

const (
	// maxWorkers is how many of a cluster's workers one run may be lost with.
	maxWorkers = 3
	// killedCode is the exit code of code that was ended at a limit, as a shell has it.
	killedCode = 137
)

// An attempt is what happened on one target.
type attempt struct {
	event   policy.Event    // why it ended
	outcome engines.Outcome // empty if the code was stopped to be moved or refused
	plan    plan            // with what was learned on the way
	egress  []engines.Egress
	tables  int64 // bytes that the host held for the code
}

// try runs the code on the plan's target, in what is left of its time. The attempt's plan and egress are set even if
// there is an error.
func (p *Pipeline) try(ctx context.Context, r *run, current plan) (attempt, error) {
	ctx, span := p.signals.attempt(ctx, p.Targets[current.target].Engine)
	defer span.End()

	a, err := p.tryWorkers(ctx, r, current)
	switch {
	case r.stdin.Overflowed():
		return a, overLimit("stdin", "limits.stdin", p.Limits.Stdin)
	case errors.Is(err, engines.ErrUnavailable) && current.target > 0:
		a.outcome = engines.Outcome{}
		a.event = policy.Event{Kind: policy.TargetFailed, Cause: err}
		a.plan = a.plan.withUnavailable(current.target, err)
		return a, nil
	case errors.Is(err, context.DeadlineExceeded) && ctx.Err() != nil:
		a.outcome = timedOut()
		return a, nil
	}
	return a, err
}

func timedOut() engines.Outcome {
	return engines.Outcome{Status: engines.Timeout, ExitCode: killedCode}
}

// tryWorkers starts the code again if the machine that had it was lost. Only a cluster's engine loses one.
func (p *Pipeline) tryWorkers(ctx context.Context, r *run, current plan) (attempt, error) {
	var restartReason string
	if current.route.Escalated {
		restartReason = p.Sanitizer.Text(current.route.Reason)
	}
	var egress []engines.Egress
	for worker := 1; ; worker++ {
		left := r.clock.left()
		waitedBefore := r.tools.timeWaited()
		a, err := p.tryOnce(ctx, r, current, restartReason)
		egress = append(egress, a.egress...)
		a.egress = egress

		lost, wasLost := errors.AsType[*engines.LostError](err)
		if !wasLost {
			return a, err
		}
		if unsettled := r.tools.calls().checkSettled(); unsettled != nil {
			return a.failedBy(unsettled), nil
		}
		used := lost.After - (r.tools.timeWaited() - waitedBefore)
		if worker == maxWorkers || used >= left {
			return a, err
		}
		p.Logger.WarnContext(ctx, "a run is tried again", "run", r.id, "cause", err)
		trace.SpanFromContext(ctx).AddEvent("retry")
		r.clock.setLeft(left - used)
		restartReason = "the run lost its worker"
	}
}

// tryOnce gives the code a new sandbox. If there is a reason to restart, the output so far is dropped.
func (p *Pipeline) tryOnce(ctx context.Context, r *run, current plan, restartReason string) (attempt, error) {
	target := p.Targets[current.target]
	engine, err := target.SourceFor(current.facts).Start(ctx, r.request.Slot.Release)
	if err != nil {
		return attempt{plan: current}, err
	}
	if err := r.request.Slot.Acquire(ctx, target.Engine); err != nil {
		return attempt{plan: current}, err
	}
	if restartReason != "" {
		r.output.restart(restartReason)
	}
	if r.clock.left() <= 0 {
		return attempt{plan: current, outcome: timedOut()}, nil
	}

	ctx, stop := context.WithCancel(ctx)
	defer stop()
	c := p.newConversation(r, current, stop)
	job := newJob(r, current, c)
	c.tables = p.openTables(ctx, r, job)
	defer c.tables.Close()
	outcome, err := engine.Run(ctx, job)
	if panicked, ok := errors.AsType[*engines.PanicError](err); ok {
		p.logPanic(ctx, r, err, panicked.Stack)
	}
	return c.end(outcome, err)
}

// jobWithoutCode has what reading the run's tables takes.
func (r *run) jobWithoutCode() engines.Job {
	limits := r.limits
	limits.Time = r.clock.left()
	return engines.Job{
		Inputs:   r.inputs.list,
		Limits:   limits,
		Tenant:   r.request.Tenant,
		Identify: r.identify,
		Memory:   new(engines.MemoryUse),
	}
}

func newJob(r *run, current plan, c *conversation) engines.Job {
	job := r.jobWithoutCode()
	job.Code = r.request.Code
	job.Clock = r.clock
	job.Options = runnerOptions(r, current)
	job.Stdin = r.stdin.Reader()
	job.Stdout = r.output.stdout.raw
	job.Stderr = r.output.stderr.raw
	job.Ask = c.ask
	if r.tools != nil {
		job.Gauge = func(read func() int64) { c.sandboxMemory = read }
	}
	return job
}

func runnerOptions(r *run, current plan) map[string]string {
	options := map[string]string{}
	if !current.screened {
		options["screen"] = strings.Join(r.inputs.scripts, "\x00")
	}
	if r.request.Script {
		options["script"] = ""
	}
	if r.request.Bundles {
		options["bundles"] = ""
	}
	if r.streamsDisplays() {
		options["stream"] = ""
	}
	if r.step != nil {
		options["notebook"] = ""
		options["definitions"] = strings.Join(r.step.sources, "\x00")
	}
	if r.tools != nil {
		options["tools"] = r.tools.set.Option()
	}
	addWorkspaceOptions(options, r)
	return options
}

func (p *Pipeline) logPanic(ctx context.Context, r *run, cause error, stack []byte) {
	p.Logger.ErrorContext(ctx, "the host panicked", "run", r.id, "cause", cause, "stack", string(stack))
}
