package render

import (
	"fmt"
	"slices"
	"strings"

	"github.com/rootline/rootline/diagnose"
	"github.com/rootline/rootline/trace"
)

const (
	// sectionRoom is the least room that is worth giving to one whole diagnosis. Other failures get a summary of about summaryRoom, in up to
	// a third of the report.
	sectionRoom, summaryRoom = 4500, 400
	// mostDiagnosed bounds the failures that a report looks into.
	mostDiagnosed = 40
	// mostNamed bounds the scenarios that one list names.
	mostNamed = 5
)

// Report returns the diagnoses of the given scenarios, or with none given, of those that failed. Failures
// with the same first suspect share a section.
func Report(r *trace.Recording, scenarios []*trace.Scenario, o Options) (Document, error) {
	engine, fits, err := engineFor(r, o)
	if err != nil {
		return nil, err
	}
	failed := failedAmong(engine, scenarios)
	footer := notes(r, 3)
	if len(failed) > 0 && scenarios == nil && nothingFits(fits) {
		return o.truncate(reportOnOtherFailures(r, fits, failed, footer, o)), nil
	}
	if len(failed) > 0 && scenarios == nil {
		footer = Phrase(failureCaveats(r, failed[0]), footer)
	}
	dump, err := engine.ThreadDump(scenarios)
	if err != nil {
		return nil, err
	}
	if len(failed) == 0 {
		steps := zoomedCalls(r, scenarios, o.Printer, (o.room()-o.size(footer))*2/3)
		report, err := reportWithoutFailure(r, engine, fits, scenarios, dump, o, o.room()-o.size(footer, steps))
		report.Add(PartSteps, steps)
		report.Add(PartNotes, footer)
		return o.truncate(report), err
	}

	var sections []*section
	var unexplained []*trace.Scenario
	whole := max(o.room()/sectionRoom, 1)
	for i, s := range failed {
		if i >= mostDiagnosed || s.LeftOut && i > 0 {
			unexplained = append(unexplained, s)
			continue
		}
		d, err := engine.Diagnose(s)
		if err != nil {
			return nil, err
		}
		same := slices.IndexFunc(sections, func(other *section) bool {
			return s.Outcome == other.Subject.Outcome &&
				len(d.Suspects) > 0 && len(other.Suspects) > 0 && d.Suspects[0].Function == other.Suspects[0].Function
		})
		switch {
		case same >= 0 && s.Name == sections[same].Subject.Name && s.Suite == sections[same].Subject.Suite:
			// A repeat of the same test.
		case same >= 0:
			sections[same].alike = append(sections[same].alike, s)
		case len(sections) < whole+min(o.room()/3/summaryRoom, mostDiagnosed):
			sections = append(sections, &section{Diagnosis: d, recording: r, options: o, fits: fits})
		default:
			unexplained = append(unexplained, s)
		}
	}
	flaky := slices.DeleteFunc(slices.Clone(unexplained), func(s *trace.Scenario) bool { return !isFlaky(s) })
	footer = Phrase(alsoFailedLine(r, slices.DeleteFunc(unexplained, isFlaky), o), alsoFailedLine(r, flaky, o), footer)
	if o.size(footer) > o.room()/3 {
		footer = nil
	}
	room := o.room() - o.size(footer)

	var summaries Text
	for _, s := range sections[min(whole, len(sections)):] {
		summaries.add(s.summary())
	}
	if len(summaries) > 0 {
		summaries.addLine("  For all of one: ", o.command("diagnose", Argument{"scenario", selector(r, sections[whole].Subject)}))
	}
	sections, room = sections[:min(whole, len(sections))], room-o.size(summaries)

	sections[0].isFirstFailure = scenarios == nil && engine.Bad == nil

	// The thread dump takes its room from all sections, though it stands in the first.
	sections[0].threads = threadDump(r, dump, o, room/2)
	reserved := o.size(sections[0].threads)

	var report Document
	for i, s := range sections {
		if err := s.loadComparisons(engine); err != nil {
			return nil, err
		}
		report.addBlankLine()
		share := (room - max(o.Printer.documentSize(report), reserved)) / (len(sections) - i)
		report = append(report, s.write(o.size(s.threads)+share)...)
	}
	report.Add(PartScenario, summaries)
	report.Add(PartNotes, footer)
	return o.truncate(report), nil
}

func isFlaky(s *trace.Scenario) bool { return s.Outcome == trace.Flaky }

// alsoFailedLine names the scenarios that a report has no room to explain, and suggests the command that explains the first.
func alsoFailedLine(r *trace.Recording, unexplained []*trace.Scenario, o Options) Text {
	if len(unexplained) == 0 {
		return nil
	}
	also, flag := "Also failed", "scenario"
	if isFlaky(unexplained[0]) {
		also = "Failed and then passed on a retry"
	} else if unexplained[0].Outcome != trace.Failed {
		also, flag = "Also to be looked at", "bad"
	}
	return Line(also, ": ", names(unexplained), ". For one of them: ", o.command("diagnose", Argument{flag, selector(r, unexplained[0])}))
}

// engineFor returns an engine for the options' question. If the question has a symptom and no bad scenario, it marks the scenarios that fit
// the symptom as bad, and returns how they fit.
func engineFor(r *trace.Recording, o Options) (engine *diagnose.Engine, fits *diagnose.SymptomFits, err error) {
	engine = diagnose.New(r)
	engine.Question = o.Question
	if engine.Symptom == "" || engine.Bad != nil {
		return engine, nil, nil
	}
	fits, err = engine.Fitting(engine.Symptom)
	if err != nil {
		return nil, nil, err
	}
	for _, fit := range fits.Best {
		engine.Bad = append(engine.Bad, fit.Scenario)
	}
	return engine, fits, nil
}

// reportWithoutFailure returns the report on a run in which nothing failed: the verdict, any thread dump, and then what a script did
// or what the rules find.
func reportWithoutFailure(
	r *trace.Recording, engine *diagnose.Engine, fits *diagnose.SymptomFits, scenarios []*trace.Scenario, dump *diagnose.ThreadDump,
	o Options, room int,
) (Document, error) {
	// The verdict depends on what follows it, so the longer of its two wordings is given room.
	room -= o.size(verdictWithoutFailure(r, scenarios, nothingWrong))
	var body Document
	if threads := threadDump(r, dump, o, room*3/4); len(threads) > 0 {
		body.Add(PartThreadDump, threads)
		body.Add(PartNextSteps, Phrase(lineBreak, nextLine(o.treeAround(dump.Groups[0][0].Stops[0].ID()))))
	}
	body.Add(PartNotes, symptomAdvice(fits))
	room -= o.Printer.documentSize(body)
	withVerdict := func(allClear Fragment) Document {
		return append(Document{{PartSummary, verdictWithoutFailure(r, scenarios, allClear)}}, body...)
	}

	if script := engine.Script(); script != nil && !engine.IsBad(script) && (scenarios == nil || scenarios[0] == script) {
		if o.QuickScan && r.Weight(script.ID) > quickScanBytes {
			body.Add(PartNextSteps, Line("Its calls are many. To look through them: ", o.command("diagnose")))
			return withVerdict(nothingFailed), nil
		}
		d, err := engine.Examine(script)
		if err != nil {
			return nil, err
		}
		allClear := nothingWrong
		if len(d.Suspects)+len(d.Findings) > 0 {
			allClear = nothingFailed
			room += o.size(verdictWithoutFailure(r, scenarios, nothingWrong)) - o.size(verdictWithoutFailure(r, scenarios, nothingFailed))
		}
		report, s := withVerdict(allClear), &section{Diagnosis: d, recording: r, options: o}
		if len(d.Suspects) > 0 {
			report.addBlankLine()
			return append(report, s.write(room-1)...), nil
		}
		return append(report, s.scriptReport(room)...), nil
	}
	searched := scenarios
	if searched == nil {
		searched = r.Scenarios
	}
	found, err := findingsElsewhere(r, engine, searched, o, room)
	if len(found) == 0 {
		return withVerdict(nothingWrong), err
	}
	body.Add(PartFindings, found)
	return withVerdict(nothingFailed), err
}

// reportedScenarios returns the scenarios that a report is about: the given ones, or else the ones marked with --bad, or else the
// failed ones. Flaky scenarios come last.
func reportedScenarios(engine *diagnose.Engine, scenarios []*trace.Scenario) []*trace.Scenario {
	switch {
	case scenarios != nil:
		flaky := slices.DeleteFunc(slices.Clone(scenarios), func(s *trace.Scenario) bool { return !isFlaky(s) })
		return slices.Concat(slices.DeleteFunc(slices.Clone(scenarios), isFlaky), flaky)
	case engine.Bad != nil:
		return engine.Bad
	}
	return engine.Failures()
}

// failedAmong returns the scenarios to diagnose for the failures among the given scenarios, or with none given, among all.
func failedAmong(engine *diagnose.Engine, scenarios []*trace.Scenario) []*trace.Scenario {
	var failed []*trace.Scenario
	seen := map[*trace.Scenario]bool{}
	for _, s := range reportedScenarios(engine, scenarios) {
		if subject := engine.Subject(s); engine.IsBad(s) && !seen[subject] {
			failed, seen[subject] = append(failed, subject), true
		}
	}
	return failed
}

// names lists the first few of some scenarios by name, and counts the rest.
func names(scenarios []*trace.Scenario) string {
	var parts []string
	for _, s := range scenarios[:min(len(scenarios), mostNamed)] {
		parts = append(parts, oneLine(s.Name, narrow))
	}
	if len(scenarios) > mostNamed {
		parts = append(parts, fmt.Sprintf("and %d more", len(scenarios)-mostNamed))
	}
	return strings.Join(parts, ", ")
}
