package query

import (
	"math"
	"math/bits"

	"github.com/sqlc-dev/meyer/ast"
)

func (s *scope) arithmetic(op ast.Operator, x, y *expr) *expr {
	if anyNull(x, y) {
		return nullOf(nullKind)
	}
	x = s.asNumber(x)
	y = s.asNumber(y)
	if anyNull(x, y) {
		return nullOf(nullKind)
	}

	var e *expr
	switch {
	case x.kind == intKind && y.kind == intKind:
		e = binary(intKind, op, x, y, integerArithmetic)
	case op == ast.OpMod:
		panic(declined("the remainder of a real"))
	case x.kind == realKind || y.kind == realKind:
		e = binary(realKind, op, asReal(x), asReal(y), realArithmetic)
	default:
		e = binary(mixedKind, op, asMixed(x), asMixed(y), mixedArithmetic)
	}
	return s.folded(e, x, y)
}

func binary(k kind, op ast.Operator, x, y *expr, compute func(*batch, ast.Operator, vector, vector) vector) *expr {
	return &expr{kind: k, eval: func(b *batch) vector { return compute(b, op, x.eval(b), y.eval(b)) }}
}

// integerArithmetic declines an overflow, at which SQLite goes over to reals.
func integerArithmetic(b *batch, op ast.Operator, x, y vector) vector {
	out := vector{ints: b.ints(), nulls: either(b, x.nulls, y.nulls)}
	overflow := func(i int) {
		if !out.isNull(i) {
			panic(declined("an integer overflow"))
		}
	}
	right := y.ints[:len(x.ints)]
	results := out.ints[:len(x.ints)]
	switch op {
	case ast.OpAdd:
		for i, left := range x.ints {
			results[i] = left + right[i]
			if (left^results[i])&(right[i]^results[i]) < 0 {
				overflow(i)
			}
		}
	case ast.OpSub:
		for i, left := range x.ints {
			results[i] = left - right[i]
			if (left^right[i])&(left^results[i]) < 0 {
				overflow(i)
			}
		}
	case ast.OpMul:
		for i, left := range x.ints {
			results[i] = left * right[i]
			if high, low := bits.Mul64(magnitude(left), magnitude(right[i])); high|low>>63 != 0 {
				overflow(i)
			}
		}
	default:
		out.nulls = either(b, out.nulls, zerosIn(b, right))
		for i, left := range x.ints {
			switch {
			case right[i] == 0:
				results[i] = 0
			case op == ast.OpMod:
				results[i] = left % right[i]
			case left == math.MinInt64 && right[i] == -1:
				overflow(i)
			default:
				results[i] = left / right[i]
			}
		}
	}
	return out
}

func magnitude(n int64) uint64 {
	sign := n >> 63
	return uint64(n ^ sign - sign)
}

// zerosIn flags the divisors that make a result NULL, or returns nil if there is none.
func zerosIn[T int64 | float64](b *batch, divisors []T) []bool {
	zeros := b.flags()
	var count int64
	for i, divisor := range divisors {
		zeros[i] = divisor == 0
		count += bit(divisor == 0)
	}
	if count == 0 {
		return nil
	}
	return zeros
}

func realArithmetic(b *batch, op ast.Operator, x, y vector) vector {
	out := vector{reals: b.reals(), nulls: either(b, x.nulls, y.nulls)}
	right := y.reals[:len(x.reals)]
	results := out.reals[:len(x.reals)]
	switch op {
	case ast.OpAdd:
		for i, left := range x.reals {
			results[i] = left + right[i]
		}
	case ast.OpSub:
		for i, left := range x.reals {
			results[i] = left - right[i]
		}
	case ast.OpMul:
		for i, left := range x.reals {
			results[i] = left * right[i]
		}
	default:
		out.nulls = either(b, out.nulls, zerosIn(b, right))
		for i, left := range x.reals {
			results[i] = left / right[i]
		}
	}
	return withNaNAsNull(b, out)
}

// withNaNAsNull is needed wherever a NaN can arise, since SQLite has none.
func withNaNAsNull(b *batch, v vector) vector {
	var found []bool
	for i, x := range v.reals {
		if !math.IsNaN(x) {
			continue
		}
		if found == nil {
			found = filled(b.flags(), false)
		}
		found[i] = true
	}
	v.nulls = either(b, v.nulls, found)
	return v
}

func mixedArithmetic(b *batch, op ast.Operator, x, y vector) vector {
	out := realArithmetic(b, op, x, y)
	out.whole = b.flags()
	for i := range out.whole {
		out.whole[i] = x.whole[i] && y.whole[i]
		switch {
		case !out.whole[i] || out.isNull(i):
		case op == ast.OpDiv:
			out.reals[i] = float64(int64(x.reals[i]) / int64(y.reals[i]))
		case out.reals[i] == 0:
			out.reals[i] = 0 // An integer has no negative zero.
		}
	}
	checkExact(out)
	return out
}

// mapReals applies a function to each number that is not NULL. An integer of mixedKind stays one.
func mapReals(e *expr, function func(float64) float64) *expr {
	return &expr{kind: e.kind, eval: func(b *batch) vector {
		in := e.eval(b)
		out := vector{reals: b.reals(), whole: in.whole, nulls: in.nulls}
		for i, x := range in.reals {
			if in.isNull(i) {
				x = 0
			}
			out.reals[i] = function(x)
		}
		return withNaNAsNull(b, out)
	}}
}

func absolute(e *expr) *expr {
	if e.kind != intKind {
		return mapReals(e, func(x float64) float64 {
			if x < 0 {
				return -x
			}
			return x
		})
	}
	return &expr{kind: intKind, eval: func(b *batch) vector {
		in := e.eval(b)
		out := vector{ints: b.ints(), nulls: in.nulls}
		for i, n := range in.ints {
			if n == math.MinInt64 && !in.isNull(i) {
				panic(declined("an integer overflow"))
			}
			out.ints[i] = int64(magnitude(n))
		}
		return out
	}}
}

// round takes a half away from zero. It goes by the number's exact value, so 2.675, which is a little less, gives 2.67.
func round(x float64, decimals int64) float64 {
	const maxScaled = 1e15
	size := math.Abs(x)
	switch {
	case size > maxExact/2:
		return x
	case x == 0:
		return 0
	case decimals <= 0:
		return float64(int64(x + math.Copysign(0.5, x)))
	}

	scale := math.Pow10(int(decimals))
	scaled := float64(size * scale)
	if scaled >= maxScaled {
		panic(declined("rounding to more digits than a real has"))
	}
	rounded := math.Floor(scaled)
	fraction := scaled - rounded
	if fraction > 0.5 || fraction == 0.5 && math.FMA(size, scale, -scaled) >= 0 {
		rounded++
	}
	return math.Copysign(rounded/scale, x)
}
