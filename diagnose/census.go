package diagnose

import (
	"cmp"
	"maps"
	"slices"

	"github.com/rootline/rootline/trace"
)

// mostJoined bounds the scenarios whose trees are held at once to tell of one value.
const mostJoined = 64

// A valueCensus says which scenarios have a value. It holds none of their trees, since there may be thousands.
type valueCensus struct {
	recording *trace.Recording
	having    map[trace.ScenarioID]*valuePresence
	unkept    map[trace.ScenarioID]uint64
	// sentBy gives the scenario of each outgoing request.
	sentBy map[trace.SpanID]trace.ScenarioID
}

type valuePresence struct {
	first Occurrence
	// written is the first statement that wrote the value.
	written *Occurrence
	// whole says that it stands alone somewhere, and not just inside texts.
	whole bool
	// cause is the request from another scenario that this one serves.
	cause trace.SpanID
}

// detached returns a sighting that does not keep its tree alive.
func (s Occurrence) detached() Occurrence {
	s.Span = s.Span.Detach()
	return s
}

func (e *Engine) takeCensus(value typedValue) (*valueCensus, error) {
	c := &valueCensus{
		recording: e.recording, having: map[trace.ScenarioID]*valuePresence{},
		unkept: map[trace.ScenarioID]uint64{}, sentBy: map[trace.SpanID]trace.ScenarioID{},
	}
	for _, s := range e.recording.Scenarios {
		tree, err := e.recording.Tree(s.ID)
		if err != nil {
			return nil, err
		}
		found := value.sightings(tree.All())
		for n := range tree.All() {
			if n.Kind() == trace.HTTPOut && found != nil {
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
			if p.written == nil && one.Direction == WentIn && (one.Span.Kind() == trace.SQL || one.Span.Kind() == trace.Store) && isWrite(one.Span) {
				p.written = new(one.detached())
			}
		}
		c.having[s.ID] = p
	}
	return c, nil
}

// choose returns the scenario to tell of, or nil.
func (c *valueCensus) choose(asked []*trace.Scenario) *trace.Scenario {
	var best *trace.Scenario
	merit := func(s *trace.Scenario) (merit int) {
		if s.Outcome.HasFailure() {
			merit += 2
		}
		if c.having[s.ID].whole {
			merit++
		}
		return merit
	}
	for _, s := range asked {
		if p := c.having[s.ID]; p != nil && (best == nil || merit(s) > merit(best) ||
			merit(s) == merit(best) && !s.Outcome.HasFailure() && p.first.moment() < c.having[best.ID].first.moment()) {
			best = s
		}
	}
	return best
}

// joined returns a scenario, those that sent it and those that it sent, as far as they have the value. If widely,
// it adds the others that its senders sent.
func (c *valueCensus) joined(s *trace.Scenario, widely bool) []trace.ScenarioID {
	joined := []trace.ScenarioID{s.ID}
	sending := map[trace.ScenarioID]bool{s.ID: true}
	for id := c.sentBy[c.having[s.ID].cause]; id != 0 && !slices.Contains(joined, id); id = c.sentBy[c.having[id].cause] {
		joined, sending[id] = append(joined, id), widely
	}
	// A request begins after its sender, and so has the higher ID.
	for _, id := range slices.Sorted(maps.Keys(c.having)) {
		if len(joined) < mostJoined && sending[c.sentBy[c.having[id].cause]] && !slices.Contains(joined, id) {
			joined, sending[id] = append(joined, id), true
		}
	}
	return joined
}

// earlier looks outside a story for what could have left the value behind: the last write before a read, or else its
// first sighting. Tests mostly have state of their own, so only their writes count.
func (c *valueCensus) earlier(p *Provenance, told map[trace.ScenarioID]*trace.Tree) *Occurrence {
	if p.Common || p.Origin.OriginKind == FromTest || p.Origin.OriginKind == FromRequest {
		return nil
	}
	var written, first *Occurrence
	for _, s := range c.recording.Scenarios {
		other := c.having[s.ID]
		if other == nil || told[s.ID] != nil || other.first.moment() >= p.Origin.moment() {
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
