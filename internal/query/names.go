package query

import (
	"fmt"
	"slices"

	"github.com/sqlc-dev/meyer/ast"
)

// An output is a column of a SELECT's result.
type output struct {
	name    string
	node    ast.Expr
	isAlias bool // Other clauses can refer to it by its name.
}

// fieldOf returns the field that an expression names, or nil.
func (s *scope) fieldOf(node ast.Expr) *field {
	node = withoutBrackets(node)
	if f, found := s.named[node]; found {
		return f
	}
	switch node := node.(type) {
	case *ast.Ident:
		return s.findField(func(f *field) bool { return !f.isMerged && sameName(f.name, node.Name) })
	case *ast.QualifiedRef:
		if len(node.Parts) != 2 {
			return nil
		}
		table, name := node.Parts[0].Name, node.Parts[1].Name
		return s.findField(func(f *field) bool { return sameName(f.name, name) && sameName(f.table, table) })
	default:
		return nil
	}
}

func (s *scope) findField(matches func(*field) bool) *field {
	s.checkTime()
	first := slices.IndexFunc(s.fields, matches)
	if first < 0 {
		return nil
	}
	if slices.ContainsFunc(s.fields[first+1:], matches) {
		panic(declined("an ambiguous name"))
	}
	return s.fields[first]
}

// nameFor returns a name that means one field, whatever others there are.
func (s *scope) nameFor(f *field) ast.Expr {
	const size = 2 * mapEntrySize
	s.charge(size)
	name := &ast.Ident{Name: f.name}
	s.named[name] = f
	return name
}

// aliased returns the first output that a name refers to, or nil.
func (s *scope) aliased(node ast.Expr) ast.Expr {
	name, ok := withoutBrackets(node).(*ast.Ident)
	if !ok || s.hidesAliases {
		return nil
	}
	for _, each := range s.outputs {
		if each.isAlias && sameName(each.name, name.Name) {
			return each.node
		}
	}
	return nil
}

func (s *scope) bindName(node ast.Expr) *expr {
	if f := s.fieldOf(node); f != nil {
		s.sourcesRead |= 1 << f.source
		if s.grouped != nil {
			s.checkSameInGroups(f)
		}
		return s.relation.read(f)
	}

	name, isPlain := node.(*ast.Ident)
	if !isPlain || s.isInExpression {
		panic(declined("a name that may be an outer query's"))
	}
	if aliased := s.aliased(node); aliased != nil {
		return s.bindOutput(aliased)
	}
	isTrue := sameName(name.Raw, "true")
	if !isTrue && !sameName(name.Raw, "false") {
		panic(declined("a name that is not a column"))
	}
	return s.literal(intValue(bit(isTrue)))
}

func (s *scope) bindOutput(node ast.Expr) *expr {
	before := s.hidesAliases
	s.hidesAliases = true
	defer func() { s.hidesAliases = before }()
	return s.bind(node)
}

// identify returns the same text for two expressions only if they have the same values.
func (s *scope) identify(node ast.Expr) string {
	if f := s.fieldOf(node); f != nil {
		return fmt.Sprintf("field %p", f)
	}
	return s.text.spelling(withoutBrackets(node))
}

// nameOutputs expands the stars, and names the columns as SQLite does for a query, or else for a subquery.
func (s *scope) nameOutputs(columns []*ast.ResultColumn, isOutermost bool) {
	const maxOutputs = 2000
	for _, c := range columns {
		star, isStar := c.Expr.(*ast.Star)
		switch {
		case isStar:
			s.expand(star)
		case c.Alias != nil:
			s.outputs = append(s.outputs, output{name: c.Alias.Name, node: c.Expr, isAlias: true})
		default:
			s.outputs = append(s.outputs, output{name: s.defaultName(c.Expr, isOutermost), node: c.Expr})
		}
		if len(s.outputs) > maxOutputs {
			panic(declined("too many columns"))
		}
	}
	for _, each := range s.outputs {
		if isSpecialName(each.name) && (each.isAlias || !isOutermost) {
			panic(declined("a column with a name that SQLite gives a meaning"))
		}
	}
}

func isSpecialName(name string) bool {
	special := []string{"rowid", "oid", "_rowid_", "true", "false"}
	return slices.ContainsFunc(special, func(other string) bool { return sameName(name, other) })
}

func (s *scope) expand(star *ast.Star) {
	before := len(s.outputs)
	for _, f := range s.fields {
		if star.Table == nil && !f.isMerged || star.Table != nil && sameName(star.Table.Name, f.table) {
			s.outputs = append(s.outputs, output{name: f.name, node: s.nameFor(f), isAlias: true})
		}
	}
	if len(s.outputs) == before {
		panic(declined("a star that stands for nothing"))
	}
}

func (s *scope) defaultName(node ast.Expr, isOutermost bool) string {
	f := s.fieldOf(node)
	if f == nil {
		return s.text.asWritten(node)
	}
	if isOutermost {
		return f.name
	}
	if qualified, ok := withoutBrackets(node).(*ast.QualifiedRef); ok {
		return qualified.Parts[1].Name
	}
	return withoutBrackets(node).(*ast.Ident).Name
}

// termOf returns what a term of GROUP BY or ORDER BY stands for, which may be an output's position or its alias.
// An alias hides a column of the same name only in ORDER BY.
func (s *scope) termOf(node ast.Expr, prefersAlias bool) ast.Expr {
	if number, ok := withoutBrackets(node).(*ast.Literal); ok && number.Kind == ast.LitInteger {
		position := parseNumber(number.Value).integer
		if position < 1 || position > int64(len(s.outputs)) {
			panic(declined("a position outside the result"))
		}
		return s.outputs[position-1].node
	}
	if aliased := s.aliased(node); aliased != nil && (prefersAlias || s.fieldOf(node) == nil) {
		return aliased
	}
	return node
}

// bindTerm binds what termOf has returned. It declines a constant, since SQLite takes some of those for positions.
func (s *scope) bindTerm(node ast.Expr) *expr {
	isOutput := slices.ContainsFunc(s.outputs, func(each output) bool { return each.node == node })
	if isOutput {
		return s.bindOutput(node)
	}
	e := s.bind(node)
	if e.constant != nil {
		panic(declined("a constant to group or sort by"))
	}
	return e
}
