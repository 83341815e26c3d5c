package render_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rootline/rootline/diagnose"
	"github.com/rootline/rootline/internal/scripted"
	"github.com/rootline/rootline/render"
	"github.com/rootline/rootline/trace"
)

func TestAFailureThatTheSymptomDoesNotDescribeIsOnlyNamed(t *testing.T) {
	run := scripted.Start(t, 0)
	request := run.Effect(run.Process.Root(), trace.HTTPIn, "POST /coupons")
	run.Return(run.Call(request, "redeem", "SPRING"), trace.Value{})
	run.Return(request, trace.Int(500))
	recording := run.Finish(0)
	ask := func(symptom string) (text, json string) {
		options := render.Options{Question: diagnose.Question{Symptom: symptom}}
		report, err := render.Report(recording, nil, options)
		require.NoError(t, err)
		var out strings.Builder
		require.NoError(t, render.DiagnosesJSON(&out, recording, nil, options))
		return report.String(), out.String()
	}

	text, json := ask("SPRING gives a 400")
	assert.Contains(t, text, "No scenario fits the symptom. Nothing matched: status 400\n")
	assert.Contains(t, text, "Failed, and not matched by the symptom: POST /coupons.")
	assert.NotContains(t, text, "redeem")
	assert.Contains(t, json, `"diagnoses":[]`)
	assert.Contains(t, json, `"required":["status 400"]`)

	text, json = ask("SPRING gives a 500")
	assert.Contains(t, text, "It fits the symptom by: status 500, SPRING\nThese words of the symptom matched nothing: gives\n")
	assert.Contains(t, json, `"fits":[{"scenario":"POST /coupons","terms":["status 500","SPRING"]}]`)
}

func TestAPassedScenarioThatIsPickedIsNotListedAsFailed(t *testing.T) {
	run := scripted.Start(t, 0)
	for _, status := range []int64{500, 200} {
		request := run.Effect(run.Process.Root(), trace.HTTPIn, fmt.Sprint("POST /coupons/", status))
		run.Return(run.Call(request, "redeem"), trace.Value{})
		run.Return(request, trace.Int(status))
	}
	recording := run.Finish(0)
	requests := recording.Scenarios[len(recording.Scenarios)-2:]
	report, err := printed(render.Report(recording, nil, render.Options{Question: diagnose.Question{Bad: requests}}))
	require.NoError(t, err)
	assert.NotContains(t, report, "Failed with the same first suspect")
	assert.Contains(t, report, "PASSED POST /coupons/200")
}
