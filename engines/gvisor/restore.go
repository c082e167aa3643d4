package gvisor

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"

	"github.com/mayfly-sandbox/mayfly/engines"
	"github.com/mayfly-sandbox/mayfly/internal/container/docker"
)

// ErrNoCheckpoint means that containers could be restored, but their checkpoint has yet to be made.
var ErrNoCheckpoint = errors.New("there is no checkpoint yet for this mayfly, image and limits")

// restoring is what an engine knows of its checkpoints.
type restoring struct {
	making sync.Mutex // held while a checkpoint is made

	mutex      sync.Mutex
	impossible error                  // why nothing can be restored, or nil
	checked    map[string]*checkpoint // by folder, those that were read from disk and found whole
}

// whyNotRestore returns nil if the options and Docker allow containers to be restored.
func (e *Engine) whyNotRestore() error {
	switch {
	case !e.options.Restore:
		return errors.New("gvisor.restore is off")
	case e.options.Dir == "":
		return errors.New("there is no folder to keep a checkpoint in: set runtime.dir")
	case e.options.PoolLimits.Memory < leastWarmMemory:
		return fmt.Errorf("limits.memory is under %d MiB", leastWarmMemory>>20)
	default:
		return e.daemon.CanRestore()
	}
}

// CheckRestore returns nil if warm containers start from a checkpoint. Otherwise it says why they do not, which is
// [ErrNoCheckpoint] if only a call of [Engine.Checkpoint] is missing.
func (e *Engine) CheckRestore() error {
	_, err := e.findCheckpoint(e.poolOrder().preloading(preloadAll))
	return err
}

// findCheckpoint returns the checkpoint that such a container can start from, or says why there is none.
func (e *Engine) findCheckpoint(o order) (*checkpoint, error) {
	r := &e.restoring
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if r.impossible != nil {
		return nil, r.impossible
	}

	folder := e.checkpointFolder(o)
	c := r.checked[folder]
	if c != nil && c.markUsed() {
		return c, nil
	}
	delete(r.checked, folder)
	c = readCheckpoint(folder)
	if c == nil {
		return nil, ErrNoCheckpoint
	}
	c.markUsed()
	r.checked[folder] = c
	return c, nil
}

// startRestored starts a container from the checkpoint with that preload if there is one that works, and otherwise
// as ordered.
func (e *Engine) startRestored(ctx context.Context, o order, preload string) (*sandbox, error) {
	if o.limits.Memory < leastWarmMemory {
		return e.start(ctx, o)
	}
	wanted := o.preloading(preload)
	wanted.streamedBytes = max(o.streamedBytes, pooledStreamedBytes) // The checkpoint's /inputs has that size.
	c, err := e.findCheckpoint(wanted)
	if err != nil {
		return e.start(ctx, o)
	}
	s, restoreErr := e.startOnce(ctx, restoredOrder(wanted, c))
	if restoreErr == nil || ctx.Err() != nil {
		return s, restoreErr
	}

	// If a container starts without it, then the fault was the checkpoint's. A new runsc has that effect.
	s, err = e.start(ctx, o)
	if err != nil {
		return nil, err
	}
	e.options.Logger.Warn("a checkpoint could not be restored, and was removed", "cause", restoreErr)
	_ = os.RemoveAll(c.folder)
	return s, nil
}

func restoredOrder(o order, c *checkpoint) order {
	o.footprint = c.Footprint
	o.checkpoint = c.folder
	return o
}

// Checkpoint saves two containers in Dir, unless that has been done: a warm one, and a plain one for code that uses
// none of the libraries. It takes seconds. Containers are then restored from them, by this engine and by any other
// with the same options. An engine that has a pool calls this by itself.
func (e *Engine) Checkpoint(ctx context.Context) error {
	// This counts as a run, so that Close ends it and waits for it.
	_, err := e.life.Run(ctx, engines.Job{}, func(ctx context.Context, _ engines.Job) (engines.Outcome, error) {
		return engines.Outcome{}, e.ensureCheckpoints(ctx)
	})
	return err
}

// ensureCheckpoints makes the warm one last, since that is the one which CheckRestore looks for.
func (e *Engine) ensureCheckpoints(ctx context.Context) error {
	e.restoring.making.Lock()
	defer e.restoring.making.Unlock()
	if err := e.ensureCheckpoint(ctx, e.poolOrder().preloading(preloadRunner)); err != nil {
		return err
	}
	return e.ensureCheckpoint(ctx, e.poolOrder().preloading(preloadAll))
}

func (e *Engine) ensureCheckpoint(ctx context.Context, o order) error {
	if _, err := e.findCheckpoint(o); !errors.Is(err, ErrNoCheckpoint) {
		return err
	}

	ctx, cancel := context.WithTimeout(ctx, e.options.StartTimeout+warmUpTimeout)
	defer cancel()
	s, err := e.startToSave(ctx, o)
	if err != nil {
		return err
	}
	defer s.destroy()

	err = s.saveCheckpoint(ctx, o)
	if err == nil || ctx.Err() != nil {
		return err
	}

	// The container works and the checkpoint does not, so another try would only fail again.
	e.restoring.mutex.Lock()
	defer e.restoring.mutex.Unlock()
	e.restoring.impossible = fmt.Errorf("making a checkpoint: %w", err)
	return e.restoring.impossible
}

func (e *Engine) startToSave(ctx context.Context, o order) (*sandbox, error) {
	if o.preload == preloadAll {
		return e.startMeasured(ctx)
	}
	return e.start(ctx, o)
}

// saveCheckpoint saves a container from startToSave, and keeps the checkpoint if a trial shows that it restores.
func (s *sandbox) saveCheckpoint(ctx context.Context, o order) error {
	e := s.engine
	c := &checkpoint{folder: filepath.Join(e.checkpointsDir(), s.name), Footprint: s.footprint}
	if err := os.MkdirAll(c.folder, 0o700); err != nil {
		return err
	}
	defer os.RemoveAll(c.folder)

	// A restored container's clock has gone on since it was saved, so any deadline would have passed.
	err := s.untilDone(ctx, func() error {
		_, err := s.askHello(noDeadline)
		return err
	})
	if err != nil {
		return err
	}
	if err := e.daemon.Save(ctx, docker.Checkpoint{ID: s.id, Name: s.name, Folder: c.folder}); err != nil {
		return err
	}

	trial, err := e.startOnce(ctx, restoredOrder(o, c))
	if err != nil {
		return err
	}
	trial.destroy()
	return c.publish(e.checkpointFolder(o))
}
