package render

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/rootline/rootline/diagnose"
	"github.com/rootline/rootline/trace"
)

// What experiments have shown. A rerun is reported as just what it showed.

var changeWords = map[trace.Action]string{
	trace.ForceTrue: "the condition on line %d true", trace.ForceFalse: "the condition on line %d false",
	trace.Skip: "the statement on line %d skipped", trace.Drop: "an operand on line %d left out",
	trace.Invert: "a test on line %d inverted", trace.Shift: "the boundary of a comparison on line %d moved",
}

// cureSentence says what a change to a suspect did.
func cureSentence(d *diagnose.Diagnosis, cure *trace.PassingMutation) string {
	text := "With " + fmt.Sprintf(cmp.Or(changeWords[cure.Action], "line %d changed"), cure.Line)
	if d.ExperimentResult.Whole {
		return text + ", the command succeeds."
	}
	place := "that line"
	if cure.Pathless {
		place = "the function"
	}
	switch text += ", this test passes"; {
	case len(cure.Broke) > 0:
		return text + ", but " + oneLine(cure.Broke[0].Name, narrow) + " then fails."
	case !cure.Holds():
		return text + ", but no passing test that runs " + place + " could be run again."
	case cure.Reaching == 0:
		text += ". No passing test runs " + place + "."
	case cure.Reaching == 1:
		text += ", and so does the one passing test that runs " + place + "."
	case cure.Kept == cure.Reaching:
		text += fmt.Sprintf(", and so do the %d passing tests that run %s.", cure.Kept, place)
	default:
		text += fmt.Sprintf(". Of the %d passing tests that run %s, %d could be run again, and passed.", cure.Reaching, place, cure.Kept)
	}
	switch failed := len(cure.Others) + cure.StillFailing; {
	case failed == 0:
		return text
	case cure.StillFailing == 0:
		return text + fmt.Sprintf(" It also cures %s.", count(failed, "other failure"))
	default:
		return text + fmt.Sprintf(" Of %s through %s, it cures %d.", count(failed, "other failure"), place, len(cure.Others))
	}
}

// cureDiff shows a change, or just its line where it cannot be told in source.
func cureDiff(cure *trace.PassingMutation) string {
	var text strings.Builder
	write := func(mark string, lines []string) {
		for i, line := range lines {
			text.WriteString(markedSource(mark, cure.Line+i, line))
		}
	}
	if cure.New == nil {
		write(">", cure.Old)
		return text.String()
	}
	const most = 6
	write("-", cure.Old[:min(len(cure.Old), most)])
	write("+", cure.New)
	return text.String()
}

// studySentences says what became of the reruns as a whole.
func studySentences(d *diagnose.Diagnosis) []string {
	study := d.ExperimentResult
	switch study.Rerun {
	case trace.NotRerun:
		return []string{"It was not run again: " + oneLine(study.Why, 700) + "."}
	case trace.FailsOtherwise:
		return []string{"Run again with no change, it did not fail as it had, so nothing was tried: " + oneLine(study.Why, 500) + "."}
	case trace.PassesAlone, trace.Dependent:
		return append([]string{instability(study)}, parting(study.Divergence)...)
	}
	changes := 0
	for _, n := range study.Tried {
		changes += n
	}
	text := fmt.Sprintf("%s to %s", count(changes, "change"), count(len(study.Tried), "function"))
	if study.Subject != d.Subject.Title() {
		text += " for " + oneLine(study.Subject.Name, narrow)
	}
	text = fmt.Sprintf("Tried %s, one at a time, in %s", text, study.Took.Round(time.Second/10))
	switch {
	case study.Untried > 0 && study.Interrupted:
		text += fmt.Sprintf("; Ctrl-C left %d untried", study.Untried)
	case study.Untried > 0:
		text += fmt.Sprintf("; the time limit left %d untried (--confirm-for sets it)", study.Untried)
	}
	switch {
	case slices.ContainsFunc(d.Suspects, diagnose.Suspect.IsConfirmed):
		return []string{text + ".", "Such a change shows what decides the outcome. It need not be the fix, " +
			"and in real bugs fewer than half of the functions that have one are the fault itself."}
	case changes+study.Untried == 0:
		return []string{"It failed again with no change, and no suspect has a condition or a statement that can be changed."}
	case study.Untried > 0:
		return []string{text + ".", "None of those made it pass and broke nothing."}
	}
	return []string{text + ".", "None made it pass and broke nothing, so the fix may need code that is not there."}
}

func instability(study *trace.ExperimentResult) string {
	alone := fmt.Sprintf("alone and with no change, it passed %d of %s", study.Passes, count(study.Runs, "time"))
	switch {
	case study.Rerun == trace.PassesAlone && study.Passes == study.Runs:
		return "It is flaky, or depends on something that a rerun lacks: " + alone + ". So no change was tried."
	case study.Rerun == trace.PassesAlone:
		return "It is flaky: run again " + alone + ". So no change was tried."
	case len(study.After) == 1:
		return fmt.Sprintf("It depends on the tests before it: %s, and it fails after %s.", alone, oneLine(study.After[0].Name, medium))
	}
	return fmt.Sprintf("It depends on the tests before it: %s, and it fails after %d of them, from %s on.",
		alone, len(study.After), oneLine(cmp.Or(study.After...).Name, medium))
}

func parting(p *trace.Divergence) []string {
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
			parts = append(parts, "ran line "+strings.ReplaceAll(strings.Trim(fmt.Sprint(lines[:min(len(lines), 2*most)]), "[]"), " ", ", "))
		}
		return "  " + label + cmp.Or(strings.Join(parts, "; "), "did not run that")
	}
	return []string{
		"The failing run and a passing one part in " + oneLine(cmp.Or(p.Function, p.Name), medium) + ":",
		side("failing: ", p.Failing, p.FailingLines), side("passing: ", p.Passing, p.PassingLines),
	}
}

// experiments shows the smallest change to the first suspect that has one.
func (s *section) experiments() string {
	if s.ExperimentResult == nil {
		return ""
	}
	text := "\nExperiments\n"
	if i := slices.IndexFunc(s.Suspects, diagnose.Suspect.IsConfirmed); i >= 0 {
		suspect := s.Suspects[i]
		text += fmt.Sprintf("  It passes with this change to %s (--force %s):\n%s", shortName(suspect.Function),
			cut(ShellWords([]string{suspect.PassingMutation.Force}), 300), cureDiff(suspect.PassingMutation))
	}
	for _, sentence := range studySentences(s.Diagnosis) {
		text += "  " + sentence + "\n"
	}
	return text
}
