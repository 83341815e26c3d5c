package sentences

import (
	"cmp"
	"errors"
	"regexp"
	"slices"
	"strings"

	"github.com/rootline/rootline/trace"
)

// This file checks the lines of source that a report shows, and their marks.

// sourceWith returns the longest recorded source in a file that has a line, or nil.
func (c *Checker) sourceWith(file string, line int) (longest *trace.Source) {
	for _, f := range c.functionsIn(file) {
		source := c.recording.Source(f.ID)
		hasLine := source != nil && source.Line <= line && line < source.Line+len(source.Lines)
		if hasLine && (longest == nil || len(source.Lines) > len(longest.Lines)) {
			longest = source
		}
	}
	return longest
}

// sourceOf returns the source in which to look up a line of a function: the function's own, unless the source of a function around it is
// longer.
func (c *Checker) sourceOf(f *trace.Function, line int) *trace.Source {
	own, longest := c.recording.Source(f.ID), c.sourceWith(f.File, line)
	if own != nil && longest != nil && own.Line == longest.Line && len(own.Lines) == len(longest.Lines) {
		return own
	}
	return longest
}

// checkSourceLine checks a line's text, that the statement of a line with a bar or an arrow ran, and that a line with no mark did not.
func (s *section) checkSourceLine(g []string) error {
	if s.suspect == nil {
		return errors.New("it belongs to no suspect")
	}
	f, line, own := s.suspect[0], number(g[2]), s.ownCoverages()
	source := s.sourceOf(f, line)
	if source == nil || !clipped(flat(source.Lines[line-source.Line])).matches(flat(g[3])) {
		return errors.New("the source has another text there")
	}
	if g[1] == " " {
		// The function around a nested one runs its declaration, which is no run of the nested function.
		within := slices.DeleteFunc(slices.Clone(s.functionsIn(f.File)), func(other *trace.Function) bool {
			return other.Line <= f.Line && other.Declared() != f.Declared()
		})
		return unless(!slices.ContainsFunc(own, ranLine(within, line)), "the line ran")
	}
	first, last := statementAround(source, f.File, line)
	for other := first; other <= last; other++ {
		if slices.ContainsFunc(own, ranLine(s.functionsIn(f.File), other)) {
			return nil
		}
	}
	// A probe that sees only some lines may know the marked line from a stack alone.
	isOnStack := func(err *trace.Error) bool {
		return slices.ContainsFunc(err.Stack, func(frame trace.Frame) bool { return frame.Function == f.Name && frame.Line == line })
	}
	return unless(g[1] == ">" && slices.ContainsFunc(s.errorsOf(s.scenario), isOnStack), "its statement did not run")
}

// checkStepSource checks the statement under a step: that it is at that line of the step's function, and that the call ran it.
func (s *section) checkStepSource(g []string) error {
	if s.steps == nil {
		return errors.New("it belongs to no step")
	}
	n, line := s.step().span, number(g[1])
	f := s.recording.Function(n.Function())
	source := s.recording.Source(f.ID)
	if source.At(line) == "" {
		return errors.New("the source has no such line")
	}
	first, last := statementAround(source, f.File, line)
	statement := flat(strings.Join(source.Lines[first-source.Line:last-source.Line+1], " "))
	ran := slices.ContainsFunc(n.Path(), func(e trace.Edge) bool { return int(e.To) == line || int(e.From) == line }) ||
		trace.Find(n.Children(), func(child trace.Node) bool { return child.CallLine() == line }).Valid()
	return cmp.Or(unless(clipped(statement).matches(flat(g[2])), "the source has another text there"), unless(ran, "the call did not run it"))
}

// failedStatement returns the source of the check that failed, or "".
func (s *section) failedStatement() string {
	source := s.sourceWith(s.failure.File, s.failure.Line)
	if source == nil {
		return ""
	}
	first, last := statementAround(source, s.failure.File, s.failure.Line)
	return strings.Join(source.Lines[first-source.Line:last-source.Line+1], "\n")
}

const quotedTexts = `(?s:""".*?""")|"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'`

var (
	pythonNoise = regexp.MustCompile(`(?s:'''.*?''')|` + quotedTexts + `|#.*`)
	braceNoise  = regexp.MustCompile(quotedTexts + "|`[^`]*`" + `|//.*|(?s:/\*.*?\*/)`)
	goesOn      = regexp.MustCompile(`([,.=?|&\\]|[^+]\+|->)$`)
	carriesOn   = regexp.MustCompile(`^([.?:|&]|\+[^+])`)
	// Each of these matches the end of a block's header. Any other brace at the end of a line opens a literal.
	arrowHeader = regexp.MustCompile(`(^(case|default|else)\b|\{)[^{}]*->$`)
	goHeader    = regexp.MustCompile(`([^:,] |\)|^(\} ?)?(if|else|for|switch|select)\b.*)\{$`)
	jvmHeader   = regexp.MustCompile(`(^|[^\]=(, ]) *\{$`)
)

// isBlockHeader reports whether the lines after a line of code are a block, which need not run when that line does.
func isBlockHeader(code, file string) bool {
	if strings.HasSuffix(file, ".go") {
		return goHeader.MatchString(code)
	}
	return jvmHeader.MatchString(code) || arrowHeader.MatchString(code)
}

// statementAround returns the first and the last line of the statement that a line is part of. The header of a block is a statement.
func statementAround(source *trace.Source, file string, line int) (first, last int) {
	isPython, noise := strings.HasSuffix(file, ".py"), braceNoise
	if isPython {
		noise = pythonNoise
	}
	// Comments go, and each line break within a text becomes an open bracket.
	code := noise.ReplaceAllStringFunc(strings.Join(source.Lines, "\n"), func(found string) string {
		breaks := strings.Repeat("\n", strings.Count(found, "\n"))
		if found[0] == '#' || found[0] == '/' {
			return breaks
		}
		return "(" + breaks + ")"
	})
	var open []rune
	previous := ""
	for i, text := range strings.Split(code, "\n") {
		if text = strings.TrimSpace(text); text == "" {
			continue
		}
		inBrackets := len(open) > 0 && (isPython || open[len(open)-1] != '{')
		isFirstItem := strings.HasSuffix(previous, "{") && strings.HasSuffix(text, ",")
		isJoined := goesOn.MatchString(previous) || !isPython && (carriesOn.MatchString(text) || isFirstItem)
		if !inBrackets && (!isJoined || isBlockHeader(previous, file)) {
			if source.Line+i > line {
				break
			}
			first = source.Line + i
		}
		last, previous = source.Line+i, text
		for _, r := range text {
			if strings.ContainsRune("([{", r) {
				open = append(open, r)
			} else if strings.ContainsRune(")]}", r) && len(open) > 0 {
				open = open[:len(open)-1]
			}
		}
	}
	if first == 0 || last < line {
		return line, line
	}
	return first, last
}
