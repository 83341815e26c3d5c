package main

import (
	"slices"

	"github.com/rootline/rootline/bench/cases"
	"github.com/rootline/rootline/diagnose"
	"github.com/rootline/rootline/trace"
)

// The blockers: reasons why the faulty function was not ranked first. A miss gets the first that applies.
const (
	noRecording = "no recording"
	noDiagnosis = "no failure with suspects"
	notRecorded = "function not recorded"
	notRun      = "not run by the failing test"
	noPassing   = "no passing test"
	noOwnEdge   = "no failing-only edge in it"
	tooMuchOwn  = "too much failing-only code"
	outranked   = "outranked despite a failing-only edge"
	maxOwnEdges = 5
)

// blocker returns the reason, as the recording shows it, why the faulty function was not ranked first.
func blocker(r *trace.Recording, s *spectrum, failure *trace.Scenario, answer []string) (string, error) {
	if failure == nil {
		return noDiagnosis, nil
	}
	if !slices.ContainsFunc(r.Functions(), func(f *trace.Function) bool { return slices.Contains(answer, cases.Owner(f.Name)) }) {
		return notRecorded, nil
	}
	ran, apart := map[string]bool{}, map[string]bool{}
	// A subtest may be checking what the test around it did.
	for test := diagnose.New(r).Subject(failure); test != nil; test = r.Scenario(test.Parent) {
		records, err := r.Coverage(test.ID)
		if err != nil {
			return "", err
		}
		for _, t := range records {
			if name, underTest := s.owners[t.Function]; underTest && t.Calls > 0 {
				ran[name] = true
				if slices.ContainsFunc(s.edgesOf(t), func(e element) bool { return s.edges[e].passing == 0 }) {
					apart[name] = true
				}
			}
		}
	}
	switch {
	case !slices.ContainsFunc(answer, func(name string) bool { return ran[name] }):
		return notRun, nil
	case s.passing == 0:
		return noPassing, nil
	case !slices.ContainsFunc(answer, func(name string) bool { return apart[name] }):
		return noOwnEdge, nil
	case len(apart) > maxOwnEdges:
		return tooMuchOwn, nil
	}
	return outranked, nil
}
