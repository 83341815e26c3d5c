package sentences

import (
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/rootline/rootline/trace"
)

// This file checks a failure's heading, and the notes and suggestions around its diagnosis.

// matchHeading reports whether a heading is true of a scenario, and returns the failure that the heading gives.
func (c *Checker) matchHeading(scenario *trace.Scenario, heading string) (trace.Failure, bool) {
	start := sequence(literal(strings.ToUpper(string(scenario.Outcome))+" "), words(scenario.Name))
	if start(heading) == nil {
		return trace.Failure{}, false
	}
	for _, failure := range scenario.Failures {
		message := optional(literal(": "), words(failure.Message))
		isRetried := scenario.Outcome == trace.Flaky && sequence(start, literal(" failed and then passed on its retry.")).matches(heading)
		if isRetried || sequence(start, locationPattern(failure.Location), message).matches(heading) {
			return failure, true
		}
	}
	// A failure that only wraps its root cause is given the cause's place, and begins with the cause.
	for _, failure := range scenario.Failures {
		for _, root := range c.errorsOf(scenario) {
			message := words(strings.TrimSuffix(root.String(), ": ") + ", which led to " + failure.Message)
			if slices.ContainsFunc(root.Stack, func(frame trace.Frame) bool {
				return sequence(start, locationPattern(frame.Location), literal(": "), message).matches(heading)
			}) {
				return failure, true
			}
		}
	}
	return trace.Failure{}, scenario.Failures == nil && start.matches(heading)
}

// locationPattern matches the " (file:line)" of a heading, or the empty text if the place is unknown.
func locationPattern(l trace.Location) pattern {
	if l.File == "" {
		return literal("")
	}
	return sequence(literal(" ("), words(l.Where()), literal(")"))
}

// failureText returns the failure's message, its actual and expected values and its errors, as one text to search.
func (s *section) failureText() string {
	text := s.failure.Message + "\n" + s.failure.Actual.String() + "\n" + s.failure.Expected.String()
	for err := s.failure.Error; err != nil; err = err.Cause {
		text += "\n" + err.String()
	}
	return text
}

var termWord = regexp.MustCompile(`[\pL\d]+`)

// checkSymptomTerms checks that the symptom picked the scenario, and has a word of each term that a report lists. It does not check how
// the terms match the scenario.
func (s *section) checkSymptomTerms(g []string) error {
	isInSymptom := func(word string) bool { return strings.Contains(strings.ToLower(s.Symptom), word) }
	for term := range strings.SplitSeq(strings.ToLower(g[2]), ", ") {
		if code, err := strconv.Atoi(strings.TrimPrefix(term, "status ")); err == nil && http.StatusText(code) != "" &&
			isInSymptom(strings.ToLower(http.StatusText(code))) {
			continue
		}
		if words := termWord.FindAllString(term, -1); words != nil && !slices.ContainsFunc(words, isInSymptom) {
			return unless(strings.HasSuffix(term, trace.Ellipsis), "the symptom lacks %q", term)
		}
	}
	return unless(slices.Contains(s.Picked, s.scenario), "the symptom did not pick it")
}

// noteRules are for the lines that can stand under any title.
var noteRules = []rule{
	newRule(`(?:Failed with the same first suspect|Also failed): (.*?)(?:, and (\d+) more)?(?:\. For one of them: .*)?`,
		func(s *section, g []string) error {
			var names []pattern
			for _, other := range s.recording.Scenarios {
				if other.Outcome == trace.Failed {
					names = append(names, words(other.Name))
				}
			}
			return unless(someOf(names...).matches(g[1]) && number(g[2]) < len(names), "not all of those failed")
		}),
	newRule(`(?:With the same first suspect|Also to be looked at): (.*?)(?:\. For one of them: .*)?`, func(s *section, g []string) error {
		var names []pattern
		for _, other := range s.Picked {
			names = append(names, words(other.Name))
		}
		return unless(someOf(names...).matches(g[1]), "the symptom did not pick all of those")
	}),
	newRule(`(It fits the symptom by|These words of the symptom matched nothing): (.*)`, (*section).checkSymptomTerms),
	newRule(`(?:Next:|     |  For all of one:) rootline (?:show|tree|diagnose) ?(.*)`, func(s *section, g []string) error {
		if _, focus, found := strings.Cut(g[1], "--focus '#"); found && !s.span(strings.TrimSuffix(focus, "'")).Valid() {
			return errNoSpan
		}
		return nil
	}),
	newRule(`  Calls of (\d+) hot functions?, such as (.*), were not all watched\. For those: .*`, func(s *section, g []string) error {
		muted, isNamed := 0, false
		for id, record := range s.coverageOf(s.scenario) {
			if record.Muted {
				muted, isNamed = muted+1, isNamed || words(shortName(s.recording.Function(id))).matches(g[2])
			}
		}
		return unless(isNamed && muted == number(g[1]), "%d were muted", muted)
	}),
	newRule(`Note: some calls of (\d+) hot functions? were not watched \(--budget 0 watches all\): (.*)`, func(s *section, g []string) error {
		var names []string
		for _, note := range s.recording.Notes {
			if note.Kind == trace.Muted && !slices.Contains(names, shortName(s.recording.Function(note.Function))) {
				names = append(names, shortName(s.recording.Function(note.Function)))
			}
		}
		return unless(len(names) == number(g[1]) && words(strings.Join(names, ", ")).matches(g[2]), "others were muted")
	}),
	newRule(`Note: for the recording's size, only counts and paths are left of (\d+) passing tests?; .*`, func(s *section, g []string) error {
		trimmed := slices.DeleteFunc(slices.Clone(s.recording.Scenarios), func(other *trace.Scenario) bool { return !other.Trimmed })
		return unless(len(trimmed) == number(g[1]), "%d were trimmed", len(trimmed))
	}),
	newRule(`Note: (.*)`, func(s *section, g []string) error {
		if slices.ContainsFunc(s.recording.Notes, func(note trace.Note) bool { return words(note.Text).matches(g[1]) }) {
			return nil
		}
		return errUnknown
	}),
	newRule(`  The error began in (\S+), which is out of scope\. To see into it, .*`, func(s *section, g []string) error {
		err := s.failure.Error
		return unless(err != nil && slices.ContainsFunc(err.Stack, func(frame trace.Frame) bool {
			return strings.HasPrefix(frame.Function, g[1]+".")
		}), "that package is not on the error's stack")
	}),
	newRule(`(?:  Only test code was recorded|No recorded function ran) in it\. .*`, func(s *section, _ []string) error {
		for id, record := range s.coverageOf(s.scenario) {
			if f := s.recording.Function(id); record.Calls > 0 && !f.Test {
				return unless(false, "%s ran", f.Name)
			}
		}
		return nil
	}),
}
