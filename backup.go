package mayfly

import (
	"context"
	"fmt"
	"time"

	"github.com/mayfly-sandbox/mayfly/internal/state/backup"
	"github.com/mayfly-sandbox/mayfly/internal/state/sqlite"
)

// The errors of backups, to test for with [errors.Is].
var (
	// ErrBadBackup means that a file is damaged, cut short, from a newer mayfly, or no backup at all.
	ErrBadBackup = backup.ErrBadArchive
	// ErrBackupRefused means that the choice of a file or a store is to blame, and that nothing was changed. It comes
	// with the next two, and with [io/fs.ErrExist] for a backup that would replace a file.
	ErrBackupRefused = backup.ErrRefused
	// ErrStoreInUse is the error of restoring a store that is open, in this process or another.
	ErrStoreInUse = sqlite.ErrInUse
	// ErrStoreNotEmpty is the error of restoring over a store that has content.
	ErrStoreNotEmpty = sqlite.ErrNotEmpty
)

// BackupInfo says what a backup holds. The counts include what has expired or been revoked, if the store still had it.
type BackupInfo struct {
	Created time.Time `json:"created"` // all that was acknowledged before this is in the backup
	Bytes   int64     `json:"bytes"`   // of the store, unpacked

	Records   int `json:"records"`
	Keys      int `json:"keys"`
	Bans      int `json:"bans"`
	Uploads   int `json:"uploads"`
	Notebooks int `json:"notebooks"` // including those of kernels
	Kernels   int `json:"kernels"`

	// Faults describes the uploads and notebooks that were not whole in the store itself, such as one whose file
	// someone had removed. The backup has what there was of them.
	Faults []string `json:"faults,omitempty"`
}

// BackupOptions are the choices of [Backup].
type BackupOptions struct {
	// Replace lets the backup take the place of a file that has its name, once it is complete.
	Replace bool
}

// Backup writes all of the store in store.dir, as it is at one moment, to a file that only its owner can read. The
// file appears whole or not at all, and must be outside the store's folder.
//
// Other processes may use the store meanwhile, even those of an earlier mayfly: Backup does not migrate it. It refuses
// settings that name a cluster, whose store package cluster backs up.
func Backup(ctx context.Context, config Config, file string, options BackupOptions) (BackupInfo, error) {
	if config.Cluster.NATSURL != "" {
		return BackupInfo{}, errBackupOfCluster
	}
	info, err := backup.Save(ctx, config.Store.Dir, file, options.Replace)
	return BackupInfo(info), err
}

var errBackupOfCluster = fmt.Errorf(
	"%w: cluster.nats_url is set: empty it, or use package cluster for the cluster's store", ErrBackupRefused)

// RestoreOptions are the choices of [Restore].
type RestoreOptions struct {
	// Replace lets the backup take the place of a store that has content. That store is kept, in a new folder.
	Replace bool
}

// Restored says what [Restore] did.
type Restored struct {
	BackupInfo

	// Replaced is the folder that now holds the store that was there. It is empty if that had no content.
	Replaced string `json:"replaced,omitempty"`
}

// Restore makes a backup the store in store.dir, which nothing may have open. It checks all of the backup before it
// changes anything. It refuses settings that name a cluster, whose store package cluster restores.
func Restore(ctx context.Context, config Config, file string, options RestoreOptions) (Restored, error) {
	if config.Cluster.NATSURL != "" {
		return Restored{}, errBackupOfCluster
	}
	info, replaced, err := backup.Restore(ctx, file, config.Store.Dir, options.Replace)
	return Restored{BackupInfo: BackupInfo(info), Replaced: replaced}, err
}

// CheckBackup checks all of a backup as [Restore] does, and touches no store. It unpacks the backup's database to
// [os.TempDir] meanwhile.
func CheckBackup(ctx context.Context, file string) (BackupInfo, error) {
	info, err := backup.Check(ctx, file)
	return BackupInfo(info), err
}
