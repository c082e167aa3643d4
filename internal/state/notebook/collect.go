package notebook

import (
	"context"
	"errors"
	"maps"
	"time"

	"github.com/mayfly-sandbox/mayfly/store"
)

// collect removes what none of the head's steps needs. Unless the head itself is gone,
// only the lease's holder may, and passes [lease.extend]. A holder can stall and be
// overtaken, and would then take what the next has written for garbage. So the lease is
// proved after the listing, and nothing is removed in the last half of its term.
func (s *Store) collect(ctx context.Context, h *Head, extend func(context.Context) (time.Time, error)) error {
	removals, err := s.garbage(ctx, h)
	var until time.Time
	for _, remove := range removals {
		if extend == nil {
			err = errors.Join(err, remove(ctx))
			continue
		}
		if time.Until(until) < term*2/3 {
			var lost error
			if until, lost = extend(ctx); lost != nil {
				return lost
			}
		}
		held, cancel := context.WithDeadline(ctx, until.Add(-term/2))
		if held.Err() == nil {
			err = errors.Join(err, remove(held))
		}
		cancel()
	}
	return err
}

func (s *Store) garbage(ctx context.Context, h *Head) (removals []func(context.Context) error, err error) {
	needed := map[string]bool{}
	for _, step := range h.Steps {
		state, err := s.state(ctx, h, step)
		if err != nil {
			return nil, err
		}
		needed[h.stateKey(step.Run)], needed[h.blobName(step.Run)] = true, true
		for hash := range maps.Keys(state.blobs()) {
			needed[h.blobName(hash)] = true
		}
	}
	blobs, err := s.store.Blobs(ctx, h.blobName(""))
	for _, blob := range blobs {
		if !needed[blob.Name] {
			removals = append(removals, func(ctx context.Context) error { return s.store.DeleteBlob(ctx, blob.Name) })
		}
	}
	states, listErr := s.store.List(ctx, store.Notebooks, h.stateKey(""))
	for _, state := range states {
		if state.Value = nil; !needed[state.Key] {
			removals = append(removals, func(ctx context.Context) error { return s.store.Swap(ctx, store.Notebooks, state) })
		}
	}
	return removals, errors.Join(err, listErr)
}
