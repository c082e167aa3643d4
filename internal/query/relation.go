package query

import "slices"

// A relation is the rows that a clause works on. Filtering, joining and sorting copy no values: they only choose rows
// of the sources, which are the tables in FROM and any columns that have been computed since.
type relation struct {
	rows    int
	sources []rowChoice
	// isShuffled means that SQLite may have the same rows in another order, which depends on its plan.
	// Whatever would show the order is then declined.
	isShuffled bool
}

// A rowChoice says which row of a source is in each row of a relation.
type rowChoice struct {
	isPresent bool    // false until the source has been joined
	rows      []int32 // nil for all of them, in order
	hasGaps   bool    // whether any may be noRow
}

// A field is a column of one of a relation's sources.
type field struct {
	table, name string
	source      int
	column      *column // nil if it is of a type that is declined
	isStored    bool    // It is a column of a file, and not of a subquery.
	isMerged    bool    // USING has merged it with an earlier field.
}

// read returns the expression for a field's values in this relation's rows.
func (r *relation) read(f *field) *expr {
	c := f.column
	if c == nil {
		panic(declined("a column of an unknown type"))
	}
	choice := r.sources[f.source]
	return &expr{kind: c.kind, dictionary: c.dictionary, field: f, eval: func(b *batch) vector {
		var v vector
		if choice.rows == nil {
			v = c.slice(b)
		} else {
			v = c.gather(b, within(b, choice.rows), choice.hasGaps)
		}
		if c.kind == textKind && c.nulls == nil {
			v.nulls = gapsIn(b, v.codes) // A file's column has no flags for these.
		}
		return v
	}}
}

// with returns the relation with one more source, which has a row for each of its own, and that source's number.
func (r *relation) with() (extended *relation, source int) {
	sources := append(slices.Clone(r.sources), rowChoice{isPresent: true})
	return &relation{rows: r.rows, sources: sources, isShuffled: r.isShuffled}, len(r.sources)
}

// take returns the relation of some of r's rows, which must not be nil.
func (w *work) take(r *relation, rows []int32) *relation {
	taken := &relation{rows: len(rows), sources: slices.Clone(r.sources), isShuffled: r.isShuffled}
	for i, choice := range r.sources {
		if !choice.isPresent {
			continue
		}
		if choice.rows == nil {
			taken.sources[i].rows = rows
			continue
		}
		chosen := allocate[int32](w, len(rows))
		w.eachBatch(len(rows), func(b *batch) { pick(within(b, chosen), choice.rows, within(b, rows), noRow) })
		taken.sources[i].rows = chosen
	}
	return taken
}

// rowsWhere returns the numbers of the rows in which a condition holds.
func (w *work) rowsWhere(condition *expr, rows int) []int32 {
	holds := allocate[bool](w, rows)
	defer release(w, holds)
	starts := allocate[int](w, rows/batchSize+2)
	w.eachBatch(rows, func(b *batch) {
		v := condition.eval(b)
		flags := within(b, holds)
		var count int64
		for i, truth := range v.ints {
			truth &^= bit(v.isNull(i))
			flags[i] = truth != 0
			count += truth
		}
		starts[b.start/batchSize+1] = int(count)
	})
	for i := 1; i < len(starts); i++ {
		starts[i] += starts[i-1]
	}

	kept := allocate[int32](w, starts[len(starts)-1])
	w.eachBatch(rows, func(b *batch) {
		found := b.codes()
		var count int64
		for i, flag := range within(b, holds) {
			found[count] = int32(b.start + i)
			count += bit(flag)
		}
		copy(kept[starts[b.start/batchSize]:], found[:count])
	})
	return kept
}

// rowRange returns the numbers from start up to end.
func (w *work) rowRange(start, end int) []int32 {
	rows := allocate[int32](w, end-start)
	for i := range rows {
		rows[i] = int32(start + i)
	}
	return rows
}
