package render

import (
	"fmt"
	"slices"
	"strings"

	"github.com/rootline/rootline/diagnose"
	"github.com/rootline/rootline/trace"
)

const (
	// sectionRoom is the least room that is worth giving to one diagnosis.
	sectionRoom = 2500
	// mostDiagnosed bounds the failures that a report looks into.
	mostDiagnosed = 40
)

// Report returns the diagnoses of some scenarios, or with none given, of those that failed. Failures
// with the same first suspect are told once.
func Report(r *trace.Recording, scenarios []*trace.Scenario, o Options) (string, error) {
	engine, fits, err := ask(r, o)
	if err != nil {
		return "", err
	}
	failed := failedAmong(engine, scenarios)
	footer := notes(r, 3)
	if len(failed) > 0 && scenarios == nil {
		footer = besideFailures(r, failed[0]) + footer
	}
	still, err := engine.ThreadDump(scenarios)
	if err != nil {
		return "", err
	}
	if len(failed) == 0 {
		steps := zoomedCalls(r, scenarios, (o.room()-len(footer))*2/3)
		text, err := calm(r, engine, scenarios, still, o, o.room()-len(footer)-len(steps))
		return cut(text+steps+footer, o.room()), err
	}

	var sections []*section
	var untold []*trace.Scenario
	for i, s := range failed {
		if i >= mostDiagnosed || s.LeftOut && i > 0 {
			untold = append(untold, s)
			continue
		}
		d, err := engine.Diagnose(s)
		if err != nil {
			return "", err
		}
		same := slices.IndexFunc(sections, func(other *section) bool {
			return isFlaky(s) == isFlaky(other.Subject) &&
				len(d.Suspects) > 0 && len(other.Suspects) > 0 && d.Suspects[0].Function == other.Suspects[0].Function
		})
		switch {
		case same >= 0 && s.Name == sections[same].Subject.Name && s.Suite == sections[same].Subject.Suite:
			// A repeat of the same test.
		case same >= 0:
			sections[same].alike = append(sections[same].alike, s)
		case len(sections) < max(o.room()/sectionRoom, 1):
			sections = append(sections, &section{Diagnosis: d, recording: r, options: o, fits: fits})
		default:
			untold = append(untold, s)
		}
	}
	flaky := slices.DeleteFunc(slices.Clone(untold), func(s *trace.Scenario) bool { return !isFlaky(s) })
	footer = alsoLine(r, slices.DeleteFunc(untold, isFlaky), o) + alsoLine(r, flaky, o) + footer
	if len(footer) > o.room()/3 {
		footer = ""
	}

	// It takes its room from the other failures as well as from its own.
	sections[0].threads = standstill(r, still, o, (o.room()-len(footer))/2)
	reserved := len(sections[0].threads)

	var text strings.Builder
	for i, s := range sections {
		if i > 0 {
			text.WriteString("\n")
		}
		text.WriteString(s.write(len(s.threads) + (o.room()-len(footer)-max(text.Len(), reserved))/(len(sections)-i)))
	}
	return cut(text.String()+footer, o.room()), nil
}

func isFlaky(s *trace.Scenario) bool { return s.Outcome == trace.Flaky }

// alsoLine names scenarios that a report has no room to explain.
func alsoLine(r *trace.Recording, untold []*trace.Scenario, o Options) string {
	if len(untold) == 0 {
		return ""
	}
	also, flag := "Also failed", "--scenario"
	if isFlaky(untold[0]) {
		also = "Failed and then passed on a retry"
	} else if untold[0].Outcome != trace.Failed {
		also, flag = "Also to be looked at", "--bad"
	}
	return fmt.Sprintf("%s: %s. For one of them: %s\n", also, names(untold), o.command("diagnose", flag, selector(r, untold[0])))
}

// ask returns an engine that has the question, and the scenarios that its symptom picked.
func ask(r *trace.Recording, o Options) (engine *diagnose.Engine, fits []diagnose.Fit, err error) {
	engine = diagnose.New(r)
	if engine.Question = o.Question; engine.Symptom != "" && engine.Bad == nil {
		fits, err = engine.Fitting(engine.Symptom)
	}
	for _, fit := range fits {
		engine.Bad = append(engine.Bad, fit.Scenario)
	}
	return engine, fits, err
}

// calm is the report where nothing failed.
func calm(
	r *trace.Recording, engine *diagnose.Engine, scenarios []*trace.Scenario, still *diagnose.ThreadDump, o Options, room int,
) (string, error) {
	text := summary(r) + mostlyOutside(r)
	if scenarios != nil {
		text = summaryOf(scenarios[0])
	}
	if threads := standstill(r, still, o, (room-len(text))*3/4); threads != "" {
		text += threads + "\nNext: " + o.command("tree", "--focus", fmt.Sprintf("#%d", still.Groups[0][0].Stops[0].ID())) + "\n"
	}
	if engine.Symptom != "" {
		text += "No scenario has any of the symptom's words or values. Name one with --bad; `rootline list` shows them.\n"
	}
	if script := engine.Script(); script != nil && !engine.IsBad(script) && (scenarios == nil || scenarios[0] == script) {
		if o.Hurried && r.Weight(script.ID) > glance {
			text = strings.Replace(text, nothingWrong, nothingFailed, 1)
			return text + "Its calls are many. To look through them: " + o.command("diagnose") + "\n", nil
		}
		d, err := engine.Examine(script)
		if err != nil {
			return "", err
		}
		if len(d.Suspects)+len(d.Findings) > 0 {
			text = strings.Replace(text, nothingWrong, nothingFailed, 1)
		}
		return text + scriptReport(r, d, o, room-len(text)), nil
	}
	if scenarios == nil {
		scenarios = r.Scenarios
	}
	found, err := findingsElsewhere(r, engine, scenarios, o, room-len(text))
	if found != "" {
		text = strings.Replace(text, nothingWrong, nothingFailed, 1) + "\n" + found
	}
	return text, err
}

// toldOf returns the scenarios that a report is about: those given, or else those called bad, or else those that failed,
// with the flaky ones last.
func toldOf(engine *diagnose.Engine, scenarios []*trace.Scenario) []*trace.Scenario {
	switch {
	case scenarios != nil:
		flaky := slices.DeleteFunc(slices.Clone(scenarios), func(s *trace.Scenario) bool { return !isFlaky(s) })
		return slices.Concat(slices.DeleteFunc(slices.Clone(scenarios), isFlaky), flaky)
	case engine.Bad != nil:
		return engine.Bad
	}
	return engine.Failures()
}

// failedAmong returns the scenarios that account for the failures among some, or among all.
func failedAmong(engine *diagnose.Engine, scenarios []*trace.Scenario) []*trace.Scenario {
	var failed []*trace.Scenario
	seen := map[*trace.Scenario]bool{}
	for _, s := range toldOf(engine, scenarios) {
		if subject := engine.Subject(s); engine.IsBad(s) && !seen[subject] {
			failed, seen[subject] = append(failed, subject), true
		}
	}
	return failed
}

func names(scenarios []*trace.Scenario) string {
	const most = 5
	var parts []string
	for _, s := range scenarios[:min(len(scenarios), most)] {
		parts = append(parts, oneLine(s.Name, narrow))
	}
	if len(scenarios) > most {
		parts = append(parts, fmt.Sprintf("and %d more", len(scenarios)-most))
	}
	return strings.Join(parts, ", ")
}
