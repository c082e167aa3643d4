package mayfly

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/mayfly-sandbox/mayfly/engines"
	"github.com/mayfly-sandbox/mayfly/internal/frame"
	"github.com/mayfly-sandbox/mayfly/internal/outline"
	"github.com/mayfly-sandbox/mayfly/policy"
)

// A plan is what policy makes of the code.
type plan struct {
	facts  policy.Facts
	engine string // empty if it is refused
	route  Route

	status  Status // of a refusal
	refusal *Error
}

// screenAndRun starts a wasm instance, which parses the code and stops to show its
// outline. If the plan is for wasm and proceed is set, that instance goes on to run
// the tree that it showed. Otherwise it is ended there, and the outcome is empty.
func (r *run) screenAndRun(ctx context.Context, proceed bool) (engines.Outcome, error) {
	attempt, stop := context.WithCancel(ctx)
	defer stop()
	var fault error
	job := r.job()
	job.Options["screen"] = strings.Join(r.inputs.scripts, "\x00")
	job.Ask = func(ctx context.Context, name string, request []byte) ([]byte, error) {
		if r.plan != nil || name != "screen" {
			return nil, errors.New("there is no such request")
		}
		r.plan, fault = r.decide(ctx, request)
		if ctx.Err() != nil {
			fault = nil // the engine will say why
		} else if fault != nil || !proceed || r.plan.engine != EngineWasm {
			stop()
		}
		return nil, fault
	}
	outcome, err := r.wasm.Run(attempt, job)
	switch {
	case fault != nil:
		return engines.Outcome{}, fault
	case attempt.Err() != nil && ctx.Err() == nil:
		return engines.Outcome{}, nil
	case err == nil && r.plan == nil && outcome.Status == engines.Success:
		return engines.Outcome{}, errors.New("the code got past the screen unread")
	case r.stdin.Overflowed():
		return engines.Outcome{}, overLimit("stdin", "stdin", r.limits.Stdin)
	}
	return outcome, err
}

func (r *run) job() engines.Job {
	return engines.Job{
		Code: r.Code, Inputs: r.inputs.list, Limits: r.bounds, Options: map[string]string{},
		Stdin: r.stdin.Reader(), Stdout: r.output.stdout.raw, Stderr: r.output.stderr.raw,
	}
}

// decide takes the outlines of the code and of each .py input.
func (r *run) decide(ctx context.Context, outlines []byte) (*plan, error) {
	programs, err := frame.Unpack(outlines, 1+len(r.inputs.scripts))
	if err != nil {
		return nil, err
	}
	sources := []outline.Source{{Program: programs[0]}}
	for i, name := range r.inputs.scripts {
		sources = append(sources, outline.Source{File: name, Program: programs[1+i]})
	}
	p := new(plan)
	p.facts, err = outline.Read(ctx, sources)
	if errors.Is(err, outline.ErrTooIntricate) && r.screen != nil {
		return p.deny(&Error{Rule: "size", Message: err.Error() + ": pass data as a file, not as code"}), nil
	} else if err != nil && !errors.Is(err, outline.ErrTooIntricate) {
		return nil, err
	}
	p.facts.Local = slices.DeleteFunc(r.inputs.modules(), r.installed)
	if r.screen != nil {
		if denial := r.screen.Check(p.facts); denial != nil {
			return p.deny(&Error{Rule: denial.Rule, Message: denial.Message, Line: denial.Use.Line, File: denial.Use.File}), nil
		}
	}
	if r.Engine == EngineGVisor {
		p.status, p.route.Reason = StatusUnavailable, "the request asks for gvisor"
		p.refusal = &Error{Type: "Unavailable", Message: "the gvisor engine is not available: use the wasm engine"}
		return p, nil
	}
	p.engine, p.route.Reason = EngineWasm, "standard library only"
	return p, nil
}

// installed reports whether an engine has the module, which no input can then replace.
func (s *Sandbox) installed(module string) bool {
	_, found := slices.BinarySearch(s.offer.Modules, module)
	return found
}

func (p *plan) deny(why *Error) *plan {
	why.Type = "Denied"
	p.status, p.refusal, p.route.Reason = StatusDenied, why, "denied by the "+why.Rule+" rule"
	return p
}
