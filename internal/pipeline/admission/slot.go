package admission

import (
	"context"
	"errors"
	"time"

	"github.com/mayfly-sandbox/mayfly/internal/pipeline"
)

// wasmEngine is the name of the one engine whose runs are in wasm's lane.
const wasmEngine = "wasm"

// A Claim is what a run asks of the lanes. Package mayfly explains its fields.
type Claim struct {
	Account  string
	User     string
	Memory   int64
	Deadline time.Time
}

// Do calls work once it has a worker in wasm's lane, where every run starts. Work passes the slot on in its request.
//
// Waiting here, before the sandbox sees the request, means that an overloaded server refuses it with no effect at all.
// A refusal's error wraps [pipeline.ErrBusy].
func Do[T any](ctx context.Context, lanes *Lanes, claim Claim, work func(pipeline.Slot) (T, error)) (T, error) {
	if claim.Memory <= 0 || claim.Memory > lanes.runMemory {
		claim.Memory = lanes.runMemory
	}
	var none T
	s := &slot{lanes: lanes, claim: claim}
	if err := s.Acquire(ctx, wasmEngine); err != nil {
		return none, err
	}
	defer s.Release()

	result, err := work(s)
	// A run stops waiting when its sandbox is lost, and still has a result for its caller.
	gaveUp := errors.Is(s.refusal, context.Canceled) && ctx.Err() == nil
	if s.refusal != nil && !gaveUp && !errors.Is(err, s.refusal) {
		return none, s.refusal
	}
	return result, err
}

// A slot is a [pipeline.Slot]: a run's place in at most one of the lanes.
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
	if engine != wasmEngine {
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
