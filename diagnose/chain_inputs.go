package diagnose

import (
	"slices"
	"strings"

	"github.com/rootline/rootline/effect/kinds"
	"github.com/rootline/rootline/trace"
)

// maxInputsFollowed bounds the inputs of one call that a chain goes on to.
const maxInputsFollowed = 3

// isComputed reports whether a holder had values from which it could have computed the value at an occurrence.
func (t *valueTracer) isComputed(at Occurrence, holder trace.Node) bool {
	if holder.Kind() != trace.Call {
		return false
	}
	available := t.available(t.origin(at))
	return relatedByArithmetic(available, at.Value.Text) != nil ||
		slices.ContainsFunc(relatedByText(available, at.Value.Text), func(input CandidateInput) bool {
			return input.Tie == TieAlike || input.Tie == TiePart && 2*len(input.Value.Text) >= len(at.Value.Text)
		}) || at.Value.Kind == trace.Number && at.Direction != WentIn && !isAccessor(holder) && isThin(holder)
}

// makerStep returns the step for the call at which a trail ends, and the inputs of that call that are worth following.
func (b *chainBuilder) makerStep(end TrailEnd) (step Step, inputs []Occurrence) {
	at, origin := end.At, b.tracer.origin(end.At)
	step = Step{Span: end.Holder, Relation: Makes, At: at, priority: decisive}
	available, value := b.tracer.available(origin), soughtAt(at)
	if value.text == "" && value.length == 0 {
		if emptied, found := b.emptiedInput(end); found {
			step.Relation, step.From = Alters, []Occurrence{emptied}
			return step, b.decidingAnswers(end.Holder, at)
		}
	}
	related := relatedByArithmetic(available, at.Value.Text)
	if related == nil && value.isDistinctive() && !at.Inside {
		related = slices.DeleteFunc(relatedByText(available, at.Value.Text), func(input CandidateInput) bool {
			return input.Tie == TiePart && !soughtAt(input.Occurrence).isDistinctive()
		})
	}
	for _, input := range related[:min(len(related), maxInputsFollowed)] {
		step.From, step.Equation = append(step.From, input.Occurrence), input.Equation
		if input.Tie == TieAlike {
			step.Relation = Alters
			break
		}
	}
	if step.From != nil {
		return step, step.From
	}
	// An accessor that gives what no probe read, or a constant, did not make the value in any sense that matters.
	if isAccessor(end.Holder) {
		step.priority = helpful
	}
	if at.Value.Kind == trace.Number || at.Value.Kind == trace.Time {
		inputs = slices.DeleteFunc(b.tracer.onTheLineFirst(available, origin), func(input Occurrence) bool {
			isComputed := input.Direction != WentIn && input.isBare || input.Direction == WentIn && b.isNamedOnPath(end.Holder, input.Name)
			return input.Value.Kind != at.Value.Kind || !isComputed || soughtAt(input).isUbiquitous()
		})
	}
	inputs = append(inputs[:min(len(inputs), maxInputsFollowed)], b.decidingAnswers(end.Holder, at)...)
	return step, inputs
}

// emptiedInput returns the input of a call that has the name of the empty value which the call gave, or else its only list or text.
func (b *chainBuilder) emptiedInput(end TrailEnd) (emptied Occurrence, found bool) {
	key := keyOf(end.At)
	walk := valueWalk{visit: func(w *valueWalk, v trace.Value) {
		if found || v.Kind != end.At.Value.Kind || v.Text == "" && lengthOf(v) == 0 || v.Kind == trace.Null {
			return
		}
		if o := w.occurrence(v); namesAgree(keyOf(o), key) || len(w.steps) == 1 && end.At.isBare && end.At.Direction == CameOut {
			emptied, found = o, true
		}
	}}
	for _, child := range b.tracer.childrenBefore(end.Holder, end.At) {
		if !isAccessor(child) && child.Kind() == trace.Call {
			walk.outputs(child)
		}
	}
	walk.inputs(end.Holder)
	return emptied, found
}

// isNamedOnPath reports whether a name is on one of the lines that a call ran.
func (c *analysis) isNamedOnPath(call trace.Node, name string) bool {
	return slices.ContainsFunc(LinesOf(call.Path()), func(line int) bool { return c.isNamedOnLine(call, line, name) })
}

// isNamedOnLine reports whether a name is on one line of a call's function.
func (c *analysis) isNamedOnLine(call trace.Node, line int, name string) bool {
	source, key := c.recording.Source(call.Function()), NameKey(name)
	if source == nil || key == "" || line < source.Line || line-source.Line >= len(source.Lines) {
		return false
	}
	return slices.ContainsFunc(identifier.FindAllString(source.Lines[line-source.Line], -1), func(word string) bool {
		return NameKey(word) == key
	})
}

// decidingAnswers returns the last yes, no or nothing that a call got from a callee before it gave some value. Where a call got none, as a
// helper that writes a status does not, the search goes on in its callers.
func (b *chainBuilder) decidingAnswers(call trace.Node, gave Occurrence) []Occurrence {
	const mostCallers, mostChildren = 3, 4
	for level := 0; level <= mostCallers && call.Valid() && call.Kind() == trace.Call && !b.isDriver(call); level++ {
		children := b.tracer.childrenBefore(call, gave)
		for _, child := range children[:min(len(children), mostChildren)] {
			if answer, found := b.answerOf(child); found {
				return []Occurrence{answer}
			}
		}
		if !isThin(call) {
			break
		}
		gave, call = Occurrence{Span: call, Direction: WentIn}, call.Parent()
	}
	return nil
}

// answerOf returns a span's result, if that is a truth value, a null or an empty list. Of several results it takes the first.
func (b *chainBuilder) answerOf(n trace.Node) (answer Occurrence, found bool) {
	if kinds.IsLog(n) || n.Ending() != trace.Returned {
		return answer, false
	}
	visited := 0
	walk := valueWalk{visit: func(w *valueWalk, v trace.Value) {
		if w.direction != CameOut || v.Kind == trace.Tuple {
			return
		}
		if visited++; visited == 1 && (v.Kind == trace.Bool || v.Kind == trace.Null || v.Kind == trace.List && lengthOf(v) == 0) {
			answer, found = w.occurrence(v), true
		}
	}}
	walk.outputs(n)
	// A sole nil that stands for "no error" decides nothing.
	isNoError := found && answer.Value.Text == "nil" && n.ResultKind() != trace.Tuple
	return answer, found && !isNoError && !b.tracer.isVoid(answer)
}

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
	for _, culprit := range b.culpritsAt(s.origin) {
		if end := b.addTrail(culprit, soughtAt(culprit), fork{}); b.TrailEnd.Reason == NoTrail {
			b.TrailEnd = end
		}
	}
}

// culpritsAt returns the values that may have provoked the error which began in a span: those that its message quotes, those on the line
// that raised it which are null or empty, or else the last answer that the span got. A command's are its arguments.
func (b *chainBuilder) culpritsAt(origin trace.Node) []Occurrence {
	const most, mostChildren = 2, 6
	message, line := origin.Error().Message, exitLine(origin)
	var quoted, empty []Occurrence
	walk := valueWalk{visit: func(w *valueWalk, v trace.Value) {
		if v.Kind == trace.ErrorValue || isContainer(v) && (v.Kind != trace.List || lengthOf(v) > 0) || v.Kind >= trace.Unreadable {
			return
		}
		o := w.occurrence(v)
		value := soughtAt(o)
		isOnLine := w.node == origin && b.isNamedOnLine(origin, line, o.Name) || w.node != origin && (o.isBare || b.isNamedOnLine(origin, line, o.Name))
		switch {
		case slices.ContainsFunc(quoted, func(known Occurrence) bool { return known.Value.Text == v.Text }):
		case value.text != "" && v.Text != message && hasToken(message, value.text) && (value.isDistinctive() || o.isBare && v.Kind != trace.Bool):
			quoted = append(quoted, o)
		case value.text == "" && (isOnLine || kinds.IsCommand(origin) && strings.Contains(strings.ToLower(message), "null") && o.Name != "" &&
			hasToken(strings.ToLower(message), o.Name)) && !b.tracer.isVoid(o) && (v.Text != "nil" || len(w.steps) != 2 || w.steps[1].index == 0):
			empty = append(empty, o)
		}
	}}
	at := Occurrence{Span: origin, Direction: CameOut}
	children := b.tracer.childrenBefore(origin, at)
	for _, child := range children[:min(len(children), mostChildren)] {
		if !kinds.IsLog(child) && !strings.Contains(child.Name(), origin.Error().Type) {
			walk.outputs(child)
		}
	}
	walk.inputs(origin)
	culprits := slices.Concat(empty[:min(len(empty), 1)], quoted)
	if culprits == nil {
		return b.decidingAnswers(origin, at)
	}
	return culprits[:min(len(culprits), most)]
}

// exitLine returns the line from which a call was left, or zero.
func exitLine(call trace.Node) int {
	if err := call.Error(); err != nil {
		if i := slices.IndexFunc(err.Stack, func(f trace.Frame) bool { return f.Function == call.Name() }); i >= 0 {
			return err.Stack[i].Line
		}
	}
	for _, edge := range call.Path() {
		if edge.To == trace.Boundary {
			return max(int(edge.From), 0)
		}
	}
	return 0
}

func lastDot(name string) int { return strings.LastIndexByte(name, '.') + 1 }
