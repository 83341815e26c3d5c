package main

import (
	"context"
	"errors"
	"slices"

	"github.com/rootline/rootline/trace"
)

// plantedJobs returns a job for each package in the chosen sets whose faults are planted by mutation.
func (m *measure) plantedJobs() (jobs []job) {
	for _, s := range suites {
		if m.wants(s.set) {
			jobs = append(jobs, job{s.name, func(ctx context.Context) ([]result, error) { return m.scorePlanted(ctx, s) }})
		}
	}
	return jobs
}

// scorePlanted plants any faults that a package still lacks, and scores the diagnosis of each caught fault. If planting fails, it scores
// the faults so far and returns the error too.
func (m *measure) scorePlanted(ctx context.Context, s suite) (results []result, _ error) {
	p, plantErr := m.planting(ctx, s)
	faults, bench := p.caught(), &lazyCheckout{suite: s}
	defer func() { bench.remove() }()
	for _, f := range faults[:max(min(len(faults), m.faults), 0)] {
		r := result{
			Set: s.set, ID: s.name + "-" + f.drawKey(seed), Language: s.language, Package: s.name,
			Answer: []string{f.Function}, Fault: &f, Recording: p.recording(f), faultLines: []string{f.Is},
		}
		if m.confirm {
			var err error
			if r.Recording, err = m.confirmFault(ctx, bench, r.ID, f); errors.Is(err, errNotCached) {
				continue
			} else if err != nil {
				return results, err
			}
		}
		recording, err := trace.Open(r.Recording)
		if err != nil {
			return results, err
		}
		r.Kind = kindOfFailure(recording)
		err = m.score(&r, recording, "")
		recording.Close()
		if err != nil {
			return results, err
		}
		results = append(results, r)
	}
	return results, plantErr
}

// kindOfFailure returns "exception" if the first failed test that gives a reason died of an error, and otherwise "wrong-result".
func kindOfFailure(r *trace.Recording) string {
	for _, s := range r.Scenarios {
		if s.Kind == trace.Test && s.Outcome == trace.Failed && len(s.Failures) > 0 {
			if slices.ContainsFunc(s.Failures, func(f trace.Failure) bool { return f.Error != nil }) {
				return "exception"
			}
			break
		}
	}
	return "wrong-result"
}
