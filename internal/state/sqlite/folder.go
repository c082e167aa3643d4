package sqlite

import (
	"context"
	"errors"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"

	"github.com/mayfly-sandbox/mayfly/store"
)

// These are what a store's folder holds.
const (
	DatabaseFile = "mayfly.db"
	BlobFolder   = "blobs"

	lockFile = "open.lock"
)

// link is a variable so that a test can act in the midst of a snapshot.
var link = os.Link

// lockFolder waits until no other process is opening or replacing the store, and keeps them from it.
func lockFolder(ctx context.Context, dir string) (*flock.Flock, error) {
	lock := flock.New(filepath.Join(dir, lockFile))
	if _, err := lock.TryLockContext(ctx, 2*time.Millisecond); err != nil {
		return nil, errors.Join(err, lock.Close())
	}
	return lock, nil
}

// fileURL names a database by its absolute path, in which no character is then taken for a setting.
func fileURL(path string) string {
	source := url.URL{Scheme: "file", Path: path}
	return source.String()
}

// blobNames lists the blobs in a store's folder. It leaves out those that are still being written.
func blobNames(dir string) ([]string, error) {
	entries, err := os.ReadDir(filepath.Join(dir, BlobFolder))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	var names []string
	for _, entry := range entries {
		if entry.Type().IsRegular() && store.ValidBlobName(entry.Name()) {
			names = append(names, entry.Name())
		}
	}
	return names, nil
}

// LinkBlob is [Store.PutBlob] for a file that will not change. It takes no space if the file can be linked.
func (s *Store) LinkBlob(name, file string) error {
	path, err := s.blobPath(name)
	if err != nil {
		return err
	}
	return linkOrCopy(file, path)
}

func linkOrCopy(from, to string) error {
	if link(from, to) == nil {
		return nil
	}
	return copyFile(from, to)
}

func copyFile(from, to string) error {
	content, err := os.Open(from)
	if err != nil {
		return err
	}
	defer content.Close()
	info, err := content.Stat()
	if err != nil {
		return err
	}
	if _, err := writeAtomically(to, content); err != nil {
		return err
	}
	return os.Chmod(to, info.Mode().Perm())
}

// SyncFolder makes the changes to a folder's names outlast a crash of the machine.
func SyncFolder(dir string) error {
	folder, err := os.Open(dir)
	if err != nil {
		return err
	}
	return errors.Join(folder.Sync(), folder.Close())
}
