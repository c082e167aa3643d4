// Package backup copies a live store to one file, and puts it back. docs/operations.md describes the file's format.
package backup

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/mayfly-sandbox/mayfly/internal/state/sqlite"
)

// Save writes a backup of the embedded store in a folder. It replaces a file that is there only if it is told to.
func Save(ctx context.Context, dir, file string, replace bool) (Info, error) {
	dir, err := storeFolder(dir)
	if err != nil {
		return Info{}, err
	}
	_, err = os.Stat(filepath.Join(dir, sqlite.DatabaseFile))
	if errors.Is(err, fs.ErrNotExist) {
		return Info{}, refusef("there is no store in %s: check store.dir", dir)
	}
	if err != nil {
		return Info{}, err
	}
	if err := checkOutside(file, dir); err != nil {
		return Info{}, err
	}
	out, err := newOutput(file, replace)
	if err != nil {
		return Info{}, err
	}
	defer out.work.remove()
	return save(ctx, dir, out, time.Now())
}

// save writes the backup. All that the store had acknowledged by the time began is in it.
func save(ctx context.Context, dir string, out *output, began time.Time) (Info, error) {
	folders := sqlite.SnapshotFolders{Store: dir, Work: out.work.path, Links: out.work.path}
	// A store whose disk is full has no room for this folder. Its blobs are then copied.
	links, err := newScratch(dir)
	if err == nil {
		defer links.remove()
		folders.Links = links.path
	}

	snapshot, err := sqlite.TakeSnapshot(ctx, folders)
	if err != nil {
		return Info{}, fmt.Errorf("copying the store in %s: %w", dir, err)
	}
	defer snapshot.Close()
	info, err := describe(ctx, snapshot)
	if err != nil {
		return Info{}, err
	}
	info.Created = began.UTC().Truncate(time.Second)

	archive := filepath.Join(out.work.path, "backup.tar.gz")
	info, err = writeArchive(ctx, archive, snapshot, info)
	if err != nil {
		return Info{}, fmt.Errorf("writing %s: %w", out.path, err)
	}
	return info, out.publish(archive)
}
