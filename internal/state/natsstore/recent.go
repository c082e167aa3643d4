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
	// maxLag is the most by which a key or a ban can be out of date.
	maxLag = 500 * time.Millisecond

	// For refreshTime after its last use, a cache is validated every refreshInterval, so that no run waits for that.
	refreshTime     = 30 * time.Second
	refreshInterval = maxLag * 4 / 5

	// maxValidationGap is the longest time across which two equal versions prove that nothing changed. Given long
	// enough, a tombstone expires and leaves no sign of its change.
	maxValidationGap = time.Minute

	// maxCachedDocuments is how many documents of one bucket a node keeps.
	maxCachedDocuments = 100_000
)

// Recent returns the store for a node that admits runs. Its keys and bans come from memory. They may lack other nodes'
// changes of the last half second, but never more.
func (s *Store) Recent() store.Store { return s.recent }

type recent struct {
	*Store
	caches map[store.Bucket]*documentCache
}

func newRecent(s *Store) *recent {
	caches := map[store.Bucket]*documentCache{
		store.Keys: {bucket: s.buckets[store.Keys]},
		store.Bans: {bucket: s.buckets[store.Bans]},
	}
	return &recent{Store: s, caches: caches}
}

func (r *recent) Get(ctx context.Context, name store.Bucket, key string) (store.Document, error) {
	cache := r.caches[name]
	if cache == nil {
		return r.Store.Get(ctx, name, key)
	}
	valid, err := cache.validatedSince(ctx, time.Now().Add(-maxLag))
	if err != nil {
		return store.Document{}, err
	}
	if document, ok := valid.documents.Get(key); ok {
		return document, nil
	}

	document, err := r.Store.Get(ctx, name, key)
	if err != nil {
		return document, err
	}
	// That an API key is missing is not remembered: anyone can make one up, and a new one should work at once.
	if document.Value != nil || name != store.Keys {
		valid.documents.Add(key, document)
	}
	return document, nil
}

func (r *recent) Swap(ctx context.Context, name store.Bucket, document store.Document) error {
	if cache := r.caches[name]; cache != nil {
		defer cache.forget()
	}
	return r.Store.Swap(ctx, name, document)
}

// A documentCache keeps a bucket's documents for as long as nothing in the bucket changes.
type documentCache struct {
	bucket *bucket

	mutex    sync.Mutex
	usedAt   time.Time
	latest   *validation // may be under way
	previous *validation // serves while the latest is under way
}

// A validation looks for changes in a bucket.
type validation struct {
	began time.Time
	done  chan struct{}

	// These are set before done is closed.
	err       error
	version   string
	documents *lru.Cache[string, store.Document]
}

func (v *validation) finished() bool {
	select {
	case <-v.done:
		return true
	default:
		return false
	}
}

func (v *validation) succeededSince(earliest time.Time) bool {
	return v != nil && v.finished() && v.err == nil && !v.began.Before(earliest)
}

func (c *documentCache) forget() {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.latest = nil
	c.previous = nil
}

// validatedSince waits for a validation that began no earlier than the time.
func (c *documentCache) validatedSince(ctx context.Context, earliest time.Time) (*validation, error) {
	for {
		v := c.bestValidation(earliest)
		select {
		case <-v.done:
		case <-ctx.Done():
			return nil, ctx.Err()
		}
		if v.err != nil {
			return nil, v.err
		}
		if !v.began.Before(earliest) {
			return v, nil
		}
	}
}

// bestValidation returns one that is recent enough and has succeeded, or else one that is under way.
func (c *documentCache) bestValidation(earliest time.Time) *validation {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.usedAt = time.Now()
	switch {
	case c.latest.succeededSince(earliest):
		return c.latest
	case c.previous.succeededSince(earliest):
		return c.previous
	case c.latest == nil || c.latest.finished():
		c.beginValidation()
	}
	return c.latest
}

// refresh follows a validation with another, unless that has been done or the cache is idle.
func (c *documentCache) refresh(v *validation) {
	<-v.done
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if c.latest == v && v.err == nil && time.Since(c.usedAt) < refreshTime {
		c.beginValidation()
	}
}

// beginValidation needs the mutex, and that no validation is under way.
func (c *documentCache) beginValidation() {
	v := &validation{began: time.Now(), done: make(chan struct{})}
	c.previous = c.latest
	c.latest = v
	time.AfterFunc(refreshInterval, func() { c.refresh(v) })
	go v.run(c.bucket, c.previous)
}

// run takes over the documents of the previous validation if the bucket has not changed.
func (v *validation) run(b *bucket, previous *validation) {
	defer close(v.done)
	v.version, v.err = b.version(context.Background())
	if v.err != nil {
		return
	}
	if previous.succeededSince(time.Now().Add(-maxValidationGap)) && previous.version == v.version {
		v.documents = previous.documents
		return
	}
	v.documents, v.err = lru.New[string, store.Document](maxCachedDocuments)
}

// version changes when any document does. It writes before it reads, because a leader that is cut off from its quorum
// would answer reads for some seconds more.
func (b *bucket) version(ctx context.Context) (string, error) {
	if _, err := b.pulse(ctx, ""); err != nil && !errors.Is(err, store.ErrFull) {
		return "", err
	}
	last, err := b.get(ctx, query{LastOf: b.root + ">"})
	if err != nil || last == nil {
		return "", err
	}
	return fmt.Sprint(last.sequence, last.header.Get(jetstream.MsgIDHeader)), nil
}
