package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/spf13/cobra"

	"github.com/mayfly-sandbox/mayfly"
	"github.com/mayfly-sandbox/mayfly/internal/cluster/natsconn"
	"github.com/mayfly-sandbox/mayfly/internal/cluster/remote"
	"github.com/mayfly-sandbox/mayfly/internal/state/natsstore"
	"github.com/mayfly-sandbox/mayfly/internal/state/sqlite"
	"github.com/mayfly-sandbox/mayfly/internal/wasm/cpython"
)

// fileCache is a folder in runtime.dir, named by the version of its layout.
const fileCache = "cluster-files-1"

// dial makes the process's one connection to NATS.
func (a *app) dial(config mayfly.Config) (err error) {
	if config.Cluster.NATSURL == "" {
		return usagef("there is no cluster: set cluster.nats_url, as in MAYFLY_CLUSTER_NATS_URL=nats://localhost:4222")
	} else if a.conn != nil {
		return nil
	} else if a.conn, err = natsconn.Dial(config.Cluster, a.patient); err != nil && !errors.Is(err, natsconn.ErrAway) {
		return exitError{exitUsage, err}
	}
	return err
}

func (a *app) leaveCluster() {
	if a.conn != nil {
		_ = a.conn.FlushTimeout(time.Second) // nothing that is unsent was promised
		a.conn.Close()
	}
}

func (a *app) clusterStore(config mayfly.Config) (*natsstore.Store, error) {
	if a.shared != nil {
		return a.shared, nil
	} else if err := a.dial(config); err != nil {
		return nil, err
	}
	dir, err := cpython.Dir(config.Runtime.Dir)
	if err != nil {
		return nil, err
	}
	a.shared, err = natsstore.Open(a.conn, natsstore.Options{
		Replicas: config.Cluster.Replicas, Retention: config.Audit.Retention, CacheDir: filepath.Join(dir, fileCache), CacheBytes: config.Cluster.Cache,
	})
	return a.shared, err
}

// join returns the options with which a sandbox stands on the cluster, if there is one.
func (a *app) join(config mayfly.Config) (mayfly.Options, error) {
	if config.Cluster.NATSURL == "" {
		return mayfly.Options{}, nil
	}
	s, err := a.clusterStore(config)
	if err != nil {
		return mayfly.Options{}, err
	}
	workers := remote.NewEngine(a.conn, remote.Options{QueueTimeout: config.Serve.QueueTimeout, StartTimeout: config.GVisor.StartTimeout})
	return mayfly.Options{Store: s.Recent(), Workers: workers}, nil
}

func (a *app) cluster() *cobra.Command {
	command := &cobra.Command{
		Use:   "copy [DIR]",
		Short: "Copy an embedded store into the cluster, whole",
		Long: `Copies the keys, bans, uploads, notebooks and audit trail in DIR, or else in store.dir,
into the cluster at cluster.nats_url. Stop whatever writes to DIR first.

It removes nothing from either store, and if it is run again it adds only what is missing.
Where the cluster has another value for something, it keeps that, names it, and exits 1.`,
		Example: "  MAYFLY_CLUSTER_NATS_URL=nats://localhost:4222 mayfly cluster copy /var/lib/mayfly",
		Args:    cobra.MaximumNArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			config, err := a.config()
			if err != nil {
				return err
			} else if len(args) > 0 {
				config.Store.Dir = args[0]
			}
			return a.copyStore(command.Context(), config)
		},
	}
	return group("cluster", "Move to a cluster", command)
}

func (a *app) copyStore(ctx context.Context, config mayfly.Config) error {
	dir, err := storeDir(config)
	if err != nil {
		return err
	} else if _, err := os.Stat(filepath.Join(dir, "mayfly.db")); err != nil { // opening it would make one
		return usagef("there is no store to copy: %w", err)
	}
	to, err := a.clusterStore(config)
	if err != nil {
		return err
	}
	from, err := sqlite.Open(ctx, dir, 0)
	if err != nil {
		return err
	}
	defer from.Close()
	copied, err := to.CopyFrom(ctx, from)
	say("copied %d documents, %d files and %d audit records from %s", copied.Documents, copied.Blobs, copied.Records, dir)
	for _, clash := range copied.Clashes {
		say("not copied, since the cluster has another: %s", oneLine(clash))
	}
	if err != nil {
		return fmt.Errorf("the copy is not whole, so run it again: %w", err)
	} else if len(copied.Clashes) > 0 {
		return exitError{code: exitFailed}
	}
	return nil
}
