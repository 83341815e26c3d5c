package main

import (
	"math"
	"slices"

	"github.com/rootline/rootline/bench/cases"
	"github.com/rootline/rootline/trace"
)

// An element is a part of a function that a test ran or did not: the whole, a line or an edge.
type element struct {
	function trace.FunctionID
	owner    string
	edge     trace.Edge
}

// counts holds a number of failing tests and a number of passing tests.
type counts struct{ failing, passing int }

// A spectrum counts the tests that ran each element of the code under test. It shares nothing with the engine's own.
type spectrum struct {
	counts
	functions, lines, edges map[element]counts
	owners                  map[trace.FunctionID]string
}

// readSpectrum builds the spectrum from the coverage of a recording's passed and failed tests.
func readSpectrum(r *trace.Recording) (*spectrum, error) {
	s := &spectrum{
		functions: map[element]counts{}, lines: map[element]counts{}, edges: map[element]counts{},
		owners: map[trace.FunctionID]string{},
	}
	for _, f := range r.Functions() {
		if !f.Test {
			s.owners[f.ID] = cases.Owner(f.Name)
		}
	}
	for _, test := range r.Scenarios {
		if test.Kind != trace.Test || test.Outcome != trace.Passed && test.Outcome != trace.Failed {
			continue
		}
		records, err := r.Coverage(test.ID)
		if err != nil {
			return nil, err
		}
		s.add(records, test.Outcome == trace.Failed)
	}
	return s, nil
}

// plus returns the counts with one more failing or passing test.
func (c counts) plus(failed bool) counts {
	if failed {
		return counts{c.failing + 1, c.passing}
	}
	return counts{c.failing, c.passing + 1}
}

// add counts one test, for each function, line and edge that its coverage records show.
func (s *spectrum) add(records []trace.Coverage, failed bool) {
	s.counts = s.plus(failed)
	functions, lines := map[element]bool{}, map[element]bool{}
	for _, t := range records {
		name, underTest := s.owners[t.Function]
		if !underTest || t.Calls == 0 {
			continue
		}
		functions[element{owner: name}] = true
		for _, e := range s.edgesOf(t) {
			s.edges[e] = s.edges[e].plus(failed)
			// The entry is a line too, and the only one of a function without a path.
			for _, line := range []int32{e.edge.From, e.edge.To} {
				lines[element{t.Function, name, trace.Edge{To: max(line, 0)}}] = true
			}
		}
	}
	for e := range functions {
		s.functions[e] = s.functions[e].plus(failed)
	}
	for e := range lines {
		s.lines[e] = s.lines[e].plus(failed)
	}
}

// edgesOf returns the edges of a coverage record, and a zero edge for the function's entry.
func (s *spectrum) edgesOf(t trace.Coverage) []element {
	elements := []element{{function: t.Function, owner: s.owners[t.Function]}}
	for _, edge := range t.Path {
		elements = append(elements, element{t.Function, s.owners[t.Function], edge})
	}
	return elements
}

// ochiai scores elements by the Ochiai formula, the baseline for fault localization. It returns, for each function that a failing test ran,
// the score of its best element.
func ochiai(elements map[element]counts, failing int) map[string]float64 {
	scores := map[string]float64{}
	for e, c := range elements {
		if c.failing > 0 {
			// One division of whole numbers makes equal scores come out exactly equal.
			score := math.Sqrt(float64(c.failing*c.failing) / float64(failing*(c.failing+c.passing)))
			scores[e.owner] = max(scores[e.owner], score)
		}
	}
	return scores
}

// averageRank returns the place of the best answer, which is the middle of those with which it ties, or 0 if it has no score.
func averageRank(scores map[string]float64, answer []string) float64 {
	best := 0.0
	for _, name := range answer {
		best = max(best, scores[name])
	}
	if best == 0 {
		return 0
	}
	rank := 1.0
	for name, score := range scores {
		switch {
		case score > best:
			rank++
		case score == best && !slices.Contains(answer, name):
			rank += 0.5
		}
	}
	return rank
}
