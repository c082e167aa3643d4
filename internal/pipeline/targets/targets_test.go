package targets_test

import (
	"context"
	"errors"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/mayfly-sandbox/mayfly/engines"
	"github.com/mayfly-sandbox/mayfly/internal/pipeline/targets"
	"github.com/mayfly-sandbox/mayfly/internal/testkit/scripted"
	"github.com/mayfly-sandbox/mayfly/policy"
)

var errBroken = errors.New("it is broken")

func nothing() {}

func yes() (engines.Info, bool) { return engines.Info{}, true }

// A starter counts its calls, each of which takes a second.
type starter struct {
	engine scripted.Engine
	err    error
	calls  int
}

func (s *starter) start(ctx context.Context) (engines.Engine, error) {
	s.calls++
	select {
	case <-time.After(time.Second):
		return &s.engine, s.err
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func TestARuntimeLoadsOnceAndOnlyWhenStarted(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var s starter
		runtime := targets.NewRuntime("r", yes, s.start)
		if _, err := runtime.Check(t.Context(), nothing); err != nil || s.calls != 0 {
			t.Fatalf("a check made %d calls: %v", s.calls, err)
		}

		impatient, cancel := context.WithTimeout(t.Context(), time.Millisecond)
		defer cancel()
		if _, err := runtime.Start(impatient, nothing); !errors.Is(err, context.DeadlineExceeded) {
			t.Fatal(err)
		}
		if _, err := runtime.Start(t.Context(), nothing); err != nil || s.calls != 1 {
			t.Fatalf("after one run gave up, there were %d calls: %v", s.calls, err)
		}
		if _, err := runtime.Start(t.Context(), func() { t.Error("it waited again") }); err != nil {
			t.Fatal(err)
		}
		if err := runtime.Close(); err != nil || !s.engine.Closed() {
			t.Errorf("the engine was not closed: %v", err)
		}
	})
}

func TestARuntimeThatIsSetUpLaterIsNoticed(t *testing.T) {
	installed := false
	runtime := targets.NewRuntime("r", func() (engines.Info, bool) { return engines.Info{}, installed }, nil)
	if _, err := runtime.Check(t.Context(), nothing); !errors.Is(err, engines.ErrUnavailable) {
		t.Error(err)
	}
	installed = true
	if _, err := runtime.Check(t.Context(), nothing); err != nil {
		t.Error(err)
	}
}

func TestALoadedRuntimeOffersWhatItHadThen(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var s starter
		onDisk := engines.Info{Modules: []string{"old"}}
		runtime := targets.NewRuntime("r", func() (engines.Info, bool) { return onDisk, true }, s.start)
		if _, err := runtime.Start(t.Context(), nothing); err != nil {
			t.Fatal(err)
		}
		onDisk = engines.Info{Modules: []string{"new"}}
		if info, err := runtime.Check(t.Context(), nothing); err != nil || info.Modules[0] != "old" {
			t.Errorf("it offers %v: %v", info.Modules, err)
		}
	})
}

func TestARuntimeThatFailsToLoadIsUnavailable(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := starter{err: errBroken}
		runtime := targets.NewRuntime("r", yes, s.start)
		_, startErr := runtime.Start(t.Context(), nothing)
		_, checkErr := runtime.Check(t.Context(), nothing)
		if !errors.Is(startErr, engines.ErrUnavailable) || !errors.Is(checkErr, errBroken) {
			t.Errorf("%v; %v", startErr, checkErr)
		}
	})
}

func TestAConnectorTriesAgainAfterAWhile(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := starter{err: errBroken}
		connector := targets.NewConnector(s.start)
		for range 2 {
			if _, err := connector.Check(t.Context(), nothing); !errors.Is(err, errBroken) || s.calls != 1 {
				t.Fatalf("%d calls: %v", s.calls, err)
			}
		}
		s.err = nil
		for range 2 {
			time.Sleep(time.Hour)
			if _, err := connector.Start(t.Context(), nothing); err != nil || s.calls != 2 {
				t.Fatalf("%d calls: %v", s.calls, err)
			}
		}
	})
}

func TestClosingEndsAConnectionInProgress(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var s starter
		connector := targets.NewConnector(s.start)
		_, err := connector.Start(t.Context(), func() { _ = connector.Close() })
		if !errors.Is(err, engines.ErrClosed) {
			t.Error(err)
		}
	})
}

func TestEnginesJoinsTheAvailableTargetsOfEach(t *testing.T) {
	offering := func(engine string, modules ...string) targets.Target {
		source := targets.Ready(&scripted.Engine{Offer: engines.Info{Name: engine, Modules: modules}})
		return targets.Target{Target: policy.Target{Engine: engine}, Source: source}
	}
	list := targets.List{
		offering("wasm", "json"),
		offering("wasm", "json", "pandas"),
		{Target: policy.Target{Engine: "gvisor"}, Source: targets.Absent(errBroken, nil)},
	}
	offers := list.Engines(t.Context())
	if len(offers) != 1 || !slices.Equal(offers[0].Modules, []string{"json", "pandas"}) {
		t.Errorf("%+v", offers)
	}
}
