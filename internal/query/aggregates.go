package query

import (
	"cmp"
	"math"
	"math/bits"

	"github.com/sqlc-dev/meyer/ast"
)

type aggregate struct {
	arguments int
	compute   func(*aggregation) *column
}

// aggregates are SQLite's own, and those that assets/recipes/base/columns_statistics.c adds.
var aggregates = map[string]aggregate{
	"count": {1, (*aggregation).count},
	"sum":   {1, (*aggregation).sum},
	"total": {1, (*aggregation).total},
	"avg":   {1, (*aggregation).average},
	"min":   {1, func(a *aggregation) *column { return a.extreme(false) }},
	"max":   {1, func(a *aggregation) *column { return a.extreme(true) }},

	"median":          {1, func(a *aggregation) *column { return a.quantile(0.5) }},
	"quantile":        {2, givenQuantile},
	"percentile_cont": {2, givenQuantile},
	"variance":        {1, covariance(ofSample)},
	"var_samp":        {1, covariance(ofSample)},
	"var_pop":         {1, covariance(ofPopulation)},
	"stddev":          {1, deviation(ofSample)},
	"stdev":           {1, deviation(ofSample)},
	"stddev_samp":     {1, deviation(ofSample)},
	"stddev_pop":      {1, deviation(ofPopulation)},
	"covar_samp":      {2, covariance(ofSample)},
	"covar_pop":       {2, covariance(ofPopulation)},
	"corr":            {2, (*aggregation).correlation},
}

func isAggregate(call *ast.FuncCall) bool {
	name := lowerASCII(call.Name.Name)
	_, isKnown := aggregates[name]
	isScalar := (name == "min" || name == "max") && len(call.Args) > 1
	return isKnown && !isScalar && call.Over == nil
}

// An aggregation is one aggregate's input.
type aggregation struct {
	*work
	args       []*expr
	rows       int
	ids        []int32 // each row's group; nil if there is only one
	groups     int
	isShuffled bool
}

// each visits the values of an expression in order, without the NULLs, and with the group of each.
func (a *aggregation) each(e *expr, visit func(ids []int32, v vector)) {
	a.inOrder(a.rows, func(b *batch) {
		v := e.eval(b)
		ids := a.idsIn(b)
		if v.nulls != nil {
			present := presentRows(b, v.nulls)
			ids = pick(b.codes(), ids, present, 0)
			v = (&column{kind: e.kind, vector: v}).gather(b, present, false)
		}
		visit(ids, v)
	})
}

func (a *aggregation) idsIn(b *batch) []int32 {
	if a.ids == nil {
		return filled(b.codes(), 0)
	}
	return within(b, a.ids)
}

// presentRows returns the positions in a batch that are not flagged.
func presentRows(b *batch, nulls []bool) []int32 {
	present := b.codes()
	var count int64
	for i, isNull := range nulls {
		present[count] = int32(i)
		count += bit(!isNull)
	}
	return present[:count]
}

// keepDistinct leaves only the first row of each value in each group.
func (a *aggregation) keepDistinct(isCount bool) {
	e := a.args[0]
	if e.kind == mixedKind && !isCount {
		panic(declined("distinct integers that may equal reals"))
	}
	keys := []key{{expr: e, anyOrder: true}}
	if a.ids != nil {
		keys = append([]key{groups{ids: a.ids}.asKey()}, keys...)
	}
	distinct := a.group(keys, a.rows)
	release(a.work, distinct.ids)

	values := a.materialize(e, a.rows)
	rows := distinct.firstRows
	a.args[0] = &expr{kind: e.kind, dictionary: e.dictionary, eval: func(b *batch) vector {
		return values.gather(b, within(b, rows), false)
	}}
	if a.ids != nil {
		a.ids = pick(allocate[int32](a.work, len(rows)), a.ids, rows, 0)
	}
	a.rows = len(rows)
	a.isShuffled = true
}

func (a *aggregation) count() *column {
	counts := allocate[int64](a.work, a.groups)
	a.each(a.args[0], func(ids []int32, _ vector) {
		if a.ids == nil {
			counts[0] += int64(len(ids))
			return
		}
		for _, id := range ids {
			counts[id]++
		}
	})
	return &column{kind: intKind, vector: vector{ints: counts}}
}

func (a *aggregation) sum() *column {
	sums, _ := a.sumAndCount()
	return sums
}

func (a *aggregation) total() *column {
	sums, _ := a.sumAndCount()
	totals := a.materialize(asReal(sums.asExpr()), a.groups)
	totals.nulls = nil // The sum of no values is 0 underneath.
	return totals
}

func (a *aggregation) average() *column {
	sums, counts := a.sumAndCount()
	means := a.materialize(asReal(sums.asExpr()), a.groups)
	for group, count := range counts {
		means.reals[group] /= float64(max(count, 1))
	}
	return means
}

func (a *aggregation) sumAndCount() (sums *column, counts []int32) {
	e := a.args[0]
	if !e.kind.isNumber() {
		panic(declined("a sum of text"))
	}
	sums = a.newColumn(e.kind, nil, a.groups)
	counts = allocate[int32](a.work, a.groups)
	if e.kind == intKind {
		a.sumIntegers(sums.ints, counts)
	} else {
		a.sumReals(sums, counts)
	}
	for group, count := range counts {
		sums.nulls[group] = count == 0
	}
	return sums, counts
}

// sumIntegers declines a sum that could overflow in any order of the rows.
func (a *aggregation) sumIntegers(sums []int64, counts []int32) {
	var largest uint64
	a.each(a.args[0], func(ids []int32, v vector) {
		var allBits uint64
		for i, n := range v.ints {
			sums[ids[i]] += n
			counts[ids[i]]++
			allBits |= magnitude(n)
		}
		largest |= allBits
	})
	for _, count := range counts {
		if high, low := bits.Mul64(largest, uint64(count)); high != 0 || low > math.MaxInt64 {
			panic(declined("a sum that may overflow"))
		}
	}
}

// A compensatedSum keeps what each addition has rounded off, as SQLite's does (Kahan, Babuška and Neumaier).
type compensatedSum struct {
	sum, lost float64
	size      float64 // the sum of the absolute values
	count     int32
	hasReal   bool
}

func (a *aggregation) sumReals(out *column, counts []int32) {
	sums := allocate[compensatedSum](a.work, a.groups)
	defer release(a.work, sums)
	smallest := math.Inf(1)
	a.each(a.args[0], func(ids []int32, v vector) {
		for i, x := range v.reals {
			s := &sums[ids[i]]
			next := s.sum + x
			added := next - s.sum
			s.lost += (s.sum - (next - added)) + (x - added)
			s.sum = next
			s.size += math.Abs(x)
			s.count++
		}
		for i, isWhole := range v.whole {
			s := &sums[ids[i]]
			s.hasReal = bit(s.hasReal)|bit(!isWhole) != 0
		}
		if a.isShuffled {
			smallest = smallestSize(smallest, v.reals)
		}
	})

	for group, s := range sums {
		const maxSize = math.MaxFloat64 / 4
		if !(s.size < maxSize) || out.kind == mixedKind && s.size >= maxExact/2 {
			panic(declined("a sum that may overflow"))
		}
		if a.isShuffled && !s.isSameInAnyOrder(smallest) {
			panic(declined("a sum whose last digit depends on SQLite's plan"))
		}
		out.reals[group] = s.sum + s.lost
		counts[group] = s.count
		if out.kind == mixedKind {
			out.whole[group] = !s.hasReal
		}
	}
}

// smallestSize returns the least absolute value but 0.
func smallestSize(smallest float64, values []float64) float64 {
	for _, x := range values {
		if size := math.Abs(x); size < smallest && size != 0 {
			smallest = size
		}
	}
	return smallest
}

// isSameInAnyOrder reports whether the result is sure to be the exact sum, rounded once. The only error is in adding up
// what was lost. There is none while that stays within 53 bits of the smallest value's last bit, and otherwise there
// is too little to matter unless the sum is nearly halfway between two reals.
func (s compensatedSum) isSameInAnyOrder(smallest float64) bool {
	count := float64(s.count)
	if count*s.size <= 0x1p52*smallest {
		return true
	}
	doubt := float64(count * count * 0x1p-105 * s.size)
	return s.sum+(s.lost+doubt) == s.sum+(s.lost-doubt)
}

// extreme is min or max. Of values that are equal, it keeps the first.
func (a *aggregation) extreme(isMax bool) *column {
	e := a.args[0]
	if e.kind == mixedKind && a.isShuffled {
		panic(declined("integers that may equal reals, in an order that depends on SQLite's plan"))
	}
	out := a.newColumn(e.kind, e.dictionary, a.groups)
	filled(out.nulls, true)
	switch e.kind {
	case intKind:
		a.each(e, func(ids []int32, v vector) { keepBest(out.ints, out.nulls, ids, v.ints, isMax, nil) })
	case realKind:
		a.each(e, func(ids []int32, v vector) { keepBest(out.reals, out.nulls, ids, v.reals, isMax, nil) })
	case mixedKind:
		a.each(e, func(ids []int32, v vector) {
			keepBest(out.reals, out.nulls, ids, v.reals, isMax, func(i int) { out.whole[ids[i]] = v.whole[i] })
		})
	default:
		ranks := a.rank(e.dictionary, a.entriesIn(e, a.rows))
		best := allocate[int32](a.work, a.groups)
		buffer := allocate[int32](a.work, batchSize)
		a.each(e, func(ids []int32, v vector) {
			places := pick(buffer, ranks, v.codes, 0)
			keepBest(best, out.nulls, ids, places, isMax, func(i int) { out.codes[ids[i]] = v.codes[i] })
		})
	}
	return out
}

// keepBest tells kept, unless that is nil, the position of each value that it keeps.
func keepBest[T cmp.Ordered](best []T, isEmpty []bool, ids []int32, values []T, isMax bool, kept func(int)) {
	for i, x := range values {
		id := ids[i]
		if isMax && x > best[id] || !isMax && x < best[id] || isEmpty[id] {
			best[id] = x
			isEmpty[id] = false
			if kept != nil {
				kept(i)
			}
		}
	}
}
