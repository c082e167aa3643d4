package query

import (
	"slices"

	"github.com/sqlc-dev/meyer/ast"
)

// choose is CASE. There is a result for each condition, and then one for the rows in which none holds.
// All are evaluated for all rows, which is safe because the worst that an expression can do is to be declined.
func (w *work) choose(conditions, results []*expr) *expr {
	operands := slices.Concat(conditions, results)
	tests := make([]*expr, len(conditions))
	for i, condition := range conditions {
		tests[i] = asCondition(condition)
	}
	results = w.ofOneKind(results)

	otherwise := results[len(tests)]
	e := &expr{kind: otherwise.kind, dictionary: otherwise.dictionary, eval: func(b *batch) vector {
		out := otherwise.eval(b)
		for i, test := range slices.Backward(tests) {
			out = blend(b, test.eval(b), results[i].eval(b), out)
		}
		return out
	}}
	return w.folded(e, operands...)
}

func (w *work) ofOneKind(all []*expr) []*expr {
	common := nullKind
	for _, e := range all {
		switch {
		case e.isNull() || e.kind == common:
		case common == nullKind:
			common = e.kind
		case common.isNumber() && e.kind.isNumber():
			common = mixedKind
		default:
			panic(declined("a choice between text and a number"))
		}
	}

	converted := slices.Clone(all)
	for i, e := range all {
		if e.isNull() {
			converted[i] = nullOf(common)
		} else if common == mixedKind {
			converted[i] = asMixed(e)
		}
	}
	if common == textKind {
		return w.withOneDictionary(converted...)
	}
	return converted
}

// blend takes each row from yes where the test holds, and from no elsewhere.
func blend(b *batch, test, yes, no vector) vector {
	holds := test.ints
	if test.nulls != nil {
		holds = b.ints()
		for i, truth := range test.ints {
			holds[i] = truth &^ bit(test.nulls[i])
		}
	}
	if yes.nulls == nil && no.nulls != nil {
		yes.nulls = filled(b.flags(), false)
	}
	if no.nulls == nil && yes.nulls != nil {
		no.nulls = filled(b.flags(), false)
	}
	return vector{
		ints:  blendEach(b.ints, holds, yes.ints, no.ints),
		reals: blendEach(b.reals, holds, yes.reals, no.reals),
		whole: blendEach(b.flags, holds, yes.whole, no.whole),
		codes: blendEach(b.codes, holds, yes.codes, no.codes),
		nulls: blendEach(b.flags, holds, yes.nulls, no.nulls),
	}
}

func blendEach[T any](buffer func() []T, holds []int64, yes, no []T) []T {
	if yes == nil {
		return nil
	}
	out := buffer()
	for i, truth := range holds {
		// Indexing takes no branch, and the processor could not predict one.
		both := [2]T{no[i], yes[i]}
		out[i] = both[truth&1]
	}
	return out
}

func (w *work) coalesce(args []*expr) *expr {
	var conditions []*expr
	for _, arg := range args[:len(args)-1] {
		conditions = append(conditions, w.negatedIf(true, w.testForNull(arg)))
	}
	return w.choose(conditions, args)
}

func (s *scope) nullIf(x, y *expr) *expr {
	isEqual := s.compare(ast.OpEq, withoutAffinity(x), withoutAffinity(y))
	return s.choose([]*expr{isEqual}, []*expr{nullOf(nullKind), x})
}

// extreme is min or max of several arguments. A later one replaces the best so far if it passes the comparison.
func (s *scope) extreme(replaces ast.Operator, args []*expr) *expr {
	best := args[0]
	for _, next := range args[1:] {
		isBetter := s.compare(replaces, withoutAffinity(next), withoutAffinity(best))
		conditions := []*expr{isBetter, s.negatedIf(true, isBetter)}
		best = s.choose(conditions, []*expr{next, best, nullOf(nullKind)})
	}
	return best
}
