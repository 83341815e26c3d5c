package main

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rootline/rootline/diagnose"
	"github.com/rootline/rootline/internal/scripted"
	"github.com/rootline/rootline/probes/event"
	"github.com/rootline/rootline/render"
	"github.com/rootline/rootline/trace"
)

func TestAReportOnATicketIsCheckedAndSpeaksOfNoFailure(t *testing.T) {
	run := scripted.Start(t, 0)
	for _, test := range [][2]string{{"TestKitchen", "kettle-7"}, {"TestKitchenAgain", "kettle-7"}, {"TestGarden", "spade"}, {"TestShed", "rake"}} {
		run.Test(test[0], func(span event.Span) string {
			run.Return(run.Call(span, "pick"), trace.Text(test[1]), 2, 3, 4)
			return ""
		})
	}
	recording := run.Finish(0)
	for _, c := range []struct{ ticket, right, wrong string }{
		{"the kitchen gets kettle-7", "which the symptom names", "which the failure names"},
		{"the garden is wrong", "the last call of the program", "the last call of the program before the failure"},
		{"the garden lacks shears-9", "No value of the symptom was found in the last calls, so there is no trail.",
			"The rejected value was not found in the last calls, so it has no trail."},
	} {
		report, err := render.Report(recording, nil, render.Options{Question: diagnose.Question{Symptom: c.ticket}})
		require.NoError(t, err)
		require.Contains(t, report.String(), c.right)
		result, err := checkTicketSentences(recording, c.ticket, report.String())
		require.NoError(t, err)
		assert.Empty(t, append(result.False, result.Unchecked...), report.String())

		result, err = checkTicketSentences(recording, c.ticket, strings.Replace(report.String(), c.right, c.wrong, 1))
		require.NoError(t, err)
		assert.Len(t, result.False, 1, c.wrong)
	}
}
