package main

import (
	"slices"

	"github.com/rootline/rootline/internal/workflow/workspace"
	"github.com/rootline/rootline/render"
	"github.com/rootline/rootline/trace"
)

const nothingEarlier = "There is no earlier recording of this command to compare with. The next --compare will use this one."

// changesSinceEarlier says what changed since the last recording of the same command. It leaves half of the room to a diagnosis, if one
// is due.
func changesSinceEarlier(earlier *workspace.Earlier, recording *trace.Recording, options render.Options) (render.Text, error) {
	old := earlier.Like(recording.Run)
	if old == nil {
		return render.Line(render.Line(), nothingEarlier), nil
	}
	defer old.Close()
	if slices.ContainsFunc(recording.Scenarios, func(s *trace.Scenario) bool { return s.Outcome.HasFailure() }) {
		options.MaxChars /= 2
	} else {
		options.MaxChars -= options.MaxChars / 4
	}
	options.SearchProject = workspace.SearchProject
	difference, _, err := render.Difference(old, recording, options)
	title := render.Line("Compared with the recording of ", old.Run.Start.Local().Format("2 Jan 15:04:05"))
	return render.Phrase(render.Line(), title, difference.Text()), err
}
