package table

import (
	"sync"
	"sync/atomic"
)

// inParallel calls do for each task, and tells it which of the workers it runs on. If a
// call panics, no more tasks are started, and the panic is raised again in the caller's
// goroutine once the other workers have stopped.
func inParallel(workers, tasks int, do func(worker, task int)) {
	var started atomic.Int64
	var firstPanic atomic.Pointer[PanicError]

	work := func(worker int) {
		defer func() {
			if cause := recover(); cause != nil {
				firstPanic.CompareAndSwap(nil, asPanicError(cause))
			}
		}()
		for firstPanic.Load() == nil {
			task := int(started.Add(1)) - 1
			if task >= tasks {
				return
			}
			do(worker, task)
		}
	}

	var others sync.WaitGroup
	for worker := 1; worker < workers; worker++ {
		others.Go(func() { work(worker) })
	}
	work(0)
	others.Wait()

	if panicked := firstPanic.Load(); panicked != nil {
		panic(panicked)
	}
}
