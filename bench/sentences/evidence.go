package sentences

import (
	"cmp"
	"errors"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/rootline/rootline/trace"
)

// This file checks the sentences that say why a function is suspected.

var (
	evidenceLine = regexp.MustCompile(`^    [A-Z].*\.$`)
	// sentenceEnd matches a text in quotes too, so that no sentence is taken to end there.
	sentenceEnd = regexp.MustCompile(`"(?:[^"\\]|\\.)*?(?:"|… first)|\. [A-Z]`)
)

// splitSentences splits a line of evidence into sentences. A full stop within quotes ends none.
func splitSentences(line string) (sentences []string) {
	start := 0
	for _, at := range sentenceEnd.FindAllStringIndex(line, -1) {
		if line[at[0]] == '.' {
			sentences, start = append(sentences, line[start:at[0]+1]), at[0]+2
		}
	}
	return append(sentences, line[start:])
}

// aboutSuspect returns a rule that must hold for one of the functions that fit the suspect's title.
func aboutSuspect(expression string, check func(s *section, f *trace.Function, groups []string) error) rule {
	return newRule(expression, func(s *section, g []string) (verdict error) {
		for _, f := range s.suspect {
			if verdict = check(s, f, g); verdict == nil {
				break
			}
		}
		return verdict
	})
}

var evidenceRules = []rule{
	aboutSuspect(`(It ran|Line \d+ ran|Line \d+ was seen to run|It ended at line \d+|The jump from line \d+ to line \d+ was made|`+
		`A branch on line \d+ was taken) here and (not in|in|in none of|in \d+ of) the (?:(\d+) )?(?:passing (\w+?)|other call)s?`+
		`(?: like #(\d+)| to (.+?))?(?:, as far as seen: hot functions were muted in (\d+))?\.`, (*section).checkRarity),
	aboutSuspect(`The error came from (?:it|line (\d+))\.`, func(s *section, f *trace.Function, g []string) error {
		return s.checkErrorPath(f, number(g[1]), 0)
	}),
	aboutSuspect(`The error came up through (?:it|line (\d+)), from (\d+) calls? down\.`,
		func(s *section, f *trace.Function, g []string) error {
			return s.checkErrorPath(f, number(g[1]), number(g[2]))
		}),
	aboutSuspect(`It was still running at the failure\.`, func(s *section, f *trace.Function, _ []string) error {
		return unless(trace.Find(s.tree.CallsOf(f.ID), s.wasRunning).Valid(), "its calls had ended")
	}),
	aboutSuspect(`At the failure, (?:it|line (\d+)) was waiting on a call (\d+) deep\.`,
		func(s *section, f *trace.Function, g []string) error {
			return unless(s.isAbove(f, number(g[1]), number(g[2]), s.wasRunning), "no such call was running")
		}),
	aboutSuspect(`The value (.*) first came out of it\.`, (*section).checkFirstMaker),
	aboutSuspect(`Its caller went on from this call in a way that no (?:passing \w+|other call like #(\d+)) did\.`,
		(*section).checkCallerDiverged),
	aboutSuspect(`The finding (\S+) points at it\.`, func(s *section, f *trace.Function, g []string) error {
		if s.findings[g[1]] == nil {
			return errUnknown
		}
		return unless(trace.Find(s.tree.CallsOf(f.ID), func(call trace.Node) bool {
			return slices.ContainsFunc(s.findings[g[1]], func(cited trace.Node) bool {
				return isWithin(cited, call) || isWithin(call, cited) || call.Parent().Valid() && isWithin(cited, call.Parent())
			})
		}).Valid(), "the finding cites no span near its calls")
	}),
	aboutSuspect(`(It has changes that are not committed|The last commit changed it)\.`,
		func(s *section, f *trace.Function, g []string) error {
			changes, first, last := s.recording.Changes(), f.Line, f.Line
			if source := s.recording.Source(f.ID); source != nil {
				first, last = source.Line, source.Line+len(source.Lines)-1
			}
			touches := func(lines [2]int) bool { return lines[0] <= last && first <= lines[1] }
			return unless(slices.ContainsFunc(changes.Lines[f.File], touches) && changes.Committed == strings.HasPrefix(g[1], "The"), "it has not")
		}),
	newRule(`No \w+ passed to compare with, so this is a weak guess\.`, func(s *section, _ []string) error {
		return unless(s.scenario.Kind == trace.Program || s.passing("") == nil, "some passed")
	}),
	aboutSuspect(`Its call #(\d+) took (\S+)\.`, func(s *section, f *trace.Function, g []string) error {
		n := s.span(g[1])
		took, err := time.ParseDuration(g[2])
		return unless(err == nil && n.Valid() && n.Function() == f.ID && (n.End()-n.Start()-took).Abs() <= took/100, "it took another time")
	}),
}

// checkRarity checks that the failure did something in a function, and counts the passing scenarios or other calls that did so too.
func (s *section) checkRarity(f *trace.Function, g []string) error {
	others, own := s.passing(g[6]), s.ownCoverages()
	if g[5] != "" {
		call := s.span(g[5])
		if !call.Valid() {
			return errNoSpan
		}
		others = s.otherCalls(call)
	} else if !strings.HasPrefix(string(s.scenario.Kind), g[4]) {
		return errors.New("the scenario is of another kind")
	}
	if total := max(number(g[3]), 1); total != len(others) {
		return unless(false, "there are %d", len(others))
	}
	claimed := number(numeral.FindString(g[2]))
	if g[2] == "in" {
		claimed = 1
	}
	verdict := errors.New("it did not happen here")
	for _, did := range s.testsOfClaim(f, g[1], own) {
		if !slices.ContainsFunc(own, did) {
			continue
		}
		count, muted, anyMuted := 0, 0, 0
		for _, other := range others {
			record, ran := other[f.ID]
			switch {
			case did(other):
				count++
			case record.Muted:
				muted++
			case ran && other.hasMuted():
				anyMuted++
			}
		}
		// A probe that knows a line only by the call made from it misses the line while the callee is muted.
		isMutingRight := number(g[7]) == muted || number(g[7]) == muted+anyMuted
		verdict = cmp.Or(unless(count == claimed, "it happened in %d", count), unless(isMutingRight, "it was muted in %d", muted))
		if verdict == nil {
			break
		}
	}
	return verdict
}

func (c coverage) hasMuted() bool {
	for _, record := range c {
		if record.Muted {
			return true
		}
	}
	return false
}

// testsOfClaim returns a test of coverage for each way to read a claim such as "Line 12 ran". "A branch" can mean any that the failure took
// on that line.
func (s *section) testsOfClaim(f *trace.Function, claim string, own []coverage) (tests []func(coverage) bool) {
	lines := append(numeral.FindAllString(claim, -1), "", "")
	line, next := int32(number(lines[0])), int32(number(lines[1]))
	took := func(matches func(trace.Edge) bool) func(coverage) bool {
		return func(c coverage) bool { return slices.ContainsFunc(c[f.ID].Path, matches) }
	}
	switch {
	case claim == "It ran":
		return append(tests, func(c coverage) bool { return c[f.ID].Calls > 0 })
	case strings.HasPrefix(claim, "Line"):
		return append(tests, ranLine(s.functionsIn(f.File), int(line)))
	case strings.HasPrefix(claim, "It ended"):
		return append(tests, took(func(e trace.Edge) bool { return e.From == line && e.To == trace.Boundary }))
	case strings.HasPrefix(claim, "The jump"):
		return append(tests, took(func(e trace.Edge) bool { return e.From == line && e.To == next }))
	}
	for _, c := range own {
		for _, edge := range c[f.ID].Path {
			if edge.From == line || edge.From <= 0 && edge.To == line {
				tests = append(tests, took(func(e trace.Edge) bool { return e == edge }))
			}
		}
	}
	return tests
}

// errorsOf returns the errors that the scenario died of or that its spans met, each with its causes.
func (c *Checker) errorsOf(scenario *trace.Scenario) (all []*trace.Error) {
	add := func(err *trace.Error) {
		for ; err != nil; err = err.Cause {
			all = append(all, err)
		}
	}
	for _, failure := range scenario.Failures {
		add(failure.Error)
	}
	if tree := c.treeOf(scenario); tree != nil {
		for n := range tree.All() {
			add(n.Error())
			for _, caught := range n.Caught() {
				add(&caught)
			}
		}
	}
	return all
}

// recordedFrames returns the frames of an error's stack that are in recorded functions of the program, the innermost first.
func (c *Checker) recordedFrames(err *trace.Error) []trace.Frame {
	if c.inProgram == nil {
		c.inProgram = map[string]bool{}
		for _, f := range c.recording.Functions() {
			c.inProgram[f.Name] = !f.Test
		}
	}
	return slices.DeleteFunc(slices.Clone(err.Stack), func(frame trace.Frame) bool { return !c.inProgram[frame.Function] })
}

// innermostFrame returns the innermost frame of an error's stack that is in a recorded function of the program, or the zero Frame.
func (c *Checker) innermostFrame(err *trace.Error) trace.Frame {
	return append(c.recordedFrames(err), trace.Frame{})[0]
}

// checkErrorPath checks that an error passed a line of a function, some recorded calls above where it began. A line of zero is any.
func (s *section) checkErrorPath(f *trace.Function, line, distance int) error {
	hasLine := func(g *trace.Function) bool { return g.Name == f.Name && s.recording.Source(g.ID).At(line) != "" }
	if s.recording.Source(f.ID) != nil && !hasLine(f) && slices.ContainsFunc(s.functionsIn(f.File), hasLine) {
		return errors.New("that line is in another overload")
	}
	for _, err := range s.errorsOf(s.scenario) {
		frames := s.recordedFrames(err)
		if distance < len(frames) && frames[distance].Function == f.Name && (line == 0 || frames[distance].Line == line) {
			return nil
		}
	}
	if distance > 0 {
		met := func(n trace.Node) bool { return n.HasError() || n.HasCaught() }
		return unless(s.isAbove(f, line, distance, met), "no error came that way")
	}
	// An error that is returned has no stack.
	return unless(trace.Find(s.tree.CallsOf(f.ID), func(n trace.Node) bool {
		leftThere := slices.ContainsFunc(n.Path(), func(e trace.Edge) bool { return int(e.From) == line && e.To == trace.Boundary })
		failedThere := trace.Find(n.Children(), func(child trace.Node) bool {
			// The error of an effect or a mock enters the program at the line of the call.
			return (child.Kind() != trace.Call || s.isTestCode(child)) && child.HasError() && (line == 0 || child.CallLine() == line)
		})
		return failedThere.Valid() || n.HasError() && n.Error().Stack == nil && (line == 0 || leftThere)
	}).Valid(), "no error began there")
}

// raisedAt reports whether a call's error left it from a line, as an error does that a handler raises in place of another.
func raisedAt(call trace.Node, line int) bool {
	isThere := func(f trace.Frame) bool { return f.Function == call.Name() && f.Line == line }
	return call.HasError() && slices.ContainsFunc(call.Error().Stack, isThere)
}

// isAbove reports whether f, from a given line, led to a call for which holds is true, exactly distance calls of the program further down.
// A line of zero is any.
func (s *section) isAbove(f *trace.Function, line, distance int, holds func(trace.Node) bool) bool {
	return trace.Find(s.tree.All(), func(n trace.Node) bool {
		if n.Kind() != trace.Call || !holds(n) {
			return false
		}
		below, calls := n, 0
		for up := range n.Ancestors() {
			if up.Kind() == trace.Call && !s.isTestCode(up) {
				if calls++; calls == distance {
					return up.Name() == f.Name && (line == 0 || below.CallLine() == line || raisedAt(up, line))
				}
			}
			below = up
		}
		return false
	}).Valid()
}

// checkFirstMaker checks that a call of a function gave a value, and that no span had given it or been given it before.
func (s *section) checkFirstMaker(f *trace.Function, g []string) error {
	var first trace.Node
	for n := range s.tree.CallsOf(f.ID) {
		if (!first.Valid() || n.End() < first.End()) && holdsWhole(n, g[1], output, change) {
			first = n
		}
	}
	if !first.Valid() {
		return errors.New("it never gave that value")
	}
	for n := range s.tree.All() {
		if n.Function() != f.ID && endOf(n) < first.End() && isDistinctive(g[1]) && holdsWhole(n, g[1], output) {
			return unless(false, "#%d gave it earlier", n.ID())
		}
	}
	return nil
}

// checkCallerDiverged checks that a caller of a function left the line of the call by an edge that none of the others took.
func (s *section) checkCallerDiverged(f *trace.Function, g []string) error {
	others := s.passing("")
	if g[1] != "" && s.span(g[1]).Valid() {
		others = s.otherCalls(s.span(g[1]))
	}
	return unless(trace.Find(s.tree.CallsOf(f.ID), func(n trace.Node) bool {
		return n.Parent().Valid() && slices.ContainsFunc(n.Parent().Path(), func(edge trace.Edge) bool {
			return int(edge.From) == n.CallLine() && noneTook(others, n.Parent().Function(), edge)
		})
	}).Valid(), "there are no others, or they went on in the same way")
}
