package weave

import (
	"fmt"
	"go/ast"
	"path/filepath"
	"regexp"
)

const keptInliningNote = "benchmarks and tests that count allocations depend on inlining, so Go functions that are inlined or generic " +
	"are not recorded; add -gcflags=all=-l to see them"

var (
	canInline = regexp.MustCompile(`(?m)([^/\n]+\.go:\d+)(?::\d+)?: can inline `)
	// neverCalled matches the names of functions that no code of the program's calls.
	neverCalled = regexp.MustCompile(`^(main|init|(Test|Benchmark|Example|Fuzz).*)$`)
)

// inlinable returns the "file.go:line" of each function that the compiler's -m output says it can inline.
func inlinable(decisions []byte) map[string]bool {
	found := map[string]bool{}
	for _, match := range canInline.FindAllSubmatch(decisions, -1) {
		found[string(match[1])] = true
	}
	return found
}

// staysInlinable reports whether a function is left as it is, with those within it. Whether a generic one is
// inlined is only known where it is used.
func (w *weaver) staysInlinable(s *source, n ast.Node) bool {
	if w.inlinable == nil || w.isZoomed(n) {
		return false
	}
	if f, declared := n.(*ast.FuncDecl); declared && f.Recv == nil && neverCalled.MatchString(f.Name.Name) {
		return false
	} else if declared && (f.Type.TypeParams != nil || f.Recv != nil && hasTypeArguments(f.Recv)) {
		return true
	}
	at := s.positions.Position(n.Pos())
	return w.inlinable[fmt.Sprintf("%s:%d", filepath.Base(at.Filename), at.Line)]
}

func hasTypeArguments(receiver *ast.FieldList) bool {
	for n := range ast.Preorder(receiver) {
		switch n.(type) {
		case *ast.IndexExpr, *ast.IndexListExpr:
			return true
		}
	}
	return false
}
