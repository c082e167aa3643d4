package gvisor

import (
	"context"
	"path/filepath"
	"testing"
	"time"

	"github.com/mayfly-sandbox/mayfly/engines"
	"github.com/mayfly-sandbox/mayfly/engines/enginetest"
)

// A hookedClock calls a function as it is started, and never runs out.
type hookedClock func()

func (started hookedClock) WithLimit(ctx context.Context) (context.Context, context.CancelFunc) {
	started()
	return context.WithCancel(ctx)
}

func TestTheClockStartsOnlyOnceTheContainerHasItsInputs(t *testing.T) {
	e := start(t, Options{Dir: t.TempDir()})
	starts := 0
	clock := hookedClock(func() {
		starts++
		staged, _ := filepath.Glob(filepath.Join(e.stagingRoot(), "*", "a.txt"))
		if len(staged) != 1 {
			t.Error("the clock started while the run was still waiting for Docker")
		}
	})

	job := engines.Job{Code: "1", Inputs: text("a.txt", "a"), Limits: enginetest.Limits(), Clock: clock}
	run(t, e, job, engines.Success)
	if starts != 1 {
		t.Errorf("the clock started %d times", starts)
	}
}

// A manualClock stands still until its channel is closed, and then the time is up.
type manualClock chan struct{}

func (timeIsUp manualClock) WithLimit(ctx context.Context) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancelCause(ctx)
	go func() {
		select {
		case <-timeIsUp:
			cancel(context.DeadlineExceeded)
		case <-ctx.Done():
		}
	}()
	return ctx, func() { cancel(nil) }
}

func TestNoTimePassesWhileTheClockStandsStill(t *testing.T) {
	job := engines.Job{Code: "import time; time.sleep(0.5)", Limits: enginetest.Limits(), Clock: make(manualClock)}
	job.Limits.Time = time.Millisecond
	run(t, start(t, Options{}), job, engines.Success)
}

// The job's own limit is an hour off, so the files can come only because the supervisor was told to stop.
func TestTheRunEndsWithItsFilesWhenTheClockRunsOut(t *testing.T) {
	e := start(t, Options{})
	e.killDelay = time.Minute // so that the speed of the machine does not matter
	clock := make(manualClock)
	job := spinning(func() { close(clock) })
	job.Code = "open('early.txt', 'w').close()\n" + job.Code
	job.Clock = clock

	o, err := e.Run(t.Context(), job)
	if err != nil || o.Status != engines.Timeout || len(o.Files) != 1 || len(o.Truncated) > 0 {
		t.Errorf("%+v, %v", o, err)
	}
}
