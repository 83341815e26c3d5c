package diagnose_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rootline/rootline/diagnose"
	"github.com/rootline/rootline/internal/scripted"
	"github.com/rootline/rootline/probes/event"
	"github.com/rootline/rootline/trace"
)

// through returns the path of a call that ran some lines in turn.
func through(lines ...int32) (path []trace.Edge) {
	from := int32(trace.Boundary)
	for _, line := range append(lines, trace.Boundary) {
		path, from = append(path, trace.Edge{From: from, To: line}), line
	}
	return path
}

func TestTheFirstOfJoinedErrorsOutranksTheRollbackAndTheWrapper(t *testing.T) {
	run := scripted.Start(t, 100)
	callAt := func(parent event.Span, line int, name string, args ...trace.Field) event.Span {
		begin := event.Begin{Time: run.Now(), CallLine: line}
		return parent.Call(event.Call{Begin: begin, Func: run.Func(name), Args: func() []trace.Field { return args }})
	}
	end := func(call event.Span, message string, lines ...int32) {
		ended := event.End{Time: run.Now(), Ending: trace.Returned, Path: through(lines...)}
		if message != "" {
			ended.Error = &trace.Error{Type: "error", Message: message}
		}
		call.End(ended)
	}
	run.Test("TestInStock", func(test event.Span) string {
		save := callAt(test, 1, "save")
		end(callAt(save, 2, "reserve"), "", 2, 4)
		end(save, "", 2, 3, 9)
		return ""
	})
	run.Test("TestLastItem", func(test event.Span) string {
		const joined = "saving: out of stock\nconnection lost"
		save := callAt(test, 1, "save")
		end(callAt(save, 2, "reserve"), "out of stock", 2, 3)
		end(callAt(save, 4, "rollback"), "connection lost", 2, 3, 4, 5, 6, 7)
		given := trace.Field{Name: "err", Value: trace.Value{Kind: trace.ErrorValue, Text: "out of stock"}}
		end(callAt(save, 5, "wrap", given), "saving: out of stock", 2, 3, 4, 5)
		end(save, joined, 2, 3, 4, 5, 6, 7)
		return joined
	})
	assert.Equal(t, []string{"reserve", "save"}, suspects(diagnosis(t, run))[:2])
}

func TestTheFunctionsOfADataRaceComeFirst(t *testing.T) {
	run := scripted.Start(t, 100)
	scenario := run.Process.Root().Test(event.Test{Time: run.Now(), Name: "TestMany"})
	for _, name := range []string{"count", "total", "label"} {
		run.Return(run.Call(scenario.Top(), name), nothing, 2, 3)
	}
	frame := func(function string, line int) trace.Frame {
		return trace.Frame{Function: function, Location: trace.Location{File: "code.go", Line: line}}
	}
	scenario.Fail(&trace.Failure{Time: run.Now(), Message: "data race", Error: &trace.Error{
		Type: trace.DataRace, Message: "access", Stack: []trace.Frame{frame("runtime.mapassign", 90), frame("count", 2)},
		Cause: &trace.Error{Type: trace.DataRace, Message: "read", Stack: []trace.Frame{frame("total", 3)}},
	}}, nil)
	scenario.Finish(run.Now(), trace.Failed)

	d := diagnosis(t, run)
	assert.Equal(t, []string{"count", "total", "label"}, suspects(d))
	require.Len(t, d.Race, 2)
	assert.Equal(t, []trace.Frame{frame("count", 2), frame("total", 3)}, []trace.Frame{d.Race[0].Frame, d.Race[1].Frame})
}

func TestATicketAboutSlownessPicksTheSlowScenario(t *testing.T) {
	run := scripted.Start(t, 100)
	for i, took := range []time.Duration{time.Millisecond, time.Second, time.Millisecond} {
		start := time.Duration(i) * 2 * time.Second
		run.Process.Root().Test(event.Test{Time: start, Name: fmt.Sprint("TestReport", i)}).Finish(start+took, trace.Passed)
	}
	fits, err := diagnose.New(run.Finish(0)).Fitting("the report is slow")
	require.NoError(t, err)
	require.Len(t, fits.Best, 1)
	assert.Equal(t, "TestReport1", fits.Best[0].Scenario.Name)
	assert.Empty(t, fits.Unmatched)
}

func TestATicketAboutSlownessPutsTheSlowCallFirst(t *testing.T) {
	run := scripted.Start(t, 100)
	scenario := run.Process.Root().Test(event.Test{Time: run.Now(), Name: "TestReport"})
	report := run.Call(scenario.Top(), "report")
	run.Call(report, "fetch").End(event.End{Time: 2 * time.Second, Ending: trace.Returned, Path: through(2)})
	report.End(event.End{Time: 2*time.Second + time.Millisecond, Ending: trace.Returned, Path: through(2, 3, 4, 5)})
	scenario.Finish(2*time.Second+time.Millisecond, trace.Passed)
	recording := run.Finish(0)
	test := recording.Scenarios[len(recording.Scenarios)-1]
	require.Equal(t, "TestReport", test.Name)

	tickets := map[string]bool{"the report is slow": true, "the report takes 2 seconds": true, "the report is wrong": false}
	for symptom, isSlow := range tickets {
		engine := diagnose.New(recording)
		engine.Symptom, engine.Bad = symptom, []*trace.Scenario{test}
		d, err := engine.Diagnose(test)
		require.NoError(t, err)
		assert.Equal(t, isSlow, d.Suspects[0].Fact == diagnose.TakesTheTime && d.Suspects[0].Function.Name == "fetch", symptom)
	}
}

func TestEachOverloadIsASuspectWithItsOwnLineOfTheError(t *testing.T) {
	run := scripted.Start(t, 100)
	at := func(line int) trace.Location { return trace.Location{File: "Shop.java", Line: line} }
	call := func(parent event.Span, callLine int, f trace.Function) event.Span {
		function := run.Process.Function(event.Function{Function: f, SourceLine: f.Line, Source: slices.Repeat([]string{"code"}, 8)})
		return parent.Call(event.Call{Begin: event.Begin{Time: run.Now(), CallLine: callLine}, Func: function})
	}
	thrown := &trace.Error{Type: "Error", Message: "sold out", Stack: []trace.Frame{
		{Function: "Shop.buy", Location: at(20)}, {Function: "Shop.buy", Location: at(15)},
	}}
	scenario := run.Process.Root().Test(event.Test{Time: run.Now(), Name: "TestBuy"})
	outer := call(scenario.Top(), 0, trace.Function{Name: "Shop.buy", Location: at(10)})
	lambda := call(outer, 12, trace.Function{Name: "Shop.lambda$buy$0", Owner: "Shop.buy", Location: at(12)})
	lambda.End(event.End{Time: run.Now(), Ending: trace.Returned, Path: through(12)})
	inner := call(outer, 15, trace.Function{Name: "Shop.buy", Location: at(19)})
	inner.End(event.End{Time: run.Now(), Ending: trace.Threw, Error: thrown, Path: through(20)})
	outer.End(event.End{Time: run.Now(), Ending: trace.Threw, Error: thrown, Path: through(11, 12, 13, 14, 15)})
	scenario.Fail(&trace.Failure{Time: run.Now(), Message: "sold out", Error: thrown}, nil)
	scenario.Finish(run.Now(), trace.Failed)

	raised := map[int]diagnose.Raised{}
	for _, s := range diagnosis(t, run).Suspects {
		require.NotNil(t, s.Raised, s.Function.Name)
		raised[s.Function.Line] = *s.Raised
	}
	assert.Equal(t, map[int]diagnose.Raised{19: {Line: 20}, 10: {Line: 15, Distance: 1}}, raised)
}

func TestWordsForSlownessCountOnlyIfTheScenarioWasSlow(t *testing.T) {
	const quick, noticeable, long = 25 * time.Millisecond, 400 * time.Millisecond, 2 * time.Second
	for _, c := range []struct {
		symptom     string
		took, peers time.Duration
		isSlow      bool
	}{
		{"session timeout shows 30, not 60", quick, quick, false}, {"name too long", quick, quick, false},
		{"name too long", quick, 0, false}, {"name too long", noticeable, noticeable, false}, {"it is slow", quick, quick, false},
		{"it takes too long", noticeable, noticeable, true}, {"a timeout", long, long, true}, {"a timeout", noticeable, quick, true},
	} {
		run := scripted.Start(t, 100)
		for i, took := range []time.Duration{c.peers, c.took} {
			if start := time.Duration(i) * time.Minute; took > 0 {
				request := run.Process.Root().Effect(event.Effect{Begin: event.Begin{Time: start}, Kind: trace.HTTPIn, Name: "GET /session"})
				call := request.Call(event.Call{Begin: event.Begin{Time: start}, Func: run.Func("settings")})
				call.End(event.End{Time: start + took, Ending: trace.Returned, Path: through(2)})
				status := func() []trace.Field { return []trace.Field{{Value: trace.Int(200)}} }
				request.End(event.End{Time: start + took, Ending: trace.Returned, Results: status})
			}
		}
		recording := run.Finish(0)
		engine := diagnose.New(recording)
		engine.Symptom, engine.Bad = c.symptom, recording.Scenarios[len(recording.Scenarios)-1:]
		d, err := engine.Diagnose(engine.Bad[0])
		require.NoError(t, err)
		assert.Equal(t, c.isSlow, d.IsLikely(), c)
		assert.Equal(t, c.isSlow, d.Chain == nil, c)
	}
}
