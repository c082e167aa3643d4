package sqlite

import (
	"context"
	"iter"
	"math"

	"github.com/mayfly-sandbox/mayfly/internal/state/backward"
	"github.com/mayfly-sandbox/mayfly/store"
)

// pageBytes ends a page of records early, since each can hold a run's code.
const pageBytes = 4 << 20

// RecordsBefore implements [store.BackwardReader].
func (s *Store) RecordsBefore(ctx context.Context, filter store.Filter, id string) iter.Seq2[store.Record, error] {
	return backward.Pick(s.linesBackward(ctx), filter, id)
}

// linesBackward leaves all filtering to its caller. A query with a condition could read the whole table, and every run
// would wait for the database meanwhile.
func (s *Store) linesBackward(ctx context.Context) iter.Seq2[[]byte, error] {
	return func(yield func([]byte, error) bool) {
		position := int64(math.MaxInt64)
		for {
			lines, oldest, err := s.readPageBackward(ctx, position)
			if err != nil {
				yield(nil, err)
				return
			}
			if len(lines) == 0 {
				return
			}
			for _, line := range lines {
				if !yield(line, nil) {
					return
				}
			}
			position = oldest
		}
	}
}

// readPageBackward returns the records just before a position, newest first, and the position of the oldest of them.
func (s *Store) readPageBackward(ctx context.Context, before int64) (lines [][]byte, oldest int64, err error) {
	if err := ctx.Err(); err != nil {
		return nil, 0, err
	}
	const query = "SELECT position, record FROM audit WHERE position < ? ORDER BY position DESC LIMIT ?"
	rows, err := s.db.QueryContext(uncancelled, query, before, pageRows)
	if err != nil {
		return nil, 0, err
	}
	defer rows.Close()
	size := 0
	for size < pageBytes && rows.Next() {
		var line []byte
		if err := rows.Scan(&oldest, &line); err != nil {
			return nil, 0, err
		}
		lines = append(lines, line)
		size += len(line)
	}
	return lines, oldest, rows.Err()
}
