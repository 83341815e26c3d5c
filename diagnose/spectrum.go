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
	members   []*spectrumMember
	borrowed  int
	numbers   map[functionEdge]int32
	functions map[trace.FunctionID]*coverage
}

// A coverage counts, for one function, the passing scenarios that took each edge.
type coverage struct {
	took map[trace.Edge]int
	// muted counts the scenarios in which the function was muted for a time. anyMuted counts those in which it ran while any function was
	// muted: a probe that knows a line only by the call made from it then misses some lines.
	muted, anyMuted int
	// seenWhileMuted counts the scenarios in which muting could have hidden an edge, and the edge was still seen.
	seenWhileMuted map[trace.Edge]int
	// rewritten says that the function had a different source when borrowed scenarios ran it.
	rewritten bool
}

// edgesOf returns the edges of a coverage record, led by [entry]. It returns nil if the function was not called.
func edgesOf(t trace.Coverage) []trace.Edge {
	if t.Calls == 0 {
		return nil
	}
	return append([]trace.Edge{entry}, t.Path...)
}

// spectrum returns the spectrum of a group's passing scenarios, which it builds from their coverage records on first use.
func (e *Engine) spectrum(group peerGroup, passing []*trace.Scenario) (*spectrum, error) {
	if s := e.spectra[group]; s != nil {
		return s, nil
	}
	s := newSpectrum()
	for _, scenario := range passing {
		records, err := e.recording.Coverage(scenario.ID)
		if err != nil {
			return nil, err
		}
		if scenario.Sample || scenario.Trimmed {
			scenario = nil
		}
		s.add(scenario, records)
	}
	e.spectra[group] = s
	return s, e.borrow(s, group)
}

func newSpectrum() *spectrum {
	return &spectrum{functions: map[trace.FunctionID]*coverage{}, numbers: map[functionEdge]int32{}}
}

// coverageOf returns the counts for a function, and creates them if there are none.
func (s *spectrum) coverageOf(function trace.FunctionID) *coverage {
	if s.functions[function] == nil {
		s.functions[function] = &coverage{took: map[trace.Edge]int{}, seenWhileMuted: map[trace.Edge]int{}}
	}
	return s.functions[function]
}

// add counts one passing scenario. scenario is nil if its spans cannot be read.
func (s *spectrum) add(scenario *trace.Scenario, records []trace.Coverage) {
	m := &spectrumMember{scenario: scenario}
	s.members = append(s.members, m)
	anyMuted := slices.ContainsFunc(records, func(t trace.Coverage) bool { return t.Muted })
	for _, t := range records {
		s.addRecord(m, t, anyMuted)
	}
}

// addRecord counts one function's coverage record for a member. anyMuted says that some function was muted in the member's scenario.
func (s *spectrum) addRecord(m *spectrumMember, t trace.Coverage, anyMuted bool) {
	c := s.coverageOf(t.Function)
	m.kept += int(t.Calls - t.Folded)
	if t.Muted {
		c.muted++
	}
	if anyMuted {
		c.anyMuted++
	}
	for _, edge := range edgesOf(t) {
		key := functionEdge{t.Function, edge}
		number, known := s.numbers[key]
		if !known {
			number = int32(len(s.numbers))
			s.numbers[key] = number
		}
		m.edges = append(m.edges, number)
		c.took[edge]++
		if t.Muted || anyMuted && edge.From == trace.Somewhere {
			c.seenWhileMuted[edge]++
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
		return c.took[edge], c.anyMuted - c.seenWhileMuted[edge]
	}
	return c.took[edge], c.muted - c.seenWhileMuted[edge]
}
