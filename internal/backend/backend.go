// Package backend lets the command stand a sandbox on a cluster, which the library
// itself does not link.
package backend

import (
	"context"
	"time"

	"github.com/mayfly-sandbox/mayfly/engines"
	"github.com/mayfly-sandbox/mayfly/internal/store"
)

// A Backend takes the place of the embedded store and of Docker. The sandbox closes both.
type Backend struct {
	Store   store.Store
	Workers Workers
}

// Workers are the gvisor engines of other machines, as one.
type Workers interface {
	engines.Engine
	// Find brings Info up to date, or says why there is no worker.
	Find(ctx context.Context) error
}

// Lost comes with [engines.ErrUnavailable] when another worker might do better.
type Lost struct {
	Cause error
	After time.Duration // from when the worker had the job
}

func (l *Lost) Error() string { return "the run's worker was lost: " + l.Cause.Error() }

type key struct{}

// With returns the context with which to start a sandbox.
func With(ctx context.Context, b Backend) context.Context { return context.WithValue(ctx, key{}, b) }

// From returns the zero Backend if there is none.
func From(ctx context.Context) Backend {
	b, _ := ctx.Value(key{}).(Backend)
	return b
}
