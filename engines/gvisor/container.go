package gvisor

import (
	"bufio"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	cerrdefs "github.com/containerd/errdefs"
	"github.com/docker/docker/api/types"
	"github.com/docker/docker/api/types/container"
	"github.com/docker/docker/api/types/events"
	"github.com/docker/docker/api/types/filters"
	"github.com/docker/docker/pkg/stdcopy"

	"github.com/mayfly-sandbox/mayfly/internal/container/trace"
	"github.com/mayfly-sandbox/mayfly/internal/guest/capture"
)

// grace is how long Docker may take over a request that nobody is waiting for.
const grace = 30 * time.Second

// A box is one container, from its making to its removal.
type box struct {
	shape
	engine  *Engine
	name    string // the time at which it expires is part of it, as it is of its files' names
	expires time.Time
	held    *os.File     // may be nil
	staging string       // the folder mounted as /inputs; empty if they are streamed
	watch   *trace.Watch // may be nil

	attached   types.HijackedResponse
	writing    sync.Mutex
	output     *io.PipeReader
	messages   *bufio.Reader
	ended      chan struct{}   // its output has
	complaints *capture.Output // the supervisor's stderr; for once it has ended
}

var errUnseen = errors.New("the container does not see the staging folder")

// start returns a container whose worker is waiting for its job. It ends by itself
// after the lifetime, unless it is given one.
func (e *Engine) start(ctx context.Context, s shape, lifetime, runTime time.Duration, preload ...string) (*box, error) {
	c := &box{shape: s, engine: e}
	c.christen(lifetime + runTime + grace)
	c.held = e.hold(c.name)
	err := c.create(ctx, lifetime, preload)
	if err == nil {
		stop := context.AfterFunc(ctx, c.disconnect)
		if err = c.greet(); !stop() {
			err = ctx.Err()
		}
	}
	if err != nil {
		e.background.Go(c.destroy)
		return nil, err
	}
	return c, nil
}

func (c *box) christen(lifetime time.Duration) {
	c.expires = time.Now().Add(lifetime)
	c.name = fmt.Sprintf("mayfly-%d-%s", c.expires.Unix(), strings.ToLower(rand.Text()[:12]))
}

func (c *box) create(ctx context.Context, lifetime time.Duration, preload []string) (err error) {
	e := c.engine
	if c.streamed == 0 {
		if err := c.makeStaging(); err != nil {
			return fmt.Errorf("%w: %w", errUnseen, err)
		}
	}
	// Were this cancelled, the container could appear after it had been looked for.
	steady, cancel := context.WithTimeout(context.WithoutCancel(ctx), grace)
	defer cancel()
	config, host := e.settings(c, lifetime, preload)
	made, err := e.daemon.ContainerCreate(steady, config, host, nil, nil, c.name)
	if err != nil && strings.Contains(err.Error(), "bind source path does not exist") {
		return errUnseen
	} else if err != nil {
		return notStarted(err)
	}
	if e.watchDir != "" {
		if c.watch, err = trace.Listen(ctx, e.watchDir, made.ID, c.name, e.daemon.About.Architecture); err != nil {
			return fmt.Errorf("watching the container: %w", err)
		}
	}
	if c.attached, err = e.daemon.ContainerAttach(ctx, c.name, container.AttachOptions{Stream: true, Stdin: true, Stdout: true, Stderr: true}); err != nil {
		return notStarted(err)
	}
	var sink *io.PipeWriter
	c.output, sink = io.Pipe()
	c.messages, c.ended, c.complaints = bufio.NewReaderSize(c.output, 64<<10), make(chan struct{}), capture.NewOutput(2000, nil)
	go func() {
		_, _ = stdcopy.StdCopy(sink, c.complaints, c.attached.Reader)
		close(c.ended)
		_ = sink.Close()
	}()
	if err := e.daemon.ContainerStart(ctx, c.name, container.StartOptions{}); err != nil {
		return notStarted(err)
	} else if c.watch == nil {
		return nil
	}
	return c.watch.Started()
}

// notStarted names Docker, whose own errors can be as bare as "EOF".
func notStarted(cause error) error {
	return fmt.Errorf("a container could not be started in Docker: %w", cause)
}

// greet sends the runner, and waits for the worker's request for its job.
func (c *box) greet() error {
	_, _ = c.attached.Conn.Write(runnerSources()) // if it has gone, reading will say why
	for {
		kind, payload, err := c.receive()
		var listed []string
		switch {
		case err != nil || kind == kindEnd:
			return c.whyNotStarted()
		case kind == kindHello && c.staging != "":
			if json.Unmarshal(payload, &listed) != nil || !slices.Equal(listed, []string{c.name}) {
				return errUnseen
			}
			if err := os.Remove(c.staging + "/" + c.name); err != nil {
				return err
			}
		case kind == kindStderr:
			c.engine.options.Logger.Warn("a container complained as it started", "stderr", string(payload))
		case kind == kindFrames && string(payload) == jobRequest:
			return nil
		}
	}
}

var errTooSmall = errors.New("the container ran out of memory as it started")

func (c *box) whyNotStarted() error {
	if c.outOfMemory() {
		return errTooSmall
	}
	c.disconnect()
	<-c.ended
	said, _ := c.complaints.Finish()
	if said == "" {
		return errors.New("the container was lost as it started: Docker may have been restarted")
	}
	return fmt.Errorf("the container ended as it started; its image must have python3, version 3.13: %q", said)
}

// outOfMemory asks why a container has died. It is removed at once, but its events are kept.
func (c *box) outOfMemory() bool {
	ctx, cancel := context.WithTimeout(c.engine.life.Open, 3*time.Second)
	defer cancel()
	happened, failed := c.engine.daemon.Events(ctx, events.ListOptions{Since: "1", Filters: filters.NewArgs(filters.Arg("container", c.name))})
	for {
		select {
		case err := <-failed:
			c.engine.options.Logger.Debug("Docker did not say why a container ended", "cause", err)
			return false
		case event := <-happened:
			switch event.Action {
			case events.ActionOOM:
				return true
			case events.ActionKill:
				return false
			case events.ActionDie: // the kernel's notice can be lost, but nothing else sends this signal
				return event.Actor.Attributes["exitCode"] == "137"
			}
		}
	}
}

// disconnect fails all reads and writes, and makes the supervisor exit.
func (c *box) disconnect() {
	if c.output != nil {
		c.attached.Close()
		_ = c.output.Close()
	}
}

// destroy sends SIGKILL, and returns once nothing of the container is left. If Docker
// cannot be reached, the reaper will try again.
func (c *box) destroy() {
	ctx, cancel := context.WithTimeout(context.Background(), grace)
	defer cancel()
	daemon := c.engine.daemon
	err := daemon.ContainerRemove(ctx, c.name, container.RemoveOptions{Force: true})
	c.disconnect()
	for cerrdefs.IsConflict(err) { // Docker is removing it already
		time.Sleep(10 * time.Millisecond)
		err = daemon.ContainerRemove(ctx, c.name, container.RemoveOptions{Force: true})
	}
	gone := err == nil || cerrdefs.IsNotFound(err)
	if !gone {
		c.engine.options.Logger.Warn("a container could not be removed yet", "name", c.name, "cause", err)
	}
	c.watch.Stop()
	if c.staging != "" {
		_ = os.RemoveAll(c.staging)
	}
	c.letGo(gone)
}
