package main

import (
	"context"
	"os"
	"regexp"
	"strings"

	"github.com/rootline/rootline/trace"
)

// reportLimit is how many characters of a report its reader is taken to see.
const reportLimit = 8000

// scoreTicket notes in a result whether `rootline diagnose --symptom` names the faulty function from a ticket's words. It diagnoses a copy
// of the recording in which nothing seems to have failed, and checks the report's sentences.
func (m *measure) scoreTicket(ctx context.Context, r *result, recording *trace.Recording, ticket string) error {
	hidden := strings.TrimSuffix(r.Recording, ".rootline") + ".hidden.rootline"
	if err := hideOutcomes(recording, r.Recording, hidden); err != nil {
		return err
	}
	r.Recording = hidden
	report, err := m.diagnose(ctx, hidden, "--symptom", ticket)
	r.Named = new(names(report, r.Answer))
	if err != nil {
		return err
	}
	diagnosed, err := trace.Open(hidden)
	if err != nil {
		return err
	}
	defer diagnosed.Close()
	r.Sentences, err = checkTicketSentences(diagnosed, ticket, report)
	return err
}

// hideOutcomes copies a recording's file, and appends entries that make every failed scenario passed and the exit code zero.
func hideOutcomes(r *trace.Recording, from, to string) error {
	file, err := os.ReadFile(from)
	if err != nil {
		return err
	}
	if err := os.WriteFile(to, file, 0o600); err != nil {
		return err
	}
	var entries []trace.Entry
	for _, s := range r.Scenarios {
		if passed := *s; s.Outcome == trace.Failed {
			passed.Outcome, passed.Failures = trace.Passed, nil
			entries = append(entries, trace.Entry{Scenario: &passed})
		}
	}
	if r.Exit != nil {
		entries = append(entries, trace.Entry{Exit: &trace.Exit{Time: r.Exit.Time}})
	}
	return trace.Append(to, entries...)
}

var (
	receiver  = regexp.MustCompile(`\(\*(\w+)\)`)
	lastParts = regexp.MustCompile(`[\w<>]+\.[\w<>]+$`)
)

// names reports whether the first reportLimit characters of a report mention a right answer, together with its type, package or module. A
// bare "get" could be anyone's.
func names(report string, answer []string) bool {
	seen := []rune(report)
	report = receiver.ReplaceAllString(string(seen[:min(len(seen), reportLimit)]), "$1")
	for _, function := range answer {
		name := lastParts.FindString(receiver.ReplaceAllString(function, "$1"))
		if name != "" && regexp.MustCompile(`(^|\W)`+regexp.QuoteMeta(name)+`(\W|$)`).MatchString(report) {
			return true
		}
	}
	return false
}
