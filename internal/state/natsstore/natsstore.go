// Package natsstore is the store of a cluster, in NATS JetStream. It has a key-value bucket for each kind of document,
// an object store for blobs, and a stream for the audit trail.
//
// NATS's own tools can read all three. This package uses them through the stream API, because the client's key-value
// and object packages read from any replica, however stale, and cannot repeat a write whose answer was lost without
// doing it twice.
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

// blobIndex is the bucket that says which object each blob is.
const blobIndex store.Bucket = "blobs"

// The pace of the upkeep.
const (
	prepareRetryInterval = 2 * time.Second
	trimInterval         = time.Minute
	sweepInterval        = time.Hour
)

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
	cache   *fileCache
	recent  *recent
	logger  *slog.Logger
}

// Open does not wait for NATS. The store uses the connection's logger, and the connection stays the caller's to close.
func Open(conn *natsconn.Conn, options Options) (*Store, error) {
	js, err := jetstream.New(conn.Conn)
	if err != nil {
		return nil, err
	}
	account := account{conn: conn, js: js, replicas: options.Replicas}
	s := &Store{
		buckets: map[store.Bucket]*bucket{blobIndex: newBucket(account, blobIndex, "-")},
		objects: newObjects(account),
		trail:   newTrail(account, options.Retention),
		cache:   &fileCache{dir: options.CacheDir, limit: options.CacheBytes},
		logger:  conn.Logger,
	}
	for _, name := range store.Buckets {
		s.buckets[name] = newBucket(account, name, "/\n")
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

// Prepare makes the streams that are missing, and gives all of them the retention and the replicas of the options.
func (s *Store) Prepare(ctx context.Context) error {
	var all errgroup.Group
	for _, stream := range s.streams() {
		all.Go(func() error { return stream.applySettings(ctx) })
	}
	return all.Wait()
}

// Replicas returns the fewest replicas that any of the streams has.
func (s *Store) Replicas(ctx context.Context) (int, error) {
	fewest := math.MaxInt
	for _, stream := range s.streams() {
		replicas, err := stream.replicas(ctx)
		if err != nil {
			return 0, err
		}
		fewest = min(fewest, replicas)
	}
	return fewest, nil
}

// Maintain does a server's share of the upkeep until the context ends. It prepares the store, trims the cache, and
// removes what killed writers have left.
func (s *Store) Maintain(ctx context.Context) {
	for {
		err := s.Prepare(ctx)
		if err == nil {
			break
		}
		s.logUpkeep(ctx, err)
		s.cache.trim()
		if !sleep(ctx, prepareRetryInterval) {
			return
		}
	}

	var sweptAt time.Time
	for {
		s.cache.trim()
		if time.Since(sweptAt) > sweepInterval {
			sweptAt = time.Now()
			s.logUpkeep(ctx, s.sweep(ctx, orphanAge))
		}
		if !sleep(ctx, trimInterval) {
			return
		}
	}
}

// logUpkeep leaves out an outage, which the connection has logged.
func (s *Store) logUpkeep(ctx context.Context, err error) {
	if err != nil && ctx.Err() == nil && !errors.Is(err, natsconn.ErrAway) {
		s.logger.WarnContext(ctx, "the upkeep of the store failed", "cause", err)
	}
}

// sleep returns false if the context ends first.
func sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(d):
		return true
	}
}
