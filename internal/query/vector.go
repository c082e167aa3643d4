package query

import "sync/atomic"

// A kind is the type of all the values of a column or an expression, apart from NULL.
type kind int

const (
	nullKind kind = iota // There is only NULL.
	intKind
	realKind
	// mixedKind has both integers and reals, as CASE WHEN sold THEN price ELSE 0 END does.
	mixedKind
	textKind
)

func (k kind) isNumber() bool { return k == intKind || k == realKind || k == mixedKind }

// maxExact is where a float64 stops holding every integer.
const maxExact = 1 << 53

// noRow stands for a NULL among codes, and for the row that a LEFT JOIN did not find.
const noRow = -1

// A vector has the values of some rows. At a NULL, a number means nothing, and a code may be noRow.
// Whoever is given a vector must not change it.
type vector struct {
	ints  []int64   // for intKind
	reals []float64 // for realKind and mixedKind
	whole []bool    // for mixedKind: which of the reals are integers to SQLite, all below maxExact
	codes []int32   // for textKind: entries of a dictionary
	nulls []bool    // nil if there are none
}

func (v *vector) isNull(i int) bool { return v.nulls != nil && v.nulls[i] }

// A column has the values of all the rows of a table.
type column struct {
	kind       kind
	dictionary *dictionary
	vector
}

func (w *work) newColumn(k kind, texts *dictionary, rows int) *column {
	c := &column{kind: k, dictionary: texts}
	c.nulls = allocate[bool](w, rows)
	switch k {
	case intKind:
		c.ints = allocate[int64](w, rows)
	case realKind:
		c.reals = allocate[float64](w, rows)
	case mixedKind:
		c.reals = allocate[float64](w, rows)
		c.whole = allocate[bool](w, rows)
	case textKind:
		c.codes = allocate[int32](w, rows)
	}
	return c
}

// materialize evaluates an expression for all of its rows.
func (w *work) materialize(e *expr, rows int) *column {
	c := w.newColumn(e.kind, e.dictionary, rows)
	var hasNulls atomic.Bool
	w.eachBatch(rows, func(b *batch) {
		from := e.eval(b)
		to := c.slice(b)
		copy(to.ints, from.ints)
		copy(to.reals, from.reals)
		copy(to.whole, from.whole)
		copy(to.codes, from.codes)
		if from.nulls != nil {
			copy(to.nulls, from.nulls)
			hasNulls.Store(true)
		}
	})
	if !hasNulls.Load() {
		release(w, c.nulls)
		c.nulls = nil
	}
	return c
}

// slice returns the batch's rows, and copies nothing.
func (c *column) slice(b *batch) vector {
	return vector{
		ints:  within(b, c.ints),
		reals: within(b, c.reals),
		whole: within(b, c.whole),
		codes: within(b, c.codes),
		nulls: within(b, c.nulls),
	}
}

func within[T any](b *batch, values []T) []T {
	if values == nil {
		return nil
	}
	return values[b.start:b.end]
}

// gather returns the values at some rows. If hasGaps, those may include noRow, which gives NULL.
func (c *column) gather(b *batch, rows []int32, hasGaps bool) vector {
	var v vector
	switch c.kind {
	case intKind:
		v.ints = pick(b.ints(), c.ints, rows, 0)
	case realKind:
		v.reals = pick(b.reals(), c.reals, rows, 0)
	case mixedKind:
		v.reals = pick(b.reals(), c.reals, rows, 0)
		v.whole = pick(b.flags(), c.whole, rows, false)
	case textKind:
		v.codes = pick(b.codes(), c.codes, rows, noRow)
	}
	switch {
	case c.nulls != nil:
		v.nulls = pick(b.flags(), c.nulls, rows, true)
	case hasGaps:
		v.nulls = gapsIn(b, rows)
	}
	return v
}

func pick[T any](to, from []T, rows []int32, absent T) []T {
	to = to[:len(rows)]
	for i, row := range rows {
		if uint(row) < uint(len(from)) {
			to[i] = from[row]
		} else {
			to[i] = absent
		}
	}
	return to
}

// gapsIn flags each noRow, or returns nil if there is none.
func gapsIn(b *batch, rows []int32) []bool {
	var all int32
	for _, row := range rows {
		all |= row
	}
	if all >= 0 {
		return nil
	}
	gaps := b.flags()
	for i, row := range rows {
		gaps[i] = row < 0
	}
	return gaps
}

// either flags the rows that are flagged in x or in y, each of which may be nil.
func either(b *batch, x, y []bool) []bool {
	if x == nil {
		return y
	}
	if y == nil {
		return x
	}
	out := b.flags()
	for i := range out {
		out[i] = bit(x[i])|bit(y[i]) != 0
	}
	return out
}

// bit compiles to no branch, which matters where the data decides.
func bit(flag bool) int64 {
	if flag {
		return 1
	}
	return 0
}

func filled[T any](values []T, value T) []T {
	if len(values) == 0 {
		return values
	}
	values[0] = value
	for done := 1; done < len(values); done *= 2 {
		copy(values[done:], values[:done])
	}
	return values
}

// A value is one cell. Its kind is never mixedKind, and the zero value is NULL.
type value struct {
	kind    kind
	integer int64
	real    float64
	text    string
}

func intValue(n int64) value      { return value{kind: intKind, integer: n} }
func realValue(x float64) value   { return value{kind: realKind, real: x} }
func textValue(text string) value { return value{kind: textKind, text: text} }

func (c *column) at(row int) value {
	switch {
	case c.isNull(row):
		return value{}
	case c.kind == intKind:
		return intValue(c.ints[row])
	case c.kind == textKind:
		return textValue(c.dictionary.entry(c.codes[row]))
	case c.kind == mixedKind && c.whole[row]:
		return intValue(int64(c.reals[row]))
	default:
		return realValue(c.reals[row])
	}
}
