// Package countdown has a context for testing that long work looks at its context often enough.
package countdown

import (
	"context"
	"sync/atomic"
)

// A Context is cancelled once its Err has been called so many times.
type Context struct {
	context.Context
	left atomic.Int64
}

// New returns a context whose Err is nil for the first checks.
func New(parent context.Context, checks int64) *Context {
	c := &Context{Context: parent}
	c.left.Store(checks)
	return c
}

// Left returns how many checks there are still to go. It is negative once the context is cancelled.
func (c *Context) Left() int64 { return c.left.Load() }

// Err counts a check.
func (c *Context) Err() error {
	if c.left.Add(-1) < 0 {
		return context.Canceled
	}
	return nil
}
