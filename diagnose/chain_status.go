package diagnose

import (
	"net/http"
	"slices"
	"strconv"

	"github.com/rootline/rootline/effect/kinds"
	"github.com/rootline/rootline/trace"
)

// addStatusSteps explains a request that succeeded where the test expected it to be refused: by an error that a call absorbed, or by the
// answer that differs from the one with which a passing scenario was refused.
func (b *chainBuilder) addStatusSteps() error {
	request := b.symptom.rejected.Span
	if !b.symptom.isStatus || len(b.check.missing) == 0 {
		return nil
	}
	expected, _ := strconv.ParseInt(b.check.missing[0].text, 10, 64)
	if expected < http.StatusBadRequest {
		return nil
	}
	if failed := b.lastErrorBeneath(request); failed.Valid() && failed.Parent().Kind() == trace.Call && b.tookUnusualEdge(failed.Parent()) ||
		failed.Valid() && failed.Parent().Kind() == trace.Call && expected >= http.StatusInternalServerError {
		b.add(Step{Span: b.originOf(failed.Error(), failed), Relation: Raises, Basis: BasisError, priority: telling})
		b.add(Step{Span: failed.Parent(), Relation: Absorbs, Basis: BasisError, Other: failed, priority: decisive})
		b.noteHolder(failed.Parent(), Occurrence{Span: failed}, 0)
	}
	for _, m := range b.similar[:min(len(b.similar), maxComparedScenarios*3)] {
		if m.scenario == nil || m.kept > maxComparedSpans {
			continue
		}
		tree, err := b.engine.passingTree(m.scenario)
		if err != nil {
			return err
		}
		refused := trace.Find(tree.All(), func(n trace.Node) bool {
			return kinds.IsIncoming(n) && kinds.Status(n) == expected && trace.RouteOf(n.Name()) == trace.RouteOf(servedAs(request).Name())
		})
		if refused.Valid() && b.addDifferingAnswer(request, refused, m.scenario) {
			break
		}
	}
	return nil
}

// servedAs returns the server's span of a request, if that was recorded, and otherwise the request itself.
func servedAs(request trace.Node) trace.Node {
	if child := request.FirstChild(); kinds.IsOutgoing(request) && kinds.IsIncoming(child) {
		return child
	}
	return request
}

// lastErrorBeneath returns the call beneath a span that was the last to end with an error, and so the outermost to have that error.
func (c *analysis) lastErrorBeneath(root trace.Node) (last trace.Node) {
	for n := range root.Subtree() {
		if n != root && n.HasError() && !kinds.IsLog(n) && !c.isDriver(n) && (!last.Valid() || n.End() > last.End()) {
			last = n
		}
	}
	return last
}

// addDifferingAnswer compares a request with one that a passing scenario saw refused, and adds a [Decides] step for the first call whose
// outcome differs between them. It reports whether it found such a call.
func (b *chainBuilder) addDifferingAnswer(request, refused trace.Node, scenario *trace.Scenario) bool {
	calls := map[trace.FunctionID][]trace.Node{}
	for n := range refused.Subtree() {
		if n.Kind() == trace.Call {
			calls[n.Function()] = append(calls[n.Function()], n)
		}
	}
	var first *Step
	for n := range request.Subtree() {
		others := calls[n.Function()]
		if n.Kind() != trace.Call || len(others) == 0 || b.isDriver(n) {
			continue
		}
		other := others[0]
		calls[n.Function()] = others[1:]
		if verdictOf(n) != verdictOf(other) && !isAccessor(n) && (first == nil || n.End() < first.Span.End()) {
			first = &Step{Span: n, Relation: Decides, Basis: BasisValue, Passing: &Counterpart{Span: other, Scenario: scenario}, priority: decisive}
		}
	}
	if first != nil {
		b.add(*first)
		b.noteHolder(first.Span, Occurrence{}, 0)
	}
	return first != nil
}

// verdictOf reduces a call's outcome to what a caller would branch on.
func verdictOf(n trace.Node) string {
	result := n.Result()
	if result.Kind == trace.Tuple && len(result.Items) > 0 {
		result = result.Items[0].Value
	}
	switch {
	case n.HasError():
		return "error"
	case slices.Contains([]trace.ValueKind{trace.Bool, trace.Null}, result.Kind):
		return result.Text
	}
	return "value"
}
