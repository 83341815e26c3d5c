package diagnose

import (
	"slices"
	"strings"

	"github.com/rootline/rootline/effect/kinds"
	"github.com/rootline/rootline/trace"
)

// This file judges a call by its shape: whether it only fetched a field, only handed on, or did something unusual.

// tookUnusualEdge reports whether a call took an edge that no passing scenario took, in a function that some of them ran.
func (c *analysis) tookUnusualEdge(call trace.Node) bool {
	ran, _ := c.passing.count(call.Function(), entry)
	return ran > 0 && slices.ContainsFunc(call.Path(), func(edge trace.Edge) bool {
		took, unknown := c.passing.count(call.Function(), edge)
		return took+unknown == 0
	})
}

// isPlumbing reports whether a call is routine shared code: most passing scenarios run its function, and it took no edge that they do not
// take.
func (c *analysis) isPlumbing(call trace.Node) bool {
	const fewestScenarios = 5
	ran, _ := c.passing.count(call.Function(), entry)
	return len(c.passing.members) >= fewestScenarios && 4*ran > 3*len(c.passing.members) && !c.tookUnusualEdge(call)
}

// isAccessor reports whether a call ran at most two lines and called nothing, as a getter and a setter do.
func isAccessor(n trace.Node) bool {
	const mostEdges = 3
	return n.Kind() == trace.Call && n.Size() == 1 && len(n.Path()) <= mostEdges && isPlainAccess(n)
}

// isPlainAccess reports whether a call computed nothing: every value that it returned or stored was among its arguments. If the arguments
// were not fully recorded, a getter's or a setter's name is enough.
func isPlainAccess(n trace.Node) bool {
	args := argsOf(n)
	isCut := args.Items == nil
	for f := range args.All() {
		isCut = isCut || f.Value.More != 0 && isContainer(f.Value) || f.Value.Kind == trace.Opaque || f.Value.Kind == trace.Elided
	}
	name := n.Name()
	if isCut && accessorPrefix.MatchString(name[lastDot(name):]) {
		return true
	}
	given := inputs(n)
	return !n.HasError() && !slices.ContainsFunc(outputs(n), func(v trace.Value) bool { return !hasText(given, v) })
}

// isThin reports whether a call is a thin wrapper: at most one of its children is an effect other than a log line, or has children of its
// own.
func isThin(n trace.Node) bool {
	const mostLooked = 50
	working, looked := 0, 0
	for child := range n.Children() {
		if child.Kind() != trace.Call && !kinds.IsLog(child) || child.Size() > 1 {
			working++
		}
		if looked++; working > 1 || looked == mostLooked {
			return false
		}
	}
	return true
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

// lastDot returns where the last part of a dotted name begins.
func lastDot(name string) int { return strings.LastIndexByte(name, '.') + 1 }
