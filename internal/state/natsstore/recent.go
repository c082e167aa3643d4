package natsstore

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/mayfly-sandbox/mayfly/store"
)

const (
	// lag is the most by which a key or a ban can be out of date.
	lag = 500 * time.Millisecond
	// For so long after its last use, a memory is checked ahead, so that no run waits for that.
	inDemand = 30 * time.Second
	// remembered is how many documents of a bucket a node keeps.
	remembered = 100_000
)

// Recent returns the store for a node that admits runs. Its keys and bans come from
// memory, and may lack other nodes' changes of the last half second, but never more.
func (s *Store) Recent() store.Store { return s.recent }

func newRecent(s *Store) *recent {
	return &recent{s, map[store.Bucket]*memory{store.Keys: {bucket: s.buckets[store.Keys]}, store.Bans: {bucket: s.buckets[store.Bans]}}}
}

type recent struct {
	*Store
	memories map[store.Bucket]*memory
}

// A memory keeps documents for as long as nothing in their bucket changes.
type memory struct {
	bucket           *bucket
	mutex            sync.Mutex
	used             time.Time
	previous, latest *check
}

// A check looks for changes. Its other fields are set when it is done.
type check struct {
	began time.Time
	done  chan struct{}

	err     error
	version string
	known   *lru.Cache[string, store.Document]
}

func (r *recent) Get(ctx context.Context, name store.Bucket, key string) (store.Document, error) {
	m := r.memories[name]
	if m == nil {
		return r.Store.Get(ctx, name, key)
	}
	c, err := m.since(ctx, time.Now().Add(-lag))
	if err != nil {
		return store.Document{}, err
	} else if d, ok := c.known.Get(key); ok {
		return d, nil
	}
	d, err := r.Store.Get(ctx, name, key)
	if err == nil && (d.Value != nil || name != store.Keys) { // anyone can make up a key, and a new one works at once
		c.known.Add(key, d)
	}
	return d, err
}

func (r *recent) Swap(ctx context.Context, name store.Bucket, d store.Document) error {
	if m := r.memories[name]; m != nil {
		defer m.forget()
	}
	return r.Store.Swap(ctx, name, d)
}

func (m *memory) forget() {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	m.previous, m.latest = nil, nil
}

// since waits for a check that began after the time.
func (m *memory) since(ctx context.Context, earliest time.Time) (*check, error) {
	for {
		c := m.current(earliest)
		select {
		case <-c.done:
		case <-ctx.Done():
			return nil, ctx.Err()
		}
		if c.err != nil || !c.began.Before(earliest) {
			return c, c.err
		}
	}
}

func (c *check) over() bool {
	select {
	case <-c.done:
		return true
	default:
		return false
	}
}

func (m *memory) current(earliest time.Time) *check {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	m.used = time.Now()
	for _, c := range []*check{m.latest, m.previous} {
		if c != nil && c.over() && c.err == nil && !c.began.Before(earliest) {
			return c
		}
	}
	if m.latest == nil || m.latest.over() {
		m.begin()
	}
	return m.latest
}

// renew follows a check with another, unless that has been done or is not called for.
func (m *memory) renew(c *check) {
	<-c.done
	m.mutex.Lock()
	defer m.mutex.Unlock()
	if m.latest == c && c.err == nil && time.Since(m.used) < inDemand {
		m.begin()
	}
}

// begin is called with the mutex held, and with no check under way.
func (m *memory) begin() {
	previous, c := m.latest, &check{began: time.Now(), done: make(chan struct{})}
	m.previous, m.latest = previous, c
	time.AfterFunc(lag*4/5, func() { m.renew(c) })
	go func() {
		defer close(c.done)
		if c.version, c.err = m.bucket.version(context.Background()); c.err != nil {
			return
		}
		// Given long enough, a tombstone expires and leaves no sign of its change.
		if previous != nil && previous.known != nil && previous.version == c.version && time.Since(previous.began) < time.Minute {
			c.known = previous.known
		} else {
			c.known, c.err = lru.New[string, store.Document](remembered)
		}
	}()
}

// version changes when any document does. It writes before it reads, since a leader
// that is cut off from its quorum would answer reads for some seconds more.
func (b *bucket) version(ctx context.Context) (string, error) {
	if _, err := b.pulse(ctx, ""); err != nil && !errors.Is(err, store.ErrFull) {
		return "", err
	}
	all, _ := b.folder("")
	last, err := b.get(ctx, query{LastOf: all + ">"})
	if last == nil {
		return "", err
	}
	return fmt.Sprint(last.sequence, last.header.Get(jetstream.MsgIDHeader)), err
}
