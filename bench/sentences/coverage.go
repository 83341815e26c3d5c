package sentences

import (
	"slices"

	"github.com/rootline/rootline/trace"
)

// A coverage is what one scenario, or one call with all beneath it, did with each function.
type coverage map[trace.FunctionID]trace.Coverage

// coverageOf returns a scenario's coverage, which it reads on first use. An error in reading is kept in readErr.
func (c *Checker) coverageOf(scenario *trace.Scenario) coverage {
	if c.coverages[scenario.ID] == nil && c.readErr == nil {
		var records []trace.Coverage
		records, c.readErr = c.recording.Coverage(scenario.ID)
		c.coverages[scenario.ID] = coverage{}
		for _, record := range records {
			c.coverages[scenario.ID][record.Function] = record
		}
	}
	return c.coverages[scenario.ID]
}

// ownCoverages returns the coverage of the failed scenario, and of the tests around it, whose work a subtest may be checking.
func (s *section) ownCoverages() (all []coverage) {
	for scenario := s.scenario; scenario != nil; scenario = s.recording.Scenario(scenario.Parent) {
		all = append(all, s.coverageOf(scenario))
		for id, record := range all[len(all)-1] {
			if record.Calls > 0 && !s.recording.Function(id).Test {
				return all
			}
		}
	}
	return all
}

// passing returns the coverage of each passing scenario of the failure's kind. With a route it takes only the requests to that route.
func (s *section) passing(route string) (all []coverage) {
	for _, other := range slices.Concat(s.recording.Samples, s.recording.Scenarios) {
		if s.isPassingPeer(other) && (route == "" || words(trace.RouteOf(other.Name)).matches(route)) {
			all = append(all, s.coverageOf(other))
		}
	}
	return all
}

// isPassingPeer reports whether a scenario is one that the failure can be compared with.
func (s *section) isPassingPeer(other *trace.Scenario) bool {
	return other.Outcome == trace.Passed && other.Kind == s.scenario.Kind && other != s.scenario && !slices.Contains(s.Picked, other)
}

// otherCalls returns the coverage of each other call that the test made of one call's function, and that ended without an error.
func (s *section) otherCalls(call trace.Node) (all []coverage) {
	for order := 0; order < s.tree.Len(); order++ {
		n := s.tree.At(order)
		if s.isTestCode(n) || !n.Parent().Valid() || !s.isTestCode(n.Parent()) && n.Parent() != call.Parent() {
			continue
		}
		if order += n.Size() - 1; n != call && n.Name() == call.Name() && !n.HasError() {
			all = append(all, coverageBeneath(n))
		}
	}
	return all
}

// coverageBeneath returns the functions that ran in a span's subtree, with the edges that they took.
func coverageBeneath(root trace.Node) coverage {
	c := coverage{}
	for n := range root.Subtree() {
		c[n.Function()] = trace.Coverage{Calls: 1, Path: append(c[n.Function()].Path, n.Path()...)}
	}
	return c
}

// noneTook reports whether there are others to compare with, and none of them took an edge.
func noneTook(others []coverage, function trace.FunctionID, edge trace.Edge) bool {
	return others != nil && !slices.ContainsFunc(others, func(c coverage) bool { return slices.Contains(c[function].Path, edge) })
}

// ranLine returns a test of whether any of some functions ran a line.
func ranLine(functions []*trace.Function, line int) func(coverage) bool {
	return func(covered coverage) bool {
		return slices.ContainsFunc(functions, func(f *trace.Function) bool {
			return slices.ContainsFunc(covered[f.ID].Path, func(e trace.Edge) bool { return int(e.From) == line || int(e.To) == line })
		})
	}
}

// functionsIn returns the recorded functions that are declared in a file.
func (c *Checker) functionsIn(file string) []*trace.Function {
	if c.byFile == nil {
		c.byFile = map[string][]*trace.Function{}
		for _, f := range c.recording.Functions() {
			c.byFile[f.File] = append(c.byFile[f.File], f)
		}
	}
	return c.byFile[file]
}

// passingSpan returns the span with an ID in a passing scenario whose name a text begins with, or the zero Node.
func (c *Checker) passingSpan(id, text string) (trace.Node, *trace.Scenario) {
	for _, scenario := range c.recording.Scenarios {
		if scenario.Outcome != trace.Passed || words(scenario.Name)(text) == nil || c.treeOf(scenario) == nil {
			continue
		}
		if n := c.treeOf(scenario).Node(trace.SpanID(number(id))); n.Valid() {
			return n, scenario
		}
	}
	return trace.Node{}, nil
}
