package weave

import (
	"bytes"
	"cmp"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"os"
	"regexp"
	"slices"
	"strings"
)

// A source is a file with the changes that are to be made to it.
type source struct {
	path      string
	text      []byte
	positions *token.FileSet
	tree      *ast.File
	edits     []edit
	// original has the lines of the file that -cover was given, once they are needed.
	original [][]byte
}

// An edit replaces some bytes of a file, or inserts text.
type edit struct {
	at, removed int
	text        string
	// rank orders the edits at one place.
	rank int
}

func parse(path string, text []byte) (*source, error) {
	s := &source{path: path, text: bytes.TrimPrefix(text, []byte("\ufeff")), positions: token.NewFileSet()}
	var err error
	s.tree, err = parser.ParseFile(s.positions, path, s.text, parser.ParseComments|parser.SkipObjectResolution)
	return s, err
}

func (s *source) offset(p token.Pos) int { return s.positions.PositionFor(p, false).Offset }

// counter matches a statement that -cover adds.
var counter = regexp.MustCompile(`^(goCover_|_cover_atomic_\.)[^;]*;`)

// usersPosition returns a position as the user's file has it. -cover keeps the lines, and moves the columns.
func (s *source) usersPosition(p token.Pos) token.Position {
	at, end := s.positions.Position(p), s.offset(p)
	before := s.text[bytes.LastIndexByte(s.text[:end], '\n')+1 : end]
	if !bytes.Contains(before, []byte("goCover_")) {
		return at
	}
	if s.original == nil {
		// Without it the line still finds the place.
		text, _ := os.ReadFile(at.Filename)
		s.original = bytes.Split(text, []byte("\n"))
	}
	for at.Column = 1; len(before) > 0 && at.Line <= len(s.original); {
		line, added := s.original[at.Line-1], len(counter.Find(before))
		if added == 0 && at.Column <= len(line) && line[at.Column-1] == before[0] {
			at.Column++
		}
		before = before[max(added, 1):]
	}
	return at
}

func (s *source) textOf(n ast.Node) string {
	return string(s.text[s.offset(n.Pos()):s.offset(n.End())])
}

// insert adds text, after any that has been added at the same place. It returns the edit's index.
func (s *source) insert(at token.Pos, text string) int { return s.replace(at, 0, text) }

func (s *source) replace(at token.Pos, removed int, text string) int {
	s.edits = append(s.edits, edit{at: s.offset(at), removed: removed, text: text})
	return len(s.edits) - 1
}

// close inserts the text that closes a wrapper around an expression. The text goes before any that has been added at the same place,
// which closes something wider.
func (s *source) close(at token.Pos, text string) {
	s.edits = append(s.edits, edit{at: s.offset(at), text: text, rank: -len(s.edits)})
}

// edited returns the text with the changes made.
func (s *source) edited() []byte {
	edits := slices.Clone(s.edits)
	slices.SortStableFunc(edits, func(a, b edit) int { return cmp.Or(cmp.Compare(a.at, b.at), cmp.Compare(a.rank, b.rank)) })
	var out []byte
	done := 0
	for _, e := range edits {
		out, done = append(append(out, s.text[done:e.at]...), e.text...), e.at+e.removed
	}
	return append(out, s.text[done:]...)
}

// generatedPrefix begins every name that the weaver makes up.
const generatedPrefix = "_rl"

// nameAll gives a name to each parameter or result that lacks one, and returns all the names.
func (s *source) nameAll(list *ast.FieldList, prefix string) (names []string) {
	if list == nil {
		return nil
	}
	next := func() string { return fmt.Sprintf("%s%s%d", generatedPrefix, prefix, len(names)) }
	for _, field := range list.List {
		switch {
		case field.Names != nil:
		case list.Opening.IsValid():
			s.insert(field.Pos(), next()+" ")
			names = append(names, next())
		default:
			s.insert(field.Pos(), "("+next()+" ")
			s.insert(field.End(), ")")
			names = append(names, next())
		}
		for _, name := range field.Names {
			if name.Name == "_" {
				s.replace(name.Pos(), 1, next())
				names = append(names, next())
			} else {
				names = append(names, name.Name)
			}
		}
	}
	return names
}

// signature returns the names of the receiver and the parameters, and of the results. It edits the source to name those that have none.
func (s *source) signature(receiver *ast.FieldList, t *ast.FuncType) (params, results []string) {
	return append(s.nameAll(receiver, "t"), s.nameAll(t.Params, "p")...), s.nameAll(t.Results, "r")
}

// hasDirective reports whether a declaration has one of some //go: comments.
func hasDirective(doc *ast.CommentGroup, names ...string) bool {
	return doc != nil && slices.ContainsFunc(doc.List, func(c *ast.Comment) bool {
		name, found := strings.CutPrefix(strings.TrimSpace(c.Text), "//go:")
		return found && slices.Contains(names, name)
	})
}
