package experiment

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/rootline/rootline/probes"
	"github.com/rootline/rootline/trace"
)

// A mutated program may take slowdown times its usual time, plus at least grace.
const slowdown, grace = 3, 500 * time.Millisecond

// request returns the request that runs some tests with a mutation, with a time limit that suits them.
func (t *investigation) request(c candidate, tests []*trace.Scenario) Request {
	// A machine that is slow or busy shows that in the first rerun.
	o := Request{Tests: tests, Change: &c.Force, Function: c.function.Name, Limit: max(grace, t.start/slowdown)}
	for _, test := range tests {
		// A test that the fork server has not run yet may have much to load.
		o.Limit += slowdown * duration(test)
		if test != t.subject {
			o.Limit += t.start / time.Duration(len(tests))
		}
	}
	return o
}

// tryMutation runs the subject with a mutation. If the subject passes, it checks the mutation against other tests and returns the result,
// and otherwise nil. screened is the fork server's answer for the subject, or nil.
func (t *investigation) tryMutation(ctx context.Context, c candidate, screened map[*trace.Scenario]bool) (*trace.PassingMutation, error) {
	mutation := t.describeMutation(c)
	if screened == nil {
		if passes, err := t.passesInNewProcess(ctx, c); !passes {
			return nil, err
		}
	} else if !screened[t.subject] {
		return nil, nil
	} else if tests := t.screeningTests(c); tests != nil {
		if passed := t.runner.Screen(ctx, t.request(c, tests)); passed != nil {
			if err := t.findBroken(ctx, mutation, tests, passed); err != nil || mutation.Broke != nil {
				return mutation, err
			}
		}
	}
	return t.verify(ctx, c, mutation, screened != nil)
}

// passesInNewProcess reports whether the subject passes with a mutation when it is run alone in a new process.
func (t *investigation) passesInNewProcess(ctx context.Context, c candidate) (bool, error) {
	request := t.request(c, t.alone)
	request.Limit += slowdown * t.start
	run, err := t.runner.Record(ctx, request)
	return err == nil && t.passes(run), err
}

// verify runs the subject with a mutation in a new process, together with the tests that must keep passing. It returns nil if the
// subject fails there. If the mutation holds, verify also tries it on the other failed tests.
func (t *investigation) verify(
	ctx context.Context, c candidate, mutation *trace.PassingMutation, screened bool,
) (*trace.PassingMutation, error) {
	if t.Whole {
		if passes, err := t.passesInNewProcess(ctx, c); !passes {
			return nil, err
		}
		return mutation, nil
	}
	regressionTests := t.regressionTests(c, true)
	passed, err := t.run(ctx, &c, append(slices.Clone(regressionTests), t.subject))
	if err == nil {
		err = t.findBroken(ctx, mutation, regressionTests, passed)
	}
	mutation.Kept = len(slices.DeleteFunc(slices.Clone(t.coverage.passed[c.place]), func(test *trace.Scenario) bool { return !passed[test] }))
	if err != nil || !mutation.Holds() {
		return mutation, err
	}
	if !passed[t.subject] {
		return nil, nil
	}
	otherFailures := t.otherFailures(c)
	passed = nil
	if screened && len(otherFailures) > 0 && !slices.ContainsFunc(otherFailures, t.needsOtherProcess) {
		passed = t.runner.Screen(ctx, t.request(c, otherFailures))
	}
	if passed == nil {
		passed, err = t.run(ctx, &c, otherFailures)
	}
	if ctx.Err() != nil {
		return mutation, nil
	}
	nowPassing := slices.DeleteFunc(slices.Clone(otherFailures), func(test *trace.Scenario) bool { return !passed[test] })
	mutation.Others, mutation.StillFailing = titles(nowPassing), len(otherFailures)-len(nowPassing)
	return mutation, err
}

// run runs some tests, with one new process for each launch, and returns which passed. A nil candidate means no mutation.
func (t *investigation) run(ctx context.Context, c *candidate, tests []*trace.Scenario) (map[*trace.Scenario]bool, error) {
	groups, passed := map[int][]*trace.Scenario{}, map[*trace.Scenario]bool{}
	for _, test := range inRecordedOrder(tests) {
		groups[t.runner.Launch(test)] = append(groups[t.runner.Launch(test)], test)
	}
	for _, group := range groups {
		request := Request{Tests: group, Limit: t.timeLeft()}
		if c != nil {
			// Other tests may have more to set up than the subject has.
			request = t.request(*c, group)
			request.Limit += slowdown*t.start + t.Limit/checkingShare
		}
		run, err := t.runner.Record(ctx, request)
		if err != nil {
			return nil, err
		}
		maps.Copy(passed, passedIn(run, group))
	}
	return passed, nil
}

// findBroken sets the tests that a mutation broke. A test that also fails in a rerun without the mutation does not count.
func (t *investigation) findBroken(
	ctx context.Context, mutation *trace.PassingMutation, tests []*trace.Scenario, passed map[*trace.Scenario]bool,
) error {
	failed := slices.DeleteFunc(slices.Clone(tests), func(test *trace.Scenario) bool { return passed[test] })
	if !slices.ContainsFunc(failed, func(test *trace.Scenario) bool { return t.reliable[test] }) && len(failed) > 0 {
		unchanged, err := t.run(ctx, nil, tests)
		if err != nil {
			return err
		}
		maps.Copy(t.reliable, unchanged)
	}
	const mostNamed = 5
	failed = slices.DeleteFunc(failed, func(test *trace.Scenario) bool { return !t.reliable[test] })
	mutation.Broke = titles(failed[:min(len(failed), mostNamed)])
	return ctx.Err()
}

// describeMutation returns the result entry for a candidate, which shows it as an edit to the recording's copy of the source. Secrets are
// masked in that copy.
func (t *investigation) describeMutation(c candidate) *trace.PassingMutation {
	mutation := &trace.PassingMutation{Function: c.function.Name, Action: c.Action, Force: c.Typed, Line: c.line, Pathless: c.pathless}
	if !t.Whole {
		mutation.Reaching = len(t.coverage.passed[c.place])
	}
	source := t.recording.Source(c.function.ID)
	if source == nil || c.line < source.Line || c.line >= source.Line+len(source.Lines) {
		return mutation
	}
	edit, line := c.Edit, source.Lines[c.line-source.Line]
	if edit == (probes.Edit{}) {
		edit = t.runner.Locate(c.Offer, line)
	}
	if mutation.Old, mutation.New = edit.Apply(source); mutation.Old != nil {
		mutation.Line = edit.Line
	} else {
		mutation.Old = []string{line}
	}
	return mutation
}
