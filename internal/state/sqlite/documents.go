package sqlite

import (
	"context"
	"database/sql"
	"errors"

	"github.com/mayfly-sandbox/mayfly/store"
)

// Get implements [store.Store].
func (s *Store) Get(_ context.Context, bucket store.Bucket, key string) (store.Document, error) {
	document := store.Document{Key: key}
	s.prepared.turn.Lock()
	defer s.prepared.turn.Unlock()
	row := s.prepared.selectDocument.QueryRowContext(uncancelled, string(bucket), key)
	err := row.Scan(&document.Value, &document.Revision)
	if errors.Is(err, sql.ErrNoRows) {
		return document, nil
	}
	return document, err
}

// Swap implements [store.Store].
func (s *Store) Swap(ctx context.Context, bucket store.Bucket, document store.Document) error {
	switch {
	case document.Revision == 0 && document.Value == nil:
		return s.checkAbsent(ctx, bucket, document.Key)
	case document.Revision == 0:
		return s.swap(s.prepared.createDocument, string(bucket), document.Key, string(document.Value))
	case document.Value == nil:
		return s.swap(s.prepared.removeDocument, string(bucket), document.Key, int64(document.Revision))
	default:
		value := string(document.Value)
		return s.swap(s.prepared.replaceDocument, string(bucket), document.Key, int64(document.Revision), value)
	}
}

// swap runs a statement that changes a row only if the document is as the caller knew it.
func (s *Store) swap(statement *sql.Stmt, arguments ...any) error {
	changed, err := s.prepared.change(statement, arguments...)
	if err == nil && changed == 0 {
		return store.ErrConflict
	}
	return err
}

func (s *Store) checkAbsent(ctx context.Context, bucket store.Bucket, key string) error {
	current, err := s.Get(ctx, bucket, key)
	if err == nil && current.Revision != 0 {
		return store.ErrConflict
	}
	return err
}

// List implements [store.Store].
func (s *Store) List(_ context.Context, bucket store.Bucket, prefix string) ([]store.Document, error) {
	// UTF-8 never has this byte, so every key with the prefix sorts before the end.
	end := prefix + "\xff"
	const query = "SELECT key, value, revision FROM documents WHERE bucket = ? AND key >= ? AND key < ? ORDER BY key"
	rows, err := s.db.QueryContext(uncancelled, query, string(bucket), prefix, end)
	if err != nil {
		return nil, err
	}
	defer rows.Close()

	var documents []store.Document
	for rows.Next() {
		var document store.Document
		if err := rows.Scan(&document.Key, &document.Value, &document.Revision); err != nil {
			return nil, err
		}
		documents = append(documents, document)
	}
	return documents, rows.Err()
}
