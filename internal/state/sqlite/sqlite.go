// Package sqlite is the embedded store: one database, which processes can share.
package sqlite

import (
	"context"
	"database/sql"
	_ "embed"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"

	_ "modernc.org/sqlite" // the driver
)

//go:embed schema.sql
var firstSchema string

// migrations take the schema from each version to the next.
var migrations = []string{firstSchema}

// connectionSettings follow the database's name. With "synchronous(normal)", a commit is in the kernel's hands, and
// only a crash of the machine can lose it.
const connectionSettings = "?_txlock=immediate" +
	"&_pragma=busy_timeout(20000)" +
	"&_pragma=journal_mode(wal)" +
	"&_pragma=synchronous(normal)"

// uncancelled is the context of every query. Cancelling one may cost the connection, and with it a store that is in
// memory. No query takes long.
var uncancelled = context.Background()

// A Store is the embedded implementation of package store's interface.
type Store struct {
	dir       string // empty for a store in memory
	retention time.Duration
	prunedAt  atomic.Int64 // Unix seconds

	db       *sql.DB
	prepared statements

	mutex   sync.Mutex
	blobDir string // empty until it is made; a temporary folder for a store in memory
}

// Open opens the store in a folder, or in memory if dir is empty. Audit records older than retention are removed as
// others are added, unless it is zero.
func Open(ctx context.Context, dir string, retention time.Duration) (*Store, error) {
	s := &Store{retention: retention}
	if err := s.open(ctx, dir); err != nil {
		return nil, fmt.Errorf("opening the store (store.dir): %w", markFull(err))
	}
	return s, nil
}

func (s *Store) open(ctx context.Context, dir string) error {
	if dir == "" {
		return s.connect(ctx, "file::memory:")
	}
	dir, err := filepath.Abs(dir)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	s.dir = dir

	// Processes take turns to open the database, because switching to a write-ahead log does not wait for a busy one.
	lock, err := lockFolder(ctx, dir)
	if err != nil {
		return err
	}
	defer lock.Close()

	// Making the file here keeps it private, and the log's files take its mode. SQLite reports any real failure.
	path := filepath.Join(dir, DatabaseFile)
	file, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL, 0o600)
	if err == nil {
		_ = file.Close()
	}
	return s.connect(ctx, fileURL(path))
}

func (s *Store) connect(ctx context.Context, source string) error {
	db, err := sql.Open("sqlite", source+connectionSettings)
	if err != nil {
		return err
	}
	db.SetMaxOpenConns(1)
	s.db = db
	if err := s.prepare(ctx); err != nil {
		_ = db.Close() // the first error says more
		return err
	}
	return nil
}

// prepare brings the schema up to date, and prepares the statements.
func (s *Store) prepare(ctx context.Context) error {
	if err := s.migrate(ctx); err != nil {
		return err
	}
	return s.prepared.prepare(ctx, s.db)
}

func (s *Store) migrate(ctx context.Context) error {
	var version int
	if err := s.db.QueryRowContext(ctx, "PRAGMA user_version").Scan(&version); err != nil {
		return err
	}
	if version > len(migrations) {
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

// Close closes the database. For a store in memory, it also removes the blobs.
func (s *Store) Close() error {
	err := errors.Join(s.prepared.close(), s.db.Close())
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.dir == "" && s.blobDir != "" {
		err = errors.Join(err, os.RemoveAll(s.blobDir))
	}
	return err
}
