package mayfly

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/mayfly-sandbox/mayfly/engines"
	"github.com/mayfly-sandbox/mayfly/policy"
)

const (
	maxReach   = 256 // bytes in the name of what the code reaches for
	maxNetwork = 16  // reaches for the network that are recorded
)

// startInWasm starts an instance, which parses the code and stops to show its outline.
// If the plan is for wasm, that instance goes on to run the tree that it showed. It
// is ended as soon as the plan says otherwise, and then the outcome is empty.
func (r *run) startInWasm(ctx context.Context) (engines.Outcome, error) {
	if r.plan.refusal != nil {
		return engines.Outcome{}, nil
	}
	return r.attempt(ctx, r.wasm)
}

// attempt runs the code on one of wasm's runtimes, in what is left of its time.
func (r *run) attempt(ctx context.Context, engine engines.Engine) (engines.Outcome, error) {
	p, withData := &r.plan, r.plan.data
	ctx, span := r.signals.stage(ctx, "run", EngineWasm)
	defer span.End()
	attempt, stop := context.WithCancel(ctx)
	defer stop()
	var fault error
	began, job := time.Now(), r.job()
	if job.Limits.Time -= r.spent; !p.read {
		job.Options["screen"] = strings.Join(r.inputs.scripts, "\x00")
	}
	var reached time.Duration // when the code last wanted what is not here
	job.Ask = func(asking context.Context, name string, request []byte) (answer []byte, err error) {
		switch {
		case !p.read:
			if fault = r.read(asking, request); fault == nil && p.refusal == nil {
				r.route(asking)
			}
		case name == "module" || name == "threads" || name == "network":
			reached = time.Since(began)
			r.reach(asking, name, strings.ToValidUTF8(string(request[:min(len(request), maxReach)]), "?"))
		default:
			answer, err = r.answer(asking, name, request)
		}
		if asking.Err() != nil { // the engine will say why, and nothing was decided
			fault, p.refusal, p.engine, p.data = nil, nil, EngineWasm, withData
		} else if fault != nil || p.engine != EngineWasm || p.data != withData || r.explaining {
			stop()
		}
		return answer, err
	}
	outcome, err := engine.Run(attempt, job)
	if r.spent += reached; withData && attempt.Err() == nil {
		r.spent += time.Since(began) - reached // a trap escalates too
	}
	switch {
	case fault != nil:
		return engines.Outcome{}, fault
	case attempt.Err() != nil && ctx.Err() == nil:
		return engines.Outcome{}, nil
	case err == nil && !p.read && outcome.Status == engines.Success:
		return engines.Outcome{}, errors.New("the code got past the screen unread")
	}
	return outcome, r.checkStdin(err)
}

func (r *run) job() engines.Job {
	options := map[string]string{}
	r.step.options(options)
	return engines.Job{
		Code: r.Code, Inputs: r.inputs.list, Limits: r.bounds, Options: options,
		Stdin: r.stdin.Reader(), Stdout: r.output.stdout.raw, Stderr: r.output.stderr.raw,
	}
}

func (r *run) checkStdin(err error) error {
	if r.stdin.Overflowed() {
		return overLimit("stdin", "stdin", r.config.Limits.Stdin)
	}
	return err
}

// reach escalates the run if the data runtime or gvisor has what it wants. The code can forge this, and
// gains just what writing the import would have: the same screen, the same pins.
func (r *run) reach(ctx context.Context, kind, name string) {
	p, reason := &r.plan, "started a thread"
	switch kind {
	case "network":
		if len(r.egress) < maxNetwork {
			r.egress = append(r.egress, engines.Egress{Kind: "lookup", Destination: r.sanitizer.Text(name), Count: 1})
		}
		return
	case "module":
		if reason = "reached for " + name; offers(r.offer, name) || !dottedName.MatchString(name) {
			return
		} else if slices.Contains(dataModules, name) && (p.data || r.reachData(name, reason)) {
			return
		}
	default:
		name = "threads"
	}
	offer := r.container.expected
	if p.lack = fmt.Errorf("gvisor is ruled out (%s)", p.route.Reason); !p.fixed {
		_, offer, p.lack = r.container.get(ctx)
	}
	if kind == "module" && !offers(offer, name) {
		return
	} else if p.unmet = (&policy.Use{Name: name}); p.lack != nil {
		return
	}
	facts := policy.Facts{}
	if kind == "module" {
		facts.Imports = []policy.Use{*p.unmet}
	}
	c := policy.Case{Facts: facts, User: r.User, Wasm: r.offer, GVisor: offer, Available: true}
	if route := r.router.Route(c); route.Fixed && route.Engine != EngineGVisor || route.Denied {
		p.lack = fmt.Errorf("gvisor is ruled out (%s)", route.Reason)
	} else if r.check(facts); p.refusal == nil {
		p.engine, p.route = EngineGVisor, Route{Reason: "the code " + reason + " in wasm", Escalated: true}
	}
}

// reachData moves the run to the data runtime, or denies it, and reports whether it did either.
func (r *run) reachData(module, reason string) bool {
	facts := policy.Facts{Imports: []policy.Use{{Name: module}}}
	c := policy.Case{Facts: facts, User: r.User, Wasm: r.offer, Data: r.numeric.offerFor(facts.Imports)}
	if !r.router.Route(c).Data {
		return false
	} else if r.check(facts); r.plan.refusal == nil {
		r.plan.data, r.plan.route = true, Route{Reason: "the code " + reason + ", which the data runtime has", Escalated: true}
	}
	return true
}

func offers(engine engines.Info, module string) bool {
	_, found := slices.BinarySearch(engine.Modules, module)
	return found
}
