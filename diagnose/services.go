package diagnose

import (
	"slices"

	"github.com/rootline/rootline/effect/kinds"
	"github.com/rootline/rootline/trace"
)

// A peerGroup identifies scenarios that are compared with each other: those of one kind or, for requests, those to one route of one
// program.
type peerGroup struct {
	kind           trace.ScenarioKind
	program, route string
}

// routeGroupOf returns the peer group of the scenarios with the same kind, route and program as s.
func (e *Engine) routeGroupOf(s *trace.Scenario) peerGroup {
	group := peerGroup{kind: s.Kind, route: trace.RouteOf(s.Name)}
	if p := e.processes[s.Process]; p != nil {
		group.program = p.Program
	}
	return group
}

// peersOf returns the passing scenarios that s is compared with. If no passing request has the route of s, all passing requests are used.
// Whole processes get no peers, since one says little about another.
func (e *Engine) peersOf(s *trace.Scenario) (peerGroup, []*trace.Scenario) {
	if e.peers == nil {
		e.peers = map[peerGroup][]*trace.Scenario{}
		for _, other := range slices.Concat(e.recording.Samples, e.recording.Scenarios) {
			if other.Outcome != trace.Passed || other.Kind == trace.Program || e.IsBad(other) {
				continue
			}
			e.peers[peerGroup{kind: other.Kind}] = append(e.peers[peerGroup{kind: other.Kind}], other)
			if other.Kind == trace.Request {
				group := e.routeGroupOf(other)
				e.peers[group] = append(e.peers[group], other)
			}
		}
	}
	group := e.routeGroupOf(s)
	if e.peers[group] == nil {
		group = peerGroup{kind: s.Kind}
	}
	return group, e.peers[group]
}

// isFailedRequest reports whether a span is a served request that ended with an error or a 5xx status.
func isFailedRequest(n trace.Node) bool {
	const serverError = 500
	status := n.Result()
	// A recording can end when the sender has its answer, and the server is not yet done.
	if status.Kind == trace.Absent && kinds.IsOutgoing(n.Parent()) {
		status = n.Parent().Result()
	}
	return kinds.IsIncoming(n) && (n.HasError() || status.Int() >= serverError)
}

// lastServed returns the last of the outermost incoming requests between two places in the tree that began before the failure.
func (c *analysis) lastServed(from, to int) (last trace.Node) {
	for order := from; order < to; order++ {
		if n := c.Tree.At(order); kinds.IsIncoming(n) {
			order += n.Size() - 1
			if c.beganBeforeFailure(n) && (!last.Valid() || n.Start() > last.Start()) {
				last = n
			}
		}
	}
	return last
}

// failedRequests follows a failure from service to service, for as long as the last request that each sent failed
// in its turn. The innermost comes last.
func (c *analysis) failedRequests() (hops []trace.Node) {
	n := c.lastServed(0, c.Tree.Len())
	// A server in a test's own process may be a mock that is told to fail. It counts only if the test called it and it crashed.
	if n.Valid() && c.Subject.Kind != trace.Request && n.Process() == c.Subject.Process {
		if n.HasError() && c.sentByDriver(n) {
			return []trace.Node{n}
		}
		return nil
	}
	for ; n.Valid() && isFailedRequest(n); n = c.lastServed(n.Order()+1, n.Order()+n.Size()) {
		hops = append(hops, n)
	}
	return hops
}

// sentByDriver reports whether the nearest call above a request is the driver's, or there is no such call.
func (c *analysis) sentByDriver(request trace.Node) bool {
	for up := range request.Ancestors() {
		if up.Kind() == trace.Call {
			return c.isDriver(up)
		}
	}
	return true
}

// findInServices sets the symptom to the error in the innermost request that failed, and reports whether there is such an error.
func (c *analysis) findInServices() bool {
	hops := c.failedRequests()
	if hops == nil || len(hops) == 1 && !hops[0].Parent().Valid() && hops[0].HasError() {
		return false
	}
	// A handler may have turned an error into the status.
	inner := hops[len(hops)-1]
	failed := inner
	for n := range inner.Subtree() {
		if !inner.HasError() && n.HasError() && !kinds.IsLog(n) && (failed == inner || n.End() > failed.End()) {
			failed = n
		}
	}
	if len(hops) > 1 || failed.HasError() {
		c.symptom.hops = hops
	}
	if !failed.HasError() {
		return false
	}
	c.followError(failed.Error(), failed)
	c.symptom.last = failed
	if len(c.symptom.raised) == 0 {
		c.markOriginCallers(false)
	}
	c.symptom.last = c.symptom.origin
	return true
}

// edgesAfterFailure marks the edges that the subject took only after the innermost request had failed: all edges of later calls, and the
// edges of the calls that waited for the request, which are not known to have come sooner.
func (c *analysis) edgesAfterFailure() edgeSet {
	if c.symptom.hops == nil {
		return nil
	}
	inner := c.symptom.hops[len(c.symptom.hops)-1]
	failed := inner
	if c.symptom.origin.Valid() {
		failed = c.symptom.origin
	}
	return c.edgesOnlyOf(func(n trace.Node) bool {
		return n.Start() > failed.End() && failed.Ending() != trace.Running || n.Contains(inner)
	})
}
