package kernels

import (
	"context"

	"github.com/mayfly-sandbox/mayfly/store"
)

// Count returns how many kernels a store has, including those that have expired and are not yet swept up.
func Count(ctx context.Context, s store.Store) (int, error) {
	listed, err := s.List(ctx, store.Notebooks, keyPrefix)
	return len(listed), err
}
