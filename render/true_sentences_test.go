package render

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rootline/rootline/diagnose"
	"github.com/rootline/rootline/internal/scripted"
	"github.com/rootline/rootline/probes/event"
	"github.com/rootline/rootline/trace"
)

// reportOnStory returns the report on one test, which fails with the message that its body returns.
func reportOnStory(t *testing.T, body func(run *scripted.Run, test event.Span) string) string {
	run := scripted.Start(t, 0)
	run.Test("TestIt", func(test event.Span) string { return body(run, test) })
	report, err := Report(run.Finish(1), nil, Options{})
	require.NoError(t, err)
	return report.String()
}

// aCall returns a writer, and a call for a hand-made step to be about.
func aCall(t *testing.T) (spanWriter, trace.Node) {
	run := scripted.Start(t, 0)
	run.Test("TestIt", func(event.Span) string { return "" })
	recording := run.Finish(0)
	for _, scenario := range recording.Scenarios {
		tree, err := recording.Tree(scenario.ID)
		require.NoError(t, err)
		if tree.Len() > 0 {
			return spanWriter{recording: recording, width: narrow}, tree.At(0)
		}
	}
	require.FailNow(t, "the test's call was not recorded")
	return spanWriter{}, trace.Node{}
}

func TestAPartOfAResultIsNotSaidToBeTheResult(t *testing.T) {
	items := []trace.Field{{Value: trace.Text("cup")}, {Value: trace.Text("kettle")}}
	for want, result := range map[string]trace.Value{
		`returned "kettle" in result[1], which`: {Kind: trace.List, Items: items},
		`returned "kettle" in result, which`:    trace.Text("a kettle of steel"),
		`returned "kettle", which`:              trace.Text("kettle"),
	} {
		assert.Contains(t, reportOnStory(t, func(run *scripted.Run, test event.Span) string {
			run.Return(run.Call(test, "pick"), result, 1, 2)
			return `got "kettle", want "teapot"`
		}), want)
	}
}

func TestAValueThatChangedItsFormIsNotCalledIt(t *testing.T) {
	writer, n := aCall(t)
	step := diagnose.Step{
		Span: n, Relation: diagnose.Passes,
		From: []diagnose.Occurrence{{Span: n, Direction: diagnose.WentIn, Name: "due", Path: "due", Value: trace.Text("")}},
		At:   diagnose.Occurrence{Span: n, Direction: diagnose.CameOut, Path: "result", Value: trace.Value{Kind: trace.Null, Text: "None"}},
	}
	assert.Equal(t, `was given "" as due, and returned None`, writer.remark(step).String())
}

func TestAStatusIsNamedOnlyIfTheFailureHasIt(t *testing.T) {
	reportOn := func(message string) string {
		return reportOnStory(t, func(run *scripted.Run, test event.Span) string {
			client := run.Call(test, "refresh")
			run.Return(run.Effect(client, trace.HTTPOut, "PUT http://shop/feeds"), trace.Int(500))
			client.End(event.End{Time: run.Now(), Ending: trace.Returned, Error: &trace.Error{Type: "Error", Message: "internal server error"}})
			return message
		})
	}
	assert.Contains(t, reportOn("unexpected error: internal server error"), "returned 500 as status\n")
	assert.Contains(t, reportOn("got 500, want 200"), "returned 500 as status, which the failure names")
}

func TestTheLastCallSaysThatAccessorsFollowed(t *testing.T) {
	assert.Contains(t, reportOnStory(t, func(run *scripted.Run, test event.Span) string {
		run.Return(run.Call(test, "work", "in"), trace.Text("out"), 1, 2, 3, 4)
		run.Return(run.Call(test, "getName", "name"), trace.Text("name"), 1)
		return "it is wrong"
	}), `work(a="in") -> "out": the last call before the failure, accessors aside`)
}

func TestOtherCallsAreNotCalledPassingTests(t *testing.T) {
	_, n := aCall(t)
	sentence := answerSentence(&diagnose.Diagnosis{RejectedCall: n, Repeats: []trace.Node{n}})
	assert.Regexp(t, `in a way that no other call like #\d+ did\.$`, sentence)
}

func TestTheCountOfZeroFieldsIsNoField(t *testing.T) {
	zeros := trace.Field{Value: trace.Value{Kind: trace.Symbol, Text: "15 zero fields"}}
	items := []trace.Field{{Name: "ID", Value: trace.Int(3)}, zeros}
	feed := []trace.Field{{Name: "feed", Value: trace.Value{Kind: trace.Record, Items: items}}}
	want := []trace.Field{{Name: "feed.ID", Value: trace.Int(3)}}
	assert.Equal(t, want, fieldFilter{}.parts(feed[0], func(_, _ string) bool { return true }))
	assert.Equal(t, want, changes(feed))
}

func TestAHeadingLeavesOutTheWebPageThatAFailureQuotes(t *testing.T) {
	for page, want := range map[string]string{
		"<!DOCTYPE html>" + strings.Repeat("<meta>", 100): "Bad response: 500 …\n",
		"<html>Out of stock</html>":                       "Bad response: 500 <html>Out of stock</html>\n",
	} {
		assert.Contains(t, reportOnStory(t, func(*scripted.Run, event.Span) string { return "Bad response: 500 " + page }), want)
	}
}

func TestARelativeUpdateIsShownWhole(t *testing.T) {
	const update = "UPDATE products SET quantity_in_stock = quantity_in_stock - ? WHERE stock_keeping_unit = ? AND warehouse = 'main'"
	assert.Contains(t, reportOnStory(t, func(run *scripted.Run, test event.Span) string {
		take := run.Call(test, "take")
		run.Return(run.Effect(take, trace.SQL, update, "16", "mug"), trace.Int(1))
		run.Return(take, trace.Value{})
		return "wrong"
	}), "quantity_in_stock - ?")
}

func TestArgumentsAreTheSameOnlyIfTheyWereRead(t *testing.T) {
	const same, unknown = "the same arguments", "no argument seen to differ"
	for _, c := range []struct {
		arg  trace.Value
		want string
	}{
		{trace.Int(3), same}, {trace.Value{Kind: trace.Elided}, unknown}, {trace.Value{Kind: trace.Opaque, Type: "Order"}, unknown},
		{trace.Value{Kind: trace.List, Items: []trace.Field{{Value: trace.Int(3)}}, More: 20}, unknown},
	} {
		assert.Contains(t, reportOnStory(t, func(run *scripted.Run, test event.Span) string {
			for range 2 {
				args := func() []trace.Field { return []trace.Field{{Name: "order", Value: c.arg}} }
				run.Return(test.Call(event.Call{Begin: event.Begin{Time: run.Now()}, Func: run.Func("price"), Args: args}), trace.Int(5), 2)
			}
			return "wrong"
		}), c.want+" -> 5\n", c.arg.String())
	}
}

func TestALastSightIsBoundedIfALaterCallHadTheValue(t *testing.T) {
	for later, want := range map[string]string{"cup": "was last seen\n", "teapot": "was last seen before #4 had it\n"} {
		assert.Contains(t, reportOnStory(t, func(run *scripted.Run, test event.Span) string {
			pick := run.Call(test, "pick")
			run.Return(run.Call(pick, "reserve", "teapot"), trace.Value{}, 1, 2, 3, 4)
			run.Return(pick, trace.Text("kettle"), 1, 2, 3)
			run.Return(run.Call(test, "describe", later), trace.Value{}, 1, 2, 3)
			return "got kettle, want teapot"
		}), want)
	}
}

func TestAHandlerIsNotSaidToPassAValueToItsOwnRequest(t *testing.T) {
	assert.Contains(t, reportOnStory(t, func(run *scripted.Run, test event.Span) string {
		request := run.Effect(test, trace.HTTPIn, "POST /items", "KETTLE")
		run.Return(run.Call(request, "handle"), trace.Text("kettle"), 1, 2, 3)
		request.Amend(event.Amendment{ResponseBody: trace.Text("kettle")})
		run.Return(request, trace.Int(200))
		return "got kettle, want teapot"
	}), `handle: could read "KETTLE" from request #2 as a, and returned "kettle"`)
}

func TestACountOfRowsDoesNotHideAnError(t *testing.T) {
	rows := trace.Value{Kind: trace.List, Items: scripted.Fields(strings.Repeat("long ", narrow))}
	for statement, result := range map[string]trace.Value{"UPDATE items SET title = ?": trace.Int(1), "SELECT * FROM items WHERE a = ?": rows} {
		run := scripted.Start(t, 0)
		run.Test("TestIt", func(test event.Span) string {
			run.Effect(test, trace.SQL, statement, "kettle").End(event.End{
				Time: run.Now(), Ending: trace.Returned, Error: &trace.Error{Type: "Error", Message: "connection lost"},
				Results: func() []trace.Field { return []trace.Field{{Value: result}} },
			})
			return "wrong"
		})
		recording := run.Finish(1)
		failed := slices.IndexFunc(recording.Scenarios, func(s *trace.Scenario) bool { return s.Name == "TestIt" })
		tree, err := recording.Tree(recording.Scenarios[failed].ID)
		require.NoError(t, err)
		command, writer := tree.At(1), spanWriter{recording: recording, width: narrow}
		assert.Contains(t, writer.briefEffect(command, diagnose.Occurrence{Span: command}).String(), "connection lost")
	}
}

func TestAProcessThatIsStoppedWhileIdleHasNoSuspect(t *testing.T) {
	reportOn := func(code int, hangs bool) string {
		run := scripted.Start(t, 0)
		run.Return(run.Call(run.Process.Root(), "start"), trace.Text("up"), 1, 2)
		if hangs {
			run.Call(run.Process.Root(), "wait")
		}
		report, err := Report(run.Finish(code), nil, Options{})
		require.NoError(t, err)
		return report.String()
	}
	for _, code := range []int{129, 130, 143} {
		assert.Contains(t, reportOn(code, false), stoppedVerdict)
		assert.NotContains(t, reportOn(code, false), "Suspects")
		assert.NotContains(t, reportOn(code, true), stoppedVerdict)
	}
	assert.NotContains(t, reportOn(1, false), stoppedVerdict)
	assert.NotContains(t, reportOn(1, false), "test's")
}

func TestTestCodeThatRacesIsASuspectLikeAnyOther(t *testing.T) {
	run := scripted.Start(t, 0)
	scenario := run.Process.Root().Test(event.Test{Time: run.Now(), Name: "TestMany"})
	for _, name := range []string{"TestHelper", "total"} {
		run.Return(run.Call(scenario.Top(), name), trace.Int(1), 2, 3)
	}
	at := func(function string) []trace.Frame {
		return []trace.Frame{{Function: function, Location: trace.Location{File: "code.go", Line: 2}}}
	}
	scenario.Fail(&trace.Failure{Time: run.Now(), Message: "data race", Error: &trace.Error{
		Type: trace.DataRace, Message: "write", Stack: at("TestHelper"),
		Cause: &trace.Error{Type: trace.DataRace, Message: "read", Stack: at("total")},
	}}, nil)
	scenario.Finish(run.Now(), trace.Failed)
	recording := run.Finish(1)

	engine := diagnose.New(recording)
	d, err := engine.Diagnose(engine.Failed()[0])
	require.NoError(t, err)
	require.Equal(t, "TestHelper", d.Suspects[0].Function.Name)
	assert.Subset(t, d.Suspects[0].Ran, []int{2, 3})
	report, err := Report(recording, nil, Options{})
	require.NoError(t, err)
	assert.NotContains(t, report.String(), "Only test code")
}
