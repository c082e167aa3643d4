// Package gvisor runs Python in Docker containers under gVisor, one for each job.
//
// A container has no network, no capabilities and nothing writable but sized tmpfs.
// It is given its job on stdin, and removed when the job ends. The engine refuses to
// start without the runsc runtime: it never falls back to another.
package gvisor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/mayfly-sandbox/mayfly/engines"
	"github.com/mayfly-sandbox/mayfly/internal/container/docker"
	"github.com/mayfly-sandbox/mayfly/internal/guest/lifetime"
	"github.com/mayfly-sandbox/mayfly/internal/wasm/cpython"
)

// Options configure an [Engine]. The zero value of each is a sound default.
type Options struct {
	Host  string // of Docker; empty means DOCKER_HOST, or else Docker's own default
	Image string // "mayfly-python"
	Dir   string // for staging inputs and for caches; empty means the user's cache folder

	CPUs         int           // for each container; 1
	Threads      int           // that the code may have besides its processes; 128
	StartTimeout time.Duration // for a container, apart from the job's own time; a minute

	// StreamInputs sends inputs over the connection to Docker instead of mounting
	// them. The engine also does so by itself once it finds that Docker cannot see Dir.
	StreamInputs bool

	// Pool containers are kept started, with pandas imported, for jobs with PoolLimits'
	// memory, processes and written bytes, and at most its time.
	Pool       int
	PoolLimits engines.Limits

	Logger *slog.Logger // nil discards
}

// An Engine is an [engines.Engine].
type Engine struct {
	options  Options
	daemon   *docker.Daemon
	image    string // by its id, so that what was inventoried is what runs
	watchDir string // empty if attempts at the network cannot be seen
	info     engines.Info
	streams  atomic.Bool
	pool     *pool
	unreaped chan struct{} // a container could not be removed

	killDelay time.Duration

	life       *lifetime.Lifetime
	background sync.WaitGroup
}

// New connects to Docker. If it fails with [engines.ErrUnavailable], the error says what to do.
func New(ctx context.Context, options Options) (*Engine, error) {
	o := options
	o.Image, o.CPUs, o.Threads = cmp.Or(o.Image, "mayfly-python"), cmp.Or(o.CPUs, 1), cmp.Or(o.Threads, 128)
	o.StartTimeout, o.Logger = cmp.Or(o.StartTimeout, time.Minute), cmp.Or(o.Logger, slog.New(slog.DiscardHandler))
	daemon, err := docker.Connect(ctx, o.Host)
	if err != nil {
		return nil, unavailable(err)
	}
	o.CPUs = min(o.CPUs, daemon.About.NCPU)
	o.Dir, err = cpython.Dir(o.Dir)
	e := &Engine{options: o, daemon: daemon, unreaped: make(chan struct{}, 1), killDelay: killDelay}
	e.streams.Store(o.StreamInputs || !daemon.Local() || err != nil)
	e.life = lifetime.New()
	if err := e.prepare(ctx); err != nil {
		return nil, errors.Join(unavailable(err), e.Close())
	}
	e.background.Go(e.keepReaping)
	e.pool = e.startPool()
	return e, nil
}

func (e *Engine) prepare(ctx context.Context) (err error) {
	if err := errors.Join(e.daemon.Lacks()...); err != nil {
		return err
	}
	if e.image, err = e.daemon.ImageID(ctx, e.options.Image); err != nil {
		return err
	}
	if e.watchDir, err = e.daemon.WatchDir(); err != nil {
		e.options.Logger.Warn("attempts at the network will fail unseen, and ban nobody", "cause", err)
	}
	e.info, err = e.inventory(ctx)
	e.info.Name, e.info.Isolation, e.info.Threads, e.info.Processes = "gvisor", "a new container under runsc", true, true
	return err
}

func unavailable(cause error) error {
	if errors.Is(cause, engines.ErrUnavailable) {
		return cause
	}
	return fmt.Errorf("gvisor %w: %w", engines.ErrUnavailable, cause)
}

// Info implements [engines.Engine].
func (e *Engine) Info() engines.Info {
	info := e.info
	info.Modules, info.Packages = slices.Clone(info.Modules), slices.Clone(info.Packages)
	return info
}

// Run implements [engines.Engine].
func (e *Engine) Run(ctx context.Context, job engines.Job) (engines.Outcome, error) {
	return e.life.Run(ctx, job, e.run)
}

func (e *Engine) run(ctx context.Context, job engines.Job) (outcome engines.Outcome, err error) {
	s := newSession(job)
	if s.box, err = e.claim(ctx, job); err == nil {
		outcome, err = s.run(ctx)
		outcome.Egress = s.watch.Stop()
		e.background.Go(s.destroy)
	} else if ctx.Err() != nil {
		outcome, err = s.frames.Interrupted(ctx)
	} else if errors.Is(err, errTooSmall) {
		outcome, err = s.frames.Killed(engines.OutOfMemory), nil
	}
	return outcome, err
}

// Close implements [engines.Engine]. It returns once its containers are gone.
func (e *Engine) Close() error {
	return e.life.Close(func() error {
		e.background.Wait()
		return e.daemon.Close()
	})
}
