package compare

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/rootline/rootline/trace"
)

// A functionPair is one function as both recordings have it.
type functionPair struct {
	old, new *trace.Function
	edited   bool
}

var lastName = regexp.MustCompile(`[\pL\pN_]+$`)

// normalizedSource returns a function's source without what differs for the same code: its margin, and the labels of secrets.
func (s *side) normalizedSource(f *trace.Function) string {
	source := s.Source(f.ID)
	if source == nil || len(source.Lines) == 0 {
		return ""
	}
	first := source.Lines[0]
	margin := first[:len(first)-len(strings.TrimLeft(first, " \t"))]
	var text strings.Builder
	for _, line := range source.Lines {
		text.WriteString(strings.TrimRight(strings.TrimPrefix(line, margin), " \t\r") + "\n")
	}
	return withoutSecretLabels(text.String())
}

// described is a function with the texts by which it can be paired.
type described struct {
	*trace.Function
	// nameless is the text without the function's own name.
	text, nameless string
}

// describeFunctions returns the recording's functions for pairing, and indexes them by name.
func (s *side) describeFunctions() (all []described) {
	for _, f := range s.Functions() {
		d := described{Function: f, text: s.normalizedSource(f)}
		d.nameless, s.named[f.Name] = d.text, append(s.named[f.Name], f)
		if name := lastName.FindString(f.Name); name != "" {
			d.nameless = strings.ReplaceAll(d.text, name+"(", "(")
		}
		all = append(all, d)
	}
	// Overloads and closures that are left over are paired in the order of the source.
	slices.SortStableFunc(all, func(a, b described) int { return cmp.Compare(a.Line, b.Line) })
	return all
}

// pairFunctions pairs the functions of two sides, and returns those that were edited.
func pairFunctions(old, new *side) (edited []*trace.Function) {
	type key struct{ name, file, text string }
	olds, news := old.describeFunctions(), new.describeFunctions()
	m := newMatching(len(olds), len(news))
	for _, by := range []func(described) key{
		func(f described) key { return key{f.Name, f.File, f.text} },
		// Closures are numbered, and an earlier one may have come or gone.
		func(f described) key { return key{f.Declared(), f.File, f.text} },
		func(f described) key { return key{name: f.Name, file: f.File} },
		func(f described) key { return key{name: f.Name} },
	} {
		matchBy(m, func(i int) key { return by(olds[i]) }, func(j int) key { return by(news[j]) }, nil)
	}
	matchBy(m, func(i int) string { return olds[i].nameless }, func(j int) string { return news[j].nameless },
		func(i, j int) bool { return olds[i].text != "" && olds[i].Test == news[j].Test })
	for j, i := range m.oldOf {
		if i == unmatched {
			continue
		}
		before, now := olds[i], news[j]
		t := &functionPair{old: before.Function, new: now.Function}
		t.edited = before.text != "" && now.text != "" && before.nameless != now.nameless &&
			!isMaskedFormOf(before.nameless, now.nameless) && !isMaskedFormOf(now.nameless, before.nameless)
		old.functionPairs[before.ID], new.functionPairs[now.ID] = t, t
		if t.edited && now.Owner == "" {
			edited = append(edited, now.Function)
		}
	}
	slices.SortStableFunc(edited, func(a, b *trace.Function) int { return cmp.Compare(a.File, b.File) })
	return edited
}

// callAt returns the nearest call at or above a node, or the zero Node.
func callAt(n trace.Node) trace.Node {
	for n.Valid() && n.Kind() != trace.Call {
		n = n.Parent()
	}
	return n
}

// functionOf returns a call's function, or nil for the zero Node.
func (s *side) functionOf(call trace.Node) *trace.Function {
	if !call.Valid() {
		return nil
	}
	return s.Function(call.Function())
}

// isEdited reports whether a span is a call of a function whose source differs between the recordings.
func (s *side) isEdited(n trace.Node) bool {
	return n.Valid() && n.Kind() == trace.Call && s.functionPairs[n.Function()] != nil && s.functionPairs[n.Function()].edited
}

// isEditedProgramCall reports whether a span is a call of an edited function that is not test code.
func (s *side) isEditedProgramCall(n trace.Node) bool {
	return s.isEdited(n) && !s.Function(n.Function()).Test
}

// declaredFunction returns the function around a closure. It returns any other function as it is.
func (s *side) declaredFunction(f *trace.Function) *trace.Function {
	if f == nil || f.Owner == "" {
		return f
	}
	around := f
	for _, other := range s.named[f.Owner] {
		if other.File == f.File && other.Line <= f.Line && (around == f || other.Line > around.Line) {
			around = other
		}
	}
	return around
}

// Edit has the lines of a function's source that only one recording has.
type Edit struct {
	// Line is where they begin in the new source.
	Line     int
	Old, New []string
}

// editOf returns the lines in which the two sources of a function differ.
func (c *comparer) editOf(t *functionPair) *Edit {
	source := c.New.Source(t.new.ID)
	edit := &Edit{source.Line, c.Old.Source(t.old.ID).Lines, source.Lines}
	for len(edit.Old) > 0 && len(edit.New) > 0 && trace.SameButSecrets(edit.Old[0], edit.New[0]) {
		edit.Line, edit.Old, edit.New = edit.Line+1, edit.Old[1:], edit.New[1:]
	}
	for len(edit.Old) > 0 && len(edit.New) > 0 && trace.SameButSecrets(edit.Old[len(edit.Old)-1], edit.New[len(edit.New)-1]) {
		edit.Old, edit.New = edit.Old[:len(edit.Old)-1], edit.New[:len(edit.New)-1]
	}
	// Between two hunks lie lines that are as they were.
	lacking := func(lines, other []string) []string {
		return slices.DeleteFunc(slices.Clone(lines), func(line string) bool { return slices.Contains(other, line) })
	}
	if removed, added := lacking(edit.Old, edit.New), lacking(edit.New, edit.Old); len(removed)+len(added) > 0 {
		edit.Old, edit.New = removed, added
	}
	return edit
}
