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
	// isOwn marks one that is recorded unless --exclude says otherwise.
	isOwn = 1 << iota
	// writes marks one that might change what its arguments lead to.
	writes
	// mayFail marks one with a result that might be an error.
	mayFail
	// isZoomed marks one that reports its lines and locals.
	isZoomed
)

// The kinds of site.
const (
	sitePlain = iota
	siteStatement
	siteCondition
)

const (
	// mostVariables bounds a function's recorded arguments, and its results.
	mostVariables = 32
	// mostSites bounds the table of a function's edges, which grows with the square.
	mostSites = 1024
)

// A weaver has the functions of one package tell the probe what they do.
type weaver struct {
	pkg, symbol string
	flags       int
	// zoomed has the names of such functions, and declaration is the one that is being woven.
	zoomed      []string
	declaration ast.Decl
	// constants has the names of the package's, and bodiless those of its functions that are defined elsewhere, or nowhere.
	constants, bodiless map[string]bool
	// inlinable is nil unless such functions are to be left alone.
	inlinable map[string]bool
	// table has a _rlDeclared for each function.
	table strings.Builder
	count int
	// woven, if set, is told of each function.
	woven func(*function)
}

// A function is one that is being woven.
type function struct {
	*weaver
	*source
	sites  []site
	points []point
	// loops has the conditions of those.
	loops map[ast.Node]bool
	flags int
	zoom  *zoom
}

type site struct {
	token.Position
	node ast.Node
	kind int
	// edit is the one that has the step to it, where stepMark stands.
	edit int
}

const stepMark = "\x00"

// cgos matches the start of the function that cgo puts around a call into C.
var cgos = regexp.MustCompile(`^(var )?_cgo`)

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

func (w *weaver) weave(s *source) {
	for _, w.declaration = range s.tree.Decls {
		w.weaveDeclaration(s)
	}
}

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
			if len(n.Body.List) == 0 || !cgos.MatchString(s.textOf(n.Body.List[0])) {
				w.weaveFunction(s, n, nil, n.Type, n.Body)
			}
		}
		return true
	})
}

func (w *weaver) weaveFunction(s *source, whole ast.Node, receiver *ast.FieldList, t *ast.FuncType, body *ast.BlockStmt) {
	if t.Results != nil && len(t.Results.List) > 0 && t.Results.List[0].Names == nil && returnsBare(body) {
		// Names for its results would make that compile.
		return
	}
	f := &function{weaver: w, source: s, flags: w.flags, loops: map[ast.Node]bool{}, sites: []site{{Position: token.Position{Line: -1}}}}
	params, results := s.signature(receiver, t)
	if w.inlinable == nil {
		// The arguments escape through this, which a test that counts allocations might notice.
		s.insert(body.Lbrace+1, handlerCode(t.Params, params))
	}
	params, recorded := params[:min(len(params), mostVariables)], results[:min(len(results), mostVariables)]
	s.insert(body.Lbrace+1, f.prologue(params, recorded, movingPointers(t.Params, body)))
	if f.zoom = w.zoomOn(s, whole, body); f.zoom != nil {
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
	if len(f.sites) > mostSites {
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
		if sites = append(sites, fmt.Sprintf("%d,%d,%d", site.Line, site.Column, site.kind)); i > 0 {
			step := fmt.Sprintf("_rl.at(%d,%d)||_rlAt(_rl,%d)", i, i*len(f.sites), i)
			s.edits[site.edit].text = strings.Replace(s.edits[site.edit].text, stepMark, step, 1)
		}
	}
	fmt.Fprintf(&w.table, "\t{nil, %q, %q, %d, %d, %d, %d, %d, []int32{%s}, []int32{%s}},\n", w.pkg, shownNames(params, recorded),
		s.positions.Position(whole.Pos()).Line, s.positions.Position(whole.End()).Line,
		len(params), len(recorded), f.flags, strings.Join(sites, ","), f.pointTable())
	if w.count++; w.woven != nil {
		w.woven(f)
	}
}

// prologue takes copies of the arguments: to take their addresses would move those that a closure uses to the heap.
// It lets go of the copies of some.
func (f *function) prologue(params, results []string, dropped map[string]bool) string {
	var code, drops strings.Builder
	var variables []string
	for i, name := range params {
		fmt.Fprintf(&code, "_rla%d:=%s;", i, name)
		if variables = append(variables, fmt.Sprintf("&_rla%d", i)); dropped[name] {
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

// shownNames calls what has no name as the debug information does.
func shownNames(params, results []string) string {
	var names []string
	for i, name := range params {
		if strings.HasPrefix(name, ours) {
			name = fmt.Sprint("_", i)
		}
		names = append(names, name)
	}
	names = append(names, batch.BeforeResults)
	for _, name := range results {
		if strings.HasPrefix(name, ours) {
			name = batch.Unnamed
		}
		names = append(names, name)
	}
	return strings.Join(names, " ")
}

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

// dropSites leaves a function without a path.
func (f *function) dropSites() {
	for _, site := range f.sites[1:] {
		f.edits[site.edit].text = strings.Replace(f.edits[site.edit].text, stepMark, "0==0", 1)
	}
	f.sites = f.sites[:1]
}
