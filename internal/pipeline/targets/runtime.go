package targets

import (
	"context"
	"fmt"
	"sync"

	"github.com/mayfly-sandbox/mayfly/engines"
)

// A Runtime is the source of an optional runtime of the wasm engine. It is loaded once, by the first run that needs
// it. If that fails, the sandbox does without it from then on.
type Runtime struct {
	name      string
	info      engines.Info
	installed func() bool
	load      StartFunc

	open   context.Context
	cancel context.CancelFunc

	mutex   sync.Mutex
	loading *startup // nil until a run needs the runtime
}

// NewRuntime returns a source for a runtime that offers info. It calls installed each time that it is checked, so
// that a server notices a runtime that was set up after it started.
func NewRuntime(name string, info engines.Info, installed func() bool, load StartFunc) *Runtime {
	open, cancel := context.WithCancel(context.Background())
	return &Runtime{name: name, info: info, installed: installed, load: load, open: open, cancel: cancel}
}

// Check does not load the runtime.
func (r *Runtime) Check(context.Context, func()) (engines.Info, error) {
	loading := r.current()
	if loading != nil && loading.isDone() {
		return r.info, loading.err
	}
	if !r.installed() {
		return r.info, fmt.Errorf("%s %w: it has not been set up", r.name, engines.ErrUnavailable)
	}
	return r.info, nil
}

// Start loads the runtime, unless it has been loaded.
func (r *Runtime) Start(ctx context.Context, beforeWaiting func()) (engines.Engine, error) {
	r.mutex.Lock()
	if r.loading == nil {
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
	if err != nil {
		return nil, fmt.Errorf("%s %w: %w", r.name, engines.ErrUnavailable, err)
	}
	return engine, nil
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
