package weave

import (
	"go/ast"
	"go/token"
	"slices"
	"strings"
)

// A local is a name that a function declares, or that an enclosing function does.
type local struct {
	name string
	// The name can be used within scope, from the position from on.
	scope ast.Node
	from  token.Pos
	// isVariable is false for a constant or a type, which only shadows a variable.
	isVariable bool
}

// localsOf returns the names that are declared within a declaration. Of two with one name, the outer comes first.
func localsOf(declaration ast.Node) (locals []local) {
	add := func(e ast.Expr, scope ast.Node, from token.Pos, isVariable bool) {
		name, _ := e.(*ast.Ident)
		if name != nil && scope != nil && name.Name != "_" && !strings.HasPrefix(name.Name, generatedPrefix) &&
			!slices.ContainsFunc(locals, func(l local) bool { return l.name == name.Name && l.scope == scope }) {
			locals = append(locals, local{name.Name, scope, from, isVariable})
		}
	}
	addFields := func(body *ast.BlockStmt, lists ...*ast.FieldList) {
		for _, list := range lists {
			for i := 0; list != nil && i < len(list.List); i++ {
				for _, name := range list.List[i].Names {
					add(name, body, body.Lbrace, true)
				}
			}
		}
	}
	ast.PreorderStack(declaration, nil, func(n ast.Node, above []ast.Node) bool {
		switch n := n.(type) {
		case *ast.FuncDecl:
			addFields(n.Body, n.Recv, n.Type.Params, n.Type.Results)
		case *ast.FuncLit:
			addFields(n.Body, n.Type.Params, n.Type.Results)
		case *ast.AssignStmt:
			for i := 0; n.Tok == token.DEFINE && i < len(n.Lhs); i++ {
				add(n.Lhs[i], innermostScope(above), n.End(), true)
			}
		case *ast.RangeStmt:
			if n.Tok == token.DEFINE {
				add(n.Key, n, n.Body.Lbrace, true)
				add(n.Value, n, n.Body.Lbrace, true)
			}
		case *ast.ValueSpec:
			for _, name := range n.Names {
				add(name, innermostScope(above), n.End(), above[len(above)-1].(*ast.GenDecl).Tok == token.VAR)
			}
		case *ast.TypeSpec:
			add(n.Name, innermostScope(above), n.Pos(), false)
		}
		return true
	})
	return locals
}

// innermostScope returns the nearest of a node's ancestors that opens a scope, or nil.
func innermostScope(above []ast.Node) ast.Node {
	for _, n := range slices.Backward(above) {
		switch n.(type) {
		case *ast.BlockStmt, *ast.IfStmt, *ast.ForStmt, *ast.SwitchStmt, *ast.TypeSwitchStmt, *ast.CaseClause, *ast.CommClause:
			return n
		}
	}
	return nil
}

// contains reports whether one node's source lies within another's.
func contains(outer, inner ast.Node) bool {
	return outer.Pos() <= inner.Pos() && inner.End() <= outer.End()
}

// isVisible reports whether the name is in scope at a position in or beside a node.
func (l local) isVisible(n ast.Node, at token.Pos) bool { return l.from <= at && contains(l.scope, n) }

// lastUse returns the last position at which a function's body may need the variable, or none. Reading it later would keep its value
// alive.
func (l local) lastUse(body *ast.BlockStmt) (last token.Pos) {
	ast.PreorderStack(body, nil, func(n ast.Node, above []ast.Node) bool {
		if name, _ := n.(*ast.Ident); name == nil || name.Name != l.name || !contains(l.scope, n) {
			return true
		}
		if selector, _ := above[len(above)-1].(*ast.SelectorExpr); selector != nil && selector.Sel == n {
			return true
		}
		last = max(last, n.Pos())
		for _, outer := range above {
			switch outer := outer.(type) {
			case *ast.ForStmt:
				if l.from <= outer.Body.Lbrace {
					last = max(last, outer.Body.Rbrace)
				}
			case *ast.RangeStmt:
				if l.from < outer.Pos() {
					last = max(last, outer.Body.Rbrace)
				}
			case *ast.FuncLit:
				last = body.Rbrace
			}
		}
		return true
	})
	return last
}
