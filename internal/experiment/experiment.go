// Package experiment tests the suspects of a recording by running a failed test again with one mutation at a time. It decides which
// mutations to try and which results count. A [Runner] does the running.
//
// A rerun is an ordinary recorded run with --force, so its verdict is read from a recording in the same way for every language. The
// first rerun has no mutation. It shows whether the failure repeats, and the probes report in its notes which mutations they can
// make. A fork server only screens mutations: one that passes there is checked again in a new process.
package experiment

import (
	"context"
	"slices"
	"time"

	"github.com/rootline/rootline/diagnose"
	"github.com/rootline/rootline/probes"
	"github.com/rootline/rootline/trace"
)

const (
	// maxFailures is how many failures are investigated, which is as many as a report has room for.
	maxFailures = 3
	// Without a limit from the user, the experiments may take limitInReruns times as long as the first rerun, within the bounds below.
	limitInReruns               = 100
	shortestLimit, longestLimit = time.Minute, 3 * time.Minute
)

// Runner runs the recorded program again.
type Runner interface {
	// Launch returns a number that tests share if one process can run them, and 0 for a test that cannot be run alone.
	Launch(test *trace.Scenario) int
	// Record runs and records the program in a new process. An error means that nothing can be run.
	Record(context.Context, Request) (*Run, error)
	// UseForkServer says which tests Screen will be asked to run. The first is the failed test, and start is how long its rerun took. A
	// runner without a fork server does nothing.
	UseForkServer(tests []*trace.Scenario, start time.Duration)
	// Screen runs a request in the fork server, and returns which tests passed. It is faster than Record, and less reliable. It returns
	// nil if it has no answer.
	Screen(context.Context, Request) map[*trace.Scenario]bool
	// Locate is as in [probes.Locator].
	Locate(offer probes.Offer, line string) probes.Edit
}

// Request says which tests a [Runner] is to run, with which mutation, and for how long at most.
type Request struct {
	// Tests all have the same launch. If there are none, the whole recorded command is run.
	Tests []*trace.Scenario
	// Change is the mutation, or nil for the unchanged program. Function is the name of the function that it is in.
	Change   *probes.Force
	Function string
	// Survey is as in [probes.Session].
	Survey map[string][]int
	Limit  time.Duration
}

// Run is the result of [Runner.Record].
type Run struct {
	*trace.Recording
	Took time.Duration
	// Stopped says that the run was ended at its limit on time or memory.
	Stopped bool
	// Output is the end of what it printed, with no secret masked.
	Output string
}

// Options hold the time limit of the experiments, and the callbacks that keep the user informed.
type Options struct {
	// Limit bounds the time for all. If zero, it is sized from the first rerun.
	Limit time.Duration
	// Advice is shown for a test that fails in a different way when it is run again.
	Advice string
	// Say shows a message that is not kept in the recording, and Progress shows the current step.
	Say, Progress func(string)
}

// A series is all the experiments on one recording. It holds what their investigations share, such as the runner and the time limit.
type series struct {
	Options
	runner    Runner
	recording *trace.Recording
	coverage  *coverage
	began     time.Time
	// reliable has the tests that were seen to pass in a rerun with no change.
	reliable map[*trace.Scenario]bool
}

// Conduct investigates the first failures of a recording. If the context ends, it returns what has been learned so far.
func Conduct(ctx context.Context, recording *trace.Recording, runner Runner, options Options) (results []*trace.ExperimentResult, _ error) {
	engine := diagnose.New(recording)
	s := &series{Options: options, runner: runner, recording: recording, began: time.Now(), reliable: map[*trace.Scenario]bool{}}
	var err error
	if s.coverage, err = readCoverage(recording); err != nil {
		return nil, err
	}
	// settled has the failures that were investigated, or that pass with a mutation which was found for another.
	var settled []trace.Title
	// exhausted has the first suspects of failures for which no mutation held. Another failure with that suspect would get the same
	// mutations.
	var exhausted []*trace.Function
	for _, failed := range engine.Failed() {
		subject := engine.Subject(failed)
		if len(results) == maxFailures || ctx.Err() != nil || s.Limit != 0 && s.timeLeft() <= 0 {
			break
		}
		if slices.Contains(settled, subject.Title()) {
			continue
		}
		d, err := engine.Diagnose(subject)
		if err != nil {
			return results, err
		}
		if len(d.Suspects) == 0 || slices.Contains(exhausted, d.Suspects[0].Function) {
			continue
		}
		result := s.investigate(ctx, d)
		results = append(results, result)
		if result.Whole || result.Rerun == trace.NotRerun {
			break
		}
		settled = append(settled, result.Subject)
		holding := slices.DeleteFunc(slices.Clone(result.PassingMutations), func(m trace.PassingMutation) bool { return !m.Holds() })
		for _, mutation := range holding {
			settled = append(settled, mutation.Others...)
		}
		if len(holding) == 0 {
			exhausted = append(exhausted, d.Suspects[0].Function)
		}
	}
	return results, nil
}

// timeLeft returns the time that remains for experiments.
func (s *series) timeLeft() time.Duration { return s.Limit - time.Since(s.began) }

// An investigation is the experiments on one failed scenario, the subject, with the result so far.
type investigation struct {
	*series
	*trace.ExperimentResult
	diagnosis *diagnose.Diagnosis
	suspects  []diagnose.Suspect
	subject   *trace.Scenario
	// alone is the [Request.Tests] that runs only the subject, and start is how long that took with no mutation.
	alone []*trace.Scenario
	start time.Duration
}

// investigate runs the experiments for one diagnosis. An error becomes part of the result, or a message.
func (s *series) investigate(ctx context.Context, d *diagnose.Diagnosis) *trace.ExperimentResult {
	began := time.Now()
	t := &investigation{series: s, ExperimentResult: &trace.ExperimentResult{Subject: d.Subject.Title()}, diagnosis: d, subject: d.Subject}
	t.suspects = slices.Concat(d.Suspects, d.Unlisted)
	if err := t.conduct(ctx); err != nil && t.Rerun == "" {
		t.Rerun, t.Why = trace.NotRerun, err.Error()
	} else if err != nil && ctx.Err() == nil {
		s.Say("the experiments ended early: " + err.Error())
	}
	t.Interrupted, t.Took = ctx.Err() != nil, time.Since(began)
	return t.ExperimentResult
}

// conduct reruns the subject, and searches for a passing mutation if it fails in the same way.
func (t *investigation) conduct(ctx context.Context) error {
	places, err := t.places()
	if err != nil {
		return err
	}
	run, err := t.rerun(ctx, surveyOf(places))
	if err != nil || t.Rerun != trace.FailsAgain {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, t.timeLeft())
	defer cancel()
	return t.search(ctx, t.queue(places, probes.OffersIn(run.Recording)))
}
