package sentences

import (
	"errors"
	"slices"
	"strings"

	"github.com/rootline/rootline/trace"
)

const suspectTitle = `  (\S.*?)  (\S.*):(\d+)(?:  \(likely\))?`

var sourceRule = newRule(`  ([|> ]) +(\d+) (.*)`, (*section).checkSourceLine)

var suspectRules = []rule{
	newRule(`  Then: (.*?)(?:, and \d+ more)?`, func(s *section, g []string) error {
		var names []pattern
		for _, covered := range s.ownCoverages() {
			for id := range covered {
				names = append(names, words(shortName(s.recording.Function(id))))
			}
		}
		return unless(someOf(names...).matches(g[1]), "one of those did not run")
	}),
	newRule(`    #(\d+) (.*)  in (.*), which passed`, func(s *section, g []string) error {
		n, _ := s.passingSpan(g[1], g[3])
		return s.checkSuspectsCall(n, g[2])
	}),
	newRule(`    #(\d+) (.*)`, func(s *section, g []string) error {
		return s.checkSuspectsCall(s.tree.Node(trace.SpanID(number(g[1]))), g[2])
	}),
	sourceRule,
	newRule(suspectTitle, (*section).checkSuspectTitle),
}

// summaryRules are for the lines straight under a heading, which are all that is said of a failure that gets no whole section.
var summaryRules = []rule{
	newRule(`  #(\d+) (.*)`, func(s *section, g []string) error { return s.checkStep(g[1], g[2]) }),
	newRule(`  First suspect:`+suspectTitle, (*section).checkSuspectTitle),
	sourceRule,
	newRule(`  (\S.*: .*)`, (*section).checkOtherMessage),
}

// checkOtherMessage checks a line that gives another scenario's name and the message of its failure.
func (s *section) checkOtherMessage(g []string) error {
	verdict := errUnknown
	for _, other := range s.recording.Scenarios {
		for _, message := range sequence(words(other.Name), literal(": "))(g[1]) {
			if slices.ContainsFunc(other.Failures, func(f trace.Failure) bool { return words(f.Message).matches(message) }) {
				return nil
			}
			verdict = errors.New("that scenario has no such failure")
		}
	}
	return verdict
}

// checkSuspectTitle checks that a function with the title's name and place ran in the scenario, or was muted there. It sets suspect to the
// functions that fit, for the lines that follow.
func (s *section) checkSuspectTitle(g []string) error {
	s.suspect = nil
	fileEnd, isCut := strings.CutPrefix(g[2], trace.Ellipsis)
	for _, f := range s.recording.Functions() {
		if f.Line == number(g[3]) && (f.File == g[2] || isCut && strings.HasSuffix(f.File, fileEnd)) && words(shortName(f)).matches(g[1]) {
			s.suspect = append(s.suspect, f)
		}
	}
	return unless(slices.ContainsFunc(s.suspect, func(f *trace.Function) bool {
		return slices.ContainsFunc(s.ownCoverages(), func(c coverage) bool { return c[f.ID].Calls > 0 || c[f.ID].Muted })
	}), "no such function ran")
}

// checkSuspectsCall checks that a span is a call of the current suspect, with the arguments and the outcome that a text shows.
func (s *section) checkSuspectsCall(n trace.Node, text string) error {
	if !n.Valid() || !slices.ContainsFunc(s.suspect, func(f *trace.Function) bool { return f.ID == n.Function() }) {
		return errors.New("that is no call of the suspect in that scenario")
	}
	if !s.callValues(n).matches(text) {
		return errMisshown
	}
	return nil
}
