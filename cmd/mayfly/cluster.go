package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/mayfly-sandbox/mayfly"
)

func (a *app) clusterCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "copy [DIR]",
		Short: "Copy an embedded store into the cluster, whole",
		Long: `Copies the keys, bans, uploads, notebooks and audit trail in DIR, or else in store.dir,
into the cluster at cluster.nats_url. Stop whatever writes to DIR first.

It removes nothing from either store, and if it is run again it adds only what is missing.
Where the cluster has another value for something, it keeps that, names it, and exits 1.`,
		Example: "  MAYFLY_CLUSTER_NATS_URL=nats://localhost:4222 mayfly cluster copy /var/lib/mayfly",
		Args:    cobra.MaximumNArgs(1),
	}
	command.RunE = a.withConfig(func(ctx context.Context, config mayfly.Config, args []string) error {
		if len(args) > 0 {
			config.Store.Dir = args[0]
		}
		return a.copyStore(ctx, config)
	})
	return group("cluster", "Move to a cluster", command)
}

func (a *app) copyStore(ctx context.Context, config mayfly.Config) error {
	dir, err := storeDir(config)
	if err != nil {
		return err
	}
	// Opening a store that is not there would make one.
	if _, err := os.Stat(filepath.Join(dir, "mayfly.db")); err != nil {
		return usagef("there is no store to copy: %w", err)
	}
	if err := a.joinCluster(config); err != nil {
		return err
	}
	config.Store.Dir = dir
	from, err := openEmbeddedStore(ctx, config)
	if err != nil {
		return err
	}
	defer from.Close()

	copied, err := a.cluster.CopyFrom(ctx, from)
	say("copied %d documents, %d files and %d audit records from %s",
		copied.Documents, copied.Blobs, copied.Records, dir)
	for _, clash := range copied.Clashes {
		say("not copied, since the cluster has another: %s", oneLine(clash))
	}
	if err != nil {
		return fmt.Errorf("the copy is not whole, so run it again: %w", err)
	}
	if len(copied.Clashes) > 0 {
		return exitError{code: exitFailed}
	}
	return nil
}
