package diagnose

import (
	"cmp"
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
				c.Suspects[i].Score = share * caller.Score
				c.Suspects[i].Call, c.Suspects[i].Answered = callBeforeEdge(callee, caller.rarest)
			}
			break
		}
	}
}

// callBeforeEdge returns the call after which a caller took an edge. last is the caller's last call of some function from the line that the
// edge leaves, and a loop may have made earlier ones. A path does not have its edges in order, so the call may not be known. The result is
// then the call with the least common outcome, and false.
func callBeforeEdge(last trace.Node, edge trace.Edge) (call trace.Node, isKnown bool) {
	caller := last.Parent()
	otherEdges := slices.DeleteFunc(slices.Clone(caller.Path()), func(other trace.Edge) bool { return other == edge })
	afterEdge, withoutEdge := linesReachedFrom(caller.Path(), edge.To), linesReachedFrom(otherEdges, edge.From)
	isOnlyWay := !slices.ContainsFunc(otherEdges, func(other trace.Edge) bool { return other.From == edge.From })
	isFolded := slices.ContainsFunc(caller.Folded(), func(fold trace.Fold) bool { return fold.Function == last.Function() })
	if isOnlyWay || !afterEdge[edge.From] && !isFolded {
		return last, true
	}
	var calls []trace.Node
	outcomes := map[string]int{}
	for child := range caller.Children() {
		line := int32(child.CallLine())
		if child.Function() == last.Function() && line == edge.From {
			calls = append(calls, child)
			outcomes[verdictOf(child)]++
		} else if calls != nil && !isFolded && afterEdge[line] && !withoutEdge[line] {
			// Only the edge leads from the last call to this child's line.
			return calls[len(calls)-1], true
		}
	}
	call = slices.MinFunc(calls, func(a, b trace.Node) int { return outcomes[verdictOf(a)] - outcomes[verdictOf(b)] })
	return call, len(calls) == 1 && !isFolded
}

// linesReachedFrom returns a line, and the lines that some edges lead to from it.
func linesReachedFrom(edges []trace.Edge, line int32) map[int32]bool {
	reached := map[int32]bool{line: line > 0}
	for known := 0; known < len(reached); {
		known = len(reached)
		for _, edge := range edges {
			if reached[edge.From] && edge.To > 0 {
				reached[edge.To] = true
			}
		}
	}
	return reached
}

// liftSteps moves functions of the cause chain up the list of suspects, into the third, fifth and further odd places. Code that every test
// runs scores low even where the wrong value was seen to pass. The suspects must be sorted, and stay so.
func (c *analysis) liftSteps(places map[trace.FunctionID]placeOnChain) {
	const firstPlace = 2
	for place := firstPlace; place < min(len(c.Suspects), MaxSuspects) && c.engine.Without != Trail; place += 2 {
		weightOf := func(s Suspect) float64 { return places[s.Function.ID].weight }
		most := weightOf(slices.MaxFunc(c.Suspects[place:], func(a, b Suspect) int { return cmp.Compare(weightOf(a), weightOf(b)) }))
		if most <= 1 {
			return
		}
		found := slices.IndexFunc(c.Suspects[place:], func(s Suspect) bool { return weightOf(s) == most })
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
