package diagnose

import (
	"github.com/rootline/rootline/effect/kinds"
	"github.com/rootline/rootline/trace"
)

// A symptom is the failure as it shows in the tree.
type symptom struct {
	// last is the span at which the chain ends, and relation says why.
	last     trace.Node
	relation Relation
	// origin is where the failure's error began, if it has one.
	origin trace.Node
	// raised holds the functions that the error propagated through.
	raised map[functionKey]*Raised
	// hops has a series of requests, each of which failed because the next did. It is set if the failure came from the last.
	hops []trace.Node
	// seen has the last spans that the test's own code started before it failed, the latest first.
	seen []trace.Node
	// rejected is where the value that the test rejected last shows, in or beneath last. isStatus says that it is a request's status.
	rejected Occurrence
	value    sought
	isStatus bool
	// isRefusal says that the test's own client threw an error for that status, which counts as a failed check.
	isRefusal bool
	// made is the value that the failure names, with the call that first gave it.
	made madeValue
}

// A madeValue is a value with the call that first gave it.
type madeValue struct {
	value trace.Value
	maker trace.Node
}

// findSymptom locates the failure in the tree: in a failed request, an error, a warning, a stuck call, or a value that the test rejected.
func (c *analysis) findSymptom() {
	c.symptom.raised = map[functionKey]*Raised{}
	if c.findRace() || c.findDeadlock() || c.findInServices() {
		return
	}
	at := c.Tree.Node(c.Failure.Span)
	if c.Failure.Error != nil && c.isRefusalByClient(at) {
		c.Failure.Error, c.symptom.isRefusal = nil, true
	}
	if c.Failure.Error != nil {
		c.followFailure(at)
		if len(c.symptom.raised) > 0 || at.Valid() {
			return
		}
	}
	if kinds.IsLog(at) {
		c.symptom.last, c.symptom.origin, c.symptom.relation = at, at, Warns
		c.markWarningCallers()
		return
	}
	if c.findStuck(at) {
		return
	}
	c.findRejected(at)
}
