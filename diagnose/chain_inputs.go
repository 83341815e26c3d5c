package diagnose

import (
	"cmp"
	"slices"
	"strings"

	"github.com/rootline/rootline/effect/kinds"
	"github.com/rootline/rootline/trace"
)

// maxInputsFollowed bounds the inputs of one call that a chain goes on to.
const maxInputsFollowed = 3

// isComputed reports whether a call could have computed the value at an occurrence from other values that it had.
func (t *valueTracer) isComputed(at Occurrence, holder trace.Node) bool {
	origin := t.origin(at)
	if holder.Kind() != trace.Call || !origin.Maker.Valid() {
		return false
	}
	if t.hasTemplateOf(holder, cmp.Or(at.Part, at.Value.Text)) {
		return true
	}
	available := t.availableValues(origin)
	return relatedByArithmetic(available, at.Value.Text) != nil ||
		slices.ContainsFunc(relatedByText(available, at.Value.Text), func(input CandidateInput) bool {
			return input.Tie == TieAlike || input.Tie == TiePart && 2*len(input.Value.Text) >= len(at.Value.Text)
		}) || at.Value.Kind == trace.Number && at.Direction != WentIn && !isAccessor(holder) && isThin(holder)
}

// hasTemplateOf reports whether a call's source has a literal from which it could have formatted a text that ends in a number.
func (t *valueTracer) hasTemplateOf(call trace.Node, text string) bool {
	const shortest = 5
	words := strings.TrimRight(text, "0123456789")
	words = words[strings.LastIndexAny(words, "/ ")+1:]
	source := t.recording.Source(call.Function())
	if len(words) < shortest || strings.HasSuffix(text, words) || source == nil {
		return false
	}
	literals := literal.FindAllString(strings.Join(source.Lines, "\n"), -1)
	return slices.ContainsFunc(literals, func(written string) bool { return strings.Contains(written, words) })
}

// makerStep returns the step for the call at which a trail ends, and the inputs of that call that are worth following.
func (b *chainBuilder) makerStep(end TrailEnd) (step Step, inputs []Occurrence) {
	at, origin := end.At, b.tracer.origin(end.At)
	step = Step{Span: end.Holder, Relation: Makes, At: at, priority: decisive}
	available, value := b.tracer.availableValues(origin), soughtAt(at)
	if value.text == "" && value.length == 0 {
		if emptied, found := b.emptiedInput(end); found {
			step.Relation, step.From = Alters, []Occurrence{emptied}
			return step, b.decidingAnswers(end.Holder, at)
		}
	}
	related := relatedByArithmetic(available, at.Value.Text)
	if isFormatted := b.tracer.hasTemplateOf(end.Holder, value.text); related == nil && value.isDistinctive() && (!at.Inside || isFormatted) {
		related = slices.DeleteFunc(relatedByText(available, cmp.Or(at.Part, at.Value.Text)), func(input CandidateInput) bool {
			isCalleesResult := isFormatted && input.Direction == CameOut && input.IsBare
			return input.Tie == TiePart && !soughtAt(input.Occurrence).isDistinctive() && !isCalleesResult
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
	// An accessor that gives what no probe read did not make the value in any sense that matters, and nor did plumbing that has no inputs.
	inputs = b.quantitiesOf(end.Holder, at)
	if at.Value.Kind == trace.Null && !at.IsBare && end.Holder.Size() == 1 {
		// A field that a constructor left empty tells nothing.
		step.priority = incidental
	} else if isAccessor(end.Holder) || inputs == nil && b.isPlumbing(end.Holder) && end.Holder.Size() == 1 {
		step.priority = helpful
	}
	if inputs == nil && (value.isUbiquitous() || b.symptom.isStatus) {
		inputs = b.decidingAnswers(end.Holder, at)
	}
	return step, inputs
}

// quantitiesOf returns a few of the numbers, times or durations from which a call may have computed another such value, for a chain to
// follow.
func (b *chainBuilder) quantitiesOf(call trace.Node, gave Occurrence) []Occurrence {
	if gave.Value.Kind != trace.Number && gave.Value.Kind != trace.Time && gave.Value.Kind != trace.Symbol {
		return nil
	}
	origin := b.tracer.origin(gave)
	inputs := slices.DeleteFunc(b.tracer.onTheLineFirst(b.tracer.availableValues(origin), origin), func(input Occurrence) bool {
		isUsed := input.Direction != WentIn && input.IsBare && !b.isPlumbing(input.Span) ||
			input.Direction == WentIn && b.isNamedOnPath(call, input.Name)
		isOnlyArgument := input.Direction == WentIn && input.IsBare && len(call.Args()) == 1
		return input.Value.Kind != gave.Value.Kind && !isOnlyArgument || !isUsed || soughtAt(input).isUbiquitous() ||
			canonical(input.Value) == canonical(gave.Value) || idName.MatchString(input.Name) && input.Value.Kind == trace.Number
	})
	if len(inputs) == 0 {
		return nil
	}
	return inputs[:min(len(inputs), maxInputsFollowed)]
}

// inputsOfChooser returns the values to follow next when a trail ends in a setting or a constant: the other numbers that were available to
// the call which picked that value as its result, as a call that applies a limit does.
func (b *chainBuilder) inputsOfChooser(hops []hop) []Occurrence {
	for _, h := range slices.Backward(hops[:len(hops)-1]) {
		if h.Direction != WentIn && h.Span.Kind() == trace.Call && !isAccessor(h.Span) && !b.isDriver(h.Span) {
			return b.quantitiesOf(h.Span, h.Occurrence)
		}
	}
	return nil
}

// emptiedInput returns the non-empty input that a call seems to have turned into the empty value at a trail's end. That is an input of the
// same kind and name or, for a bare result, any whole input of that kind.
func (b *chainBuilder) emptiedInput(end TrailEnd) (emptied Occurrence, found bool) {
	key := keyOf(end.At)
	walk := valueWalk{visit: func(w *valueWalk, v trace.Value) {
		if found || v.Kind != end.At.Value.Kind || v.Text == "" && lengthOf(v) == 0 || v.Kind == trace.Null {
			return
		}
		if o := w.occurrence(v); namesAgree(keyOf(o), key) || len(w.steps) == 1 && end.At.IsBare && end.At.Direction == CameOut {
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
	key, words := NameKey(name), identifier.FindAllString(c.recording.Source(call.Function()).At(line), -1)
	return key != "" && slices.ContainsFunc(words, func(word string) bool { return NameKey(word) == key })
}

// decidingAnswers returns the callee's result on which a call probably branched before it produced a value: the last boolean, null or empty
// list. If the call is a thin wrapper that got none, the search goes on in its callers.
func (b *chainBuilder) decidingAnswers(call trace.Node, gave Occurrence) []Occurrence {
	const mostCallers, mostChildren = 3, 4
	for level := 0; level <= mostCallers && call.Valid() && call.Kind() == trace.Call && !b.isDriver(call); level++ {
		children := b.tracer.childrenBefore(call, gave)
		for _, child := range children[:min(len(children), mostChildren)] {
			if answer, found := b.answerOf(child); found && (level == 0 || canonical(answer.Value) != "true") {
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
		if w.direction != CameOut || v.Kind == trace.Tuple || w.isAbsentError(v) {
			return
		}
		if visited++; visited == 1 && (v.Kind == trace.Bool || v.Kind == trace.Null || v.Kind == trace.List && lengthOf(v) == 0) {
			answer, found = w.occurrence(v), true
		}
	}}
	walk.outputs(n)
	return answer, found && !b.tracer.isVoid(answer)
}
