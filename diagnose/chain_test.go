package diagnose_test

import (
	"cmp"
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rootline/rootline/diagnose"
	"github.com/rootline/rootline/internal/scripted"
	"github.com/rootline/rootline/probes/event"
	"github.com/rootline/rootline/trace"
)

func record(name string, v trace.Value) trace.Value {
	return trace.Value{Kind: trace.Record, Items: []trace.Field{{Name: name, Value: v}}}
}

func rows(items ...trace.Value) trace.Value {
	list := trace.Value{Kind: trace.List}
	for _, item := range items {
		list.Items = append(list.Items, trace.Field{Value: item})
	}
	return list
}

func bases(d *diagnose.Diagnosis) (all []diagnose.Basis) {
	for _, step := range d.Chain {
		all = append(all, step.Basis)
	}
	return all
}

const insertTotal, selectTotal = "INSERT INTO bills (total) VALUES (?)", "SELECT total FROM bills"

// The total is a text on its way in and a number on its way out, and the calls between only hand it on.
func TestTheChainCrossesADatabaseAndAChangeOfForm(t *testing.T) {
	run := scripted.Start(t, 100)
	total := trace.Value{Kind: trace.Number, Text: "250.00"}
	run.Test("Test", func(test event.Span) string {
		run.Return(run.Call(test, "version"), trace.Text("9.4.1"))
		book := run.Call(test, "book", "double")
		run.Return(run.Call(book, "price", "double"), trace.Text("250"), 2, 3, 4, 5)
		outer := run.Call(book, "store", "250")
		inner := run.Call(outer, "execute", "250")
		run.Return(run.Effect(inner, trace.SQL, insertTotal, "250"), trace.Int(1))
		run.Return(inner, nothing)
		run.Return(outer, nothing)
		run.Return(book, nothing)

		get := run.Call(test, "get")
		load := run.Call(get, "load")
		run.Return(run.Effect(load, trace.SQL, selectTotal), rows(record("total", total)))
		run.Return(load, total)
		run.Return(get, total)
		run.Return(run.Call(test, "expectedTotal"), trace.Int(160))
		return "got 250.0, want 160"
	})
	d := diagnosis(t, run)
	assert.Equal(t, []link{
		{"price", diagnose.Makes}, {"book", diagnose.Passes}, {insertTotal, diagnose.Stores}, {selectTotal, diagnose.Reads}, {"get", diagnose.Rejected},
	}, chain(d))
	assert.Equal(t, []diagnose.Basis{"value", "value", "stored", "value", "value"}, bases(d))
	assert.Equal(t, diagnose.NoInputHasIt, d.TrailEnd.Reason)
	assert.Equal(t, "price", d.TrailEnd.Holder.Name())
}

func TestTheChainStartsAtTheCheckThatFailed(t *testing.T) {
	run := scripted.Start(t, 100)
	run.Test("Test", func(test event.Span) string {
		run.Return(run.Call(test, "checkedEarlier"), trace.Text("shipped"), 2, 3, 4)
		status := run.Call(test, "status")
		run.Return(run.Call(status, "derive"), trace.Text("shipped"), 2, 3, 4)
		run.Return(status, trace.Text("shipped"))
		return `got "shipped", want "refunded"`
	})
	assert.Equal(t, []link{{"derive", diagnose.Makes}, {"status", diagnose.Rejected}}, chain(diagnosis(t, run)))
}

func TestTheChainMarksTheCallThatAlteredAnInput(t *testing.T) {
	run := scripted.Start(t, 100)
	run.Test("Test", func(test event.Span) string {
		greet := run.Call(test, "greet", "Ada Byron")
		run.Return(run.Call(greet, "fold", "Ada Byron"), trace.Text("ada-byron"), 2, 3, 4)
		run.Return(greet, trace.Text("ada-byron"))
		return `got "ada-byron", want "Ada"`
	})
	d := diagnosis(t, run)
	require.Equal(t, link{"fold", diagnose.Alters}, chain(d)[0])
	assert.Equal(t, "Ada Byron", d.Chain[0].From[0].Value.Text)
}

func TestTheChainSaysHowFarTheExpectedValueGot(t *testing.T) {
	run := scripted.Start(t, 100)
	run.Test("Test", func(test event.Span) string {
		rename := run.Call(test, "rename", "Allotment")
		run.Return(run.Call(rename, "validate", "Allotment"), trace.Text("fine"), 2, 3, 4)
		run.Return(rename, nothing)
		title := run.Call(test, "title")
		run.Return(run.Effect(title, trace.SQL, "SELECT title FROM feeds"), rows(record("title", trace.Text("Garden"))))
		run.Return(title, trace.Text("Garden"))
		return "got Garden, want Allotment"
	})
	d := diagnosis(t, run)
	assert.Equal(t, []link{{"validate", diagnose.HasLast}, {"SELECT title FROM feeds", diagnose.Reads}, {"title", diagnose.Rejected}}, chain(d))
	assert.Equal(t, diagnose.NoWriteHasIt, d.TrailEnd.Reason)
}

func TestTheChainShowsTheWriteThatACachedValueMissed(t *testing.T) {
	const read, update = "SELECT cents FROM rates", "UPDATE rates SET cents = ?"
	run := scripted.Start(t, 100)
	cache := func(cents trace.Value) event.Values {
		self := record("cents", cents)
		self.Identity = 7
		return func() []trace.Field { return []trace.Field{{Name: "self", Value: self}} }
	}
	call := func(parent event.Span, name string, args event.Values) event.Span {
		return parent.Call(event.Call{Begin: event.Begin{Time: run.Now()}, Func: run.Func(name), Args: args})
	}
	run.Test("Test", func(test event.Span) string {
		fill := call(test, "nightly", cache(trace.Value{Kind: trace.Null}))
		run.Return(run.Effect(fill, trace.SQL, read), rows(record("cents", trace.Int(10450))))
		fill.End(event.End{Time: run.Now(), Ending: trace.Returned, Changed: cache(trace.Int(10450))})
		change := run.Call(test, "change", "12000")
		run.Return(run.Effect(change, trace.SQL, update, "12000"), trace.Int(1))
		run.Return(change, nothing)
		run.Return(call(test, "cached", cache(trace.Int(10450))), trace.Int(10450), 2, 3, 4)
		return "got 10450, want 24000"
	})
	d := diagnosis(t, run)
	assert.Equal(t, []link{
		{read, diagnose.Reads}, {"nightly", diagnose.Carries}, {update, diagnose.WritesAfter}, {"cached", diagnose.Rejected},
	}, chain(d))
	assert.Equal(t, diagnose.BasisState, d.Chain[1].Basis)
}

func TestALineThatPassingTestsReachedAnotherWayIsNotCalledUnique(t *testing.T) {
	run := scripted.Start(t, 100)
	walk := func(failure string, lines ...int32) func(event.Span) string {
		return func(test event.Span) string {
			var path []trace.Edge
			for i, from := range append([]int32{trace.Boundary}, lines...) {
				path = append(path, trace.Edge{From: from, To: append(lines, trace.Boundary)[i]})
			}
			run.Call(test, "first").End(event.End{Time: run.Now(), Ending: trace.Returned, Path: path})
			return failure
		}
	}
	run.Test("TestPass", walk("", 2, 3, 5))
	run.Test("TestFail", walk("wrong", 2, 5))
	s := diagnosis(t, run).Suspects[0]
	assert.Equal(t, diagnose.RareMove, s.Rare)
	assert.Equal(t, []int{2, 5, 0}, []int{s.Line, s.ToLine, s.Passing})
}

func TestOnlyEarnedEvidenceIsCalledLikely(t *testing.T) {
	run := scripted.Start(t, 100)
	run.Test("TestPass", func(test event.Span) string { run.Return(run.Call(test, "common"), nothing); return "" })
	run.Test("TestFail", func(test event.Span) string {
		run.Return(run.Call(test, "common"), nothing)
		run.Return(run.Call(test, "feature"), nothing, 2, 3, 4)
		return "wrong"
	})
	d := diagnosis(t, run)
	require.Equal(t, "feature", suspects(d)[0])
	assert.False(t, d.IsLikely(), "being used by one test is no sign of a fault")
}

// The first call of load goes a way of its own, and has nothing to do with the value that the test rejects.
func TestASuspectOnTheChainIsShownByItsCallThere(t *testing.T) {
	run := scripted.Start(t, 100)
	load := func(test event.Span, result string, lines ...int32) {
		run.Return(run.Call(test, "load"), trace.Text(result), lines...)
	}
	run.Test("TestPass", func(test event.Span) string { load(test, "fresh", 2, 3, 4); return "" })
	run.Test("TestFail", func(test event.Span) string {
		load(test, "absent", 2, 7, 8)
		load(test, "stale", 2, 3, 4)
		return `got "stale", want "fresh"`
	})
	d := diagnosis(t, run)
	assert.Equal(t, d.Chain[0].Span, d.Suspects[0].Call)
	assert.Equal(t, "stale", d.Suspects[0].Call.Result().Text)
	assert.Equal(t, 1, d.Suspects[0].Passing, "the other call's path is no evidence")
}

func TestCommonCodeOnTheChainComesBeforeMostRareCodeOffIt(t *testing.T) {
	run := scripted.Start(t, 100)
	read := func(test event.Span, title string) {
		get := run.Call(test, "get")
		fetch := run.Call(get, "fetch")
		run.Return(run.Effect(fetch, trace.SQL, "SELECT title FROM feeds"), rows(record("title", trace.Text(title))))
		run.Return(fetch, trace.Text(title), 2, 3)
		run.Return(get, trace.Text(title))
	}
	for i := range 30 {
		run.Test(fmt.Sprint("TestPass", i), func(test event.Span) string { read(test, "Allotment"); return "" })
	}
	run.Test("TestFail", func(test event.Span) string {
		setUp := run.Call(test, "setUp")
		for i := range 8 {
			run.Return(run.Call(setUp, fmt.Sprint("rare", i)), nothing, 2, 3, 4, 5)
		}
		run.Return(setUp, nothing)
		read(test, "Garden")
		return "got Garden, want Allotment"
	})
	d := diagnosis(t, run)
	assert.Equal(t, "fetch", suspects(d)[2])
	assert.True(t, slices.IsSortedFunc(d.Suspects, func(a, b diagnose.Suspect) int { return cmp.Compare(b.Score, a.Score) }))
}

// serve sends a request from a span, and begins serving it in another process.
func serve(run *scripted.Run, from event.Span, route string, args ...string) (sent, served event.Span) {
	socket := event.Socket{Client: "127.0.0.1:5", Server: "127.0.0.1:80"}
	request := event.Effect{Begin: event.Begin{Time: run.Now()}, Kind: trace.HTTPOut, Name: route, Route: route, Args: scripted.Fields(args...)}
	sent = from.Effect(request)
	sent.Connect(socket)
	request.Time, request.Kind, request.Socket = run.Now(), trace.HTTPIn, socket
	return sent, run.Collector.Process(trace.Process{Program: "server"}).Root().Effect(request)
}

// respond ends both spans of a request with a body.
func respond(run *scripted.Run, sent, served event.Span, body string) {
	for _, span := range []event.Span{served, sent} {
		span.Amend(event.Amendment{ResponseBody: trace.Text(body)})
		run.Return(span, trace.Int(200))
	}
}

func TestTheChainCrossesARequestThatNoRecordedCallSent(t *testing.T) {
	run := scripted.Start(t, 100)
	scenario := run.Process.Root().Test(event.Test{Time: run.Now(), Name: "Test"})
	sent, served := serve(run, scenario.Top(), "GET /title")
	run.Return(run.Effect(served, trace.SQL, "SELECT title FROM feeds"), rows(record("title", trace.Text("Garden"))))
	respond(run, sent, served, "Garden")
	scenario.Fail(&trace.Failure{Time: run.Now(), Message: "got Garden, want Allotment"}, nil)
	scenario.Finish(run.Now(), trace.Failed)
	assert.Equal(t, []link{{"SELECT title FROM feeds", diagnose.Reads}, {"GET /title", diagnose.Rejected}}, chain(diagnosis(t, run)))
}

func TestATrailEndsAtARequestFromAClientThatWasNotRecorded(t *testing.T) {
	for _, isSeenEarlier := range []bool{false, true} {
		run := scripted.Start(t, 100)
		run.Test("Test", func(test event.Span) string {
			if isSeenEarlier {
				run.Return(run.Call(test, "price"), trace.Int(4711), 2, 3, 4)
			}
			server := run.Call(test, "listen")
			request := run.Effect(server, trace.HTTPIn, "POST /orders", "4711")
			run.Return(run.Call(request, "handle", "4711"), trace.Text("4711"))
			run.Return(request, trace.Int(200))
			run.Return(server, nothing)
			return "got 4711, want 12"
		})
		end := diagnosis(t, run).TrailEnd
		if isSeenEarlier {
			assert.Equal(t, "price", end.Holder.Name())
		} else {
			assert.Equal(t, diagnose.CameFromOutside, end.Reason)
			assert.Equal(t, "POST /orders", end.At.Span.Name())
		}
	}
}

func TestAValueThatIsMadeLateInALongTestHasItsMaker(t *testing.T) {
	run := scripted.Start(t, 0)
	run.Test("Test", func(test event.Span) string {
		setUp := run.Call(test, "setUp")
		for range 31_000 {
			run.Return(run.Call(setUp, "step"), nothing)
		}
		run.Return(setUp, nothing)
		bill := run.Call(test, "bill")
		total := run.Call(bill, "total")
		run.Return(run.Call(total, "price"), trace.Int(899), 2, 3, 4)
		run.Return(run.Call(total, "quantity"), trace.Int(13), 2, 3, 4)
		run.Return(total, trace.Int(899*13), 2, 3, 4)
		run.Return(bill, trace.Int(899*13))
		return "got 11687, want 899"
	})
	d := diagnosis(t, run)
	assert.Subset(t, chain(d), []link{{"price", diagnose.Makes}, {"total", diagnose.Makes}})
	assert.Equal(t, diagnose.NoInputHasIt, d.TrailEnd.Reason)
}

// stepOfWrite returns the part that a write plays in the chain of a test that then counts with a query, or false if it plays none.
func stepOfWrite(t *testing.T, write string, end event.End, query string) (diagnose.Relation, bool) {
	run := scripted.Start(t, 100)
	run.Test("Test", func(test event.Span) string {
		count := run.Call(test, "count")
		statement := run.Effect(count, trace.SQL, write)
		end.Time, end.Ending = run.Now(), trace.Returned
		statement.End(end)
		run.Return(run.Effect(count, trace.SQL, query), rows(record("count(*)", trace.Int(7))))
		run.Return(count, trace.Int(7))
		return "got 7, want 8"
	})
	for _, step := range chain(diagnosis(t, run)) {
		if step.name == write {
			return step.relation, true
		}
	}
	return 0, false
}

func changedRows(rows int64) event.End {
	return event.End{Results: func() []trace.Field { return []trace.Field{{Value: trace.Int(rows)}} }}
}

func TestAWriteThatChangedNothingOnlyTried(t *testing.T) {
	for _, c := range []struct {
		end  event.End
		want diagnose.Relation
	}{
		{changedRows(1), diagnose.WritesBefore}, {changedRows(0), diagnose.TriesToWrite},
		{event.End{Error: &trace.Error{Type: "Error", Message: "locked"}}, diagnose.TriesToWrite},
	} {
		relation, _ := stepOfWrite(t, "UPDATE ticket SET open = 1", c.end, "SELECT count(*) FROM ticket WHERE open = 1")
		assert.Equal(t, c.want, relation)
	}
}

func TestAWriteBearsOnlyOnAQueryOfItsTable(t *testing.T) {
	for from, isRead := range map[string]bool{
		"ticket WHERE milestone = 1": false, "ticket ORDER BY id, milestone": false, "ticket t JOIN owner o ON o.id = t.milestone": false,
		"ticket WHERE extract(year FROM milestone) = 1": false, "(SELECT id, milestone FROM ticket) t": false,
		"milestone": true, `ticket t LEFT JOIN main."Milestone" m ON m.id = t.id`: true, "ticket t, milestone m": true,
		"ticket WHERE id IN (SELECT id FROM milestone)": true, "(SELECT id FROM ticket) t, milestone": true,
	} {
		_, isStep := stepOfWrite(t, "INSERT INTO milestone VALUES (1)", changedRows(1), "SELECT count(*) FROM "+from)
		assert.Equal(t, isRead, isStep, from)
	}
}
