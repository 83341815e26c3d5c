package diagnose_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rootline/rootline/diagnose"
	"github.com/rootline/rootline/internal/scripted"
	"github.com/rootline/rootline/probes/event"
	"github.com/rootline/rootline/trace"
)

func provenance(t *testing.T, r *trace.Recording, typed string) *diagnose.Provenance {
	t.Helper()
	p, err := diagnose.New(r).Why(nil, typed)
	require.NoError(t, err)
	return p
}

func TestAValueIsFoundAsItIsTyped(t *testing.T) {
	values := map[string]trace.Value{
		"number": trace.Int(42), "digits": trace.Text("42"), "words": trace.Text("two words\n"), "none": {Kind: trace.Null, Text: "None"},
		"point": {Kind: trace.Record, Type: "Point", Items: []trace.Field{{Name: "x", Value: trace.Int(7)}, {Name: "y", Value: trace.Text("up")}}},
		"url":   trace.Text("/orders/1999/pay"), "empty": trace.Text(""),
	}
	run := scripted.Start(t, 100)
	run.Test("TestAll", func(test event.Span) string {
		for _, name := range []string{"number", "digits", "words", "none", "point", "url", "empty"} {
			run.Return(run.Call(test, name), values[name])
		}
		return ""
	})
	r := run.Finish(0)
	for typed, maker := range map[string]string{
		`42`: "number", `"42"`: "digits", `'42'`: "digits", `"two words\n"`: "words", `two words\n`: "words", `"two wo…`: "words",
		`None`: "none", `Point{x: 7, y: "up"}`: "point", `{x:7,y:'up'}`: "point", `up`: "point", `1999`: "url", `""`: "empty",
	} {
		if p := provenance(t, r, typed); assert.NotNil(t, p.Scenario, typed) {
			assert.Equal(t, maker, p.Origin.Span.Name(), typed)
		}
	}
	for typed, near := range map[string]string{"199": "/orders/1999/pay", "Two-Words": "two words\n", "43": "42", "42.0": "42"} {
		if p := provenance(t, r, typed); assert.Nil(t, p.Scenario, typed) && assert.NotEmpty(t, p.Near, typed) {
			assert.Equal(t, near, p.Near[0].Value.Text, typed)
		}
	}
	assert.Empty(t, provenance(t, r, "zebra").Near)
}

func TestEachWayInWhichAValueBegins(t *testing.T) {
	run := scripted.Start(t, 100)
	run.Test("TestAll", func(test event.Span) string {
		outer := run.Call(test, "outer", "given")
		run.Return(run.Effect(outer, trace.SQL, "SELECT", "constant"), trace.Value{Kind: trace.List, Items: scripted.Fields("row")})
		run.Return(run.Effect(outer, trace.HTTPOut, "GET http://other/"), trace.Int(418))
		run.Return(run.Call(outer, "inner", "given", "row"), trace.Text("given/row"))
		run.Return(outer, trace.Text("given/row"))
		return ""
	})
	run.Return(run.Effect(run.Process.Root(), trace.HTTPIn, "GET /", "asked"), trace.Int(200))
	r := run.Finish(0)
	for typed, kind := range map[string]diagnose.OriginKind{
		"given": diagnose.FromTest, "constant": diagnose.FromArgument, "row": diagnose.FromQuery, "418": diagnose.FromResponse,
		"given/row": diagnose.FromCall, "asked": diagnose.FromRequest, "200": diagnose.FromHandler,
	} {
		assert.Equal(t, kind, provenance(t, r, typed).Origin.OriginKind, typed)
	}
	p := provenance(t, r, "given/row")
	assert.Equal(t, "inner", p.Origin.Span.Name(), "outer only hands it on")
	require.Len(t, p.CandidateInputs, 2)
	assert.Equal(t, diagnose.FromTest, p.CandidateInputs[0].Origin.OriginKind)
	assert.Equal(t, diagnose.FromQuery, p.CandidateInputs[1].Origin.OriginKind)
}

func TestARowLeadsToTheRequestThatWroteIt(t *testing.T) {
	run := scripted.Start(t, 100)
	write := run.Effect(run.Process.Root(), trace.HTTPIn, "POST /")
	run.Return(run.Effect(write, trace.SQL, "INSERT INTO t", "stale"), trace.Int(1))
	run.Return(write, trace.Int(201))
	read := run.Effect(run.Process.Root(), trace.HTTPIn, "GET /")
	run.Return(run.Effect(read, trace.SQL, "SELECT"), trace.Value{Kind: trace.List, Items: scripted.Fields("stale")})
	run.Return(read, trace.Int(500))
	p := provenance(t, run.Finish(0), "stale")
	assert.Equal(t, "GET /", p.Scenario.Name)
	require.NotNil(t, p.Earlier)
	assert.Equal(t, "INSERT INTO t", p.Earlier.Span.Name())
}

func TestAShortValueThatTheFailureNamesBeginsWhereItsChainDoes(t *testing.T) {
	run := scripted.Start(t, 100)
	run.Test("TestCount", func(test event.Span) string {
		run.Return(run.Call(test, "retries"), trace.Int(2), 2, 3, 4)
		count := run.Call(test, "count")
		run.Return(run.Call(count, "tally"), trace.Int(2), 2, 3, 4)
		run.Return(count, trace.Int(2))
		return "got 2, want 1"
	})
	r := run.Finish(1)
	engine := diagnose.New(r)
	d, err := engine.Diagnose(engine.Failed()[0])
	require.NoError(t, err)
	p := provenance(t, r, "2")
	assert.Equal(t, "tally", p.Origin.Span.Name())
	assert.Equal(t, d.TrailEnd.Holder.ID(), p.Origin.Span.ID())
	require.Len(t, p.Again, 1)
	assert.Equal(t, "retries", p.Again[0].Span.Name())
}

func TestKindsOfEvidence(t *testing.T) {
	compared, alone := &diagnose.Diagnosis{Passing: 3}, &diagnose.Diagnosis{}
	raised := &diagnose.Raised{}
	assert.Equal(t, []string{"stack", "unique-line"}, compared.EvidenceAgainst(diagnose.Suspect{Raised: raised, Line: 4}))
	assert.Equal(t, []string{"stack"}, compared.EvidenceAgainst(diagnose.Suspect{Raised: raised, Passing: 3}))
	assert.Equal(t, []string{"unique-function"}, compared.EvidenceAgainst(diagnose.Suspect{}))
	assert.Equal(t, []string{"rarer"}, compared.EvidenceAgainst(diagnose.Suspect{Line: 4, Unknown: 1}))
	assert.Equal(t, []string{"stack", "no-comparison"}, alone.EvidenceAgainst(diagnose.Suspect{Raised: raised}))
}
