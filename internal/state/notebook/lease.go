package notebook

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/mayfly-sandbox/mayfly/internal/state/documents"
	"github.com/mayfly-sandbox/mayfly/store"
)

const (
	// leaseTerm is how long a lease lasts unless it is renewed, and so how long a dead process can hold up a notebook.
	leaseTerm     = 3 * time.Second
	renewInterval = 500 * time.Millisecond
	// pollInterval is how often a step asks for a lease that another process holds.
	pollInterval = 10 * time.Millisecond

	// updateTimeout outlasts the failover of a cluster's store.
	updateTimeout = 30 * time.Second
)

var errHeld = errors.New("another step has the notebook")

// ErrOvertaken is the error of a step whose lease lapsed, and went to another.
var ErrOvertaken = errors.New("another step took the notebook while this one was stalled, so this one was not kept")

// A lease is the sole right to change a notebook, among all processes. It must be released.
type lease struct {
	notebooks  *Store
	key        string // of the head
	token      string // is the head's Holder while the lease is ours
	leaveQueue func()

	mutex   sync.Mutex
	head    Head
	renewal *time.Timer
	ended   bool
}

type leaseRequest struct {
	user, name    string
	create        bool   // make the notebook if there is none
	beforeWaiting func() // may be nil
}

// acquire waits for the lease, and keeps renewing it.
func (s *Store) acquire(ctx context.Context, request leaseRequest) (*lease, error) {
	beforeWaiting := func() {}
	if request.beforeWaiting != nil {
		beforeWaiting = sync.OnceFunc(request.beforeWaiting)
	}
	key := headKey(request.user, request.name)
	leaveQueue, err := s.queues.join(ctx, key, beforeWaiting)
	if err != nil {
		return nil, err
	}
	s.sweep(ctx)

	l := &lease{notebooks: s, key: key, token: newID(), leaveQueue: leaveQueue}
	if err := l.takeWhenFree(ctx, request, beforeWaiting); err != nil {
		leaveQueue()
		return nil, err
	}
	l.mutex.Lock()
	defer l.mutex.Unlock()
	l.renewal = time.AfterFunc(renewInterval, l.renew)
	return l, nil
}

func (l *lease) takeWhenFree(ctx context.Context, request leaseRequest, beforeWaiting func()) error {
	for {
		err := l.take(ctx, request)
		if !errors.Is(err, errHeld) {
			return err
		}
		beforeWaiting()
		select {
		case <-time.After(pollInterval):
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// take returns errHeld if another process has the lease.
func (l *lease) take(ctx context.Context, request leaseRequest) error {
	s := l.notebooks
	var replaced *Head // an expired notebook of the same name
	err := documents.Update(ctx, s.store, store.Notebooks, l.key, func(h *Head) (*Head, error) {
		replaced = nil
		if h != nil && time.Now().Before(h.Until) {
			return nil, errHeld
		}
		if !s.exists(h) {
			created, err := s.newHead(ctx, request)
			if err != nil {
				return nil, err
			}
			replaced = h
			h = created
		}
		h.Holder = l.token
		h.Until = time.Now().Add(leaseTerm)
		h.Used = time.Now().UTC()
		l.head = *h
		return h, nil
	})
	if err == nil && replaced != nil {
		s.removeContents(ctx, replaced.ID)
	}
	return err
}

func (s *Store) newHead(ctx context.Context, request leaseRequest) (*Head, error) {
	if !request.create {
		return nil, notFound(request.name)
	}
	if err := s.checkRoom(ctx, request.user, request.name); err != nil {
		return nil, err
	}
	return &Head{ID: newID(), User: request.user, Name: request.name}, nil
}

// updateHead changes the stored head if the lease is still ours, and removes it if change returns nil. It needs the
// mutex. It is not cancelled, so that the caller learns what happened.
func (l *lease) updateHead(ctx context.Context, change func(*Head) *Head) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), updateTimeout)
	defer cancel()
	return documents.Update(ctx, l.notebooks.store, store.Notebooks, l.key, func(h *Head) (*Head, error) {
		if h == nil || h.Holder != l.token {
			return nil, ErrOvertaken
		}
		return change(h), nil
	})
}

func (h *Head) clearLease() {
	h.Holder = ""
	h.Until = time.Time{}
}

// extend proves that no one else has had the lease, and says until when no one will.
func (l *lease) extend(ctx context.Context) (until time.Time, err error) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if l.ended {
		return time.Time{}, ErrOvertaken
	}
	err = l.updateHead(ctx, func(h *Head) *Head {
		until = time.Now().Add(leaseTerm)
		h.Until = until
		return h
	})
	return until, err
}

func (l *lease) renew() {
	if _, err := l.extend(context.Background()); !errors.Is(err, ErrOvertaken) {
		l.renewal.Reset(renewInterval)
	}
}

// commitAndEnd replaces the notebook's steps, and gives the lease up in the same write.
func (l *lease) commitAndEnd(ctx context.Context, steps []Entry) error {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	err := l.updateHead(ctx, func(h *Head) *Head {
		h.Steps = steps
		h.clearLease()
		return h
	})
	l.ended = err == nil
	return err
}

// commitAndCollect replaces the notebook's steps, and then removes what they do not need.
func (l *lease) commitAndCollect(ctx context.Context, steps []Entry) error {
	l.mutex.Lock()
	err := l.updateHead(ctx, func(h *Head) *Head {
		h.Steps = steps
		return h
	})
	l.mutex.Unlock()
	if err != nil {
		return err
	}
	l.head.Steps = steps
	_ = l.collect(ctx) // the steps are safe, and the next collection gets what this one has left
	return nil
}

// release also removes a notebook that has no steps.
func (l *lease) release() {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	l.renewal.Stop()
	if !l.ended {
		// If this fails, the lease lapses.
		_ = l.updateHead(context.Background(), func(h *Head) *Head {
			if len(h.Steps) == 0 {
				return nil
			}
			h.clearLease()
			return h
		})
	}
	l.ended = true
	l.leaveQueue()
}
