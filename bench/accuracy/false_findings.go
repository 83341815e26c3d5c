package main

import (
	"fmt"
	"path/filepath"
	"slices"

	"github.com/rootline/rootline/diagnose"
	"github.com/rootline/rootline/trace"
)

// failureFindings has the findings in the tests that a slip made fail. False has those among them that the application without the slip
// gets too, in the same test.
type failureFindings struct {
	All   []string `json:"all,omitempty"`
	False []string `json:"false,omitempty"`
}

// A claim is a finding, with what it has in common with the same finding in another run: its test, its rule and the function that it
// blames.
type claim struct {
	key  claimKey
	text string
}

// A claimKey identifies a finding across two runs of an application.
type claimKey struct {
	test         trace.Title
	rule, blamed string
}

// claimsAsFailed diagnoses the chosen scenarios as failures, whatever their outcomes, and returns their findings. The rules still
// compare each scenario with the other tests that passed.
func claimsAsFailed(recording *trace.Recording, chosen func(*trace.Scenario) bool) (claims []claim, _ error) {
	engine := diagnose.New(recording)
	engine.Bad = slices.DeleteFunc(slices.Clone(recording.Scenarios), func(s *trace.Scenario) bool { return !chosen(s) })
	// Whether a request was slow differs from run to run.
	engine.Mute = []string{diagnose.ExtraTime}
	for _, s := range engine.Bad {
		d, err := engine.Diagnose(s)
		if err != nil {
			return nil, err
		}
		for _, f := range d.Findings {
			key := claimKey{test: s.Title(), rule: f.Rule}
			if blamed := d.Tree.Node(f.Blame); blamed.Valid() {
				key.blamed = blamed.Name()
			}
			claims = append(claims, claim{key, s.Name + ": " + f.Rule + ": " + f.Text})
		}
	}
	return claims, nil
}

// findingsAsFailed returns what the rules would say of a correct program's scenarios if each had failed for some other reason. Rules
// report far more of a failure than of a pass, so this is the harder measure.
func findingsAsFailed(recording *trace.Recording) (findings []string, _ error) {
	claims, err := claimsAsFailed(recording, func(s *trace.Scenario) bool { return s.Kind != trace.Program && s.Outcome == trace.Passed })
	for _, c := range claims {
		findings = append(findings, c.text)
	}
	return findings, err
}

// scoreFailureFindings stores in a result the findings of a slip's failed tests, and marks as false those that the correct application gets
// too. It does nothing unless the correct application's recording is in the cache.
func (m *measure) scoreFailureFindings(r *result, recording *trace.Recording, a app) error {
	correctPath := filepath.Join(m.cache, correctAppSet, a.name()+"-correct.rootline")
	if !exists(correctPath) {
		return nil
	}
	claims, err := claimsAsFailed(recording, func(s *trace.Scenario) bool { return s.Kind == trace.Test && s.Outcome == trace.Failed })
	if err != nil {
		return err
	}
	r.FailureFindings = &failureFindings{}
	if claims == nil {
		return nil
	}
	correct, err := trace.Open(correctPath)
	if err != nil {
		return err
	}
	defer correct.Close()
	withoutSlip, err := claimsAsFailed(correct, func(s *trace.Scenario) bool {
		return slices.ContainsFunc(claims, func(c claim) bool { return c.key.test == s.Title() })
	})
	for _, c := range claims {
		r.FailureFindings.All = append(r.FailureFindings.All, c.text)
		if slices.ContainsFunc(withoutSlip, func(other claim) bool { return other.key == c.key }) {
			r.FailureFindings.False = append(r.FailureFindings.False, c.text)
		}
	}
	return err
}

// failureFindingRows returns the table of how many findings the failed tests of each group got, and how many of those appear without the
// slip too.
func failureFindingRows(groups []group) [][]string {
	rows := [][]string{{"", "cases", "findings in failed tests", "made without the slip too"}}
	for _, g := range groups {
		var cases, all, wrong int
		for _, r := range g.results {
			if f := r.FailureFindings; f != nil {
				cases, all, wrong = cases+1, all+len(f.All), wrong+len(f.False)
			}
		}
		if cases > 0 {
			rows = append(rows, []string{g.name, fmt.Sprint(cases), fmt.Sprint(all), fmt.Sprint(wrong)})
		}
	}
	return rows
}
