package cluster

import (
	"context"
	"path/filepath"

	"github.com/mayfly-sandbox/mayfly/internal/state/natsstore"
	"github.com/mayfly-sandbox/mayfly/internal/wasm/cpython"
	"github.com/mayfly-sandbox/mayfly/store"
)

// fileCache is the folder in runtime.dir for copies of blobs. It is named by the version of its layout.
const fileCache = "cluster-files-1"

func (c *Cluster) openStore() (*natsstore.Store, error) {
	dir, err := cpython.Dir(c.config.Runtime.Dir)
	if err != nil {
		return nil, err
	}
	return natsstore.Open(c.conn, natsstore.Options{
		Replicas:   c.config.Cluster.Replicas,
		Retention:  c.config.Audit.Retention,
		CacheDir:   filepath.Join(dir, fileCache),
		CacheBytes: c.config.Cluster.Cache,
	})
}

// Store returns the cluster's store, in which every read sees every write that has returned, on any node. It is the
// one for administration. It lasts as long as the cluster, and closing it does nothing.
func (c *Cluster) Store() (store.Store, error) {
	s, err := c.natsStore()
	if err != nil {
		return nil, err
	}
	return s, nil
}

// RecentStore is [Cluster.Store] for a node that admits runs. It answers for keys and bans from memory, so that no
// run waits for NATS to learn of them. They may lack other nodes' changes of the last half second, but never more.
func (c *Cluster) RecentStore() (store.Store, error) {
	s, err := c.natsStore()
	if err != nil {
		return nil, err
	}
	return s.Recent(), nil
}

// Maintain does this node's share of the store's upkeep until the context ends. Every server should run it in a
// goroutine. It applies audit.retention and cluster.replicas, trims the local cache of files, and removes what
// killed writers have left.
//
// It returns an error only if the store cannot be opened. Later failures are logged, and tried again.
func (c *Cluster) Maintain(ctx context.Context) error {
	s, err := c.natsStore()
	if err != nil {
		return err
	}
	s.Maintain(ctx)
	return nil
}

// Replicas returns how many copies there are of the part of the store that has fewest. It creates the parts that
// are missing, so it also shows that the store works.
func (c *Cluster) Replicas(ctx context.Context) (int, error) {
	s, err := c.natsStore()
	if err != nil {
		return 0, err
	}
	return s.Replicas(ctx)
}

// Copied counts what [Cluster.CopyFrom] added to the cluster.
type Copied struct {
	Documents int // keys, bans, and the entries of uploads and notebooks
	Blobs     int // the contents of files
	Records   int // of the audit trail

	// Clashes names the documents for which the cluster had another value, which it has kept.
	Clashes []string
}

// CopyFrom adds to the cluster's store all that it lacks of another store, and removes nothing from either. Stop
// whatever writes to the other store first. After an error it returns the counts so far, and a second call carries on.
func (c *Cluster) CopyFrom(ctx context.Context, from store.Store) (Copied, error) {
	s, err := c.natsStore()
	if err != nil {
		return Copied{}, err
	}
	copied, err := s.CopyFrom(ctx, from)
	return Copied(copied), err
}
