package docker

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/docker/docker/api/types/container"
)

// Docker's own checkpoints are experimental, and it copies one for each restore. So deploy/runsc-watched
// asks runsc directly, when Docker pauses or starts a container for which a request has been left.

// A Checkpoint names a container, and the folder of the checkpoint that it is saved in or restored from.
type Checkpoint struct {
	ID     string // the container's
	Name   string // the container's, by which a request that is left behind can be told
	Folder string
}

// CanRestore returns the reason why the daemon cannot save and restore checkpoints, or nil if it can.
func (d *Daemon) CanRestore() error {
	if _, err := d.WatchDir(); err != nil {
		return err
	}
	args := d.About.Runtimes[Runtime].Args
	if len(args) < 2 || args[1] != "--mayfly-restore" {
		return errors.New("runsc-watched is not given --mayfly-restore (see docs/containers.md)")
	}
	return nil
}

// Save writes the checkpoint of a running container in a folder that exists.
func (d *Daemon) Save(ctx context.Context, c Checkpoint) error {
	if err := d.withRequest(c, "save", func() error { return d.ContainerPause(ctx, c.ID) }); err != nil {
		return err
	}
	return d.ContainerUnpause(ctx, c.ID) // Docker takes many seconds to kill a container that is paused.
}

// Restore starts a container from a checkpoint. Its command and mounts must be those of the one that was saved.
func (d *Daemon) Restore(ctx context.Context, c Checkpoint) error {
	return d.withRequest(c, "restore", func() error { return d.ContainerStart(ctx, c.ID, container.StartOptions{}) })
}

// withRequest leaves a request for runsc-watched, and fails unless the call to Docker has it taken.
func (d *Daemon) withRequest(c Checkpoint, action string, call func() error) error {
	dir, err := d.WatchDir()
	if err != nil {
		return err
	}
	if !filepath.IsAbs(c.Folder) || strings.Contains(c.Folder, "\n") {
		return fmt.Errorf("the folder of a checkpoint must have an absolute path of one line, unlike %q", c.Folder)
	}
	request := filepath.Join(dir, c.ID+"."+action)
	if err := os.WriteFile(request, []byte(c.Name+"\n"+c.Folder+"\n"), 0o600); err != nil {
		return err
	}

	err = call()
	notTaken := os.Remove(request) == nil
	if err == nil && notTaken {
		return fmt.Errorf("runsc-watched did not %s the checkpoint: can Docker see %s?", action, c.Folder)
	}
	return err
}
