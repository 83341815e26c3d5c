package golang

import (
	"go/ast"
	"go/parser"
	"go/token"
	"path/filepath"
	"strings"

	"github.com/rootline/rootline/probes"
)

const (
	// maxSourceLines and maxSourceWidth bound the text of one function.
	maxSourceLines = 2000
	maxSourceWidth = 400
)

// sources cuts the text of functions out of their files, each of which it reads once.
type sources map[string]*sourceFile

// A sourceFile has the lines of a Go file, and the extent of each of its functions.
type sourceFile struct {
	lines []string
	// ends holds the last line of the function that begins on a line.
	ends map[int]int
}

// function returns the text of the function that begins on a line. It is nil if no function
// does, since the file has then changed after the build.
func (s sources) function(files *probes.Files, path string, line int) []string {
	file, read := s[path]
	if !read {
		file = readSource(files, path)
		s[path] = file
	}
	if file == nil || file.ends[line] == 0 {
		return nil
	}
	var text []string
	for _, one := range file.lines[line-1 : min(file.ends[line], line-1+maxSourceLines)] {
		text = append(text, strings.Clone(strings.TrimSuffix(one[:min(len(one), maxSourceWidth)], "\r")))
	}
	return text
}

// readSource reads and parses a Go file. It returns nil if the path is relative, or the file cannot be read or parsed.
func readSource(files *probes.Files, path string) *sourceFile {
	if !filepath.IsAbs(path) {
		return nil
	}
	text := probes.ReadSource(files.Open(path))
	if text == nil {
		return nil
	}
	positions := token.NewFileSet()
	tree, err := parser.ParseFile(positions, path, text, parser.SkipObjectResolution)
	if err != nil {
		return nil
	}
	file := &sourceFile{strings.Split(string(text), "\n"), map[int]int{}}
	for node := range ast.Preorder(tree) {
		switch node.(type) {
		// The body of a range over a function is a function too.
		case *ast.FuncDecl, *ast.FuncLit, *ast.RangeStmt:
			first, last := positions.PositionFor(node.Pos(), false).Line, positions.PositionFor(node.End(), false).Line
			file.ends[first] = max(file.ends[first], last)
		}
	}
	return file
}
