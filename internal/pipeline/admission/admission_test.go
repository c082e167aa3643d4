package admission

import (
	"context"
	"errors"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/mayfly-sandbox/mayfly/internal/pipeline"
)

func noWork(pipeline.Slot) (int, error) { return 0, nil }

// play starts a run of a second for each "account/user" in turn. It returns the order in which they got through, and
// those that were refused.
func play(t *testing.T, options Options, claims string) (served, refused string) {
	synctest.Test(t, func(t *testing.T) {
		lanes := New(options)
		order := make(chan string, 99)
		refusals := make(chan string, 99)
		for name := range strings.FieldsSeq(claims) {
			work := func(pipeline.Slot) (int, error) {
				order <- name
				time.Sleep(time.Second)
				return 0, nil
			}
			go func() {
				_, err := Do(t.Context(), lanes, Claim{Account: name[:1], User: name}, work)
				if errors.Is(err, pipeline.ErrBusy) {
					refusals <- name
				}
			}()
			time.Sleep(time.Millisecond)
		}
		time.Sleep(time.Hour)
		served = joinAll(order)
		refused = joinAll(refusals)

		g := lanes.wasm
		g.mutex.Lock()
		defer g.mutex.Unlock()
		if len(g.shares) != 0 || g.running != 0 || g.memoryHeld != 0 {
			t.Errorf("something is still held: %+v", g)
		}
	})
	return served, refused
}

func joinAll(names chan string) string {
	var all []string
	for len(names) > 0 {
		all = append(all, <-names)
	}
	return strings.Join(all, " ")
}

func oneWorker(queue int, timeout time.Duration) Options {
	return Options{Workers: 1, Memory: 100, RunMemory: 10, Queue: queue, QueueTimeout: timeout}
}

func TestTheQueue(t *testing.T) {
	cases := map[string]struct {
		options                 Options
		claims, served, refused string
	}{
		"accounts take turns": {
			options: oneWorker(9, time.Minute),
			claims:  "a a a b b c",
			served:  "a b c a b a",
		},
		"end users gain no turns": {
			options: oneWorker(9, time.Minute),
			claims:  "a/1 a/2 a/3 b b",
			served:  "a/1 b a/2 b a/3",
		},
		"end users take turns": {
			options: oneWorker(9, time.Minute),
			claims:  "a/1 a/1 a/1 a/2",
			served:  "a/1 a/2 a/1 a/1",
		},
		"the greediest loses its place": {
			options: oneWorker(2, time.Minute),
			claims:  "a a a b a",
			served:  "a b a",
			refused: "a a",
		},
		"waiting has an end": {
			options: oneWorker(9, 1500*time.Millisecond),
			claims:  "a a a",
			served:  "a a",
			refused: "a",
		},
		"memory bounds the runs": {
			options: Options{Workers: 9, Memory: 40, RunMemory: 10, QueueTimeout: time.Minute},
			claims:  "a b c",
			served:  "a b",
			refused: "c",
		},
		"a run past the budget is alone": {
			options: Options{Workers: 9, Memory: 40, RunMemory: 99, QueueTimeout: time.Minute},
			claims:  "a b",
			served:  "a",
			refused: "b",
		},
	}
	for name, c := range cases {
		served, refused := play(t, c.options, c.claims)
		if served != c.served || refused != c.refused {
			t.Errorf("%s: served %q and refused %q", name, served, refused)
		}
	}
}

func TestAWaiterThatLeavesFreesItsPlace(t *testing.T) {
	lanes := New(oneWorker(1, time.Minute))
	gone, cancel := context.WithCancel(t.Context())
	cancel()
	_, err := Do(t.Context(), lanes, Claim{}, func(pipeline.Slot) (int, error) {
		return Do(gone, lanes, Claim{}, noWork)
	})
	wasm, _ := lanes.Load()
	if !errors.Is(err, context.Canceled) || wasm != (Load{}) {
		t.Error(err, wasm)
	}
}

func TestAWaitThatTheRunGivesUpIsNoRefusal(t *testing.T) {
	lanes := New(oneWorker(1, time.Minute))
	lost, cancel := context.WithCancel(t.Context())
	cancel()
	result, err := Do(t.Context(), lanes, Claim{}, func(slot pipeline.Slot) (int, error) {
		slot.Release()
		// Another run has the worker when this one wants it back.
		return Do(t.Context(), lanes, Claim{}, func(pipeline.Slot) (int, error) {
			if err := slot.Acquire(lost, wasmEngine); !errors.Is(err, context.Canceled) {
				t.Errorf("the wait ended with %v", err)
			}
			return 7, nil
		})
	})
	if result != 7 || err != nil {
		t.Error(result, err)
	}
}

func TestASlotHoldsAtMostOneWorker(t *testing.T) {
	lanes := New(oneWorker(0, time.Minute))
	expect := func(when string, inWasm, inContainers int) {
		t.Helper()
		if wasm, container := lanes.Load(); wasm.Running != inWasm || container.Running != inContainers {
			t.Errorf("%s: %+v in wasm and %+v in containers", when, wasm, container)
		}
	}
	_, err := Do(t.Context(), lanes, Claim{}, func(slot pipeline.Slot) (int, error) {
		again := slot.Acquire(t.Context(), wasmEngine)
		expect("acquired twice", 1, 0)

		slot.Release()
		slot.Release()
		expect("released twice", 0, 0)
		_, other := Do(t.Context(), lanes, Claim{}, noWork)

		back := slot.Acquire(t.Context(), wasmEngine)
		moved := slot.Acquire(t.Context(), "gvisor")
		expect("moved", 0, 1)
		return 0, errors.Join(again, other, back, moved)
	})
	if err != nil {
		t.Error(err)
	}
	expect("finished", 0, 0)
}

func TestADeadlineShortensTheWait(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		lanes := New(oneWorker(9, 30*time.Second))
		began := time.Now()
		claim := Claim{Deadline: began.Add(18 * time.Second)}
		_, err := Do(t.Context(), lanes, Claim{}, func(pipeline.Slot) (int, error) {
			return Do(t.Context(), lanes, claim, noWork)
		})
		if waited := time.Since(began); !errors.Is(err, pipeline.ErrBusy) || waited != 18*time.Second {
			t.Errorf("after %v: %v", waited, err)
		}

		time.Sleep(time.Minute)
		if _, err := Do(t.Context(), lanes, claim, noWork); err != nil {
			t.Errorf("a free worker was refused to a run past its deadline: %v", err)
		}
	})
}
