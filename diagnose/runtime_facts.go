package diagnose

import (
	"cmp"
	"slices"

	"github.com/rootline/rootline/trace"
)

// Fact is something that the runtime, the clock or a rerun has shown of a suspect. It puts the suspect ahead of those that are only ranked.
type Fact string

// The facts.
const (
	// Races is a function that made one of the accesses in [Diagnosis.Race].
	Races Fact = "race"
	// Deadlocks is a function in which a thread of [Diagnosis.Deadlock] waits.
	Deadlocks Fact = "deadlock"
	// Pollutes is the function of [Diagnosis.Polluter]. It may not have run in the subject.
	Pollutes Fact = "polluter"
	// TakesTheTime is the function in which a slow scenario spent the most extra time.
	TakesTheTime Fact = "slow"
)

// applyFacts puts the functions that a fact points at first among the suspects.
func (c *analysis) applyFacts() (err error) {
	slow := slices.IndexFunc(c.Findings, func(f Finding) bool { return f.Rule == ExtraTime })
	if slow >= 0 && c.isSaidToBeSlow() {
		if call := c.blamed(&c.Findings[slow]); call.Valid() && !c.isTestCode(call) {
			c.putFirst(c.recording.Function(call.Function()), TakesTheTime, 0).Call = call
			// The symptom is the time, so there is no rejected value to follow.
			if !c.symptom.origin.Valid() {
				c.Chain, c.TrailEnd = nil, TrailEnd{}
			}
		}
	}
	for _, access := range slices.Backward(c.Race) {
		if access.Function != nil {
			c.putFirst(access.Function, Races, access.Frame.Line)
		}
	}
	for _, waiter := range c.Deadlock {
		c.putFirst(c.recording.Function(waiter.Call.Function()), Deadlocks, waiter.Line).Call = waiter.Call
	}
	if result := c.ExperimentResult; result != nil && result.Rerun == trace.Dependent && result.Subject == c.Subject.Title() {
		tests := slices.DeleteFunc(slices.Clone(c.recording.Scenarios), func(s *trace.Scenario) bool {
			return s.Process != c.Subject.Process || s.Start >= c.Subject.Start || !slices.Contains(result.After, s.Title())
		})
		if c.Polluter, err = FindPolluter(c.recording, c.Diagnosis, tests, result.Divergence); c.Polluter != nil {
			c.putFirst(c.recording.Function(c.Polluter.Call.Function()), Pollutes, c.Polluter.Line)
		}
	}
	return err
}

// putFirst makes a function the first suspect, and returns that suspect. line is the line that the fact is about, or zero.
func (c *analysis) putFirst(f *trace.Function, fact Fact, line int) *Suspect {
	const lead = 2
	s, best := Suspect{Function: f, rarest: entry}, 0.0
	s.Passing, s.Unknown = c.passing.count(f.ID, entry)
	if len(c.Suspects) > 0 {
		best = c.Suspects[0].Score
	}
	// A closure takes the place of the function around it, which has stood for both.
	standsForIt := func(s Suspect) bool { return s.Function == f || c.shareDeclaration(s.Function, f) && s.Fact == "" }
	if i := slices.IndexFunc(c.Suspects, standsForIt); i >= 0 {
		if c.Suspects[i].Function == f {
			s = c.Suspects[i]
		}
		c.Suspects = slices.Delete(c.Suspects, i, i+1)
	}
	s.Fact, s.FactLine, s.Score = fact, line, cmp.Or(lead*best, 1)
	c.Suspects = slices.Insert(c.Suspects, 0, s)
	return &c.Suspects[0]
}
