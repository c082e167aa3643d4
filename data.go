package mayfly

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/mayfly-sandbox/mayfly/engines"
	"github.com/mayfly-sandbox/mayfly/engines/wasm"
	"github.com/mayfly-sandbox/mayfly/internal/guest/wheels"
	"github.com/mayfly-sandbox/mayfly/internal/wasm/cpython"
	"github.com/mayfly-sandbox/mayfly/policy"
)

// dataModules are what the data runtime adds. Routing must know before it is loaded.
var dataModules = []string{"numpy", "pandas"}

// abortedCode is the exit code of a guest that trapped.
const abortedCode = 134

// A dataEngine starts the wasm engine on the data runtime when it is first wanted.
type dataEngine struct {
	dir      string
	packages wheels.Set
	expected engines.Info
	broken   atomic.Bool // it is there, and did not start

	open  context.Context
	shut  context.CancelFunc
	start sync.Once
	done  chan struct{} // closed once engine and err are set

	engine engines.Engine
	err    error
}

func newDataEngine(config Config, small engines.Info, packages wheels.Set) *dataEngine {
	d := &dataEngine{expected: small, packages: packages, done: make(chan struct{})}
	d.dir, _ = cpython.Dir(config.Runtime.Dir) // with no folder, only an embedded one is present
	d.expected.Modules = slices.Sorted(slices.Values(slices.Concat(small.Modules, dataModules)))
	d.expected.Packages = slices.Sorted(slices.Values(slices.Concat(small.Packages, dataModules)))
	d.open, d.shut = context.WithCancel(context.Background())
	return d
}

// present looks each time, so that a server notices "mayfly setup --data".
func (d *dataEngine) present() bool { return !d.broken.Load() && cpython.Data.Present(d.dir) }

// widen returns all that wasm offers, given what its small runtime does.
func (d *dataEngine) widen(small engines.Info) engines.Info {
	if d.present() {
		small.Modules, small.Packages = slices.Clone(d.expected.Modules), slices.Clone(d.expected.Packages)
	}
	return small
}

// offerFor returns its offer, or none if it is absent or no import has a use for it.
func (d *dataEngine) offerFor(imports []policy.Use) engines.Info {
	wanted := slices.ContainsFunc(imports, func(use policy.Use) bool {
		module, _, _ := strings.Cut(use.Name, ".")
		return slices.Contains(dataModules, module)
	})
	if wanted && d.present() {
		return d.expected
	}
	return engines.Info{}
}

// get loads the engine in the background, so that one run's cancellation does not fail the rest.
func (d *dataEngine) get(ctx context.Context) (engines.Engine, error) {
	d.start.Do(func() {
		go func() {
			defer close(d.done)
			engine, err := wasm.New(d.open, wasm.Options{Dir: d.dir, Data: true})
			switch d.err = err; {
			case err == nil:
				d.engine = d.packages.AddTo(engine)
			case d.open.Err() != nil:
				d.err = ErrClosed
			default:
				slog.Warn(`doing without the data runtime: run "mayfly setup --data", and restart`, "error", err)
				d.broken.Store(true)
			}
		}()
	})
	select {
	case <-d.done:
		return d.engine, d.err
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func (d *dataEngine) close() error {
	d.shut()
	d.start.Do(func() { d.err = ErrClosed; close(d.done) })
	if <-d.done; d.engine == nil {
		return nil
	}
	return d.engine.Close()
}

// runWithData runs code that has been screened in a new instance, of the data runtime.
func (r *run) runWithData(ctx context.Context) (engines.Outcome, error) {
	p := &r.plan
	if p.route.Escalated {
		r.output.restart(r.sanitizer.Text(p.route.Reason))
	}
	engine, err := r.numeric.get(ctx)
	switch {
	case errors.Is(err, context.DeadlineExceeded):
		return engines.Outcome{Status: engines.Timeout, ExitCode: 137}, nil
	case err != nil && r.numeric.broken.Load():
		escalated := p.route.Escalated
		r.route(ctx) // now as if there were no data runtime
		if p.route.Escalated = escalated; p.engine != EngineWasm {
			return engines.Outcome{}, nil
		}
		return r.attempt(ctx, r.wasm)
	case err != nil:
		return engines.Outcome{}, err
	}
	outcome, err := r.attempt(ctx, engine)
	if why := r.outgrew(outcome); err == nil && why != "" && !p.fixed {
		if _, _, lack := r.container.get(ctx); lack == nil {
			p.engine, p.route = EngineGVisor, Route{Reason: why, Escalated: true}
		}
	}
	return outcome, err
}

// outgrew says why the outcome may be the data runtime's doing and not the code's, if it may.
func (r *run) outgrew(outcome engines.Outcome) string {
	switch {
	case outcome.Status == engines.Failed && outcome.ExitCode == abortedCode:
		return "the data runtime trapped"
	case outcome.Status == engines.OutOfMemory && r.bounds.Memory > r.offer.MaxMemory:
		return "the code needs more memory than wasm can address"
	}
	return ""
}
