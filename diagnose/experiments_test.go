package diagnose_test

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rootline/rootline/diagnose"
	"github.com/rootline/rootline/internal/scripted"
	"github.com/rootline/rootline/probes/event"
	"github.com/rootline/rootline/trace"
)

func TestAPassingMutationLiftsASuspectByTheFailuresThatItFixes(t *testing.T) {
	run := scripted.Start(t, 100)
	for _, name := range []string{"Subject", "AlsoFixed", "StillFailing"} {
		run.Test(name, func(test event.Span) string {
			for _, function := range []string{"wide", "narrow", "breaking", "last"} {
				run.Return(run.Call(test, function), nothing)
			}
			return "wrong"
		})
	}
	recording := run.Finish(1)
	data, err := json.Marshal(trace.ExperimentResult{Subject: recording.Scenarios[1].Title(), Rerun: trace.FailsAgain, PassingMutations: []trace.PassingMutation{
		{Function: "breaking", Broke: []trace.Title{{Name: "Other"}}},
		{Function: "wide", Line: 1}, {Function: "wide", Line: 2, Others: []trace.Title{recording.Scenarios[2].Title()}},
		{Function: "narrow", Line: 3}, {Function: "narrow", Line: 4},
	}})
	require.NoError(t, err)
	recording.Sections = append(recording.Sections, trace.Section{Name: trace.ExperimentsSection, Data: data})

	engine, ranks := diagnose.New(recording), map[string][]string{}
	for _, s := range engine.Failed() {
		d, err := engine.Diagnose(s)
		require.NoError(t, err)
		if ranks[s.Name] = suspects(d)[:4]; s.Name == "Subject" {
			assert.Equal(t, []int{2, 3}, []int{d.Suspects[0].PassingMutation.Line, d.Suspects[1].PassingMutation.Line})
		}
	}
	assert.Equal(t, map[string][]string{
		"Subject":      {"wide", "narrow", "last", "breaking"},
		"AlsoFixed":    {"wide", "last", "breaking", "narrow"},
		"StillFailing": {"last", "breaking", "narrow", "wide"},
	}, ranks)
}
