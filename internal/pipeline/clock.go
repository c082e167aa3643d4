package pipeline

import (
	"context"
	"sync"
	"time"
)

// A clock measures a run's own time, across all of its attempts. It runs only while an engine has the code, and it is
// paused while the code waits for something that is not its own work. It is an [engines.Clock].
type clock struct {
	limit time.Duration

	mutex  sync.Mutex
	used   time.Duration // before since
	since  time.Time     // when it last started
	timer  *time.Timer   // nil while it stands still
	expire func()        // ends the attempt in progress; nil between attempts
}

func newClock(limit time.Duration) *clock { return &clock{limit: limit} }

// WithLimit starts the clock. Cancelling the context stops it.
func (c *clock) WithLimit(ctx context.Context) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancelCause(ctx)

	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.expire = func() { cancel(context.DeadlineExceeded) }
	c.start()

	endAttempt := func() {
		c.mutex.Lock()
		defer c.mutex.Unlock()
		c.stop()
		c.expire = nil
		cancel(nil)
	}
	return ctx, sync.OnceFunc(endAttempt)
}

// pause stops the clock until resume is called. Pauses do not nest.
func (c *clock) pause() (resume func()) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.stop()
	return func() {
		c.mutex.Lock()
		defer c.mutex.Unlock()
		c.start()
	}
}

// left returns how much time the run still has. It may be negative.
func (c *clock) left() time.Duration {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if c.timer != nil {
		return c.limit - c.used - time.Since(c.since)
	}
	return c.limit - c.used
}

// setLeft corrects the clock between attempts, for time that passed on another machine.
func (c *clock) setLeft(left time.Duration) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.used = c.limit - left
}

// start needs the mutex.
func (c *clock) start() {
	if c.timer != nil || c.expire == nil {
		return
	}
	c.since = time.Now()
	c.timer = time.AfterFunc(c.limit-c.used, c.expire)
}

// stop needs the mutex.
func (c *clock) stop() {
	if c.timer == nil {
		return
	}
	c.timer.Stop()
	c.timer = nil
	c.used += time.Since(c.since)
}
