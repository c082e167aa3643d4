package remote

import (
	"context"
	"errors"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/mayfly-sandbox/mayfly/engines"
	"github.com/mayfly-sandbox/mayfly/internal/guest/frame"
	"github.com/mayfly-sandbox/mayfly/internal/testkit/testenv"
)

// A manualClock reaches its limit only when the test says so.
type manualClock struct {
	running atomic.Bool
	expire  func()
}

func (c *manualClock) WithLimit(ctx context.Context) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancelCause(ctx)
	c.expire = func() { cancel(context.DeadlineExceeded) }
	c.running.Store(true)
	return ctx, func() {
		c.running.Store(false)
		cancel(nil)
	}
}

// timed makes an engine that runs code within the job's time limit.
func timed(code func(context.Context, engines.Job)) script {
	return func(ctx context.Context, job engines.Job) (engines.Outcome, error) {
		ctx, cancel := job.WithTimeLimit(ctx)
		defer cancel()
		code(ctx, job)
		if ctx.Err() != nil {
			return frame.NewCollector(job).Interrupted(ctx)
		}
		return success, nil
	}
}

func askOnce(ctx context.Context, job engines.Job) { _, _ = job.Ask(ctx, "question", nil) }

func TestTheClockRunsOnlyWhileTheCodeDoes(t *testing.T) {
	t.Parallel()
	e := remoteScript(t, func(ctx context.Context, job engines.Job) (engines.Outcome, error) {
		askOnce(ctx, job)
		outcome, err := timed(askOnce)(ctx, job)
		must(job.Stdout.Write([]byte("after")))
		return outcome, err
	})

	clock := new(manualClock)
	var running []bool
	job := anyJob
	job.Clock = clock
	job.Ask = func(context.Context, string, []byte) ([]byte, error) {
		running = append(running, clock.running.Load())
		return nil, nil
	}
	job.Stdout = writerFunc(func() { running = append(running, clock.running.Load()) })
	must(e.Run(t.Context(), job))
	if !slices.Equal(running, []bool{false, true, false}) {
		t.Errorf("before, during and after the code, the clock was running: %v", running)
	}
}

type writerFunc func()

func (f writerFunc) Write(p []byte) (int, error) {
	f()
	return len(p), nil
}

func TestAWaitThatTheClockLeavesOutIsNotCharged(t *testing.T) {
	t.Parallel()
	job := anyJob
	job.Limits.Time = time.Second
	job.Clock = new(manualClock)
	job.Ask = func(ctx context.Context, _ string, _ []byte) ([]byte, error) {
		sleep(ctx, 2*job.Limits.Time)
		if ctx.Err() != nil {
			t.Error("the question was cut short")
		}
		return nil, nil
	}
	if outcome := must(remoteScript(t, timed(askOnce)).Run(t.Context(), job)); outcome.Status != engines.Success {
		t.Errorf("%+v", outcome)
	}
}

func TestTheServersClockEndsTheCode(t *testing.T) {
	t.Parallel()
	clock := new(manualClock)
	job := anyJob
	job.Limits.Time = time.Hour
	job.Clock = clock
	job.Ask = func(ctx context.Context, _ string, _ []byte) ([]byte, error) {
		clock.expire()
		<-ctx.Done()
		return nil, ctx.Err()
	}
	job.Stdout = writerFunc(func() { clock.expire() })
	cases := map[string]func(context.Context, engines.Job){
		"during a question": askOnce,
		"while it computes": func(ctx context.Context, job engines.Job) {
			must(job.Stdout.Write([]byte("now")))
			<-ctx.Done()
		},
	}
	for name, code := range cases {
		if outcome := must(remoteScript(t, timed(code)).Run(t.Context(), job)); outcome.Status != engines.Timeout {
			t.Errorf("%s: %+v", name, outcome)
		}
	}
}

func TestAWorkerEndsTheCodeWithNoWordFromTheServer(t *testing.T) {
	t.Parallel()
	e := remoteScript(t, timed(func(ctx context.Context, job engines.Job) {
		askOnce(ctx, job)
		<-ctx.Done()
	}))
	// A server of the first release shares no clock.
	for _, clock := range []engines.Clock{new(manualClock), nil} {
		job := smallJob()
		job.Limits.Time = 50 * time.Millisecond
		job.Clock = clock
		if outcome := must(e.Run(t.Context(), job)); outcome.Status != engines.Timeout {
			t.Errorf("with the clock %v: %+v", clock, outcome)
		}
	}
}

func TestAWorkerOfTheFirstReleaseNeedsNoClock(t *testing.T) {
	t.Parallel()
	const oldEnding = `{"Status":"success","ExitCode":0,"Truncated":null,"PeakMemory":5,"Egress":null,` +
		`"Fault":"","Retry":false}`
	job := anyJob
	job.Clock = new(manualClock)
	job.Ask = func(ctx context.Context, _ string, _ []byte) ([]byte, error) {
		<-ctx.Done() // after the nanosecond that the worker says is left
		return nil, ctx.Err()
	}

	url := testenv.StartNATS(t, 1).URL()
	outcome := must(runOnImpostor(t, newEngine(t, url), url, job, func(l *link) {
		_ = l.send(kindAsk, pack("question", "", "1"))
		_ = l.send(kindEnd, []byte(oldEnding))
	}))
	if outcome.Status != engines.Success || outcome.PeakMemory != 5 {
		t.Errorf("%+v", outcome)
	}
}

func TestAWorkerCannotStartTheClockTwice(t *testing.T) {
	t.Parallel()
	job := anyJob
	job.Clock = new(manualClock)
	url := testenv.StartNATS(t, 1).URL()
	_, err := runOnImpostor(t, newEngine(t, url), url, job, func(l *link) {
		for _, k := range []kind{kindCodeStarted, kindCodeEnded, kindCodeStarted} {
			_ = l.send(k, nil)
		}
		_ = l.send(kindEnd, []byte(`{"Status": "success"}`))
	})
	if !isWorkersFault(err) {
		t.Error(err)
	}
}

func TestAWorkerThatIgnoresTheClockIsOverdue(t *testing.T) {
	t.Parallel()
	l := must(listen(dial(t, testenv.StartNATS(t, 1).URL()), "here", "there", nil))
	manual := new(manualClock)
	clock := newServerClock(engines.Job{Clock: manual}, l, time.Hour, time.Millisecond)
	defer clock.close()
	must(0, clock.start(t.Context()))

	manual.expire()
	if !testenv.Eventually(func() bool { return errors.Is(context.Cause(l.alive), errOverdue) }) {
		t.Error("the server waits on")
	}
}
