package collector

import (
	"time"

	"github.com/rootline/rootline/probes/event"
	"github.com/rootline/rootline/trace"
)

// maxFailures bounds the failures that one scenario keeps. The first ones tell the most.
const maxFailures = 8

type scenario struct {
	record  trace.Scenario
	process *process
	top     span
	tallies map[trace.FunctionID]*tally
	// listed says that a keeper has let it into the catalog.
	listed bool
	// matched says that its name, or that of a request within it, is one that the keeper wants.
	matched bool
	// failedBeneath says that a request which it sent has failed.
	failedBeneath bool
	// explains says that it is counted among the failures of its process.
	explains bool
	// retryGroup is as in [event.Test].
	retryGroup string
}

func (p *process) begin(record trace.Scenario) *scenario {
	p.lastScenario++
	record.ID, record.Process, record.Outcome = p.lastScenario, p.id, trace.Unfinished
	s := &scenario{record: record, process: p, tallies: map[trace.FunctionID]*tally{}}
	s.top = span{scenario: s, process: p, kept: true}
	p.open[record.ID] = s
	p.keeper.notice(s, record.Name)
	s.write()
	p.meter.began(s)
	for f := range p.muted {
		s.tally(f.ID).markMuted()
	}
	return s
}

func (s *scenario) write() {
	if s.process.keeper.admits(s) {
		s.process.add(trace.Entry{Scenario: &s.record})
	}
}

func (s *scenario) running() bool { return s.process.open[s.record.ID] != nil }

func (parent *span) Test(test event.Test) event.Scenario {
	p := parent.process
	p.mu.Lock()
	defer p.mu.Unlock()
	record := trace.Scenario{
		Kind: trace.Test, Name: p.masker.Text(test.Name), Suite: test.Suite, Runner: test.Runner, Start: test.Time,
	}
	for _, argument := range test.Selector {
		record.Selector = append(record.Selector, p.masker.Text(argument))
	}
	if parent.scenario.record.Kind == trace.Test {
		record.Parent = parent.scenario.record.ID
	}
	p.unmute(record.Parent != 0)
	s := p.begin(record)
	s.retryGroup = test.RetryGroup
	if p.Tests != nil {
		p.Tests[s.record.ID] = test
	}
	return s
}

func (s *scenario) Top() event.Span { return &s.top }

func (s *scenario) Fail(failure *trace.Failure, running event.Span) {
	s.process.mu.Lock()
	defer s.process.mu.Unlock()
	s.fail(failure, running)
}

func (s *scenario) fail(failure *trace.Failure, running event.Span) {
	changed := s.record.Outcome != trace.Failed
	s.setOutcome(trace.Failed)
	// A crash is kept whatever came before it.
	if failure != nil && (len(s.record.Failures) < maxFailures || failure.Error != nil) {
		if at, ok := running.(*span); ok && at.scenario == s {
			at = at.keep()
			at.keepRecent()
			failure.Span = at.id
		}
		masker := s.process.masker
		masker.Value("", &failure.Actual)
		masker.Value("", &failure.Expected)
		failure.Message, failure.Error = masker.Text(failure.Message), masker.Error(failure.Error)
		if s.process.noValues {
			withholdFailure(failure)
		}
		s.record.Failures, changed = append(s.record.Failures, *failure), true
	}
	if changed {
		s.write()
	}
}

func (s *scenario) Finish(at time.Duration, outcome trace.Outcome) {
	s.process.mu.Lock()
	defer s.process.mu.Unlock()
	s.finish(at, outcome)
}

func (s *scenario) finish(at time.Duration, outcome trace.Outcome) {
	if !s.running() {
		return
	}
	delete(s.process.open, s.record.ID)
	s.process.meter.finished(s)
	if s.record.End = at; s.record.Outcome != trace.Failed {
		s.setOutcome(outcome)
	}
	s.write()
	s.process.retire(s)
	s.process.attempts.ended(s)
}

func (s *scenario) Judge(at time.Duration, outcome trace.Outcome) {
	s.process.mu.Lock()
	defer s.process.mu.Unlock()
	switch outcome {
	case trace.Passed, trace.Skipped:
		s.record.Failures = nil
		s.setOutcome(outcome)
	case trace.Failed, trace.Flaky:
		s.setOutcome(outcome)
	default:
		// An outcome that was not seen does not replace a failure that was.
	}
	if s.running() {
		s.finish(at, outcome)
	} else {
		s.write()
	}
}

// setOutcome also keeps count of the failures that account for a process's bad exit status. A test's failure is why a
// parallel runner above it fails, too.
func (s *scenario) setOutcome(outcome trace.Outcome) {
	s.record.Outcome = outcome
	failed := outcome == trace.Failed
	if failed == s.explains {
		return
	}
	s.explains = failed
	change := -1
	if failed {
		change = 1
	}
	s.process.failures += change
	for up := s.process.parent; up != nil && s.record.Kind == trace.Test; up = up.parent {
		up.failures += change
	}
}
