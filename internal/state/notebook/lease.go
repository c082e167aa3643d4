package notebook

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/mayfly-sandbox/mayfly/internal/state/documents"
	"github.com/mayfly-sandbox/mayfly/store"
)

// A lease that is not renewed, because its process has died, lapses after its term.
const term, renewal, retry = 3 * time.Second, 500 * time.Millisecond, 10 * time.Millisecond

// changeTime outlasts the failover of a cluster's store.
const changeTime = 30 * time.Second

var errHeld = errors.New("another step has the notebook")

// ErrOvertaken is the error of a step whose lease lapsed, and went to another.
var ErrOvertaken = errors.New("another step took the notebook while this one was stalled, so this one was not kept")

// A lease is the sole right to change a notebook, among all processes.
type lease struct {
	*Store
	key, token string
	leave      func() // lets the next in this process have its turn

	mutex sync.Mutex
	head  Head
	timer *time.Timer
	ended bool
}

// queue waits for those that asked earlier in this process, and returns the way to leave.
func (s *Store) queue(ctx context.Context, key string, beforeWaiting func()) (func(), error) {
	done := make(chan struct{})
	s.mutex.Lock()
	ahead := s.last[key]
	s.last[key] = done
	s.mutex.Unlock()
	leave := func() {
		s.mutex.Lock()
		defer s.mutex.Unlock()
		if close(done); s.last[key] == done {
			delete(s.last, key)
		}
	}
	if ahead == nil {
		return leave, nil
	}
	beforeWaiting()
	select {
	case <-ahead:
		return leave, nil
	case <-ctx.Done():
		go func() { <-ahead; leave() }()
		return nil, ctx.Err()
	}
}

func (s *Store) lease(ctx context.Context, user, name string, create bool, beforeWaiting func()) (_ *lease, err error) {
	if beforeWaiting == nil {
		beforeWaiting = func() {}
	}
	beforeWaiting = sync.OnceFunc(beforeWaiting)
	l := &lease{Store: s, key: headKey(user, name), token: newID()}
	if l.leave, err = s.queue(ctx, l.key, beforeWaiting); err != nil {
		return nil, err
	}
	s.sweep(ctx)
	var stale *Head
	take := func(h *Head) (*Head, error) {
		switch {
		case h != nil && time.Now().Before(h.Until):
			return nil, errHeld
		case h != nil && !s.expired(h) && len(h.Steps) > 0:
		case !create:
			return nil, fmt.Errorf("%w as %q", ErrNotFound, name)
		default:
			if others, err := s.List(ctx, user); err != nil {
				return nil, err
			} else if len(others) >= s.limits.Count {
				return nil, fmt.Errorf("%w: the user has %d notebooks already (notebooks.count); delete one", ErrRefused, len(others))
			}
			stale, h = h, &Head{ID: newID(), User: user, Name: name}
		}
		h.Holder, h.Until, h.Used = l.token, time.Now().Add(term), time.Now().UTC()
		l.head = *h
		return h, nil
	}
	for err = errHeld; errors.Is(err, errHeld); {
		if err = documents.Update(ctx, s.store, store.Notebooks, l.key, take); errors.Is(err, errHeld) {
			beforeWaiting()
			select {
			case <-time.After(retry):
			case <-ctx.Done():
				err = ctx.Err()
			}
		}
	}
	if err != nil {
		l.leave()
		return nil, err
	} else if stale != nil {
		_ = s.collect(ctx, &Head{ID: stale.ID}, nil) // only room is lost
	}
	l.mutex.Lock()
	defer l.mutex.Unlock()
	l.timer = time.AfterFunc(renewal, l.renew)
	return l, nil
}

// change applies to the head while it is still ours. The caller holds the mutex.
func (l *lease) change(ctx context.Context, apply func(*Head) *Head) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), changeTime)
	defer cancel()
	return documents.Update(ctx, l.store, store.Notebooks, l.key, func(h *Head) (*Head, error) {
		if h == nil || h.Holder != l.token {
			return nil, ErrOvertaken
		}
		return apply(h), nil
	})
}

// extend proves that no one else has had the lease, and says until when no one will.
func (l *lease) extend(ctx context.Context) (until time.Time, err error) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if l.ended {
		return until, ErrOvertaken
	}
	err = l.change(ctx, func(h *Head) *Head {
		until = time.Now().Add(term)
		h.Until = until
		return h
	})
	return until, err
}

func (l *lease) renew() {
	if _, err := l.extend(context.Background()); !errors.Is(err, ErrOvertaken) {
		l.timer.Reset(renewal)
	}
}

// replace commits the steps, and with no need to collect, gives the lease up in the same write.
func (l *lease) replace(ctx context.Context, steps []Entry, collect bool) error {
	l.mutex.Lock()
	err := l.change(ctx, func(h *Head) *Head {
		if h.Steps = steps; !collect {
			h.Holder, h.Until = "", time.Time{}
		}
		return h
	})
	if err == nil {
		l.head.Steps, l.ended = steps, !collect
	}
	l.mutex.Unlock()
	if err == nil && collect {
		_ = l.collect(ctx, &l.head, l.extend) // the step is safe, and the next collection will get the rest
	}
	return err
}

func (l *lease) release() {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if l.timer.Stop(); !l.ended {
		_ = l.change(context.Background(), func(h *Head) *Head { // or it lapses
			if h.Holder, h.Until = "", (time.Time{}); len(h.Steps) == 0 {
				return nil
			}
			return h
		})
	}
	l.ended = true
	l.leave()
}
