package diagnose

import (
	"cmp"
	"slices"

	"github.com/rootline/rootline/trace"
)

// OriginKind says how a value entered what was recorded.
type OriginKind string

// The births.
const (
	// FromCall is a value that came out of a call, and did not go in.
	FromCall OriginKind = "made"
	// FromArgument is one that a call passed on, and had not been given.
	FromArgument OriginKind = "passed"
	// FromQuery is one that the database gave.
	FromQuery OriginKind = "database"
	// FromResponse is one in the answer of a server that was not recorded.
	FromResponse OriginKind = "response"
	// FromHandler is one that a recorded server put in its answer.
	FromHandler OriginKind = "served"
	// FromTest is one that test code passed on or made.
	FromTest OriginKind = "test"
	// FromRequest is one in a request whose sender was not recorded.
	FromRequest OriginKind = "request"
	// FromOutside is one that code which was not recorded passed in.
	FromOutside OriginKind = "outside"
)

// Origin is where a value began.
type Origin struct {
	OriginKind OriginKind
	// Occurrence is the value's first.
	Occurrence
	// Maker is the call whose code was running, if one was recorded, and MakerLine the line of it, if that is known.
	Maker     trace.Node
	MakerLine int
}

// Provenance is the story of one value. Values are matched by their text, so it shows where the value turned up, not that it flowed.
type Provenance struct {
	// Scenario is the one that the story is told for. It is nil if the value is in none of those that were asked about.
	Scenario *trace.Scenario
	Origin   Origin
	// Common says that the value is too short for two sightings to mean much.
	Common bool
	// CandidateInputs are what the maker had to make it from.
	CandidateInputs []CandidateInput
	// Later has the sightings after the origin, in order. They reach into the scenarios that requests join to this one.
	Later []Occurrence
	// Again holds the other spans that it came out of, and did not go into.
	Again []Origin
	// Earlier is a sighting in another scenario that may account for the origin, such as the write of a row.
	Earlier *Occurrence
	// Failure is the scenario's, if its message has the value.
	Failure *trace.Failure
	// Elsewhere holds the other scenarios that have it.
	Elsewhere []*trace.Scenario
	// Near holds like values, where the value itself is nowhere.
	Near []Occurrence
	// Unkept counts the calls that were not looked at, since they have no span.
	Unkept uint64
}

// Why tells where a value came from and where it went, in one of some scenarios, or with none given, of all. It takes
// the first failed one that has the value, or else the one that had it first.
func (e *Engine) Why(scenarios []*trace.Scenario, typed string) (*Provenance, error) {
	value := readTyped(typed)
	census, err := e.takeCensus(value)
	if err != nil {
		return nil, err
	}
	p := &Provenance{Common: value.isCommon()}
	asked := e.failedFirst(scenarios)
	p.Scenario = census.choose(asked)
	story := valueStory{recording: e.recording}
	if p.Scenario != nil {
		if err := story.read(census.joined(p.Scenario, scenarios == nil && !p.Scenario.Outcome.HasFailure())); err != nil {
			return nil, err
		}
		story.tell(p, value)
		p.Earlier, asked = census.earlier(p, story.trees), []*trace.Scenario{p.Scenario}
	} else if p.Near, err = e.nearValues(asked, value); err != nil {
		return nil, err
	}
	for _, s := range asked {
		p.Unkept += census.unkept[s.ID]
		for i, failure := range s.Failures {
			if p.Failure == nil && hasToken(failure.Message, value.text) {
				p.Failure = &s.Failures[i]
			}
		}
	}
	for _, s := range e.failedFirst(nil) {
		if census.having[s.ID] != nil && story.trees[s.ID] == nil {
			p.Elsewhere = append(p.Elsewhere, s)
		}
	}
	return p, nil
}

// A valueStory holds the trees of the scenarios that requests join, as if they were one.
type valueStory struct {
	recording *trace.Recording
	trees     map[trace.ScenarioID]*trace.Tree
	nodes     []trace.Node
	// senders and served lead across the gaps between the trees.
	senders map[trace.Node]trace.Node
	served  map[trace.Node][]trace.Node
}

func (s *valueStory) read(scenarios []trace.ScenarioID) error {
	s.trees, s.senders, s.served = map[trace.ScenarioID]*trace.Tree{}, map[trace.Node]trace.Node{}, map[trace.Node][]trace.Node{}
	for _, id := range scenarios {
		tree, err := s.recording.Tree(id)
		if err != nil {
			return err
		}
		s.trees[id], s.nodes = tree, slices.AppendSeq(s.nodes, tree.All())
	}
	for _, id := range scenarios {
		for root := range s.trees[id].Roots() {
			for _, tree := range s.trees {
				// A damaged recording could make a span its own ancestor.
				if sender := tree.Node(root.ParentID()); sender.Valid() && !s.descends(sender, root) {
					s.senders[root], s.served[sender] = sender, append(s.served[sender], root)
				}
			}
		}
	}
	return nil
}

func (s *valueStory) up(n trace.Node) trace.Node { return cmp.Or(n.Parent(), s.senders[n]) }

func (s *valueStory) below(n trace.Node) []trace.Node {
	return append(slices.Collect(n.Children()), s.served[n]...)
}

// descends reports whether a span is another or lies beneath it.
func (s *valueStory) descends(n, from trace.Node) bool {
	for n.Valid() && (n.Scenario() != from.Scenario() || !from.Contains(n)) {
		for n.Parent().Valid() && len(s.senders) > 0 {
			n = n.Parent()
		}
		n = s.senders[n]
	}
	return n.Valid()
}

func (s *valueStory) isTest(n trace.Node) bool {
	return n.Valid() && n.Kind() == trace.Call && s.recording.Function(n.Function()).Test
}

func (s *valueStory) tell(p *Provenance, value typedValue) {
	all := value.sightings(slices.Values(s.nodes))
	slices.SortStableFunc(all, func(a, b Occurrence) int { return cmp.Compare(a.moment(), b.moment()) })
	first := s.first(all, value)
	p.Origin = s.origin(s.innermost(first, all))
	p.CandidateInputs = s.ingredients(p.Origin, value, ingredientDepth)

	// A span that was given the value, or has it from beneath, does not make it again.
	accounted := map[trace.Node]bool{p.Origin.Span: true}
	above := map[trace.Node]bool{}
	for _, one := range all {
		accounted[one.Span] = accounted[one.Span] || one.Direction == WentIn
		for up := s.up(one.Span); one.Direction != WentIn && up.Valid() && !above[up]; up = s.up(up) {
			above[up] = true
		}
	}
	for _, one := range all {
		isOrigin := one.Span == p.Origin.Span && one.Direction == p.Origin.Direction
		switch {
		case isOrigin || one.moment() < first.moment():
		case !accounted[one.Span] && !above[one.Span] && !one.Inside && p.Common:
			p.Again, accounted[one.Span] = append(p.Again, s.origin(one)), true
		default:
			p.Later = append(p.Later, one)
		}
	}
}

// first returns the sighting that began it all. A short value inside a text may be there by chance, and counts only
// if that text was handed down to where the value stands alone.
func (s *valueStory) first(all []Occurrence, value typedValue) Occurrence {
	const shortestAlone = 4
	whole := slices.IndexFunc(all, func(one Occurrence) bool { return !one.Inside })
	if whole < 0 {
		return all[0]
	}
	for _, one := range all[:whole] {
		handed := one.Direction == WentIn && s.descends(all[whole].Span, one.Span)
		if !value.textOnly && one.moment() < all[whole].moment() && (handed || len(value.text) >= shortestAlone) {
			return one
		}
	}
	return all[whole]
}

// innermost descends from what a span gave to the same beneath it. A server's spans can end after its client has the answer.
func (s *valueStory) innermost(from Occurrence, all []Occurrence) Occurrence {
	for deeper := from.Direction != WentIn; deeper; {
		i := slices.IndexFunc(all, func(one Occurrence) bool {
			return one.Direction != WentIn && one.Span != from.Span && (!one.Inside || from.Inside) &&
				one.Span.Start() <= from.moment() && s.descends(one.Span, from.Span)
		})
		if deeper = i >= 0; deeper {
			from = all[i]
		}
	}
	return from
}

// origin says what it means that a value has no sighting before this one.
func (s *valueStory) origin(first Occurrence) Origin {
	n := first.Span
	o := Origin{Occurrence: first}
	if up := s.up(n); up.Valid() && up.Kind() == trace.Call {
		o.Maker, o.MakerLine = up, n.CallLine()
	}
	switch in := first.Direction == WentIn; {
	case in && (s.isTest(o.Maker) || !s.up(n).Valid() && s.isTest(n)):
		o.OriginKind = FromTest
	case in && !o.Maker.Valid() && !s.up(n).Valid() && n.Kind() == trace.HTTPOut && s.recording.Scenario(n.Scenario()).Kind == trace.Test:
		o.OriginKind = FromTest
	case in && n.Kind() == trace.HTTPIn:
		o.OriginKind, o.Maker, o.MakerLine = FromRequest, trace.Node{}, 0
	case in && !o.Maker.Valid():
		o.OriginKind = FromOutside
	case in:
		o.OriginKind = FromArgument
	case n.Kind() == trace.SQL, n.Kind() == trace.Store:
		o.OriginKind = FromQuery
	case n.Kind() == trace.HTTPIn:
		o.OriginKind, o.Maker, o.MakerLine = FromHandler, trace.Node{}, 0
		// The handler is likely the call that did the most, and the others hooks around it.
		for child := range n.Children() {
			if child.Kind() == trace.Call && (!o.Maker.Valid() || child.Size() >= o.Maker.Size()) {
				o.Maker = child
			}
		}
	case n.Kind() != trace.Call:
		o.OriginKind = FromResponse
	default:
		o.OriginKind, o.Maker, o.MakerLine = FromCall, n, first.Line
		for _, edge := range n.Path() {
			if edge.To == trace.Boundary && first.Direction == CameOut {
				o.MakerLine = max(int(edge.From), 0)
			}
		}
	}
	return o
}
