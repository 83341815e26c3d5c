package main

import (
	"strings"

	"github.com/rootline/rootline/diagnose"
	"github.com/rootline/rootline/trace"
)

// without returns the name of the ranking that is made with one signal turned off.
func without(signal diagnose.Signal) string { return "without " + string(signal) }

// score fills in a result from a recording: the faulty function's rank in each ranking, its blocker, what experiments showed, and the
// measures of the report, which it saves. The failure that is diagnosed is the first with suspects among those whose name contains failing.
func (m *measure) score(r *result, recording *trace.Recording, failing string) error {
	scenario, suspects, err := firstDiagnosis(recording, failing)
	if err != nil {
		return err
	}
	s, err := readSpectrum(recording)
	if err != nil {
		return err
	}
	r.Failing, r.Passing, r.Suspects = s.failing, s.passing, suspects
	r.Ranks = map[string]float64{
		byRootline: place(suspects, r.Answer),
		byFunction: averageRank(ochiai(s.functions, s.failing), r.Answer),
		byLine:     averageRank(ochiai(s.lines, s.failing), r.Answer),
	}
	if r.Blocker, err = blocker(recording, s, scenario, r.Answer); err != nil {
		return err
	}
	if r.within(byRootline, 1) {
		r.Blocker = ""
	}
	if err := scoreReport(r, recording, scenario); err != nil || scenario == nil {
		return err
	}
	if r.Scenario, r.ExperimentResults = scenario.Name, summarize(recording, r.Answer); !m.ablate {
		return nil
	}
	for _, signal := range diagnose.Signals {
		if m.confirm != (signal == diagnose.Experiments) {
			continue
		}
		engine := diagnose.New(recording)
		engine.Without = signal
		d, err := engine.Diagnose(scenario)
		if err != nil {
			return err
		}
		r.Ranks[without(signal)] = place(suspectsOf(d), r.Answer)
	}
	return nil
}

// firstDiagnosis returns the first failed scenario that has suspects and whose name contains failing, with the suspects' names. The
// scenario is nil if there is none.
func firstDiagnosis(recording *trace.Recording, failing string) (*trace.Scenario, []string, error) {
	engine := diagnose.New(recording)
	for _, s := range engine.Failed() {
		if !strings.Contains(s.Name, failing) {
			continue
		}
		d, err := engine.Diagnose(s)
		if err != nil {
			return nil, nil, err
		}
		if len(d.Suspects) > 0 {
			return s, suspectsOf(d), nil
		}
	}
	return nil, nil, nil
}

// suspectsOf returns the names of a diagnosis's suspects in rank order, with each closure counted as the function around it.
func suspectsOf(d *diagnose.Diagnosis) []string {
	var names []string
	for _, s := range d.Suspects {
		names = append(names, s.Function.Name)
	}
	return owners(names)
}
