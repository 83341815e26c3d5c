package experiment

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/rootline/rootline/probes"
	"github.com/rootline/rootline/trace"
)

// A changed program gets so many times its usual time, and some more.
const slowdown, grace = 3, 500 * time.Millisecond

func (t *study) order(c candidate, tests []*trace.Scenario) Order {
	// A machine that is slow or busy shows that in the first rerun.
	o := Order{Tests: tests, Change: &c.Force, Function: c.function.Name, Limit: max(grace, t.start/slowdown)}
	for _, test := range tests {
		// One that a host has yet to run may have much to load.
		if o.Limit += slowdown * length(test); test != t.subject {
			o.Limit += t.start / time.Duration(len(tests))
		}
	}
	return o
}

// try returns nil unless the subject passes with a change. It is given the host's answer on that, if there is one.
func (t *study) try(ctx context.Context, c candidate, hosted map[*trace.Scenario]bool) (*trace.PassingMutation, error) {
	cure := t.cureOf(c)
	if hosted == nil {
		if passes, err := t.passesAnew(ctx, c); !passes {
			return nil, err
		}
	} else if !hosted[t.subject] {
		return nil, nil
	} else if tests := t.screening(c); tests != nil {
		if passed := t.lab.Try(ctx, t.order(c, tests)); passed != nil {
			if err := t.judge(ctx, cure, tests, passed); err != nil || cure.Broke != nil {
				return cure, err
			}
		}
	}
	return t.verify(ctx, c, cure, hosted != nil)
}

func (t *study) passesAnew(ctx context.Context, c candidate) (bool, error) {
	order := t.order(c, t.alone)
	order.Limit += slowdown * t.start
	run, err := t.lab.Record(ctx, order)
	return err == nil && t.passes(run), err
}

// verify has the subject pass once more, after a new start and among the tests that must go on passing.
func (t *study) verify(ctx context.Context, c candidate, cure *trace.PassingMutation, hosted bool) (*trace.PassingMutation, error) {
	if t.Whole {
		if passes, err := t.passesAnew(ctx, c); !passes {
			return nil, err
		}
		return cure, nil
	}
	witnesses := t.witnesses(c, true)
	passed, err := t.run(ctx, &c, append(slices.Clone(witnesses), t.subject))
	if err == nil {
		err = t.judge(ctx, cure, witnesses, passed)
	}
	cure.Kept = len(slices.DeleteFunc(slices.Clone(t.coverage.passed[c.place]), func(test *trace.Scenario) bool { return !passed[test] }))
	if err != nil || !cure.Holds() {
		return cure, err
	}
	if !passed[t.subject] {
		return nil, nil
	}
	others := t.others(c)
	if passed = nil; hosted && len(others) > 0 && !slices.ContainsFunc(others, t.isElsewhere) {
		passed = t.lab.Try(ctx, t.order(c, others))
	}
	if passed == nil {
		passed, err = t.run(ctx, &c, others)
	}
	if ctx.Err() != nil {
		return cure, nil
	}
	cured := slices.DeleteFunc(slices.Clone(others), func(test *trace.Scenario) bool { return !passed[test] })
	cure.Others, cure.StillFailing = titles(cured), len(others)-len(cured)
	return cure, err
}

// run starts each launch that some tests have, and returns those that passed. The candidate may be nil.
func (t *study) run(ctx context.Context, c *candidate, tests []*trace.Scenario) (map[*trace.Scenario]bool, error) {
	groups, passed := map[int][]*trace.Scenario{}, map[*trace.Scenario]bool{}
	for _, test := range inOrder(tests) {
		groups[t.lab.Launch(test)] = append(groups[t.lab.Launch(test)], test)
	}
	for _, group := range groups {
		order := Order{Tests: group, Limit: t.left()}
		if c != nil {
			// Other tests may have more to set up than the subject has.
			order = t.order(*c, group)
			order.Limit += slowdown*t.start + t.Limit/checkingShare
		}
		run, err := t.lab.Record(ctx, order)
		if err != nil {
			return nil, err
		}
		maps.Copy(passed, passedIn(run, group))
	}
	return passed, nil
}

// judge holds it against a change that a test did not pass, unless the test does not pass in such a rerun anyway.
func (t *study) judge(ctx context.Context, cure *trace.PassingMutation, tests []*trace.Scenario, passed map[*trace.Scenario]bool) error {
	failed := slices.DeleteFunc(slices.Clone(tests), func(test *trace.Scenario) bool { return passed[test] })
	if !slices.ContainsFunc(failed, func(test *trace.Scenario) bool { return t.steady[test] }) && len(failed) > 0 {
		unchanged, err := t.run(ctx, nil, tests)
		if err != nil {
			return err
		}
		maps.Copy(t.steady, unchanged)
	}
	const mostNamed = 5
	failed = slices.DeleteFunc(failed, func(test *trace.Scenario) bool { return !t.steady[test] })
	cure.Broke = titles(failed[:min(len(failed), mostNamed)])
	return ctx.Err()
}

// cureOf tells a change in the recording's own source, in which secrets are masked.
func (t *study) cureOf(c candidate) *trace.PassingMutation {
	cure := &trace.PassingMutation{Function: c.function.Name, Action: c.Action, Force: c.Typed, Line: c.line, Pathless: c.pathless}
	if !t.Whole {
		cure.Reaching = len(t.coverage.passed[c.place])
	}
	source := t.recording.Source(c.function.ID)
	if source == nil || c.line < source.Line || c.line >= source.Line+len(source.Lines) {
		return cure
	}
	edit, line := c.Edit, source.Lines[c.line-source.Line]
	if edit == (probes.Edit{}) {
		edit = t.lab.Locate(c.Offer, line)
	}
	if cure.Old, cure.New = edit.Apply(source); cure.Old != nil {
		cure.Line = edit.Line
	} else {
		cure.Old = []string{line}
	}
	return cure
}
