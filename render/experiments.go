package render

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/rootline/rootline/diagnose"
	"github.com/rootline/rootline/trace"
)

// changeWords has a format for each kind of mutation, which takes the line's number.
var changeWords = map[trace.Action]string{
	trace.ForceTrue: "the condition on line %d true", trace.ForceFalse: "the condition on line %d false",
	trace.Skip: "the statement on line %d skipped", trace.Drop: "an operand on line %d left out",
	trace.Invert: "a test on line %d inverted", trace.Shift: "the boundary of a comparison on line %d moved",
}

// mutationSentence says what a mutation of a suspect did to the failed test and to the other tests.
func mutationSentence(d *diagnose.Diagnosis, mutation *trace.PassingMutation) string {
	text := "With " + fmt.Sprintf(cmp.Or(changeWords[mutation.Action], "line %d changed"), mutation.Line)
	if d.ExperimentResult.Whole {
		return text + ", the command succeeds."
	}
	place := "that line"
	if mutation.Pathless {
		place = "the function"
	}
	text += ", this test passes"
	switch {
	case len(mutation.Broke) > 0:
		return text + ", but " + oneLine(mutation.Broke[0].Name, narrow) + " then fails."
	case !mutation.Holds():
		return text + ", but no passing test that runs " + place + " could be run again."
	case mutation.Reaching == 0:
		text += ". No passing test runs " + place + "."
	case mutation.Reaching == 1:
		text += ", and so does the one passing test that runs " + place + "."
	case mutation.Kept == mutation.Reaching:
		text += fmt.Sprintf(", and so do the %d passing tests that run %s.", mutation.Kept, place)
	default:
		text += fmt.Sprintf(". Of the %d passing tests that run %s, %d could be run again, and passed.", mutation.Reaching, place, mutation.Kept)
	}
	switch failed := len(mutation.Others) + mutation.StillFailing; {
	case failed == 0:
		return text
	case mutation.StillFailing == 0:
		return text + fmt.Sprintf(" It also fixes %s.", count(failed, "other failure"))
	default:
		return text + fmt.Sprintf(" Of %s through %s, it fixes %d.", count(failed, "other failure"), place, len(mutation.Others))
	}
}

// mutationDiff shows a mutation as removed and added lines. It marks the original lines if the mutation has no form in source.
func mutationDiff(mutation *trace.PassingMutation) (text Text) {
	write := func(role Role, lines []string) {
		for i, line := range lines {
			text.add(numberedLine(role, mutation.Line+i, line))
		}
	}
	if mutation.New == nil {
		write(RoleMarkedLine, mutation.Old)
		return text
	}
	const most = 6
	write(RoleRemovedLine, mutation.Old[:min(len(mutation.Old), most)])
	write(RoleAddedLine, mutation.New)
	return text
}

// experimentSentences says what the reruns of a failed test showed as a whole.
func experimentSentences(d *diagnose.Diagnosis) []string {
	result := d.ExperimentResult
	switch result.Rerun {
	case trace.NotRerun:
		return []string{"It was not run again: " + oneLine(result.Why, 700) + "."}
	case trace.FailsOtherwise:
		return []string{"Run again with no change, it did not fail as it had, so nothing was tried: " + oneLine(result.Why, 500) + "."}
	case trace.PassesAlone, trace.Dependent:
		return append([]string{instability(result)}, rerunDivergence(result.Divergence)...)
	}
	changes := 0
	for _, n := range result.Tried {
		changes += n
	}
	text := fmt.Sprintf("%s to %s", count(changes, "change"), count(len(result.Tried), "function"))
	if result.Subject != d.Subject.Title() {
		text += " for " + oneLine(result.Subject.Name, narrow)
	}
	text = fmt.Sprintf("Tried %s, one at a time, in %s", text, result.Took.Round(time.Second/10))
	switch {
	case result.Untried > 0 && result.Interrupted:
		text += fmt.Sprintf("; Ctrl-C left %d untried", result.Untried)
	case result.Untried > 0:
		text += fmt.Sprintf("; the time limit left %d untried (--confirm-for sets it)", result.Untried)
	}
	switch {
	case slices.ContainsFunc(d.Suspects, diagnose.Suspect.IsConfirmed):
		return []string{text + ".", "Such a change shows what decides the outcome. It need not be the fix, " +
			"and in real bugs fewer than half of the functions that have one are the fault itself."}
	case changes+result.Untried == 0:
		return []string{"It failed again with no change, and no suspect has a condition or a statement that can be changed."}
	case result.Untried > 0:
		return []string{text + ".", "None of those made it pass and broke nothing."}
	}
	return []string{text + ".", "None made it pass and broke nothing, so the fix may need code that is not there."}
}

// instability describes a test that passed when it was run again alone: it is flaky, or depends on other tests.
func instability(result *trace.ExperimentResult) string {
	alone := fmt.Sprintf("alone and with no change, it passed %d of %s", result.Passes, count(result.Runs, "time"))
	switch {
	case result.Rerun == trace.PassesAlone && result.Passes == result.Runs:
		return "It is flaky, or depends on something that a rerun lacks: " + alone + ". So no change was tried."
	case result.Rerun == trace.PassesAlone:
		return "It is flaky: run again " + alone + ". So no change was tried."
	case len(result.After) == 1:
		return fmt.Sprintf("It depends on the tests before it: %s, and it fails after %s.", alone, oneLine(result.After[0].Name, medium))
	}
	return fmt.Sprintf("It depends on the tests before it: %s, and it fails after %d of them, from %s on.",
		alone, len(result.After), oneLine(cmp.Or(result.After...).Name, medium))
}

// rerunDivergence describes the first divergence between the failing run of a test and a passing rerun.
func rerunDivergence(p *trace.Divergence) []string {
	if p == nil {
		return nil
	}
	side := func(label string, values []trace.Field, lines []int) string {
		const most = 4
		var parts []string
		for i, f := range values {
			if f.Name == "" {
				parts = append(parts, "-> "+fit(f.Value, medium))
			} else if i < most {
				parts = append(parts, oneLine(f.Name, narrow)+"="+fit(f.Value, narrow))
			}
		}
		if lines != nil {
			parts = append(parts, "ran line "+strings.Join(listOf(lines[:min(len(lines), 2*most)], strconv.Itoa), ", "))
		}
		return "  " + label + cmp.Or(strings.Join(parts, "; "), "did not run that")
	}
	return []string{
		"The failing run and a passing one part in " + oneLine(cmp.Or(p.Function, p.Name), medium) + ":",
		side("failing: ", p.Failing, p.FailingLines), side("passing: ", p.Passing, p.PassingLines),
	}
}

// experiments shows the passing mutation of the first confirmed suspect, and the results of the reruns.
func (s *section) experiments() Text {
	if s.ExperimentResult == nil {
		return nil
	}
	text := titleLines("Experiments")
	if i := slices.IndexFunc(s.Suspects, diagnose.Suspect.IsConfirmed); i >= 0 {
		suspect := s.Suspects[i]
		force := cut(ShellWords([]string{suspect.PassingMutation.Force}), 300)
		text.addLine("  It passes with this change to ", shortName(suspect.Function), " (--force ", force, "):")
		text.add(mutationDiff(suspect.PassingMutation))
	}
	for _, sentence := range experimentSentences(s.Diagnosis) {
		text.addLine("  ", sentence)
	}
	return text
}
