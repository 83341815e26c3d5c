package diagnose

import (
	"maps"
	"regexp"
	"slices"
	"strings"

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

// isDriver reports whether a span is a call of the code that tries the program out: a test's, or that in a script's own file.
func (c *inquiry) isDriver(n trace.Node) bool {
	if c.isTestCode(n) {
		return true
	}
	return c.Subject.Kind == trace.Program && n.Kind() == trace.Call && c.recording.Function(n.Function()).File == c.scriptFile
}

// findScriptFile takes the file of the longest outermost call, unless the whole program is in that.
func (c *inquiry) findScriptFile() {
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

// trials returns the calls that the driver made of other code.
func (c *inquiry) trials() (trials []trace.Node) { return slices.Collect(c.eachTrial) }

func (c *inquiry) eachTrial(yield func(trace.Node) bool) {
	for order := 0; order < c.Tree.Len(); order++ {
		n := c.Tree.At(order)
		up := n.Parent()
		outermost := up.Valid() && (c.isDriver(up) || !up.Parent().Valid() && c.Subject.Kind == trace.Program)
		if outermost && n.Kind() != trace.Log && !c.isDriver(n) {
			if order += n.Size() - 1; !yield(n) {
				return
			}
		}
	}
}

var warning = regexp.MustCompile(`(?i)warn|err|severe|crit|fatal`)

// anchor finds what stands out in a script that did not fail: the last exception that reached it, or else the last warning.
// Failing those, what it printed came from its last call.
func (c *inquiry) anchor() {
	trials := c.trials()
	for _, n := range slices.Backward(trials) {
		if n.HasError() {
			c.Failure = trace.Failure{Time: n.End(), Message: n.Error().String(), Error: n.Error(), Span: n.ID()}
			return
		}
	}
	for n := range c.Tree.Backward() {
		if level := n.Attribute(trace.Level).Text; n.Kind() == trace.Log && warning.MatchString(level) {
			c.Failure = trace.Failure{Time: n.End(), Message: strings.ToLower(level) + ": " + n.Name(), Error: n.Error(), Span: n.ID()}
			return
		}
	}
}

func (c *inquiry) findTrial() {
	for n := range c.eachTrial {
		if c.symptom.last.Valid() && n.Contains(c.symptom.last) {
			c.RejectedCall = n
		}
	}
}

// repeats sets the trial in which the symptom lies against the other calls of its function, where no scenario passed.
func (c *inquiry) repeats() *spectrum {
	s, trials := newSpectrum(), c.trials()
	for _, other := range trials {
		if !c.RejectedCall.Valid() || other == c.RejectedCall || other.Name() != c.RejectedCall.Name() || other.HasError() {
			continue
		}
		tallies := map[trace.FunctionID]trace.Coverage{}
		for n := range other.Subtree() {
			t := tallies[n.Function()]
			tallies[n.Function()] = trace.Coverage{Function: n.Function(), Calls: 1, Path: append(t.Path, n.Path()...)}
		}
		for id, t := range tallies {
			slices.SortFunc(t.Path, trace.Edge.Compare)
			t.Path = slices.Compact(t.Path)
			tallies[id] = t
		}
		s.add(nil, slices.Collect(maps.Values(tallies)))
		c.Repeats = append(c.Repeats, other)
	}
	return s
}
