package main

import (
	"context"
	"encoding/json"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"os"
	"strings"
)

// A goModule is a [source] that is fetched as "path@version". Faults go into its root package.
type goModule struct{ module string }

// prepare downloads the module into the workspace, and maps the lines of its root package to their functions.
func (g goModule) prepare(ctx context.Context, _ *measure, w *workspace) (*checkout, error) {
	var download struct{ Path, Dir string }
	out, err := w.run(ctx, "go", "mod", "download", "-json", g.module)
	if err != nil {
		return nil, err
	}
	if err := json.Unmarshal([]byte(out), &download); err != nil {
		return nil, err
	}
	if err := os.CopyFS(w.folder, os.DirFS(download.Dir)); err != nil {
		return nil, err
	}
	if out, err = w.run(ctx, "go", "list", "-f", `{{join .GoFiles " "}}`); err != nil {
		return nil, err
	}
	c := &checkout{syntax: goSyntax, functions: map[string]map[int]string{}, test: []string{"go", "test", "-count=1", "-vet=off", "."}}
	for _, file := range strings.Fields(out) {
		text, err := os.ReadFile(w.path(file))
		if err != nil {
			return nil, err
		}
		if c.functions[file], err = goFunctions(download.Path, text); err != nil {
			return nil, err
		}
	}
	return c, nil
}

// goFunctions maps each line within a function's body in a Go file to the function's full name.
func goFunctions(pkg string, source []byte) (map[int]string, error) {
	positions := token.NewFileSet()
	file, err := parser.ParseFile(positions, "", source, parser.SkipObjectResolution)
	if err != nil {
		return nil, err
	}
	functions := map[int]string{}
	for _, declaration := range file.Decls {
		f, ok := declaration.(*ast.FuncDecl)
		if !ok || f.Body == nil {
			continue
		}
		name := f.Name.Name
		if f.Recv != nil {
			receiver := types.ExprString(f.Recv.List[0].Type)
			if strings.HasPrefix(receiver, "*") {
				receiver = "(" + receiver + ")"
			}
			name = receiver + "." + name
		}
		for line := positions.Position(f.Body.Lbrace).Line; line <= positions.Position(f.Body.Rbrace).Line; line++ {
			functions[line] = pkg + "." + name
		}
	}
	return functions, nil
}
