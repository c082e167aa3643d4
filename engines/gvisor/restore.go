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

// restoring is what an engine knows of its checkpoint.
type restoring struct {
	making sync.Mutex // held while a checkpoint is made

	mutex      sync.Mutex
	impossible error       // why nothing can be restored, or nil
	checked    *checkpoint // the last one that was read from disk and found whole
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

// CheckRestore returns nil if containers start from a checkpoint. Otherwise it says why they do not, which is
// [ErrNoCheckpoint] if only a call of [Engine.Checkpoint] is missing.
func (e *Engine) CheckRestore() error {
	_, err := e.findCheckpoint(e.poolOrder())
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
	if r.checked != nil && r.checked.folder == folder && r.checked.markUsed() {
		return r.checked, nil
	}
	c := readCheckpoint(folder)
	if c == nil {
		return nil, ErrNoCheckpoint
	}
	c.markUsed()
	r.checked = c
	return c, nil
}

// startRestored starts a container from the checkpoint if there is one that works, and otherwise as ordered.
func (e *Engine) startRestored(ctx context.Context, o order) (*sandbox, error) {
	c, err := e.findCheckpoint(o)
	if err != nil || o.limits.Memory < leastWarmMemory {
		return e.start(ctx, o)
	}
	s, restoreErr := e.startOnce(ctx, restoredOrder(o, c))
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
	o = warmOrder(o)
	o.footprint = c.Footprint
	o.checkpoint = c.folder
	return o
}

// Checkpoint warms up a container and saves it in Dir, unless that has been done. It takes seconds. Containers
// are then restored from it, by this engine and by any other with the same options. An engine that has a pool
// calls this by itself.
func (e *Engine) Checkpoint(ctx context.Context) error {
	// This counts as a run, so that Close ends it and waits for it.
	_, err := e.life.Run(ctx, engines.Job{}, func(ctx context.Context, _ engines.Job) (engines.Outcome, error) {
		return engines.Outcome{}, e.ensureCheckpoint(ctx)
	})
	return err
}

func (e *Engine) ensureCheckpoint(ctx context.Context) error {
	e.restoring.making.Lock()
	defer e.restoring.making.Unlock()
	if err := e.CheckRestore(); !errors.Is(err, ErrNoCheckpoint) {
		return err
	}

	ctx, cancel := context.WithTimeout(ctx, e.options.StartTimeout+warmUpTimeout)
	defer cancel()
	s, err := e.startMeasured(ctx)
	if err != nil {
		return err
	}
	defer s.destroy()

	err = s.saveCheckpoint(ctx)
	if err == nil || ctx.Err() != nil {
		return err
	}

	// The warm-up works and the checkpoint does not, so another try would only fail again.
	e.restoring.mutex.Lock()
	defer e.restoring.mutex.Unlock()
	e.restoring.impossible = fmt.Errorf("making a checkpoint: %w", err)
	return e.restoring.impossible
}

// saveCheckpoint saves a container from startMeasured, and keeps the checkpoint if a trial shows that it restores.
func (s *sandbox) saveCheckpoint(ctx context.Context) error {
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

	trial, err := e.startOnce(ctx, restoredOrder(e.poolOrder(), c))
	if err != nil {
		return err
	}
	trial.destroy()
	return c.publish(e.checkpointFolder(e.poolOrder()))
}
