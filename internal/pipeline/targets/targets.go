// Package targets holds the places where code can run, and starts each when it is first needed.
package targets

import (
	"context"
	"errors"
	"slices"

	"github.com/mayfly-sandbox/mayfly/engines"
	"github.com/mayfly-sandbox/mayfly/policy"
)

// A Target is what the router knows of a place before any run, and the source of its engine.
type Target struct {
	policy.Target
	Source
	Preloads []Preload

	// Hint, if set, says how to get the target. It is for code that wanted one of its modules and could not have it.
	Hint func() string
}

// A Source gives a target's engine. It is safe for concurrent use.
//
// A method that has to wait calls beforeWaiting first, on the calling goroutine, so that the run can give up its
// worker. The work goes on in the background, so one run's cancellation does not fail the others.
type Source interface {
	// Check returns what the engine offers, or why it is unavailable. It does as little as it can to find out.
	Check(ctx context.Context, beforeWaiting func()) (engines.Info, error)
	// Start returns the engine. An error that wraps [engines.ErrUnavailable] means that the run must do without.
	Start(ctx context.Context, beforeWaiting func()) (engines.Engine, error)
	// Close closes the engine, if it was started.
	Close() error
}

// A List is a sandbox's targets, cheapest first. The first one parses every run's code, and is always available.
type List []Target

// Descriptions returns what the router knows before any target has been checked.
func (l List) Descriptions() []policy.Target {
	descriptions := make([]policy.Target, len(l))
	for i, target := range l {
		descriptions[i] = target.Target
	}
	return descriptions
}

// Expects reports whether any target is expected to have a top-level module.
func (l List) Expects(module string) bool {
	return slices.ContainsFunc(l, func(t Target) bool { return t.expects(module) })
}

func (t Target) expects(module string) bool {
	_, found := slices.BinarySearch(t.Info.Modules, module)
	return found
}

// Hint returns the hint of the first target that is expected to have a module.
func (l List) Hint(module string) string {
	for _, target := range l {
		if !target.expects(module) {
			continue
		}
		if target.Hint == nil {
			return ""
		}
		return target.Hint()
	}
	return ""
}

// OfEngine returns the targets of one engine.
func (l List) OfEngine(engine string) List {
	return slices.DeleteFunc(slices.Clone(l), func(t Target) bool { return t.Engine != engine })
}

// Engines checks every target, and returns what each available engine offers on all of its targets together.
func (l List) Engines(ctx context.Context) []engines.Info {
	var offers []engines.Info
	position := map[string]int{}
	for _, target := range l {
		info, err := target.Check(ctx, func() {})
		if err != nil {
			continue
		}
		i, seen := position[target.Engine]
		if !seen {
			position[target.Engine] = len(offers)
			offers = append(offers, info)
			continue
		}
		offers[i].Modules = Union(offers[i].Modules, info.Modules)
		offers[i].Packages = Union(offers[i].Packages, info.Packages)
	}
	return offers
}

// Close closes every target.
func (l List) Close() error {
	var errs []error
	for _, target := range l {
		for _, preload := range target.Preloads {
			errs = append(errs, preload.Source.Close())
		}
		errs = append(errs, target.Close())
	}
	return errors.Join(errs...)
}

// Union returns the names in any of the lists, sorted, and each once.
func Union(lists ...[]string) []string {
	all := slices.Concat(lists...)
	slices.Sort(all)
	return slices.Compact(all)
}

// Ready returns the source of an engine that is running already.
func Ready(engine engines.Engine) Source { return ready{engine} }

type ready struct{ engine engines.Engine }

func (r ready) Check(context.Context, func()) (engines.Info, error)   { return r.engine.Info(), nil }
func (r ready) Start(context.Context, func()) (engines.Engine, error) { return r.engine, nil }
func (r ready) Close() error                                          { return r.engine.Close() }

// Absent returns the source of a target that is never available. Closing it closes the engine, unless that is nil.
func Absent(reason error, engine engines.Engine) Source {
	return absent{reason: reason, engine: engine}
}

type absent struct {
	reason error
	engine engines.Engine
}

func (a absent) Check(context.Context, func()) (engines.Info, error)   { return engines.Info{}, a.reason }
func (a absent) Start(context.Context, func()) (engines.Engine, error) { return nil, a.reason }

func (a absent) Close() error {
	if a.engine == nil {
		return nil
	}
	return a.engine.Close()
}
