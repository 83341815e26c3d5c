package project

import (
	"go/ast"
	"go/parser"
	"go/token"
	"regexp"
	"slices"
	"strings"
)

// Declared is a function as the source has it.
type Declared struct {
	// Name is its own, and Within that of the class, the type or the function around it.
	Name, Within string
	File         string
	// First and Last are its lines, with any decorators.
	First, Last int
}

// outliners find the functions that have bodies in a file's source, by the file's ending.
var outliners = map[string]func(source string) []Declared{".go": outlineGo, ".py": outlinePython, ".java": outlineJava}

func outlineGo(source string) (found []Declared) {
	files := token.NewFileSet()
	// Source that does not compile gives as much as could be read.
	file, _ := parser.ParseFile(files, "", source, parser.SkipObjectResolution)
	for _, declaration := range file.Decls {
		f, isFunction := declaration.(*ast.FuncDecl)
		if !isFunction || f.Body == nil {
			continue
		}
		d := Declared{Name: f.Name.Name, Within: file.Name.Name}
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

var (
	pythonText  = regexp.MustCompile(`(?s)#[^\n]*|"""(?:\\.|[^\\])*?"""|'''(?:\\.|[^\\])*?'''|"(?:\\.|[^\\"\n])*"|'(?:\\.|[^\\'\n])*'`)
	pythonBlock = regexp.MustCompile(`^(?:async\s+)?(def|class)\s+([\pL\w]+)`)
)

func outlinePython(source string) (found []Declared) {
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
					b.index, found = len(found), append(found, Declared{Name: b.name, First: decorated})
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

var (
	javaText       = regexp.MustCompile(`(?s)//[^\n]*|/\*.*?\*/|"""(?:\\.|[^\\])*?"""|"(?:\\.|[^\\"\n])*"|'(?:\\.|[^\\'\n])*'`)
	javaAnnotation = regexp.MustCompile(`@[\w.]+\s*\((?:[^()]|\((?:[^()]|\([^()]*\))*\))*\)`)
	javaType       = regexp.MustCompile(`(?:^|[\s@])(?:class|interface|enum|record)\s+([\pL\w$]+)`)
	javaMethod     = regexp.MustCompile(`(?:^|[\s>\]])([\pL\w$]+)\s*\([^()]*\)[\s\[\]]*(?:throws\s[^()=]*)?$`)
	javaNew        = regexp.MustCompile(`\bnew\s`)
)

func outlineJava(source string) (found []Declared) {
	blank := func(text string) string { return " " + strings.Repeat("\n", strings.Count(text, "\n")) }
	source = javaAnnotation.ReplaceAllStringFunc(javaText.ReplaceAllStringFunc(source, blank), blank)
	type block struct {
		// class is set for the body of a named type, and method for that of a method.
		class  string
		method *Declared
	}
	open := []block{{}}
	line, start := 1, 0
	for i, sign := range source {
		inner := open[len(open)-1]
		switch sign {
		case '\n':
			line++
			continue
		case '{':
			var b block
			heading := strings.TrimLeft(source[start:i], " \t\r\n")
			if match := javaType.FindStringSubmatch(heading); match != nil {
				b.class = match[1]
			} else if match := javaMethod.FindStringSubmatch(heading); match != nil && inner.class != "" && !javaNew.MatchString(heading) &&
				// A constant of an enum may have arguments and a body, too.
				(match[1] == inner.class || match[1] != strings.ToUpper(match[1])) {
				b.method = &Declared{Name: match[1], Within: inner.class, First: line - strings.Count(heading, "\n")}
			}
			open = append(open, b)
		case '}':
			if inner.method != nil {
				inner.method.Last = line
				found = append(found, *inner.method)
			}
			open = open[:max(len(open)-1, 1)]
		case ';':
		default:
			continue
		}
		start = i + 1
	}
	return found
}
