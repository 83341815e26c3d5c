package render

import (
	"fmt"
	"slices"
	"strings"

	"github.com/rootline/rootline/trace"
)

// notes returns lines that say what the recording lacks. Notes beyond the first most are only counted.
func notes(r *trace.Recording, most int) (text Text) {
	for _, sentence := range noteSentences(r, most) {
		text.add(NoteLine(sentence))
	}
	return text
}

// noteSentences returns the first most of the recording's limitations, and one more sentence for the rest.
func noteSentences(r *trace.Recording, most int) (sentences []Text) {
	all := limitations(r, most)
	for i, limitation := range all {
		if i == most && len(all) > most+1 {
			return append(sentences, Phrase(len(all)-most, " more, which ", commandName("list"), " shows"))
		}
		sentences = append(sentences, Phrase(oneLine(limitation, 400)))
	}
	return sentences
}

// limitations lists what is missing from a recording or was altered in its run, the most serious first. Past room lines, the functions that
// --max-overhead muted share one line.
func limitations(r *trace.Recording, room int) (lines []string) {
	var muted []string
	switch {
	case r.Damage != nil:
		lines = append(lines, r.Damage.Error()+"; what came before is shown")
	case r.Exit == nil:
		lines = append(lines, "the recording is incomplete: the file was cut short, Rootline was stopped, or the run is still going")
	case r.Cut:
		lines = append(lines, "the recording is incomplete: the file was cut short within what was added after the run")
	}
	if r.Run.NoValues {
		lines = append(lines, "no values or messages were recorded, so no findings are looked for")
	}
	// A program that ran out of scope is worth a note only if nothing recorded explains the exit code.
	unexplained := len(r.Processes) == 0 || r.Exit != nil && r.Exit.Code != 0 && r.Exit.Code < killedBy &&
		!slices.ContainsFunc(r.Scenarios, func(s *trace.Scenario) bool { return s.Outcome == trace.Failed })
	// The kinds of note that most limit a diagnosis come first.
	for _, kind := range []trace.NoteKind{trace.Altered, trace.Missed, trace.Gap, trace.Unrecorded, trace.Limit, trace.Outside} {
		for _, note := range r.Notes {
			if note.Kind == kind && (kind != trace.Outside || unexplained && note.Package == "") {
				lines = append(lines, note.Text)
			}
		}
	}
	lines = slices.Concat(lines, throttlingNotes(r, room), dropped(r.Dropped))
	if n := len(slices.DeleteFunc(slices.Clone(r.Scenarios), func(s *trace.Scenario) bool { return !s.Trimmed })); n > 0 {
		lines = append(lines, "for the recording's size, only counts and paths are left of "+count(n, "passing test")+"; --max-size 0 keeps all")
	}
	for _, note := range r.Notes {
		if name := shortName(r.Function(note.Function)); note.Kind == trace.Muted && !slices.Contains(muted, name) {
			muted = append(muted, name)
		}
	}
	if muted != nil {
		lines = append(lines, fmt.Sprintf("some calls of %s were not watched (--budget 0 watches all): %s",
			count(len(muted), "hot function"), cut(strings.Join(muted, ", "), medium)))
	}
	return lines
}

// throttlingNotes says what --max-overhead left out. If there would be more than room lines, the muted functions share one line.
func throttlingNotes(r *trace.Recording, room int) (lines []string) {
	var mutings []trace.Note
	for i, note := range r.Notes {
		// The end of a stretch of sampling says more than its start.
		sameStretch := func(later trace.Note) bool {
			return later.Kind == note.Kind && later.Time == note.Time && later.Until != 0
		}
		switch {
		case note.Kind != trace.Throttled:
		case note.Function != 0:
			mutings = append(mutings, note)
		case !slices.ContainsFunc(r.Notes[i+1:], sameStretch):
			lines = append(lines, note.Text)
		}
	}
	if len(mutings) > 1 && len(lines)+len(mutings) > room {
		var names []string
		for _, note := range mutings {
			names = append(names, shortName(r.Function(note.Function)))
		}
		return append(lines, fmt.Sprintf("to hold --max-overhead, %s were muted, and `rootline list` says when: %s",
			count(len(names), "function"), cut(strings.Join(names, ", "), medium)))
	}
	for _, note := range mutings {
		lines = append(lines, note.Text)
	}
	return lines
}

// dropped describes the scenarios that a rolling recording did not keep.
func dropped(d trace.Dropped) (lines []string) {
	var parts []string
	for _, part := range []struct {
		n    int
		noun string
	}{{d.Passed, "passing request"}, {d.Failed, "failure"}, {d.Other, "other scenario"}} {
		if part.n > 0 {
			parts = append(parts, count(part.n, part.noun))
		}
	}
	if parts != nil {
		lines = append(lines, "to stay within --max-size, the oldest were dropped: "+strings.Join(parts, ", "))
	}
	if d.Unwanted > 0 {
		lines = append(lines, "--failed, --slower-than or --match left out "+count(d.Unwanted, "request"))
	}
	return lines
}

// The two verdicts on a run with no failure. The second is for a report that goes on to findings or suspects, or has not looked for any.
var (
	nothingWrong  = Styled(RolePassed, "Found nothing wrong")
	nothingFailed = Styled(RolePlain, "Nothing failed")
)

// verdictWithoutFailure says how the first of the chosen scenarios ended, or with none chosen, how all did. The caller picks
// nothingWrong or nothingFailed as allClear, which is used if every outcome was seen and the command succeeded.
func verdictWithoutFailure(r *trace.Recording, chosen []*trace.Scenario, allClear Fragment) Text {
	if len(chosen) > 0 {
		return summaryOf(chosen[0], allClear)
	}
	return Phrase(summary(r, allClear), mostlyOutside(r))
}

// summary returns the verdict on a run in which no scenario failed, with the count of scenarios by kind and outcome.
func summary(r *trace.Recording, allClear Fragment) Text {
	if len(r.Processes) == 0 {
		if len(r.Notes) > 0 {
			return Line("Nothing was recorded.")
		}
		return Line("Nothing was recorded: the command started no program that Rootline can record.")
	}
	type class struct {
		kind    trace.ScenarioKind
		outcome trace.Outcome
	}
	const unknownOutcome = "with an unknown outcome"
	var classes []class
	counts := map[class]int{}
	for _, s := range r.Scenarios {
		c := class{s.Kind, s.Outcome}
		switch s.Outcome {
		case trace.Failed:
			c.outcome = "failed as expected"
		case trace.Undetermined:
			c.outcome = unknownOutcome
		}
		if counts[c]++; counts[c] == 1 {
			classes = append(classes, c)
		}
	}
	var parts []string
	for _, c := range classes {
		// The rest of a test program is hardly worth a mention.
		if c != (class{trace.Program, trace.Passed}) || len(classes) == 1 {
			parts = append(parts, oneLine(count(counts[c], string(c.kind))+" "+string(c.outcome), narrow))
		}
	}
	has := func(outcome trace.Outcome) bool {
		return slices.ContainsFunc(classes, func(c class) bool { return c.outcome == outcome })
	}
	verdict := Phrase(allClear)
	switch {
	case r.Exit != nil && r.Exit.Code != 0:
		verdict = Phrase(fmt.Sprintf(unexplainedExit, r.Exit.Code))
	case has(unknownOutcome):
		verdict = Phrase("No failure was seen, but not every result was")
	case has(trace.Unfinished) || slices.ContainsFunc(r.Notes, isLoss):
		verdict.add(" in what was recorded")
	}
	return Phrase(Line(verdict, ": ", strings.Join(parts, ", "), "."), signalOf(r.Exit))
}

const unexplainedExit = "The command exited with %d, but no recorded scenario failed"

// isLoss reports whether a note says that part of the run was not recorded.
func isLoss(note trace.Note) bool {
	return note.Kind == trace.Gap || note.Kind == trace.Missed || note.Kind == trace.Unrecorded
}

// summaryOf says how a scenario that did not fail ended.
func summaryOf(s *trace.Scenario, allClear Fragment) Text {
	verdict := Phrase(allClear)
	switch s.Outcome {
	case trace.Undetermined:
		verdict = Phrase("Its outcome was not seen")
	case trace.Unfinished:
		verdict.add(" in what was recorded")
	}
	return Line(verdict, ": ", heading(s, trace.Failure{}, 0))
}

// failureCaveats returns what a report of failures would otherwise hide: an exit code that only flaky tests precede, and unknown
// outcomes. first is the first failure in the report.
func failureCaveats(r *trace.Recording, first *trace.Scenario) (text Text) {
	if isFlaky(first) && r.Exit != nil && r.Exit.Code != 0 {
		text.addLine(fmt.Sprintf(unexplainedExit, r.Exit.Code), " for good.")
	}
	unknown := slices.DeleteFunc(slices.Clone(r.Scenarios), func(s *trace.Scenario) bool { return s.Outcome != trace.Undetermined })
	if len(unknown) > 0 {
		text.addLine("Outcome unknown: ", names(unknown))
	}
	return text
}

// killedBy is what a shell adds to a signal's number.
const killedBy = 128

// signals names the signals that commonly end a program.
var signals = map[int]string{
	1: "SIGHUP", 2: "SIGINT", 3: "SIGQUIT", 4: "SIGILL", 6: "SIGABRT", 7: "SIGBUS", 8: "SIGFPE", 9: "SIGKILL", 11: "SIGSEGV", 15: "SIGTERM",
}

// signalOf returns a line that names the signal for which an exit code stands, or nothing.
func signalOf(exit *trace.Exit) Text {
	if exit == nil || signals[exit.Code-killedBy] == "" {
		return nil
	}
	return Line("That code stands for ", signals[exit.Code-killedBy], ".")
}
