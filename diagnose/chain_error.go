package diagnose

import (
	"slices"
	"strings"

	"github.com/rootline/rootline/effect/kinds"
	"github.com/rootline/rootline/trace"
)

// addErrorSteps adds where the failure's error began, the calls that wrapped it, and the trails of the values that provoked it.
func (b *chainBuilder) addErrorSteps() {
	s := b.symptom
	relation, basis := s.relation, BasisError
	if relation == Rejected {
		relation = Raises
	}
	b.add(Step{Span: s.origin, Relation: relation, Basis: basis})
	if s.last.Valid() && s.last != s.origin {
		b.add(Step{Span: s.last, Relation: s.relation, Basis: basis, At: s.rejected})
	}
	if relation != Raises || !s.origin.HasError() {
		return
	}
	inner := s.origin
	for up := range s.origin.Ancestors() {
		if !up.HasError() || b.isDriver(up) {
			break
		}
		if up.Kind() == trace.Call && up.Error().Type != inner.Error().Type {
			b.add(Step{Span: up, Relation: Wraps, Basis: BasisError, Other: inner, priority: incidental})
		}
		inner = up
	}
	if s.origin.Kind() != trace.Call {
		b.addSender(s.origin, telling)
	} else if last := s.origin.LastChild(); kinds.IsCommand(last) && isThin(s.origin) {
		b.addSender(last, telling)
	}
	for i, culprit := range b.culpritsAt(s.origin) {
		end := b.addTrail(culprit, soughtAt(culprit), fork{depth: i})
		if i == 0 {
			b.TrailEnd = end
		}
	}
}

// culpritsAt returns the values that may have provoked the error which began in a span: those that its message quotes, those on the line
// that raised it which are null or empty, or else the last answer that the span got. A command's are its arguments.
func (b *chainBuilder) culpritsAt(origin trace.Node) []Occurrence {
	const mostChildren, shortestName = 6, 4
	message, line := origin.Error().Message, exitLine(origin)
	var quoted, empty []Occurrence
	walk := valueWalk{visit: func(w *valueWalk, v trace.Value) {
		isFilled := isContainer(v) && (v.Kind != trace.List || lengthOf(v) > 0)
		if isFilled || v.Kind == trace.ErrorValue || w.isAbsentError(v) || v.Kind >= trace.Unreadable {
			return
		}
		o := w.occurrence(v)
		value := soughtAt(o)
		isOnLine := w.node != origin && o.IsBare || b.isNamedOnLine(origin, line, o.Name)
		isQuoted := value.text != "" && v.Text != message && hasToken(message, value.text)
		isNamed := len(o.Name) >= shortestName && strings.Contains(NameKey(message), NameKey(o.Name))
		switch {
		case slices.ContainsFunc(quoted, func(known Occurrence) bool { return known.Value.Text == v.Text }):
		case isQuoted && (value.isDistinctive() || o.IsBare && v.Kind != trace.Bool),
			isNamed && (kinds.IsCommand(origin) || value.isUbiquitous()):
			quoted = append(quoted, o)
		case value.text == "" && isOnLine && !b.tracer.isVoid(o):
			empty = append(empty, o)
		}
	}}
	at := Occurrence{Span: origin, Direction: CameOut}
	children := b.tracer.childrenBefore(origin, at)
	for _, child := range children[:min(len(children), mostChildren)] {
		if !kinds.IsLog(child) && !child.HasError() && !strings.Contains(child.Name(), origin.Error().Type[lastDot(origin.Error().Type):]) {
			walk.outputs(child)
		}
	}
	walk.inputs(origin)
	culprits := slices.Concat(quoted[:min(len(quoted), 1)], empty[:min(len(empty), 1)])
	if empty == nil && origin.Kind() == trace.Call {
		culprits = append(b.decidingAnswers(origin, at), culprits...)
	}
	return culprits
}
