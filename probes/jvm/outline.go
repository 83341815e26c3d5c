package jvm

import (
	"regexp"
	"strings"

	"github.com/rootline/rootline/internal/project"
)

var (
	javaText       = regexp.MustCompile(`(?s)//[^\n]*|/\*.*?\*/|"""(?:\\.|[^\\])*?"""|"(?:\\.|[^\\"\n])*"|'(?:\\.|[^\\'\n])*'`)
	javaAnnotation = regexp.MustCompile(`@[\w.]+\s*\((?:[^()]|\((?:[^()]|\([^()]*\))*\))*\)`)
	javaType       = regexp.MustCompile(`(?:^|[\s@])(?:class|interface|enum|record)\s+([\pL\w$]+)`)
	javaMethod     = regexp.MustCompile(`(?:^|[\s>\]])([\pL\w$]+)\s*\([^()]*\)[\s\[\]]*(?:throws\s[^()=]*)?$`)
	javaNew        = regexp.MustCompile(`\bnew\s`)
)

// outline lists the methods that a Java source declares, for [project.Syntax.Outline]. It follows the braces, and leaves out the methods of
// anonymous classes.
func outline(source string) (found []project.Declared) {
	blank := func(text string) string { return " " + strings.Repeat("\n", strings.Count(text, "\n")) }
	source = javaAnnotation.ReplaceAllStringFunc(javaText.ReplaceAllStringFunc(source, blank), blank)
	type block struct {
		// class is set for the body of a named type, and method for that of a method.
		class  string
		method *project.Declared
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
				b.method = &project.Declared{Name: match[1], Within: inner.class, First: line - strings.Count(heading, "\n")}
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

// normalize returns the words of a source without its comments, followed by its string literals.
func normalize(source string) string {
	code, literals := project.CutLiterals(source, javaText, func(match, _ string) bool { return match[0] == '/' })
	return strings.Join(append(strings.Fields(code), literals...), " ")
}
