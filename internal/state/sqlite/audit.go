package sqlite

import (
	"context"
	"encoding/json"
	"iter"
	"time"

	"github.com/mayfly-sandbox/mayfly/store"
)

// pageRows is how many records are read, or removed, while others wait for the database.
const pageRows = 500

// Append implements [store.Store].
func (s *Store) Append(_ context.Context, record store.Record) (err error) {
	defer noteFull(&err)
	text, err := json.Marshal(record)
	if err != nil {
		return err
	} else if err := s.prune(); err != nil {
		return err
	}
	_, err = s.append.ExecContext(steady, record.Time.UnixMilli(), string(text))
	return err
}

// prune removes a page of old records each minute, and at every call while it is behind.
func (s *Store) prune() error {
	now := time.Now()
	if s.retention == 0 || now.Unix() < s.pruned.Load()+60 {
		return nil
	}
	const query = "DELETE FROM audit WHERE position IN (SELECT position FROM audit ORDER BY position LIMIT ?) AND time < ?"
	result, err := s.db.ExecContext(steady, query, pageRows, now.Add(-s.retention).UnixMilli())
	if err != nil {
		return err
	}
	if removed, _ := result.RowsAffected(); removed < pageRows/2 {
		s.pruned.Store(now.Unix())
	}
	return nil
}

// Records implements [store.Store].
func (s *Store) Records(ctx context.Context, filter store.Filter) iter.Seq2[store.Record, error] {
	return func(yield func(store.Record, error) bool) {
		for after := int64(0); ; {
			records, err := s.page(&after, filter.Since)
			if err == nil {
				err = ctx.Err()
			}
			if err != nil {
				yield(store.Record{}, err)
			}
			if err != nil || len(records) == 0 {
				return
			}
			for _, record := range records {
				if filter.Matches(record) && !yield(record, nil) {
					return
				}
			}
		}
	}
}

func (s *Store) page(after *int64, since time.Time) (records []store.Record, err error) {
	const query = "SELECT position, record FROM audit WHERE position > ? AND time >= ? ORDER BY position LIMIT ?"
	rows, err := s.db.QueryContext(steady, query, *after, since.UnixMilli(), pageRows)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	for rows.Next() {
		var text []byte
		var record store.Record
		if err := rows.Scan(after, &text); err != nil {
			return nil, err
		} else if err := json.Unmarshal(text, &record); err != nil {
			return nil, err
		}
		records = append(records, record)
	}
	return records, rows.Err()
}
