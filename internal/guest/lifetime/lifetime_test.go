package lifetime

import (
	"context"
	"errors"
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
