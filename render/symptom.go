package render

import (
	"strings"

	"github.com/rootline/rootline/diagnose"
	"github.com/rootline/rootline/trace"
)

// nothingFits reports whether a symptom was matched against the scenarios, and fits none.
func nothingFits(fits *diagnose.SymptomFits) bool { return fits != nil && len(fits.Best) == 0 }

// termList joins a symptom's terms with commas, on one line of bounded length.
func termList(terms []string) string { return oneLine(strings.Join(terms, ", "), medium) }

// symptomRemarks says by which terms a diagnosed scenario fits the symptom, or else why it was not picked.
func symptomRemarks(fits *diagnose.SymptomFits, d *diagnose.Diagnosis) Text {
	if fits == nil {
		return nil
	}
	for i, fit := range fits.Best {
		if fit.Scenario != d.Scenario && fit.Scenario != d.Subject {
			continue
		}
		text := Line("It fits the symptom by: ", termList(fit.Terms))
		if i == 0 {
			text.add(unmatchedWords(fits))
		}
		return text
	}
	return symptomMisfit(fits)
}

// unmatchedWords returns a line that lists the symptom's words which no scenario has, or nil if there are none.
func unmatchedWords(fits *diagnose.SymptomFits) Text {
	if len(fits.Unmatched) == 0 {
		return nil
	}
	return Line("These words of the symptom matched nothing: ", termList(fits.Unmatched))
}

// symptomMisfit says why a symptom picked no scenario, or names the scenarios that it picked in place of those that were asked for.
func symptomMisfit(fits *diagnose.SymptomFits) Text {
	const noneFits = "No scenario fits the symptom. "
	switch {
	case fits == nil:
		return nil
	case len(fits.Best) > 0:
		var best []*trace.Scenario
		for _, fit := range fits.Best {
			best = append(best, fit.Scenario)
		}
		return Line("The symptom best fits: ", names(best))
	case len(fits.Missing) > 0:
		return Line(noneFits, "Nothing matched: ", termList(fits.Missing))
	case len(fits.Required) > 0:
		return Line(noneFits, "None matched these together: ", termList(fits.Required))
	case len(fits.Matched) > 0:
		return Phrase(Line(noneFits, "Too little of it matched to pick one: ", termList(fits.Matched)), unmatchedWords(fits))
	}
	return Line("No scenario has any of the symptom's words or values.")
}

// symptomAdvice is [symptomMisfit], followed by the way to pick a scenario without a symptom.
func symptomAdvice(fits *diagnose.SymptomFits) Text {
	text := symptomMisfit(fits)
	if nothingFits(fits) {
		text.addLine("Name a scenario ", byAudience(Phrase("with "), Phrase("as ")), option(Argument{Option: "bad"}),
			"; ", commandName("list"), " shows them.")
	}
	return text
}

// reportOnOtherFailures is the report on a symptom that fits nothing, in a run with failures. It only names those, since a diagnosis of
// one would be taken for the answer.
func reportOnOtherFailures(r *trace.Recording, fits *diagnose.SymptomFits, failed []*trace.Scenario, footer Text, o Options) Document {
	var report Document
	report.Add(PartSummary, symptomAdvice(fits))
	report.Add(PartNextSteps, Line("Failed, and not matched by the symptom: ", names(failed), ". For one of them: ",
		o.command("diagnose", Argument{"scenario", selector(r, failed[0])})))
	report.Add(PartNotes, footer)
	return report
}

// symptomJSON is the "symptom" of diagnose --json.
type symptomJSON struct {
	Fits      []fitJSON `json:"fits"`
	Unmatched []string  `json:"unmatched,omitempty"`
	Required  []string  `json:"required,omitempty"`
}

// fitJSON is a scenario that fits the symptom, with the terms by which it fits.
type fitJSON struct {
	Scenario string   `json:"scenario"`
	Terms    []string `json:"terms"`
}

func symptomEntry(fits *diagnose.SymptomFits) symptomJSON {
	entry := symptomJSON{Fits: []fitJSON{}, Unmatched: fits.Unmatched, Required: fits.Required}
	for _, fit := range fits.Best {
		entry.Fits = append(entry.Fits, fitJSON{fit.Scenario.Name, fit.Terms})
	}
	return entry
}
