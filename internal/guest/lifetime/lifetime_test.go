package lifetime

import (
	"context"
	"errors"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/mayfly-sandbox/mayfly/engines"
)

func TestAnOpenLifetimeChangesNoResult(t *testing.T) {
	failure := errors.New("the engine's own")
	run := func(_ context.Context, job engines.Job) (engines.Outcome, error) {
		return engines.Outcome{ExitCode: len(job.Code)}, failure
	}

	outcome, err := New().Run(t.Context(), engines.Job{Code: "abc"}, run)
	if outcome.ExitCode != 3 || !errors.Is(err, failure) {
		t.Errorf("got %+v, %v", outcome, err)
	}
}

func TestCloseEndsARunBeforeItReleasesAnything(t *testing.T) {
	life := New()
	started := make(chan struct{})
	var ended atomic.Bool
	waitForClose := func(ctx context.Context, _ engines.Job) (engines.Outcome, error) {
		close(started)
		<-ctx.Done()
		ended.Store(true)
		return engines.Outcome{}, ctx.Err()
	}

	result := make(chan error)
	go func() {
		_, err := life.Run(t.Context(), engines.Job{}, waitForClose)
		result <- err
	}()
	<-started

	err := life.Close(func() error {
		if !ended.Load() {
			return errors.New("it released while a run went on")
		}
		return nil
	})
	if err != nil {
		t.Error(err)
	}
	if err := <-result; !errors.Is(err, engines.ErrClosed) {
		t.Errorf("the run's error is %v", err)
	}
}

func TestNothingRunsAfterClose(t *testing.T) {
	life := New()
	failure := errors.New("it could not release")
	if err := life.Close(func() error { return failure }); !errors.Is(err, failure) {
		t.Errorf("Close returned %v", err)
	}

	_, err := life.Run(t.Context(), engines.Job{}, func(context.Context, engines.Job) (engines.Outcome, error) {
		t.Error("it ran")
		return engines.Outcome{}, nil
	})
	if !errors.Is(err, engines.ErrClosed) {
		t.Errorf("the error is %v", err)
	}
}

func TestAPanicOfTheEngineEndsOnlyItsRun(t *testing.T) {
	life := New()
	_, err := life.Run(t.Context(), engines.Job{}, func(context.Context, engines.Job) (engines.Outcome, error) {
		panic("a bug")
	})

	panicked, ok := errors.AsType[*engines.PanicError](err)
	if !ok || panicked.Value != "a bug" || !strings.Contains(string(panicked.Stack), t.Name()) {
		t.Errorf("the error is %v", err)
	}
	if err := life.Close(func() error { return nil }); err != nil {
		t.Error(err)
	}
}

// Code must not be able to hide an attempt at the network by making the host panic.
func TestAPanicKeepsTheAttemptsAtTheNetwork(t *testing.T) {
	job := engines.Job{Ask: func(context.Context, string, []byte) ([]byte, error) { panic("a private detail") }}
	run := func(ctx context.Context, job engines.Job) (engines.Outcome, error) {
		_, err := job.Ask(ctx, "table", nil)
		if err == nil || strings.Contains(err.Error(), "private") || ctx.Err() == nil {
			t.Errorf("the guest would be told %v, and its context has %v", err, ctx.Err())
		}
		return engines.Outcome{Status: engines.Failed, Egress: []engines.Egress{{Kind: "connect"}}}, nil
	}

	outcome, err := New().Run(t.Context(), job, run)
	_, ok := errors.AsType[*engines.PanicError](err)
	if !ok || outcome.Status != "" || len(outcome.Egress) != 1 {
		t.Errorf("got %+v, %v", outcome, err)
	}
}
