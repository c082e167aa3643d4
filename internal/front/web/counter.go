package web

import (
	"context"
	"sync"
)

// A counter bounds things that last for as long as their clients like, for each owner and in all.
type counter struct {
	ownerLimit   int
	ownerRefusal *Problem
	totalLimit   int
	totalRefusal *Problem

	mutex   sync.Mutex
	total   int
	byOwner map[string]int
	none    chan struct{} // closed while the total is zero
}

func newCounter(ownerLimit int, ownerRefusal *Problem, totalLimit int, totalRefusal *Problem) *counter {
	c := &counter{
		ownerLimit:   ownerLimit,
		ownerRefusal: ownerRefusal,
		totalLimit:   totalLimit,
		totalRefusal: totalRefusal,
		byOwner:      map[string]int{},
		none:         make(chan struct{}),
	}
	close(c.none)
	return c
}

// enter counts one more, or refuses it. The caller calls leave once it has ended.
func (c *counter) enter(owner string) (leave func(), err error) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if c.byOwner[owner] >= c.ownerLimit {
		return nil, c.ownerRefusal
	}
	if c.total >= c.totalLimit {
		return nil, c.totalRefusal
	}

	if c.total == 0 {
		c.none = make(chan struct{})
	}
	c.total++
	c.byOwner[owner]++
	return func() { c.leave(owner) }, nil
}

func (c *counter) leave(owner string) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.total--
	c.byOwner[owner]--
	if c.byOwner[owner] == 0 {
		delete(c.byOwner, owner)
	}
	if c.total == 0 {
		close(c.none)
	}
}

func (c *counter) waitForNone(ctx context.Context) error {
	c.mutex.Lock()
	none := c.none
	c.mutex.Unlock()
	select {
	case <-none:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
