package collector

import (
	"slices"
	"sync"

	"github.com/rootline/rootline/trace"
)

// attempts holds the failed tests that a tool may retry in another process.
type attempts struct {
	mu     sync.Mutex
	failed map[attemptKey][]*scenario
}

type attemptKey struct{ group, suite, name string }

// ended remembers a test that failed and may be retried. For a test that passed, it marks the failed attempts in other processes as
// flaky.
func (a *attempts) ended(s *scenario) {
	if s.retryGroup == "" {
		return
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	record := s.state()
	key := attemptKey{s.retryGroup, record.Suite, record.Name}
	if record.Outcome == trace.Failed {
		if a.failed == nil {
			a.failed = map[attemptKey][]*scenario{}
		}
		a.failed[key] = append(a.failed[key], s)
	}
	if record.Outcome != trace.Passed {
		return
	}
	for _, earlier := range a.failed[key] {
		// A test that runs twice in one process is repeated, not retried. A retry may also have run only some subtests.
		if was := earlier.state(); earlier.owner != s.owner && was.Outcome == trace.Failed && !a.hasFailedSubtest(was.ID) {
			earlier.update(func() bool {
				earlier.setOutcome(trace.Flaky)
				return true
			})
		}
	}
}

func (a *attempts) hasFailedSubtest(test trace.ScenarioID) bool {
	isFailedSubtest := func(s *scenario) bool {
		record := s.state()
		return record.Parent == test && record.Outcome == trace.Failed
	}
	for _, failed := range a.failed {
		if slices.ContainsFunc(failed, isFailedSubtest) {
			return true
		}
	}
	return false
}
