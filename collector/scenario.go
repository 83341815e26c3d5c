package collector

import (
	"slices"
	"sync"
	"time"

	"github.com/rootline/rootline/collector/mask"
	"github.com/rootline/rootline/collector/retention"
	"github.com/rootline/rootline/probes/event"
	"github.com/rootline/rootline/trace"
)

// maxFailures bounds the failures that one scenario keeps. The first ones tell the most.
const maxFailures = 8

// A scenario is what the processes that take part in a test or a request share.
type scenario struct {
	// owner is the process in which it began.
	owner *process
	kind  trace.ScenarioKind
	// retryGroup is as in [event.Test].
	retryGroup string

	// mu guards the fields below it.
	mu       sync.Mutex
	record   trace.Scenario
	finished bool
	// locals has the owner's first.
	locals []*localScenario
	// tracked is nil where everything is kept.
	tracked *retention.Tracked
	// failedBeneath says that a request which it sent has failed.
	failedBeneath bool
	// countedAsFailure says that it is among the failures of its owner.
	countedAsFailure bool
}

// A localScenario is one process's part in a scenario. It is guarded by that process's lock, and is the handle that its probe gets.
type localScenario struct {
	*scenario
	process  *process
	id       trace.ScenarioID
	top      span
	coverage map[trace.FunctionID]*coverage
}

// beginScenario gives a new scenario its ID, writes it as unfinished, and returns the process's part in it. Functions that are muted
// already are marked so in its coverage.
func (p *process) beginScenario(record trace.Scenario, retryGroup string) *localScenario {
	c := p.collector
	record.Process, record.Outcome = p.id, trace.Unfinished
	s := &scenario{owner: p, kind: record.Kind, retryGroup: retryGroup, record: record}
	s.update(func() bool {
		s.assignID()
		s.tracked.Notice(record.Name)
		return true
	})
	local := s.localIn(p)
	p.open[local.id] = local
	for _, id := range c.meter.ScenarioBegan(s.kind) {
		local.coverageOf(id).markMuted()
	}
	for f := range p.muted {
		local.coverageOf(f.ID).markMuted()
	}
	return local
}

// assignID gives the scenario a new ID. The keeper must learn of scenarios in the order of their IDs.
func (s *scenario) assignID() {
	c := s.owner.collector
	c.mu.Lock()
	defer c.mu.Unlock()
	c.lastScenario++
	s.record.ID = c.lastScenario
	if c.keeper != nil {
		s.tracked = c.keeper.Track(s, s.record.ID, s.tracked)
	}
}

// localIn returns a process's part in the scenario, and creates it if there is none.
func (s *scenario) localIn(p *process) *localScenario {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, local := range slices.Backward(s.locals) {
		if local.process == p {
			return local
		}
	}
	local := &localScenario{scenario: s, process: p, id: s.record.ID, coverage: map[trace.FunctionID]*coverage{}}
	local.top = span{scenario: local, process: p, kept: true}
	s.locals = append(s.locals, local)
	return local
}

// update changes the scenario under its lock, and writes it to the catalog if change reports that there is something new.
func (s *scenario) update(change func() bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if change() && s.tracked.Update(&s.record, s.finished) {
		s.owner.collector.add(trace.Entry{Scenario: &s.record})
	}
}

// state returns a copy of the scenario's record.
func (s *scenario) state() trace.Scenario {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.record
}

func (s *scenario) isRunning() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return !s.finished
}

// Test implements [event.Span]. It begins a test's scenario, as a subtest if the span is in a test, and unmutes hot functions for it.
func (parent *span) Test(test event.Test) event.Scenario {
	p, c := parent.process, parent.process.collector
	record := trace.Scenario{Kind: trace.Test, Suite: test.Suite, Runner: test.Runner, Start: test.Time}
	c.secrets.use(func(masker *mask.Masker) {
		record.Name = masker.Text(test.Name)
		for _, argument := range test.Selector {
			record.Selector = append(record.Selector, masker.Text(argument))
		}
	})
	p.lock()
	defer p.mu.Unlock()
	if parent.scenario.kind == trace.Test {
		record.Parent = parent.scenario.id
	}
	p.unmute(record.Parent != 0)
	s := p.beginScenario(record, test.RetryGroup)
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.Tests != nil {
		c.Tests[s.id] = test
	}
	return s
}

func (s *localScenario) Top() event.Span { return &s.top }

func (s *localScenario) Fail(failure *trace.Failure, running event.Span) {
	s.process.lock()
	defer s.process.mu.Unlock()
	s.fail(failure, running)
}

// fail marks the scenario as failed, and adds the failure, masked, unless that is nil. It keeps the running span and the last calls
// before it. The process's lock must be held.
func (s *localScenario) fail(failure *trace.Failure, running event.Span) {
	// A crash is kept whatever came before it.
	if failure != nil && len(s.state().Failures) >= maxFailures && failure.Error == nil {
		failure = nil
	}
	if failure != nil {
		if at, ok := running.(*span); ok && at.process == s.process && at.scenario == s {
			at = at.keep()
			at.keepRecent()
			failure.Span = at.id
		}
		s.process.collector.maskFailure(failure)
	}
	s.update(func() bool {
		isNew := s.record.Outcome != trace.Failed || failure != nil
		if s.setOutcome(trace.Failed); failure != nil {
			s.record.Failures = append(s.record.Failures, *failure)
		}
		return isNew
	})
}

func (c *Collector) maskFailure(failure *trace.Failure) {
	c.secrets.use(func(masker *mask.Masker) {
		masker.Value("", &failure.Actual)
		masker.Value("", &failure.Expected)
		failure.Message, failure.Error = masker.Text(failure.Message), masker.Error(failure.Error)
	})
	if c.noValues {
		withholdFailure(failure)
	}
}

func (s *localScenario) Finish(at time.Duration, outcome trace.Outcome) {
	s.process.lock()
	defer s.process.mu.Unlock()
	s.finish(at, outcome)
}

// finish ends the scenario with an outcome, unless it has ended already. A scenario that has failed stays failed. The process's lock must
// be held.
func (s *localScenario) finish(at time.Duration, outcome trace.Outcome) {
	delete(s.process.open, s.id)
	wasRunning := false
	s.update(func() bool {
		if wasRunning = !s.finished; wasRunning {
			s.finished, s.record.End = true, at
			if s.record.Outcome != trace.Failed {
				s.setOutcome(outcome)
			}
		}
		return wasRunning
	})
	if c := s.process.collector; wasRunning {
		c.meter.ScenarioFinished(s.kind)
		c.attempts.ended(s.scenario)
	}
}

// Judge implements [event.Scenario]. It ends the scenario with the runner's verdict, which replaces an earlier outcome. A pass or a skip
// also drops the recorded failures.
func (s *localScenario) Judge(at time.Duration, outcome trace.Outcome) {
	s.process.lock()
	defer s.process.mu.Unlock()
	s.update(func() bool {
		switch outcome {
		case trace.Passed, trace.Skipped:
			s.record.Failures = nil
			s.setOutcome(outcome)
		case trace.Failed, trace.Flaky:
			s.setOutcome(outcome)
		default:
			// An outcome that was not seen does not replace a failure that was.
		}
		return s.finished
	})
	s.finish(at, outcome)
}

// setOutcome sets the outcome, and keeps count of the failures that account for a process's bad exit status. A test's failure is why a
// parallel runner above it fails, too. The scenario's lock must be held.
func (s *scenario) setOutcome(outcome trace.Outcome) {
	s.record.Outcome = outcome
	failed := outcome == trace.Failed
	if failed == s.countedAsFailure {
		return
	}
	s.countedAsFailure = failed
	change := int32(-1)
	if failed {
		change = 1
	}
	s.owner.failures.Add(change)
	for up := s.owner.parent; up != nil && s.kind == trace.Test; up = up.parent {
		up.failures.Add(change)
	}
}

// eachLocal calls visit with each process's part, under that process's lock. The caller must hold no lock.
func (s *scenario) eachLocal(visit func(*localScenario)) {
	s.mu.Lock()
	locals := s.locals
	s.mu.Unlock()
	for _, local := range locals {
		local.process.lock()
		visit(local)
		local.process.mu.Unlock()
	}
}

// EachEdge implements [retention.Scenario].
func (s *scenario) EachEdge(visit func(trace.FunctionID, trace.Edge)) {
	s.eachLocal(func(local *localScenario) {
		for id, c := range local.coverage {
			visit(id, trace.Edge{})
			for edge := range c.edges {
				visit(id, edge)
			}
		}
	})
}

// Renumber implements [retention.Scenario].
func (s *scenario) Renumber() {
	s.eachLocal(func(local *localScenario) {
		p := local.process
		if p == s.owner {
			s.update(func() bool {
				if !s.finished {
					s.record.Outcome, s.record.Failures = trace.Unfinished, nil
					s.assignID()
				}
				return !s.finished
			})
		}
		id := s.state().ID
		if id == local.id {
			return
		}
		p.writeCounts()
		if p.open[local.id] != nil {
			delete(p.open, local.id)
			p.open[id] = local
		}
		local.id, local.coverage = id, map[trace.FunctionID]*coverage{}
	})
}
