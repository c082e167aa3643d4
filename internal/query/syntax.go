package query

import (
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/sqlc-dev/meyer/ast"
	"github.com/sqlc-dev/meyer/lexer"
	"github.com/sqlc-dev/meyer/parser"
	"github.com/sqlc-dev/meyer/token"
)

// A queryText is a query that has been parsed.
type queryText struct {
	sql       string
	tokens    []token.Token // the last is the end of the text
	statement *ast.SelectStmt
}

func parse(w *work, sql string) *queryText {
	const bytesPerToken = 256 // with its part of the tree
	if len(sql) > MaxLength || !isPlainText(sql) {
		panic(declined("a query that is too long, or is not text"))
	}
	tokens := lexer.Lex(sql)
	if len(tokens) > maxTokens {
		panic(declined("too many tokens"))
	}
	w.charge(len(tokens) * bytesPerToken)

	parsed, err := parser.ParseStatement(sql)
	statement, isSelect := parsed.(*ast.SelectStmt)
	if err != nil || !isSelect {
		panic(declined("anything but one SELECT"))
	}
	return &queryText{sql: sql, tokens: tokens, statement: statement}
}

// isPlainText is false of text that has a NUL, at which some of SQLite's functions stop and others do not.
func isPlainText(text string) bool {
	return strings.IndexByte(text, 0) < 0 && utf8.ValidString(text)
}

// tokenAt returns the index of the first token that does not start before an offset.
func (t *queryText) tokenAt(offset int) int {
	index, _ := slices.BinarySearchFunc(t.tokens, offset, func(t token.Token, offset int) int { return t.Pos - offset })
	return index
}

// asWritten returns the name that SQLite gives an expression, which takes in any comment after it.
func (t *queryText) asWritten(node ast.Expr) string {
	next := t.tokens[t.tokenAt(node.End())]
	return strings.TrimRight(t.sql[node.Pos():next.Pos], " \t\n\v\f\r")
}

// spelling is the same for two expressions that differ only in spaces and in the case of names.
func (t *queryText) spelling(node ast.Expr) string {
	var out strings.Builder
	for _, each := range t.tokens[t.tokenAt(node.Pos()):t.tokenAt(node.End())] {
		text := each.Text(t.sql)
		switch {
		case text == "?":
			text += "@" + strconv.Itoa(each.Pos) // Each is another parameter.
		case each.Kind != token.STRING && each.Kind != token.VARIABLE:
			text = lowerASCII(text)
		}
		out.WriteString(text)
		out.WriteByte(0)
	}
	return out.String()
}

func withoutBrackets(node ast.Expr) ast.Expr {
	for {
		brackets, ok := node.(*ast.ParenExpr)
		if !ok {
			return node
		}
		node = brackets.X
	}
}

// conditionsOf returns the operands of a chain of ANDs.
func conditionsOf(node ast.Expr) []ast.Expr {
	if node == nil {
		return nil
	}
	node = withoutBrackets(node)
	if both, ok := node.(*ast.BinaryExpr); ok && both.Op == ast.OpAnd {
		return append(conditionsOf(both.X), conditionsOf(both.Y)...)
	}
	return []ast.Expr{node}
}

// callsIn returns the outermost calls that pass a test. Those of a subquery are its own.
func callsIn(nodes []ast.Expr, test func(*ast.FuncCall) bool) []*ast.FuncCall {
	var found []*ast.FuncCall
	for _, root := range nodes {
		ast.Walk(root, func(node ast.Node) bool {
			if call, ok := node.(*ast.FuncCall); ok && test(call) {
				found = append(found, call)
				return false
			}
			_, isSubquery := node.(*ast.SelectStmt)
			return !isSubquery
		})
	}
	return found
}

// sameName ignores case as SQLite does, in ASCII only.
func sameName(a, b string) bool {
	if len(a) != len(b) {
		return false
	}
	for i := range len(a) {
		if lowerByte(a[i]) != lowerByte(b[i]) {
			return false
		}
	}
	return true
}

func lowerByte(c byte) byte {
	if 'A' <= c && c <= 'Z' {
		return c + 'a' - 'A'
	}
	return c
}

func upperByte(c byte) byte {
	if 'a' <= c && c <= 'z' {
		return c - 'a' + 'A'
	}
	return c
}

func lowerASCII(text string) string { return mapBytes(text, lowerByte) }

func mapBytes(text string, change func(byte) byte) string {
	changed := []byte(text)
	for i, c := range changed {
		changed[i] = change(c)
	}
	return string(changed)
}
