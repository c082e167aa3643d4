package table

import (
	"runtime"
	"sync"
	"sync/atomic"
)

// maxWorkers keeps one file from taking every core of a large machine.
const maxWorkers = 8

// workersFor returns how many workers to share some tasks among.
func workersFor(tasks int) int {
	return max(1, min(runtime.GOMAXPROCS(0), tasks, maxWorkers))
}

// firstError returns the first of the tasks' errors that is not nil.
func firstError(errs []error) error {
	for _, err := range errs {
		if err != nil {
			return err
		}
	}
	return nil
}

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
