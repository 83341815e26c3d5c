package weave

import (
	"fmt"
	"go/ast"
	"go/token"
	"regexp"
	"strings"

	"github.com/rootline/rootline/probes/batch"
)

// The flags of a function.
const (
	// isOwn marks a function that is recorded unless --exclude says otherwise.
	isOwn = 1 << iota
	// writes marks a function that might change what its arguments lead to.
	writes
	// mayFail marks a function with a result that might be an error.
	mayFail
	// isZoomed marks a function that reports its lines and locals.
	isZoomed
)

// The kinds of site.
const (
	sitePlain = iota
	siteStatement
	siteCondition
)

// maxSites bounds the table of a function's edges, which grows with the square of the number of sites.
const maxSites = 1024

// A weaver adds calls to the probe to the functions of one package.
type weaver struct {
	pkg, symbol string
	flags       int
	// zoomed has the names of the zoomed functions, and declaration is the declaration that is being woven.
	zoomed      []string
	declaration ast.Decl
	// constants has the names of the package's constants, and bodiless the names of its functions that have no body in Go.
	constants, bodiless map[string]bool
	// inlinable has the positions of inlinable functions. It is nil unless those are to be left alone.
	inlinable map[string]bool
	// table has a _rlDeclared for each function.
	table strings.Builder
	count int
	// woven, if set, is called with each function that has been woven.
	woven func(*function)
}

// A function is the state of weaving one function.
type function struct {
	*weaver
	*source
	sites  []site
	points []point
	// loops has the conditions of the function's loops.
	loops map[ast.Node]bool
	flags int
	zoom  *zoom
}

// A site is a statement or a condition that reports to the probe. A call's path is made of the edges between sites.
type site struct {
	token.Position
	node ast.Node
	kind int
	// edit is the index of the edit in which stepMark stands for the code that reports this site.
	edit int
}

const stepMark = "\x00"

// cgoWrapper matches the start of the function that cgo puts around a call into C.
var cgoWrapper = regexp.MustCompile(`^(var )?_cgo`)

// noteDeclarations collects the names of a file's constants, and of its functions that have no body.
func (w *weaver) noteDeclarations(s *source) {
	for _, declaration := range s.tree.Decls {
		if f, _ := declaration.(*ast.FuncDecl); f != nil && f.Body == nil {
			w.bodiless[f.Name.Name] = true
		}
		if group, _ := declaration.(*ast.GenDecl); group != nil && group.Tok == token.CONST {
			for _, spec := range group.Specs {
				for _, name := range spec.(*ast.ValueSpec).Names {
					w.constants[name.Name] = true
				}
			}
		}
	}
}

// weave adds calls to the probe to the functions of one file, as edits to s.
func (w *weaver) weave(s *source) {
	for _, w.declaration = range s.tree.Decls {
		w.weaveDeclaration(s)
	}
}

// weaveDeclaration weaves each function and closure within w.declaration, except those that must stay as they are.
func (w *weaver) weaveDeclaration(s *source) {
	ast.Inspect(w.declaration, func(n ast.Node) bool {
		switch n := n.(type) {
		case *ast.FuncDecl:
			// These run where the stack must not grow, or where the program's memory is not what it seems.
			if n.Body == nil || n.Name.Name == "_" || hasDirective(n.Doc, "nosplit", "norace", "cgo_unsafe_args", "uintptrkeepalive") ||
				w.staysInlinable(s, n) {
				return false
			}
			w.weaveFunction(s, n, n.Recv, n.Type, n.Body)
		case *ast.FuncLit:
			if w.staysInlinable(s, n) {
				return false
			}
			if len(n.Body.List) == 0 || !cgoWrapper.MatchString(s.textOf(n.Body.List[0])) {
				w.weaveFunction(s, n, nil, n.Type, n.Body)
			}
		}
		return true
	})
}

// weaveFunction adds the edits that make one function report its calls, its path and, if zoomed, its steps. It also adds the function's
// row to the package's table.
func (w *weaver) weaveFunction(s *source, whole ast.Node, receiver *ast.FieldList, t *ast.FuncType, body *ast.BlockStmt) {
	if t.Results != nil && len(t.Results.List) > 0 && t.Results.List[0].Names == nil && hasBareReturn(body) {
		// Names for its results would make that compile.
		return
	}
	f := &function{weaver: w, source: s, flags: w.flags, loops: map[ast.Node]bool{}, sites: []site{{Position: token.Position{Line: -1}}}}
	params, results := s.signature(receiver, t)
	if w.inlinable == nil {
		// The arguments escape through this, which a test that counts allocations might notice.
		s.insert(body.Lbrace+1, handlerCode(t.Params, params))
	}
	params, recorded := params[:min(len(params), batch.CallParameters)], results[:min(len(results), batch.CallParameters)]
	s.insert(body.Lbrace+1, f.prologue(params, recorded, reassignedPointers(t.Params, body)))
	f.zoom = w.zoomOn(s, whole, body)
	if f.zoom != nil {
		f.flags |= isZoomed
		f.zoom.begin(body)
	}
	// Steps would bring back code that the compiler drops, which may not link.
	if !namesAny(body, w.bodiless) {
		f.statements(body.List)
		f.operands(body)
	}
	if results != nil && mayTerminate(body) {
		// Any return may be skipped. A function that lacks its last one must still fail to compile.
		s.insert(body.Rbrace, ";return")
	}
	if len(f.sites) > maxSites {
		f.dropSites()
	}
	if mayWrite(body) {
		f.flags |= writes
	}
	if f.mayFail(t.Results) {
		f.flags |= mayFail
	}

	var sites []string
	for i, site := range f.sites {
		sites = append(sites, fmt.Sprintf("%d,%d,%d", site.Line, site.Column, site.kind))
		if i > 0 {
			step := fmt.Sprintf("_rl.at(%d,%d)||_rlAt(_rl,%d)", i, i*len(f.sites), i)
			s.edits[site.edit].text = strings.Replace(s.edits[site.edit].text, stepMark, step, 1)
		}
	}
	fmt.Fprintf(&w.table, "\t{nil, %q, %q, %d, %d, %d, %d, %d, []int32{%s}, []int32{%s}},\n", w.pkg, shownNames(params, recorded),
		s.positions.Position(whole.Pos()).Line, s.positions.Position(whole.End()).Line,
		len(params), len(recorded), f.flags, strings.Join(sites, ","), f.pointTable())
	w.count++
	if w.woven != nil {
		w.woven(f)
	}
}

// prologue returns the code that begins a woven function. It copies the arguments, since taking their addresses would move those that a
// closure uses to the heap. The copies of the dropped parameters are released once the call has been reported.
func (f *function) prologue(params, results []string, dropped map[string]bool) string {
	var code, drops strings.Builder
	var variables []string
	for i, name := range params {
		fmt.Fprintf(&code, "_rla%d:=%s;", i, name)
		variables = append(variables, fmt.Sprintf("&_rla%d", i))
		if dropped[name] {
			fmt.Fprintf(&drops, "_rlv[%d]=_rlNone;", i)
		}
	}
	for _, name := range results {
		variables = append(variables, "&"+name)
	}
	fmt.Fprintf(&code, "_rlv:=[...]_rlAny{%s};_rl:=_rlEnter(&_rlTable[%d],_rlv[:]);defer _rlLeave(_rl,_rlv[:]);",
		strings.Join(variables, ","), f.count)
	return code.String() + drops.String()
}

// shownNames lists the parameters and results for the collector. An unnamed parameter gets the name that the debug information gives it.
func shownNames(params, results []string) string {
	var names []string
	for i, name := range params {
		if strings.HasPrefix(name, generatedPrefix) {
			name = fmt.Sprint("_", i)
		}
		names = append(names, name)
	}
	names = append(names, batch.BeforeResults)
	for _, name := range results {
		if strings.HasPrefix(name, generatedPrefix) {
			name = batch.Unnamed
		}
		names = append(names, name)
	}
	return strings.Join(names, " ")
}

// mayFail reports whether a result might signal a failure: its type is written as error, or is a pointer.
func (f *function) mayFail(results *ast.FieldList) bool {
	for i := 0; results != nil && i < len(results.List); i++ {
		switch t := results.List[i].Type.(type) {
		case *ast.StarExpr:
			return true
		case *ast.Ident:
			if t.Name == "error" {
				return true
			}
		}
	}
	return false
}

// dropSites replaces the code that reports each site with a constant, so that the function's calls are recorded without a path.
func (f *function) dropSites() {
	for _, site := range f.sites[1:] {
		f.edits[site.edit].text = strings.Replace(f.edits[site.edit].text, stepMark, "0==0", 1)
	}
	f.sites = f.sites[:1]
}
