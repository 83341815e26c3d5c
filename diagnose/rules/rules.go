// Package rules finds patterns in a scenario that are usually slips, such as a write that is repeated or an error that
// goes no further. A rule says what it saw and how much that weighs. The [Checker] decides what is worth telling, by
// the scenario's outcome and by what the passing tests do.
package rules

import (
	"slices"

	"github.com/rootline/rootline/trace"
)

// Finding is a rule's claim.
type Finding struct {
	Rule string
	// Spans are those that Text cites. Where requests are scenarios of their own, some may lie in an earlier one.
	Spans []trace.SpanID
	Text  string
	// Blame is the span of the checked scenario at which the slip most likely lies, or zero.
	Blame trace.SpanID
}

type rule struct {
	name string
	find func(*scene)
}

var all = []rule{
	{"repeated-write", repeatedWrite},
	{"swallowed-error", swallowedError},
	{"near-miss", nearMiss},
	{"no-row-changed", noRowChanged},
	{"query-per-row", queryPerRow},
	{"outside-transaction", outsideTransaction},
	{"lost-write", lostWrite},
	{"stale-read", staleRead},
	{"carried-state", carriedState},
}

// Names returns the names of all rules.
func Names() []string {
	var names []string
	for _, r := range all {
		names = append(names, r.name)
	}
	return names
}

// A weight says how rarely correct code shows a pattern, and so where it is told.
type weight int

const (
	// faint is told as weak is, but only if there are passing tests that ran the same function.
	faint weight = iota
	// weak is told in a failed scenario, unless a passing test shows it too.
	weak
	// fair is told in any failed scenario. Tests that show it and pass have more likely not looked at what it spoils.
	fair
	// strong is also told in a request or a process that passed, whose outcome proves
	// little, unless a passing test shows it too.
	strong
	// costly is a waste that no test would notice, so it is told whatever the outcome.
	costly
)

// A pattern is what two sightings of one slip have in common.
type pattern struct {
	rule string
	// site is the function that a scenario must run to show it.
	site   trace.FunctionID
	detail string
}

// A sighting is put into words only if it is told, since finding its blame may take a walk over the tree.
type sighting struct {
	pattern
	weight   weight
	describe func() Finding
}

const (
	// mostPerRule bounds the findings of one rule in one scenario.
	mostPerRule = 3
	// mostWitnesses bounds the passing tests that are read for one function, beyond those that took a new edge in it.
	mostWitnesses = 30
)

// Checker applies the rules to the scenarios of one recording. It is for one goroutine at a time.
type Checker struct {
	recording *trace.Recording
	rules     []rule
	gaps      []trace.Note
	// served is what the requests that are scenarios of their own have left for later ones.
	served memory
	// told has the first scenario that showed a pattern without failing.
	told map[pattern]trace.ScenarioID
	// witnesses has some of the passing tests that ran each function, and shown the patterns of those that were read.
	witnesses map[trace.FunctionID][]*trace.Scenario
	shown     map[trace.ScenarioID]map[pattern]int
}

// New returns a checker with all rules but the muted ones.
func New(recording *trace.Recording, muted []string) *Checker {
	return &Checker{
		recording: recording,
		rules:     slices.DeleteFunc(slices.Clone(all), func(r rule) bool { return slices.Contains(muted, r.name) }),
		gaps:      slices.DeleteFunc(slices.Clone(recording.Notes), func(n trace.Note) bool { return n.Kind != trace.Gap }),
		told:      map[pattern]trace.ScenarioID{},
		shown:     map[trace.ScenarioID]map[pattern]int{},
	}
}

// Check returns the findings of a scenario. Call it in the order in which scenarios began, since a request is set against
// those that were checked before it. Among scenarios that did not fail, only the first to show a pattern is told of it.
// To have a scenario judged as a failure though it passed, give a copy with that outcome.
func (c *Checker) Check(s *trace.Scenario, tree *trace.Tree) []Finding {
	if s.Outcome == trace.Skipped || c.hasGap(s) || c.recording.Run.NoValues {
		return nil
	}
	past := &c.served
	if s.Kind != trace.Request {
		past = nil
	}
	var findings []Finding
	counts := map[string]int{}
	for _, seen := range c.survey(tree, past).sightings {
		if counts[seen.rule] < mostPerRule && c.tells(s, seen) {
			counts[seen.rule]++
			finding := seen.describe()
			finding.Rule = seen.rule
			if !tree.Node(finding.Blame).Valid() {
				finding.Blame = 0
			}
			findings = append(findings, finding)
		}
	}
	return findings
}

// hasGap reports whether events may be missing, since every rule rests on something that did not happen.
func (c *Checker) hasGap(s *trace.Scenario) bool {
	return slices.ContainsFunc(c.gaps, func(gap trace.Note) bool {
		return (s.End == 0 || gap.Time <= s.End) && (gap.Until == 0 || s.Start <= gap.Until)
	})
}

func (c *Checker) survey(tree *trace.Tree, past *memory) *scene {
	s := newScene(c.recording, tree, past)
	for _, r := range c.rules {
		s.rule = r.name
		r.find(s)
	}
	return s
}

func (c *Checker) tells(s *trace.Scenario, seen sighting) bool {
	if s.Outcome == trace.Failed || s.Outcome == trace.Unfinished && s.Kind == trace.Test {
		if seen.weight >= fair {
			return true
		}
		ran, shared := c.contrast(s, seen.pattern)
		return !shared && (ran || seen.weight == weak)
	}
	if first, told := c.told[seen.pattern]; told && first != s.ID || seen.weight < strong {
		return false
	}
	if seen.weight == strong {
		if s.Kind == trace.Test {
			return false
		}
		if _, shared := c.contrast(s, seen.pattern); shared {
			return false
		}
	}
	c.told[seen.pattern] = s.ID
	return true
}

// contrast reports whether other tests ran a pattern's function and passed, and whether one of them shows the pattern.
func (c *Checker) contrast(s *trace.Scenario, p pattern) (ran, shared bool) {
	if c.witnesses == nil {
		c.findWitnesses()
	}
	for _, witness := range c.witnesses[p.site] {
		if witness.ID == s.ID {
			continue
		}
		if c.shown[witness.ID] == nil {
			tree, err := c.recording.Tree(witness.ID)
			if err != nil {
				// A damaged test is no evidence either way.
				continue
			}
			c.shown[witness.ID] = c.survey(tree, nil).index
		}
		if _, shared = c.shown[witness.ID][p]; shared {
			return true, true
		}
		ran = true
	}
	return ran, false
}

// findWitnesses prefers tests that took an edge which no earlier one did, so that the one test of an error's handling
// is not crowded out by a hundred of the common case.
func (c *Checker) findWitnesses() {
	type step struct {
		function trace.FunctionID
		edge     trace.Edge
	}
	taken := map[step]bool{}
	c.witnesses = map[trace.FunctionID][]*trace.Scenario{}
	for _, s := range c.recording.Scenarios {
		if s.Kind != trace.Test || s.Outcome != trace.Passed || s.Trimmed {
			continue
		}
		tallies, err := c.recording.Coverage(s.ID)
		if err != nil {
			continue
		}
		// Function zero stands for effects with no recorded call above them.
		for _, tally := range append(tallies, trace.Coverage{}) {
			wanted := len(c.witnesses[tally.Function]) < mostWitnesses
			for _, edge := range tally.Path {
				if at := (step{tally.Function, edge}); !taken[at] {
					taken[at], wanted = true, true
				}
			}
			if wanted {
				c.witnesses[tally.Function] = append(c.witnesses[tally.Function], s)
			}
		}
	}
}
