package sqlite

import (
	"context"
	"encoding/json"
	"fmt"
	"iter"
	"strings"
	"time"

	"github.com/mayfly-sandbox/mayfly/store"
)

const (
	// pageRows is how many records are read, or removed, while other callers wait for the database.
	pageRows = 500

	pruneInterval = time.Minute

	// checkBytes is the size of the row that Check writes. It fills more of the database's pages than appending an
	// ordinary record can touch, so that a check never fits where such a record does not.
	checkBytes = 32 << 10
)

// Append implements [store.Store].
func (s *Store) Append(_ context.Context, record store.Record) error {
	text, err := json.Marshal(record)
	if err != nil {
		return err
	}
	if err := s.prune(); err != nil {
		return markFull(err)
	}
	_, err = s.prepared.change(s.prepared.insertRecord, record.Time.UnixMilli(), string(text))
	return err
}

// Check implements [store.Checker].
func (s *Store) Check(context.Context) error {
	// A server that fails its check gets no runs, so nothing else would free the space of expired records.
	if err := s.prune(); err != nil {
		return markFull(err)
	}
	return markFull(s.writeTrialRow())
}

// writeTrialRow adds a row and removes it in one transaction, so that no reader sees it. The transaction is committed,
// because SQLite writes nothing to the disk for one that is rolled back.
func (s *Store) writeTrialRow() error {
	tx, err := s.db.BeginTx(uncancelled, nil)
	if err != nil {
		return err
	}
	defer tx.Rollback() //nolint:errcheck // it is harmless after a commit

	const insert = "INSERT INTO audit (time, record) VALUES (0, ?)"
	if _, err := tx.ExecContext(uncancelled, insert, strings.Repeat(" ", checkBytes)); err != nil {
		return err
	}
	if _, err := tx.ExecContext(uncancelled, "DELETE FROM audit WHERE position = last_insert_rowid()"); err != nil {
		return err
	}
	return tx.Commit()
}

// prune removes a page of expired records once a minute, and at every call while many are left.
func (s *Store) prune() error {
	now := time.Now()
	if s.retention == 0 || now.Sub(time.Unix(s.prunedAt.Load(), 0)) < pruneInterval {
		return nil
	}
	const query = `DELETE FROM audit
		WHERE position IN (SELECT position FROM audit ORDER BY position LIMIT ?) AND time < ?`
	result, err := s.db.ExecContext(uncancelled, query, pageRows, now.Add(-s.retention).UnixMilli())
	if err != nil {
		return err
	}
	removed, err := result.RowsAffected()
	if err != nil {
		return err
	}
	if removed < pageRows/2 {
		s.prunedAt.Store(now.Unix())
	}
	return nil
}

// Records implements [store.Store].
func (s *Store) Records(ctx context.Context, filter store.Filter) iter.Seq2[store.Record, error] {
	return func(yield func(store.Record, error) bool) {
		var position int64
		for {
			if err := ctx.Err(); err != nil {
				yield(store.Record{}, err)
				return
			}
			records, last, err := s.readPage(position, filter.Since)
			if err != nil {
				yield(store.Record{}, err)
				return
			}
			if len(records) == 0 {
				return
			}
			for _, record := range records {
				if filter.Matches(record) && !yield(record, nil) {
					return
				}
			}
			position = last
		}
	}
}

// readPage returns the next records after a position, and the position of the last of them.
func (s *Store) readPage(after int64, since time.Time) (records []store.Record, last int64, err error) {
	const query = "SELECT position, record FROM audit WHERE position > ? AND time >= ? ORDER BY position LIMIT ?"
	rows, err := s.db.QueryContext(uncancelled, query, after, since.UnixMilli(), pageRows)
	if err != nil {
		return nil, 0, err
	}
	defer rows.Close()
	for rows.Next() {
		var text []byte
		if err := rows.Scan(&last, &text); err != nil {
			return nil, 0, err
		}
		var record store.Record
		if err := json.Unmarshal(text, &record); err != nil {
			return nil, 0, fmt.Errorf("record %d of the audit trail is damaged: %w", last, err)
		}
		records = append(records, record)
	}
	return records, last, rows.Err()
}
