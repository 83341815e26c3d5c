package experiment

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/rootline/rootline/diagnose"
	"github.com/rootline/rootline/trace"
)

// maxRepeats bounds how often a test that passes alone is run to see whether it is flaky.
const maxRepeats = 8

// rerun runs the subject with no mutation, and sets [trace.ExperimentResult.Rerun] to what that shows.
func (t *investigation) rerun(ctx context.Context, survey map[string][]int) (*Run, error) {
	exit := t.recording.Exit
	switch {
	case t.subject.Kind == trace.Test && t.runner.Launch(t.subject) == 0:
		return nil, errors.New("only tests of pytest, unittest, JUnit and go test can be, outside containers and without --uprobes")
	case t.subject.Kind == trace.Test:
		t.alone = []*trace.Scenario{t.subject}
	case exit == nil || exit.Code == 0:
		return nil, errors.New("it is no test, and the command's exit code does not show its failure")
	default:
		t.Whole = true
	}
	t.Progress("running " + t.subject.Name + " again with no change")
	request := Request{Tests: t.alone, Survey: survey, Limit: longestLimit}
	if t.Limit != 0 {
		request.Limit = t.timeLeft()
	}
	run, err := t.runner.Record(ctx, request)
	if err != nil {
		return nil, err
	}
	t.start, t.Runs = run.Took, 1
	if t.Limit == 0 {
		t.Limit = min(max(limitInReruns*run.Took, shortestLimit), longestLimit)
	}
	again := t.subjectIn(run)
	switch {
	case ctx.Err() != nil:
		return nil, errors.New("Ctrl-C came first")
	case run.Stopped:
		return nil, fmt.Errorf("it had not ended after %s, or took too much memory; --confirm-for sets the time", run.Took.Round(time.Second))
	case t.passes(run):
		return run, t.explainPass(ctx, run)
	case again != nil && again.Outcome == trace.Failed && failureSignature(again) == failureSignature(t.subject):
		t.Rerun = trace.FailsAgain
	case again != nil && again.Failures != nil:
		t.Rerun, t.Why = trace.FailsOtherwise, describeFailure(again.Failures[0])+"; "+t.Advice
	default:
		t.Rerun, t.Why = trace.FailsOtherwise, "no test of that name came to run. Its name may differ each time; "+t.Advice
		t.Say("the rerun ended with this output:\n" + run.Output)
	}
	return run, nil
}

func describeFailure(f trace.Failure) string {
	if f.Error != nil {
		return f.Error.String()
	}
	return f.Message
}

// failureSignature identifies a scenario's first failure by its place and its type of error. The message is left out, as it may hold a time
// or an ID.
func failureSignature(s *trace.Scenario) string {
	if len(s.Failures) == 0 {
		return ""
	}
	first := s.Failures[0]
	if first.Error != nil {
		return first.Where() + " " + first.Error.Type
	}
	return first.Where()
}

// subjectIn returns the subject in another run, or nil. If several scenarios have its name, it prefers one that failed.
func (t *investigation) subjectIn(run *Run) (found *trace.Scenario) {
	for _, s := range run.Scenarios {
		if s.Title() == t.Subject && (found == nil || found.Outcome != trace.Failed) {
			found = s
		}
	}
	return found
}

// passes reports whether the subject passed in a run.
func (t *investigation) passes(run *Run) bool {
	if t.Whole {
		return !run.Stopped && run.Exit != nil && run.Exit.Code == 0
	}
	return passedIn(run, t.alone)[t.subject]
}

// passedIn returns those of some tests that ran, and passed each time.
func passedIn(run *Run, tests []*trace.Scenario) map[*trace.Scenario]bool {
	always := map[trace.Title]bool{}
	for _, s := range run.Scenarios {
		before, seen := always[s.Title()]
		always[s.Title()] = s.Outcome == trace.Passed && (before || !seen)
	}
	passed := map[*trace.Scenario]bool{}
	for _, test := range tests {
		passed[test] = always[test.Title()]
	}
	return passed
}

// explainPass finds out whether a subject that passed alone is flaky, or depends on the tests before it.
func (t *investigation) explainPass(ctx context.Context, passing *Run) error {
	t.Rerun, t.Passes = trace.PassesAlone, 1
	if err := t.storeDivergence(passing); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, t.timeLeft())
	defer cancel()
	// Half of the time is kept for findPolluters.
	for t.Runs < maxRepeats && t.Passes == t.Runs && t.timeLeft() > t.Limit/2 {
		t.Progress(fmt.Sprintf("%s passes alone; running it again", t.subject.Name))
		run, err := t.runner.Record(ctx, Request{Tests: t.alone, Limit: t.timeLeft()})
		if err != nil || ctx.Err() != nil {
			return err
		}
		t.Runs++
		if t.passes(run) {
			t.Passes++
		}
	}
	if t.Passes < t.Runs || t.Whole {
		return nil
	}
	return t.findPolluters(ctx)
}

// storeDivergence stores the first divergence between the recorded failure and a rerun that passed.
func (t *investigation) storeDivergence(passing *Run) error {
	again := t.subjectIn(passing)
	if again == nil {
		return nil
	}
	tree, err := passing.Tree(again.ID)
	if err == nil {
		t.Divergence = diagnose.Part(t.recording, t.diagnosis.Tree, tree)
	}
	return err
}

// findPolluters looks for the earlier tests that make the subject fail, and stores them in the result. It tries the one test that the
// recording points at, and then bisects those that ran before the subject in its process.
func (t *investigation) findPolluters(ctx context.Context) error {
	before := slices.DeleteFunc(slices.Clone(t.recording.Scenarios), func(s *trace.Scenario) bool {
		return s.Kind != trace.Test || s.Process != t.subject.Process || s.Start >= t.subject.Start || s.Outcome == trace.Skipped ||
			s.Parent != 0 && s.Parent != t.subject.Parent || t.encloses(s)
	})
	tries := [][]*trace.Scenario{before}
	likeliest, err := diagnose.FindPolluter(t.recording, t.diagnosis, before, t.Divergence)
	if err != nil {
		return err
	}
	if likeliest != nil && len(before) > 1 {
		tries = [][]*trace.Scenario{{likeliest.Test}, before}
	}
	for len(tries) > 0 && len(tries[0]) > 0 {
		tests := tries[0]
		t.Progress(fmt.Sprintf("running %s after %d of the tests before it", t.subject.Name, len(tests)))
		run, err := t.runner.Record(ctx, Request{Tests: append(slices.Clone(tests), t.subject), Limit: t.timeLeft()})
		if err != nil || ctx.Err() != nil {
			return err
		}
		if again := t.subjectIn(run); again == nil || again.Outcome != trace.Failed {
			tries = tries[1:]
			continue
		}
		t.Rerun, t.After = trace.Dependent, titles(tests)
		tries = [][]*trace.Scenario{tests[len(tests)/2:], tests[:len(tests)/2]}
		if len(tests) == 1 {
			break
		}
	}
	return nil
}

// encloses reports whether a scenario is the subject, or a test of which the subject is a subtest.
func (t *investigation) encloses(other *trace.Scenario) bool {
	s := t.subject
	for s != nil && s != other {
		s = t.recording.Scenario(s.Parent)
	}
	return s != nil
}

func titles(tests []*trace.Scenario) (all []trace.Title) {
	for _, test := range tests {
		all = append(all, test.Title())
	}
	return all
}
