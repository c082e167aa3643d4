// Package sqlite is the embedded store: one database, which processes can share.
package sqlite

import (
	"context"
	"database/sql"
	_ "embed"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"

	"github.com/gofrs/flock"
	_ "modernc.org/sqlite" // the driver

	"github.com/mayfly-sandbox/mayfly/store"
)

//go:embed schema.sql
var firstSchema string

// migrations take the schema from each version to the next.
var migrations = []string{firstSchema}

// A Store is a [store.Store].
type Store struct {
	db          *sql.DB
	dir         string
	append, get *sql.Stmt
	retention   time.Duration
	pruned      atomic.Int64 // when, in Unix seconds

	mutex   sync.Mutex
	blobDir string // once it is made; only for this process if dir is empty
}

// Open opens the store in a folder, or in memory if dir is empty. Audit records older
// than retention are removed as others are added, unless it is zero.
func Open(ctx context.Context, dir string, retention time.Duration) (*Store, error) {
	s := &Store{dir: dir, retention: retention}
	if err := s.open(ctx); err != nil {
		if s.db != nil {
			_ = s.db.Close()
		}
		return nil, fmt.Errorf("opening the store (store.dir): %w", err)
	}
	return s, nil
}

func (s *Store) open(ctx context.Context) (err error) {
	defer noteFull(&err)
	source := "file::memory:"
	if s.dir != "" {
		if s.dir, err = filepath.Abs(s.dir); err != nil {
			return err
		} else if err := os.MkdirAll(s.dir, 0o700); err != nil {
			return err
		}
		// Going over to a write-ahead log does not wait for a busy database.
		lock := flock.New(filepath.Join(s.dir, "open.lock"))
		defer lock.Close()
		if _, err := lock.TryLockContext(ctx, 2*time.Millisecond); err != nil {
			return err
		}
		name := filepath.Join(s.dir, "mayfly.db")
		if file, err := os.OpenFile(name, os.O_CREATE|os.O_EXCL, 0o600); err == nil {
			_ = file.Close() // the log's files take its mode
		}
		source = (&url.URL{Scheme: "file", Path: name}).String()
	}
	// With "normal", a commit is in the kernel's hands: only a crash of the machine can lose it.
	const settings = "?_txlock=immediate&_pragma=busy_timeout(20000)&_pragma=journal_mode(wal)&_pragma=synchronous(normal)"
	if s.db, err = sql.Open("sqlite", source+settings); err != nil {
		return err
	}
	s.db.SetMaxOpenConns(1)
	if err := s.migrate(ctx); err != nil {
		return err
	}
	if s.append, err = s.db.PrepareContext(ctx, "INSERT INTO audit (time, record) VALUES (?, ?)"); err != nil {
		return err
	}
	s.get, err = s.db.PrepareContext(ctx, "SELECT value, revision FROM documents WHERE bucket = ? AND key = ?")
	return err
}

func (s *Store) migrate(ctx context.Context) error {
	var version int
	if err := s.db.QueryRowContext(ctx, "PRAGMA user_version").Scan(&version); err != nil {
		return err
	} else if version > len(migrations) {
		return fmt.Errorf("it has version %d, from a newer mayfly: this one reads up to %d", version, len(migrations))
	}
	for ; version < len(migrations); version++ {
		step := fmt.Sprintf("BEGIN IMMEDIATE; %s PRAGMA user_version = %d; COMMIT", migrations[version], version+1)
		if _, err := s.db.ExecContext(ctx, step); err != nil {
			return err
		}
	}
	return nil
}

// Close implements [store.Store].
func (s *Store) Close() error {
	err := errors.Join(s.append.Close(), s.get.Close(), s.db.Close())
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.dir == "" && s.blobDir != "" {
		err = errors.Join(err, os.RemoveAll(s.blobDir))
	}
	return err
}

// A query that is cancelled may cost the connection, and with it a store in memory.
// None takes long.
var steady = context.Background()

// Get implements [store.Store].
func (s *Store) Get(_ context.Context, bucket store.Bucket, key string) (store.Document, error) {
	d := store.Document{Key: key}
	err := s.get.QueryRowContext(steady, string(bucket), key).Scan(&d.Value, &d.Revision)
	if errors.Is(err, sql.ErrNoRows) {
		err = nil
	}
	return d, err
}

// Swap implements [store.Store].
func (s *Store) Swap(_ context.Context, bucket store.Bucket, d store.Document) (err error) {
	defer noteFull(&err)
	tx, err := s.db.BeginTx(steady, nil)
	if err != nil {
		return err
	}
	defer tx.Rollback() //nolint:errcheck // it is harmless after a commit
	var current uint64
	err = tx.QueryRowContext(steady, "DELETE FROM documents WHERE bucket = ? AND key = ? RETURNING revision", string(bucket), d.Key).Scan(&current)
	switch {
	case err != nil && !errors.Is(err, sql.ErrNoRows):
		return err
	case current != d.Revision:
		return store.ErrConflict
	case d.Value != nil:
		if _, err := tx.ExecContext(steady, "INSERT INTO documents (bucket, key, value) VALUES (?, ?, ?)", string(bucket), d.Key, string(d.Value)); err != nil {
			return err
		}
	}
	return tx.Commit()
}

// List implements [store.Store].
func (s *Store) List(_ context.Context, bucket store.Bucket, prefix string) (documents []store.Document, err error) {
	const query = "SELECT key, value, revision FROM documents WHERE bucket = ? AND key >= ? AND key < ? ORDER BY key"
	rows, err := s.db.QueryContext(steady, query, string(bucket), prefix, prefix+"\xff") // which no UTF-8 has
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	for rows.Next() {
		var d store.Document
		if err := rows.Scan(&d.Key, &d.Value, &d.Revision); err != nil {
			return nil, err
		}
		documents = append(documents, d)
	}
	return documents, rows.Err()
}
