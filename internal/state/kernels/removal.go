package kernels

import (
	"context"
	"errors"
	"time"

	"github.com/mayfly-sandbox/mayfly/internal/state/documents"
	"github.com/mayfly-sandbox/mayfly/internal/state/notebook"
	"github.com/mayfly-sandbox/mayfly/store"
)

// cleanupTimeout bounds work that goes on after its caller has left.
const cleanupTimeout = 30 * time.Second

// Delete ends the kernel's running cells, and removes it with its notebook and its children.
func (s *Store) Delete(ctx context.Context, id string) error {
	// The kernel expires first, so that a sweep finishes the work if this process cannot.
	r, err := s.Update(ctx, id, func(r *Record) error {
		r.Expires = time.Unix(1, 0)
		return nil
	})
	if err != nil {
		return err
	}

	if r.HasChildren {
		own, err := s.own(ctx, r.User)
		if err != nil {
			return err
		}
		for _, child := range own {
			if child.Parent != id {
				continue
			}
			if err := s.remove(ctx, &child); err != nil {
				return err
			}
		}
	}
	return s.remove(ctx, r)
}

// Sweep removes the kernels that have expired, and those whose parent has gone.
func (s *Store) Sweep(ctx context.Context) error {
	listed, err := s.store.List(ctx, store.Notebooks, keyPrefix)
	if err != nil {
		return err
	}
	var failures []error
	for _, document := range listed {
		r, err := documents.Decode[Record](document)
		if err != nil {
			continue // it may be a newer server's, which will sweep it
		}
		if !errors.Is(s.checkAlive(ctx, r), ErrNotFound) {
			continue
		}
		// The listing may be old by now, and the kernel used since.
		if _, err := s.Find(ctx, r.ID); errors.Is(err, ErrNotFound) {
			failures = append(failures, s.remove(ctx, r))
		}
	}
	return errors.Join(failures...)
}

// remove is for a kernel that can no longer be found.
func (s *Store) remove(ctx context.Context, r *Record) error {
	s.tellCells(r.ID, nil)
	if err := s.deleteNotebook(ctx, r); err != nil {
		return err
	}
	key, err := keyOf(r.ID)
	if err != nil {
		return err
	}
	return documents.Delete(ctx, s.store, store.Notebooks, key)
}

// deleteNotebook waits for a step that is running to end.
func (s *Store) deleteNotebook(ctx context.Context, r *Record) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), cleanupTimeout)
	defer cancel()
	err := s.notebooks.RollBack(ctx, r.User, r.Notebook(), 1)
	if errors.Is(err, notebook.ErrNotFound) {
		return nil
	}
	return err
}
