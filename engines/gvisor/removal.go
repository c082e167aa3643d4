package gvisor

import (
	"context"
	"os"
	"time"

	cerrdefs "github.com/containerd/errdefs"
	"github.com/docker/docker/api/types/container"
	"github.com/docker/docker/api/types/events"
	"github.com/docker/docker/api/types/filters"
)

const (
	eventsTimeout = 3 * time.Second
	// killedCode is the exit code, in Docker's events, of a container that got SIGKILL.
	killedCode = "137"
)

// ranOutOfMemory asks why a container has died. It is removed at once, but its events are kept.
func (s *sandbox) ranOutOfMemory() bool {
	ctx, cancel := context.WithTimeout(s.engine.life.Open, eventsTimeout)
	defer cancel()
	ownEvents := events.ListOptions{Since: "1", Filters: filters.NewArgs(filters.Arg("container", s.name))}
	happened, failed := s.engine.daemon.Events(ctx, ownEvents)
	for {
		select {
		case err := <-failed:
			s.engine.options.Logger.Debug("Docker did not say why a container ended", "cause", err)
			return false
		case event := <-happened:
			switch event.Action {
			case events.ActionOOM:
				return true
			case events.ActionKill:
				return false
			case events.ActionDie:
				// The kernel's notice can be lost, but nothing else sends this signal.
				return event.Actor.Attributes["exitCode"] == killedCode
			}
		}
	}
}

// remove kills a container with SIGKILL, and removes it.
func (e *Engine) remove(ctx context.Context, nameOrID string) error {
	return e.daemon.ContainerRemove(ctx, nameOrID, container.RemoveOptions{Force: true})
}

// awaitExit gives the container as long to go by itself as it would have at its deadline. A kill starts another
// runsc process, and Docker waits for that before it attends to the exit.
func (s *sandbox) awaitExit() {
	ctx, cancel := context.WithTimeout(context.Background(), killDelay)
	defer cancel()
	removed, failed := s.engine.daemon.ContainerWait(ctx, s.id, container.WaitConditionRemoved)
	select {
	case <-removed:
	case err := <-failed:
		s.engine.options.Logger.Debug("a container was not seen to go by itself", "name", s.name, "cause", err)
	}
}

// destroy returns once nothing of the container is left. If Docker cannot be reached, the reaper will try again.
func (s *sandbox) destroy() {
	if s.exiting {
		s.awaitExit()
	}
	ctx, cancel := context.WithTimeout(context.Background(), dockerTimeout)
	defer cancel()
	err := s.engine.remove(ctx, s.name)
	s.disconnect()
	for cerrdefs.IsConflict(err) { // Docker is removing it already.
		time.Sleep(10 * time.Millisecond)
		err = s.engine.remove(ctx, s.name)
	}
	gone := err == nil || cerrdefs.IsNotFound(err)
	if !gone {
		s.engine.options.Logger.Warn("a container could not be removed yet", "name", s.name, "cause", err)
	}

	s.watch.Stop()
	if s.staging != "" {
		_ = os.RemoveAll(s.staging)
	}
	s.unlock(gone)
}
