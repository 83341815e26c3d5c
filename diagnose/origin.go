package diagnose

import (
	"cmp"
	"slices"

	"github.com/rootline/rootline/effect/kinds"
	"github.com/rootline/rootline/trace"
)

// OriginKind says how a value entered what was recorded.
type OriginKind string

// The kinds of origin.
const (
	// FromCall is a value that came out of a call, and did not go in.
	FromCall OriginKind = "made"
	// FromArgument is a value that a call passed on, and had not been given.
	FromArgument OriginKind = "passed"
	// FromQuery is a value that a database or a store returned.
	FromQuery OriginKind = "database"
	// FromResponse is a value in the response of a server that was not recorded.
	FromResponse OriginKind = "response"
	// FromHandler is a value that a recorded server put in its response.
	FromHandler OriginKind = "served"
	// FromTest is a value that test code passed on or made.
	FromTest OriginKind = "test"
	// FromRequest is a value in a request whose sender was not recorded.
	FromRequest OriginKind = "request"
	// FromOutside is a value that unrecorded code passed in.
	FromOutside OriginKind = "outside"
)

// Origin is where a value began.
type Origin struct {
	OriginKind OriginKind
	// Occurrence is the value's first occurrence.
	Occurrence
	// Maker is the call whose code was running, if one was recorded, and MakerLine the line of it, if that is known.
	Maker     trace.Node
	MakerLine int
}

// Provenance says where one value came from and where it went. Values are matched by their text, so it shows where the value turned up,
// and does not prove that it flowed there.
type Provenance struct {
	// Scenario is the scenario in which the value was traced. It is nil if the value is in none of those that were asked about.
	Scenario *trace.Scenario
	Origin   Origin
	// ByTrail says that Origin is where the trail back from the failure ends, and that an earlier span has the same text.
	ByTrail bool
	// Common says that the value is so short that two occurrences may well be unrelated.
	Common bool
	// CandidateInputs are the values from which the maker may have computed this value.
	CandidateInputs []CandidateInput
	// Later has the occurrences after the origin, in order. They reach into the scenarios that requests join to Scenario.
	Later []Occurrence
	// Again holds the other spans that produced the value without having been given it.
	Again []Origin
	// Earlier is an occurrence in another scenario that may account for the origin, such as the write of a row.
	Earlier *Occurrence
	// Failure is the scenario's failure whose message has the value, or nil.
	Failure *trace.Failure
	// Elsewhere holds the other scenarios that have the value.
	Elsewhere []*trace.Scenario
	// Near holds similar values, if the value itself was not found.
	Near []Occurrence
	// Unkept counts the calls that were not looked at, since they have no span.
	Unkept uint64
}

// Why traces a value in one of the given scenarios, or of all scenarios if none is given. It picks the first failed scenario that has the
// value, or else the scenario that had it first.
func (e *Engine) Why(scenarios []*trace.Scenario, typed string) (*Provenance, error) {
	value := parseTypedValue(typed)
	scan, err := e.scanForValue(value)
	if err != nil {
		return nil, err
	}
	p := &Provenance{Common: value.isCommon()}
	asked := e.failedFirst(scenarios)
	p.Scenario = scan.choose(asked)
	tracer := valueTracer{recording: e.recording}
	if p.Scenario != nil {
		if err := tracer.read(scan.joined(p.Scenario, scenarios == nil && !p.Scenario.Outcome.HasFailure())); err != nil {
			return nil, err
		}
		tracer.fillProvenance(p, value)
		p.Earlier, asked = scan.earlier(p, tracer.trees), []*trace.Scenario{p.Scenario}
	} else if p.Near, err = e.nearValues(asked, value); err != nil {
		return nil, err
	}
	for _, s := range asked {
		p.Unkept += scan.unkept[s.ID]
		for i, failure := range s.Failures {
			if p.Failure == nil && hasToken(failure.Message, value.text) {
				p.Failure = &s.Failures[i]
			}
		}
	}
	for _, s := range e.failedFirst(nil) {
		if scan.having[s.ID] != nil && tracer.trees[s.ID] == nil {
			p.Elsewhere = append(p.Elsewhere, s)
		}
	}
	return p, nil
}

// A valueTracer follows a value through scenarios that are joined by requests, as if their trees were one tree.
type valueTracer struct {
	recording *trace.Recording
	trees     map[trace.ScenarioID]*trace.Tree
	nodes     []trace.Node
	// senders maps the root of a request's scenario to the span that sent the request, and served is the reverse.
	senders map[trace.Node]trace.Node
	served  map[trace.Node][]trace.Node
	// earlierTrees has the other scenarios that were searched for a write.
	earlierTrees map[trace.ScenarioID]*trace.Tree
	// work counts the spans that trails have looked into, and textWork those that searches by text alone have.
	work, textWork int
}

// read loads the trees of some scenarios, and links each served request to the span that sent it.
func (s *valueTracer) read(scenarios []trace.ScenarioID) error {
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

// parentOf returns a span's parent or, for the root of a request's scenario, the span that sent the request.
func (s *valueTracer) parentOf(n trace.Node) trace.Node { return cmp.Or(n.Parent(), s.senders[n]) }

// descends reports whether a span is another or lies beneath it.
func (s *valueTracer) descends(n, from trace.Node) bool {
	for n.Valid() && (n.Scenario() != from.Scenario() || !from.Contains(n)) {
		for n.Parent().Valid() && len(s.senders) > 0 {
			n = n.Parent()
		}
		n = s.senders[n]
	}
	return n.Valid()
}

func (s *valueTracer) isTest(n trace.Node) bool {
	return n.Valid() && n.Kind() == trace.Call && s.recording.Function(n.Function()).Test
}

// fillProvenance sets the Origin, CandidateInputs, Later and Again of p.
func (s *valueTracer) fillProvenance(p *Provenance, value typedValue) {
	all := value.occurrences(slices.Values(s.nodes))
	slices.SortStableFunc(all, func(a, b Occurrence) int { return cmp.Compare(a.moment(), b.moment()) })
	first := s.first(all, value)
	if end, found := s.endOfTrailFromFailure(p.Scenario, all, value); found && end.moment() > first.moment() {
		first, p.ByTrail = end, true
	}
	p.Origin = s.origin(s.innermost(first, all))
	p.CandidateInputs = s.candidateInputs(p.Origin, value, maxInputDepth)

	// A span that was given the value, or got it from a descendant, is not another origin.
	accounted := map[trace.Node]bool{p.Origin.Span: true}
	above := map[trace.Node]bool{}
	for _, one := range all {
		accounted[one.Span] = accounted[one.Span] || one.Direction == WentIn
		for up := s.parentOf(one.Span); one.Direction != WentIn && up.Valid() && !above[up]; up = s.parentOf(up) {
			above[up] = true
		}
	}
	for _, one := range all {
		isOrigin := one.Span == p.Origin.Span && one.Direction == p.Origin.Direction
		switch {
		case isOrigin || one.moment() < first.moment() && !p.ByTrail:
		case !accounted[one.Span] && !above[one.Span] && !one.Inside && p.Common:
			p.Again, accounted[one.Span] = append(p.Again, s.origin(one)), true
		case one.moment() >= first.moment():
			p.Later = append(p.Later, one)
		}
	}
}

// endOfTrailFromFailure follows a value that a scenario's failure names back from the last call that gave it to the test, as the chain
// does, and returns the earliest of all its occurrences on that trail. It does so only for a value that may turn up by chance.
func (s *valueTracer) endOfTrailFromFailure(scenario *trace.Scenario, all []Occurrence, value typedValue) (Occurrence, bool) {
	named := slices.IndexFunc(scenario.Failures, func(f trace.Failure) bool { return hasToken(f.Message, value.text) })
	if named < 0 {
		return Occurrence{}, false
	}
	failedAt := scenario.Failures[named].Time
	for _, last := range slices.Backward(all) {
		wentToTest := last.Direction == CameOut && !last.Inside && !s.isTest(last.Span) && s.isTest(last.Span.Parent())
		if !wentToTest || failedAt != 0 && last.moment() > failedAt {
			continue
		}
		if soughtAt(last).isDistinctive() {
			break
		}
		for _, hop := range slices.Backward(s.follow(last, soughtAt(last))) {
			if i := slices.IndexFunc(all, func(one Occurrence) bool { return one.Span == hop.Span && one.Path == hop.Path }); i >= 0 {
				return all[i], true
			}
		}
	}
	return Occurrence{}, false
}

// first returns the earliest occurrence of a value that is unlikely to be chance. A short value inside a text counts only if that text was
// handed down to where the value stands alone.
func (s *valueTracer) first(all []Occurrence, value typedValue) Occurrence {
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

// innermost descends from a span that returned the value to the deepest descendant that returned it. Time alone cannot find that span,
// since a server's spans can end after its client has the response.
func (s *valueTracer) innermost(from Occurrence, all []Occurrence) Occurrence {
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

// origin classifies the first occurrence of a value, and finds the call that made the value.
func (s *valueTracer) origin(first Occurrence) Origin {
	n := first.Span
	o := Origin{Occurrence: first}
	if up := s.parentOf(n); up.Valid() && up.Kind() == trace.Call {
		o.Maker, o.MakerLine = up, n.CallLine()
	}
	switch in := first.Direction == WentIn; {
	case in && (s.isTest(o.Maker) || !s.parentOf(n).Valid() && s.isTest(n)):
		o.OriginKind = FromTest
	case in && !o.Maker.Valid() && !s.parentOf(n).Valid() && kinds.IsOutgoing(n) && s.recording.Scenario(n.Scenario()).Kind == trace.Test:
		o.OriginKind = FromTest
	case in && kinds.IsIncoming(n):
		o.OriginKind, o.Maker, o.MakerLine = FromRequest, trace.Node{}, 0
	case in && !o.Maker.Valid():
		o.OriginKind = FromOutside
	case in:
		o.OriginKind = FromArgument
	case kinds.IsCommand(n):
		o.OriginKind = FromQuery
	case kinds.IsIncoming(n):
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
