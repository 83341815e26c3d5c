package weave

import (
	"go/ast"
	"go/token"
	"regexp"
	"strings"
)

// bookkeeping matches what -cover adds to a block, and what a hook does.
var bookkeeping = regexp.MustCompile(`^(goCover_|_cover_atomic_\.|(defer )?[\w.]*\brl[A-Z])`)

// site adds a site for a node. It inserts text whose stepMark is later replaced by the code that reports the site.
func (f *function) site(n ast.Node, kind int, at token.Pos, text string) {
	text = strings.Replace(text, stepMark, f.zoom.step(n, at)+stepMark, 1)
	f.sites = append(f.sites, site{f.usersPosition(n.Pos()), n, kind, f.insert(at, text)})
}

// before adds a site that cannot be forced, as a statement of its own at a position.
func (f *function) before(n ast.Node, at token.Pos) { f.site(n, sitePlain, at, "_="+stepMark+";") }

// statements adds the sites of each statement in a list.
func (f *function) statements(list []ast.Stmt) {
	for _, statement := range list {
		f.statement(statement, statement.Pos())
	}
}

// statement adds the sites of a statement and of those within it. start is the position before any labels, since a label must stay with
// its loop for a break or a continue.
func (f *function) statement(statement ast.Stmt, start token.Pos) {
	switch s := statement.(type) {
	case *ast.LabeledStmt:
		f.statement(s.Stmt, start)
	case *ast.BlockStmt:
		f.statements(s.List)
	case *ast.EmptyStmt:
	case *ast.IfStmt:
		if s.Init != nil || f.isConstant(s.Cond) {
			f.before(s, start)
		}
		f.branches(s)
	case *ast.ForStmt:
		// The compiler knows a benchmark's loop by its bare condition.
		bare := s.Cond == nil || strings.HasSuffix(f.textOf(s.Cond), ".Loop()")
		if s.Init != nil || bare {
			f.before(s, start)
		}
		if !bare {
			f.condition(s.Cond)
			f.loops[s.Cond] = true
		} else {
			f.zoom.reportIterations(s, s.Body)
		}
		f.statements(s.Body.List)
	case *ast.RangeStmt:
		f.before(s, start)
		f.zoom.reportIterations(s, s.Body)
		f.statements(s.Body.List)
	case *ast.SwitchStmt:
		f.before(s, start)
		f.clauses(s.Body, s.Tag == nil)
	case *ast.TypeSwitchStmt:
		f.before(s, start)
		f.clauses(s.Body, false)
	case *ast.SelectStmt:
		f.before(s, start)
		f.clauses(s.Body, false)
	case *ast.DeclStmt:
		if group := s.Decl.(*ast.GenDecl); group.Tok == token.VAR && len(group.Specs) > 0 && group.Specs[0].(*ast.ValueSpec).Values != nil {
			f.before(s, start)
		}
		f.zoom.after(s)
	default:
		f.simple(s, start)
	}
}

// simple adds the site of a simple statement, which --force can skip unless later code needs the statement.
func (f *function) simple(s ast.Stmt, start token.Pos) {
	assignment, _ := s.(*ast.AssignStmt)
	branch, _ := s.(*ast.BranchStmt)
	switch {
	case bookkeeping.Match(f.text[f.offset(s.Pos()):f.offset(s.End())]):
		return
	case assignment != nil && assignment.Tok == token.DEFINE, branch != nil && branch.Tok == token.FALLTHROUGH:
		f.before(s, start)
	default:
		f.site(s, siteStatement, s.Pos(), "if "+stepMark+"{")
		f.insert(s.End(), "}")
	}
	f.zoom.after(s)
}

// branches adds the sites of an if statement: its condition, its body and each else.
func (f *function) branches(s *ast.IfStmt) {
	f.condition(s.Cond)
	f.statements(s.Body.List)
	switch other := s.Else.(type) {
	case *ast.IfStmt:
		f.branches(other)
	case *ast.BlockStmt:
		f.statements(other.List)
	}
}

// clauses adds the sites of each clause of a switch or a select. areConditions says that the switch has no tag, so its cases are
// conditions.
func (f *function) clauses(body *ast.BlockStmt, areConditions bool) {
	for _, clause := range body.List {
		switch c := clause.(type) {
		case *ast.CaseClause:
			for i := 0; areConditions && i < len(c.List); i++ {
				f.condition(c.List[i])
			}
			if !areConditions || c.List == nil {
				f.before(c, c.Colon+1)
			}
			f.statements(c.Body)
		case *ast.CommClause:
			f.before(c, c.Colon+1)
			f.statements(c.Body)
		}
	}
}

// condition adds the site of a condition, which --force can decide. Comparing the condition gives a plain boolean, whatever its own type
// is.
func (f *function) condition(e ast.Expr) {
	if !f.isConstant(e) {
		f.site(e, siteCondition, e.Pos(), "_rl.is("+stepMark+",!!(")
		f.insert(e.End(), ")==(0==0))")
	}
}

// isConstant reports whether the compiler may drop code by a condition. Such a condition gets no site, since the dropped code may not
// link.
func (f *function) isConstant(e ast.Expr) bool {
	switch e := e.(type) {
	case *ast.Ident:
		return f.constants[e.Name] || e.Name == "true" || e.Name == "false"
	case *ast.UnaryExpr:
		return f.isConstant(e.X)
	case *ast.BinaryExpr:
		return e.Op == token.LAND && f.isConstant(e.X)
	}
	return false
}
