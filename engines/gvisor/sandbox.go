package gvisor

import (
	"bufio"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/docker/docker/api/types"
	"github.com/docker/docker/api/types/container"
	"github.com/docker/docker/pkg/stdcopy"

	"github.com/mayfly-sandbox/mayfly/engines"
	"github.com/mayfly-sandbox/mayfly/internal/container/docker"
	"github.com/mayfly-sandbox/mayfly/internal/container/trace"
	"github.com/mayfly-sandbox/mayfly/internal/guest/capture"
)

const (
	// dockerTimeout is how long Docker may take over a request that nobody is waiting for.
	dockerTimeout = 30 * time.Second

	// maxStderr is how much is kept of what the supervisor writes to its own stderr.
	maxStderr  = 2000
	readBuffer = 64 << 10
)

// A sandbox is one container, from its making to its removal.
type sandbox struct {
	resources
	engine  *Engine
	id      string // Docker's; it is empty until the container is made
	name    string // the time at which it expires is part of it, as it is of its files' names
	expires time.Time
	lock    *os.File     // may be nil
	staging string       // the folder mounted as /inputs; empty if they are streamed
	watch   *trace.Watch // may be nil

	warm      bool
	footprint footprint // that is allowed for its warm-up
	growth    footprint // that its warm-up was seen to have, unless it was restored

	attached types.HijackedResponse
	writing  sync.Mutex // held while a message is sent
	output   *io.PipeReader
	messages *bufio.Reader   // reads output
	ended    chan struct{}   // closed when the output has ended
	stderr   *capture.Output // the supervisor's; it may be read once ended is closed
	exiting  bool            // the supervisor has sent its ending in time, after which it exits
}

// An order says what container to start.
type order struct {
	limits        engines.Limits
	streamedBytes int64         // the size of /inputs, if the inputs have to be streamed
	wait          time.Duration // it ends by itself after this long, unless it has been given a job
	preload       string        // what to import ahead, if anything
	footprint     footprint     // of the warm-up, if it preloads all
	checkpoint    string        // the folder to restore it from, if any
}

// suitsCheckpoint reports whether the container is of a kind that is saved and restored.
func (o order) suitsCheckpoint() bool { return o.preload == preloadAll || o.preload == preloadRunner }

// firstWait is how long the container lives unless the host speaks to it. It is part of the container's command,
// which must be the same for all that come from one checkpoint.
func (o order) firstWait() time.Duration {
	if o.suitsCheckpoint() {
		return warmUpTimeout
	}
	return o.wait
}

// longestWait is how long the container can live without being given a job.
func (o order) longestWait() time.Duration {
	if o.suitsCheckpoint() && o.checkpoint == "" {
		return warmUpTimeout + o.wait
	}
	return o.wait
}

// start returns a container whose worker is waiting for its job. If Docker turns out not to see the
// staging folder, the engine streams inputs from then on.
func (e *Engine) start(ctx context.Context, o order) (*sandbox, error) {
	s, err := e.startOnce(ctx, o)
	if !errors.Is(err, errStagingUnseen) {
		return s, err
	}
	if !e.streams.Swap(true) {
		e.options.Logger.Info("inputs will be streamed", "cause", err)
	}
	return e.startOnce(ctx, o)
}

func (e *Engine) startOnce(ctx context.Context, o order) (*sandbox, error) {
	s := e.newSandbox(e.resourcesFor(o.limits, o.streamedBytes), o.longestWait()+longestLife(o.limits))
	s.warm = o.preload == preloadAll
	s.footprint = o.footprint
	s.lock = e.lock(s.name)

	err := s.create(ctx, o)
	if err == nil {
		err = s.untilDone(ctx, func() error { return s.becomeReady(o) })
	}
	if err != nil {
		e.background.Go(s.destroy)
		return nil, err
	}
	return s, nil
}

// newSandbox names a container that does not exist yet. Any reaper may remove it after the lifetime.
func (e *Engine) newSandbox(r resources, lifetime time.Duration) *sandbox {
	expires := time.Now().Add(lifetime)
	name := fmt.Sprintf("mayfly-%d-%s", expires.Unix(), strings.ToLower(rand.Text()[:12]))
	return &sandbox{resources: r, engine: e, name: name, expires: expires}
}

func (s *sandbox) create(ctx context.Context, o order) error {
	e := s.engine
	if s.streamedBytes == 0 {
		if err := s.makeStaging(); err != nil {
			return fmt.Errorf("%w: %w", errStagingUnseen, err)
		}
	}

	// If this were cancelled, the container could appear after it had been looked for and not found.
	creating, cancel := context.WithTimeout(context.WithoutCancel(ctx), dockerTimeout)
	defer cancel()
	made, err := e.daemon.ContainerCreate(creating, s.config(o), s.hostConfig(), nil, nil, s.name)
	if err != nil && strings.Contains(err.Error(), "bind source path does not exist") {
		return errStagingUnseen
	}
	if err != nil {
		return notStarted(err)
	}
	s.id = made.ID

	if e.watchDir != "" {
		s.watch, err = trace.Listen(ctx, e.watchDir, s.id, s.name, e.daemon.About.Architecture)
		if err != nil {
			return fmt.Errorf("watching the container: %w", err)
		}
	}
	if err := s.attach(ctx); err != nil {
		return notStarted(err)
	}
	if err := s.startOrRestore(ctx, o.checkpoint); err != nil {
		return notStarted(err)
	}
	if s.watch == nil {
		return nil
	}
	return s.watch.Started()
}

func (s *sandbox) startOrRestore(ctx context.Context, checkpoint string) error {
	if checkpoint == "" {
		return s.engine.daemon.ContainerStart(ctx, s.id, container.StartOptions{})
	}
	return s.engine.daemon.Restore(ctx, docker.Checkpoint{ID: s.id, Name: s.name, Folder: checkpoint})
}

// notStarted names Docker, whose own errors can be as bare as "EOF".
func notStarted(cause error) error {
	return fmt.Errorf("a container could not be started in Docker: %w", cause)
}

// attach connects to the container's three streams.
func (s *sandbox) attach(ctx context.Context) error {
	streams := container.AttachOptions{Stream: true, Stdin: true, Stdout: true, Stderr: true}
	attached, err := s.engine.daemon.ContainerAttach(ctx, s.name, streams)
	if err != nil {
		return err
	}

	output, stdout := io.Pipe()
	s.attached = attached
	s.output = output
	s.messages = bufio.NewReaderSize(output, readBuffer)
	s.ended = make(chan struct{})
	s.stderr = capture.NewOutput(maxStderr, nil)
	go func() {
		_, _ = stdcopy.StdCopy(stdout, s.stderr, attached.Reader)
		close(s.ended)
		_ = stdout.Close()
	}()
	return nil
}

// disconnect fails all reads and writes, and makes the supervisor exit.
func (s *sandbox) disconnect() {
	if s.output != nil {
		s.attached.Close()
		_ = s.output.Close()
	}
}

// untilDone calls a function that talks to the container, and disconnects if the context ends first.
func (s *sandbox) untilDone(ctx context.Context, talk func() error) error {
	stop := context.AfterFunc(ctx, s.disconnect)
	err := talk()
	if !stop() {
		return ctx.Err()
	}
	return err
}
