package sqlite

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"
)

// readOnlySettings are for a database that nothing else has open, and that may have come from anywhere.
const readOnlySettings = "?mode=ro&immutable=1&_pragma=trusted_schema(off)"

const (
	// selectPrograms lists the parts of a schema that run statements of their own.
	selectPrograms = `SELECT type || ' ' || name FROM sqlite_schema
		WHERE lower(type) NOT IN ('table', 'index') OR sql LIKE 'CREATE VIRTUAL%'`

	// selectLayout lists the indexes and the columns.
	selectLayout = `SELECT 'index ' || name FROM sqlite_schema WHERE type = 'index'
		UNION ALL
		SELECT 'column ' || t.name || '.' || c.name || ' ' || c.type
		FROM sqlite_schema AS t, pragma_table_xinfo(t.name) AS c WHERE t.type = 'table'`
)

// Verify checks that the file at an absolute path is the sound database of a store, in a version that this mayfly can
// open. It changes nothing.
func Verify(ctx context.Context, path string) error {
	db, err := sql.Open("sqlite", fileURL(path)+readOnlySettings)
	if err != nil {
		return err
	}
	defer db.Close()

	var version int
	if err := db.QueryRowContext(ctx, "PRAGMA user_version").Scan(&version); err != nil {
		return fmt.Errorf("its database is damaged: %w", err)
	}
	if version > len(migrations) {
		const problem = "its database has version %d, from a newer mayfly: this one reads up to %d"
		return fmt.Errorf(problem, version, len(migrations))
	}
	if version < 1 {
		return errors.New("its database is not mayfly's")
	}
	if err := verifySchema(ctx, db, version); err != nil {
		return err
	}

	var verdict string
	if err := db.QueryRowContext(ctx, "PRAGMA integrity_check(1)").Scan(&verdict); err != nil {
		return fmt.Errorf("its database is damaged: %w", err)
	}
	if verdict != "ok" {
		return fmt.Errorf("its database is damaged: %.200q", verdict)
	}
	return nil
}

// verifySchema compares a database with a new one of its version. It allows tables and indexes that an operator added.
func verifySchema(ctx context.Context, db *sql.DB, version int) error {
	model, err := sql.Open("sqlite", "file::memory:")
	if err != nil {
		return err
	}
	defer model.Close()
	model.SetMaxOpenConns(1)
	for _, migration := range migrations[:version] {
		if _, err := model.ExecContext(ctx, migration); err != nil {
			return err
		}
	}

	foreign, err := firstUnmatched(ctx, selectPrograms, db, model)
	if err != nil {
		return fmt.Errorf("its database is damaged: %w", err)
	}
	if foreign != "" {
		return fmt.Errorf("its database has %.100q, which is not mayfly's", foreign)
	}
	missing, err := firstUnmatched(ctx, selectLayout, model, db)
	if err != nil {
		return fmt.Errorf("its database is damaged: %w", err)
	}
	if missing != "" {
		return fmt.Errorf("its database is not mayfly's: it lacks the %s", missing)
	}
	return nil
}

// firstUnmatched returns a row that a query gives in one database and not in another, or nothing.
func firstUnmatched(ctx context.Context, query string, in, notIn *sql.DB) (string, error) {
	rows, err := selectTexts(ctx, in, query)
	if err != nil {
		return "", err
	}
	others, err := selectTexts(ctx, notIn, query)
	if err != nil {
		return "", err
	}
	for _, row := range rows {
		if !slices.Contains(others, row) {
			return row, nil
		}
	}
	return "", nil
}

func selectTexts(ctx context.Context, db *sql.DB, query string) ([]string, error) {
	rows, err := db.QueryContext(ctx, query)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	var texts []string
	for rows.Next() {
		var text string
		if err := rows.Scan(&text); err != nil {
			return nil, err
		}
		texts = append(texts, text)
	}
	return texts, rows.Err()
}
