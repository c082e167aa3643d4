package cluster

import (
	"context"
	"errors"
	"fmt"
	"os"
	"runtime"
	"time"

	"github.com/mayfly-sandbox/mayfly"
	"github.com/mayfly-sandbox/mayfly/engines"
	"github.com/mayfly-sandbox/mayfly/internal/cluster/remote"
	"github.com/mayfly-sandbox/mayfly/internal/container/docker"
	"github.com/mayfly-sandbox/mayfly/internal/wasm/cpython"
)

// dockerCheckTimeout is how long Docker may take to answer before it counts as being down.
const dockerCheckTimeout = 10 * time.Second

// A Worker offers an engine to the cluster's servers. It screens, sanitizes and records nothing: they do that.
type Worker struct {
	remote *remote.Worker
}

// NewWorker returns a worker that takes worker.slots runs at once, or one for each core if that is 0. The cluster
// does not see it until it serves, but it can answer probes from now on.
func (c *Cluster) NewWorker() (*Worker, error) {
	dir, err := cpython.Dir(c.config.Runtime.Dir)
	if err != nil {
		return nil, err
	}
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return nil, fmt.Errorf("runtime.dir: %w", err)
	}

	slots := c.config.Worker.Slots
	if slots == 0 {
		slots = runtime.GOMAXPROCS(0)
	}
	worker := &remote.Worker{
		Conn:         c.conn,
		Slots:        slots,
		Dir:          dir,
		DrainTimeout: c.config.Serve.DrainTimeout,
	}
	return &Worker{remote: worker}, nil
}

// Serve runs the servers' jobs on the engine until the context ends, and then finishes those in progress. Any that
// are left after serve.drain_timeout are handed back, to be tried on another worker. Call it once for each worker.
// The engine stays the caller's to close.
//
// The servers take any worker's engine for the gvisor engine, with its threads and processes. [StartContainers]
// gives the usual one.
//
// Serve calls check every few seconds, and after a run has failed with [engines.ErrUnavailable]. While it returns an
// error, the worker takes no runs. It may be nil.
func (w *Worker) Serve(ctx context.Context, engine engines.Engine, check func(context.Context) error) error {
	if check == nil {
		check = func(context.Context) error { return nil }
	}
	w.remote.Engine = engine
	w.remote.Check = check
	return w.remote.Serve(ctx)
}

// Ready returns nil if the cluster can use the worker, even if all its slots are taken. Otherwise it says why not:
// the worker is not serving, NATS is away ([ErrAway]), or the check has failed.
func (w *Worker) Ready() error { return w.remote.Ready() }

// Busy returns the number of runs in progress.
func (w *Worker) Busy() int { return w.remote.Busy() }

// Slots returns the most runs that the worker takes at once.
func (w *Worker) Slots() int { return w.remote.Slots }

// Containers is this machine's gvisor engine, with the check that a [Worker] needs for it.
type Containers struct {
	engines.Engine

	image  string
	daemon *docker.Daemon
}

// StartContainers starts the engine that the [gvisor] settings describe. Give it the servers' [limits] too, so that
// its pool of containers fits their runs.
func StartContainers(ctx context.Context, config mayfly.Config) (*Containers, error) {
	engine, err := mayfly.NewContainerEngine(ctx, config)
	if err != nil {
		return nil, err
	}
	daemon, err := docker.Connect(ctx, config.GVisor.Host)
	if err != nil {
		_ = engine.Close() // the first error says more
		return nil, err
	}
	return &Containers{Engine: engine, image: config.GVisor.Image, daemon: daemon}, nil
}

// Check returns an error unless Docker answers, and still has the image.
func (c *Containers) Check(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, dockerCheckTimeout)
	defer cancel()
	_, err := c.daemon.ImageID(ctx, c.image)
	return err
}

// Close ends the runs in progress, and returns once the containers are gone.
func (c *Containers) Close() error {
	engineErr := c.Engine.Close()
	daemonErr := c.daemon.Close()
	return errors.Join(engineErr, daemonErr)
}
