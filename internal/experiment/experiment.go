// Package experiment tests the suspects of a recording: it has a failed test run again with one change at a time.
//
// It decides what to try and what counts. A [Lab] does the running.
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
	// mostStudies is as many failures as a report has room for.
	mostStudies = 3
	// Without a limit from the user, all may take so many times the first rerun, within these bounds.
	limitInReruns               = 100
	shortestLimit, longestLimit = time.Minute, 3 * time.Minute
)

// Lab runs the recorded program again.
type Lab interface {
	// Launch returns a number that tests share if one process can run them, and 0 for a test that cannot be run alone.
	Launch(test *trace.Scenario) int
	// Record starts the program anew. An error means that nothing can be run.
	Record(context.Context, Order) (*Run, error)
	// Host readies a process that [Lab.Try] can use for some tests, of which the first has failed. It may do nothing.
	Host(tests []*trace.Scenario, start time.Duration)
	// Try returns the tests that pass in that process. It is quicker than a new start, and less certain. Without an answer it returns nil.
	Try(context.Context, Order) map[*trace.Scenario]bool
	// Locate is as in [probes.Locator].
	Locate(offer probes.Offer, line string) probes.Edit
}

// Order says what to run.
type Order struct {
	// Tests share a launch. With none, the recorded command is run.
	Tests []*trace.Scenario
	// Change is nil for the program as it is. Function is the one that it is in.
	Change   *probes.Force
	Function string
	// Survey is as in [probes.Session].
	Survey map[string][]int
	Limit  time.Duration
}

// Run is one start of the program.
type Run struct {
	*trace.Recording
	Took time.Duration
	// Stopped says that it met a limit.
	Stopped bool
	// Output is the end of what it printed, with no secret masked.
	Output string
}

// Options say how experiments are to go.
type Options struct {
	// Limit bounds the time for all. If zero, it is sized from the first rerun.
	Limit time.Duration
	// Elsewise is advice for a test that fails in another way when it is run again.
	Elsewise string
	// Say tells the user of something that is not kept, and Progress what is going on.
	Say, Progress func(string)
}

// A series is the studies of one recording.
type series struct {
	Options
	lab       Lab
	recording *trace.Recording
	coverage  *coverage
	began     time.Time
	// steady has the tests that were seen to pass in a rerun with no change.
	steady map[*trace.Scenario]bool
}

// Conduct studies the first failures of a recording. When the context ends it returns what has been learned.
func Conduct(ctx context.Context, recording *trace.Recording, lab Lab, options Options) (studies []*trace.ExperimentResult, _ error) {
	engine := diagnose.New(recording)
	s := &series{Options: options, lab: lab, recording: recording, began: time.Now(), steady: map[*trace.Scenario]bool{}}
	var err error
	if s.coverage, err = readCoverage(recording); err != nil {
		return nil, err
	}
	var settled []trace.Title
	// A failure with the first suspect of one that nothing cured would get the same changes.
	var fruitless []*trace.Function
	for _, failed := range engine.Failed() {
		subject := engine.Subject(failed)
		if len(studies) == mostStudies || ctx.Err() != nil || s.Limit != 0 && s.left() <= 0 {
			break
		}
		if slices.Contains(settled, subject.Title()) {
			continue
		}
		d, err := engine.Diagnose(subject)
		if err != nil {
			return studies, err
		}
		if len(d.Suspects) == 0 || slices.Contains(fruitless, d.Suspects[0].Function) {
			continue
		}
		study := s.study(ctx, d)
		if studies = append(studies, study); study.Whole || study.Rerun == trace.NotRerun {
			break
		}
		settled = append(settled, study.Subject)
		holding := slices.DeleteFunc(slices.Clone(study.PassingMutations), func(cure trace.PassingMutation) bool { return !cure.Holds() })
		for _, cure := range holding {
			settled = append(settled, cure.Others...)
		}
		if len(holding) == 0 {
			fruitless = append(fruitless, d.Suspects[0].Function)
		}
	}
	return studies, nil
}

func (s *series) left() time.Duration { return s.Limit - time.Since(s.began) }

// A study is one failure's, in the making.
type study struct {
	*series
	*trace.ExperimentResult
	diagnosis *diagnose.Diagnosis
	suspects  []diagnose.Suspect
	subject   *trace.Scenario
	// alone is what an order has to run the subject, and start how long that took with no change.
	alone []*trace.Scenario
	start time.Duration
}

func (s *series) study(ctx context.Context, d *diagnose.Diagnosis) *trace.ExperimentResult {
	began := time.Now()
	t := &study{series: s, ExperimentResult: &trace.ExperimentResult{Subject: d.Subject.Title()}, diagnosis: d, subject: d.Subject}
	t.suspects = slices.Concat(d.Suspects, d.Unlisted)
	if err := t.conduct(ctx); err != nil && t.Rerun == "" {
		t.Rerun, t.Why = trace.NotRerun, err.Error()
	} else if err != nil && ctx.Err() == nil {
		s.Say("the experiments ended early: " + err.Error())
	}
	t.Interrupted, t.Took = ctx.Err() != nil, time.Since(began)
	return t.ExperimentResult
}

func (t *study) conduct(ctx context.Context) error {
	places, err := t.places()
	if err != nil {
		return err
	}
	run, err := t.rerun(ctx, surveyOf(places))
	if err != nil || t.Rerun != trace.FailsAgain {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, t.left())
	defer cancel()
	return t.search(ctx, t.queue(places, probes.OffersIn(run.Recording)))
}
