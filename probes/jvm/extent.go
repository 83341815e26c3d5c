package jvm

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/rootline/rootline/probes/inside"
	"github.com/rootline/rootline/trace"
)

// A sourceFile finds the declarations of methods in a file. A class file knows only the lines that have code, which leaves out
// annotations and signatures. For code that Kotlin has inlined, it has line numbers beyond the end of the file.
type sourceFile struct {
	// code is the file's text with spaces in place of comments and literals. starts has the offset of each line.
	code   string
	starts []int
	// extension tells the language.
	extension string
}

// readExtents implements [inside.Dialect.Extents]. It returns a function that finds the first and last line of a method in one file.
func readExtents(file string, lines []string) inside.Extents {
	s := &sourceFile{code: blankNonCode(strings.Join(lines, "\n")), extension: path.Ext(file)}
	offset := 0
	for _, line := range lines {
		s.starts = append(s.starts, offset)
		offset += len(line) + 1
	}
	return s.extent
}

// extent returns a method's lines from its first annotation to its end, given the last line that its class file names.
func (s *sourceFile) extent(f *trace.Function, lastOfCode int) (first, last int) {
	if f.Line < 1 || f.Line > len(s.starts) {
		return f.Line, lastOfCode
	}
	name := s.declaredName(f.Name)
	if first, last = s.declarationAround(name, f.Line); first > 0 {
		return first, last
	}
	if lastOfCode > s.lineAt(len(strings.TrimRight(s.code, whiteSpace))) {
		return f.Line, s.endOfBlock(f.Line)
	}
	// A constructor begins at the initializers of the fields above it, and a lambda has no declaration.
	return f.Line, lastOfCode
}

// declaredName returns the name under which a method is declared.
func (s *sourceFile) declaredName(full string) string {
	dot := strings.LastIndexByte(full, '.')
	class, method := full[:max(dot, 0)], full[dot+1:]
	switch {
	case method == "<init>":
		return strings.TrimLeft(class[strings.LastIndexAny(class, ".$")+1:], "0123456789")
	case s.extension == ".kt" && !strings.Contains(method, "$lambda"):
		// Kotlin adds a suffix to a function that is internal, has default arguments, or takes a value class.
		method, _, _ = strings.Cut(method, "$")
		if !strings.Contains(method, " ") {
			method, _, _ = strings.Cut(method, "-")
		}
	}
	return method
}

// declarationAround returns the lines of the innermost declaration of a name that contains a line, or zeros.
func (s *sourceFile) declarationAround(name string, line int) (first, last int) {
	for at := 0; name != ""; at += len(name) {
		next := strings.Index(s.code[at:], name)
		if next < 0 {
			break
		}
		at += next
		from, to := s.declarationAt(at, at+len(name))
		if from > line {
			break
		}
		if line <= to {
			first, last = from, to
		}
	}
	return first, last
}

const whiteSpace = " \t\n\f"

var (
	// afterKeyword matches a line up to the name of a Kotlin or Scala function.
	afterKeyword = regexp.MustCompile(`\b(?:fun|def)\s(?:[^(){}=]*[\s.` + "`" + `])?` + "`?$")
	// beforeOtherName matches a line up to a name that is followed by brackets and a brace, and yet is not a method's.
	beforeOtherName = regexp.MustCompile(`(?:\b(?:new|record)\s+|[\pL\w$.])$`)
	// beforeBody matches what lies between a Java method's parameters and its body.
	beforeBody = regexp.MustCompile(`^[\s\[\]]*(?:throws\s[^(){};=]*)?\{`)
)

// declarationAt returns the lines of the method whose name lies between two offsets, or zeros if the name is only used there.
func (s *sourceFile) declarationAt(start, end int) (first, last int) {
	line := s.lineAt(start)
	before, after := s.code[s.starts[line-1]:start], strings.TrimLeft(s.code[end:], " `")
	if s.extension == ".kt" || s.extension == ".scala" {
		if after == "" || !strings.ContainsAny(after[:1], "([:=") || !afterKeyword.MatchString(before) {
			return 0, 0
		}
		return s.firstAnnotation(line), s.endOfStatement(line)
	}
	if !strings.HasPrefix(after, "(") || beforeOtherName.MatchString(before) {
		return 0, 0
	}
	afterParameters := s.afterClosing(len(s.code) - len(after))
	heading := beforeBody.FindString(s.code[afterParameters:])
	if heading == "" {
		return 0, 0
	}
	last = s.lineAt(s.afterClosing(afterParameters+len(heading)-1) - 1)
	if s.extension != ".java" {
		return s.firstAnnotation(line), last
	}
	// A member begins after the semicolon or the brace that is before it.
	for start > 0 && !strings.ContainsAny(s.code[start-1:start], ";{}") {
		start = s.opening(start - 1)
	}
	return s.lineAt(len(s.code) - len(strings.TrimLeft(s.code[start:], whiteSpace))), last
}

// firstAnnotation returns the line on which the annotations above a line begin, or that line if there are none.
func (s *sourceFile) firstAnnotation(line int) int {
	for end := s.starts[line-1]; ; {
		end = len(strings.TrimRight(s.code[:end], whiteSpace))
		if end > 0 && s.code[end-1] == ')' {
			end = s.opening(end - 1)
		}
		end = strings.LastIndexAny(s.code[:end], whiteSpace+"@(){};")
		if end < 0 || s.code[end] != '@' {
			return line
		}
		if at := s.lineAt(end); strings.TrimSpace(s.code[s.starts[at-1]:end]) == "" {
			line = at
		}
	}
}

// endOfStatement returns the last line of the statement that begins on a line. It goes on while a bracket is open or lines are indented.
func (s *sourceFile) endOfStatement(line int) (last int) {
	margin, depth := s.indent(line), 0
	for last = line; line <= len(s.starts); line++ {
		code := strings.TrimSpace(s.line(line))
		if code == "" {
			continue
		}
		if line > last && depth <= 0 && s.indent(line) <= margin && code[0] != '{' {
			break
		}
		last = line
		depth += strings.Count(code, "(") + strings.Count(code, "{") - strings.Count(code, ")") - strings.Count(code, "}")
	}
	return last
}

// endOfBlock returns the last line of the statements that follow each other from a line on, short of any function's declaration.
func (s *sourceFile) endOfBlock(first int) int {
	last := s.endOfStatement(first)
	for line := last + 1; line <= len(s.starts); line++ {
		code := strings.TrimSpace(s.line(line))
		if code == "" {
			continue
		}
		if s.indent(line) < s.indent(first) || code[0] == '@' || slices.Contains(strings.Fields(code), "fun") {
			break
		}
		last = s.endOfStatement(line)
		line = last
	}
	return last
}

func (s *sourceFile) line(number int) string {
	text, _, _ := strings.Cut(s.code[s.starts[number-1]:], "\n")
	return text
}

func (s *sourceFile) indent(line int) int {
	text := s.line(line)
	return len(text) - len(strings.TrimLeft(text, whiteSpace))
}

// lineAt returns the number, from 1, of the line that has an offset.
func (s *sourceFile) lineAt(offset int) int {
	line, _ := slices.BinarySearch(s.starts, offset+1)
	return line
}

// afterClosing returns the offset after the bracket that closes the bracket at an offset, or the end of the file.
func (s *sourceFile) afterClosing(open int) int {
	depth := 0
	for at := open; at < len(s.code); at++ {
		switch s.code[at] {
		case '(', '{':
			depth++
		case ')', '}':
			depth--
		}
		if depth == 0 {
			return at + 1
		}
	}
	return len(s.code)
}

// opening returns the offset of the round bracket that is closed at an offset. For any other character it returns that offset.
func (s *sourceFile) opening(at int) int {
	for depth := 0; at > 0; at-- {
		switch s.code[at] {
		case ')':
			depth++
		case '(':
			depth--
		}
		if depth <= 0 {
			break
		}
	}
	return at
}

// nonCode has how each kind of comment and literal opens and closes. The name of a Kotlin function may be in backquotes.
var nonCode = []struct{ open, close string }{{"//", "\n"}, {"/*", "*/"}, {`"""`, `"""`}, {`"`, `"`}, {"'", "'"}, {"`", "`"}}

// blankNonCode replaces comments with spaces, and literals with underscores. Every offset and line break stays.
func blankNonCode(text string) string {
	code := []byte(text)
	for at := 0; at < len(text); at++ {
		if strings.IndexByte("/\"'`", text[at]) < 0 {
			continue
		}
		for _, kind := range nonCode {
			if !strings.HasPrefix(text[at:], kind.open) {
				continue
			}
			end := endOfNonCode(text, at+len(kind.open), kind.close)
			filler := byte('_')
			if kind.open[0] == '/' {
				filler = ' '
			}
			for i := at; i < end && kind.open != "`"; i++ {
				if code[i] != '\n' {
					code[i] = filler
				}
			}
			at = end - 1
			break
		}
	}
	return string(code)
}

// endOfNonCode returns the offset after a comment or a literal. What one character closes does not go past its line.
func endOfNonCode(text string, at int, closing string) int {
	for ; at < len(text); at++ {
		switch {
		case strings.HasPrefix(text[at:], closing):
			return at + len(closing)
		case text[at] == '\n' && len(closing) == 1:
			return at
		case text[at] == '\\' && (closing == `"` || closing == "'"):
			at++
		}
	}
	return len(text)
}
