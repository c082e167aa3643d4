package mayfly

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/mayfly-sandbox/mayfly/internal/guest/frame"
	"github.com/mayfly-sandbox/mayfly/internal/guest/outline"
	"github.com/mayfly-sandbox/mayfly/policy"
)

// A plan is what policy makes of the code.
type plan struct {
	read   bool // the code has been through the screen
	facts  policy.Facts
	engine string // empty if it is refused
	data   bool   // in wasm, it takes the data runtime
	route  Route
	fixed  bool // it must not escalate

	// unmet is the last thing that the code wanted and could not have, and why.
	unmet *policy.Use
	lack  error

	status  Status // of a refusal
	refusal *Error
}

func (p *plan) deny(why Error) {
	why.Type = "Denied"
	p.engine, p.status, p.refusal, p.route.Reason = "", StatusDenied, &why, "denied by the "+why.Rule+" rule"
}

func (p *plan) unavailable(reason string, line int, cause error, instead string) {
	message := fmt.Sprintf("%s, but %v", reason, cause)
	if instead != "" {
		message += ". " + instead
	}
	p.engine, p.status, p.refusal = "", StatusUnavailable, &Error{Type: "Unavailable", Message: message, Line: line}
}

// read takes the outlines of the code and of each .py input, and screens them.
func (r *run) read(ctx context.Context, outlines []byte) error {
	ctx, span := r.signals.stage(ctx, "screen", "")
	defer span.End()
	programs, err := frame.Unpack(outlines, 1+len(r.inputs.scripts)+len(r.step.candidates()))
	if err != nil {
		return err
	}
	sources := []outline.Source{{Program: programs[0]}}
	for i, name := range r.inputs.scripts {
		sources = append(sources, outline.Source{File: name, Program: programs[1+i]})
	}
	p := &r.plan
	if p.facts, err = r.facts(ctx, sources, programs[len(sources):]); err != nil && !errors.Is(err, outline.ErrTooIntricate) {
		return err
	} else if err != nil && r.screen != nil {
		p.deny(Error{Rule: "size", Message: err.Error() + ": pass data as a file, not as code"})
	}
	// No input can stand in for an installed module.
	p.facts.Local = slices.DeleteFunc(r.inputs.modules(), func(name string) bool { return offers(r.container.expected, name) })
	p.read = true
	r.check(p.facts)
	return nil
}

// check denies the run if the screen refuses the facts.
func (r *run) check(facts policy.Facts) {
	if r.screen == nil {
		return
	} else if d := r.screen.Check(facts); d != nil {
		r.plan.deny(Error{Rule: d.Rule, Message: d.Message, Line: d.Use.Line, File: d.Use.File})
	}
}

// route looks for Docker only if that can make a difference.
func (r *run) route(ctx context.Context) {
	ctx, span := r.signals.stage(ctx, "route", "")
	defer span.End()
	p := &r.plan
	c := policy.Case{Facts: p.facts, User: r.User, Engine: r.Engine, InputBytes: r.inputs.bytes, Wasm: r.offer, GVisor: r.container.expected}
	c.Data = r.numeric.offerFor(p.facts.Imports)
	route := r.router.Route(c)
	if route.Wants != nil {
		_, c.GVisor, p.lack = r.container.get(ctx)
		c.Available = p.lack == nil
		route = r.router.Route(c)
	}
	p.engine, p.fixed, p.route.Reason, p.unmet = route.Engine, route.Fixed, route.Reason, route.Wants
	p.data = route.Data
	switch {
	case route.Denied:
		p.deny(Error{Rule: "engine", Message: route.Reason + ": leave the engine to the router, or do without the module"})
	case route.Engine == "" && route.Wants.Name == "":
		p.unavailable(route.Reason, 0, p.lack, "")
	case route.Engine == "":
		p.unavailable("the code "+route.Reason, route.Wants.Line, p.lack, r.instead(route.Wants.Name))
	}
}
