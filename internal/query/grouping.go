package query

import "github.com/sqlc-dev/meyer/ast"

// groupedRows are the rows that a relation of groups was made from.
type groupedRows struct {
	relation *relation
	groups   groups
	keys     map[string]bool // as scope.identify has them
	checked  map[*field]bool
}

// aggregate carries out GROUP BY and HAVING, if the query has any aggregate. Each group is then its first row, with
// a field for each aggregate.
func (s *scope) aggregate(q *ast.SelectQuery) {
	nodes := s.resultNodes(q)
	if q.GroupBy == nil && len(callsIn(nodes[:len(s.outputs)], isAggregate)) == 0 {
		if q.Having != nil {
			panic(declined("HAVING without an aggregate"))
		}
		return
	}

	grouped := &groupedRows{relation: s.relation, keys: map[string]bool{}, checked: map[*field]bool{}}
	grouped.groups = groups{firstRows: []int32{noRow}}
	if q.GroupBy != nil {
		grouped.groups = s.group(s.groupKeys(q, grouped.keys), s.relation.rows)
	}
	results := s.computeAggregates(callsIn(append(nodes, q.Having), isAggregate), grouped.groups)

	s.relation = s.take(s.relation, grouped.groups.firstRows)
	s.relation.isShuffled = false
	s.addComputed(results)
	s.grouped = grouped
	s.filter(conditionsOf(q.Having))
}

func (s *scope) groupKeys(q *ast.SelectQuery, identities map[string]bool) []key {
	var keys []key
	for i, term := range q.GroupBy {
		node := s.termOf(term, false)
		identities[s.identify(node)] = true
		e := s.bindTerm(node)
		s.checkRepresentative(e)
		// If ORDER BY has as many terms, SQLite gives their directions to the keys, which shows among ties.
		descending := len(q.OrderBy) == len(q.GroupBy) && q.OrderBy[i].Order == ast.SortDesc
		keys = append(keys, key{expr: e, descending: descending, nullsLast: descending})
	}
	return keys
}

// addComputed gives the relation columns that have a row for each of its own, by the spellings of their calls.
func (s *scope) addComputed(columns map[string]*column) {
	var source int
	s.relation, source = s.relation.with()
	for spelling, c := range columns {
		s.computed[spelling] = &field{source: source, column: c}
	}
}

// computeAggregates runs several aggregates at once. Each goes through the rows in order, as SQLite does, since the
// order shows in the last digits of a sum.
func (s *scope) computeAggregates(calls []*ast.FuncCall, g groups) map[string]*column {
	results := map[string]*column{}
	var spellings []string
	var tasks []func() *column
	for _, call := range calls {
		spelling := s.text.spelling(call)
		if _, isKnown := results[spelling]; !isKnown {
			results[spelling] = nil
			spellings = append(spellings, spelling)
			tasks = append(tasks, s.prepareAggregate(call, g))
		}
	}

	columns := make([]*column, len(tasks))
	s.inParallel(s.relation.rows, len(tasks), func(task int) { columns[task] = tasks[task]() })
	for i, spelling := range spellings {
		results[spelling] = columns[i]
	}
	return results
}

func (s *scope) prepareAggregate(call *ast.FuncCall, g groups) func() *column {
	function := aggregates[lowerASCII(call.Name.Name)]
	a := &aggregation{
		work:       s.work,
		args:       s.bindAll(call.Args),
		rows:       s.relation.rows,
		ids:        g.ids,
		groups:     len(g.firstRows),
		isShuffled: s.relation.isShuffled,
	}
	if len(a.args) == 0 && sameName(call.Name.Name, "count") {
		a.args = []*expr{{kind: intKind, eval: func(b *batch) vector { return vector{ints: b.ints()} }}}
	}
	if len(a.args) != function.arguments || call.OrderBy != nil || call.Distinct && len(call.Args) != 1 {
		panic(declined("another form of an aggregate"))
	}
	if call.Filter != nil {
		a.args[0] = s.choose([]*expr{s.bind(call.Filter)}, []*expr{a.args[0], nullOf(nullKind)})
	}
	if a.args[0].isNull() {
		a.args[0] = nullOf(intKind)
	}
	if call.Distinct {
		a.keepDistinct(sameName(call.Name.Name, "count"))
	}
	return func() *column { return function.compute(a) }
}

// checkSameInGroups declines a column that is neither a key nor in an aggregate, unless each group has only one
// value of it. That is so for a customer's name, grouped by the customer's number.
func (s *scope) checkSameInGroups(f *field) {
	grouped := s.grouped
	if grouped.checked[f] {
		return
	}
	e := grouped.relation.read(f)
	if len(grouped.keys) == 0 || e.kind == mixedKind {
		panic(declined("a column beside an aggregate"))
	}
	rows := grouped.relation.rows
	codes := pack[uint64](s.work, s.wordsFor([]key{{expr: e, anyOrder: true}}, rows)[0], rows)
	for row, id := range grouped.groups.ids {
		if codes[row] != codes[grouped.groups.firstRows[id]] {
			panic(declined("a column that varies within a group"))
		}
	}
	release(s.work, codes)
	grouped.checked[f] = true
}
