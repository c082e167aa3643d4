package sqlite

// A store's folder is often a mount point, so it cannot be swapped for another. Its files are replaced in an order
// that leaves a whole store at each moment: the new blobs join the old, one rename replaces the database, and then the
// old blobs go.

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"time"

	"modernc.org/sqlite"
	codes "modernc.org/sqlite/lib"
)

// The reasons for which a store is not replaced.
var (
	ErrInUse    = errors.New("the store is in use")
	ErrNotEmpty = errors.New("the store is not empty")
)

// sideFiles are those that SQLite keeps beside a database. They would damage any other.
var sideFiles = []string{DatabaseFile + "-wal", DatabaseFile + "-shm", DatabaseFile + "-journal"}

// CheckReplaceable returns the refusal that [Install] would give now.
func CheckReplaceable(ctx context.Context, dir string, replace bool) error {
	lock, err := lockFolder(ctx, dir)
	if err != nil {
		return err
	}
	defer lock.Close()
	_, err = admitReplacement(ctx, dir, replace)
	return err
}

// Install moves the store in the folder staged, which must be on the same file system, to the folder dir. Both paths
// are absolute. A store with content is replaced only if replace is set, and is then kept in the folder that is
// returned, even after an error.
func Install(ctx context.Context, dir, staged string, replace bool) (keptIn string, err error) {
	lock, err := lockFolder(ctx, dir)
	if err != nil {
		return "", err
	}
	defer lock.Close()

	hasContent, err := admitReplacement(ctx, dir, replace)
	if err != nil {
		return "", err
	}
	if hasContent {
		keptIn, err = keepAside(dir)
		if err != nil {
			return "", fmt.Errorf("keeping the store that is there: %w", err)
		}
	}
	return keptIn, replaceFiles(dir, staged)
}

// admitReplacement needs the folder's lock.
func admitReplacement(ctx context.Context, dir string, replace bool) (hasContent bool, err error) {
	hasContent, err = hasRows(ctx, dir)
	if err != nil {
		return false, err
	}
	blobs, err := blobNames(dir)
	if err != nil {
		return false, err
	}
	hasContent = hasContent || len(blobs) > 0
	if hasContent && !replace {
		return false, fmt.Errorf("%w: %s", ErrNotEmpty, dir)
	}
	return hasContent, nil
}

// hasRows is also true of a database that cannot be read, since someone may yet recover it.
func hasRows(ctx context.Context, dir string) (bool, error) {
	path := filepath.Join(dir, DatabaseFile)
	if isAbsent(path) {
		return !isAbsent(filepath.Join(dir, sideFiles[0])), nil
	}
	// Each connection to a database with a write-ahead log holds a shared lock, even while it is idle.
	db, err := sql.Open("sqlite", fileURL(path)+"?mode=rw&_pragma=locking_mode(exclusive)")
	if err != nil {
		return false, err
	}
	defer db.Close()
	db.SetMaxOpenConns(1)

	var found bool
	_, err = db.ExecContext(ctx, "BEGIN EXCLUSIVE; ROLLBACK")
	if err == nil {
		const query = "SELECT EXISTS (SELECT * FROM audit) OR EXISTS (SELECT * FROM documents)"
		err = db.QueryRowContext(ctx, query).Scan(&found)
	}
	switch primaryCode(err) {
	case codes.SQLITE_BUSY:
		return false, fmt.Errorf("%w: stop the server, and all else that has %s open", ErrInUse, dir)
	case codes.SQLITE_CORRUPT, codes.SQLITE_NOTADB, codes.SQLITE_ERROR:
		return true, nil
	}
	return found, err
}

// primaryCode returns the kind of one of SQLite's errors, and 0 for any other.
func primaryCode(err error) int {
	failure, ok := errors.AsType[*sqlite.Error](err)
	if !ok {
		return 0
	}
	return failure.Code() & 0xff
}

func isAbsent(path string) bool {
	_, err := os.Lstat(path)
	return errors.Is(err, fs.ErrNotExist)
}

// keepAside makes a new folder in the store's that is a store itself, with the same files.
func keepAside(dir string) (string, error) {
	kept, err := os.MkdirTemp(dir, time.Now().UTC().Format("replaced-2006-01-02-"))
	if err != nil {
		return "", err
	}
	if err := linkStore(dir, kept); err != nil {
		return "", errors.Join(err, os.RemoveAll(kept))
	}
	return kept, nil
}

func linkStore(from, to string) error {
	blobs, err := blobNames(from)
	if err != nil {
		return err
	}
	if err := os.Mkdir(filepath.Join(to, BlobFolder), 0o700); err != nil {
		return err
	}
	files := append([]string{DatabaseFile}, sideFiles...)
	files = slices.DeleteFunc(files, func(name string) bool { return isAbsent(filepath.Join(from, name)) })
	for _, name := range blobs {
		files = append(files, filepath.Join(BlobFolder, name))
	}
	for _, name := range files {
		if err := linkOrCopy(filepath.Join(from, name), filepath.Join(to, name)); err != nil {
			return err
		}
	}
	return errors.Join(SyncFolder(filepath.Join(to, BlobFolder)), SyncFolder(to), SyncFolder(from))
}

func replaceFiles(dir, staged string) error {
	oldBlobs, err := blobNames(dir)
	if err != nil {
		return err
	}
	newBlobs, err := blobNames(staged)
	if err != nil {
		return err
	}
	blobDir := filepath.Join(dir, BlobFolder)
	if err := moveFiles(newBlobs, filepath.Join(staged, BlobFolder), blobDir); err != nil {
		return err
	}

	for _, name := range sideFiles {
		if err := os.RemoveAll(filepath.Join(dir, name)); err != nil {
			return err
		}
	}
	if err := moveFiles([]string{DatabaseFile}, staged, dir); err != nil {
		return err
	}

	for _, name := range oldBlobs {
		if _, isNew := slices.BinarySearch(newBlobs, name); !isNew {
			_ = os.Remove(filepath.Join(blobDir, name)) // the store is whole, and a failure only loses space
		}
	}
	return nil
}

func moveFiles(names []string, from, to string) error {
	if err := os.MkdirAll(to, 0o700); err != nil {
		return err
	}
	for _, name := range names {
		source, target := filepath.Join(from, name), filepath.Join(to, name)
		err := os.Rename(source, target)
		if errors.Is(err, syscall.EXDEV) { // the blobs have a disk of their own
			err = copyFile(source, target)
		}
		if err != nil {
			return err
		}
	}
	return SyncFolder(to)
}
