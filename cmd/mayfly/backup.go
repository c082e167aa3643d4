package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"
	"github.com/spf13/cobra"

	"github.com/mayfly-sandbox/mayfly"
)

func (a *app) backupCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "backup FILE",
		Short: "Copy the whole store to a file, while it is in use",
		Long: `Copies the audit trail, keys, bans, uploads, notebooks and kernels to FILE. They come from
store.dir, or from the cluster if cluster.nats_url is set. Servers may go on working, and all
that they had acknowledged is in the copy.

FILE holds users' data and the hashes of keys, so only its owner can read it. If the store
itself has lost some upload's or notebook's file, this saves the rest, names it, and exits 1.`,
		Example: "  mayfly backup /var/backups/mayfly/monday.tar.gz",
		Args:    cobra.ExactArgs(1),
	}
	replace := command.Flags().Bool("replace", false, "take the place of FILE if it exists, once the copy is complete")
	asJSON := command.Flags().Bool("json", false, "print what the backup holds as JSON")
	command.RunE = a.withConfig(func(ctx context.Context, config mayfly.Config, args []string) error {
		info, err := a.backUp(ctx, config, args[0], mayfly.BackupOptions{Replace: *replace})
		if errors.Is(err, mayfly.ErrBackupRefused) && errors.Is(err, fs.ErrExist) {
			return usagef("%w: choose another name, or add --replace", err)
		}
		if err != nil {
			return exitForBackup(err)
		}
		say("saved %s to %s", storeName(config), args[0])
		return reportBackup(info, info, *asJSON)
	})
	return command
}

func (a *app) backUp(
	ctx context.Context, config mayfly.Config, file string, options mayfly.BackupOptions,
) (mayfly.BackupInfo, error) {
	if file == "-" {
		return mayfly.BackupInfo{}, usagef("a backup cannot go to standard output: give the name of a file")
	}
	if !inCluster(config) {
		return mayfly.Backup(ctx, config, file, options)
	}
	if err := a.joinCluster(config); err != nil {
		return mayfly.BackupInfo{}, err
	}
	return a.cluster.Backup(ctx, file, options)
}

func (a *app) restoreCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "restore FILE",
		Short: "Check a backup, and make it the store",
		Long: `Checks all of FILE, and only then puts it in store.dir, or in the cluster if
cluster.nats_url is set. Stop the servers first. A FILE of - is standard input.

A store that has content is refused. With --replace it is kept, in a new folder inside
store.dir. In a cluster, restore under a new cluster.name instead.

Exit: 1 the backup is damaged or names faults, 2 the store is in use or has content.`,
		Example: "  mayfly restore --check monday.tar.gz\n  mayfly restore --replace monday.tar.gz",
		Args:    cobra.ExactArgs(1),
	}
	check := command.Flags().Bool("check", false, "only check FILE, and touch no store")
	replace := command.Flags().Bool("replace", false, "take the place of a store that has content, and keep that aside")
	asJSON := command.Flags().Bool("json", false, "print what the backup holds as JSON")
	command.MarkFlagsMutuallyExclusive("check", "replace")
	command.RunE = a.withConfig(func(ctx context.Context, config mayfly.Config, args []string) error {
		file := args[0]
		if file == "-" {
			file = "/dev/stdin"
		}
		if *check {
			return checkBackup(ctx, file, *asJSON)
		}
		restored, err := a.restore(ctx, config, file, mayfly.RestoreOptions{Replace: *replace})
		if err != nil {
			return exitForBackup(err)
		}
		say("restored %s from %s", storeName(config), file)
		if restored.Replaced != "" {
			say("the store that was there is now in %s: delete that when you no longer need it", restored.Replaced)
		}
		warnOfExpiry(config, restored.BackupInfo)
		return reportBackup(restored.BackupInfo, restored, *asJSON)
	})
	return command
}

func checkBackup(ctx context.Context, file string, asJSON bool) error {
	info, err := mayfly.CheckBackup(ctx, file)
	if err != nil {
		return exitForBackup(err)
	}
	say("%s can be restored", file)
	return reportBackup(info, info, asJSON)
}

func (a *app) restore(
	ctx context.Context, config mayfly.Config, file string, options mayfly.RestoreOptions,
) (mayfly.Restored, error) {
	if !inCluster(config) {
		restored, err := mayfly.Restore(ctx, config, file, options)
		if errors.Is(err, mayfly.ErrStoreNotEmpty) {
			return restored, fmt.Errorf("%w. Add --replace, which keeps it aside, or choose another store.dir", err)
		}
		return restored, err
	}
	if options.Replace {
		return mayfly.Restored{}, usagef("a cluster's store cannot be replaced: restore under a new cluster.name")
	}
	if err := a.joinCluster(config); err != nil {
		return mayfly.Restored{}, err
	}
	info, err := a.cluster.Restore(ctx, file)
	return mayfly.Restored{BackupInfo: info}, err
}

// storeName shows which store the settings led to, since an operator's shell may not have the server's.
func storeName(config mayfly.Config) string {
	if inCluster(config) {
		return fmt.Sprintf("the store of the cluster %q", config.Cluster.Name)
	}
	return "the store in " + config.Store.Dir
}

// warnOfExpiry says what a server will delete at once, because time did not stand still for it in the backup.
func warnOfExpiry(config mayfly.Config, info mayfly.BackupInfo) {
	age := time.Since(info.Created)
	for _, kind := range []struct {
		name     string
		count    int
		setting  string
		lifetime time.Duration
	}{
		{"audit records", info.Records, "audit.retention", config.Audit.Retention},
		{"uploads", info.Uploads, "uploads.retention", config.Uploads.Retention},
		{"notebooks", info.Notebooks, "notebooks.expiry", config.Notebooks.Expiry},
		{"kernels", info.Kernels, "kernels.idle_timeout", config.Kernels.IdleTimeout},
	} {
		if kind.count > 0 && kind.lifetime > 0 && age > kind.lifetime {
			say("warning: the backup is older than %s, so expect its %s to have expired", kind.setting, kind.name)
		}
	}
}

// reportBackup says what a backup holds, or prints the value as JSON. It fails if the backup names faults.
func reportBackup(info mayfly.BackupInfo, value any, asJSON bool) error {
	if asJSON {
		if err := printJSON(value); err != nil {
			return err
		}
	} else {
		counts := []string{
			english.Plural(info.Records, "audit record", ""),
			english.Plural(info.Keys, "key", ""),
			english.Plural(info.Bans, "ban", ""),
			english.Plural(info.Uploads, "upload", ""),
			english.Plural(info.Notebooks, "notebook", ""),
			english.Plural(info.Kernels, "kernel", ""),
		}
		size := humanize.IBytes(uint64(info.Bytes))
		say("as of %s: %s (%s)", info.Created.Format(time.RFC3339), strings.Join(counts, ", "), size)
	}

	for _, fault := range info.Faults {
		say("not whole in the store that was saved: %s", oneLine(fault))
	}
	if len(info.Faults) > 0 {
		return exitError{code: exitFailed}
	}
	return nil
}

func exitForBackup(err error) error {
	switch {
	case errors.Is(err, mayfly.ErrBadBackup):
		return exitError{code: exitFailed, cause: err}
	case errors.Is(err, mayfly.ErrBackupRefused):
		return usageError(err)
	}
	return err
}
