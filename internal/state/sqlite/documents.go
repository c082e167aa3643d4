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
	row := s.selectDocument.QueryRowContext(uncancelled, string(bucket), key)
	err := row.Scan(&document.Value, &document.Revision)
	if errors.Is(err, sql.ErrNoRows) {
		return document, nil
	}
	return document, err
}

// Swap implements [store.Store].
func (s *Store) Swap(_ context.Context, bucket store.Bucket, document store.Document) error {
	return markFull(s.swap(bucket, document))
}

// swap deletes the row and inserts another, because that gives the document a revision that no row has ever had.
func (s *Store) swap(bucket store.Bucket, document store.Document) error {
	tx, err := s.db.BeginTx(uncancelled, nil)
	if err != nil {
		return err
	}
	defer tx.Rollback() //nolint:errcheck // it is harmless after a commit

	const remove = "DELETE FROM documents WHERE bucket = ? AND key = ? RETURNING revision"
	var current uint64
	err = tx.QueryRowContext(uncancelled, remove, string(bucket), document.Key).Scan(&current)
	if err != nil && !errors.Is(err, sql.ErrNoRows) {
		return err
	}
	if current != document.Revision {
		return store.ErrConflict
	}

	if document.Value != nil {
		const insert = "INSERT INTO documents (bucket, key, value) VALUES (?, ?, ?)"
		_, err := tx.ExecContext(uncancelled, insert, string(bucket), document.Key, string(document.Value))
		if err != nil {
			return err
		}
	}
	return tx.Commit()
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
