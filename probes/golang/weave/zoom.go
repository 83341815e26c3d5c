package weave

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"regexp"
	"slices"
	"strings"

	"github.com/rootline/rootline/probes"
	"github.com/rootline/rootline/symbolize/gobin"
)

// Zoomed begins a harmless flag of the compiler's that ends with a function's name. As a flag, it is in the cache's key.
const Zoomed = "-env=ROOTLINE_ZOOM="

// The compiler numbers the functions that are named init.
var numberedInit = regexp.MustCompile(`\binit\.\d+$`)

// Zooms reports whether a name is that of a declaration in some package, or else that of a closure within it.
func Zooms(name, pkg string, declaration ast.Decl) (itself, closures bool) {
	own := gobin.Name{Package: pkg, Local: "init"}
	f, isFunction := declaration.(*ast.FuncDecl)
	if isFunction {
		own.Local = f.Name.Name
		if f.Recv != nil && len(f.Recv.List) > 0 {
			receiver, _, _ := strings.Cut(types.ExprString(f.Recv.List[0].Type), "[")
			own.Local = receiver + "." + own.Local
		}
	}
	owner, closure := gobin.Name{Local: name}.Owner()
	named := probes.IsNamed(own.String(), own.Short(), numberedInit.ReplaceAllString(owner.Local, "init"))
	return named && closure == "" && isFunction, named && closure != ""
}

// A zoom adds the code by which one function reports each line, and its locals after each. A nil zoom adds nothing. The probe is given
// the address of a local, since copying the local would be a read that the race detector sees.
type zoom struct {
	*source
	locals   []local
	lastUses []token.Pos
	// binding has the sites that are reached once their own line has set variables.
	binding map[ast.Node]bool
}

// zoomOn returns the zoom for a function within the declaration that is being woven, or nil if the function is not zoomed. The collector
// tells one closure from another, since only the compiler knows their numbers.
func (w *weaver) zoomOn(s *source, whole ast.Node, body *ast.BlockStmt) *zoom {
	if !w.isZoomed(whole) {
		return nil
	}
	z := &zoom{source: s, locals: localsOf(w.declaration), binding: map[ast.Node]bool{}}
	for _, l := range z.locals {
		z.lastUses = append(z.lastUses, l.lastUse(body))
	}
	for n := range ast.Preorder(body) {
		switch n := n.(type) {
		case *ast.ForStmt:
			z.binding[n.Cond] = n.Post != nil
		case *ast.IfStmt:
			z.binding[n.Cond] = n.Init != nil
		case *ast.CommClause:
			z.binding[n] = true
		case *ast.TypeSwitchStmt:
			for _, clause := range n.Body.List {
				z.binding[clause] = true
			}
		}
	}
	return z
}

// isZoomed reports whether --zoom names a function, which is the declaration being woven or a closure within it.
func (w *weaver) isZoomed(function ast.Node) bool {
	return slices.ContainsFunc(w.zoomed, func(name string) bool {
		itself, closures := Zooms(name, w.symbol, w.declaration)
		if function == w.declaration {
			return itself
		}
		return closures
	})
}

// watchTerms returns code that reports each visible variable that a node or what follows it uses. The code is a run of terms that are
// false, each with its "||".
func (z *zoom) watchTerms(n ast.Node, at token.Pos) string {
	var code strings.Builder
	for i, l := range z.locals {
		hides := func(inner local) bool { return inner.name == l.name && inner.isVisible(n, at) }
		if l.isVariable && z.lastUses[i] >= n.Pos() && l.isVisible(n, at) && !slices.ContainsFunc(z.locals[i+1:], hides) {
			fmt.Fprintf(&code, "_rlWatch(_rl,%d,%q,&%s)||", i, l.name, l.name)
		}
	}
	return code.String()
}

// line returns a term that reports a node's line as a step. The term is false, and ends in "||".
func (z *zoom) line(n ast.Node) string {
	return fmt.Sprintf("_rlStep(_rl,%d)||", z.positions.Position(n.Pos()).Line)
}

// step returns the terms that report a site's line and the locals there. They go before the code that reports the site itself.
func (z *zoom) step(n ast.Node, at token.Pos) string {
	switch {
	case z == nil:
		return ""
	case z.binding[n]:
		return z.line(n) + z.watchTerms(n, at)
	}
	return z.watchTerms(n, at) + z.line(n)
}

// asStatement wraps a run of terms that end in "||" as a statement.
func asStatement(terms string) string { return ";_=" + terms + "0==0;" }

// begin inserts code that reports the variables at the start of the body, with which later values are compared.
func (z *zoom) begin(body *ast.BlockStmt) {
	z.insert(body.Lbrace+1, asStatement(z.watchTerms(body, body.Lbrace)))
}

// reportIterations inserts code with which a loop that lacks a condition reports its own line and the locals at each iteration.
func (z *zoom) reportIterations(loop ast.Stmt, body *ast.BlockStmt) {
	if z != nil {
		z.insert(body.Lbrace+1, asStatement(z.line(loop)+z.watchTerms(loop, body.Lbrace)))
	}
}

// after inserts code after a statement that reports what it has changed, while that is in scope. A declaration may have had no site, so
// it reports its line too.
func (z *zoom) after(statement ast.Stmt) {
	if z == nil {
		return
	}
	switch statement.(type) {
	case *ast.ReturnStmt, *ast.BranchStmt:
	case *ast.DeclStmt:
		z.insert(statement.End(), asStatement(z.line(statement)+z.watchTerms(statement, statement.End())))
	default:
		z.insert(statement.End(), asStatement(z.watchTerms(statement, statement.End())))
	}
}
