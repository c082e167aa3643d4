package query

import (
	"math"
	"math/rand/v2"
	"slices"
)

// These take the same steps as assets/recipes/base/columns_statistics.c, so that the last digits agree. A conversion
// to float64 around a product keeps the compiler from fusing it with an addition.

// A divisor is the number of values less one of these.
const (
	ofPopulation = 0
	ofSample     = 1
)

func realArgument(e *expr) *expr {
	if !e.kind.isNumber() {
		panic(declined("statistics of anything but numbers"))
	}
	return asReal(e)
}

func givenQuantile(a *aggregation) *column {
	share := constantReal(a.args[1])
	if share < 0 || share > 1 {
		panic(declined("a share that is not from 0 to 1"))
	}
	return a.quantile(share)
}

func (a *aggregation) quantile(share float64) *column {
	// The values are laid out by group. Each group's count becomes its start, and moves on to be its end.
	ends := a.count().ints
	var total int64
	for group, count := range ends {
		ends[group] = total
		total += count
	}
	values := allocate[float64](a.work, int(total))
	defer release(a.work, values)
	a.each(realArgument(a.args[0]), func(ids []int32, v vector) {
		for i, x := range v.reals {
			values[ends[ids[i]]] = x
			ends[ids[i]]++
		}
	})

	return a.realsOf(func(group int) float64 {
		var start int64
		if group > 0 {
			start = ends[group-1]
		}
		return a.quantileOf(values[start:ends[group]], share)
	})
}

// realsOf makes a column of each group's result, with NULL for a NaN.
func (a *aggregation) realsOf(result func(group int) float64) *column {
	out := a.newColumn(realKind, nil, a.groups)
	for group := range a.groups {
		out.reals[group] = result(group)
		out.nulls[group] = math.IsNaN(out.reals[group])
	}
	return out
}

// quantileOf interpolates between neighbours.
func (w *work) quantileOf(values []float64, share float64) float64 {
	if len(values) == 0 {
		return math.NaN()
	}
	place := float64(share * float64(len(values)-1))
	below := int(place)
	w.selectNth(values, below)
	low := values[below]
	if place == float64(below) {
		return low
	}
	high := slices.Min(values[below+1:])
	if low == high {
		return low
	}
	return low + float64((high-low)*(place-float64(below)))
}

// selectNth moves the values so that none before the nth is greater, and none after it less. Its pivots are random,
// so that no file can make it slow.
func (w *work) selectNth(values []float64, n int) {
	for len(values) > 1 {
		w.checkTime()
		pivot := values[rand.IntN(len(values))]
		less := moveToFront(values, pivot)
		if n < less {
			values = values[:less]
			continue
		}
		if less == 0 {
			// The pivot is the least value, so this sets aside all that equal it.
			less = max(1, moveToFront(values, math.Nextafter(pivot, math.Inf(1))))
			if n < less || math.IsInf(pivot, 1) {
				return
			}
		}
		values = values[less:]
		n -= less
	}
}

// moveToFront moves the values that are less than a bound, and returns how many there are. It takes no branch on them.
func moveToFront(values []float64, bound float64) int {
	var count int64
	for i, x := range values {
		values[i] = values[count]
		values[count] = x
		count += bit(x < bound)
	}
	return int(count)
}

// moments are a group's sums of products of its distances from the means. The means are measured from the first values.
type moments struct {
	count          float64
	firstX, firstY float64
	meanX, meanY   float64
	xy, xx, yy     float64
}

// eachPair visits the rows in which neither argument is NULL. With one argument, y is x.
func (a *aggregation) eachPair(visit func(ids []int32, x, y []float64)) {
	first := realArgument(a.args[0])
	second := realArgument(a.args[len(a.args)-1])
	a.inOrder(a.rows, func(b *batch) {
		x := first.eval(b)
		y := x
		if len(a.args) == 2 {
			y = second.eval(b)
		}
		nulls := either(b, x.nulls, y.nulls)
		if nulls == nil {
			visit(a.idsIn(b), x.reals, y.reals)
			return
		}
		present := presentRows(b, nulls)
		ids := pick(b.codes(), a.idsIn(b), present, 0)
		visit(ids, pick(b.reals(), x.reals, present, 0), pick(b.reals(), y.reals, present, 0))
	})
}

func (a *aggregation) fromMoments(result func(*moments) float64) *column {
	if a.isShuffled {
		panic(declined("a statistic whose last digits depend on SQLite's plan"))
	}
	all := allocate[moments](a.work, a.groups)
	defer release(a.work, all)
	a.eachPair(func(ids []int32, x, y []float64) {
		for i, id := range ids {
			m := &all[id]
			if m.count == 0 {
				m.firstX = x[i]
				m.firstY = y[i]
			}
			m.count++
			m.meanX += x[i] - m.firstX
			m.meanY += y[i] - m.firstY
		}
	})
	for i := range all {
		all[i].meanX /= all[i].count
		all[i].meanY /= all[i].count
	}
	a.eachPair(func(ids []int32, x, y []float64) {
		for i, id := range ids {
			m := &all[id]
			dx := x[i] - m.firstX - m.meanX
			dy := y[i] - m.firstY - m.meanY
			m.xy += float64(dx * dy)
			m.xx += float64(dx * dx)
			m.yy += float64(dy * dy)
		}
	})
	return a.realsOf(func(group int) float64 { return result(&all[group]) })
}

func (m *moments) covariance(correction float64) float64 {
	if m.count <= correction {
		return math.NaN()
	}
	return m.xy / (m.count - correction)
}

func covariance(correction float64) func(*aggregation) *column {
	return func(a *aggregation) *column {
		return a.fromMoments(func(m *moments) float64 { return m.covariance(correction) })
	}
}

func deviation(correction float64) func(*aggregation) *column {
	return func(a *aggregation) *column {
		return a.fromMoments(func(m *moments) float64 { return math.Sqrt(m.covariance(correction)) })
	}
}

func (a *aggregation) correlation() *column {
	return a.fromMoments(func(m *moments) float64 { return m.xy / math.Sqrt(m.xx*m.yy) })
}
