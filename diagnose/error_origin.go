package diagnose

import (
	"strings"

	"github.com/rootline/rootline/effect/kinds"
	"github.com/rootline/rootline/trace"
)

// originOf descends from a span to the deepest that ended with the same error, or one that it wraps.
func (c *analysis) originOf(err *trace.Error, from trace.Node) trace.Node {
	for from.Valid() {
		var next trace.Node
		for child := range from.Children() {
			// A log line only tells of an error.
			if e := child.Error(); e != nil && !kinds.IsLog(child) &&
				(e.Message != "" && strings.Contains(err.Message, e.Message) || e.String() == err.String()) {
				next = child
			}
		}
		if !next.Valid() {
			break
		}
		from = next
	}
	return from
}

// followStack marks the recorded functions on the stack of an error and of its causes as raised.
func (c *analysis) followStack(err *trace.Error) {
	recorded := map[string]bool{}
	for _, f := range c.recording.Functions() {
		recorded[f.Name] = !f.Test
	}
	for ; err != nil; err = err.Cause {
		distance := 0
		for _, frame := range err.Stack {
			if recorded[frame.Function] {
				c.symptom.markRaised(frame.Function, Raised{Distance: distance, Line: frame.Line})
				distance++
			}
		}
	}
}

// followCallers marks the origin's callers as raised where there is no stack: for an error that was returned, or a call that never
// returned.
func (c *analysis) followCallers(stuck bool) {
	at := Raised{Stuck: stuck}
	for _, edge := range c.symptom.origin.Path() {
		if edge.To == trace.Boundary {
			at.Line = int(edge.From)
		}
	}
	c.symptom.markCallers(c.symptom.origin, at, func(n trace.Node) bool { return (stuck || c.symptom.last.Contains(n)) && !c.isTestCode(n) })
}

// followWarning marks the calls above a logged warning as raised.
func (c *analysis) followWarning() {
	origin := c.symptom.origin
	c.symptom.markCallers(origin.Parent(), Raised{Line: origin.CallLine(), Warned: true}, func(n trace.Node) bool { return !c.isDriver(n) })
}

// markCallers marks as raised the calls for which counts is true, from a span up to its root.
func (s *symptom) markCallers(from trace.Node, at Raised, counts func(trace.Node) bool) {
	for n := from; n.Valid(); n, at.Line = n.Parent(), n.CallLine() {
		if n.Kind() == trace.Call && counts(n) {
			s.markRaised(n.Name(), at)
			at.Distance++
		}
	}
}

func (s *symptom) markRaised(function string, at Raised) {
	if known := s.raised[function]; known == nil || at.Distance < known.Distance {
		s.raised[function] = &at
	}
}

// findStuck looks for the call that a timeout, a deadlock or an exit found running: the failure's own span,
// or for a crash outside any span, the last to begin.
func (c *analysis) findStuck(at trace.Node) bool {
	stuck := at
	for n := range c.Tree.All() {
		if !at.Valid() && c.Failure.Error != nil && n.Ending() == trace.Running && (!stuck.Valid() || n.Start() > stuck.Start()) {
			stuck = n
		}
	}
	if !stuck.Valid() || stuck.Ending() != trace.Running || c.isTestCode(stuck) {
		return c.Failure.Error != nil
	}
	c.symptom.last, c.symptom.origin, c.symptom.relation = stuck, stuck, Stuck
	c.followCallers(true)
	return true
}
