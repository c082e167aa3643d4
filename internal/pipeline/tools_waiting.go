package pipeline

import (
	"context"
	"sync"
	"time"

	"github.com/mayfly-sandbox/mayfly/internal/guest"
)

// standAside calls wait with the run's clock stopped, and with its worker given to others.
//
// A worker also stands for the memory that its run may use. So a run gives it up only if what the run holds fits in
// the memory that is set aside for waiting runs. Otherwise it waits with its worker, unless it is reentrant.
func (c *conversation) standAside(ctx context.Context, wait func()) error {
	resume := c.run.clock.pause()
	defer resume()
	began := time.Now()
	defer func() { c.run.tools.waited += time.Since(began) }()

	slot := c.run.request.Slot
	if _, hasNoWorker := slot.(unlimited); hasNoWorker {
		wait()
		return nil
	}
	if !c.run.request.Reentrant {
		held := c.heldMemory()
		if !c.pipeline.waitingMemory.take(held, c.pipeline.Limits.Tools.WaitingMemory) {
			wait()
			return nil
		}
		defer c.pipeline.waitingMemory.giveBack(held)
	}

	slot.Release()
	wait()
	if ctx.Err() != nil {
		return errStopped
	}
	if err := slot.Acquire(ctx, c.plan.engine()); err != nil {
		return &guest.Fault{Cause: err}
	}
	return nil
}

// heldMemory is about what the run keeps in memory while it waits. A sandbox that cannot say counts for its limit.
func (c *conversation) heldMemory() int64 {
	r := c.run
	held := r.limits.Memory
	if c.sandboxMemory != nil {
		held = c.sandboxMemory()
	}
	held += c.tables.Peak() + c.received + r.output.held() + r.tools.resultBytes
	held += int64(len(r.request.Code) + len(r.request.Stdin))
	for _, file := range r.request.Files {
		held += int64(len(file.Data))
	}
	return held
}

// A budget is bytes that runs share.
type budget struct {
	mutex sync.Mutex
	used  int64
}

func (b *budget) take(bytes, limit int64) bool {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	if b.used+bytes > limit {
		return false
	}
	b.used += bytes
	return true
}

func (b *budget) giveBack(bytes int64) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	b.used -= bytes
}
