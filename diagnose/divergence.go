package diagnose

import (
	"cmp"
	"slices"

	"github.com/rootline/rootline/trace"
)

// Part returns the first divergence between a failed run of a test, which is in recording, and a passing run of the same test. That is
// the first call to run other lines or, failing that, the first span to end differently. It returns nil if there is none.
func Part(recording *trace.Recording, failed, passed *trace.Tree) *trace.Divergence {
	if failed.Len() == 0 || passed.Len() == 0 {
		return nil
	}
	outside := func(n trace.Node) bool { return !recording.Function(n.Function()).Test }
	for _, differs := range []func(a, b trace.Node) bool{
		// Lines that only the passing run has do not count: an error cuts a path short, which is a consequence and not a choice.
		func(a, b trace.Node) bool { return outside(a) && linesOnly(a, b) != nil },
		func(a, b trace.Node) bool { return outside(a) && outcomeOf(a).String() != outcomeOf(b).String() },
		func(a, b trace.Node) bool {
			return linesOnly(a, b) != nil || differences(argsOf(a), argsOf(b), "") != nil
		},
	} {
		a, b := firstPair(failed.At(0), passed.At(0), differs)
		if !a.Valid() {
			continue
		}
		p := &trace.Divergence{
			Name: a.Name(), FailingLines: linesOnly(a, b), PassingLines: linesOnly(b, a),
			Failing: differences(argsOf(a), argsOf(b), ""), Passing: differences(argsOf(b), argsOf(a), ""),
		}
		if a.Kind() == trace.Call {
			p.Function = cmp.Or(recording.Function(a.Function()).Short, a.Name())
		}
		if one, other := outcomeOf(a), outcomeOf(b); one.String() != other.String() {
			p.Failing, p.Passing = append(p.Failing, trace.Field{Value: one}), append(p.Passing, trace.Field{Value: other})
		}
		return p
	}
	return nil
}

// firstPair returns the first pair of corresponding spans that differ. It walks two spans and their later siblings for as long as those
// match, and compares children before their parents.
func firstPair(this, that trace.Node, differs func(a, b trace.Node) bool) (a, b trace.Node) {
	for ; this.Valid() && that.Valid() && this.Kind() == that.Kind(); this, that = this.NextSibling(), that.NextSibling() {
		if this.Kind() == trace.Call && this.Name() != that.Name() {
			break
		}
		if a, b = firstPair(this.FirstChild(), that.FirstChild(), differs); a.Valid() {
			return a, b
		}
		if differs(this, that) {
			return this, that
		}
	}
	return trace.Node{}, trace.Node{}
}

// linesOnly returns the source lines that the call n ran and the call other did not.
func linesOnly(n, other trace.Node) (lines []int) {
	for _, edge := range n.Path() {
		if edge.To > 0 && !slices.ContainsFunc(other.Path(), func(e trace.Edge) bool { return e.To == edge.To }) {
			lines = append(lines, int(edge.To))
		}
	}
	slices.Sort(lines)
	return slices.Compact(lines)
}

// outcomeOf returns a span's error, or else its result.
func outcomeOf(n trace.Node) trace.Value {
	if n.HasError() {
		return trace.Value{Kind: trace.Symbol, Text: n.Error().String()}
	}
	return n.Result()
}
