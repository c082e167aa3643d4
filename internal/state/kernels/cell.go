package kernels

import (
	"context"
	"errors"
	"slices"
	"time"
)

const (
	// watchInterval is how often a running cell reads its kernel's record, to learn of what other processes did.
	watchInterval = 200 * time.Millisecond

	// busyTerm is how long a kernel is taken to be busy after a cell last said so.
	busyTerm = 4 * time.Second
)

// A Cell is one use of a kernel. It must be ended.
type Cell struct {
	Record Record // as it was when the cell began

	kernels *Store
	cancel  context.CancelCauseFunc
	watched chan struct{} // closed when watch has returned
	marked  bool          // the cell has written that the kernel is busy; it is watch's until that returns
}

// Begin notes that a cell starts. The context that it returns ends when the kernel is interrupted, restarted or
// deleted, with that as its cause.
func (s *Store) Begin(ctx context.Context, id string, counted bool) (context.Context, *Cell, error) {
	r, err := s.Update(ctx, id, func(r *Record) error {
		if counted {
			r.Count++
		}
		r.touch()
		return nil
	})
	if err != nil {
		return nil, nil, err
	}

	running, cancel := context.WithCancelCause(ctx)
	c := &Cell{Record: *r, kernels: s, cancel: cancel, watched: make(chan struct{})}
	s.mutex.Lock()
	s.running[id] = append(s.running[id], c)
	s.mutex.Unlock()
	go c.watch(running)
	return running, c, nil
}

// Busy reports whether a cell is running. One in another process shows once it has run for a moment.
func (s *Store) Busy(r *Record) bool {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return len(s.running[r.ID]) > 0 || time.Now().Before(r.BusyUntil)
}

// tellCells shows a kernel's new record to its cells in this process. Nil says that the kernel has gone.
func (s *Store) tellCells(id string, r *Record) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	for _, c := range s.running[id] {
		c.notice(r)
	}
}

func (c *Cell) notice(r *Record) {
	switch {
	case r == nil:
		c.cancel(ErrNotFound)
	case r.Restarts > c.Record.Restarts:
		c.cancel(ErrRestarted)
	case r.Interrupts > c.Record.Interrupts:
		c.cancel(ErrInterrupted)
	}
}

// watch ignores a store that fails, because the run's own time limit still holds.
func (c *Cell) watch(ctx context.Context) {
	defer close(c.watched)
	ticker := time.NewTicker(watchInterval)
	defer ticker.Stop()
	for {
		select {
		case <-ticker.C:
		case <-ctx.Done():
			return
		}

		r, err := c.kernels.Find(ctx, c.Record.ID)
		if errors.Is(err, ErrNotFound) {
			c.notice(nil)
		}
		if err != nil {
			continue
		}
		c.notice(r)
		if ctx.Err() == nil && time.Until(r.BusyUntil) < busyTerm/2 {
			c.marked = true
			c.markBusyUntil(ctx, time.Now().Add(busyTerm))
		}
	}
}

func (c *Cell) markBusyUntil(ctx context.Context, until time.Time) {
	_, _ = c.kernels.Update(ctx, c.Record.ID, func(r *Record) error {
		r.BusyUntil = until
		r.touch()
		return nil
	})
}

// End ends the cell's context. It returns no error, since what it fails to write lapses or expires by itself.
func (c *Cell) End() {
	s := c.kernels
	id := c.Record.ID
	c.cancel(nil)
	<-c.watched

	s.mutex.Lock()
	s.running[id] = slices.DeleteFunc(s.running[id], func(other *Cell) bool { return other == c })
	if len(s.running[id]) == 0 {
		delete(s.running, id)
	}
	s.mutex.Unlock()

	ctx, cancel := context.WithTimeout(context.Background(), cleanupTimeout)
	defer cancel()
	if c.marked {
		c.markBusyUntil(ctx, time.Time{})
	}

	// The cell may have made its notebook again, just after another process had deleted it.
	r, err := s.Find(ctx, id)
	if errors.Is(err, ErrNotFound) || (err == nil && r.Restarts != c.Record.Restarts) {
		_ = s.deleteNotebook(ctx, &c.Record)
	}
}
