package main

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"

	"github.com/rootline/rootline/bench/sentences"
)

// The rankings that are not ablations.
const (
	byRootline = "Rootline"
	byFunction = "Ochiai by function"
	byLine     = "Ochiai by line"
)

// A result is what one case scored in one set.
type result struct {
	Set       string   `json:"set"`
	ID        string   `json:"id"`
	Language  string   `json:"language"`
	Package   string   `json:"package,omitempty"`
	Kind      string   `json:"kind,omitempty"`
	Answer    []string `json:"answer,omitempty"`
	Fault     *fault   `json:"fault,omitempty"`
	Recording string   `json:"recording,omitempty"`

	// Scenario is the failure that was diagnosed. Failing and Passing count tests.
	Scenario string `json:"scenario,omitempty"`
	Failing  int    `json:"failing,omitempty"`
	Passing  int    `json:"passing,omitempty"`
	// Ranks has the answer's place in each ranking, or 0 where that lacks it.
	Ranks    map[string]float64 `json:"ranks,omitempty"`
	Suspects []string           `json:"suspects,omitempty"`
	Blocker  string             `json:"blocker,omitempty"`

	// Shown says that a report of 5,000 characters has one of faultLines. It is nil where no such line is known.
	Shown      *bool `json:"shown,omitempty"`
	faultLines []string
	// InChain says that a step of the cause chain is a call of the answer, or an effect of such a call.
	InChain bool `json:"chain,omitempty"`
	// Likely says that the report calls the first suspect likely.
	Likely bool `json:"likely,omitempty"`

	// Sentences is what the check of the reports against the recording found.
	Sentences sentences.Result `json:"sentences,omitzero"`

	// ExperimentResults is set where experiments were made.
	ExperimentResults *experimentSummary `json:"experiments,omitempty"`

	// Named says that the report on a ticket names the answer.
	Named *bool `json:"named,omitempty"`
	// Findings are the false ones in the Scenarios of a correct program.
	Scenarios int      `json:"scenarios,omitempty"`
	Findings  []string `json:"findings,omitempty"`
	// FindingsAsFailed are the findings of those scenarios when each is diagnosed as if it had failed.
	FindingsAsFailed []string `json:"findings_as_failed,omitempty"`
	// FailureFindings is set for a slip whose application has been recorded without any slip too.
	FailureFindings *failureFindings `json:"failure_findings,omitempty"`
	// Problem says why the case could not be scored. It then counts as a miss.
	Problem string `json:"problem,omitempty"`
}

// within reports whether a ranking put the right answer within its first so many places.
func (r result) within(ranking string, places float64) bool {
	return 0 < r.Ranks[ranking] && r.Ranks[ranking] <= places
}

// writeResults writes the results to a file as JSON, one on each line.
func writeResults(path string, results []result) error {
	var lines bytes.Buffer
	encoder := json.NewEncoder(&lines)
	encoder.SetEscapeHTML(false)
	for _, r := range results {
		if err := encoder.Encode(r); err != nil {
			return err
		}
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	return os.WriteFile(path, lines.Bytes(), 0o644)
}
