package weave

import (
	"fmt"
	"go/ast"
	"go/token"
	"regexp"
	"slices"
	"strings"

	"github.com/rootline/rootline/trace"
)

// A point is a change that --force can make within an expression: to drop an operand, invert a test or shift a boundary. It is made while
// the function's frame has its number, which counts from 1.
type point struct {
	node   ast.Expr
	action trace.Action
	// joiner is the && or || that a dropped operand belongs to.
	joiner token.Token
}

var (
	shifted = map[token.Token]token.Token{token.LSS: token.LEQ, token.LEQ: token.LSS, token.GTR: token.GEQ, token.GEQ: token.GTR}
	// An order has no opposite, since NaN is in neither.
	inverted = map[token.Token]token.Token{token.EQL: token.NEQ, token.NEQ: token.EQL}
	// unrepeatable matches what a second copy of an expression cannot have.
	unrepeatable = regexp.MustCompile(`\n|/[/*]|\bfunc\b`)
)

// isJoined reports whether an expression is an && or an ||, within any parentheses.
func isJoined(e ast.Expr) bool {
	b, _ := ast.Unparen(e).(*ast.BinaryExpr)
	return b != nil && (b.Op == token.LAND || b.Op == token.LOR)
}

// operands adds the points of a body whose sites are known. Comparing with the frame's number gives an untyped boolean,
// so each expression keeps its type.
func (f *function) operands(body *ast.BlockStmt) {
	// An operand of a condition may become untyped too.
	tested, joiners := map[ast.Node]bool{}, map[ast.Node]token.Token{}
	for _, s := range f.sites {
		tested[s.node] = s.kind == siteCondition
	}
	ast.PreorderStack(body, nil, func(n ast.Node, around []ast.Node) bool {
		switch n := n.(type) {
		case *ast.FuncLit, *ast.ArrayType:
			return false
		case *ast.GenDecl:
			return n.Tok == token.VAR
		case *ast.ParenExpr:
			tested[n.X], joiners[n.X] = tested[n], joiners[n]
			return true
		case *ast.UnaryExpr:
			if n.Op == token.NOT && isJoined(n.X) {
				tested[n.X] = tested[n]
				return true
			}
		case *ast.BinaryExpr:
			if isJoined(n) {
				tested[n.X], tested[n.Y], joiners[n.X], joiners[n.Y] = tested[n], tested[n], n.Op, n.Op
				return !f.isConstant(n)
			}
		}
		if e, _ := n.(ast.Expr); e != nil && !f.isConstant(e) {
			f.operand(e, tested[e], joiners[e], around)
		}
		return true
	})
}

// precedesCall reports whether an expression's statement goes on to a call or a receive. The compiler reads variables after those,
// unless they are within && or ||.
func precedesCall(e ast.Expr, around []ast.Node) (found bool) {
	for _, outer := range slices.Backward(around) {
		if _, isStatement := outer.(ast.Stmt); isStatement {
			ast.Inspect(outer, func(n ast.Node) bool {
				switch n := n.(type) {
				case *ast.CallExpr:
					found = found || n.Pos() >= e.End()
				case *ast.UnaryExpr:
					found = found || n.Pos() >= e.End() && n.Op == token.ARROW
				case *ast.BlockStmt:
					return false
				}
				return true
			})
			break
		}
	}
	return found
}

// operand wraps one expression in the code for each point that suits it. tested says that the expression is a condition or an operand of
// one, and joiner is the && or || that it belongs to, if any.
func (f *function) operand(e ast.Expr, tested bool, joiner token.Token, around []ast.Node) {
	wrap := func(action trace.Action, before, after string) {
		f.points = append(f.points, point{e, action, joiner})
		f.insert(e.Pos(), strings.ReplaceAll(before, stepMark, fmt.Sprint(len(f.points))))
		f.close(e.End(), after)
	}
	const is, isNot = "_rl.change==" + stepMark, "_rl.change!=" + stepMark
	switch joiner {
	case token.LAND:
		wrap(trace.Drop, "("+is+"||", ")")
	case token.LOR:
		wrap(trace.Drop, "("+isNot+"&&", ")")
	}
	b, _ := e.(*ast.BinaryExpr)
	if tested || b != nil && inverted[b.Op]+shifted[b.Op] != 0 {
		// Negating it keeps what is no boolean from compiling.
		wrap(trace.Invert, "(("+is+")!=!!(", "))")
	}
	if b != nil && shifted[b.Op] != 0 && !unrepeatable.MatchString(f.textOf(b)) && (tested || joiner != 0 || !precedesCall(e, around)) {
		wrap(trace.Shift, fmt.Sprintf("(%s&&%s %s %s||%s&&", is, f.textOf(b.X), shifted[b.Op], f.textOf(b.Y), isNot), ")")
	}
}

// pointTable returns the source of the function's table of points: a line, a column and the first letter of the action for each.
func (f *function) pointTable() string {
	var rows []string
	for _, p := range f.points {
		at := f.usersPosition(p.node.Pos())
		rows = append(rows, fmt.Sprintf("%d,%d,%q", at.Line, at.Column, p.action[0]))
	}
	return strings.Join(rows, ",")
}
