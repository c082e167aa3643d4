package wasm

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/mayfly-sandbox/mayfly/engines"
)

// preloadNeeds has the name of each set of libraries that can be preloaded, and a module that a runtime must have
// for it. The runner prepares a set in the module of that name in mayfly._warm.
var preloadNeeds = map[string]string{"charts": "matplotlib", "reports": "plotly", "models": "sklearn"}

// leastHeadroom is how much of a job's memory a preloaded snapshot must leave to the code. A job with less starts from
// the engine's own snapshot, and imports only the libraries that it uses.
const leastHeadroom = 32 << 20

// Preload returns an engine whose jobs start from a second snapshot, in which a set of libraries has been imported
// and used. The set "charts" is matplotlib and seaborn, and "reports" is plotly and the libraries for Office's files.
// The set "models" is the libraries that fit models, such as scikit-learn, with those for charts. Code that uses them
// starts sooner there, and gives the same result. If the runtime lacks the libraries, the jobs start from this engine's
// own snapshot.
//
// The two engines share their compiled code, and closing this one closes both. As with [New], the first time takes
// seconds, and the result is cached.
func (e *Engine) Preload(ctx context.Context, libraries string) (engines.Engine, error) {
	start, err := e.snapshotFor(ctx, libraries)
	if err != nil {
		return nil, err
	}
	return preloaded{Engine: e, start: start}, nil
}

// snapshotFor returns the engine's own snapshot if the runtime lacks the libraries.
func (e *Engine) snapshotFor(ctx context.Context, libraries string) (*snapshot, error) {
	module, known := preloadNeeds[libraries]
	if !known {
		return nil, fmt.Errorf("there is no set of libraries named %q: choose charts, reports or models", libraries)
	}
	if !slices.Contains(e.info.Modules, module) {
		return e.snapshot, nil
	}

	// This counts as a run, so that Close ends it and waits for it.
	var start *snapshot
	_, err := e.life.Run(ctx, engines.Job{}, func(ctx context.Context, _ engines.Job) (_ engines.Outcome, err error) {
		start, err = e.preloadedSnapshot(ctx, libraries)
		return engines.Outcome{}, err
	})
	if err != nil {
		return nil, fmt.Errorf("preloading the libraries for %s: %w", libraries, err)
	}
	return start, nil
}

// preloadedSnapshot takes the snapshot from the engine or from the cache, or else makes it.
func (e *Engine) preloadedSnapshot(ctx context.Context, libraries string) (*snapshot, error) {
	e.preloading.Lock()
	defer e.preloading.Unlock()
	if start, ok := e.preloads[libraries]; ok {
		return start, nil
	}

	cache := e.cacheDir.forPreload(libraries)
	start, _ := cache.load()
	if start == nil {
		image, err := e.bootFurther(ctx, libraries)
		if err != nil {
			return nil, err
		}
		start = newSnapshot(e.snapshot.start, image)
		cache.save(start, e.info)
	}
	e.preloads[libraries] = start
	return start, nil
}

// bootFurther has a copy of the engine's snapshot prepare the libraries, and returns its memory as boot does. No code
// runs there but the runner's.
func (e *Engine) bootFurther(ctx context.Context, libraries string) ([]byte, error) {
	if err := e.regainCode(ctx); err != nil {
		return nil, err
	}
	box, err := e.takeSandbox(e.snapshot, int(bootLimits.Memory))
	if err != nil {
		return nil, err
	}
	defer box.discard()
	var stderr strings.Builder
	job := engines.Job{Limits: bootLimits, Options: map[string]string{"preload": libraries}, Stderr: &stderr}
	g, err := e.newGuest(ctx, job, box)
	if err != nil {
		return nil, err
	}

	failed, err := g.call("mayfly_enter")
	if err != nil || failed != 0 {
		return nil, errors.Join(fmt.Errorf("python did not import them: %s", &stderr), err)
	}
	return bytes.Clone(box.memory.reserved[e.snapshot.start:box.memory.size]), nil
}

// preloaded is an engine's jobs, started from another of its snapshots.
type preloaded struct {
	*Engine
	start *snapshot
}

func (p preloaded) Run(ctx context.Context, job engines.Job) (engines.Outcome, error) {
	if job.Limits.Memory < int64(p.start.size)+leastHeadroom {
		return p.Engine.Run(ctx, job)
	}
	return p.runFrom(ctx, p.start, job)
}

// Close does nothing, since the snapshot belongs to the engine.
func (preloaded) Close() error { return nil }
