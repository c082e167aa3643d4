package table

import (
	"fmt"
	"log/slog"
	"runtime/debug"
	"sync"
	"sync/atomic"
)

// inParallel calls do for each task, and tells it which of the workers it is. A panic
// in one is passed to the caller, once the others have stopped.
func inParallel(workers, tasks int, do func(worker, task int)) {
	var next atomic.Int64
	var all sync.WaitGroup
	var first atomic.Pointer[fault]
	work := func(worker int) {
		defer func() {
			if cause := recover(); cause != nil {
				first.CompareAndSwap(nil, faultOf(cause))
			}
		}()
		for task := int(next.Add(1)) - 1; task < tasks && first.Load() == nil; task = int(next.Add(1)) - 1 {
			do(worker, task)
		}
	}
	for worker := 1; worker < workers; worker++ {
		all.Go(func() { work(worker) })
	}
	work(0)
	all.Wait()
	if f := first.Load(); f != nil {
		panic(f)
	}
}

// A fault is a panic, with the stack of the goroutine in which it began.
type fault struct {
	cause any
	stack []byte
}

func faultOf(cause any) *fault {
	if f, passed := cause.(*fault); passed {
		return f
	}
	return &fault{cause, debug.Stack()}
}

func (f *fault) String() string { return fmt.Sprintf("%v\n%s", f.cause, f.stack) }

// contain is deferred, and makes an error of a panic. A guest chooses both the file and
// the options, so a bug in the reader must end its run and not the process.
func contain(err *error) {
	if cause := recover(); cause != nil {
		f := faultOf(cause)
		slog.Error("the CSV reader has a bug", "panic", f.String())
		*err = fmt.Errorf("the CSV reader has a bug: %v", f.cause)
	}
}
