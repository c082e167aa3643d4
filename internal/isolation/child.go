package isolation

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/mayfly-sandbox/mayfly/engines/wasm"
	"github.com/mayfly-sandbox/mayfly/internal/isolation/link"
)

const (
	// startTimeout is for loading a runtime whose code is compiled already.
	startTimeout = time.Minute
	// maxReady bounds a child's first message, in bytes.
	maxReady = 16 << 10
	// maxStderr is how much of a child's last words is kept, in bytes.
	maxStderr = 4 << 10
)

// A reason is why a child ended.
type reason string

const (
	retired    reason = "retired"    // it had had its share of jobs, or its engine closed
	idle       reason = "idle"       // it had no job
	crashed    reason = "crashed"    // it exited, or something else killed it
	hung       reason = "hung"       // it missed a deadline
	misbehaved reason = "misbehaved" // it broke the protocol, or a limit
)

// An ending is the cause of a child's context.
type ending struct {
	reason reason
	cause  error
}

func (e *ending) Error() string {
	if e.cause == nil {
		return "it was ended as " + string(e.reason)
	}
	return e.cause.Error()
}

// A child is one process.
type child struct {
	engine *Engine
	alive  context.Context // ends as soon as the process is being killed, or has exited
	end    context.CancelCauseFunc
	exited chan struct{}
	pid    atomic.Int64
	stderr lastWords

	ready    chan struct{} // is closed once the next three are set
	startErr error
	missing  []string
	channels *channels

	// The pool's mutex guards these.
	place         place
	given, active int   // jobs
	limits        int64 // the sum of the active jobs' memory limits
	highestLimits int64
	lastUsed      time.Time
}

func newChild(e *Engine) *child {
	c := &child{engine: e, exited: make(chan struct{}), ready: make(chan struct{})}
	c.alive, c.end = context.WithCancelCause(context.Background())
	return c
}

// kill does not wait. Only the first reason counts.
func (c *child) kill(why reason, cause error) { c.end(&ending{reason: why, cause: cause}) }

// ending says why a child that is no longer alive has ended.
func (c *child) ending() *ending {
	end, _ := errors.AsType[*ending](context.Cause(c.alive))
	return end
}

// live starts the process, and returns when it has exited.
func (c *child) live() {
	defer close(c.exited)
	// The kernel kills a child when the thread that started it ends, so no other goroutine may have that thread.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()

	command, control, err := c.spawn()
	if err != nil {
		c.kill(crashed, err)
		c.startErr = fmt.Errorf("%w: %w", ErrCannotStart, err)
		close(c.ready)
		return
	}
	c.channels = newChannels(c, control)
	go c.setUp(control)

	err = command.Wait()
	c.kill(crashed, fmt.Errorf("it ended with %w", cmp.Or(err, errors.New("exit status 0"))))
	<-c.ready // It may have sent its reason just before it exited.
	c.channels.close()
}

func (c *child) spawn() (*exec.Cmd, *link.Conn, error) {
	control, theirs, err := link.Pair()
	if err != nil {
		return nil, nil, err
	}
	defer theirs.Close()

	// This path is the running program even if its file has been replaced.
	command := exec.CommandContext(c.alive, "/proc/self/exe")
	command.Args = []string{c.engine.childName, c.engine.runtime}
	command.Env = []string{}
	command.Stderr = &c.stderr
	command.ExtraFiles = []*os.File{theirs}
	command.SysProcAttr = childAttributes()
	if err := command.Start(); err != nil {
		return nil, nil, errors.Join(err, control.Close())
	}
	c.pid.Store(int64(command.Process.Pid))
	return command, control, nil
}

var errIncomplete = fmt.Errorf("%w: the kernel lacks", ErrCannotStart)

// setUp hands the child its runtime, and waits until it is in its jail.
func (c *child) setUp(control *link.Conn) {
	defer close(c.ready)
	timer := time.AfterFunc(startTimeout, func() { c.kill(hung, fmt.Errorf("it did not start in %v", startTimeout)) })
	ready, err := greet(control, c.engine.template.Shared())
	timer.Stop()
	c.missing = ready.Missing
	switch {
	case err != nil:
		c.awaitExit()
		c.startErr = fmt.Errorf("%w: %w: %s", ErrCannotStart, c.ending(), c.stderr.String())
	case ready.NoCode:
		c.startErr = c.engine.recompile()
	case ready.Fault != "":
		c.startErr = fmt.Errorf("%w: %s", ErrCannotStart, ready.Fault)
	case len(ready.Missing) > 0 && c.engine.pool.options.Strict:
		c.startErr = fmt.Errorf("%w %s", errIncomplete, strings.Join(ready.Missing, "; and "))
		c.kill(retired, nil)
	}
	if c.startErr != nil {
		c.kill(crashed, c.startErr)
	}
}

func greet(control *link.Conn, shared wasm.Shared) (ready link.Ready, err error) {
	setup := link.Setup{
		Runtime:       shared.Runtime,
		Info:          shared.Info,
		CodeDir:       shared.CodeDir,
		SnapshotStart: shared.Snapshot.Start,
		HasArchive:    shared.Archive != nil,
		HasCode:       shared.Code != nil,
		Processors:    runtime.GOMAXPROCS(0),
	}
	files := []*os.File{shared.Snapshot.File}
	if setup.HasArchive {
		files = append(files, shared.Archive)
	}
	if setup.HasCode {
		files = append(files, shared.Code)
	}
	if err := control.SendValue(link.KindSetup, setup, files...); err != nil {
		return ready, err
	}

	_, payload, err := control.Receive(func(link.Kind) int64 { return maxReady })
	if err != nil {
		return ready, err
	}
	return ready, json.Unmarshal(payload, &ready)
}

func (c *child) awaitReady(ctx context.Context) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-c.ready:
	}
	if c.startErr == nil && c.alive.Err() != nil {
		return fmt.Errorf("%w: %w", ErrCannotStart, c.ending())
	}
	return c.startErr
}

var errHungUp = errors.New("it closed a socket, and went on")

// awaitExit is for a child whose socket has failed. That is nearly always because it is dying, and its exit says why.
func (c *child) awaitExit() {
	select {
	case <-c.alive.Done():
	case <-time.After(grace):
		c.kill(misbehaved, errHungUp)
	}
}

// privateMemory returns the bytes that the process has to itself, or 0 if that cannot be told.
func (c *child) privateMemory() int64 {
	text, _ := os.ReadFile(fmt.Sprintf("/proc/%d/statm", c.pid.Load()))
	var size, resident, shared int64
	_, _ = fmt.Sscan(string(text), &size, &resident, &shared)
	return (resident - shared) * int64(os.Getpagesize())
}

// lastWords keeps the start of what a child writes to stderr, which it does only as it dies.
type lastWords struct {
	mutex sync.Mutex
	text  []byte
}

var errEnough = errors.New("it wrote too much")

func (w *lastWords) Write(p []byte) (int, error) {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	kept := min(len(p), maxStderr-len(w.text))
	w.text = append(w.text, p[:kept]...)
	if kept < len(p) {
		return kept, errEnough
	}
	return kept, nil
}

func (w *lastWords) String() string {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	return strings.TrimSpace(string(w.text))
}
