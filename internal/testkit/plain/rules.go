package main

import (
	"go/ast"
	"go/token"
	"slices"
)

const (
	busyHeader   = "move this statement out of the header, which holds only what its condition tests"
	needlessElse = "drop this else: the branch before it leaves"
)

// A fault is a place that breaks a rule.
type fault struct {
	at     token.Pos
	advice string
}

func check(file *ast.File) []fault {
	var faults []fault
	ast.Inspect(file, func(node ast.Node) bool {
		switch s := node.(type) {
		case *ast.IfStmt:
			if s.Init != nil && !servesCondition(s.Init, s.Cond) {
				faults = append(faults, fault{at: s.Init.Pos(), advice: busyHeader})
			}
			if s.Else != nil && leaves(s.Body) {
				faults = append(faults, fault{at: s.Else.Pos(), advice: needlessElse})
			}
		case *ast.SwitchStmt:
			if s.Init != nil && !declares(s.Init) {
				faults = append(faults, fault{at: s.Init.Pos(), advice: busyHeader})
			}
		}
		return true
	})
	return faults
}

// declares reports whether a statement is a short variable declaration.
func declares(statement ast.Stmt) bool {
	assignment, ok := statement.(*ast.AssignStmt)
	return ok && assignment.Tok == token.DEFINE
}

// servesCondition reports whether a statement only gives the condition something to
// test: it declares variables, or sets err, and nothing else outlives it.
func servesCondition(statement ast.Stmt, condition ast.Expr) bool {
	assignment, ok := statement.(*ast.AssignStmt)
	if !ok {
		return false
	}
	var names []string
	for _, target := range assignment.Lhs {
		name, ok := target.(*ast.Ident)
		if !ok {
			return false
		}
		if !declares(assignment) && name.Name != "err" && name.Name != "_" {
			return false
		}
		names = append(names, name.Name)
	}
	for node := range ast.Preorder(condition) {
		if name, ok := node.(*ast.Ident); ok && slices.Contains(names, name.Name) {
			return true
		}
	}
	return false
}

// leaves reports whether a block ends in return, break, continue or goto.
func leaves(block *ast.BlockStmt) bool {
	if len(block.List) == 0 {
		return false
	}
	switch block.List[len(block.List)-1].(type) {
	case *ast.ReturnStmt, *ast.BranchStmt:
		return true
	}
	return false
}
