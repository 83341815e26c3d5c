// Package rules finds patterns in a scenario that are usually mistakes, such as a write that is repeated or an error that is
// swallowed. A rule reports each occurrence with a weight. The [Checker] decides which become findings, by the scenario's outcome and
// by whether passing tests show the same pattern.
package rules

import (
	"slices"

	"github.com/rootline/rootline/trace"
)

// Finding is a likely mistake that a rule found in a scenario: a sentence for the report, and the spans that show it.
type Finding struct {
	Rule string
	// Spans are those that Text cites. Where requests are scenarios of their own, some may lie in an earlier one.
	Spans []trace.SpanID
	Text  string
	// Mentions says where Text has the IDs of spans, in order.
	Mentions []Mention
	// Blame is the span of the checked scenario at which the mistake most likely lies, or zero.
	Blame trace.SpanID
}

// A Mention is a span's ID, such as #41, in the text of a finding. Offset is in bytes.
type Mention struct {
	Span   trace.SpanID
	Offset int
}

// A rule is a named function that reports the occurrences of one pattern to a pass.
type rule struct {
	name string
	find func(*pass)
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
	{"unsaved-change", unsavedChange},
	{"nothing-removed", nothingRemoved},
	{"commit-after-error", commitAfterError},
}

// Names returns the names of all rules.
func Names() []string {
	var names []string
	for _, r := range all {
		names = append(names, r.name)
	}
	return names
}

// A weight says how rarely correct code shows a pattern, and so in which scenarios an occurrence becomes a finding.
type weight int

const (
	// faint is reported as weak is, but only if there are passing tests that ran the same function.
	faint weight = iota
	// weak is reported in a failed scenario, unless a passing test shows the pattern too.
	weak
	// fair is reported in any failed scenario. A passing test with the pattern has probably not checked what the pattern spoils.
	fair
	// strong is also reported in a request or a process that passed, whose outcome proves little, unless a passing test shows the
	// pattern too.
	strong
	// costly is a waste that no test would notice, so it is reported whatever the outcome.
	costly
)

// A pattern is what all occurrences of one mistake have in common, in any scenario.
type pattern struct {
	rule string
	// site is the function that a scenario must run to show the pattern.
	site   trace.FunctionID
	detail string
}

// An occurrence is one place where a rule matched. Its finding is built only if it is reported, since finding the span to blame may
// take a walk over the tree.
type occurrence struct {
	pattern
	weight   weight
	describe func() Finding
}

const (
	// maxPerRule bounds the findings of one rule in one scenario.
	maxPerRule = 3
	// maxPassingTests bounds the passing tests that are read for one function, beyond those that took a new edge in it.
	maxPassingTests = 30
)

// Checker applies the rules to the scenarios of one recording. It is for one goroutine at a time.
type Checker struct {
	recording *trace.Recording
	rules     []rule
	gaps      []trace.Note
	// served is the history of the requests that are scenarios of their own, against which later requests are checked.
	served history
	// firstReported has, for each pattern, the first scenario that showed the pattern without failing.
	firstReported map[pattern]trace.ScenarioID
	// passingTests has some of the passing tests that ran each function, and patternsByTest the patterns of the tests that have been
	// read.
	passingTests   map[trace.FunctionID][]*trace.Scenario
	patternsByTest map[trace.ScenarioID]map[pattern]int
}

// New returns a checker with all rules but the muted ones.
func New(recording *trace.Recording, muted []string) *Checker {
	return &Checker{
		recording:      recording,
		rules:          slices.DeleteFunc(slices.Clone(all), func(r rule) bool { return slices.Contains(muted, r.name) }),
		gaps:           slices.DeleteFunc(slices.Clone(recording.Notes), func(n trace.Note) bool { return n.Kind != trace.Gap }),
		firstReported:  map[pattern]trace.ScenarioID{},
		patternsByTest: map[trace.ScenarioID]map[pattern]int{},
	}
}

// Check returns the findings of a scenario. Call it in the order in which scenarios began, since a request is checked against the
// earlier requests. Among scenarios that did not fail, only the first to show a pattern gets a finding for it. To have a passing
// scenario checked as strictly as a failure, give a copy with that outcome.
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
	for _, seen := range c.runRules(tree, past).occurrences {
		if counts[seen.rule] < maxPerRule && c.shouldReport(s, seen) {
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

// hasGap reports whether events may have been lost during a scenario. Such a scenario is not checked, since every rule rests on something
// that did not happen.
func (c *Checker) hasGap(s *trace.Scenario) bool {
	return slices.ContainsFunc(c.gaps, func(gap trace.Note) bool {
		return (s.End == 0 || gap.Time <= s.End) && (gap.Until == 0 || s.Start <= gap.Until)
	})
}

// runRules applies each rule to a tree, and returns the pass that holds the occurrences.
func (c *Checker) runRules(tree *trace.Tree, past *history) *pass {
	s := newPass(c.recording, tree, past)
	for _, r := range c.rules {
		s.rule = r.name
		r.find(s)
	}
	return s
}

// shouldReport decides whether an occurrence becomes a finding, as its [weight] prescribes.
func (c *Checker) shouldReport(s *trace.Scenario, seen occurrence) bool {
	if s.Outcome == trace.Failed || s.Outcome == trace.Unfinished && s.Kind == trace.Test {
		if seen.weight >= fair {
			return true
		}
		ran, shared := c.checkPassingTests(s, seen.pattern)
		return !shared && (ran || seen.weight == weak)
	}
	if first, isReported := c.firstReported[seen.pattern]; isReported && first != s.ID || seen.weight < strong {
		return false
	}
	if seen.weight == strong {
		if s.Kind == trace.Test {
			return false
		}
		if _, shared := c.checkPassingTests(s, seen.pattern); shared {
			return false
		}
	}
	c.firstReported[seen.pattern] = s.ID
	return true
}

// checkPassingTests reports whether other tests ran a pattern's function and passed, and whether one of them shows the pattern.
func (c *Checker) checkPassingTests(s *trace.Scenario, p pattern) (ran, shared bool) {
	if c.passingTests == nil {
		c.choosePassingTests()
	}
	for _, test := range c.passingTests[p.site] {
		if test.ID == s.ID {
			continue
		}
		if c.patternsByTest[test.ID] == nil {
			tree, err := c.recording.Tree(test.ID)
			if err != nil {
				// A damaged test is no evidence either way.
				continue
			}
			c.patternsByTest[test.ID] = c.runRules(tree, nil).index
		}
		_, shared = c.patternsByTest[test.ID][p]
		if shared {
			return true, true
		}
		ran = true
	}
	return ran, false
}

// choosePassingTests picks the passing tests that are consulted for each function. It prefers tests that took an edge which no earlier
// test did, so that the only test of an error's handling is not crowded out by a hundred tests of the common case.
func (c *Checker) choosePassingTests() {
	type step struct {
		function trace.FunctionID
		edge     trace.Edge
	}
	taken := map[step]bool{}
	c.passingTests = map[trace.FunctionID][]*trace.Scenario{}
	for _, s := range c.recording.Scenarios {
		if s.Kind != trace.Test || s.Outcome != trace.Passed || s.Trimmed {
			continue
		}
		records, err := c.recording.Coverage(s.ID)
		if err != nil {
			continue
		}
		// Function zero stands for effects with no recorded call above them.
		for _, coverage := range append(records, trace.Coverage{}) {
			wanted := len(c.passingTests[coverage.Function]) < maxPassingTests
			for _, edge := range coverage.Path {
				if at := (step{coverage.Function, edge}); !taken[at] {
					taken[at], wanted = true, true
				}
			}
			if wanted {
				c.passingTests[coverage.Function] = append(c.passingTests[coverage.Function], s)
			}
		}
	}
}
