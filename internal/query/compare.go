package query

import (
	"cmp"
	"slices"
	"strings"

	"github.com/sqlc-dev/meyer/ast"
)

// outcomes are a comparison's results where its left side is less, equal and greater.
var outcomes = map[ast.Operator][3]int64{
	ast.OpEq: {0, 1, 0},
	ast.OpNe: {1, 0, 1},
	ast.OpLt: {1, 0, 0},
	ast.OpLe: {1, 1, 0},
	ast.OpGt: {0, 0, 1},
	ast.OpGe: {0, 1, 1},
}

func (s *scope) compare(op ast.Operator, x, y *expr) *expr {
	if anyNull(x, y) {
		return nullOf(nullKind)
	}
	y = s.convertedFor(x, y)
	x = s.convertedFor(y, x)
	outcome := outcomes[op]
	if x.kind == textKind && y.kind == textKind && (x.constant != nil || y.constant != nil) {
		return s.tabulateCondition([]*expr{x, y}, func(args []value) bool {
			return outcome[strings.Compare(args[0].text, args[1].text)+1] == 1
		})
	}

	left, right := s.alike(x, y)
	var ranks []int32
	if left.kind == textKind && op != ast.OpEq && op != ast.OpNe {
		ranks = s.rank(left.dictionary, s.rowRange(0, left.dictionary.Len()))
	}
	e := &expr{kind: intKind, isCondition: true, eval: func(b *batch) vector {
		first := left.eval(b)
		second := right.eval(b)
		truths := b.ints()
		switch {
		case left.kind == intKind:
			compareEach(truths, first.ints, second.ints, outcome)
		case left.kind != textKind:
			compareEach(truths, first.reals, second.reals, outcome)
		case ranks == nil:
			compareEach(truths, first.codes, second.codes, outcome)
		default:
			firstRanks := pick(b.codes(), ranks, first.codes, 0)
			compareEach(truths, firstRanks, pick(b.codes(), ranks, second.codes, 0), outcome)
		}
		return vector{ints: truths, nulls: either(b, first.nulls, second.nulls)}
	}}
	return s.folded(e, x, y)
}

func compareEach[T cmp.Ordered](truths []int64, x, y []T, outcome [3]int64) {
	y = y[:len(x)]
	truths = truths[:len(x)]
	for i, left := range x {
		truths[i] = outcome[bit(left >= y[i])+bit(left > y[i])]
	}
}

// convertedFor gives a literal the affinity of the file's column that it is compared with.
func (s *scope) convertedFor(subject, other *expr) *expr {
	if subject.field == nil || !subject.field.isStored || !other.isLiteral {
		return other
	}
	if subject.kind == textKind {
		return s.asText(other)
	}
	if other.kind == textKind {
		return s.constant(parseNumber(other.constant.text))
	}
	return other
}

// alike returns two expressions whose numbers or codes can be compared for equality exactly.
func (w *work) alike(x, y *expr) (left, right *expr) {
	switch {
	case x.kind == textKind && y.kind == textKind:
		both := w.withOneDictionary(x, y)
		return both[0], both[1]
	case !x.kind.isNumber() || !y.kind.isNumber():
		panic(declined("comparing text with a number"))
	case x.kind == intKind && y.kind == intKind:
		return x, y
	default:
		return w.exactReal(x), w.exactReal(y)
	}
}

func (w *work) exactReal(e *expr) *expr {
	if e.kind != intKind {
		return asReal(e)
	}
	return w.folded(asReal(asMixed(e)), e)
}

// logic is AND or OR. An operand that has the deciding value settles the result, even if the other is NULL.
func (w *work) logic(op ast.Operator, x, y *expr) *expr {
	left := asCondition(x)
	right := asCondition(y)
	deciding := bit(op == ast.OpOr)
	e := &expr{kind: intKind, isCondition: true, eval: func(b *batch) vector {
		first := left.eval(b)
		second := right.eval(b)
		out := vector{ints: b.ints()}
		if first.nulls == nil && second.nulls == nil {
			for i, truth := range first.ints {
				out.ints[i] = (truth + second.ints[i] + deciding) >> 1
			}
			return out
		}
		out.nulls = b.flags()
		for i, truth := range first.ints {
			firstIsNull := bit(first.isNull(i))
			secondIsNull := bit(second.isNull(i))
			isSettled := bit(truth == deciding)&^firstIsNull | bit(second.ints[i] == deciding)&^secondIsNull
			out.ints[i] = bit(isSettled == deciding)
			out.nulls[i] = (firstIsNull|secondIsNull)&^isSettled != 0
		}
		return out
	}}
	return w.folded(e, x, y)
}

// negatedIf applies NOT, or else changes nothing.
func (w *work) negatedIf(not bool, x *expr) *expr {
	if !not {
		return x
	}
	condition := asCondition(x)
	e := &expr{kind: intKind, isCondition: true, eval: func(b *batch) vector {
		in := condition.eval(b)
		truths := b.ints()
		for i, truth := range in.ints {
			truths[i] = truth ^ 1
		}
		return vector{ints: truths, nulls: in.nulls}
	}}
	return w.folded(e, x)
}

func (w *work) testForNull(x *expr) *expr {
	e := &expr{kind: intKind, isCondition: true, eval: func(b *batch) vector {
		truths := filled(b.ints(), 0)
		for i, isNull := range x.eval(b).nulls {
			truths[i] = bit(isNull)
		}
		return vector{ints: truths}
	}}
	return w.folded(e, x)
}

// is compares as IS does, for which NULL equals NULL.
func (s *scope) is(x, y *expr) *expr {
	if y.isNull() {
		return s.testForNull(x)
	}
	bothNull := s.logic(ast.OpAnd, s.testForNull(x), s.testForNull(y))
	return s.coalesce([]*expr{s.compare(ast.OpEq, x, y), bothNull})
}

// in tests whether x is among some values, of which there is at least one.
func (s *scope) in(x *expr, values []value) *expr {
	if x.isNull() {
		return x
	}
	s.charge(mapEntrySize * len(values))
	texts := map[string]bool{}
	var ints []int64
	var reals []float64
	hasNull := false
	for _, v := range values {
		s.checkTime()
		switch {
		case v.kind == nullKind:
			hasNull = true
		case (v.kind == textKind) != (x.kind == textKind):
			panic(declined("comparing text with a number"))
		case v.kind == textKind:
			texts[v.text] = true
		case v.kind == intKind && x.kind == intKind:
			ints = append(ints, v.integer)
		case v.kind == intKind && magnitude(v.integer) < maxExact:
			reals = append(reals, float64(v.integer))
		case v.kind == realKind && x.kind != intKind:
			reals = append(reals, v.real)
		default:
			panic(declined("a list of other numbers than its subject's"))
		}
	}

	var found *expr
	switch x.kind {
	case textKind:
		found = s.tabulateCondition([]*expr{x}, func(args []value) bool { return texts[args[0].text] })
	case intKind:
		found = among(s.work, x, ints, func(v vector) []int64 { return v.ints })
	default:
		found = among(s.work, x, reals, func(v vector) []float64 { return v.reals })
	}
	if hasNull {
		return s.logic(ast.OpOr, found, nullOf(nullKind))
	}
	return found
}

func among[T int64 | float64](w *work, x *expr, wanted []T, numbersOf func(vector) []T) *expr {
	const fewerThanNeedAMap = 8
	set := make(map[T]bool, len(wanted))
	for _, number := range wanted {
		w.checkTime()
		set[number] = true
	}
	e := &expr{kind: intKind, isCondition: true, eval: func(b *batch) vector {
		in := x.eval(b)
		truths := b.ints()
		for i, number := range numbersOf(in) {
			if len(wanted) < fewerThanNeedAMap {
				truths[i] = bit(slices.Contains(wanted, number))
			} else {
				truths[i] = bit(set[number])
			}
		}
		return vector{ints: truths, nulls: in.nulls}
	}}
	return w.folded(e, x)
}
