package sqlite

// Every writer stores a blob before the document that refers to it, and deletes it only once no document does. So for
// as long as the database cannot change, all the blobs that it refers to are in their folder. A snapshot holds up the
// writers while it links those blobs, and then copies the database as it was at that moment. That asks nothing of the
// other processes, so it works beside a server of any version.

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"modernc.org/sqlite"
)

// copyPages is how many pages are copied between two looks at the context.
const copyPages = 4096

// SnapshotFolders are the folders of a snapshot, as absolute paths. The caller makes and removes the last two.
type SnapshotFolders struct {
	Store string
	Work  string // for the copy of the database, and of any blob that cannot be linked
	Links string // for links to the blobs, so it should be on the store's file system
}

// A Snapshot is a store as it was at one moment, in the version that it had. Of the methods of [Store] it has Get,
// List, Blob and Close.
type Snapshot struct {
	*Store

	// Database is the path of the database's copy.
	Database string

	folders SnapshotFolders
	blobs   map[string]string // the paths, by name
}

// TakeSnapshot copies a store that other processes may be writing to. It does not migrate the store.
func TakeSnapshot(ctx context.Context, folders SnapshotFolders) (*Snapshot, error) {
	s := &Snapshot{Database: filepath.Join(folders.Work, DatabaseFile), folders: folders}
	pages := filepath.Join(folders.Work, "pages.db")
	if err := s.capture(ctx, pages); err != nil {
		return nil, err
	}
	if err := compact(ctx, pages, s.Database); err != nil {
		return nil, s.explainFull(err)
	}
	if err := os.Remove(pages); err != nil {
		return nil, err
	}
	if err := Verify(ctx, s.Database); err != nil {
		return nil, err
	}
	return s, s.openCopy(ctx)
}

// capture keeps the blobs, and copies the pages of the database to a file.
func (s *Snapshot) capture(ctx context.Context, pages string) error {
	live, err := sql.Open("sqlite", fileURL(filepath.Join(s.folders.Store, DatabaseFile))+connectionSettings+"&mode=rw")
	if err != nil {
		return err
	}
	defer live.Close()
	reader, err := connectInTurn(ctx, live, s.folders.Store)
	if err != nil {
		return err
	}
	defer reader.Close()

	// Nearly all the blobs are kept before any writer is held up.
	if err := s.keepBlobs(ctx); err != nil {
		return err
	}
	if err := s.fixMoment(ctx, live, reader); err != nil {
		return err
	}
	err = reader.Raw(func(conn any) error { return copyDatabase(ctx, conn, pages) })
	return s.explainFull(err)
}

// explainFull says which disk is full, after an error in writing a copy of the database.
func (s *Snapshot) explainFull(err error) error {
	if !meansFull(err) {
		return err
	}
	return fmt.Errorf("%s has no room for two copies of its database", filepath.Dir(s.folders.Work))
}

func connectInTurn(ctx context.Context, db *sql.DB, dir string) (*sql.Conn, error) {
	lock, err := lockFolder(ctx, dir)
	if err != nil {
		return nil, err
	}
	defer lock.Close()
	conn, err := db.Conn(ctx)
	if err != nil {
		return nil, err
	}
	// From its first read on, a connection shows a restore that the store is in use.
	if _, err := conn.ExecContext(ctx, "SELECT count(*) FROM sqlite_schema"); err != nil {
		return nil, errors.Join(err, conn.Close())
	}
	return conn, nil
}

// fixMoment leaves the reader in a transaction, all of whose blobs are kept.
func (s *Snapshot) fixMoment(ctx context.Context, live *sql.DB, reader *sql.Conn) error {
	// The connection's settings make this take the lock that every write needs.
	barrier, err := live.BeginTx(uncancelled, nil)
	if err != nil {
		return fmt.Errorf("waiting for the store's writers: %w", err)
	}
	defer barrier.Rollback() //nolint:errcheck // it has written nothing

	if _, err := reader.ExecContext(ctx, "BEGIN; SELECT count(*) FROM sqlite_schema"); err != nil {
		return err
	}
	return s.keepBlobs(ctx)
}

// keepBlobs makes the snapshot's blobs those that the store has now.
func (s *Snapshot) keepBlobs(ctx context.Context) error {
	names, err := blobNames(s.folders.Store)
	if err != nil {
		return err
	}
	kept := make(map[string]string, len(names))
	for _, name := range names {
		if err := ctx.Err(); err != nil {
			return err
		}
		path, err := s.keepBlob(name)
		if err != nil {
			return err
		}
		if path != "" {
			kept[name] = path
		}
	}
	s.blobs = kept
	return nil
}

// keepBlob returns a path that outlasts the blob's deletion, or nothing if that came first.
func (s *Snapshot) keepBlob(name string) (string, error) {
	if path := s.blobs[name]; path != "" {
		return path, nil // a name always has the same content
	}
	original := filepath.Join(s.folders.Store, BlobFolder, name)
	linked := filepath.Join(s.folders.Links, name)
	if link(original, linked) == nil {
		return linked, nil
	}

	copied := filepath.Join(s.folders.Work, name)
	err := copyFile(original, copied)
	if failure, ok := errors.AsType[*fs.PathError](err); ok && failure.Path == original && os.IsNotExist(failure) {
		return "", nil
	}
	return copied, err
}

// copyDatabase copies what the driver's connection sees in its open transaction.
func copyDatabase(ctx context.Context, conn any, path string) error {
	source, ok := conn.(interface {
		NewBackup(string) (*sqlite.Backup, error)
	})
	if !ok {
		return errors.New("the SQLite driver cannot copy a database")
	}
	backup, err := source.NewBackup(fileURL(path) + "?_pragma=synchronous(off)")
	if err != nil {
		return err
	}
	for more := true; more && err == nil; {
		more, err = backup.Step(copyPages)
		err = cmp.Or(err, ctx.Err())
	}
	return cmp.Or(err, backup.Finish())
}

// compact writes a database's rows to a new one. The free pages stay behind, and with them what users have deleted.
func compact(ctx context.Context, from, to string) error {
	db, err := sql.Open("sqlite", fileURL(from)+readOnlySettings+"&_pragma=synchronous(off)")
	if err != nil {
		return err
	}
	defer db.Close()
	_, err = db.ExecContext(ctx, "VACUUM INTO ?", fileURL(to))
	return err
}

func (s *Snapshot) openCopy(ctx context.Context) error {
	db, err := sql.Open("sqlite", fileURL(s.Database)+readOnlySettings)
	if err != nil {
		return err
	}
	// The other statements need not fit the schema of an earlier version.
	s.Store = &Store{db: db}
	statement := &s.prepared.selectDocument
	*statement, err = db.PrepareContext(ctx, s.prepared.queries()[statement])
	if err != nil {
		return errors.Join(err, db.Close())
	}
	return nil
}

// BlobNames returns the names of all the blobs, in order.
func (s *Snapshot) BlobNames() []string { return slices.Sorted(maps.Keys(s.blobs)) }

// Blob returns the path of a blob's content.
func (s *Snapshot) Blob(_ context.Context, name string) (string, error) {
	path := s.blobs[name]
	if path == "" {
		return "", fmt.Errorf("the blob %s: %w", name, fs.ErrNotExist)
	}
	return path, nil
}

// CountRecords returns the length of the audit trail.
func (s *Snapshot) CountRecords(ctx context.Context) (count int, err error) {
	err = s.db.QueryRowContext(ctx, "SELECT count(*) FROM audit").Scan(&count)
	return count, err
}

// Close closes the copy of the database.
func (s *Snapshot) Close() error { return errors.Join(s.prepared.selectDocument.Close(), s.db.Close()) }
