package mayfly

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/mayfly-sandbox/mayfly/engines"
	"github.com/mayfly-sandbox/mayfly/engines/gvisor"
	"github.com/mayfly-sandbox/mayfly/internal/container/docker"
	"github.com/mayfly-sandbox/mayfly/internal/guest/wheels"
)

const (
	// retryAfter is how long it is taken for granted that Docker is still not there, and
	// that a cluster's workers are as they were.
	retryAfter = 2 * time.Second
	// trustFor is how long the workers' last answer serves while they are asked again.
	trustFor = time.Minute
	// maxTries is how many workers one run may be lost with.
	maxTries = 3
)

// nativeLibrary is the part of the standard library that only a container has.
var nativeLibrary = strings.Fields("_ctypes _multiprocessing _posixsubprocess _ssl ctypes fcntl grp mmap pty pwd resource ssl termios tty")

// A containerEngine starts the gvisor engine when it is first wanted.
type containerEngine struct {
	connect  func(context.Context) (engines.Engine, error)
	workers  engines.Remote // nil unless the containers are a cluster's
	packages wheels.Set
	expected engines.Info // what it would offer

	open             context.Context
	shut             context.CancelFunc
	mutex            sync.Mutex
	previous, latest *connection
}

// A connection is an attempt to start the engine. Its fields are set when it is done.
type connection struct {
	done   chan struct{}
	ended  time.Time
	engine engines.Engine
	offer  engines.Info
	err    error
}

func newContainerEngine(config Config, wasm engines.Info, packages wheels.Set, workers engines.Remote) *containerEngine {
	c := &containerEngine{workers: workers, packages: packages, expected: engines.Info{Threads: true, Processes: true}}
	c.expected.Modules = slices.Sorted(slices.Values(slices.Concat(wasm.Modules, nativeLibrary, docker.RecipeModules())))
	c.open, c.shut = context.WithCancel(context.Background())
	c.connect = func(ctx context.Context) (engines.Engine, error) {
		if config.Router.Forbid == EngineGVisor {
			return nil, fmt.Errorf("gvisor %w: router.forbid rules it out", engines.ErrUnavailable)
		} else if workers != nil {
			return workers, workers.Find(ctx)
		}
		return NewContainerEngine(ctx, config)
	}
	return c
}

// NewContainerEngine starts the gvisor engine that the settings describe, by itself: it
// screens, sanitizes and records nothing. It is what "mayfly worker" offers.
func NewContainerEngine(ctx context.Context, config Config) (engines.Engine, error) {
	g := config.GVisor
	engine, err := gvisor.New(ctx, gvisor.Options{
		Host: g.Host, Image: g.Image, Dir: config.Runtime.Dir, CPUs: g.CPUs, Threads: g.Threads, StartTimeout: g.StartTimeout,
		StreamInputs: g.StreamInputs, Pool: g.Pool, PoolLimits: config.Limits.engine(), Logger: slog.Default(),
	})
	if err != nil {
		return nil, err
	}
	return engine, nil
}

// get returns the engine and its offer, or else what it would offer and why it does not.
func (c *containerEngine) get(ctx context.Context) (engines.Engine, engines.Info, error) {
	attempt := c.attempt()
	select {
	case <-attempt.done:
	case <-ctx.Done():
		return nil, c.expected, ctx.Err()
	}
	if attempt.err != nil {
		return nil, c.expected, attempt.err
	}
	return attempt.engine, attempt.offer, nil
}

func (c *containerEngine) attempt() *connection {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if a := c.latest; a == nil || a.over() && c.outdated(a) {
		c.previous, c.latest = a, c.start()
	}
	if a := c.previous; a != nil && a.err == nil && time.Since(a.ended) < trustFor && !c.latest.over() {
		return a
	}
	return c.latest
}

// outdated does not keep a cluster's failure, since asking again costs little.
func (c *containerEngine) outdated(a *connection) bool {
	old := time.Since(a.ended) >= retryAfter
	if c.workers != nil {
		return old || a.err != nil
	}
	return old && a.err != nil
}

func (a *connection) over() bool {
	select {
	case <-a.done:
		return true
	default:
		return false
	}
}

func (c *containerEngine) start() *connection {
	a := &connection{done: make(chan struct{})}
	go func() {
		defer close(a.done)
		if a.err = ErrClosed; c.open.Err() == nil {
			a.engine, a.err = c.connect(c.open)
		}
		if a.ended = time.Now(); a.err == nil {
			a.engine = c.packages.AddTo(a.engine)
			a.offer = a.engine.Info()
		}
	}()
	return a
}

func (c *containerEngine) close() error {
	c.shut()
	c.mutex.Lock()
	a := c.latest
	c.mutex.Unlock()
	if c.workers != nil {
		return c.workers.Close()
	} else if a == nil {
		return nil
	}
	if <-a.done; a.err != nil {
		return nil //nolint:nilerr // an engine that never started has nothing to close
	}
	return a.engine.Close()
}

// runInContainer gives an escalated run what is left of its time.
func (r *run) runInContainer(ctx context.Context) (engines.Outcome, error) {
	ctx, span := r.signals.stage(ctx, "run", EngineGVisor)
	defer span.End()
	if err := r.toContainer(ctx); errors.Is(err, ErrBusy) {
		r.plan.unavailable("the code needs a container", 0, err, "")
		return engines.Outcome{}, nil
	} else if err != nil {
		return engines.Outcome{}, err
	}
	if r.plan.route.Escalated {
		r.output.restart(r.sanitizer.Text(r.plan.route.Reason))
	}
	if r.spent >= r.bounds.Time {
		return engines.Outcome{Status: engines.Timeout, ExitCode: 137}, nil
	}
	outcome, err := r.tryContainer(ctx)
	for range maxTries - 1 {
		lost, ok := errors.AsType[*engines.LostError](err)
		if !ok || r.spent+lost.After >= r.bounds.Time {
			break
		}
		slog.WarnContext(ctx, "a run is tried again", "run", r.id, "cause", err)
		span.AddEvent("retry")
		r.output.restart("the run lost its worker")
		r.spent, r.csv = r.spent+lost.After, nil
		outcome, err = r.tryContainer(ctx)
	}
	if errors.Is(err, engines.ErrUnavailable) {
		r.plan.unavailable(r.plan.route.Reason, 0, err, "")
		return engines.Outcome{}, nil
	}
	return outcome, r.checkStdin(err)
}

func (r *run) tryContainer(ctx context.Context) (engines.Outcome, error) {
	engine, _, err := r.container.get(ctx)
	if err != nil {
		return engines.Outcome{}, err
	}
	job := r.job()
	job.Limits.Time, job.Ask = job.Limits.Time-r.spent, r.answer
	outcome, err := engine.Run(ctx, job)
	r.egress = append(r.egress, outcome.Egress...)
	return outcome, err
}

func (r *run) toContainer(ctx context.Context) error {
	if r.Slot == nil {
		return nil
	}
	return r.Slot.Acquire(ctx, EngineGVisor)
}
