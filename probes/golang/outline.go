package golang

import (
	"go/ast"
	"go/parser"
	"go/scanner"
	"go/token"
	"strings"

	"github.com/rootline/rootline/internal/project"
)

// outline lists the functions and methods that a Go source declares, with their lines. It implements [project.Syntax.Outline].
func outline(source string) (found []project.Declared) {
	files := token.NewFileSet()
	// Source that does not compile gives as much as could be read.
	file, _ := parser.ParseFile(files, "", source, parser.SkipObjectResolution)
	for _, declaration := range file.Decls {
		f, isFunction := declaration.(*ast.FuncDecl)
		if !isFunction || f.Body == nil {
			continue
		}
		d := project.Declared{Name: f.Name.Name, Within: file.Name.Name}
		d.First, d.Last = files.PositionFor(f.Pos(), false).Line, files.PositionFor(f.End(), false).Line
		if f.Recv != nil && len(f.Recv.List) > 0 {
			for n := range ast.Preorder(f.Recv.List[0].Type) {
				if name, isName := n.(*ast.Ident); isName {
					d.Within += "." + name.Name
					break
				}
			}
		}
		found = append(found, d)
	}
	return found
}

// parses reports whether a source is Go without syntax errors.
func parses(source []byte) bool {
	_, err := parser.ParseFile(token.NewFileSet(), "", source, parser.SkipObjectResolution)
	return err == nil
}

// normalize returns the tokens of a source. Of its comments it keeps directives and the expected output of examples.
func normalize(source string) string {
	var code strings.Builder
	var s scanner.Scanner
	s.Init(token.NewFileSet().AddFile("", -1, len(source)), []byte(source), nil, scanner.ScanComments)
	for _, kind, text := s.Scan(); kind != token.EOF; _, kind, text = s.Scan() {
		if kind != token.COMMENT || strings.HasPrefix(text, "//go:") || strings.Contains(strings.ToLower(text), "output:") {
			code.WriteString(kind.String() + text + " ")
		}
	}
	return code.String()
}
