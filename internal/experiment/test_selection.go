package experiment

import (
	"cmp"
	"slices"
	"time"

	"github.com/rootline/rootline/trace"
)

const (
	// maxScreeningTests is how many passing tests the fork server runs before a mutation gets a new process.
	maxScreeningTests = 30
	// At most maxRegressionTests passing tests are run for one mutation, and they may take 1/checkingShare of the time limit.
	maxRegressionTests, checkingShare = 1000, 20
	// maxOtherFailures bounds the other failed tests that are run for one mutation.
	maxOtherFailures = 30
)

// forkServerTests returns the subject, followed by every test that the fork server may be asked to run.
func (t *investigation) forkServerTests(queue []candidate) []*trace.Scenario {
	var all []*trace.Scenario
	seen := map[place]bool{}
	for _, c := range queue {
		if !seen[c.place] {
			all, seen[c.place] = append(all, slices.Concat(t.screeningTests(c), t.otherFailures(c))...), true
		}
	}
	return slices.Concat(t.alone, slices.Compact(inRecordedOrder(slices.DeleteFunc(all, t.needsOtherProcess))))
}

// needsOtherProcess reports whether a test cannot run in the subject's process.
func (t *investigation) needsOtherProcess(test *trace.Scenario) bool {
	return t.runner.Launch(test) != t.runner.Launch(t.subject)
}

// inRecordedOrder returns a copy of some tests, in the order in which they were recorded.
func inRecordedOrder(tests []*trace.Scenario) []*trace.Scenario {
	return slices.SortedFunc(slices.Values(tests), func(a, b *trace.Scenario) int { return cmp.Compare(a.ID, b.ID) })
}

func duration(test *trace.Scenario) time.Duration { return max(test.End-test.Start, 0) }

// regressionTests returns the passing tests that run a mutation's line. With withSuites the rest of their suites follow, since those
// may depend on the line through a fixture. Tests near the subject come first, and the list ends where the time would.
func (t *investigation) regressionTests(c candidate, withSuites bool) []*trace.Scenario {
	reaching, suites := map[*trace.Scenario]bool{}, map[string]bool{t.subject.Suite: true}
	for _, test := range t.coverage.passed[c.place] {
		reaching[test], suites[test.Suite] = true, true
	}
	tests := slices.Clone(t.coverage.passed[c.place])
	for suite := range suites {
		for _, test := range t.coverage.suites[suite] {
			if withSuites && !reaching[test] {
				tests = append(tests, test)
			}
		}
	}
	tests = slices.DeleteFunc(tests, func(test *trace.Scenario) bool { return t.runner.Launch(test) == 0 })
	distance := func(s *trace.Scenario) int {
		apart := int(max(s.ID, t.subject.ID) - min(s.ID, t.subject.ID))
		if !reaching[s] {
			apart += len(t.recording.Scenarios)
		}
		return apart
	}
	slices.SortFunc(tests, func(a, b *trace.Scenario) int {
		return cmp.Or(cmp.Compare(distance(a), distance(b)), cmp.Compare(a.ID, b.ID))
	})
	var spent time.Duration
	for i, test := range tests {
		spent += duration(test)
		if i == maxRegressionTests || i > 0 && spent > t.Limit/checkingShare {
			return tests[:i]
		}
	}
	return tests
}

// screeningTests returns the first regression tests that the fork server can run.
func (t *investigation) screeningTests(c candidate) []*trace.Scenario {
	tests := slices.DeleteFunc(t.regressionTests(c, false), t.needsOtherProcess)
	return inRecordedOrder(tests[:min(len(tests), maxScreeningTests)])
}

// otherFailures returns the failed tests, other than the subject, that run a mutation's line.
func (t *investigation) otherFailures(c candidate) []*trace.Scenario {
	tests := slices.DeleteFunc(slices.Clone(t.coverage.failed[c.place]), func(test *trace.Scenario) bool {
		return test.Title() == t.Subject || t.runner.Launch(test) == 0
	})
	return tests[:min(len(tests), maxOtherFailures)]
}
