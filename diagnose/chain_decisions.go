package diagnose

import (
	"cmp"
	"slices"

	"github.com/rootline/rootline/effect/kinds"
	"github.com/rootline/rootline/trace"
)

// This file has the steps for a value that is right in itself, and is wrong only in being there: the decisions that let it through.

// addSelection adds the steps that show why a value which the test supplied, and nothing altered, was wrongly included in a result. It
// follows the conditions of the read that returned the value, and adds the last predicate that was given the value.
func (b *chainBuilder) addSelection() {
	if b.TrailEnd.Reason != GivenByTest || b.symptom.isStatus || !b.symptom.value.isDistinctive() {
		return
	}
	if i := slices.IndexFunc(b.steps, func(s Step) bool { return s.Relation == Reads && !s.Expected }); i >= 0 {
		read := b.steps[i].Span
		operands := kinds.Operands(read)
		b.followOperands(read, operands.Conditions, fork{depth: 1})
		b.addSender(read, helpful)
	}
	const mostLooked = 2000
	var last Step
	looked := 0
	for n := range b.Tree.WithValue(b.symptom.value.hint(), nil) {
		if n.ResultKind() != trace.Bool || n.Kind() != trace.Call || !b.beganBeforeFailure(n) ||
			b.isDriver(n) || b.isPlumbing(n) || isAccessor(n) {
			continue
		}
		if looked++; looked > mostLooked {
			break
		}
		given, how := b.symptom.value.bestIn(n, true)
		if how < likeWhole {
			continue
		}
		b.noteHolder(n, Occurrence{}, 1)
		if !last.Span.Valid() || !last.Span.Contains(n) {
			answer, _ := b.answerOf(n)
			last = Step{Span: n, Relation: Judges, Basis: BasisText, At: answer, From: []Occurrence{given}, priority: telling}
		}
	}
	if last.Span.Valid() && last.At.Span.Valid() {
		b.add(last)
	}
}

// addFirstDivergence adds the first call to return a value after going a way that no passing scenario went, within the nearest call
// around the start of the chain that has one. It is for a chain in which no call did anything unusual, as when a decision went wrong and
// the values were all right.
func (b *chainBuilder) addFirstDivergence() {
	const mostLooked = 20_000
	isUnusual := func(s Step) bool {
		return s.Span.Kind() == trace.Call && (s.priority <= telling || s.Relation == Makes) && b.tookUnusualEdge(s.Span)
	}
	within := cmp.Or(b.TrailEnd.Holder, b.symptom.origin, b.symptom.last)
	if b.TrailEnd.Reason != NoInputHasIt && b.TrailEnd.Reason != NoTrail || b.isDriver(within) {
		within = b.symptom.last
	}
	if slices.ContainsFunc(b.steps, func(s Step) bool { return s.Relation != Raises && s.Relation != Precedes && isUnusual(s) }) {
		return
	}
	by := cmp.Or(b.settled, within.End())
	for ; within.Valid() && !b.isDriver(within) && within.Size() <= mostLooked; within = within.Parent() {
		var first trace.Node
		for n := range within.Subtree() {
			isCandidate := n != within && n.Kind() == trace.Call && n.Ending() == trace.Returned && n.End() <= by && !b.isDriver(n)
			if isCandidate && (!first.Valid() || n.End() < first.End()) && b.tookUnusualEdge(n) && b.gaveSomething(n) {
				first = n
			}
		}
		if first.Valid() {
			b.add(Step{Span: first, Relation: Informs, Basis: BasisValue, Other: within, priority: telling})
			return
		}
	}
}

// gaveSomething reports whether a call returned a value or changed an argument.
func (b *chainBuilder) gaveSomething(call trace.Node) bool {
	return call.Changed() != nil || call.ResultKind() != trace.Absent &&
		!b.tracer.isVoid(Occurrence{Span: call, Direction: CameOut, Value: call.Result()})
}
