package cluster

import (
	"bytes"
	"context"
	"fmt"
	"math"

	"github.com/mayfly-sandbox/mayfly"
	"github.com/mayfly-sandbox/mayfly/internal/state/backup"
	"github.com/mayfly-sandbox/mayfly/internal/state/natsstore"
	"github.com/mayfly-sandbox/mayfly/store"
)

// Backup is [mayfly.Backup] for the cluster's store, whose servers may go on working. The file has the same format.
//
// It holds all that was acknowledged before Backup began, and each upload and notebook in it is whole. They are not
// all of one moment, so it may hold some later changes and lack others.
func (c *Cluster) Backup(ctx context.Context, file string, options mayfly.BackupOptions) (mayfly.BackupInfo, error) {
	// The files go through a cache of the backup's own, which drops none of them and is removed afterwards.
	open := func(cacheDir string) (store.Store, error) {
		return natsstore.Open(c.conn, natsstore.Options{
			Replicas:   c.config.Cluster.Replicas,
			Retention:  c.config.Audit.Retention,
			CacheDir:   cacheDir,
			CacheBytes: math.MaxInt64,
		})
	}
	info, err := backup.SaveRemote(ctx, c.config.Cluster.Name, open, file, options.Replace)
	return mayfly.BackupInfo(info), err
}

// Restore checks all of a backup, unpacking it to [os.TempDir], and then copies it into the cluster's store.
//
// It never removes or replaces anything. If the store holds something that the backup does not, the error is
// [mayfly.ErrStoreNotEmpty]. So after an interruption, a second call carries on.
func (c *Cluster) Restore(ctx context.Context, file string) (mayfly.BackupInfo, error) {
	to, err := c.natsStore()
	if err != nil {
		return mayfly.BackupInfo{}, err
	}
	info, err := backup.Use(ctx, file, func(from store.Store) error {
		extra, err := findExtra(ctx, to, from)
		if err != nil {
			return err
		}
		if extra != "" {
			const problem = "%w: the cluster %q has %s, which differs from the backup: restore under a new cluster.name"
			return fmt.Errorf(problem, mayfly.ErrStoreNotEmpty, c.config.Cluster.Name, extra)
		}

		copied, err := to.CopyFrom(ctx, from)
		if err != nil {
			return fmt.Errorf("the restore is not whole, so run it again: %w", err)
		}
		if len(copied.Clashes) > 0 {
			const problem = "a server wrote %s during the restore: stop it, and restore under a new cluster.name"
			return fmt.Errorf(problem, copied.Clashes[0])
		}
		return nil
	})
	return mayfly.BackupInfo(info), err
}

// findExtra names a document or a record that one store has and a backup's does not, if there is any.
func findExtra(ctx context.Context, live, saved store.Store) (string, error) {
	for _, bucket := range store.Buckets {
		listed, err := live.List(ctx, bucket, "")
		if err != nil {
			return "", err
		}
		for _, document := range listed {
			same, err := saved.Get(ctx, bucket, document.Key)
			if err != nil {
				return "", err
			}
			if !bytes.Equal(same.Value, document.Value) {
				return "an entry among its " + string(bucket), nil
			}
		}
	}
	return findExtraRecord(ctx, live, saved)
}

func findExtraRecord(ctx context.Context, live, saved store.Store) (string, error) {
	extra := map[string]bool{}
	for record, err := range live.Records(ctx, store.Filter{}) {
		if err != nil {
			return "", err
		}
		extra[record.ID] = true
	}
	for record, err := range saved.Records(ctx, store.Filter{}) {
		if err != nil || len(extra) == 0 {
			return "", err
		}
		delete(extra, record.ID)
	}
	if len(extra) > 0 {
		return "an audit trail", nil
	}
	return "", nil
}
