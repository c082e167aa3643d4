package isolation

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"

	"github.com/mayfly-sandbox/mayfly/engines"
	"github.com/mayfly-sandbox/mayfly/engines/wasm"
	"github.com/mayfly-sandbox/mayfly/internal/guest"
	"github.com/mayfly-sandbox/mayfly/internal/guest/frame"
	"github.com/mayfly-sandbox/mayfly/internal/guest/lifetime"
	"github.com/mayfly-sandbox/mayfly/internal/isolation/link"
)

// ErrCannotStart is the cause of an error when there can be no child.
var ErrCannotStart = errors.New("wasm cannot run in a jailed process")

// An Engine is an [engines.Engine] that runs one runtime's jobs in the pool's children.
type Engine struct {
	pool      *Pool
	template  *wasm.Template
	runtime   string
	childName string // a test may have another kind of child
	missing   []string
	life      *lifetime.Lifetime
}

// Load prepares a runtime as [wasm.New] does, and waits for its first child.
func (p *Pool) Load(ctx context.Context, options wasm.Options) (*Engine, error) {
	return p.load(ctx, options, link.ChildName)
}

func (p *Pool) load(ctx context.Context, options wasm.Options, childName string) (*Engine, error) {
	if runtime.GOOS != "linux" {
		return nil, fmt.Errorf("%w: that needs Linux's seccomp and Landlock", ErrCannotStart)
	}
	template, err := wasm.NewTemplate(ctx, options)
	if errors.Is(err, errors.ErrUnsupported) {
		return nil, fmt.Errorf("%w: %w", ErrCannotStart, err)
	}
	if err != nil {
		return nil, err
	}
	e := &Engine{
		pool:      p,
		template:  template,
		runtime:   template.Shared().Runtime,
		childName: childName,
		life:      lifetime.New(),
	}
	if err := e.awaitSpare(ctx); err != nil {
		return nil, errors.Join(err, e.Close())
	}
	return e, nil
}

func (e *Engine) awaitSpare(ctx context.Context) (err error) {
	for range startAttempts {
		e.pool.mutex.Lock()
		spare := e.pool.spare(e)
		e.pool.mutex.Unlock()

		err = spare.awaitReady(ctx)
		if err == nil {
			e.missing = spare.missing
			return nil
		}
		if ctx.Err() != nil || errors.Is(err, errIncomplete) {
			return err
		}
	}
	return err
}

// recompile is for a child that did not find its code. Its error is that child's.
func (e *Engine) recompile() error {
	logger := e.pool.options.Logger
	logger.Warn("compiling a runtime again, since its code has gone from runtime.dir", "runtime", e.runtime)
	if err := e.template.Recompile(e.life.Open); err != nil {
		return fmt.Errorf("%w: %w", ErrCannotStart, err)
	}
	return fmt.Errorf("%w: %w", ErrCannotStart, wasm.ErrNoCode)
}

// Missing names the kernel's mechanisms that the children's jail is without.
func (e *Engine) Missing() []string { return slices.Clone(e.missing) }

// Info implements [engines.Engine].
func (e *Engine) Info() engines.Info {
	info := e.template.Shared().Info
	info.Modules = slices.Clone(info.Modules)
	info.Packages = slices.Clone(info.Packages)
	info.Isolation += ", in a jailed process"
	if len(e.missing) > 0 {
		info.Isolation += " whose jail is not whole"
	}
	return info
}

// Run implements [engines.Engine]. If the job's child dies, the outcome is Lost.
func (e *Engine) Run(ctx context.Context, job engines.Job) (engines.Outcome, error) {
	return e.runFrom(ctx, preload{}, job)
}

func (e *Engine) runFrom(ctx context.Context, start preload, job engines.Job) (engines.Outcome, error) {
	return e.life.Run(ctx, job, func(ctx context.Context, job engines.Job) (engines.Outcome, error) {
		c, err := e.newCall(ctx, job)
		if err != nil && ctx.Err() != nil {
			return frame.NewCollector(job).Interrupted(ctx)
		}
		if err != nil {
			return engines.Outcome{}, err
		}
		defer c.close()

		// Waiting for a child is no part of the code's time.
		ctx, cancel := job.WithTimeLimit(ctx)
		defer cancel()
		outcome, err := c.run(ctx, start)
		if errors.Is(err, guest.ErrLost) {
			return frame.Lost(err), nil
		}
		return outcome, err
	})
}

// Close implements [engines.Engine].
func (e *Engine) Close() error {
	return e.life.Close(func() error {
		e.pool.endAll(e)
		return e.template.Close()
	})
}

// A preload is a further snapshot. The zero value stands for the runtime's own.
type preload struct {
	libraries string
	snapshot  wasm.SharedSnapshot
}

// Preload is as for [wasm.Engine].
func (e *Engine) Preload(ctx context.Context, libraries string) (engines.Engine, error) {
	snapshot, err := e.template.Preload(ctx, libraries)
	if err != nil {
		return nil, err
	}
	return preloaded{Engine: e, start: preload{libraries: libraries, snapshot: snapshot}}, nil
}

// preloaded is an engine's jobs, started from another of its snapshots.
type preloaded struct {
	*Engine
	start preload
}

func (p preloaded) Run(ctx context.Context, job engines.Job) (engines.Outcome, error) {
	return p.runFrom(ctx, p.start, job)
}

// Close does nothing, since the snapshot belongs to the engine.
func (preloaded) Close() error { return nil }
