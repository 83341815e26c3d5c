package agents

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/rootline/rootline/diagnose"
	"github.com/rootline/rootline/trace"
)

// mostExamined bounds the scenarios that are searched for a finding.
const mostExamined = 50

// defaultScenario returns the scenario that a tool shows when the agent names none, and the reason for that choice. The scenario is nil if
// the recording has none.
func defaultScenario(r *trace.Recording) (*trace.Scenario, string, error) {
	engine := diagnose.New(r)
	if failed := engine.Failed(); len(failed) > 0 {
		return engine.Subject(failed[0]), "the first that failed", nil
	}
	if flaky := engine.Flaky(); len(flaky) > 0 {
		return engine.Subject(flaky[0]), "an attempt that failed before its retry passed", nil
	}
	// The rest of a process is the runner's own doing, wherever there are tests or requests.
	all := slices.DeleteFunc(slices.Clone(r.Scenarios), func(s *trace.Scenario) bool { return s.Kind == trace.Program })
	if len(all) == 0 {
		all = slices.Clone(r.Scenarios)
	}
	if len(all) == 0 {
		return nil, "", nil
	}
	slices.SortStableFunc(all, func(a, b *trace.Scenario) int { return cmp.Compare(r.Weight(b.ID), r.Weight(a.ID)) })
	if i := slices.IndexFunc(all, func(s *trace.Scenario) bool { return s.Outcome == trace.Unfinished }); i >= 0 {
		return all[i], "one that did not end", nil
	}
	if i := slices.IndexFunc(all, func(s *trace.Scenario) bool { return s.Outcome == trace.Undetermined }); i >= 0 {
		return all[i], "one whose outcome is unknown", nil
	}
	for _, s := range all[:min(len(all), mostExamined)] {
		d, err := engine.Diagnose(s)
		if err != nil {
			return nil, "", err
		}
		if len(d.Findings) > 0 {
			return s, "one with a finding", nil
		}
	}
	return all[0], "the one that did most", nil
}

// firstDiagnosis explains the first failure among some scenarios, or with none given among all. It returns nil if none failed.
func firstDiagnosis(r *trace.Recording, among []*trace.Scenario) (*diagnose.Diagnosis, error) {
	engine := diagnose.New(r)
	if among == nil {
		among = engine.Failures()
	}
	i := slices.IndexFunc(among, engine.IsBad)
	if i < 0 {
		return nil, nil
	}
	return engine.Diagnose(among[i])
}

// firstSuspect returns what show takes by default: the ID of the first suspect's call, or its name if no call was kept, or "".
func firstSuspect(r *trace.Recording, among []*trace.Scenario) (string, error) {
	d, err := firstDiagnosis(r, among)
	if err != nil || d == nil || len(d.Suspects) == 0 {
		return "", err
	}
	if call := d.Suspects[0].Call; call.Valid() {
		return fmt.Sprint("#", call.ID()), nil
	}
	return d.Suspects[0].Function.Name, nil
}

// rejectedValue returns the value that why follows by default: the one that the first failure rejected, or else the first distinctive
// value in the cause chain, or "".
func rejectedValue(r *trace.Recording, among []*trace.Scenario) (string, error) {
	d, err := firstDiagnosis(r, among)
	if err != nil || d == nil {
		return "", err
	}
	values := []trace.Value{d.Failure.Actual}
	if len(d.Suspects) > 0 {
		values = append(values, d.Suspects[0].Made)
	}
	for _, step := range d.Chain {
		// A response's result is only its status.
		if result := step.Span.Result(); step.Span.Kind() == trace.Call && result.Kind == trace.Tuple && len(result.Items) > 0 {
			values = append(values, result.Items[0].Value)
		} else if step.Span.Kind() == trace.Call {
			values = append(values, result)
		}
	}
	if d.Failure.Error != nil {
		values = append(values, trace.Text(d.Failure.Error.Message))
	}
	for _, step := range d.Chain {
		for _, argument := range slices.Backward(step.Span.Args()) {
			if argument.Value.Kind == trace.Number || argument.Value.Kind == trace.String {
				values = append(values, argument.Value)
			}
		}
	}
	// A boolean, a null or an empty value turns up everywhere by chance.
	traceable := []trace.ValueKind{trace.Number, trace.String, trace.Time, trace.List, trace.Map, trace.Record}
	for _, v := range values {
		if slices.Contains(traceable, v.Kind) && (v.Text != "" || len(v.Items) > 0) {
			return v.String(), nil
		}
	}
	return "", nil
}
