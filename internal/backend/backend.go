// Package backend lets the command stand a sandbox on a cluster, which the library
// itself does not link.
package backend

import (
	"context"

	"github.com/mayfly-sandbox/mayfly/engines"
	"github.com/mayfly-sandbox/mayfly/store"
)

// A Backend takes the place of the embedded store and of Docker. The sandbox closes both.
type Backend struct {
	Store   store.Store
	Workers engines.Remote
}

type key struct{}

// With returns the context with which to start a sandbox.
func With(ctx context.Context, b Backend) context.Context { return context.WithValue(ctx, key{}, b) }

// From returns the zero Backend if there is none.
func From(ctx context.Context) Backend {
	b, _ := ctx.Value(key{}).(Backend)
	return b
}
