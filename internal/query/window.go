package query

import (
	"slices"

	"github.com/sqlc-dev/meyer/ast"
)

func isWindow(call *ast.FuncCall) bool { return call.Over != nil }

// computeWindows gives the relation a field for a query's one call of row_number, rank or dense_rank.
// It leaves the rows in the window's order, as SQLite does.
func (s *scope) computeWindows(q *ast.SelectQuery) {
	calls := callsIn(s.resultNodes(q), isWindow)
	if len(calls) == 0 {
		return
	}
	call := calls[0]
	spelling := s.text.spelling(call)
	name := lowerASCII(call.Name.Name)
	isAnother := func(other *ast.FuncCall) bool { return s.text.spelling(other) != spelling }
	isPlain := call.Over.Base == nil && call.Over.Frame == ast.FrameNone && call.Filter == nil && call.Args == nil
	isRanking := name == "row_number" || name == "rank" || name == "dense_rank"
	if !isRanking || !isPlain || slices.ContainsFunc(calls, isAnother) {
		panic(declined("another window function, or several"))
	}

	var keys []key
	for _, node := range call.Over.Partition {
		keys = append(keys, key{expr: s.bindOutput(node)})
	}
	partitions := s.group(keys, s.relation.rows)
	keys = []key{partitions.asKey()}
	for _, term := range call.Over.OrderBy {
		keys = append(keys, orderKey(s.bindOutput(term.Expr), term))
	}
	sorted := s.sort(keys, s.relation.rows)

	// Groups may come in another order than usual, since SQLite moves them into a subquery with the window's order.
	tiesShow := (s.relation.isShuffled || s.grouped != nil) && slices.Contains(sorted.isTie, true)
	if tiesShow && name == "row_number" {
		panic(declined("numbers for ties whose order depends on SQLite's plan"))
	}
	s.relation = s.take(s.relation, sorted.rows)
	s.relation.isShuffled = tiesShow
	s.addComputed(map[string]*column{spelling: s.ranking(name, sorted, partitions)})
}

func (w *work) ranking(function string, sorted sortedRows, partitions groups) *column {
	ids := allocate[int32](w, len(sorted.rows))
	defer release(w, ids)
	w.eachBatch(len(ids), func(b *batch) { pick(within(b, ids), partitions.ids, within(b, sorted.rows), 0) })

	numbersTies := function == "row_number"
	leavesGaps := function != "dense_rank"
	ranks := allocate[int64](w, len(ids))
	start := 0
	for place, id := range ids {
		switch {
		case place == 0 || id != ids[place-1]:
			start = place
			ranks[place] = 1
		case sorted.isTie[place] && !numbersTies:
			ranks[place] = ranks[place-1]
		case leavesGaps:
			ranks[place] = int64(place-start) + 1
		default:
			ranks[place] = ranks[place-1] + 1
		}
	}
	return &column{kind: intKind, vector: vector{ints: ranks}}
}
