package diagnose_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rootline/rootline/diagnose"
	"github.com/rootline/rootline/internal/scripted"
	"github.com/rootline/rootline/probes/event"
	"github.com/rootline/rootline/trace"
)

// ranksFirst checks that a function is the first suspect of the last failure, and that the given signal is what puts it there.
func ranksFirst(t *testing.T, run *scripted.Run, function string, signal diagnose.Signal) *diagnose.Diagnosis {
	t.Helper()
	recording := run.Finish(1)
	without := func(signal diagnose.Signal) *diagnose.Diagnosis {
		engine := diagnose.New(recording)
		engine.Without = signal
		failed := engine.Failed()
		d, err := engine.Diagnose(failed[len(failed)-1])
		require.NoError(t, err)
		return d
	}
	d := without("")
	assert.Equal(t, function, suspects(d)[0])
	assert.NotEqual(t, function, suspects(without(signal))[0])
	return d
}

// serves runs a test whose one call makes some more.
func serves(run *scripted.Run, name, failure string, result trace.Value, body func(event.Span)) {
	run.Test(name, func(test event.Span) string {
		handle := run.Call(test, "handle")
		body(handle)
		run.Return(handle, result)
		return failure
	})
}

func TestTheCallThatMadeTheRejectedValueLeads(t *testing.T) {
	run := scripted.Start(t, 100)
	total := trace.Value{Kind: trace.Number, Text: "250.00"}
	serves(run, "Test", "got 250.0, want 160.0", total, func(handle event.Span) {
		run.Return(run.Call(handle, "convert", "200.00"), total)
		run.Return(run.Call(handle, "save", "250.00"), nothing)
	})
	first := diagnosis(t, run).Suspects[0]
	assert.Equal(t, "convert", first.Function.Name)
	assert.Equal(t, total, first.Made)
}

func TestNoCallMadeAValueThatCameFromElsewhere(t *testing.T) {
	for name, bring := range map[string]func(*scripted.Run, event.Span){
		"an argument": func(run *scripted.Run, handle event.Span) { run.Return(run.Call(handle, "note", "blue"), nothing) },
		"a query": func(run *scripted.Run, handle event.Span) {
			run.Return(run.Effect(handle, trace.SQL, "SELECT"), trace.Text("blue"))
		},
	} {
		run := scripted.Start(t, 100)
		serves(run, "Test", "got blue, want red", trace.Text("blue"), func(handle event.Span) {
			bring(run, handle)
			run.Return(run.Call(handle, "colour"), trace.Text("blue"))
		})
		for _, s := range diagnosis(t, run).Suspects {
			assert.Empty(t, s.Made.Text, "%s, in %s", name, s.Function.Name)
		}
	}
}

func TestAnAccessorYieldsToACallThatDidSomething(t *testing.T) {
	run := scripted.Start(t, 100)
	serves(run, "Test", "wrong", nothing, func(handle event.Span) {
		run.Return(run.Call(handle, "round", "12.35"), trace.Text("12"))
		run.Return(run.Call(handle, "distance", "12.35"), trace.Text("12.35"))
	})
	ranksFirst(t, run, "round", diagnose.Work)
}

func TestAPredicateLeadsItsEquals(t *testing.T) {
	run := scripted.Start(t, 100)
	serves(run, "Test", "wrong", nothing, func(handle event.Span) {
		run.Return(run.Call(handle, "mayApprove"), trace.Value{Kind: trace.Bool, Text: "true"})
		run.Return(run.Call(handle, "approve"), nothing)
	})
	ranksFirst(t, run, "mayApprove", diagnose.Decision)
}

func TestWhatFailuresShareLeadsWhatOneOfThemRan(t *testing.T) {
	run := scripted.Start(t, 100)
	for i := range 4 {
		serves(run, fmt.Sprint("Test", i), "wrong", nothing, func(handle event.Span) {
			run.Return(run.Call(handle, "shared"), nothing)
			run.Return(run.Call(handle, fmt.Sprint("own", i)), nothing)
		})
	}
	ranksFirst(t, run, "shared", diagnose.FailureCluster)
}

func TestFailuresThatShareOnlyCommonCodeAreNoCluster(t *testing.T) {
	run := scripted.Start(t, 100)
	for i := range 10 {
		serves(run, fmt.Sprint("Test", i), map[bool]string{true: "wrong"}[i >= 5], nothing, func(handle event.Span) {
			if i%2 == 1 {
				run.Return(run.Call(handle, "frequent"), nothing)
			}
			if run.Return(run.Call(handle, "common"), nothing); i >= 5 {
				run.Return(run.Call(handle, fmt.Sprint("own", i)), nothing)
			}
		})
	}
	engine := diagnose.New(run.Finish(1))
	d, err := engine.Diagnose(engine.Failed()[0])
	require.NoError(t, err)
	assert.Equal(t, "own5", suspects(d)[0])
}

func TestACrashInARequestOfTheTestIsItsError(t *testing.T) {
	for sender, followed := range map[string]bool{"TestHelper": true, "client": false} {
		run := scripted.Start(t, 100)
		thrown := &trace.Error{Type: "panic", Message: "boom", Stack: []trace.Frame{{Function: "cheapest"}}}
		run.Test("Test", func(test event.Span) string {
			send := run.Call(test, sender)
			served := run.Effect(send, trace.HTTPIn, "POST /orders")
			inner := run.Call(served, "cheapest")
			run.Return(run.Call(inner, "offers"), nothing)
			for _, span := range []event.Span{inner, served} {
				span.End(event.End{Time: run.Now(), Ending: trace.Threw, Error: thrown})
			}
			run.Return(send, nothing)
			return "the connection was closed"
		})
		assert.Equal(t, followed, diagnosis(t, run).Suspects[0].Raised != nil, "sent by %s", sender)
	}
}

func TestAFailureIsFollowedThroughAServerThatWasNotYetDone(t *testing.T) {
	run := scripted.Start(t, 100)
	outer := run.Effect(run.Process.Root(), trace.HTTPIn, "GET /quotes")
	ask := run.Call(outer, "ask")
	socket := event.Socket{Client: "127.0.0.1:4711", Server: "127.0.0.1:80"}
	sent := run.Effect(ask, trace.HTTPOut, "GET /prices")
	sent.Connect(socket)
	inner := run.Process.Root().Effect(event.Effect{
		Begin: event.Begin{Time: run.Now()}, Kind: trace.HTTPIn, Name: "GET /prices", Socket: socket,
	})
	run.Call(inner, "divide").End(event.End{Time: run.Now(), Ending: trace.Threw, Error: &trace.Error{Message: "by zero"}})
	run.Return(sent, trace.Int(500))
	ask.End(event.End{Time: run.Now(), Ending: trace.Returned, Error: &trace.Error{Message: "no price"}})
	run.Return(outer, trace.Int(502))

	d := diagnosis(t, run)
	assert.Equal(t, []link{
		{"divide", diagnose.Raises}, {"GET /prices", diagnose.Answers}, {"GET /quotes", diagnose.Answers},
	}, chain(d))
}
