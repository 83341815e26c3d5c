package collector

import (
	"slices"

	"github.com/rootline/rootline/trace"
)

// attempts holds the failed tests that a tool may retry in another process.
type attempts struct {
	failed map[attemptKey][]*scenario
}

type attemptKey struct{ group, suite, name string }

// ended takes each scenario at its end. A test that passed makes its earlier attempts flaky.
func (a *attempts) ended(s *scenario) {
	if s.retryGroup == "" {
		return
	}
	key := attemptKey{s.retryGroup, s.record.Suite, s.record.Name}
	if s.record.Outcome == trace.Failed {
		if a.failed == nil {
			a.failed = map[attemptKey][]*scenario{}
		}
		a.failed[key] = append(a.failed[key], s)
	}
	if s.record.Outcome != trace.Passed {
		return
	}
	for _, earlier := range a.failed[key] {
		// A test that runs twice in one process is repeated, not retried. A retry may also have run only some subtests.
		if earlier.process != s.process && earlier.record.Outcome == trace.Failed && !a.hasFailedSubtest(earlier) {
			earlier.setOutcome(trace.Flaky)
			earlier.write()
		}
	}
}

func (a *attempts) hasFailedSubtest(test *scenario) bool {
	for _, failed := range a.failed {
		if slices.ContainsFunc(failed, func(s *scenario) bool {
			return s.record.Parent == test.record.ID && s.record.Outcome == trace.Failed
		}) {
			return true
		}
	}
	return false
}
