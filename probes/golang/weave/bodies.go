package weave

import (
	"go/ast"
	"go/types"
	"slices"
)

// What the weaver can tell of a function's body from its syntax alone.

// mayWrite reports whether a body might change what its arguments lead to: it has a call or a range, or assigns to more than a plain
// name.
func mayWrite(body *ast.BlockStmt) bool {
	reaches := func(e ast.Expr) bool {
		_, plain := e.(*ast.Ident)
		return e != nil && !plain
	}
	for n := range ast.Preorder(body) {
		switch n := n.(type) {
		case *ast.CallExpr, *ast.RangeStmt:
			return true
		case *ast.IncDecStmt:
			if reaches(n.X) {
				return true
			}
		case *ast.AssignStmt:
			if slices.ContainsFunc(n.Lhs, reaches) {
				return true
			}
		}
	}
	return false
}

// reassignedPointers returns the pointer parameters that the function assigns to. Keeping the first value of such a parameter would keep
// alive all of a list that the function walks.
func reassignedPointers(params *ast.FieldList, body *ast.BlockStmt) map[string]bool {
	moving := map[string]bool{}
	for _, field := range params.List {
		if _, isPointer := field.Type.(*ast.StarExpr); isPointer {
			for _, name := range field.Names {
				moving[name.Name] = assigns(body, name.Name)
			}
		}
	}
	return moving
}

// assigns reports whether a body has an assignment to a name.
func assigns(body *ast.BlockStmt, name string) bool {
	for n := range ast.Preorder(body) {
		assignment, _ := n.(*ast.AssignStmt)
		for i := 0; assignment != nil && i < len(assignment.Lhs); i++ {
			if target, _ := assignment.Lhs[i].(*ast.Ident); target != nil && target.Name == name {
				return true
			}
		}
	}
	return false
}

// namesAny reports whether a body mentions any of some identifiers.
func namesAny(body *ast.BlockStmt, names map[string]bool) bool {
	for n := range ast.Preorder(body) {
		if name, _ := n.(*ast.Ident); name != nil && names[name.Name] {
			return true
		}
	}
	return false
}

// hasBareReturn reports whether a body, outside its closures, has a return with no values.
func hasBareReturn(body *ast.BlockStmt) (found bool) {
	ast.Inspect(body, func(n ast.Node) bool {
		_, nested := n.(*ast.FuncLit)
		statement, _ := n.(*ast.ReturnStmt)
		found = found || statement != nil && statement.Results == nil
		return !nested
	})
	return found
}

// mayTerminate reports whether a statement may be a terminating statement, which the language lets end a function with results. It
// overlooks breaks.
func mayTerminate(statement ast.Stmt) bool {
	switch s := statement.(type) {
	case *ast.ReturnStmt, *ast.BranchStmt:
		return true
	case *ast.ExprStmt:
		call, _ := ast.Unparen(s.X).(*ast.CallExpr)
		return call != nil && types.ExprString(ast.Unparen(call.Fun)) == "panic"
	case *ast.LabeledStmt:
		return mayTerminate(s.Stmt)
	case *ast.BlockStmt:
		return endsList(s.List)
	case *ast.IfStmt:
		return mayTerminate(s.Body) && mayTerminate(s.Else)
	case *ast.ForStmt:
		return s.Cond == nil
	case *ast.SwitchStmt:
		return endsEachClause(s.Body)
	case *ast.TypeSwitchStmt:
		return endsEachClause(s.Body)
	case *ast.SelectStmt:
		return !slices.ContainsFunc(s.Body.List, func(c ast.Stmt) bool { return !endsList(c.(*ast.CommClause).Body) })
	}
	return false
}

// endsList reports whether the last statement of a list that is not empty may be a terminating statement.
func endsList(list []ast.Stmt) bool {
	for _, statement := range slices.Backward(list) {
		if _, empty := statement.(*ast.EmptyStmt); !empty {
			return mayTerminate(statement)
		}
	}
	return false
}

// endsEachClause reports whether a switch has a default, and each of its clauses may end in a terminating statement.
func endsEachClause(body *ast.BlockStmt) (hasDefault bool) {
	for _, clause := range body.List {
		c := clause.(*ast.CaseClause)
		hasDefault = hasDefault || c.List == nil
		if !endsList(c.Body) {
			return false
		}
	}
	return hasDefault
}
