package targets

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/mayfly-sandbox/mayfly/engines"
)

// A Runtime is the source of an optional runtime of the wasm engine. It is loaded once, by the first run that needs
// it. If that fails, the sandbox does without it from then on.
type Runtime struct {
	name  string
	offer OfferFunc
	load  StartFunc

	open   context.Context
	cancel context.CancelFunc

	mutex   sync.Mutex
	loading *startup     // nil until a run needs the runtime
	loaded  engines.Info // what it offered then
}

// An OfferFunc returns what a runtime would offer if it were loaded now, and whether it is installed.
type OfferFunc func() (info engines.Info, installed bool)

// NewRuntime returns a source for a runtime. Until that is loaded it calls offer each time that it is checked, so
// that a server notices a runtime that was set up after it started.
func NewRuntime(name string, offer OfferFunc, load StartFunc) *Runtime {
	open, cancel := context.WithCancel(context.Background())
	return &Runtime{name: name, offer: offer, load: load, open: open, cancel: cancel}
}

// Check does not load the runtime.
func (r *Runtime) Check(context.Context, func()) (engines.Info, error) {
	loading := r.current()
	if loading != nil && loading.isDone() {
		return r.loaded, loading.err
	}
	info, installed := r.offer()
	if !installed {
		return info, fmt.Errorf("%s %w: it has not been set up", r.name, engines.ErrUnavailable)
	}
	return info, nil
}

// Start loads the runtime, unless it has been loaded.
func (r *Runtime) Start(ctx context.Context, beforeWaiting func()) (engines.Engine, error) {
	r.mutex.Lock()
	if r.loading == nil {
		r.loaded, _ = r.offer()
		r.loading = beginStartup(r.open, r.loadOrExplain)
	}
	loading := r.loading
	r.mutex.Unlock()

	if err := loading.wait(ctx, beforeWaiting); err != nil {
		return nil, err
	}
	return loading.engine, nil
}

func (r *Runtime) loadOrExplain(ctx context.Context) (engines.Engine, error) {
	engine, err := r.load(ctx)
	if err != nil && !errors.Is(err, engines.ErrUnavailable) {
		return nil, fmt.Errorf("%s %w: %w", r.name, engines.ErrUnavailable, err)
	}
	return engine, err
}

func (r *Runtime) current() *startup {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	return r.loading
}

// Close ends a load in progress.
func (r *Runtime) Close() error {
	r.cancel()
	loading := r.current()
	if loading == nil {
		return nil
	}
	return loading.closeEngine()
}
