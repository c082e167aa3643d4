// Package gvisor runs Python in Docker containers under gVisor, one for each job.
//
// A container has no network, no capabilities and nothing writable but sized tmpfs.
// It is given its job on stdin, and removed when the job ends. The engine refuses to
// start without the runsc runtime: it never falls back to another. And each container
// must show from inside that its kernel is gVisor, before it is sent any code or input.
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
	Host  string // of Docker; empty means DOCKER_HOST, or else the current Docker context
	Image string // "mayfly-python"
	Dir   string // for staging inputs and for caches; empty means the user's cache folder

	CPUs         int           // for each container; 1
	Threads      int           // that the code may have besides its processes; 128
	StartTimeout time.Duration // for a container, apart from the job's own time; a minute

	// StreamInputs sends inputs over the connection to Docker instead of mounting
	// them. The engine also does so by itself once it finds that Docker cannot see Dir.
	StreamInputs bool

	// Pool containers are kept started, with the image's libraries imported, for jobs with
	// PoolLimits' memory, processes and written bytes, and at most its time.
	Pool       int
	PoolLimits engines.Limits

	// Restore starts containers from a checkpoint, if Docker allows it, for jobs with PoolLimits'
	// processes and written bytes. See [Engine.Checkpoint]. Such containers share Python's hash secret.
	Restore bool

	// FirstJob, if set, is what the first job is expected to be. New starts a container that suits its limits, code
	// and options, and sends it none of them. If the first job turns out to need another, it gets another.
	FirstJob *engines.Job

	Logger *slog.Logger // nil discards
}

func (o Options) withDefaults() Options {
	o.Image = cmp.Or(o.Image, "mayfly-python")
	o.CPUs = cmp.Or(o.CPUs, 1)
	o.Threads = cmp.Or(o.Threads, 128)
	o.StartTimeout = cmp.Or(o.StartTimeout, time.Minute)
	o.Logger = cmp.Or(o.Logger, slog.New(slog.DiscardHandler))
	return o
}

// An Engine is an [engines.Engine].
type Engine struct {
	options  Options
	daemon   *docker.Daemon
	image    string // by its id, so that what was inventoried is what runs
	watchDir string // empty if attempts at the network cannot be seen
	info     engines.Info
	streams  atomic.Bool   // inputs are streamed, and not mounted
	running  atomic.Int32  // how many jobs there are
	pool     *pool         // may be nil
	unreaped chan struct{} // a container could not be removed

	headStart atomic.Pointer[headStart] // nil once the first job has come
	restoring restoring

	// Only tests change these.
	runtime   string
	killDelay time.Duration

	life       *lifetime.Lifetime
	background sync.WaitGroup
}

// New connects to Docker. If it fails with [engines.ErrUnavailable], the error says what to do.
func New(ctx context.Context, options Options) (*Engine, error) {
	options = options.withDefaults()
	daemon, err := docker.Connect(ctx, options.Host)
	if err != nil {
		return nil, unavailable(err)
	}
	options.CPUs = min(options.CPUs, daemon.About.NCPU)
	options.Dir, err = cpython.Dir(options.Dir)
	canStage := err == nil && daemon.Local()

	e := &Engine{
		options:   options,
		daemon:    daemon,
		unreaped:  make(chan struct{}, 1),
		restoring: restoring{checked: map[string]*checkpoint{}},
		runtime:   docker.Runtime,
		killDelay: killDelay,
		life:      lifetime.New(),
	}
	e.streams.Store(options.StreamInputs || !canStage)
	if err := e.prepare(ctx); err != nil {
		return nil, errors.Join(unavailable(err), e.Close())
	}
	e.beginHeadStart()
	e.warnIfImageOutdated(ctx)
	e.background.Go(e.keepReaping)
	e.pool = e.startPool()
	return e, nil
}

func (e *Engine) prepare(ctx context.Context) (err error) {
	if err := errors.Join(e.daemon.MissingFeatures()...); err != nil {
		return err
	}
	e.image, err = e.daemon.ImageID(ctx, e.options.Image)
	if err != nil {
		return err
	}
	e.watchDir, err = e.daemon.WatchDir()
	if err != nil {
		e.options.Logger.Warn("attempts at the network will fail unseen, and ban nobody", "cause", err)
	}
	e.restoring.impossible = e.whyNotRestore()
	e.info, err = e.inventory(ctx)
	if err != nil {
		return err
	}
	e.info.Name = "gvisor"
	e.info.Isolation = "a new container under runsc"
	e.info.Threads = true
	e.info.Processes = true
	return nil
}

func (e *Engine) warnIfImageOutdated(ctx context.Context) {
	if e.daemon.ImageOutdated(ctx, e.image) {
		e.options.Logger.Warn(`the image is from another version of mayfly, and may have faults ` +
			`that are corrected in this one: run "mayfly image build"`)
	}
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
	info.Modules = slices.Clone(info.Modules)
	info.Packages = slices.Clone(info.Packages)
	return info
}

// Run implements [engines.Engine].
func (e *Engine) Run(ctx context.Context, job engines.Job) (engines.Outcome, error) {
	return e.life.Run(ctx, job, e.run)
}

func (e *Engine) run(ctx context.Context, job engines.Job) (engines.Outcome, error) {
	e.running.Add(1)
	defer e.running.Add(-1)

	s := newSession(job)
	claimed, err := e.claim(ctx, job)
	switch {
	case err != nil && ctx.Err() != nil:
		return s.frames.Interrupted(ctx)
	case errors.Is(err, errTooSmall):
		return s.frames.Killed(engines.OutOfMemory), nil
	case err != nil:
		return engines.Outcome{}, err
	}
	defer e.background.Go(claimed.destroy)

	s.sandbox = claimed
	outcome, err := s.run(ctx)
	outcome.Egress = claimed.watch.Stop()
	return outcome, err
}

// claim returns a container that has the job's inputs, within the time allowed for a start.
func (e *Engine) claim(ctx context.Context, job engines.Job) (*sandbox, error) {
	if job.Limits.Memory < leastMemory {
		return nil, errTooSmall
	}
	ctx, cancel := context.WithTimeout(ctx, e.options.StartTimeout)
	defer cancel()

	s, err := e.sandboxWithInputs(ctx, job)
	if err == nil {
		return s, nil
	}
	if ctx.Err() != nil {
		err = fmt.Errorf("no container was ready within %v (gvisor.start_timeout)", e.options.StartTimeout)
	}
	return nil, unavailable(err)
}

func (e *Engine) sandboxWithInputs(ctx context.Context, job engines.Job) (s *sandbox, err error) {
	s = e.takeHeadStart(ctx, job)
	if s == nil {
		s = e.pool.take(ctx, job)
	}
	if s == nil {
		s, err = e.startFor(ctx, job)
		if err != nil {
			return nil, err
		}
	}
	err = s.untilDone(ctx, func() error { return s.putInputs(ctx, job.Inputs) })
	if err != nil {
		e.background.Go(s.destroy)
		return nil, err
	}
	return s, nil
}

// startFor starts a container for a job that gets none from the pool.
func (e *Engine) startFor(ctx context.Context, job engines.Job) (*sandbox, error) {
	wait := e.options.StartTimeout + time.Second // The host gives up first.
	o := order{limits: job.Limits, streamedBytes: streamedSize(job.Inputs), wait: wait}
	return e.startRestored(ctx, o, preloadFor(job))
}

// Close implements [engines.Engine]. It returns once its containers are gone.
func (e *Engine) Close() error {
	return e.life.Close(func() error {
		e.background.Wait()
		return e.daemon.Close()
	})
}
