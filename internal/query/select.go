package query

import (
	"math"
	"slices"

	"github.com/sqlc-dev/meyer/ast"
)

// An execution is one pass through a query.
type execution struct {
	*work
	text    *queryText
	request Request
	// isRehearsal means that every table is taken to have no rows.
	isRehearsal bool

	depth          int
	expressions    int
	isInExpression bool // A subquery is being run for an expression.
	subqueries     map[*ast.SelectStmt]*selection
}

// A selection is the result of a SELECT.
type selection struct {
	names      []string
	columns    []*column
	rows       int
	isShuffled bool
	isStored   bool // It is a file's table.
}

func (x *execution) run() *selection {
	x.subqueries = map[*ast.SelectStmt]*selection{}
	return x.selectRows(x.text.statement, nil)
}

// nest counts an expression or a subquery against the limits. The caller must call the result when it is done.
func (x *execution) nest() (leave func()) {
	const bytesPerExpression = 512
	x.depth++
	x.expressions++
	if x.depth > maxDepth || x.expressions > maxExpressions {
		panic(declined("a query that is too deep or too big"))
	}
	x.charge(bytesPerExpression)
	return func() { x.depth-- }
}

// subquery returns the one column of a subquery in an expression. It sees no column of the query around it, so one
// that is correlated is declined.
func (s *scope) subquery(statement *ast.SelectStmt) (c *column, rows int) {
	result, isKnown := s.subqueries[statement]
	if !isKnown {
		before := s.isInExpression
		s.isInExpression = true
		result = s.selectRows(statement, s.with)
		s.isInExpression = before
		s.subqueries[statement] = result
	}
	if len(result.columns) != 1 {
		panic(declined("a subquery of several columns as a value"))
	}
	return result.columns[0], result.rows
}

func (x *execution) selectRows(statement *ast.SelectStmt, with *commonTables) *selection {
	defer x.nest()()
	q, ok := statement.Cores[0].(*ast.SelectQuery)
	if !ok || len(statement.Cores) > 1 || q.Windows != nil {
		panic(declined("a compound SELECT, VALUES or WINDOW"))
	}
	isOutermost := statement == x.text.statement
	s := &scope{
		execution: x,
		with:      with.extendedBy(statement.With),
		named:     map[ast.Expr]*field{},
		computed:  map[string]*field{},
	}

	tables := s.openTables(q.From)
	s.nameOutputs(q.Columns, isOutermost)
	s.joinTables(tables, conditionsOf(q.Where))
	s.aggregate(q)
	s.computeWindows(q)
	if q.Distinct == ast.DistinctDistinct {
		s.dropDuplicates(q, isOutermost)
	}
	s.orderAndLimit(q, isOutermost)
	if isOutermost && s.relation.isShuffled {
		panic(declined("rows whose order depends on SQLite's plan"))
	}
	return s.project()
}

// filter keeps the rows in which all of the conditions hold.
func (s *scope) filter(conditions []ast.Expr) {
	if len(conditions) == 0 {
		return
	}
	all := asCondition(s.bind(conditions[0]))
	for _, condition := range conditions[1:] {
		all = asCondition(s.logic(ast.OpAnd, all, s.bind(condition)))
	}
	kept := s.rowsWhere(all, s.relation.rows)
	if len(kept) < s.relation.rows {
		s.relation = s.take(s.relation, kept)
	}
}

// resultNodes returns the expressions that are evaluated for the rows of the result.
func (s *scope) resultNodes(q *ast.SelectQuery) []ast.Expr {
	var nodes []ast.Expr
	for _, each := range s.outputs {
		nodes = append(nodes, each.node)
	}
	for _, term := range q.OrderBy {
		nodes = append(nodes, term.Expr)
	}
	return nodes
}

func (s *scope) dropDuplicates(q *ast.SelectQuery, isOutermost bool) {
	isOutput := map[string]bool{}
	var keys []key
	hasExpression := false
	for _, each := range s.outputs {
		e := s.bindOutput(each.node)
		s.checkRepresentative(e)
		keys = append(keys, key{expr: e})
		isOutput[s.identify(each.node)] = true
		hasExpression = hasExpression || e.field == nil && e.constant == nil
	}
	for _, term := range q.OrderBy {
		if !isOutput[s.identify(s.termOf(term.Expr, true))] {
			panic(declined("DISTINCT with an order that is not of its columns"))
		}
	}

	// For DISTINCT, SQLite has a file's table sort itself by plain columns, and otherwise keeps the order of the rows.
	distinct := s.group(keys, s.relation.rows)
	rows := distinct.firstRows
	if hasExpression {
		rows = s.firstRowsInOrder(distinct)
	}
	isOneFile := len(q.From) == 1 && len(s.relation.sources) == 1 && s.fields[0].isStored && s.grouped == nil
	hasConstant := slices.ContainsFunc(keys, func(k key) bool { return k.constant != nil })
	s.relation = s.take(s.relation, rows)
	if !isOneFile || !isOutermost || hasConstant || q.OrderBy != nil {
		s.relation.isShuffled = true
	}
}

// checkRepresentative declines an expression of which one row is to stand for all that equal it, if that may be a 1
// or a 1.0 as the order of the rows has it.
func (s *scope) checkRepresentative(e *expr) {
	if e.kind == mixedKind && s.relation.isShuffled {
		panic(declined("integers that may equal reals, in an order that depends on SQLite's plan"))
	}
}

func orderKey(e *expr, term *ast.OrderingTerm) key {
	descending := term.Order == ast.SortDesc
	nullsLast := term.Nulls == ast.NullsLast || term.Nulls == ast.NullsDefault && descending
	return key{expr: e, descending: descending, nullsLast: nullsLast}
}

func (s *scope) orderAndLimit(q *ast.SelectQuery, isOutermost bool) {
	start, end := s.limitsOf(q.Limit)
	if q.OrderBy == nil {
		if q.Limit == nil {
			return
		}
		if s.relation.isShuffled || !isOutermost {
			panic(declined("a limit on rows whose order depends on SQLite's plan"))
		}
		rows := s.relation.rows
		s.relation = s.take(s.relation, s.rowRange(min(start, rows), min(end, rows)))
		return
	}

	keyAt := func(position int) key {
		term := q.OrderBy[position]
		return orderKey(s.bindTerm(s.termOf(term.Expr, true)), term)
	}
	const fewEnoughToSelect = 16 // as a share of the rows
	if end > 0 && end < s.relation.rows/fewEnoughToSelect {
		s.relation = s.take(s.relation, s.candidates(keyAt(0), s.relation.rows, end))
	}
	var keys []key
	for position := range q.OrderBy {
		keys = append(keys, keyAt(position))
	}

	rows := s.relation.rows
	sorted := s.sort(keys, rows)
	tiesShow := s.relation.isShuffled && slices.Contains(sorted.isTie[:min(end+1, rows)], true)
	if tiesShow && q.Limit != nil {
		panic(declined("a limit on ties whose order depends on SQLite's plan"))
	}
	s.relation = s.take(s.relation, sorted.rows[min(start, rows):min(end, rows)])
	// SQLite may ignore the order of a subquery that has no limit.
	s.relation.isShuffled = tiesShow || !isOutermost && q.Limit == nil
}

// limitsOf returns the range of rows that is wanted, which may reach past the last.
func (s *scope) limitsOf(limit *ast.Limit) (start, end int) {
	const all = math.MaxInt32
	if limit == nil {
		return 0, all
	}
	if limit.Offset != nil {
		start = int(min(max(0, constantInteger(s.bind(limit.Offset))), all))
	}
	count := constantInteger(s.bind(limit.Count))
	if count < 0 {
		return start, all
	}
	return start, start + int(min(count, all))
}

func (s *scope) project() *selection {
	result := &selection{rows: s.relation.rows, isShuffled: s.relation.isShuffled}
	for _, each := range s.outputs {
		e := s.bindOutput(each.node)
		result.names = append(result.names, each.name)
		if e.field != nil && s.relation.sources[e.field.source].rows == nil && e.kind != textKind {
			result.columns = append(result.columns, e.field.column)
		} else {
			result.columns = append(result.columns, s.materialize(e, result.rows))
		}
	}
	return result
}
