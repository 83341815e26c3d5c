package diagnose

import (
	"cmp"
	"maps"
	"slices"

	"github.com/rootline/rootline/effect/kinds"
	"github.com/rootline/rootline/trace"
)

// maxJoined bounds the scenarios whose trees are held at once to trace one value.
const maxJoined = 64

// A valueScan says which scenarios contain a value. It holds none of their trees, since there may be thousands.
type valueScan struct {
	recording *trace.Recording
	having    map[trace.ScenarioID]*valuePresence
	// unkept counts each scenario's folded calls, which could not be searched.
	unkept map[trace.ScenarioID]uint64
	// sentBy gives the scenario of each outgoing request.
	sentBy map[trace.SpanID]trace.ScenarioID
}

// A valuePresence sums up the occurrences of a value in one scenario.
type valuePresence struct {
	first Occurrence
	// written is the first statement that wrote the value.
	written *Occurrence
	// whole says that the value occurs by itself somewhere, and not only inside longer texts.
	whole bool
	// cause is the outgoing request of another scenario that this scenario serves.
	cause trace.SpanID
}

// detached returns a copy of the occurrence that does not keep its tree in memory.
func (s Occurrence) detached() Occurrence {
	s.Span = s.Span.Detach()
	return s
}

// scanForValue reads every scenario's tree in turn, and notes which scenarios contain a value.
func (e *Engine) scanForValue(value typedValue) (*valueScan, error) {
	c := &valueScan{
		recording: e.recording, having: map[trace.ScenarioID]*valuePresence{},
		unkept: map[trace.ScenarioID]uint64{}, sentBy: map[trace.SpanID]trace.ScenarioID{},
	}
	for _, s := range e.recording.Scenarios {
		tree, err := e.recording.Tree(s.ID)
		if err != nil {
			return nil, err
		}
		found := value.occurrences(tree.All())
		for n := range tree.All() {
			if kinds.IsOutgoing(n) && found != nil {
				c.sentBy[n.ID()] = s.ID
			}
			for _, fold := range n.Folded() {
				c.unkept[s.ID] += fold.Calls
			}
		}
		if found == nil {
			continue
		}
		first := slices.MinFunc(found, func(a, b Occurrence) int { return cmp.Compare(a.moment(), b.moment()) })
		p := &valuePresence{first: first.detached(), cause: tree.At(0).ParentID()}
		for _, one := range found {
			p.whole = p.whole || !one.Inside
			if p.written == nil && one.Direction == WentIn && kinds.IsCommand(one.Span) && isWrite(one.Span) {
				p.written = new(one.detached())
			}
		}
		c.having[s.ID] = p
	}
	return c, nil
}

// choose returns the scenario in which to trace the value, or nil. It prefers a failed scenario, and then one with the whole value.
func (c *valueScan) choose(asked []*trace.Scenario) *trace.Scenario {
	var best *trace.Scenario
	priority := func(s *trace.Scenario) (priority int) {
		if s.Outcome.HasFailure() {
			priority += 2
		}
		if c.having[s.ID].whole {
			priority++
		}
		return priority
	}
	for _, s := range asked {
		if p := c.having[s.ID]; p != nil && (best == nil || priority(s) > priority(best) ||
			priority(s) == priority(best) && !s.Outcome.HasFailure() && p.first.moment() < c.having[best.ID].first.moment()) {
			best = s
		}
	}
	return best
}

// joined returns a scenario, the scenarios that sent its request and those that serve its requests, as far as they contain the value.
// withSiblings adds the scenarios that serve the other requests of its senders.
func (c *valueScan) joined(s *trace.Scenario, withSiblings bool) []trace.ScenarioID {
	joined := []trace.ScenarioID{s.ID}
	sending := map[trace.ScenarioID]bool{s.ID: true}
	for id := c.sentBy[c.having[s.ID].cause]; id != 0 && !slices.Contains(joined, id); id = c.sentBy[c.having[id].cause] {
		joined, sending[id] = append(joined, id), withSiblings
	}
	// A request begins after its sender, and so has the higher ID.
	for _, id := range slices.Sorted(maps.Keys(c.having)) {
		if len(joined) < maxJoined && sending[c.sentBy[c.having[id].cause]] && !slices.Contains(joined, id) {
			joined, sending[id] = append(joined, id), true
		}
	}
	return joined
}

// earlier looks outside the included scenarios for what could have left the value behind: the last write before a read, or else the
// value's first occurrence. Tests mostly have state of their own, so only their writes count.
func (c *valueScan) earlier(p *Provenance, included map[trace.ScenarioID]*trace.Tree) *Occurrence {
	if p.Common || p.Origin.OriginKind == FromTest || p.Origin.OriginKind == FromRequest {
		return nil
	}
	var written, first *Occurrence
	for _, s := range c.recording.Scenarios {
		other := c.having[s.ID]
		if other == nil || included[s.ID] != nil || other.first.moment() >= p.Origin.moment() {
			continue
		}
		if w := other.written; w != nil && w.moment() < p.Origin.moment() && (written == nil || w.moment() > written.moment()) {
			written = w
		}
		if s.Kind != trace.Test && (first == nil || other.first.moment() < first.moment()) {
			first = &other.first
		}
	}
	if p.Origin.OriginKind == FromQuery {
		return cmp.Or(written, first)
	}
	return first
}
