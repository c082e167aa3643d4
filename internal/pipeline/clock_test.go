package pipeline_test

import (
	"context"
	"errors"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/mayfly-sandbox/mayfly/engines"
	"github.com/mayfly-sandbox/mayfly/internal/pipeline"
	"github.com/mayfly-sandbox/mayfly/internal/testkit/scripted"
)

// These tests run on synctest's clock, so they are exact and take no time.

func TestAttemptsShareTheRunsTime(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFixture(t)
		f.base.Script = func(g *scripted.Guest) (engines.Outcome, error) {
			time.Sleep(3 * time.Second)
			return asking("threads", "")(g)
		}
		f.container.Script = (*scripted.Guest).Spin

		result := f.run(pipeline.Request{Timeout: 5 * time.Second}, engines.Timeout)
		if left := f.container.Ran()[0].Limits.Time; left != 2*time.Second || result.Usage.WallMS != 5000 {
			t.Errorf("the container had %v, and the run took %v ms", left, result.Usage.WallMS)
		}
		expectText(t, result.Error.Message, "time limit of 5s")
	})
}

func TestWaitingForDockerIsNotTheCodesTime(t *testing.T) {
	for name, request := range map[string]pipeline.Request{
		"at the screen": {Code: "import scipy"},
		"while running": {},
	} {
		synctest.Test(t, func(t *testing.T) {
			f := newFixture(t)
			f.base.Script = asking("threads", "")
			f.connect = func(context.Context) error {
				time.Sleep(30 * time.Second)
				return nil
			}
			request.Timeout = time.Second
			f.run(request, engines.Success)
			if left := f.container.Ran()[0].Limits.Time; left != time.Second {
				t.Errorf("%s: the container had %v", name, left)
			}
		})
	}
}

// A trackedSlot knows which engine's worker its run holds.
type trackedSlot struct {
	held   string
	delay  time.Duration // of each new place
	refuse string        // an engine that has no room
	places []string
}

func (s *trackedSlot) Release() { s.held = "" }

func (s *trackedSlot) Acquire(_ context.Context, engine string) error {
	if engine == s.refuse {
		return pipeline.ErrBusy
	}
	if s.held != engine {
		time.Sleep(s.delay)
		s.held = engine
		s.places = append(s.places, engine)
	}
	return nil
}

func TestWaitingForAWorkerIsNotTheCodesTime(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFixture(t)
		slot := &trackedSlot{delay: time.Minute}
		f.run(pipeline.Request{Code: "import scipy", Timeout: time.Second, Slot: slot}, engines.Success)
		if !slices.Equal(slot.places, []string{"wasm", "gvisor"}) {
			t.Errorf("it had places for %v", slot.places)
		}
	})
}

func TestARunHoldsNoWorkerWhileItWaitsForDocker(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFixture(t)
		slot := &trackedSlot{}
		f.connect = func(context.Context) error {
			synctest.Wait()
			if slot.held != "" {
				t.Errorf("it holds a worker of %s", slot.held)
			}
			return nil
		}
		f.run(pipeline.Request{Code: "import scipy", Slot: slot}, engines.Success)
	})
}

func TestAStepHoldsNoWorkerWhileItWaitsForItsNotebook(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFixture(t)
		finish := make(chan struct{})
		f.base.Script = func(*scripted.Guest) (engines.Outcome, error) {
			<-finish
			return success, nil
		}
		first := &trackedSlot{held: "wasm"}
		second := &trackedSlot{held: "wasm"}
		for _, slot := range []*trackedSlot{first, second} {
			go func() {
				if _, err := f.pipeline().Run(t.Context(), pipeline.Request{Notebook: "n", Slot: slot}); err != nil {
					t.Error(err)
				}
			}()
			synctest.Wait()
		}
		if first.held != "wasm" || second.held != "" {
			t.Errorf("the running step holds %q, and the waiting one %q", first.held, second.held)
		}
		close(finish)
		synctest.Wait()
		f.expectRuns(2, 0, 0)
	})
}

func TestARunThatIsRefusedAWorkerIsRecordedAsUnavailable(t *testing.T) {
	f := newFixture(t)
	err := f.fail(pipeline.Request{Code: "import scipy", Slot: &trackedSlot{refuse: "gvisor"}})
	if !errors.Is(err, pipeline.ErrBusy) {
		t.Error(err)
	}
	if record := f.onlyRecord(); record.Status != "unavailable" {
		t.Errorf("%+v", record)
	}
}
