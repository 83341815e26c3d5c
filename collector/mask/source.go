package mask

import (
	"regexp"
	"slices"
	"strings"

	"github.com/rootline/rootline/trace"
)

// Declare learns the words of a function's name, the secrets in its source, and which of its parameters take one, for the
// literals in calls of it.
func (m *Masker) Declare(f *trace.Function, source []string) {
	m.known.declare(f.Name)
	for _, parameter := range f.Parameters {
		m.known.declare(parameter)
	}
	if slices.ContainsFunc(f.Parameters, m.TakesSecret) {
		name, parameters := calledAs(f)
		levels := make([]suspicion, len(parameters))
		for i, parameter := range parameters {
			if m.TakesSecret(parameter) {
				levels[i] = m.suspect(parameter)
			}
		}
		m.parameters[name] = levels
	}
	if slices.ContainsFunc(source, m.hasSuspectName) {
		m.Lines(f, source)
	}
}

// calledAs returns the name by which source calls a function, and the parameters that such a call fills.
func calledAs(f *trace.Function) (string, []string) {
	names := strings.Split(f.Name[strings.LastIndexByte(f.Name, '/')+1:], ".")
	parameters := f.Parameters
	if slices.Contains([]string{"self", "cls", "this"}, parameters[0]) || languageOf(f.File) == golang && len(names) > 2 {
		parameters = parameters[1:]
	}
	if name := lastOf(names); name != "__init__" && name != "<init>" {
		return name, parameters
	}
	return lastOf(names[:len(names)-1]), parameters
}

// Lines returns the source of a function with its secrets masked, in as many lines.
func (m *Masker) Lines(f *trace.Function, lines []string) []string {
	code := strings.Join(lines, "\n")
	b := binder{Masker: m, lang: languageOf(f.File), returns: m.resultLevel(f.Name)}
	var comments []token
	b.tokens, comments = tokenize(code, b.lang)
	b.bind()
	var found []finding
	for _, comment := range comments {
		found = append(found, findingsInSource([]token{comment}, m.find(comment.text, textKind{}))...)
	}
	for i := 0; i < len(b.tokens); i++ {
		switch t := b.tokens[i]; {
		case t.kind == stringToken:
			pieces, last := b.concatenation(i)
			found = append(found, b.maskLiteral(pieces, b.levels[i], b.isCompleted(i, last))...)
			i = last
		case t.kind == numberToken && len(t.text) >= shortestWhole:
			v := trace.Value{Kind: trace.Number, Text: strings.TrimRight(t.text, "Ll")}
			m.hide(&v, b.levels[i])
			if m.scrubValue(&v); v.Kind == trace.Secret {
				found = append(found, finding{t.start, t.end(), v.Text})
			}
		}
	}
	if found = m.known.search(code, textKind{code: true}, found); len(found) == 0 {
		return slices.Clone(lines)
	}
	return strings.Split(replace(code, splitByLine(code, merge(found))), "\n")
}

// concatenation returns the strings that make one text with that at a token, and the last one's index.
func (b *binder) concatenation(first int) (pieces []token, last int) {
	for last = first; ; {
		pieces = append(pieces, b.tokens[last])
		next := b.neighbour(last, 1)
		// Java has passwords as arrays of characters.
		isCharacter := b.at(next).is(",") && len(b.tokens[last].text) == 1 && len(b.at(next+1).text) == 1 && b.levels[first] >= ifText
		if b.at(next).is("+") || isCharacter {
			next = b.neighbour(next, 1)
		} else if b.lang != python {
			return pieces, last
		}
		if b.at(next).kind != stringToken || b.levels[next] != b.levels[first] {
			return pieces, last
		}
		last = next
	}
}

// isCompleted reports whether the program adds to the text of some strings, which is then a template or a prefix.
func (b *binder) isCompleted(first, last int) bool {
	after := b.at(last + 1)
	return b.at(b.neighbour(first, -1)).is("+") || after.is("+") || after.is("%") ||
		after.is(".") && strings.HasPrefix(b.at(last+2).text, "format")
}

// hole matches what a program may fill in: an expression in an f-string or a Kotlin string, or the verb of a format.
var hole = regexp.MustCompile(`\$?\{[^{}]*\}|\$[A-Za-z_]\w*|%(?:\(\w+\))?[sdvq]`)

// holesIn returns the stretches of a literal that the program fills in. $name is one only where variables are expanded, and the dollar
// sign is not escaped.
func holesIn(text string, expandsVariables bool) [][]int {
	return slices.DeleteFunc(hole.FindAllStringIndex(text, -1), func(at []int) bool {
		return text[at[0]] == '$' && text[at[0]+1] != '{' && (!expandsVariables || strings.HasSuffix(text[:at[0]], `\`))
	})
}

// maskLiteral returns the secrets in a string literal, which may be joined from several pieces, as findings in the source. Of a literal
// that the program completes, the suspicion applies only to the fixed parts.
func (b *binder) maskLiteral(pieces []token, level suspicion, completed bool) []finding {
	var joined strings.Builder
	var kind textKind
	for _, piece := range pieces {
		joined.WriteString(piece.text)
		signs := "{"
		if b.lang == kotlin {
			signs, kind.expandsVariables = "$", kind.expandsVariables || piece.interpolated
		}
		completed = completed || piece.interpolated && strings.Contains(piece.text, signs) && len(holesIn(piece.text, kind.expandsVariables)) > 0
	}
	text := joined.String()
	var escapes []escaping
	if !pieces[0].raw {
		escapes = append(escapes, backslashes)
	}
	s := scan{Masker: b.Masker, text: text}
	start, end := skip(text, 0, isSpace), skipBack(text, len(text), isSpace)
	switch {
	case level <= innocent || start >= end:
	case completed:
		start = 0
		for _, at := range append(holesIn(text, kind.expandsVariables), []int{len(text), len(text)}) {
			fixed := strings.Trim(text[start:at[0]], " :=;-_./")
			word := strings.TrimLeft(fixed, "$@#!")
			if tokenLike(word) || level >= ifText && all(word, isWordByte) && !isCommonWord(fixed) {
				s.hide(start, at[0], min(level, probable), escapes...)
			}
			start = at[1]
		}
	// A constant may hold the name of a setting, as in PASSWORD_KEY = "db.password".
	case level < ifText && !has(text, isDigit) && !strings.Contains(text, "-") && b.namesSecret(new(trace.Text(text))):
	default:
		if s.hide(start, end, level, escapes...) {
			return findingsInSource(pieces, s.found)
		}
	}
	return findingsInSource(pieces, append(s.found, b.find(text, kind)...))
}

// findingsInSource turns findings in the joined texts of some tokens into findings in the source.
func findingsInSource(pieces []token, inJoined []finding) (found []finding) {
	for _, f := range inJoined {
		offset := 0
		for _, piece := range pieces {
			if start, end := max(f.start-offset, 0), min(f.end-offset, len(piece.text)); start < end {
				found = append(found, finding{piece.start + start, piece.start + end, f.label})
			}
			offset += len(piece.text)
		}
	}
	return found
}

// splitByLine splits each finding that takes several lines into one for each line, so that the lines keep their numbers.
func splitByLine(code string, whole []finding) (found []finding) {
	for _, f := range whole {
		for start := f.start; start < f.end; {
			end := skip(code[:f.end], start, func(c byte) bool { return c != '\n' })
			if start < end {
				found = append(found, finding{start, end, f.label})
			}
			start = skip(code, end, isSpace)
		}
	}
	return found
}
