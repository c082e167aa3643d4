package sqlite

import (
	"bytes"
	"database/sql"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/mayfly-sandbox/mayfly/store"
)

func snapshotOf(t *testing.T, dir string) *Snapshot {
	t.Helper()
	snapshot, err := TakeSnapshot(t.Context(), SnapshotFolders{Store: dir, Work: t.TempDir(), Links: t.TempDir()})
	noError(t, err)
	t.Cleanup(func() { _ = snapshot.Close() })
	return snapshot
}

// A replacer does what a notebook's step does: it adds a blob, makes a document refer to it, and deletes the old one.
type replacer struct {
	t     *testing.T
	store *Store
	db    *sql.DB // does not wait for a lock
	steps int
}

func (r *replacer) blob(step int) string { return fmt.Sprint("step-", step) }

func (r *replacer) step() {
	next := r.blob(r.steps + 1)
	_, err := r.store.PutBlob(r.t.Context(), next, strings.NewReader(next))
	noError(r.t, err)
	const replace = "REPLACE INTO documents (bucket, key, value) VALUES ('files', 'k', ?)"
	if _, err := r.db.ExecContext(r.t.Context(), replace, next); err != nil {
		return // a server would be waiting here
	}
	noError(r.t, r.store.DeleteBlob(r.t.Context(), r.blob(r.steps)))
	r.steps++
}

func TestASnapshotHasTheBlobsOfItsMoment(t *testing.T) {
	for name, linkFile := range map[string]func(string, string) error{
		"with links":    os.Link,
		"without links": func(string, string) error { return syscall.EXDEV },
	} {
		t.Run(name, func(t *testing.T) {
			dir := t.TempDir()
			r := &replacer{t: t, store: open(t, dir, 0)}
			db, err := sql.Open("sqlite", filepath.Join(dir, DatabaseFile))
			noError(t, err)
			defer db.Close()
			r.db = db
			r.step()

			// A step comes between each listing of the blobs and the keeping of one.
			link = func(from, to string) error {
				r.step()
				return linkFile(from, to)
			}
			t.Cleanup(func() { link = os.Link })
			snapshot := snapshotOf(t, dir)
			during := r.steps
			r.step()
			if during < 2 || r.steps != during+1 {
				t.Fatalf("%d steps by the snapshot's end, and %d after one more", during, r.steps)
			}

			document, err := snapshot.Get(t.Context(), store.Files, "k")
			noError(t, err)
			path, err := snapshot.Blob(t.Context(), string(document.Value))
			noError(t, err)
			content, err := os.ReadFile(path)
			noError(t, err)
			if string(content) != r.blob(during) {
				t.Errorf("the snapshot has %q, after %d steps", content, during)
			}
		})
	}
}

func TestWritersGoOnWhileTheDatabaseIsCopied(t *testing.T) {
	ctx := t.Context()
	dir := t.TempDir()
	live := open(t, dir, 0)
	noError(t, live.Append(ctx, store.Record{ID: "before"}))
	db, err := sql.Open("sqlite", fileURL(filepath.Join(dir, DatabaseFile))+connectionSettings)
	noError(t, err)
	defer db.Close()
	reader, err := connectInTurn(ctx, db, dir)
	noError(t, err)
	defer reader.Close()

	s := &Snapshot{folders: SnapshotFolders{Store: dir}, Database: filepath.Join(t.TempDir(), "copy")}
	noError(t, s.fixMoment(ctx, db, reader))
	noError(t, live.Append(ctx, store.Record{ID: "after"}))
	noError(t, reader.Raw(func(conn any) error { return copyDatabase(ctx, conn, s.Database) }))
	noError(t, s.openCopy(ctx))
	defer s.Close()
	if count, err := s.CountRecords(ctx); count != 1 {
		t.Errorf("the copy has %d records, %v", count, err)
	}
}

func TestASnapshotDoesNotMigrate(t *testing.T) {
	dir := t.TempDir()
	older := open(t, dir, 0)
	known := migrations
	migrations = append(slices.Clone(known), "ALTER TABLE audit ADD COLUMN later TEXT;")
	t.Cleanup(func() { migrations = known })

	for name, s := range map[string]*Store{"snapshot": snapshotOf(t, dir).Store, "store": older} {
		var version int
		noError(t, s.db.QueryRowContext(t.Context(), "PRAGMA user_version").Scan(&version))
		if version != len(known) {
			t.Errorf("the %s has version %d", name, version)
		}
	}
}

func TestASnapshotHasNothingThatWasDeleted(t *testing.T) {
	ctx := t.Context()
	dir := t.TempDir()
	live := open(t, dir, 0)
	secret := []byte("a user's deleted data")
	noError(t, live.Swap(ctx, store.Notebooks, store.Document{Key: "k", Value: bytes.Repeat(secret, 5000)}))
	document, err := live.Get(ctx, store.Notebooks, "k")
	noError(t, err)
	noError(t, live.Swap(ctx, store.Notebooks, store.Document{Key: "k", Revision: document.Revision}))
	for _, name := range []string{"a", "b"} {
		_, err = live.PutBlob(ctx, name, bytes.NewReader(secret))
		noError(t, err)
	}
	link = func(from, to string) error {
		defer os.Remove(filepath.Join(dir, BlobFolder, "a"))
		return os.Link(from, to)
	}
	t.Cleanup(func() { link = os.Link })

	snapshot := snapshotOf(t, dir)
	pages, err := os.ReadFile(snapshot.Database)
	noError(t, err)
	if bytes.Contains(pages, secret) || !slices.Equal(snapshot.BlobNames(), []string{"b"}) {
		t.Errorf("the snapshot has deleted data, in its pages or among the blobs %q", snapshot.BlobNames())
	}
}
