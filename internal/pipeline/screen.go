package pipeline

import (
	"context"
	"errors"
	"slices"

	"github.com/mayfly-sandbox/mayfly/internal/guest/frame"
	"github.com/mayfly-sandbox/mayfly/internal/guest/outline"
	"github.com/mayfly-sandbox/mayfly/policy"
)

// screen answers a guest that has parsed the code, and run none of it. If it is let go on, it runs the very tree that
// it has outlined, so the screen and the interpreter cannot read the code differently.
func (c *conversation) screen(ctx context.Context, outlines []byte) ([]byte, error) {
	facts, err := c.pipeline.readFacts(ctx, c.run, outlines)
	event := policy.Event{Kind: policy.Outlined}
	if errors.Is(err, outline.ErrTooIntricate) {
		event = policy.Event{Kind: policy.TooIntricate, Cause: err}
	} else if err != nil {
		return nil, err
	}

	// No input can stand in for an installed module.
	facts.Local = slices.DeleteFunc(c.run.inputs.modules(), c.pipeline.Targets.Expects)
	c.plan.facts = facts
	return nil, c.report(ctx, event)
}

// readFacts takes the outlines of the code, of each .py input, and of each definition that a notebook might revive.
func (p *Pipeline) readFacts(ctx context.Context, r *run, outlines []byte) (policy.Facts, error) {
	ctx, span := p.signals.stage(ctx, "screen")
	defer span.End()

	files := append([]string{""}, r.inputs.scripts...)
	var definitions []string
	if r.step != nil {
		definitions = r.step.definitions
	}
	programs, err := frame.Unpack(outlines, len(files)+len(definitions))
	if err != nil {
		return policy.Facts{}, err
	}

	sources := make([]outline.Source, len(files))
	for i, file := range files {
		sources[i] = outline.Source{File: file, Program: programs[i]}
	}
	if r.step == nil {
		return outline.Read(ctx, sources)
	}

	candidates := make(map[string][]byte, len(definitions))
	for i, name := range definitions {
		candidates[name] = programs[len(files)+i]
	}
	r.step.Prepare(r.inputs.names(), p.Targets.Expects, r.limits.Memory)
	return r.step.Resolve(ctx, r.request.Code, sources, candidates)
}
