package remote

// A job's clock is on the server, and its code is on a worker. The worker says when the code starts and when it ends,
// and the server runs the clock in between. When the clock reaches its limit, the server sets flagTimeUp.
//
// The worker also counts for itself, so that it stops the code on time even if the link is slow. It leaves out the time
// in which the server is answering a question, because only the server knows whether its clock stands still then.
//
// A worker from before this exchange ignores the order's SharesClock, and applies Limits.Time with no pauses.

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/mayfly-sandbox/mayfly/engines"
)

// A serverClock runs a job's clock as the worker says, and ends the link to a worker that takes too long. Only the
// goroutine that reads the worker's messages may call its methods.
type serverClock struct {
	job      engines.Job
	link     *link
	overhead time.Duration // what the worker may take after the code has ended
	overdue  *time.Timer   // stands still while the job's clock bounds the run

	code     context.Context // nil until the code starts; it ends with the code, or at the limit
	stopCode context.CancelFunc
}

func newServerClock(job engines.Job, l *link, startTimeout, overhead time.Duration) *serverClock {
	overdue := time.AfterFunc(startTimeout+job.Limits.Time+overhead, func() { l.fail(errOverdue) })
	return &serverClock{job: job, link: l, overhead: overhead, overdue: overdue}
}

// start is refused a second time, because a worker could otherwise put off being overdue for ever.
func (c *serverClock) start(ctx context.Context) error {
	if c.job.Clock == nil || c.code != nil {
		return fmt.Errorf("%w: it started a clock that it was not offered", errMalformed)
	}
	c.overdue.Stop()
	c.code, c.stopCode = c.job.WithTimeLimit(ctx)
	context.AfterFunc(c.code, func() {
		if c.link.alive.Err() == nil {
			c.signalIfTimeUp()
			c.overdue.Reset(c.overhead)
		}
	})
	return nil
}

func (c *serverClock) stop() {
	if c.code != nil {
		c.stopCode()
	}
}

func (c *serverClock) signalIfTimeUp() {
	if c.code != nil && errors.Is(context.Cause(c.code), context.DeadlineExceeded) {
		c.link.signal(flagTimeUp)
	}
}

// limitAsk returns the context for one question, for which the worker says that so much time is left.
func (c *serverClock) limitAsk(ctx context.Context, left time.Duration) (context.Context, context.CancelFunc) {
	if c.code != nil {
		return context.WithCancel(c.code)
	}
	return context.WithTimeout(ctx, min(left, c.job.Limits.Time))
}

// close ends the link first, so that stopping the clock does not set the timer again.
func (c *serverClock) close() {
	c.link.fail(errClosed)
	c.stop()
	c.overdue.Stop()
}

// A workerClock is the [engines.Clock] of a job on a worker.
type workerClock struct {
	link *link

	mutex     sync.Mutex
	left      time.Duration // as of runsSince
	runsSince time.Time
	timer     *time.Timer             // nil while the clock stands still
	endCode   context.CancelCauseFunc // nil unless the code is running
	announced bool                    // the server has been told that the code started
}

// WithLimit implements [engines.Clock].
func (c *workerClock) WithLimit(ctx context.Context) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancelCause(ctx)

	// If these messages cannot be sent, the link has ended, and that ends the run.
	first := c.start(cancel)
	if first {
		_ = c.link.send(kindCodeStarted, nil)
	}
	return ctx, sync.OnceFunc(func() {
		c.stop()
		cancel(nil)
		if first {
			_ = c.link.send(kindCodeEnded, nil)
		}
	})
}

// start reports whether the code is starting for the first time.
func (c *workerClock) start(endCode context.CancelCauseFunc) (first bool) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	first = !c.announced
	c.announced = true
	c.endCode = endCode
	c.startTimer()
	return first
}

func (c *workerClock) stop() {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.endCode = nil
	c.stopTimer()
}

// expire ends the code, because the server's clock or the worker's own count has reached the limit.
func (c *workerClock) expire() {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if c.endCode != nil {
		c.endCode(context.DeadlineExceeded)
	}
}

// pause stops the worker's own count until resume is called.
func (c *workerClock) pause() (resume func()) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.stopTimer()
	return func() {
		c.mutex.Lock()
		defer c.mutex.Unlock()
		c.startTimer()
	}
}

// startTimer needs the mutex.
func (c *workerClock) startTimer() {
	if c.endCode != nil && c.timer == nil {
		c.runsSince = time.Now()
		c.timer = time.AfterFunc(c.left, c.expire)
	}
}

// stopTimer needs the mutex.
func (c *workerClock) stopTimer() {
	if c.timer != nil {
		c.timer.Stop()
		c.timer = nil
		c.left -= time.Since(c.runsSince)
	}
}
