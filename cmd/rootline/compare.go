package main

import (
	"slices"

	"github.com/rootline/rootline/internal/workflow/workspace"
	"github.com/rootline/rootline/render"
	"github.com/rootline/rootline/trace"
)

// sinceEarlier says what changed since the last recording of the same command. It leaves half of the room to a diagnosis, if one is due.
func sinceEarlier(earlier *workspace.Earlier, recording *trace.Recording, options render.Options) (string, error) {
	old := earlier.Like(recording.Run)
	if old == nil {
		return "\nThere is no earlier recording of this command to compare with. The next --compare will use this one.\n", nil
	}
	defer old.Close()
	if slices.ContainsFunc(recording.Scenarios, func(s *trace.Scenario) bool { return s.Outcome.HasFailure() }) {
		options.MaxChars /= 2
	} else {
		options.MaxChars -= options.MaxChars / 4
	}
	options.SearchProject = workspace.SearchProject
	text, _, err := render.Difference(old, recording, options)
	return "\nCompared with the recording of " + old.Run.Start.Local().Format("2 Jan 15:04:05") + "\n" + text, err
}
