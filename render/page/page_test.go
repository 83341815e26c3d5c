package page

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rootline/rootline/internal/scripted"
	"github.com/rootline/rootline/probes/event"
	"github.com/rootline/rootline/render"
	"github.com/rootline/rootline/trace"
)

// suite has tests of 11, 501 and 21 spans that pass, and then one that fails in the last of its 1,003.
func suite(t *testing.T) *trace.Recording {
	run := scripted.Start(t, 0)
	work := func(test event.Span, calls int) {
		for i := range calls {
			run.Return(run.Call(test, "work", fmt.Sprint("job-", i)), trace.Value{}, 2)
		}
	}
	for i, calls := range []int{10, 500, 20} {
		run.Test(fmt.Sprint("Test", i), func(test event.Span) string { work(test, calls); return "" })
	}
	run.Test("TestBroken", func(test event.Span) string {
		work(test, 1000)
		outer := run.Call(test, "outer")
		run.Return(run.Call(outer, "broken"), trace.Text("wrong-total"), 3)
		run.Return(outer, trace.Text("wrong-total"))
		return "got wrong-total"
	})
	return run.Finish(1)
}

// held returns how many spans a page has of each test, and checks that they make trees which account for the rest.
func held(t *testing.T, r *trace.Recording, s Selection) (*document, map[string]int) {
	t.Helper()
	d, err := s.buildDocument(r, render.Options{})
	require.NoError(t, err)
	counts, has := map[string]int{}, map[trace.SpanID]bool{0: true}
	for _, one := range d.Scenarios {
		cut := 0
		for _, span := range one.Spans {
			require.True(t, has[span.Parent], "parents first")
			has[span.ID], cut = true, cut+span.Cut
		}
		if len(one.Spans) > 0 {
			counts[one.Name] = len(one.Spans)
			assert.Equal(t, one.Total, len(one.Spans)+cut)
		}
	}
	for _, c := range d.Cases {
		require.NotEmpty(t, c.Chain)
		for _, step := range c.Chain {
			assert.True(t, has[step.Span], "the chain is kept")
		}
	}
	return d, counts
}

func TestRoomGoesToTheFailureAndThenToWholeScenarios(t *testing.T) {
	r := suite(t)
	d, counts := held(t, r, Selection{})
	assert.Equal(t, map[string]int{"Test0": 11, "Test1": 501, "Test2": 21, "TestBroken": 1003}, counts)
	assert.Empty(t, d.Notes)

	d, counts = held(t, r, Selection{MaxSpans: 1100})
	assert.Equal(t, map[string]int{"Test0": 11, "Test1": 65, "Test2": 21, "TestBroken": 1003}, counts)
	assert.Contains(t, d.Notes[0].String(), "holds 1100 of 1536 spans")

	_, counts = held(t, r, Selection{MaxSpans: 50})
	assert.Equal(t, map[string]int{"Test0": 2, "TestBroken": 50}, counts, "a passing call stays, to be set beside a suspect")

	d, counts = held(t, r, Selection{MaxSpans: 50, Focus: 400})
	assert.Equal(t, 50, counts["Test1"])
	assert.Less(t, counts["TestBroken"], 10)
	assert.True(t, slices.ContainsFunc(d.Scenarios[2].Spans, func(s span) bool { return s.ID == 400 }))

	chosen, err := render.Select(r, "Test2")
	require.NoError(t, err)
	d, counts = held(t, r, Selection{Scenarios: chosen})
	assert.Equal(t, map[string]int{"Test2": 21}, counts)
	assert.Equal(t, "[this page is about 1 of the recording's 5 scenarios]", fmt.Sprint(d.Notes))
	assert.Equal(t, "[Found nothing wrong: PASSED Test2]", fmt.Sprint(d.Verdict), "it does not speak for the test that failed")
}

func TestAValueIsKeptOnceUntilThereIsNoRoom(t *testing.T) {
	values := newValueTable()
	list := func(texts ...string) trace.Value {
		return trace.Value{Kind: trace.List, Items: scripted.Fields(texts...)}
	}
	first := values.add(list("one", "two"))
	assert.Equal(t, first, values.add(list("one", "two")))
	assert.NotEqual(t, first, values.add(list("two", "one")))
	assert.NotEqual(t, values.add(trace.Int(1)), values.add(trace.Text("1")))
	assert.Empty(t, omissionNotes(nil, values, false))

	values.add(trace.Text(strings.Repeat("x", valueRoom)))
	assert.Equal(t, elided, values.add(trace.Text("three")))
	assert.Equal(t, first, values.add(list("one", "two")))
	assert.Equal(t, "SELECT 1", values.all[values.text("SELECT 1")].Text)
	assert.Contains(t, omissionNotes(nil, values, false)[0].String(), "did not fit")
}

func TestASequenceFollowsARequestThroughServices(t *testing.T) {
	run := scripted.Start(t, 100)
	stock := run.Collector.Process(trace.Process{Program: "/usr/bin/java", Container: "stock"})
	socket := event.Socket{Client: "10.0.0.1:5000", Server: "10.0.0.2:80"}
	begin := func(parent event.Span, kind trace.Kind, name string, socket event.Socket) event.Span {
		return parent.Effect(event.Effect{Begin: event.Begin{Time: run.Now()}, Kind: kind, Name: name, Route: "GET /levels", Socket: socket})
	}
	order := run.Effect(run.Process.Root(), trace.HTTPIn, "POST /orders")
	asking := begin(run.Call(order, "handle"), trace.HTTPOut, "GET http://stock/levels", event.Socket{})
	asking.Connect(socket)
	serving := begin(stock.Root(), trace.HTTPIn, "GET /levels", socket)
	run.Return(run.Effect(serving, trace.SQL, "SELECT level"), trace.Value{Kind: trace.List})
	run.Return(serving, trace.Int(200))
	run.Return(asking, trace.Int(200))
	run.Return(run.Effect(order, trace.HTTPOut, "POST https://bank.example/pay"), trace.Int(201))
	run.Return(order, trace.Int(201))

	d, err := Selection{}.buildDocument(run.Finish(0), render.Options{})
	require.NoError(t, err)
	s := d.Scenarios[slices.IndexFunc(d.Scenarios, func(s *scenario) bool { return s.Name == "POST /orders" })].Sequence
	var arrows []string
	for _, m := range s.Messages {
		arrows = append(arrows, s.Lanes[m.From].Name+map[bool]string{false: " asks ", true: " answers "}[m.Reply]+s.Lanes[m.To].Name)
	}
	assert.Equal(t, []string{
		"client asks program", "program asks stock", "stock asks database", "stock answers program",
		"program asks bank.example", "bank.example answers program", "program answers client",
	}, arrows)
	assert.Equal(t, "database", s.Lanes[len(s.Lanes)-1].Name)
}
