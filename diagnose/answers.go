package diagnose

import (
	"slices"

	"github.com/rootline/rootline/trace"
)

// liftAnswers raises a callee's score to just below that of a top suspect which called it, if the caller went on from that call by an edge
// that no passing scenario took. A small helper that returns a wrong result takes its usual path, and only its caller looks unusual. The
// suspects must be sorted, and need sorting again afterwards.
func (c *analysis) liftAnswers() {
	const mostCallers, share = 3, 0.95
	if c.engine.Without == Answer {
		return
	}
	for _, caller := range slices.Clone(c.Suspects[:min(len(c.Suspects), mostCallers)]) {
		line := int(caller.rarest.From)
		if !caller.Call.Valid() || line <= 0 || caller.Passing+caller.Unknown > 0 || !slices.Contains(caller.Call.Path(), caller.rarest) {
			continue
		}
		for callee := range caller.Call.ChildrenBackward() {
			if callee.Kind() != trace.Call || callee.CallLine() != line || callee.Ending() != trace.Returned || isAccessor(callee) ||
				callee.ResultKind() == trace.Absent || c.tracer.isVoid(Occurrence{Span: callee, Direction: CameOut, Value: callee.Result()}) {
				continue
			}
			i := slices.IndexFunc(c.Suspects, func(s Suspect) bool { return s.Function.ID == callee.Function() })
			if i >= 0 && c.Suspects[i].Score < share*caller.Score {
				c.Suspects[i].Score, c.Suspects[i].Call, c.Suspects[i].Answered = share*caller.Score, callee, true
			}
			break
		}
	}
}

// liftSteps moves functions of the cause chain up the list of suspects, into the third, fifth and further odd places. Code that every test
// runs scores low even where the wrong value was seen to pass. The suspects must be sorted, and stay so.
func (c *analysis) liftSteps(places map[trace.FunctionID]placeOnChain) {
	const firstPlace = 2
	for place := firstPlace; place < min(len(c.Suspects), MaxSuspects) && c.engine.Without != Trail; place += 2 {
		found := slices.IndexFunc(c.Suspects[place:], func(s Suspect) bool { return places[s.Function.ID].weight > 1 })
		if found < 0 {
			return
		}
		lifted := c.Suspects[place+found]
		lifted.Score = c.Suspects[place].Score
		c.Suspects = slices.Insert(slices.Delete(c.Suspects, place+found, place+found+1), place, lifted)
	}
}

// IsLikely reports whether the evidence is strong enough for a report to label the first suspect "likely". docs/accuracy.md says how often
// such a suspect is right.
func (d *Diagnosis) IsLikely() bool {
	const lead = 2
	if len(d.Suspects) == 0 || d.Suspects[0].Function.Test {
		return false
	}
	first := d.Suspects[0]
	if first.Fact != "" {
		return first.Fact != Pollutes
	}
	if first.IsConfirmed() {
		return !slices.ContainsFunc(d.Suspects[1:], Suspect.IsConfirmed)
	}
	isAhead := len(d.Suspects) == 1 || first.Score >= lead*d.Suspects[1].Score
	isUnique := d.Passing > 0 && first.Passing+first.Unknown == 0 && first.Rare != RareCall && !first.Rewritten
	madeIt := slices.ContainsFunc(d.Chain, func(s Step) bool {
		return s.Span.Function() == first.Function.ID && !s.Expected && (s.Relation == Makes || s.Relation == Alters || s.Relation == Absorbs)
	})
	return isAhead && (first.Finding != nil || madeIt && isUnique)
}
