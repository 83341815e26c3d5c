package main

import (
	"context"
	"fmt"
	"log"
	"slices"
	"time"

	"github.com/rootline/rootline/bench/cases"
	"github.com/rootline/rootline/trace"
)

// A lazyCheckout is a package's checkout, which is made when a fault first needs it.
type lazyCheckout struct {
	suite
	workspace
	checkout *checkout
}

// confirmFault records a fault that the tests are known to catch with `--confirm`, unless the cache has that recording, and returns its
// path.
func (m *measure) confirmFault(ctx context.Context, b *lazyCheckout, id string, f fault) (string, error) {
	return m.recording(b.set, id, nil, func(path string) (err error) {
		if b.checkout == nil {
			if b.workspace, err = newWorkspace(b.name); err != nil {
				return err
			}
			if b.checkout, err = b.source.prepare(ctx, m, &b.workspace); err != nil {
				return err
			}
		}
		log.Print("recording ", id)
		b.checkout.limit = commandTimeout
		verdict, err := m.try(ctx, b.workspace, b.checkout, f, path)
		if err == nil && verdict != caught {
			err = fmt.Errorf("%s was caught once, and now: %s", id, verdict)
		}
		return err
	})
}

// An experimentSummary sums up the experiments of one case.
type experimentSummary struct {
	Rerun   trace.Rerun `json:"rerun"`
	Seconds float64     `json:"seconds"`
	Tried   int         `json:"tried"`
	Untried int         `json:"untried"`
	// Confirmed has the functions with a passing mutation that broke no test. Right counts those that hold the bug.
	Confirmed []string `json:"confirmed"`
	Right     int      `json:"right"`
}

// summarize sums up the `--confirm` experiments in a recording, or returns nil if it has none. Seconds covers all failures, and the other
// fields only the first.
func summarize(recording *trace.Recording, answers []string) *experimentSummary {
	all := recording.ExperimentResults()
	if all == nil {
		return nil
	}
	s := &experimentSummary{Rerun: all[0].Rerun, Untried: all[0].Untried}
	for _, experiment := range all {
		s.Seconds += experiment.Took.Round(time.Millisecond).Seconds()
	}
	for _, n := range all[0].Tried {
		s.Tried += n
	}
	for _, mutation := range all[0].PassingMutations {
		if name := cases.Owner(mutation.Function); mutation.Holds() && !slices.Contains(s.Confirmed, name) {
			s.Confirmed = append(s.Confirmed, name)
			if slices.Contains(answers, name) {
				s.Right++
			}
		}
	}
	return s
}

// experimentRows returns the table of `--confirm` results for each group: failures that recurred, functions confirmed, how many of those
// were right, and the cost.
func experimentRows(groups []group) [][]string {
	rows := [][]string{
		{"experiments", "failed again", "confirmed", "functions", "of those right", "median changes", "median seconds", "cut short"},
	}
	for _, g := range groups {
		results := slices.DeleteFunc(slices.Clone(g.results), func(r result) bool { return r.ExperimentResults == nil })
		if len(results) == 0 {
			continue
		}
		var functions, right int
		var changes, seconds []float64
		for _, r := range results {
			functions, right = functions+len(r.ExperimentResults.Confirmed), right+r.ExperimentResults.Right
			changes, seconds = append(changes, float64(r.ExperimentResults.Tried)), append(seconds, r.ExperimentResults.Seconds)
		}
		g.results = results
		rows = append(rows, []string{
			g.name, fmt.Sprint(g.count(func(r result) bool { return r.ExperimentResults.Rerun == trace.FailsAgain })),
			fmt.Sprint(g.count(func(r result) bool { return r.ExperimentResults.Confirmed != nil })), fmt.Sprint(functions), fmt.Sprint(right),
			median(changes), median(seconds), fmt.Sprint(g.count(func(r result) bool { return r.ExperimentResults.Untried > 0 })),
		})
	}
	return rows
}

// median sorts the values in place, and formats their median as a whole number.
func median(values []float64) string {
	slices.Sort(values)
	return fmt.Sprintf("%.0f", (values[len(values)/2]+values[(len(values)-1)/2])/2)
}
