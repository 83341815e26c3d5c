package diagnose_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rootline/rootline/diagnose"
	"github.com/rootline/rootline/internal/scripted"
	"github.com/rootline/rootline/probes/event"
	"github.com/rootline/rootline/trace"
)

// stepWith returns the first step of a chain that has a relation.
func stepWith(t *testing.T, d *diagnose.Diagnosis, relation diagnose.Relation) diagnose.Step {
	t.Helper()
	i := slices.IndexFunc(d.Chain, func(step diagnose.Step) bool { return step.Relation == relation })
	require.GreaterOrEqual(t, i, 0, chain(d))
	return d.Chain[i]
}

func TestTheChainCrossesFromOneServiceToAnother(t *testing.T) {
	run := scripted.Start(t, 100)
	run.Test("Test", func(test event.Span) string {
		title := run.Call(test, "title")
		sent, served := serve(run, title, "GET /title")
		run.Return(run.Effect(served, trace.SQL, "SELECT title FROM feeds"), rows(record("title", trace.Text("Garden"))))
		respond(run, sent, served, "Garden")
		run.Return(title, trace.Text("Garden"))
		return "got Garden, want Allotment"
	})
	d := diagnosis(t, run)
	assert.Equal(t, []link{{"SELECT title FROM feeds", diagnose.Reads}, {"GET /title", diagnose.Carries}, {"title", diagnose.Rejected}}, chain(d))
	assert.Equal(t, []diagnose.Basis{"value", "sent", "value"}, bases(d))
}

func TestARequestThatShouldHaveBeenRefusedShowsTheCallThatAnsweredOtherwise(t *testing.T) {
	run := scripted.Start(t, 100)
	remove := func(test event.Span, isAllowed bool, status int64) {
		request := run.Effect(test, trace.HTTPIn, "DELETE /feeds")
		run.Return(run.Call(request, "mayDelete", "guest"), truth(isAllowed), 2, 3, 4, 5)
		run.Return(request, trace.Int(status))
	}
	run.Test("TestRefused", func(test event.Span) string { remove(test, false, 403); return "" })
	run.Test("TestFail", func(test event.Span) string { remove(test, true, 200); return "got 200, want 403" })
	step := stepWith(t, diagnosis(t, run), diagnose.Decides)
	assert.Equal(t, "mayDelete", step.Span.Name())
	assert.Equal(t, "TestRefused", step.Passing.Scenario.Name)
	assert.Equal(t, "false", step.Passing.Span.Result().Text)
}

func TestARequestThatShouldHaveFailedShowsTheCallThatAbsorbedTheError(t *testing.T) {
	run := scripted.Start(t, 100)
	run.Test("Test", func(test event.Span) string {
		request := run.Effect(test, trace.HTTPIn, "POST /orders")
		order := run.Call(request, "order")
		run.Call(order, "charge").End(event.End{Time: run.Now(), Ending: trace.Threw, Error: &trace.Error{Type: "Error", Message: "declined"}})
		run.Return(order, nothing, 2, 3)
		run.Return(request, trace.Int(201))
		return "got 201, want 502"
	})
	d := diagnosis(t, run)
	assert.Equal(t, []link{{"charge", diagnose.Raises}, {"order", diagnose.Absorbs}, {"POST /orders", diagnose.Rejected}}, chain(d))
	assert.Equal(t, "charge", stepWith(t, d, diagnose.Absorbs).Other.Name())
}

func TestAnInputThatShouldHaveBeenLeftOutShowsThePredicateThatLetItThrough(t *testing.T) {
	run := scripted.Start(t, 100)
	run.Test("Test", func(test event.Span) string {
		filter := run.Call(test, "filter", "draft-7")
		run.Return(run.Call(filter, "isPublic", "draft-7"), truth(true), 2, 3)
		run.Return(filter, rows(trace.Text("draft-7")), 2, 3, 4)
		return `got "draft-7", want nothing`
	})
	step := stepWith(t, diagnosis(t, run), diagnose.Judges)
	assert.Equal(t, []string{"isPublic", "draft-7", "true"}, []string{step.Span.Name(), step.From[0].Value.Text, step.At.Value.Text})
}

func TestAValueThatIsThereTwiceShowsTheRepeatedWrite(t *testing.T) {
	run := scripted.Start(t, 100)
	run.Test("Test", func(test event.Span) string {
		invite := run.Call(test, "invite", "Ada Byron")
		for _, name := range []string{"Ada Byron", "Mary Somerville", "Ada Byron"} {
			run.Return(run.Effect(invite, trace.SQL, "INSERT INTO guests (name) VALUES (?)", name), trace.Int(1))
		}
		run.Return(invite, nothing)
		run.Return(run.Call(test, "guests"), rows(trace.Text("Ada Byron"), trace.Text("Ada Byron")), 2, 3, 4)
		return `got ["Ada Byron", "Ada Byron"], want ["Ada Byron"]`
	})
	step := stepWith(t, diagnosis(t, run), diagnose.Duplicates)
	assert.Equal(t, step.Other.Order()+2, step.Span.Order())
}
