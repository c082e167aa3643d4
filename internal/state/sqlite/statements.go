package sqlite

import (
	"context"
	"database/sql"
	"errors"
	"sync"
)

// statements are those that every run, or every step of a notebook, uses. So they are prepared.
type statements struct {
	insertRecord    *sql.Stmt
	selectDocument  *sql.Stmt
	createDocument  *sql.Stmt
	replaceDocument *sql.Stmt
	removeDocument  *sql.Stmt

	// turn keeps these statements from waiting for the connection. Package sql hands that to a waiter that may not get
	// a core until some sandbox has ended, and holds up all others meanwhile. A mutex goes to whoever is running.
	turn sync.Mutex
}

// queries says what each of the statements is.
func (s *statements) queries() map[**sql.Stmt]string {
	const unchanged = "bucket = ?1 AND key = ?2 AND revision = ?3"
	return map[**sql.Stmt]string{
		&s.insertRecord:   "INSERT INTO audit (time, record) VALUES (?, ?)",
		&s.selectDocument: "SELECT value, revision FROM documents WHERE bucket = ? AND key = ?",
		&s.createDocument: "INSERT INTO documents (bucket, key, value) VALUES (?, ?, ?) ON CONFLICT DO NOTHING",
		&s.removeDocument: "DELETE FROM documents WHERE " + unchanged,

		// The row is replaced and not updated, because that gives the document a revision that no row has ever had.
		&s.replaceDocument: "REPLACE INTO documents (bucket, key, value) " +
			"SELECT bucket, key, ?4 FROM documents WHERE " + unchanged,
	}
}

func (s *statements) prepare(ctx context.Context, db *sql.DB) (err error) {
	for statement, query := range s.queries() {
		*statement, err = db.PrepareContext(ctx, query)
		if err != nil {
			return err
		}
	}
	return nil
}

// change runs a statement as a transaction of its own, and returns how many rows it changed.
func (s *statements) change(statement *sql.Stmt, arguments ...any) (rows int64, err error) {
	s.turn.Lock()
	defer s.turn.Unlock()
	result, err := statement.ExecContext(uncancelled, arguments...)
	if err != nil {
		return 0, markFull(err)
	}
	return result.RowsAffected()
}

func (s *statements) close() (err error) {
	for statement := range s.queries() {
		err = errors.Join(err, (*statement).Close())
	}
	return err
}
