package diagnose_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rootline/rootline/diagnose"
	"github.com/rootline/rootline/internal/scripted"
	"github.com/rootline/rootline/probes/event"
	"github.com/rootline/rootline/trace"
)

var nothing trace.Value

func diagnosis(t *testing.T, run *scripted.Run) *diagnose.Diagnosis {
	t.Helper()
	engine := diagnose.New(run.Finish(1))
	require.Len(t, engine.Failed(), 1)
	d, err := engine.Diagnose(engine.Failed()[0])
	require.NoError(t, err)
	return d
}

func suspects(d *diagnose.Diagnosis) []string {
	var names []string
	for _, s := range d.Suspects {
		names = append(names, s.Function.Name)
	}
	return names
}

type link struct {
	name     string
	relation diagnose.Relation
}

func chain(d *diagnose.Diagnosis) []link {
	var links []link
	for _, step := range d.Chain {
		links = append(links, link{step.Span.Name(), step.Relation})
	}
	return links
}

func TestAnEdgeThatNoPassingTestTookLeadsTheRanking(t *testing.T) {
	run := scripted.Start(t, 100)
	store := func(test event.Span, item, key string, line int32) {
		save := run.Call(test, "save", item)
		run.Return(run.Call(save, "key", item), trace.Text(key), line)
		lookup := run.Call(save, "lookup", key)
		run.Return(run.Effect(lookup, trace.SQL, "SELECT", key), trace.Value{Kind: trace.List})
		run.Return(lookup, nothing)
		run.Return(run.Effect(save, trace.SQL, "INSERT INTO t", "row for "+key), trace.Int(1))
		run.Return(save, nothing)
	}
	for i := range 3 {
		run.Test(fmt.Sprint("TestPass", i), func(test event.Span) string {
			store(test, "tea", "key-1", 3)
			run.Return(run.Call(test, "count"), trace.Int(1))
			return ""
		})
	}
	run.Test("TestFail", func(test event.Span) string {
		store(test, "tea", "key-1", 3)
		store(test, "TEA", "key-2", 5)
		run.Return(run.Call(test, "count"), trace.Int(2))
		return "got 2 rows, want 1"
	})

	d := diagnosis(t, run)
	assert.Equal(t, "key", suspects(d)[0])
	assert.ElementsMatch(t, []string{"key", "count", "lookup", "save"}, suspects(d), "test code is no suspect")
	assert.Equal(t, 3, d.Passing)
	assert.Equal(t, []int{5, 0}, []int{d.Suspects[0].Line, d.Suspects[0].Passing})
	assert.Equal(t, diagnose.RareSeenLine, d.Suspects[0].Rare)
}

func TestAPanicsStackOutranksItsNeighbours(t *testing.T) {
	run := scripted.Start(t, 100)
	thrown := &trace.Error{Type: "panic", Message: "boom", Stack: []trace.Frame{
		{Function: "library.check"}, {Function: "inner", Location: trace.Location{Line: 4}}, {Function: "outer"}, {Function: "Test"},
	}}
	run.Test("Test", func(test event.Span) string {
		outer := run.Call(test, "outer")
		run.Return(run.Call(outer, "bystander"), nothing)
		inner := run.Call(outer, "inner")
		for _, span := range []event.Span{inner, outer} {
			span.End(event.End{Time: run.Now(), Ending: trace.Threw, Error: thrown})
		}
		test.Scenario().Fail(&trace.Failure{Time: run.Now(), Message: "an earlier check"}, test)
		test.Scenario().Fail(&trace.Failure{Time: run.Now(), Message: "panic: boom", Error: thrown}, inner)
		return ""
	})
	d := diagnosis(t, run)
	assert.Equal(t, []string{"inner", "outer", "bystander"}, suspects(d))
	assert.Equal(t, &diagnose.Raised{Distance: 0, Line: 4}, d.Suspects[0].Raised)
	assert.Equal(t, []link{{"inner", diagnose.Raises}}, chain(d))
}

func TestAnErrorThatTheTestQuotesIsFollowedToItsOrigin(t *testing.T) {
	run := scripted.Start(t, 100)
	run.Test("Test", func(test event.Span) string {
		load := run.Call(test, "load")
		run.Call(load, "parse").End(event.End{Time: run.Now(), Ending: trace.Returned, Error: &trace.Error{Message: "bad digit"}})
		run.Return(run.Call(load, "close"), nothing)
		load.End(event.End{Time: run.Now(), Ending: trace.Returned, Error: &trace.Error{Message: "load: bad digit"}})
		return "unexpected error: load: bad digit"
	})
	d := diagnosis(t, run)
	assert.Equal(t, []string{"parse", "load", "close"}, suspects(d))
	assert.Equal(t, []link{{"parse", diagnose.Raises}, {"load", diagnose.Rejected}}, chain(d))
}

func TestACallThatNeverReturnedOutranksThoseThatDid(t *testing.T) {
	run := scripted.Start(t, 100)
	test := run.Process.Root().Test(event.Test{Name: "Test"})
	call := run.Call(test.Top(), "Test")
	run.Return(run.Call(call, "busy"), nothing, 2, 3, 4)
	outer := run.Call(call, "outer")
	test.Fail(&trace.Failure{Time: run.Now() + time.Second, Message: "timed out"}, run.Call(outer, "wait"))
	d := diagnosis(t, run)
	assert.Equal(t, []string{"wait", "outer", "busy"}, suspects(d))
	assert.Equal(t, []link{{"wait", diagnose.Stuck}}, chain(d))
}

func TestOfARecursionTheCallThatTheTestSawLeads(t *testing.T) {
	run := scripted.Start(t, 100)
	run.Test("Test", func(test event.Span) string {
		outer := run.Call(test, "f")
		run.Return(run.Call(outer, "f"), trace.Int(1))
		run.Return(outer, trace.Int(55))
		return "got 55"
	})
	d := diagnosis(t, run)
	assert.Equal(t, trace.Int(55), d.Suspects[0].Call.Result())
	assert.Equal(t, []link{{"f", diagnose.Rejected}}, chain(d))
}

func TestAChainClaimsNoValueThatWasNotSeenToFlow(t *testing.T) {
	run := scripted.Start(t, 100)
	body := func(lines ...int32) func(event.Span) string {
		return func(test event.Span) string {
			top := run.Call(test, "top")
			middle := run.Call(top, "middle")
			run.Return(run.Call(middle, "leaf"), trace.Int(1), lines...)
			run.Return(run.Effect(middle, trace.SQL, "SELECT", "1"), nothing)
			run.Return(middle, nothing)
			run.Return(top, trace.Int(1))
			return map[bool]string{true: "something is off"}[lines != nil]
		}
	}
	run.Test("TestPass", body())
	run.Test("TestFail", body(7))
	d := diagnosis(t, run)
	assert.Equal(t, []link{{"leaf", diagnose.Informs}, {"top", diagnose.Precedes}}, chain(d))
}

func TestAFunctionThatWasMutedInThePassingTestsIsNotSaidToBeAbsent(t *testing.T) {
	run := scripted.Start(t, 1)
	run.Test("TestPass", func(test event.Span) string {
		for !run.Func("hot").Muted() {
			run.Return(run.Call(test, "hot"), nothing, 2)
		}
		return ""
	})
	run.Test("TestFail", func(test event.Span) string {
		run.Return(run.Call(test, "hot"), nothing, 9)
		run.Return(run.Call(test, "rare"), nothing, 9)
		return "wrong"
	})
	d := diagnosis(t, run)
	require.Equal(t, []string{"rare", "hot"}, suspects(d))
	assert.Equal(t, 1, d.Suspects[1].Passing+d.Suspects[1].Unknown)
}

func TestWhatAnInitializerRanDoesNotSetTheFirstTestApart(t *testing.T) {
	run := scripted.Start(t, 100)
	run.Test("TestFirst", func(test event.Span) string {
		initializer := run.Call(test, "init")
		run.Return(run.Call(initializer, "fill"), nothing, 1, 2, 3, 4, 5)
		run.Return(initializer, nothing, 1, 2, 3)
		run.Return(run.Call(test, "price"), nothing, 2)
		return "wrong"
	})
	for _, name := range []string{"TestSecond", "TestThird"} {
		run.Test(name, func(test event.Span) string {
			run.Return(run.Call(test, "price"), nothing, 3)
			return ""
		})
	}
	assert.Equal(t, "price", suspects(diagnosis(t, run))[0])
}

func TestClosuresCountOnceWithTheirFunctionAndTheListIsCapped(t *testing.T) {
	run := scripted.Start(t, 100)
	run.Test("Test", func(test event.Span) string {
		run.Return(run.Call(test, "owner"), nothing)
		run.Return(run.Call(test, "owner$1"), nothing, 3, 4, 5)
		for i := range 30 {
			run.Return(run.Call(test, fmt.Sprint("f", i)), nothing)
		}
		return "wrong"
	})
	names := suspects(diagnosis(t, run))
	assert.Len(t, names, diagnose.MaxSuspects)
	assert.Equal(t, "owner$1", names[0])
	assert.NotContains(t, names, "owner")
}

func TestAnExitStatusThatTheCommandExpectedIsNoFailure(t *testing.T) {
	for code, want := range map[int]int{0: 0, 1: 2} {
		run := scripted.Start(t, 100)
		run.Collector.Process(trace.Process{Program: "child"}).Exit(run.Now(), &event.Status{Code: 3})
		assert.Len(t, diagnose.New(run.Finish(code)).Failed(), want)
	}
}

func TestAnErrorThatATestsOwnHandlerDropsIsNoFinding(t *testing.T) {
	run := scripted.Start(t, 100)
	run.Test("Test", func(test event.Span) string {
		request := run.Effect(test, trace.HTTPIn, "GET /rates")
		handler := run.Call(request, "TestHandler")
		run.Call(handler, "parse").End(event.End{Time: run.Now(), Ending: trace.Returned, Error: &trace.Error{Type: "Error", Message: "bad"}})
		run.Return(handler, nothing)
		run.Return(request, trace.Int(200))
		return "wrong"
	})
	assert.Empty(t, diagnosis(t, run).Findings)
}
