package admission

import (
	"context"
	"errors"
	"time"

	"github.com/mayfly-sandbox/mayfly"
)

// A Claim is what a run asks of the lanes. The queue is fair between accounts, and within an account between its users.
type Claim struct {
	Account string
	User    string
	Memory  int64 // 0 is the most that a run may have

	// Deadline, if set, is when the run stops waiting for a worker, because its client would no longer hear the
	// result. It can only shorten a wait.
	Deadline time.Time
}

// Do calls work once it has a worker in wasm's lane, where every run starts. Work passes the slot on in its request.
//
// Waiting here, before the sandbox sees the request, means that an overloaded server refuses it with no effect at all.
// A refusal's error wraps [mayfly.ErrBusy].
func Do[T any](ctx context.Context, lanes *Lanes, claim Claim, work func(mayfly.Slot) (T, error)) (T, error) {
	if claim.Memory <= 0 || claim.Memory > lanes.runMemory {
		claim.Memory = lanes.runMemory
	}
	var none T
	s := &slot{lanes: lanes, claim: claim}
	if err := s.Acquire(ctx, mayfly.EngineWasm); err != nil {
		return none, err
	}
	defer s.Release()

	result, err := work(s)
	if s.refusal != nil && !errors.Is(err, s.refusal) {
		return none, s.refusal
	}
	return result, err
}

// A slot is a [mayfly.Slot]: a run's place in at most one of the lanes.
type slot struct {
	lanes *Lanes
	claim Claim

	lane    *gate // nil while the run has no place
	leave   func()
	refusal error // of the latest Acquire
}

// Acquire puts every engine but wasm in the containers' lane.
func (s *slot) Acquire(ctx context.Context, engine string) error {
	lane := s.lanes.wasm
	claim := s.claim
	if engine != mayfly.EngineWasm {
		lane = s.lanes.container
		claim.Memory = min(claim.Memory, s.lanes.containerMemory)
	}
	if s.lane == lane {
		return nil
	}
	s.Release()

	leave, err := lane.enter(ctx, claim)
	s.refusal = err
	if err != nil {
		return err
	}
	s.lane = lane
	s.leave = leave
	return nil
}

func (s *slot) Release() {
	if s.lane == nil {
		return
	}
	s.leave()
	s.lane = nil
}
