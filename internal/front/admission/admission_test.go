package admission

import (
	"context"
	"errors"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/mayfly-sandbox/mayfly"
)

// play starts a run of a second for each "account/user" in turn, and returns the order
// in which they got through and those that were refused.
func play(t *testing.T, o Options, claims string) (served, refused string) {
	synctest.Test(t, func(t *testing.T) {
		lanes, order, refusals := New(o), make(chan string, 99), make(chan string, 99)
		for name := range strings.FieldsSeq(claims) {
			go func() {
				_, err := Do(t.Context(), lanes, Claim{Account: name[:1], User: name}, func(mayfly.Slot) (int, error) {
					order <- name
					time.Sleep(time.Second)
					return 0, nil
				})
				if errors.Is(err, ErrBusy) {
					refusals <- name
				}
			}()
			time.Sleep(time.Millisecond)
		}
		time.Sleep(time.Hour)
		for len(order) > 0 {
			served += " " + <-order
		}
		for len(refusals) > 0 {
			refused += " " + <-refusals
		}
		g := lanes.wasm
		g.mutex.Lock()
		defer g.mutex.Unlock()
		if len(g.shares)+g.running+int(g.held) != 0 {
			t.Errorf("something is still held: %+v", g)
		}
	})
	return strings.TrimSpace(served), strings.TrimSpace(refused)
}

func TestTheQueue(t *testing.T) {
	one := func(queue int, patience time.Duration) Options {
		return Options{Workers: 1, Memory: 100, RunMemory: 10, Queue: queue, QueueTimeout: patience}
	}
	for name, c := range map[string]struct {
		options                 Options
		claims, served, refused string
	}{
		"accounts take turns":            {one(9, time.Minute), "a a a b b c", "a b c a b a", ""},
		"end users gain no turns":        {one(9, time.Minute), "a/1 a/2 a/3 b b", "a/1 b a/2 b a/3", ""},
		"end users take turns":           {one(9, time.Minute), "a/1 a/1 a/1 a/2", "a/1 a/2 a/1 a/1", ""},
		"the greediest loses its place":  {one(2, time.Minute), "a a a b a", "a b a", "a a"},
		"waiting has an end":             {one(9, 1500*time.Millisecond), "a a a", "a a", "a"},
		"memory bounds the runs":         {Options{Workers: 9, Memory: 40, RunMemory: 10, QueueTimeout: time.Minute}, "a b c", "a b", "c"},
		"a run past the budget is alone": {Options{Workers: 9, Memory: 40, RunMemory: 99, QueueTimeout: time.Minute}, "a b", "a", "b"},
	} {
		if served, refused := play(t, c.options, c.claims); served != c.served || refused != c.refused {
			t.Errorf("%s: served %q and refused %q", name, served, refused)
		}
	}
}

func TestAWaiterThatLeavesFreesItsPlace(t *testing.T) {
	lanes := New(Options{Workers: 1, Queue: 1, QueueTimeout: time.Minute})
	gone, cancel := context.WithCancel(t.Context())
	cancel()
	_, err := Do(t.Context(), lanes, Claim{}, func(mayfly.Slot) (int, error) {
		return Do(gone, lanes, Claim{}, func(mayfly.Slot) (int, error) { return 0, nil })
	})
	if wasm, _ := lanes.Load(); !errors.Is(err, context.Canceled) || wasm != (Load{}) {
		t.Error(err, wasm)
	}
}
