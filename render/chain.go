package render

import (
	"cmp"
	"fmt"

	"github.com/rootline/rootline/diagnose"
	"github.com/rootline/rootline/effect/kinds"
	"github.com/rootline/rootline/trace"
)

// A link is one step of the cause chain as a report shows it: the span, and what was seen of it.
type link struct {
	diagnose.Step
	text, remark Text
}

// line returns the span and the remark together.
func (l link) line() Text {
	if l.remark == nil {
		return l.text
	}
	return Phrase(l.text, ": ", l.remark)
}

// chain returns the links of a diagnosis's cause chain.
func (p spanWriter) chain(d *diagnose.Diagnosis) (links []link) {
	for _, step := range d.Chain {
		links = append(links, link{step, p.stepSpan(step), p.remark(step)})
	}
	return links
}

// stepSpan returns a step's span. A call that only moved a value has just its name, since the remark has the value.
func (p spanWriter) stepSpan(step diagnose.Step) Text {
	n := step.Span
	if n.Kind() != trace.Call {
		return Phrase(spanRef(n.ID()), " ", p.briefEffect(n, step.At))
	}
	text := Phrase(spanRef(n.ID()), " ", shortName(p.recording.Function(n.Function())))
	if !showsValues(step) {
		return text
	}
	return Phrase(text, p.briefCall(n, nil))
}

// showsValues reports whether a step's call is shown with its arguments and its outcome.
func showsValues(step diagnose.Step) bool {
	switch step.Relation {
	case diagnose.Passes, diagnose.Carries, diagnose.HasLast, diagnose.Leads, diagnose.Alters, diagnose.Judges, diagnose.Wraps:
		return false
	}
	return step.Relation != diagnose.Rejected || !step.At.Span.Valid()
}

// remark says what was seen of a step's span.
func (p spanWriter) remark(step diagnose.Step) (text Text) {
	at, n := step.At, step.Span
	switch step.Relation {
	case diagnose.Rejected:
		if !at.Span.Valid() {
			return Phrase("the failure quotes this error")
		}
		if length := len(at.Value.Items) + max(at.Value.More, 0); at.Value.Kind == trace.List && length > 0 {
			// The failure names only its length.
			return Phrase(p.describeOccurrenceAs(n, at, fmt.Sprint("a list of ", length)), namedInClauses[step.NamedIn])
		}
		return Phrase(p.describeOccurrence(n, at), namedInClauses[step.NamedIn])
	case diagnose.Precedes:
		return Phrase(lastCallRemark(step))
	case diagnose.Raises:
		return Phrase("the error began here")
	case diagnose.Wraps:
		return Phrase("replaced the error of ", spanRef(step.Other.ID()))
	case diagnose.Warns:
		return Phrase("the last warning")
	case diagnose.Stuck:
		return Phrase("was still running at the failure")
	case diagnose.Answers:
		return Phrase("failed with it, in ", p.processName(n.Process()))
	case diagnose.Absorbs:
		return Phrase("gave no error, though ", spanRef(step.Other.ID()), " failed")
	case diagnose.WritesBefore:
		return Phrase("wrote there before ", spanRef(step.Other.ID()), " read")
	case diagnose.TriesToWrite:
		return Phrase("tried to write there before ", spanRef(step.Other.ID()), " read")
	case diagnose.WritesAfter:
		return Phrase("wrote there after ", spanRef(step.Other.ID()), " read")
	case diagnose.Leads:
		return Phrase("led to ", spanRef(step.Other.ID()))
	case diagnose.Informs:
		return Phrase("ran within ", spanRef(step.Other.ID()), ", by a path that passing scenarios did not take")
	case diagnose.Duplicates:
		return Phrase("repeats ", spanRef(step.Other.ID()), " with the same values")
	case diagnose.Decides:
		other := step.Passing
		p.width = narrow
		return Phrase("compare ", spanRef(other.Span.ID()), " in ", oneLine(other.Scenario.Name, narrow), p.outcome(other.Span.Span()))
	case diagnose.HasLast:
		text = Phrase(p.describeOccurrence(n, at), ", where the expected value was last seen")
		if step.Other.Valid() {
			text.add(" before ", spanRef(step.Other.ID()), " had it")
		}
		return text
	}
	if !at.Span.Valid() {
		return nil
	}
	// The line of a call that made its whole result says it all.
	isWhole := at.Span == n && (at.Path == "result" || at.Path == "rows") && !at.Inside && len(at.Value.String()) < narrow/2
	if step.Relation != diagnose.Makes && step.Relation != diagnose.Reads || step.Equation != "" || !isWhole {
		text = p.valueRemark(step)
	}
	if step.Basis == diagnose.BasisText && text == nil {
		return Phrase("matched by its text only")
	} else if step.Basis == diagnose.BasisText {
		text.add(" (matched by its text only)")
	}
	return text
}

// namedInClauses end the remark on a rejected value.
var namedInClauses = map[diagnose.NamedIn]string{
	diagnose.InFailure: ", which the failure names", diagnose.InSymptom: ", which the symptom names",
}

// lastCallRemark returns the remark on a step that is in the chain only because it came last.
func lastCallRemark(step diagnose.Step) string {
	switch {
	case step.NothingFailed && step.Other.Valid():
		return "the last call, accessors aside"
	case step.NothingFailed:
		return "the last call of the program"
	case step.Other.Valid():
		return "the last call before the failure, accessors aside"
	}
	return "the last call of the program before the failure"
}

// valueRemark says what a step's span did with the value that a trail follows.
func (p spanWriter) valueRemark(step diagnose.Step) Text {
	at, n := step.At, step.Span
	switch {
	case step.Relation == diagnose.Alters && step.From[0].ListLength != at.ListLength && step.From[0].Value.Text == at.Value.Text:
		return Phrase("had ", p.valueText(at), " in a list of ", step.From[0].ListLength, ", and gave it in a list of ", at.ListLength)
	case step.Relation == diagnose.Alters || step.Relation == diagnose.Judges:
		return Phrase(p.describeOccurrence(n, step.From[0]), ", and ", p.describeOccurrence(n, at))
	case step.Relation == diagnose.Makes && step.Equation != "":
		return Phrase(p.describeOccurrence(n, at), ", which is ", oneLine(step.Equation, narrow))
	case step.Relation == diagnose.Passes && len(step.From) > 0 && (step.From[0].Direction != diagnose.WentIn || step.From[0].Span == n):
		// A trail takes an empty text and a null for one value, and so 250 and "250".
		if p.valueText(step.From[0]) != p.valueText(at) {
			return Phrase(p.describeOccurrence(n, step.From[0]), ", and ", p.describeOccurrence(n, at))
		}
		return Phrase(p.describeOccurrence(n, step.From[0]), ", and ", p.describeOccurrenceAs(n, at, "it"))
	}
	return p.describeOccurrence(n, at)
}

// describeOccurrence says what a span did with the value of an occurrence, as in "returned 42 as total". The occurrence is in the span
// itself, in a span beneath it, or in the request that it served.
func (p spanWriter) describeOccurrence(n trace.Node, at diagnose.Occurrence) Text {
	return p.describeOccurrenceAs(n, at, p.valueText(at))
}

// describeOccurrenceAs is like describeOccurrence, with the given words in place of the value.
func (p spanWriter) describeOccurrenceAs(n trace.Node, at diagnose.Occurrence, value string) Text {
	name := ""
	if at.Name != "" {
		name = " as " + oneLine(at.Name, narrow)
	}
	if at.Inside && at.Name != "" {
		name = " in " + oneLine(at.Name, narrow)
	} else if at.Direction == diagnose.WentIn && at.Span.Kind() == trace.Call && at.Name != at.Path {
		name = " in " + oneLine(at.Path, narrow)
	}
	own, other := at.Span == n, spanRef(at.Span.ID())
	switch {
	case at.Direction == diagnose.WasStored && own:
		return Phrase("put ", value, " in ", oneLine(at.Path, narrow))
	case at.Direction == diagnose.WasStored:
		return Phrase("put ", value, " in ", oneLine(at.Path, narrow), " through ", other)
	case at.Direction == diagnose.WentIn && own && at.Span.Kind() != trace.Call && !kinds.IsIncoming(n):
		return Phrase("sent ", value, name)
	case at.Direction == diagnose.WentIn && own:
		return Phrase("was given ", value, name)
	case at.Direction == diagnose.WentIn && at.Span == n.Parent():
		return Phrase("could read ", value, " from request ", other, name)
	case at.Direction == diagnose.WentIn:
		return Phrase("passed ", value, " to ", other, name)
	case own && at.Path == "error":
		return Phrase("had ", value, " in its error")
	case own && at.Name == "" && (at.Inside || at.ListLength > 0):
		return Phrase("returned ", value, " in ", oneLine(at.Path, narrow))
	case own:
		return Phrase("returned ", value, name)
	}
	return Phrase("got ", value, " from ", other, name)
}

// valueText returns the value of an occurrence, or the part of a longer text that a trail follows.
func (p spanWriter) valueText(at diagnose.Occurrence) string {
	if at.Inside {
		return fit(trace.Text(at.Part), narrow)
	}
	if at.Value.Kind == trace.List && len(at.Value.String()) > narrow/2 {
		return "a list of " + fmt.Sprint(len(at.Value.Items)+max(at.Value.More, 0))
	}
	return fit(at.Value, narrow)
}

// trailEnd says why the chain goes no further back, or is empty.
func (p spanWriter) trailEnd(end diagnose.TrailEnd) Text {
	switch end.Reason {
	case diagnose.NoTrail:
		return nil
	case diagnose.NotFound:
		return Phrase("The rejected value was not found in the last calls, so it has no trail.")
	case diagnose.SymptomNotFound:
		return Phrase("No value of the symptom was found in the last calls, so there is no trail.")
	}
	text := Phrase("The trail of ", p.valueText(end.At), " ends ")
	switch end.Reason {
	case diagnose.GivenByTest:
		if end.InScript {
			text.add("in the script's own code.")
		} else {
			text.add("in the test's own code.")
		}
	case diagnose.NoWriteHasIt:
		text.add("at ", spanRef(end.At.Span.ID()), ": no write of it was found.")
	case diagnose.CameFromOutside:
		text.add("at ", spanRef(end.At.Span.ID()), ": it came from code that was not recorded.")
	case diagnose.TooLong:
		text.add("at ", spanRef(end.At.Span.ID()), ", where the search was given up.")
	default:
		text.add("in ", spanRef(end.Holder.ID()), ": no earlier source was found.")
	}
	return text
}

// processName returns the name of a process's container, or else of its program.
func (p spanWriter) processName(id trace.ProcessID) string {
	for _, one := range p.recording.Processes {
		if one.ID == id {
			return oneLine(cmp.Or(one.Container, one.Program), narrow)
		}
	}
	return "another process"
}
