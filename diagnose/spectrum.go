package diagnose

import (
	"slices"

	"github.com/rootline/rootline/trace"
)

// entry stands for the call itself among a function's edges, so that a recording without paths
// is the same case as one with them.
var entry = trace.Edge{From: trace.Boundary, To: trace.Somewhere}

// A spectrum counts the passing scenarios that took each edge.
type spectrum struct {
	members   []*member
	borrowed  int
	numbers   map[functionEdge]int32
	functions map[trace.FunctionID]*coverage
}

type coverage struct {
	took map[trace.Edge]int
	// muted counts the scenarios in which the function was not always watched. blurred adds those in which it
	// ran while another was muted: a probe that knows a line only by the call made from it then misses some.
	muted, blurred int
	// tookAnyway counts the scenarios in which an edge could have been missed, and was seen.
	tookAnyway map[trace.Edge]int
	// rewritten says that borrowed scenarios ran it with another source.
	rewritten bool
}

func edgesOf(t trace.Coverage) []trace.Edge {
	if t.Calls == 0 {
		return nil
	}
	return append([]trace.Edge{entry}, t.Path...)
}

// spectrum reads the tallies of a group's passing scenarios.
func (e *Engine) spectrum(group peerGroup, passing []*trace.Scenario) (*spectrum, error) {
	if s := e.spectra[group]; s != nil {
		return s, nil
	}
	s := newSpectrum()
	for _, scenario := range passing {
		tallies, err := e.recording.Coverage(scenario.ID)
		if err != nil {
			return nil, err
		}
		if scenario.Sample || scenario.Trimmed {
			scenario = nil
		}
		s.add(scenario, tallies)
	}
	e.spectra[group] = s
	return s, e.borrow(s, group)
}

func newSpectrum() *spectrum {
	return &spectrum{functions: map[trace.FunctionID]*coverage{}, numbers: map[functionEdge]int32{}}
}

func (s *spectrum) of(function trace.FunctionID) *coverage {
	if s.functions[function] == nil {
		s.functions[function] = &coverage{took: map[trace.Edge]int{}, tookAnyway: map[trace.Edge]int{}}
	}
	return s.functions[function]
}

// add takes a nil scenario for one whose spans are not at hand.
func (s *spectrum) add(scenario *trace.Scenario, tallies []trace.Coverage) {
	m := &member{scenario: scenario}
	s.members = append(s.members, m)
	blurred := slices.ContainsFunc(tallies, func(t trace.Coverage) bool { return t.Muted })
	for _, t := range tallies {
		s.addTally(m, t, blurred)
	}
}

func (s *spectrum) addTally(m *member, t trace.Coverage, blurred bool) {
	c := s.of(t.Function)
	if m.kept += int(t.Calls - t.Folded); t.Muted {
		c.muted++
	}
	if blurred {
		c.blurred++
	}
	for _, edge := range edgesOf(t) {
		key := functionEdge{t.Function, edge}
		number, known := s.numbers[key]
		if !known {
			number = int32(len(s.numbers))
			s.numbers[key] = number
		}
		m.edges = append(m.edges, number)
		if c.took[edge]++; t.Muted || blurred && edge.From == trace.Somewhere {
			c.tookAnyway[edge]++
		}
	}
}

// count returns how many passing scenarios took an edge, and how many more may have, unseen.
func (s *spectrum) count(function trace.FunctionID, edge trace.Edge) (took, unknown int) {
	c := s.functions[function]
	switch {
	case c == nil:
		return 0, 0
	case edge.From == trace.Somewhere:
		return c.took[edge], c.blurred - c.tookAnyway[edge]
	}
	return c.took[edge], c.muted - c.tookAnyway[edge]
}
