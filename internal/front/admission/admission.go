// Package admission decides when a run may start. Each engine has its own workers,
// memory and queue, so that slow containers never hold up wasm.
package admission

import (
	"cmp"
	"context"
	"runtime"
	"time"

	"github.com/mayfly-sandbox/mayfly"
)

// ErrBusy is the cause of every refusal.
var ErrBusy = mayfly.ErrBusy

// Options are the [serve] settings of the same names.
type Options struct {
	Workers, ContainerWorkers int
	Memory                    int64
	Queue                     int
	QueueTimeout              time.Duration

	RunMemory int64 // the most that one run may have
	WasmOnly  bool
	// RemoteMemory, unless it is 0, means that containers are on other machines, and is
	// what a run in one counts for on this one.
	RemoteMemory int64
}

// A Claim is a run's call for room. The queue is fair between accounts, and within an
// account between its users.
type Claim struct {
	Account, User string
	Memory        int64 // 0 is the most that a run may have
}

// Lanes are safe for concurrent use.
type Lanes struct {
	wasm, container            *gate
	runMemory, containerMemory int64
}

// remoteWorkers is the default for containers on other machines, which this one's cores do not bound.
const remoteWorkers = 64

// New returns empty lanes.
func New(o Options) *Lanes {
	if o.Memory == 0 {
		o.Memory = machineMemory() / 4 * 3
	}
	if !o.WasmOnly {
		o.Memory /= 2
	}
	lane := func(workers int) *gate {
		return &gate{workers: cmp.Or(workers, runtime.GOMAXPROCS(0)), queue: o.Queue, memory: o.Memory, patience: o.QueueTimeout, shares: map[party]*share{}}
	}
	if o.RemoteMemory > 0 {
		o.ContainerWorkers = cmp.Or(o.ContainerWorkers, remoteWorkers)
	}
	return &Lanes{lane(o.Workers), lane(o.ContainerWorkers), o.RunMemory, cmp.Or(o.RemoteMemory, o.RunMemory)}
}

// A ticket is a run's place in one of the lanes. It is a [mayfly.Slot].
type ticket struct {
	lanes   *Lanes
	claim   Claim
	lane    *gate // nil while the run has no place
	leave   func()
	refusal error
}

// Do calls work once there is a place in wasm's lane, where every run starts. Work passes the slot on in its request.
func Do[T any](ctx context.Context, l *Lanes, c Claim, work func(mayfly.Slot) (T, error)) (T, error) {
	if c.Memory <= 0 || c.Memory > l.runMemory {
		c.Memory = l.runMemory
	}
	var none T
	t := &ticket{lanes: l, claim: c}
	if err := t.Acquire(ctx, mayfly.EngineWasm); err != nil {
		return none, err
	}
	defer t.Release()

	result, err := work(t)
	if t.refusal != nil {
		return none, t.refusal
	}
	return result, err
}

// Acquire puts every engine but wasm in the containers' lane.
func (t *ticket) Acquire(ctx context.Context, engine string) error {
	lane, claim := t.lanes.wasm, t.claim
	if engine != mayfly.EngineWasm {
		lane = t.lanes.container
		claim.Memory = min(claim.Memory, t.lanes.containerMemory)
	}
	if t.lane == lane {
		return nil
	}
	t.Release()

	leave, err := lane.enter(ctx, claim)
	if err != nil {
		t.refusal = err
		return err
	}
	t.lane, t.leave = lane, leave
	return nil
}

func (t *ticket) Release() {
	if t.lane != nil {
		t.leave()
		t.lane = nil
	}
}

// A Load is how busy a lane is.
type Load struct{ Running, Waiting int }

// Load reports on both lanes.
func (l *Lanes) Load() (wasm, container Load) { return l.wasm.load(), l.container.load() }
