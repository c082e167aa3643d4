package query

import (
	"math"
	"strconv"

	"github.com/sqlc-dev/meyer/ast"
)

// A scope is what the expressions of one SELECT can refer to, at the clause that it has reached.
type scope struct {
	*execution
	with     *commonTables
	fields   []*field
	outputs  []output
	relation *relation

	// named has the field of each name that a star or USING stands for.
	named map[ast.Expr]*field
	// computed has the results of aggregates and window functions, by their spelling.
	computed map[string]*field
	// grouped is set once the relation's rows are groups.
	grouped *groupedRows

	// hidesAliases is true within a column of the result, which cannot refer to another.
	hidesAliases bool
	// sourcesRead has a bit for each source that has been read.
	sourcesRead uint
}

func (s *scope) bindAll(nodes []ast.Expr) []*expr {
	bound := make([]*expr, len(nodes))
	for i, node := range nodes {
		bound[i] = s.bind(node)
	}
	return bound
}

func (s *scope) bind(node ast.Expr) *expr {
	defer s.nest()()
	node = withoutBrackets(node)
	if grouped := s.grouped; grouped != nil && grouped.keys[s.identify(node)] {
		// A key is the same throughout its group, even if the columns in it are not.
		s.grouped = nil
		defer func() { s.grouped = grouped }()
	}

	switch node := node.(type) {
	case *ast.Ident, *ast.QualifiedRef:
		return s.bindName(node)
	case *ast.Literal:
		return s.literal(literalValue(node, ""))
	case *ast.BindParam:
		return s.literal(s.parameter(node))
	case *ast.UnaryExpr:
		return s.bindUnary(node)
	case *ast.BinaryExpr:
		return s.bindBinary(node)
	case *ast.NullCheckExpr:
		return s.negatedIf(node.Test != ast.TestIsNull, s.testForNull(s.bind(node.X)))
	case *ast.IsExpr:
		return s.bindIs(node)
	case *ast.BetweenExpr:
		x := s.bind(node.X)
		isWithin := s.logic(ast.OpAnd, s.compare(ast.OpGe, x, s.bind(node.Lo)), s.compare(ast.OpLe, x, s.bind(node.Hi)))
		return s.negatedIf(node.Not, isWithin)
	case *ast.InExpr:
		return s.negatedIf(node.Not, s.bindIn(node))
	case *ast.LikeExpr:
		return s.like(node)
	case *ast.CaseExpr:
		return s.bindCase(node)
	case *ast.CastExpr:
		if node.Type == nil {
			panic(declined("a cast to no type"))
		}
		return s.cast(s.bind(node.X), node.Type.Name)
	case *ast.FuncCall:
		return s.bindCall(node)
	case *ast.SubqueryExpr:
		return s.bindScalarSubquery(node)
	default:
		panic(declined("another kind of expression"))
	}
}

func (s *scope) literal(v value) *expr {
	e := s.constant(v)
	e.isLiteral = true
	return e
}

func literalValue(node *ast.Literal, sign string) value {
	switch node.Kind {
	case ast.LitNull:
		return value{}
	case ast.LitString:
		return textValue(node.Value)
	case ast.LitInteger, ast.LitFloat:
		return parseNumber(sign + node.Value)
	default:
		panic(declined("another kind of literal"))
	}
}

func (s *scope) parameter(node *ast.BindParam) value {
	name := strconv.Itoa(node.Number)
	if s.request.ByName {
		name = node.Name
	}
	given, found := s.request.Parameters[name]
	if !found || name == "" {
		panic(declined("a parameter that was not given"))
	}
	switch given := given.(type) {
	case int64:
		return intValue(given)
	case float64:
		if math.IsNaN(given) {
			return value{}
		}
		return realValue(given)
	case string:
		checkText(given)
		return textValue(given)
	default:
		return value{}
	}
}

func (s *scope) bindUnary(node *ast.UnaryExpr) *expr {
	switch node.Op {
	case ast.OpNot:
		return s.negatedIf(true, s.bind(node.X))
	case ast.OpPlus:
		return withoutAffinity(s.bind(node.X))
	case ast.OpMinus:
		number, ok := withoutBrackets(node.X).(*ast.Literal)
		if ok && (number.Kind == ast.LitInteger || number.Kind == ast.LitFloat) {
			return s.literal(literalValue(number, "-"))
		}
		return s.arithmetic(ast.OpSub, s.constant(intValue(0)), s.bind(node.X))
	default:
		panic(declined("another operator"))
	}
}

func (s *scope) bindBinary(node *ast.BinaryExpr) *expr {
	x := s.bind(node.X)
	y := s.bind(node.Y)
	switch node.Op {
	case ast.OpAnd, ast.OpOr:
		if isZero(node.X) || isZero(node.Y) {
			// SQLite's parser drops the other operand, with any aggregate in it.
			panic(declined("a 0 among conditions"))
		}
		return s.logic(node.Op, x, y)
	case ast.OpEq, ast.OpNe, ast.OpLt, ast.OpLe, ast.OpGt, ast.OpGe:
		return s.compare(node.Op, x, y)
	case ast.OpAdd, ast.OpSub, ast.OpMul, ast.OpDiv, ast.OpMod:
		return s.arithmetic(node.Op, x, y)
	case ast.OpConcat:
		return ofTexts(textKind, concatenate)(s, []*expr{x, y})
	default:
		panic(declined("another operator"))
	}
}

func isZero(node ast.Expr) bool {
	number, ok := withoutBrackets(node).(*ast.Literal)
	return ok && number.Kind == ast.LitInteger && parseNumber(number.Value).integer == 0
}

func (s *scope) bindIs(node *ast.IsExpr) *expr {
	y := s.bind(node.Y)
	if _, isName := withoutBrackets(node.Y).(*ast.Ident); isName && y.constant != nil {
		panic(declined("IS TRUE or IS FALSE"))
	}
	return s.negatedIf(node.Not != node.Distinct, s.is(s.bind(node.X), y))
}

func (s *scope) bindIn(node *ast.InExpr) *expr {
	x := s.bind(node.X)
	if node.Select != nil {
		found, rows := s.subquery(node.Select)
		if rows == 0 {
			return s.constant(intValue(0))
		}
		values := allocate[value](s.work, rows)
		for row := range values {
			values[row] = found.at(row)
		}
		return s.in(x, values)
	}

	if len(node.List) == 0 {
		panic(declined("IN without a list"))
	}
	var values []value
	for _, item := range s.bindAll(node.List) {
		if item.constant == nil {
			panic(declined("a list that varies"))
		}
		values = append(values, *s.convertedFor(x, item).constant)
	}
	return s.in(x, values)
}

func (s *scope) bindScalarSubquery(node *ast.SubqueryExpr) *expr {
	found, rows := s.subquery(node.Select)
	switch {
	case s.isRehearsal && found.kind != nullKind:
		return s.someValueOf(found.kind)
	case rows == 0:
		return nullOf(nullKind)
	case rows == 1:
		return s.constant(found.at(0))
	default:
		panic(declined("a subquery of several rows as a value"))
	}
}

// someValueOf stands in for a subquery's value in the rehearsal, where a NULL would hide the forms around it.
func (s *scope) someValueOf(k kind) *expr {
	e := nullOf(k)
	e.constant = nil
	return e
}

func (s *scope) bindCase(node *ast.CaseExpr) *expr {
	var subject *expr
	if node.Operand != nil {
		subject = s.bind(node.Operand)
	}
	var conditions, results []*expr
	for _, branch := range node.Whens {
		condition := s.bind(branch.When)
		if subject != nil {
			condition = s.compare(ast.OpEq, subject, condition)
		}
		conditions = append(conditions, condition)
		results = append(results, s.bind(branch.Then))
	}
	if node.Else == nil {
		return s.choose(conditions, append(results, nullOf(nullKind)))
	}
	return s.choose(conditions, append(results, s.bind(node.Else)))
}

func (s *scope) bindCall(call *ast.FuncCall) *expr {
	if isAggregate(call) || isWindow(call) {
		result, found := s.computed[s.text.spelling(call)]
		if !found {
			panic(declined("an aggregate out of its place"))
		}
		return s.relation.read(result)
	}

	f, known := functions[lowerASCII(call.Name.Name)]
	isPlain := !call.Distinct && call.Filter == nil && call.OrderBy == nil
	if !known || !isPlain || len(call.Args) < f.fewest || len(call.Args) > f.most {
		panic(declined("another function"))
	}
	return f.bind(s, s.bindAll(call.Args))
}
