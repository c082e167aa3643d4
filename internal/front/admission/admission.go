// Package admission decides when a run may start. Each engine has its own workers,
// memory and queue, so that slow containers never hold up wasm.
package admission

import (
	"cmp"
	"context"
	"errors"
	"runtime"
	"time"
)

// ErrBusy is the cause of every refusal.
var ErrBusy = errors.New("the server is busy")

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

type ticketKey struct{}

type ticket struct {
	lanes   *Lanes
	claim   Claim
	leave   func()
	refusal error
}

// Do calls work once there is room in wasm, where every run starts.
func Do[T any](ctx context.Context, l *Lanes, c Claim, work func(context.Context) (T, error)) (none T, err error) {
	if c.Memory <= 0 || c.Memory > l.runMemory {
		c.Memory = l.runMemory
	}
	t := &ticket{lanes: l, claim: c}
	if t.leave, err = l.wasm.enter(ctx, c); err != nil {
		return none, err
	}
	defer func() { t.leave() }()
	result, err := work(context.WithValue(ctx, ticketKey{}, t))
	if t.refusal != nil {
		return none, t.refusal
	}
	return result, err
}

// ToContainer gives up a run's room in wasm, and waits for room in a container. It
// does nothing outside [Do].
func ToContainer(ctx context.Context) error {
	t, ok := ctx.Value(ticketKey{}).(*ticket)
	if !ok {
		return nil
	}
	t.leave()
	t.claim.Memory = min(t.claim.Memory, t.lanes.containerMemory)
	leave, err := t.lanes.container.enter(ctx, t.claim)
	if t.refusal = err; err == nil {
		t.leave = leave
	}
	return err
}

// Leave gives up a run's room early, when all that it has left to do is wait.
func Leave(ctx context.Context) {
	if t, ok := ctx.Value(ticketKey{}).(*ticket); ok {
		t.leave()
	}
}

// A Load is how busy a lane is.
type Load struct{ Running, Waiting int }

// Load reports on both lanes.
func (l *Lanes) Load() (wasm, container Load) { return l.wasm.load(), l.container.load() }
