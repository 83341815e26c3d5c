// Package diagnose says why a scenario failed, from the recording alone. It knows no language.
//
// Suspects are a ranking, and so a guess. A chain's steps and the findings are observations: each points at a
// span, and says only what was recorded of it.
package diagnose

import (
	"iter"
	"slices"
	"time"

	"github.com/rootline/rootline/effect/kinds"
	"github.com/rootline/rootline/trace"
)

// MaxSuspects is the most that a diagnosis lists.
const MaxSuspects = 20

// Diagnosis is the engine's explanation of one scenario: its failure, the suspect functions, the cause chain and the findings.
type Diagnosis struct {
	Scenario *trace.Scenario
	// Subject is the scenario that the rest is about. It differs for a test that failed only
	// because a subtest did.
	Subject *trace.Scenario
	Tree    *trace.Tree
	// Failure is the failure that is explained. It is zero if the scenario gave no reason.
	Failure trace.Failure
	// Passing is the number of scenarios that the subject was compared with, of which Borrowed are from earlier recordings. Route is set
	// if they are the requests to one route.
	Passing, Borrowed int
	Route             string
	// RejectedCall is the call, made by the test or the script, that contains the symptom. If no scenario passed, it is compared with
	// Repeats: the other calls that the test or script made of the same function.
	RejectedCall trace.Node
	Repeats      []trace.Node
	// Siblings are the nearby calls of the first suspect's function, the suspect's own call included.
	Siblings []trace.Node
	// Muted holds the functions that were not watched for all of the subject, and so may be missing.
	Muted []*trace.Function
	// Suspects has the likeliest first.
	Suspects []Suspect
	// Unlisted has up to [MaxSuspects] further suspects, which reports leave out and experiments still try.
	Unlisted []Suspect
	// Chain leads to the failure in the order of time, and TrailEnd says why it begins where it does.
	Chain    []Step
	TrailEnd TrailEnd
	Findings []Finding
	// LoadError says that the failure is one of loading code, as in an import, and that no recorded function is to blame.
	LoadError bool
	// StoppedIdle says that a process was told to stop while none of its recorded code ran, so that no function is to blame.
	StoppedIdle bool
	// Race has the two accesses of a data race, and Deadlock the threads of a deadlock, if the runtime reported one.
	Race     []Access
	Deadlock []Waiter
	// Polluter is set if reruns showed that the subject fails only after other tests, and a call of those changed state that it uses.
	Polluter *Polluter
	// ExperimentResult is what experiments showed, or nil. It may belong to another failure, if a mutation made both pass.
	ExperimentResult *trace.ExperimentResult
}

// Question holds the options of a diagnosis: what the user says is wrong, and what to leave out or compare with. It must be set before the
// engine is used.
type Question struct {
	// Bad are diagnosed as failures whatever their outcomes. Symptom is what is wrong with them, in a user's words.
	Bad     []*trace.Scenario
	Symptom string
	// Mute has the rules that are not applied.
	Mute []string
	// Baselines yields earlier recordings to borrow passing scenarios from, the newest first. It may be nil.
	Baselines iter.Seq[*trace.Recording]
	// Without leaves one signal out of the ranking, to measure what it adds.
	Without Signal
}

// Engine diagnoses the scenarios of one recording, and shares the work between them.
type Engine struct {
	Question

	recording         *trace.Recording
	checkers          checkers
	changes           trace.Changes
	experimentResults []*trace.ExperimentResult
	peers             map[peerGroup][]*trace.Scenario
	spectra           map[peerGroup]*spectrum
	failures          map[trace.ScenarioKind]*failures
	lastSimilar       similarScenarios
	passingTrees      map[*trace.Scenario]*trace.Tree
	// failedWithin holds a failed subtest of each test that has one.
	failedWithin map[trace.ScenarioID]*trace.Scenario
	processes    map[trace.ProcessID]*trace.Process
	testsByPID   map[int][]*trace.Scenario
	// functionsByName is filled on first use.
	functionsByName map[string][]*trace.Function
}

// New returns an engine for a recording. It reads nothing yet.
func New(recording *trace.Recording) *Engine {
	e := &Engine{
		recording:         recording,
		changes:           recording.Changes(),
		experimentResults: recording.ExperimentResults(),
		spectra:           map[peerGroup]*spectrum{},
		failures:          map[trace.ScenarioKind]*failures{},
		passingTrees:      map[*trace.Scenario]*trace.Tree{},
		failedWithin:      map[trace.ScenarioID]*trace.Scenario{},
		processes:         map[trace.ProcessID]*trace.Process{},
		testsByPID:        map[int][]*trace.Scenario{},
	}
	for _, p := range recording.Processes {
		e.processes[p.ID] = p
	}
	for _, s := range slices.Backward(recording.Scenarios) {
		if p := e.processes[s.Process]; p != nil && p.PID != 0 && s.Kind == trace.Test {
			e.testsByPID[p.PID] = append(e.testsByPID[p.PID], s)
		}
		if s.Outcome.HasFailure() && s.Parent != 0 && (s.Outcome == trace.Failed || !e.failsWithin(s.Parent)) {
			e.failedWithin[s.Parent] = s
		}
	}
	return e
}

// failsWithin reports whether a test has a subtest that failed and never passed.
func (e *Engine) failsWithin(test trace.ScenarioID) bool {
	return e.failedWithin[test] != nil && e.failedWithin[test].Outcome == trace.Failed
}

// IsBad reports whether a scenario failed, even if it then passed on a retry, or is to be taken as if it had.
func (e *Engine) IsBad(s *trace.Scenario) bool {
	return s.Outcome.HasFailure() || slices.Contains(e.Bad, s)
}

// Failed returns the scenarios that failed: tests first, and otherwise in the order in which they
// began. It leaves out the failures that were expected.
func (e *Engine) Failed() []*trace.Scenario {
	var tests, others, leftOut []*trace.Scenario
	for _, s := range e.recording.Scenarios {
		switch {
		case s.Outcome != trace.Failed || e.isExpectedFailure(s):
		case s.Kind == trace.Test:
			tests = append(tests, s)
		case s.LeftOut:
			leftOut = append(leftOut, s)
		default:
			others = append(others, s)
		}
	}
	return slices.Concat(tests, others, leftOut)
}

// Flaky returns the failed attempts at tests that passed on a retry.
func (e *Engine) Flaky() []*trace.Scenario {
	return slices.DeleteFunc(slices.Clone(e.recording.Scenarios), func(s *trace.Scenario) bool {
		return s.Outcome != trace.Flaky || e.isExpectedFailure(s)
	})
}

// Failures returns the scenarios that failed, and after them the flaky ones.
func (e *Engine) Failures() []*trace.Scenario { return slices.Concat(e.Failed(), e.Flaky()) }

// isExpectedFailure reports whether a scenario's failure was accepted by whatever ran it: by the tests that were running in its parent
// process or, for a mere exit status, by the command as a whole.
func (e *Engine) isExpectedFailure(s *trace.Scenario) bool {
	crashed := slices.ContainsFunc(s.Failures, func(f trace.Failure) bool { return f.Error != nil })
	if exit := e.recording.Exit; s.Kind == trace.Program && !crashed && exit != nil && exit.Code == 0 {
		return true
	}
	child := e.processes[s.Process]
	if child == nil {
		return false
	}
	accepted := false
	for _, test := range e.testsByPID[child.ParentPID] {
		if test.Start <= child.Start && (child.Start <= test.End || test.Outcome != trace.Passed && test.End == 0) {
			accepted = slices.Contains([]trace.Outcome{trace.Passed, trace.Skipped, trace.Flaky}, test.Outcome)
			if !accepted {
				break
			}
		}
	}
	return accepted
}

// Subject returns the scenario to diagnose for s: s itself or, if s failed only because a subtest did, that subtest.
func (e *Engine) Subject(s *trace.Scenario) *trace.Scenario {
	for len(s.Failures) == 0 && e.failedWithin[s.ID] != nil {
		s = e.failedWithin[s.ID]
	}
	return s
}

// Diagnose explains one scenario. A scenario that is not bad gets findings, and no suspects.
func (e *Engine) Diagnose(s *trace.Scenario) (*Diagnosis, error) {
	c, err := e.newAnalysis(s)
	if err != nil || !e.IsBad(s) {
		return c.Diagnosis, err
	}
	// A crash says more than the checks that failed before it.
	failures := c.Subject.Failures
	if i := slices.IndexFunc(failures, func(f trace.Failure) bool { return f.Error != nil }); len(failures) > 0 {
		c.Failure = failures[max(i, 0)]
		// A request's own failure is listed first, and leads to the failures of the requests that it sent.
		if n := c.Tree.Node(failures[0].Span); kinds.IsIncoming(n) && !n.Parent().Valid() {
			c.Failure = failures[0]
		}
	} else if c.Subject.Kind == trace.Program {
		c.inferFailure()
	}
	return c.Diagnosis, c.explain()
}

// Examine explains a script that did not fail. It has suspects only if an exception or a warning stands out in it.
func (e *Engine) Examine(script *trace.Scenario) (*Diagnosis, error) {
	c, err := e.newAnalysis(script)
	if err != nil {
		return nil, err
	}
	c.inferFailure()
	if c.Failure.Span != 0 {
		return c.Diagnosis, c.explain()
	}
	if driverCalls := c.driverCalls(); driverCalls != nil {
		c.RejectedCall = driverCalls[len(driverCalls)-1]
		c.spectrumOfRepeats()
	}
	return c.Diagnosis, nil
}

// newAnalysis loads the tree of a scenario's subject, and applies the rules to it.
func (e *Engine) newAnalysis(s *trace.Scenario) (c *analysis, err error) {
	c = &analysis{Diagnosis: &Diagnosis{Scenario: s, Subject: e.Subject(s)}, engine: e, recording: e.recording}
	if c.Tree, err = e.recording.Tree(c.Subject.ID); err == nil {
		c.Findings, err = e.check(c.Subject, c.Tree)
		c.findScriptFile()
	}
	return c, err
}

// An analysis is the working state from which one Diagnosis is built.
type analysis struct {
	*Diagnosis
	engine    *Engine
	recording *trace.Recording
	passing   *spectrum
	// similar has the passing scenarios, the most similar first.
	similar []*spectrumMember
	cluster cluster
	check   failedCheck
	symptom symptom
	tracer  *valueTracer
	// trailHolders has the calls that held a value on a trail of the chain.
	trailHolders map[trace.Node]*trailHolder
	// settled, unless it is zero, is the time from which the rejected value was only handed on.
	settled time.Duration
	// isStateful says that the subject ran a command or sent a request. Only then does the chain bear on the ranking: in code that only
	// computes, the call that last touched a value is more often a formatter than the fault.
	isStateful bool
	// If the subject is a script, scriptFile is the script's own file, and scriptMain is its outermost function.
	scriptFile string
	scriptMain trace.FunctionID
}

// explain finds the symptom, builds the chain, and ranks the suspects against the passing scenarios.
func (c *analysis) explain() (err error) {
	e := c.engine
	group, peers := e.peersOf(c.Subject)
	if c.passing, err = e.spectrum(group, peers); err != nil {
		return err
	}
	if c.StoppedIdle = c.wasStoppedIdle(); c.StoppedIdle || c.findLoadError() {
		return nil
	}
	slow, err := c.extraTimeFindings(peers)
	if err != nil {
		return err
	}
	c.Findings = append(slow, c.Findings...)
	c.tracer = &valueTracer{recording: c.recording, trees: map[trace.ScenarioID]*trace.Tree{c.Subject.ID: c.Tree}}
	c.findSymptom()
	c.findRejectedCall()
	if c.passing.members == nil && e.Without != Repeats {
		c.passing = c.spectrumOfRepeats()
	}
	c.Passing, c.Borrowed, c.Route = len(c.passing.members), c.passing.borrowed, group.route
	records, err := c.recording.Coverage(c.Subject.ID)
	if err != nil {
		return err
	}
	if err := c.findFailureCluster(records); err != nil {
		return err
	}
	c.similar = c.passing.bySimilarity(records)
	if err := c.buildChain(); err != nil {
		return err
	}
	return c.rank(records)
}

// beganBeforeFailure reports whether a span began in time to cause the failure.
func (c *analysis) beganBeforeFailure(n trace.Node) bool {
	return c.Failure.Time == 0 || n.Start() <= c.Failure.Time
}

// isTestCode reports whether a span is a call of a test or of a helper beside it. It is false for the zero Node.
func (c *analysis) isTestCode(n trace.Node) bool {
	return n.Valid() && n.Kind() == trace.Call && c.recording.Function(n.Function()).Test
}
