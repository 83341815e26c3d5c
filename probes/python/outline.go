package python

import (
	"regexp"
	"slices"
	"strings"

	"github.com/rootline/rootline/internal/project"
)

var (
	pythonText  = regexp.MustCompile(`(?s)#[^\n]*|"""(?:\\.|[^\\])*?"""|'''(?:\\.|[^\\])*?'''|"(?:\\.|[^\\"\n])*"|'(?:\\.|[^\\'\n])*'`)
	pythonBlock = regexp.MustCompile(`^(?:async\s+)?(def|class)\s+([\pL\w]+)`)
)

// outline returns the functions that Python source declares, with their lines. It follows the indentation of each statement's first
// line.
func outline(source string) (found []project.Declared) {
	// Brackets take the place of each string, so that its lines continue a statement.
	source = pythonText.ReplaceAllStringFunc(source, func(text string) string {
		if text[0] == '#' {
			return ""
		}
		return "(" + strings.Repeat("\n", strings.Count(text, "\n")) + ")"
	})
	type block struct {
		name string
		// index is its place among the functions, or -1 for a class.
		indent, index int
	}
	var open []block
	depth, decorated, continued := 0, 0, false
	for i, line := range strings.Split(source, "\n") {
		code := strings.TrimSpace(line)
		if code == "" {
			continue
		}
		if depth <= 0 && !continued {
			indent := len(line) - len(strings.TrimLeft(line, " \t"))
			open = slices.DeleteFunc(open, func(b block) bool { return b.indent >= indent })
			if decorated == 0 {
				decorated = i + 1
			}
			if match := pythonBlock.FindStringSubmatch(code); match != nil {
				b := block{match[2], indent, -1}
				if match[1] == "def" {
					b.index, found = len(found), append(found, project.Declared{Name: b.name, First: decorated})
					if len(open) > 0 {
						found[b.index].Within = open[len(open)-1].name
					}
				}
				open = append(open, b)
			}
			if code[0] != '@' {
				decorated = 0
			}
		}
		for _, pair := range []string{"()", "[]", "{}"} {
			depth += strings.Count(code, pair[:1]) - strings.Count(code, pair[1:])
		}
		continued = strings.HasSuffix(code, `\`)
		for _, b := range open {
			if b.index >= 0 {
				found[b.index].Last = i + 1
			}
		}
	}
	return found
}

// beforeDocstring matches the end of the code that comes before a docstring.
var beforeDocstring = regexp.MustCompile(`:\s*\n\s*[rRuU]?$`)

// isComment reports whether a match of pythonText is a comment, or a docstring with no doctest. before is the source that precedes the
// match.
func isComment(match, before string) bool {
	const lookBack = 200
	return match[0] == '#' ||
		strings.HasPrefix(match, `"""`) && beforeDocstring.MatchString(before[max(len(before)-lookBack, 0):]) && !strings.Contains(match, ">>>")
}

// normalize returns the indentation and the words of each line of code, followed by the string literals.
func normalize(source string) string {
	code, literals := project.CutLiterals(source, pythonText, isComment)
	var lines []string
	for line := range strings.Lines(code) {
		if words := strings.Fields(line); len(words) > 0 {
			lines = append(lines, "\n"+line[:strings.Index(line, words[0])]+strings.Join(words, " "))
		}
	}
	return strings.Join(append(lines, literals...), " ")
}
