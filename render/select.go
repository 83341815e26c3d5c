package render

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/rootline/rootline/trace"
)

// Select returns the scenarios that a user means by a typed text: the scenarios with exactly that name, or else the scenario with that
// ID, or else the scenarios whose names contain the text.
func Select(r *trace.Recording, typed string) ([]*trace.Scenario, error) {
	number, _ := strconv.ParseUint(typed, 10, 32)
	// go test puts underscores for the spaces in a subtest's name.
	loose := strings.NewReplacer(" ", "_")
	for _, matches := range []func(*trace.Scenario) bool{
		func(s *trace.Scenario) bool { return s.Name == typed },
		func(s *trace.Scenario) bool { return s.ID == trace.ScenarioID(number) },
		func(s *trace.Scenario) bool {
			return strings.Contains(loose.Replace(strings.ToLower(s.Name)), loose.Replace(strings.ToLower(strings.TrimSpace(typed))))
		},
	} {
		if found := slices.DeleteFunc(slices.Clone(r.Scenarios), func(s *trace.Scenario) bool { return !matches(s) }); len(found) > 0 {
			return found, nil
		}
	}
	return nil, fmt.Errorf("no scenario matches %q; `rootline list` shows all %d", typed, len(r.Scenarios))
}

// selector returns the text by which [Select] finds exactly one scenario: its name or, if that is shared, long or unprintable, its ID.
func selector(r *trace.Recording, s *trace.Scenario) string {
	twin := slices.ContainsFunc(r.Scenarios, func(other *trace.Scenario) bool { return other != s && other.Name == s.Name })
	if twin || len(s.Name) > 100 || trace.Printable(s.Name) != s.Name {
		return strconv.Itoa(int(s.ID))
	}
	return s.Name
}

// heading returns a scenario's outcome and name, with one of its failures. The failure's message is cut to size bytes.
func heading(s *trace.Scenario, failure trace.Failure, size int) Text {
	outcome := Styled(outcomeRole(s.Outcome), strings.ToUpper(oneLine(string(s.Outcome), narrow)))
	return Phrase(outcome, " ", Styled(RoleHeading, oneLine(s.Name, 200)), failureText(failure, size))
}

// outcomeRole returns the role, and so the colour, in which an outcome is shown.
func outcomeRole(outcome trace.Outcome) Role {
	switch outcome {
	case trace.Passed:
		return RolePassed
	case trace.Failed:
		return RoleFailed
	}
	return RoleWarning
}

// failureText returns a failure's place and message, to follow a name.
func failureText(failure trace.Failure, size int) (text Text) {
	if where := failure.Where(); where != "" {
		text.add(" (", location(where, 200), ")")
	}
	if failure.Message != "" {
		text.add(": ", oneLine(withoutPage(failure.Message), size))
	}
	return text
}

var pageStart = regexp.MustCompile(`(?i)<!doctype html|<html[ >]`)

// withoutPage cuts a message where it begins to quote a web page, since the start of a page is all markup.
func withoutPage(message string) string {
	const shortestPage = 500
	if at := pageStart.FindStringIndex(message); at != nil && at[0] > 0 && len(message)-at[0] >= shortestPage {
		return message[:at[0]] + trace.Ellipsis
	}
	return message
}

func firstFailure(s *trace.Scenario) trace.Failure {
	if len(s.Failures) == 0 {
		return trace.Failure{}
	}
	return s.Failures[0]
}
