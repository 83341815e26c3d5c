// Package sentences checks the finished text of a report against its recording.
//
// It reads the text as a user would, and derives each claim afresh from the spans and the coverage records. It imports neither diagnose
// nor render, so that it does not share their mistakes. A line of no known kind is reported as unchecked, so a new kind of sentence needs
// a new check here.
package sentences

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/rootline/rootline/trace"
)

// Result is what the check of some reports found.
type Result struct {
	// Checked counts the sentences that were checked, true or false. A line of source counts as a sentence.
	Checked int `json:"checked"`
	// False has each false sentence after the reason, and Unchecked each line of no known kind.
	False     []string `json:"false,omitempty"`
	Unchecked []string `json:"unchecked,omitempty"`
}

// Add adds another result to r.
func (r *Result) Add(other Result) {
	r.Checked += other.Checked
	r.False = append(r.False, other.False...)
	r.Unchecked = append(r.Unchecked, other.Unchecked...)
}

// A Checker checks reports on one recording, and keeps what it has read of the recording.
type Checker struct {
	// Symptom is the text that the reports were asked about, if any. Picked has the scenarios that were diagnosed for it, and so do not
	// count as passing.
	Symptom string
	Picked  []*trace.Scenario

	recording *trace.Recording
	trees     map[trace.ScenarioID]*trace.Tree
	coverages map[trace.ScenarioID]coverage
	byFile    map[string][]*trace.Function
	// effectCounts has, for each passing scenario that has been read, how often it made each effect.
	effectCounts map[trace.ScenarioID]map[string]int
	// inProgram says of each recorded function, by name, whether it is other than test code.
	inProgram map[string]bool
	// readErr is the first error in reading the recording.
	readErr error
}

// New returns a checker for a recording.
func New(recording *trace.Recording) *Checker {
	return &Checker{
		recording: recording, trees: map[trace.ScenarioID]*trace.Tree{}, coverages: map[trace.ScenarioID]coverage{},
		effectCounts: map[trace.ScenarioID]map[string]int{},
	}
}

var headingLine = regexp.MustCompile(`^(FAILED|FLAKY|PASSED|UNFINISHED|UNKNOWN) `)

// Check checks each line of a report in plain text. The error is from reading the recording.
func (c *Checker) Check(report string) (result Result, err error) {
	lines := strings.Split(report, "\n")
	start := 0
	for end := 1; end <= len(lines); end++ {
		if end == len(lines) || headingLine.MatchString(lines[end]) {
			result.Add(c.checkSection(lines[start:end]))
			start = end
		}
	}
	return result, c.readErr
}

// checkSection checks the lines from one heading to the next. Scenarios can share a name and a failure, and the lines must then be true of
// any one of them.
func (c *Checker) checkSection(lines []string) (best Result) {
	if !headingLine.MatchString(lines[0]) {
		for _, line := range lines {
			if line != "" {
				best.Unchecked = append(best.Unchecked, line)
			}
		}
		return best
	}
	best = Result{Checked: 1, False: []string{"no scenario has that outcome, name and failure: " + lines[0]}}
	isFirst := true
	for _, scenario := range c.recording.Scenarios {
		failure, fits := c.matchHeading(scenario, lines[0])
		if !fits {
			continue
		}
		s := &section{Checker: c, scenario: scenario, failure: failure, tree: c.treeOf(scenario), result: Result{Checked: 1}}
		if s.tree == nil {
			return best
		}
		s.checkLines(lines[1:])
		if isFirst || len(s.result.False) < len(best.False) {
			best, isFirst = s.result, false
		}
		if best.False == nil {
			break
		}
	}
	return best
}

// treeOf returns a scenario's tree, which it reads on first use. It returns nil after an error, which is kept in readErr.
func (c *Checker) treeOf(scenario *trace.Scenario) *trace.Tree {
	if c.trees[scenario.ID] == nil && c.readErr == nil {
		c.trees[scenario.ID], c.readErr = c.recording.Tree(scenario.ID)
	}
	return c.trees[scenario.ID]
}

// A section is the state of checking what a report says of one failure.
type section struct {
	*Checker
	scenario *trace.Scenario
	failure  trace.Failure
	tree     *trace.Tree
	result   Result

	// steps are the steps of the chain so far, and findings the spans that the findings cite, by rule.
	steps    []step
	findings map[string][]trace.Node
	// suspect has the functions that fit the last suspect's title.
	suspect []*trace.Function
	// siblings are the calls so far that stand side by side, and areSiblingsSame says that the report calls their arguments the same.
	siblings        []trace.Node
	areSiblingsSame bool
	// drawn has the spans that are open in the call tree, and nextDrawn the order of the span that must come next.
	drawn     []trace.Node
	nextDrawn int
}

// errUnknown is the verdict on a sentence of no known kind.
var errUnknown = errors.New("no check knows this kind of sentence")

// A rule checks one kind of sentence. check gets the groups of the expression, and returns why the sentence is false, or nil.
type rule struct {
	expression *regexp.Regexp
	check      func(s *section, groups []string) error
}

// newRule returns a rule for the sentences that an expression matches whole.
func newRule(expression string, check func(s *section, groups []string) error) rule {
	return rule{regexp.MustCompile("^" + expression + "$"), check}
}

// apply checks a sentence by the first rule that matches.
func (s *section) apply(rules []rule, sentence string) error {
	for _, r := range rules {
		if groups := r.expression.FindStringSubmatch(sentence); groups != nil {
			return r.check(s, groups)
		}
	}
	return errUnknown
}

// recordVerdict adds a sentence to the result: as true if the verdict is nil, as unchecked if it is errUnknown, and otherwise as false.
func (s *section) recordVerdict(sentence string, verdict error) {
	if errors.Is(verdict, errUnknown) {
		s.result.Unchecked = append(s.result.Unchecked, sentence)
		return
	}
	s.result.Checked++
	if verdict != nil {
		s.result.False = append(s.result.False, fmt.Sprintf("%v: %s", verdict, strings.TrimSpace(sentence)))
	}
}

// parts has the rules for the lines under each title.
var parts = []struct {
	title *regexp.Regexp
	rules []rule
}{
	{regexp.MustCompile(`^Cause chain$`), chainRules},
	{regexp.MustCompile(`^Findings$`), findingRules},
	{regexp.MustCompile(`^Writes and requests`), writeRules},
	{regexp.MustCompile(`^Suspects( \(\| marks lines that ran, > the line cited above it\))?$`), suspectRules},
	{regexp.MustCompile(`^Calls of .*, side by side$`), siblingRules},
	{regexp.MustCompile(`^Calls$`), treeRules},
}

// checkLines checks the lines beneath a heading.
func (s *section) checkLines(lines []string) {
	rules := summaryRules
nextLine:
	for _, line := range lines {
		if line == "" {
			continue
		}
		for _, part := range parts {
			if part.title.MatchString(line) {
				rules = part.rules
				if strings.Contains(line, "(not shown: ") {
					s.recordVerdict(line, s.checkOmittedWrites(line))
				}
				continue nextLine
			}
		}
		if s.suspect != nil && evidenceLine.MatchString(line) {
			for _, sentence := range splitSentences(strings.TrimSpace(line)) {
				s.recordVerdict(sentence+" ["+s.suspect[0].Name+"]", s.apply(evidenceRules, sentence))
			}
			continue
		}
		verdict := s.apply(noteRules, line)
		if errors.Is(verdict, errUnknown) {
			verdict = s.apply(rules, line)
		}
		// The lines under an unknown title may look like others, and mean something else.
		if errors.Is(verdict, errUnknown) && !strings.HasPrefix(line, " ") {
			rules = nil
		}
		s.recordVerdict(line, verdict)
	}
}

// span returns the span with an ID, in whichever scenario, or the zero Node.
func (s *section) span(id string) trace.Node {
	wanted := trace.SpanID(number(id))
	if n := s.tree.Node(wanted); n.Valid() {
		return n
	}
	for _, scenario := range s.recording.Scenarios {
		if tree := s.treeOf(scenario); tree != nil && tree.Node(wanted).Valid() {
			return tree.Node(wanted)
		}
	}
	return trace.Node{}
}

var errNoSpan = errors.New("no span has that ID")

// unless returns an error with a reason, unless a claim holds.
func unless(holds bool, reason string, args ...any) error {
	if holds {
		return nil
	}
	return fmt.Errorf(reason, args...)
}

// number reads digits that an expression has matched. An empty group is zero.
func number(digits string) int {
	n, _ := strconv.Atoi(digits)
	return n
}
