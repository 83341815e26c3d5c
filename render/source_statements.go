package render

import (
	"path"
	"regexp"
	"strings"

	"github.com/rootline/rootline/trace"
)

// A statement is one or more lines of source that belong together, such as a call whose arguments go on for several lines. The header
// of a block is a statement by itself.
type statement []codeLine

// A codeLine is a line of source that is neither blank nor all comment. Its tabs are expanded.
type codeLine struct {
	number int
	text   string
}

// code returns the statement's first line, without its indentation.
func (s statement) code() string { return strings.TrimSpace(s[0].text) }

// A sourceScanner follows strings, comments and brackets from line to line. It knows two syntaxes: Python's, and that of the languages
// with braces.
type sourceScanner struct {
	isPython bool
	// closing is the delimiter that will end the current string or comment, if one is open.
	closing string
	// brackets holds the brackets that are open, the innermost last.
	brackets []byte
}

// scan returns the code on a line, without comments and with each string as one quotation mark.
func (s *sourceScanner) scan(line string) string {
	var code strings.Builder
	for at := 0; at < len(line); {
		rest := line[at:]
		switch opening := s.delimiterAt(rest); {
		case s.closing != "" && strings.HasPrefix(rest, s.closing):
			at, s.closing = at+len(s.closing), ""
		case s.closing != "" && s.closing != "`" && s.closing != "*/" && rest[0] == '\\':
			at += 2
		case s.closing != "":
			at++
		case opening == "#" || opening == "//":
			at = len(line)
		case opening == "/*":
			at, s.closing = at+2, "*/"
		case opening != "":
			code.WriteByte('"')
			at, s.closing = at+len(opening), opening
		default:
			if strings.IndexByte("([{", rest[0]) >= 0 {
				s.brackets = append(s.brackets, rest[0])
			} else if strings.IndexByte(")]}", rest[0]) >= 0 && len(s.brackets) > 0 {
				s.brackets = s.brackets[:len(s.brackets)-1]
			}
			code.WriteByte(rest[0])
			at++
		}
	}
	// A short string cannot go on, so one that is open was misread.
	if s.closing == `"` || s.closing == "'" {
		s.closing = ""
	}
	return strings.TrimSpace(code.String())
}

var (
	pythonDelimiters = []string{`"""`, "'''", `"`, "'", "#"}
	braceDelimiters  = []string{`"""`, `"`, "'", "`", "//", "/*"}
)

// delimiterAt returns the start of a string or a comment, if a text begins with one.
func (s *sourceScanner) delimiterAt(text string) string {
	delimiters := braceDelimiters
	if s.isPython {
		delimiters = pythonDelimiters
	}
	for _, delimiter := range delimiters {
		if strings.HasPrefix(text, delimiter) {
			return delimiter
		}
	}
	return ""
}

var (
	endsUnfinished   = regexp.MustCompile(`([,.=?|&\\]|[^+]\+|->)$`)
	startsUnfinished = regexp.MustCompile(`^([.?:]|\+[^+]|&&|\|\|)`)
	onlyAString      = regexp.MustCompile(`^[rRuU]?"$`)
	// arrowHeader matches the header of a switch's case, or of a lambda in braces, that ends in an arrow.
	arrowHeader = regexp.MustCompile(`(^(case|default|else)\b|\{)[^{}]*->$`)
	// Go has a space before the brace of a block, and none between a literal's type and its brace.
	goLiteralStart  = regexp.MustCompile(`(^|\S|[:,] )\{$`)
	jvmLiteralStart = regexp.MustCompile(`[\]=(,] ?\{$`)
	blockKeyword    = regexp.MustCompile(`^(\} ?)?(if|else|for|switch|select)\b|\)\{$`)
)

// opensLiteral reports whether a line of code ends with the opening brace of a struct, a map or an array, and not with that of a block.
func opensLiteral(code, file string) bool {
	if path.Ext(file) == ".go" {
		return goLiteralStart.MatchString(code) && !blockKeyword.MatchString(code)
	}
	return jvmLiteralStart.MatchString(code)
}

// statementsOf splits a function's source into statements. It leaves out blank lines, comments and docstrings.
func statementsOf(source *trace.Source, file string) (statements []statement) {
	scanner := sourceScanner{isPython: path.Ext(file) == ".py"}
	var previous string
	inDocstring := false
	for i, line := range source.Lines {
		inString := scanner.closing != "" && scanner.closing != "*/"
		var bracket byte
		if depth := len(scanner.brackets); depth > 0 {
			bracket = scanner.brackets[depth-1]
		}
		code := scanner.scan(line)
		continues := inString || bracket != 0 && (scanner.isPython || bracket != '{') ||
			endsUnfinished.MatchString(previous) && !arrowHeader.MatchString(previous) ||
			!scanner.isPython && (startsUnfinished.MatchString(code) || strings.HasSuffix(code, ",") && opensLiteral(previous, file))
		if !inString {
			inDocstring = scanner.isPython && !continues && onlyAString.MatchString(code)
		}
		if inDocstring || strings.TrimSpace(line) == "" || code == "" && !inString {
			continue
		}
		if !continues || statements == nil {
			statements = append(statements, nil)
		}
		last := &statements[len(statements)-1]
		*last = append(*last, codeLine{source.Line + i, strings.TrimRight(strings.ReplaceAll(line, "\t", "    "), " \r")})
		previous = code
	}
	return statements
}

// statementAt returns, on one line, the statement of a function that a line is part of. It is empty if the recording lacks the line.
func statementAt(r *trace.Recording, function trace.FunctionID, line int) string {
	source := r.Source(function)
	if source == nil {
		return ""
	}
	for _, s := range statementsOf(source, r.Function(function).File) {
		if s[0].number <= line && line <= s[len(s)-1].number {
			var parts []string
			for _, one := range s {
				parts = append(parts, strings.TrimSpace(one.text))
			}
			return strings.Join(parts, " ")
		}
	}
	return ""
}
