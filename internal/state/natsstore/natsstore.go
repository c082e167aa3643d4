// Package natsstore is the store of a cluster, in NATS JetStream: a key-value bucket
// for each kind of document, an object store for blobs, and a stream for the audit trail.
//
// NATS's own tools can read all three. They are used here through the stream API,
// because the client's key-value and object packages read from any replica, however
// stale, and cannot repeat a write whose answer was lost without doing it twice.
package natsstore

import (
	"context"
	"errors"
	"log/slog"
	"math"
	"time"

	"github.com/nats-io/nats.go/jetstream"
	"golang.org/x/sync/errgroup"

	"github.com/mayfly-sandbox/mayfly/internal/cluster/natsconn"
	"github.com/mayfly-sandbox/mayfly/store"
)

// index is the bucket that says which object each blob is.
const index store.Bucket = "blobs"

// Options configure a [Store].
type Options struct {
	Replicas  int           // 0 is three if NATS can, or else one
	Retention time.Duration // of audit records; 0 is for ever

	CacheDir   string
	CacheBytes int64
}

// A Store is a [store.Store]. Each stream is made when it is first needed.
type Store struct {
	buckets map[store.Bucket]*bucket
	objects *objects
	trail   *trail
	cache   *cache
	recent  *recent
}

// Open does not wait for NATS. The connection stays the caller's to close.
func Open(conn *natsconn.Conn, o Options) (*Store, error) {
	js, err := jetstream.New(conn.Conn)
	if err != nil {
		return nil, err
	}
	define := func(config jetstream.StreamConfig) *stream { return newStream(conn, js, config, o.Replicas) }
	s := &Store{
		buckets: map[store.Bucket]*bucket{index: newBucket(define, conn.Name+"_"+string(index), "-")},
		objects: newObjects(define, conn.Name),
		trail:   newTrail(define, conn.Name, o.Retention),
		cache:   &cache{dir: o.CacheDir, limit: o.CacheBytes},
	}
	for _, name := range store.Buckets {
		s.buckets[name] = newBucket(define, conn.Name+"_"+string(name), "/\n")
	}
	s.recent = newRecent(s)
	return s, nil
}

// Close implements [store.Store].
func (s *Store) Close() error { return nil }

func (s *Store) streams() []*stream {
	streams := []*stream{s.trail.stream, s.objects.stream}
	for _, b := range s.buckets {
		streams = append(streams, b.stream)
	}
	return streams
}

// Prepare makes the streams that are missing, and gives all of them the retention and
// the replicas of the options.
func (s *Store) Prepare(ctx context.Context) error {
	var all errgroup.Group
	for _, st := range s.streams() {
		all.Go(func() error { return st.conform(ctx) })
	}
	return all.Wait()
}

// Replicas returns the fewest that any of the streams has.
func (s *Store) Replicas(ctx context.Context) (int, error) {
	fewest := math.MaxInt
	for _, st := range s.streams() {
		err := st.try(ctx, nil, func(ctx context.Context) error {
			config, err := st.find(ctx)
			if err == nil {
				fewest = min(fewest, config.Replicas)
			}
			return err
		})
		if err != nil {
			return 0, err
		}
	}
	return fewest, nil
}

// Tend is a server's share of the upkeep, until the context ends. It prepares the
// store, trims the cache, and clears what killed writers left.
func (s *Store) Tend(ctx context.Context) {
	var prepared bool
	var swept time.Time
	for {
		var err error
		if !prepared {
			err = s.Prepare(ctx)
			prepared = err == nil
		}
		if s.cache.trim(); prepared && time.Since(swept) > time.Hour {
			swept, err = time.Now(), s.sweep(ctx, orphanAge)
		}
		if err != nil && ctx.Err() == nil && !errors.Is(err, natsconn.ErrAway) {
			slog.Warn("the upkeep of the store failed", "cause", err)
		}
		pause := time.Minute
		if !prepared {
			pause = 2 * time.Second
		}
		select {
		case <-ctx.Done():
			return
		case <-time.After(pause):
		}
	}
}
