package notebook

// A user's least recently used notebook can make way for a new one. It is deleted only once the new one has a step, so
// that a request which is refused or killed costs the user nothing.

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/mayfly-sandbox/mayfly/internal/state/documents"
	"github.com/mayfly-sandbox/mayfly/store"
)

// checkRoom refuses a new notebook to a user who has too many, unless one of them can make way.
func (s *Store) checkRoom(ctx context.Context, user, name string) error {
	var counted census
	has, admitted, err := s.quota.Admit(user, s.limits.Count, func() (_ int, err error) {
		counted, err = s.count(ctx, user, name)
		return counted.notebooks, err
	})
	if err != nil || admitted || counted.oldest != nil {
		return err
	}
	const problem = "%w: the user has %d notebooks already (notebooks.count)%s"
	if s.limits.Evictable == nil {
		return fmt.Errorf(problem, ErrRefused, has, "; delete one, or set notebooks.evict to have the oldest make way")
	}
	return fmt.Errorf(problem, ErrRefused, has, ", and notebooks.evict spares a kernel's and one whose step is running")
}

// A census is what a user has.
type census struct {
	notebooks int
	oldest    *Head          // the least recently used of those that may be evicted now; nil if there is none
	removal   store.Document // removes that one's head, unless it has changed since
}

// count looks at all of a user's notebooks, and never picks the spared one for eviction.
func (s *Store) count(ctx context.Context, user, spared string) (census, error) {
	listed, err := s.store.List(ctx, store.Notebooks, headKey(user, ""))
	if err != nil {
		return census{}, err
	}
	var c census
	for _, document := range listed {
		h, err := documents.Decode[Head](document)
		if err != nil {
			return census{}, err
		}
		if !s.exists(h) {
			continue
		}
		c.notebooks++
		if h.Name == spared || !s.isEvictable(h) {
			continue
		}
		if c.oldest == nil || h.Used.Before(c.oldest.Used) {
			c.oldest = h
			c.removal = store.Document{Key: document.Key, Revision: document.Revision}
		}
	}
	return c, nil
}

func (s *Store) isEvictable(h *Head) bool {
	isLeased := time.Now().Before(h.Until)
	return s.limits.Evictable != nil && s.limits.Evictable(h.Name) && !isLeased
}

// makeWayFor deletes a notebook if the new one has taken its user past the limit. It never deletes more than one, so
// that lowering the limit by mistake does not empty the store.
func (s *Store) makeWayFor(ctx context.Context, newcomer *Head) error {
	if s.limits.Evictable == nil {
		return nil
	}
	for {
		counted, err := s.count(ctx, newcomer.User, newcomer.Name)
		if err != nil || counted.notebooks <= s.limits.Count || counted.oldest == nil {
			return err
		}
		// A step that has begun since the count has changed the head, and so keeps its notebook.
		err = s.store.Swap(ctx, store.Notebooks, counted.removal)
		if err == nil {
			s.removeContents(ctx, counted.oldest.ID)
		}
		if !errors.Is(err, store.ErrConflict) {
			return err
		}
	}
}

// Touch counts a notebook as used, so that others are evicted before it. It is for one whose files a step borrows.
func (s *Store) Touch(ctx context.Context, user, name string) error {
	if s.limits.Evictable == nil || !s.limits.Evictable(name) {
		return nil
	}
	return documents.Update(ctx, s.store, store.Notebooks, headKey(user, name), func(h *Head) (*Head, error) {
		if s.exists(h) {
			h.Used = time.Now().UTC()
		}
		return h, nil
	})
}
