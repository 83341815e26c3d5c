package render

import (
	"github.com/rootline/rootline/trace"
)

// List returns a table with a row for each scenario, and all of the recording's notes.
func List(r *trace.Recording) (Document, error) {
	var rows [][]Text
	for _, s := range r.Scenarios {
		coverage, err := r.Coverage(s.ID)
		if err != nil {
			return nil, err
		}
		calls, lowerBound := uint64(0), ""
		for _, function := range coverage {
			calls += function.Calls
			if function.Muted {
				lowerBound = "+"
			}
		}
		took, name := "-", trace.Printable(s.Name)
		if s.End >= s.Start {
			took = duration(s.End - s.Start)
		}
		if failure := firstFailure(s); failure.Message != "" {
			name += "  " + failureSummary(failure)
		}
		rows = append(rows, []Text{
			Phrase(s.ID), Phrase(Styled(outcomeRole(s.Outcome), oneLine(string(s.Outcome), narrow))), Phrase(oneLine(string(s.Kind), narrow)),
			Phrase(calls, lowerBound), Phrase(took), Phrase(name),
		})
	}
	var d Document
	d.Add(PartScenarios, Table([]string{"ID", "OUTCOME", "KIND", "CALLS", "TIME", "SCENARIO"}, rows))
	d.Add(PartNotes, notes(r, len(r.Notes)))
	return d, nil
}

// failureSummary returns a failure's place and message for a table's cell.
func failureSummary(failure trace.Failure) string {
	if where := failure.Where(); where != "" {
		return oneLine(where+": "+failure.Message, medium)
	}
	return oneLine(failure.Message, medium-len(": "))
}
