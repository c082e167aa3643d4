// Package query answers the common shapes of a SQLite SELECT a column at a time.
//
// It is a shortcut, and gives SQLite's own answer or none: the same names, types, values and order of rows. Wherever
// it cannot be sure of that, be it for the query's form or for a value that it meets, it declines, and the sandbox
// runs SQLite. So it never has to word an error, or to copy SQLite's rarer conversions.
//
// The query is hostile, so [Run] stops when its context is done or its budget is spent (work.go).
//
// There is no plan. Each clause is carried out as it is reached (select.go), and gives a relation (relation.go) for
// the next. A clause's expressions are bound to that relation (bind.go), and evaluated on batches of its rows.
// Grouping, sorting and joining all begin by turning their keys into integers (keys.go).
package query

import (
	"context"
	"errors"
	"fmt"

	"github.com/mayfly-sandbox/mayfly/internal/table"
)

// The limits of a query. One that passes any of them is declined.
const (
	// MaxLength is in bytes.
	MaxLength = 32 << 10
	// maxTokens also bounds the depth of the parser's recursion.
	maxTokens = 4096
	// maxDepth is of expressions and subqueries within each other.
	maxDepth = 100
	// maxExpressions counts an alias's expression each time that the alias is used.
	maxExpressions = 20_000
	maxTables      = 16 // in one FROM
	maxKeys        = 32 // to group or sort by
)

// ErrDeclined means that the query is left to SQLite.
var ErrDeclined = errors.New("the query is left to SQLite")

// A Request is a query, and all that it may refer to.
type Request struct {
	SQL    string
	Tables []Table
	// Parameters are by name, without the sign before it, or else by position, from "1".
	// Each is nil, an int64, a float64 or a string.
	Parameters map[string]any
	ByName     bool
}

// A Table is columns of the same length, under the names that the query knows them by.
type Table struct {
	Name    string
	Names   []string
	Columns []*table.Column
	Rows    int
}

// Run answers a query. Its error is [ErrDeclined], the context's, or a [*table.PanicError].
//
// It holds at most so many bytes, and declines a query that needs more, since SQLite may need less. With or without
// an answer, it returns the most that it held at once.
func Run(ctx context.Context, request Request, memory int64) (_ *Result, peak int64, err error) {
	w := &work{ctx: ctx, budget: &table.Budget{Limit: memory}}
	defer func() {
		peak = w.peak.Load()
		if cause := recover(); cause != nil {
			err = asStop(cause).err
		}
	}()
	text := parse(w, request.SQL)

	// A rehearsal on no rows finds a form that is declined, before any time has been spent on the clauses before it.
	rehearsal := &execution{work: w, text: text, request: request, isRehearsal: true}
	rehearsal.run()

	performance := &execution{work: w, text: text, request: request}
	return w.resultOf(performance.run()), 0, nil
}

// A stop is the value of a panic that ends a query. Nearly any step can end it, and none has anything to undo.
type stop struct{ err error }

// declined returns the value to panic with for something that is left to SQLite.
func declined(what string) stop {
	return stop{fmt.Errorf("%w: %s", ErrDeclined, what)}
}
