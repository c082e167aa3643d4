package query

import (
	"context"
	"runtime"
	"runtime/debug"
	"sync"
	"sync/atomic"
	"unsafe"

	"github.com/mayfly-sandbox/mayfly/internal/table"
)

const (
	// batchSize keeps the vectors of an expression in the processor's cache.
	batchSize = 1024
	// taskSize is how many rows are worth another goroutine.
	taskSize = 32 * batchSize
	// maxWorkers keeps one query from taking every core of a large machine.
	maxWorkers = 8
	// mapEntrySize is roughly what an entry of a map takes, with the copies made as the map grows.
	mapEntrySize = 96
)

// work is the time, the memory and the cores that one query may use. It is safe for concurrent use.
type work struct {
	ctx    context.Context
	budget *table.Budget
	peak   atomic.Int64 // the most of the budget that has been in use

	mutex sync.Mutex
	idle  []*batch
}

// checkTime ends the query if its context is done.
func (w *work) checkTime() {
	if err := w.ctx.Err(); err != nil {
		panic(stop{err})
	}
}

// charge is called before so many bytes are allocated.
func (w *work) charge(bytes int) {
	w.checkTime()
	if w.budget.Take(int64(bytes)) != nil {
		panic(declined("more memory than is left"))
	}
	used := w.budget.Used()
	for {
		peak := w.peak.Load()
		if used <= peak || w.peak.CompareAndSwap(peak, used) {
			return
		}
	}
}

func allocate[T any](w *work, count int) []T {
	var one T
	w.charge(count * int(unsafe.Sizeof(one)))
	return make([]T, count)
}

// release refunds a slice that will not be used again.
func release[T any](w *work, values []T) {
	var one T
	w.budget.Refund(int64(cap(values)) * int64(unsafe.Sizeof(one)))
}

// asStop takes a recovered value. Any but a stop is a bug, and must end only its own run.
func asStop(cause any) stop {
	if known, ok := cause.(stop); ok {
		return known
	}
	return stop{&table.PanicError{Cause: cause, Stack: debug.Stack()}}
}

// inParallel shares tasks among workers, if the rows are enough for that to pay. If a task stops the query, no more
// are started, and the caller is stopped once the others have ended.
func (w *work) inParallel(rows, tasks int, do func(task int)) {
	var started atomic.Int64
	var firstStop atomic.Pointer[stop]
	worker := func() {
		defer func() {
			if cause := recover(); cause != nil {
				stopped := asStop(cause)
				firstStop.CompareAndSwap(nil, &stopped)
			}
		}()
		for firstStop.Load() == nil {
			task := int(started.Add(1)) - 1
			if task >= tasks {
				return
			}
			do(task)
		}
	}

	var others sync.WaitGroup
	for range min(runtime.GOMAXPROCS(0), maxWorkers, tasks, rows/taskSize) - 1 {
		others.Go(worker)
	}
	worker()
	others.Wait()
	if stopped := firstStop.Load(); stopped != nil {
		panic(*stopped)
	}
}

// eachBatch visits the batches of so many rows, several at once and in no order.
func (w *work) eachBatch(rows int, visit func(*batch)) {
	tasks := (rows + taskSize - 1) / taskSize
	w.inParallel(rows, tasks, func(task int) {
		start := task * taskSize
		w.visitRange(start, min(rows, start+taskSize), visit)
	})
}

// inOrder visits the batches of so many rows one after another.
func (w *work) inOrder(rows int, visit func(*batch)) {
	w.visitRange(0, rows, visit)
}

func (w *work) visitRange(start, end int, visit func(*batch)) {
	b := w.borrowBatch()
	for ; start < end; start += batchSize {
		w.checkTime()
		b.moveTo(start, min(end, start+batchSize))
		visit(b)
	}
	w.mutex.Lock()
	defer w.mutex.Unlock()
	w.idle = append(w.idle, b)
}

func (w *work) borrowBatch() *batch {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	if len(w.idle) == 0 {
		return &batch{work: w}
	}
	b := w.idle[len(w.idle)-1]
	w.idle = w.idle[:len(w.idle)-1]
	return b
}

// A batch is a range of rows, and the buffers in which expressions are evaluated for them. A new buffer holds
// whatever an earlier batch left in it.
type batch struct {
	work       *work
	start, end int

	intBuffers  buffers[int64]
	realBuffers buffers[float64]
	codeBuffers buffers[int32]
	flagBuffers buffers[bool]
}

func (b *batch) moveTo(start, end int) {
	b.start = start
	b.end = end
	b.intBuffers.used = 0
	b.realBuffers.used = 0
	b.codeBuffers.used = 0
	b.flagBuffers.used = 0
}

func (b *batch) ints() []int64    { return b.intBuffers.next(b) }
func (b *batch) reals() []float64 { return b.realBuffers.next(b) }
func (b *batch) codes() []int32   { return b.codeBuffers.next(b) }
func (b *batch) flags() []bool    { return b.flagBuffers.next(b) }

type buffers[T any] struct {
	all  [][]T
	used int
}

func (p *buffers[T]) next(b *batch) []T {
	// BETWEEN and a few others evaluate an operand twice, so nesting them doubles the work at each level.
	const maxBuffers = 2048
	if p.used == maxBuffers {
		panic(declined("an expression of too many steps"))
	}
	if p.used == len(p.all) {
		p.all = append(p.all, allocate[T](b.work, batchSize))
	}
	p.used++
	return p.all[p.used-1][:b.end-b.start]
}
