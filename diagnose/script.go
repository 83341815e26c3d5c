package diagnose

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/rootline/rootline/effect/kinds"
	"github.com/rootline/rootline/trace"
)

// Script returns the scenario of a run that was one script, with no test and no request, or nil. Of several processes it takes the busiest.
func (e *Engine) Script() (script *trace.Scenario) {
	for _, s := range e.recording.Scenarios {
		if s.Kind != trace.Program {
			return nil
		}
		if s.Outcome != trace.Unfinished && (script == nil || e.recording.Weight(s.ID) > e.recording.Weight(script.ID)) {
			script = s
		}
	}
	return script
}

// isDriver reports whether a span is a call of the driver, the code that exercises the program: test code, or the code in a script's own
// file. It is false for the zero Node.
func (c *analysis) isDriver(n trace.Node) bool {
	if !n.Valid() {
		return false
	}
	if c.isTestCode(n) {
		return true
	}
	return c.Subject.Kind == trace.Program && n.Kind() == trace.Call && c.recording.Function(n.Function()).File == c.scriptFile
}

// findScriptFile takes the file of the largest outermost call as the script's file, unless the whole program is in that file.
func (c *analysis) findScriptFile() {
	if c.Subject.Kind != trace.Program || c.Tree.Len() == 0 {
		return
	}
	main := slices.MaxFunc(slices.Collect(c.Tree.Roots()), func(a, b trace.Node) int { return a.Size() - b.Size() })
	file := c.recording.Function(main.Function()).File
	isElsewhere := func(n trace.Node) bool {
		return n.Kind() == trace.Call && c.recording.Function(n.Function()).File != file
	}
	if main.Kind() == trace.Call && trace.Find(c.Tree.All(), isElsewhere).Valid() {
		c.scriptFile, c.scriptMain = file, main.Function()
	}
}

// driverCalls returns the calls that the driver made of other code.
func (c *analysis) driverCalls() (driverCalls []trace.Node) { return slices.Collect(c.eachDriverCall) }

// eachDriverCall yields the outermost spans of other code that the driver started, without log lines.
func (c *analysis) eachDriverCall(yield func(trace.Node) bool) {
	for order := 0; order < c.Tree.Len(); order++ {
		n := c.Tree.At(order)
		up := n.Parent()
		outermost := up.Valid() && (c.isDriver(up) || !up.Parent().Valid() && c.Subject.Kind == trace.Program)
		if outermost && !kinds.IsLog(n) && !c.isDriver(n) {
			order += n.Size() - 1
			if !yield(n) {
				return
			}
		}
	}
}

var warning = regexp.MustCompile(`(?i)warn|err|severe|crit|fatal`)

// inferFailure gives a script that did not fail a Failure to explain: the last exception that reached the script, or else the last
// warning. If there is neither, it leaves Failure zero.
func (c *analysis) inferFailure() {
	driverCalls := c.driverCalls()
	for _, n := range slices.Backward(driverCalls) {
		if n.HasError() {
			c.Failure = trace.Failure{Time: n.End(), Message: n.Error().String(), Error: n.Error(), Span: n.ID()}
			return
		}
	}
	for n := range c.Tree.Backward() {
		if !kinds.IsLog(n) {
			continue
		}
		if level := n.Attribute(trace.Level).Text; warning.MatchString(level) {
			c.Failure = trace.Failure{Time: n.End(), Message: strings.ToLower(level) + ": " + n.Name(), Error: n.Error(), Span: n.ID()}
			return
		}
	}
}

// findRejectedCall finds the driver's call that contains the symptom.
func (c *analysis) findRejectedCall() {
	for n := range c.eachDriverCall {
		if c.symptom.last.Valid() && n.Contains(c.symptom.last) {
			c.RejectedCall = n
		}
	}
}

// spectrumOfRepeats builds a spectrum from the driver's other calls of the rejected call's function, and lists those calls in Repeats. It
// stands in for passing scenarios when there are none.
func (c *analysis) spectrumOfRepeats() *spectrum {
	s, driverCalls := newSpectrum(), c.driverCalls()
	for _, other := range driverCalls {
		if !c.RejectedCall.Valid() || other == c.RejectedCall || other.Name() != c.RejectedCall.Name() || other.HasError() {
			continue
		}
		records := map[trace.FunctionID]trace.Coverage{}
		for n := range other.Subtree() {
			t := records[n.Function()]
			records[n.Function()] = trace.Coverage{Function: n.Function(), Calls: 1, Path: append(t.Path, n.Path()...)}
		}
		for id, t := range records {
			slices.SortFunc(t.Path, trace.Edge.Compare)
			t.Path = slices.Compact(t.Path)
			records[id] = t
		}
		s.add(nil, slices.Collect(maps.Values(records)))
		c.Repeats = append(c.Repeats, other)
	}
	return s
}
