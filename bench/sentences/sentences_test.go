package sentences_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rootline/rootline/bench/sentences"
	"github.com/rootline/rootline/internal/scripted"
	"github.com/rootline/rootline/probes/event"
	"github.com/rootline/rootline/render"
	"github.com/rootline/rootline/trace"
)

func one(name string, v trace.Value) []trace.Field { return []trace.Field{{Name: name, Value: v}} }

func list(items ...trace.Value) trace.Value {
	v := trace.Value{Kind: trace.List}
	for _, item := range items {
		v.Items = append(v.Items, trace.Field{Value: item})
	}
	return v
}

// shop records two passing tests and a failing one. The second result replaces a function's name in braces by the ID of its last call.
func shop(t *testing.T) (*trace.Recording, *strings.Replacer) {
	run := scripted.Start(t, 0)
	call := func(parent event.Span, name string, line int, args []trace.Field) event.Span {
		begin := event.Begin{Time: run.Now(), CallLine: line}
		return parent.Call(event.Call{Begin: begin, Func: run.Func(name), Args: func() []trace.Field { return args }})
	}
	end := func(span event.Span, e event.End, result trace.Value, lines ...int32) {
		e.Time, e.Ending, e.Results = run.Now(), trace.Returned, func() []trace.Field { return one("", result) }
		from := int32(trace.Boundary)
		for _, to := range append(lines, trace.Boundary) {
			e.Path, from = append(e.Path, trace.Edge{From: from, To: to}), to
		}
		span.End(e)
	}
	sql := func(parent event.Span, statement string, args []trace.Field, result trace.Value) {
		run.Return(parent.Effect(event.Effect{Begin: event.Begin{Time: run.Now()}, Kind: trace.SQL, Name: statement, Args: args}), result)
	}
	for i, lines := range [][]int32{{1, 2}, {1, 2, 4}} {
		run.Test(fmt.Sprint("TestPass", i), func(test event.Span) string {
			end(call(test, "order", 1, nil), event.End{}, trace.Int(5), lines...)
			return ""
		})
	}
	kettle := trace.Text("kettle")
	cart := func(v trace.Value) []trace.Field {
		return one("cart", trace.Value{Kind: trace.Record, Items: one("item", v)})
	}
	run.Test("TestFail", func(test event.Span) string {
		order := call(test, "order", 1, one("wanted", trace.Text("teapot")))
		end(call(order, "pick", 1, nil), event.End{}, kettle, 1)
		end(call(order, "total", 1, one("prices", list(trace.Int(20), trace.Int(3)))), event.End{}, trace.Int(60), 1)
		end(call(order, "check", 3, nil), event.End{Error: &trace.Error{Type: "Error", Message: "sold out"}}, trace.Value{}, 1, 6)
		store := call(order, "store", 3, append(one("title", kettle), cart(trace.Text("cup"))...))
		sql(store, "INSERT INTO items (title) VALUES (?)", one("1", kettle), trace.Int(1))
		end(store, event.End{Changed: func() []trace.Field { return cart(kettle) }}, trace.Value{}, 1)
		sql(order, "SELECT title FROM items", nil, list(trace.Value{Kind: trace.Record, Items: one("title", kettle)}))
		end(order, event.End{}, list(kettle, trace.Text("pot")), 1, 3, 4)
		return "got kettle, want teapot"
	})
	recording := run.Finish(1)
	var pairs []string
	for i := range recording.Scenarios {
		scenario := recording.Scenarios[len(recording.Scenarios)-1-i]
		tree, err := recording.Tree(scenario.ID)
		require.NoError(t, err)
		for n := range tree.All() {
			name, _, _ := strings.Cut(n.Name(), " ")
			pairs = append(pairs, "{"+name+"}", fmt.Sprint("#", n.ID()), "{"+scenario.Name+"."+name+"}", fmt.Sprint("#", n.ID()))
		}
	}
	return recording, strings.NewReplacer(pairs...)
}

const (
	heading = "FAILED TestFail: got kettle, want teapot\n"
	chain   = "Cause chain\n  1. "
	suspect = "Suspects\n  order  code.go:1\n"
	insert  = `{INSERT} INSERT items (title="kettle")`
	read    = `{SELECT} SELECT title FROM items -> 1 row`
)

func TestEachCheckFailsOnADoctoredReport(t *testing.T) {
	recording, ids := shop(t)
	for _, c := range []struct{ report, right, wrong string }{
		{"", "want teapot", "want coffee"},
		{"", "FAILED", "PASSED"},
		{"  TestFail: got kettle, want…", "want…", "wish…"},
		{chain + `{pick} pick() -> "kettle"`, `-> "kettle"`, `-> "kettles"`},
		{chain + `{pick} pick`, `{pick}`, `{total}`},
		{chain + `{store} store(title="ket…, cart.item="cup")`, `"cup"`, `"mug"`},
		{chain + `{order} order: passed "kettle" to {store} as title`, "as title", "as cart"},
		{chain + `{order} order: got "kettle" from {pick}, and passed it to {store} as title`, "from {pick}", "from {SELECT}"},
		{chain + `{store} store: put "kettle" in cart.item`, "cart.item", "cart.title"},
		{chain + `{order} order: returned "kettle" in result[0], which the failure names`, " in result[0]", ""},
		{chain + `{order} order: returned "kettle" in result[0], which the failure names`, `"kettle" in result[0]`, `"pot" in result[1]`},
		{chain + `{order} order: was given "teapot" as wanted, where the expected value was last seen`,
			`was given "teapot" as wanted`, `got "kettle" from {pick}`},
		{chain + `{order} order: had "kettle" in a list of 1, and gave it in a list of 2`, "of 2", "of 3"},
		{chain + `{total} total: returned 60, which is 20 × 3`, "20 × 3", "20 + 3"},
		{chain + `{total} total: returned 60, which is 20 × 3`, "20 × 3", "30 × 2"},
		{chain + insert + `: sent "kettle" as title`, "as title", "as name"},
		{chain + insert + `: wrote there before {SELECT} read`, "before", "after"},
		{chain + insert + `: wrote there before {SELECT} read`, "wrote", "tried to write"},
		{chain + `{check} check: the error began here`, "{check} check", "{pick} pick"},
		{chain + `{order} order: gave no error, though {check} failed`, "{check}", "{pick}"},
		{chain + `{store} store: led to {INSERT}`, "{INSERT}", "{SELECT}"},
		{chain + `{pick} pick: ran within {order}, by a path that passing scenarios did not take`, "{order}", "{store}"},
		{chain + `{order} order: the last call of the program before the failure`, "{order} order", "{pick} pick"},
		{chain + "{total} total\n  2. {check} check", "{check} check", "{pick} pick"},
		{chain + "{pick} pick\n     1 code of pick", "1 code", "2 code"},
		{chain + "{pick} pick\n  The trail of \"kettle\" ends in {pick}: no earlier source was found.", "in {pick}", "in {store}"},
		{chain + "{pick} pick\n  The trail of \"teapot\" ends in the test's own code.", `"teapot"`, `"pot"`},
		{chain + read + "\n  The trail of a list of 1 ends at {SELECT}: no write of it was found.", "a list of 1", `"kettle"`},
		{"Writes and requests\n  " + insert + " -> 1 row changed", "1 row", "2 rows"},
		{"Writes and requests\n  " + insert, insert, read},
		{"Findings\n  swallowed-error: {check} check failed.", "{check} check", "{pick} pick"},
		{"Findings\n  swallowed-error: {check} check failed.", "} check", "} pick"},
		{suspect, "code.go:1", "code.go:2"},
		{suspect + "    It ran here and in 2 of the 2 passing tests.", "the 2", "the 3"},
		{suspect + "    Line 3 ran here and in none of the 2 passing tests.", "Line 3", "Line 4"},
		{suspect + "    Line 3 ran here and in none of the 2 passing tests.", "Line 3", "Line 9"},
		{suspect + "    The jump from line 3 to line 4 was made here and in none of the 2 passing tests.", "none", "1"},
		{suspect + "    It ended at line 4 here and in 1 of the 2 passing tests.", "in 1", "in none"},
		{suspect + "    A branch on line 1 was taken here and in none of the 2 passing tests.", "in none", "in 1"},
		{suspect + "    The error came up through line 3, from 1 call down.", "line 3", "line 1"},
		{"Suspects\n  check  code.go:1\n    The error came from line 6.", "line 6", "line 1"},
		{"Suspects\n  pick  code.go:1\n    The value \"kettle\" first came out of it.", "  pick", "  order"},
		{"Suspects\n  pick  code.go:1\n    Its caller went on from this call in a way that no passing test did.", "  pick", "  order"},
		{suspect + "    {TestPass0.order} () -> 5  in TestPass0, which passed", "in TestPass0", "in TestPass1"},
		{suspect + `    {order} (wanted="teapot") -> ["kettle", "pot"]`, `"pot"]`, `"pan"]`},
		{suspect + "  | 3 code of order", "| 3", "| 9"},
		{suspect + "  | 3 code of order", "| 3", "  3"},
		{suspect + "  | 3 code of order", "code of", "text of"},
		{"  {pick} pick: returned \"kettle\"\n  First suspect:  order  code.go:1\n  > 3 code of order", "> 3", "> 9"},
		{"Calls\n  {TestFail} TestFail()\n    {order} order(…)  [+6]", "[+6]", "[+5]"},
		{"Calls\n  … 2 spans\n  {pick} pick()", "2 spans", "3 spans"},
	} {
		report := heading + c.report
		result, err := sentences.New(recording).Check(ids.Replace(report))
		require.NoError(t, err)
		assert.Empty(t, append(result.False, result.Unchecked...), report)

		doctored := strings.Replace(report, c.right, c.wrong, 1)
		result, err = sentences.New(recording).Check(ids.Replace(doctored))
		require.NoError(t, err)
		assert.NotEmpty(t, result.False, doctored)
	}
}

func TestASentenceOfNoKnownKindIsUnchecked(t *testing.T) {
	recording, ids := shop(t)
	for _, report := range []string{"It is Tuesday.", chain + "{pick} pick: looks guilty", suspect + "    It looks guilty."} {
		result, err := sentences.New(recording).Check(ids.Replace(heading + report))
		require.NoError(t, err)
		assert.Len(t, result.Unchecked, 1, report)
		assert.Empty(t, result.False, report)
	}
}

func TestTheRealReportIsTrue(t *testing.T) {
	recording, _ := shop(t)
	report, err := render.Report(recording, nil, render.Options{})
	require.NoError(t, err)
	result, err := sentences.New(recording).Check(report.String())
	require.NoError(t, err)
	assert.Empty(t, append(result.False, result.Unchecked...), report.String())
	assert.Greater(t, result.Checked, 10)
}

// isTrue reports whether the checker knows every sentence of a report, and finds none false.
func isTrue(t *testing.T, checker *sentences.Checker, report string) bool {
	t.Helper()
	result, err := checker.Check(report)
	require.NoError(t, err)
	require.Empty(t, result.Unchecked, report)
	return result.False == nil
}

func TestLikenessIsDerivedFromTheValues(t *testing.T) {
	const title = "FAILED TestFail: wrong\nWrites and requests (not shown: %d that passing tests make too)"
	unread := trace.Value{Kind: trace.Elided}
	for _, c := range []struct {
		column           string
		passing, failing trace.Value
		alike            int
	}{
		{"total", trace.Int(1), trace.Int(1), 1}, {"order_id", trace.Int(1), trace.Int(2), 1},
		{"paid", trace.Int(1), trace.Int(0), 0}, {"total", unread, unread, 0},
	} {
		run := scripted.Start(t, 0)
		save := func(test event.Span, v trace.Value, times int) {
			call, statement := run.Call(test, "save"), "INSERT INTO bills ("+c.column+") VALUES (?)"
			for range times {
				run.Return(call.Effect(event.Effect{Begin: event.Begin{Time: run.Now()}, Kind: trace.SQL, Name: statement, Args: one("1", v)}), trace.Int(1))
			}
			run.Return(call, trace.Value{})
		}
		run.Test("TestPass", func(test event.Span) string { save(test, c.passing, 1); return "" })
		run.Test("TestFail", func(test event.Span) string { save(test, c.failing, 3); return "wrong" })
		checker := sentences.New(run.Finish(1))
		assert.True(t, isTrue(t, checker, fmt.Sprintf(title, c.alike)), c.column)
		assert.False(t, isTrue(t, checker, fmt.Sprintf(title, c.alike+1)), c.column)
	}
}

func TestTheSameArgumentsMustHaveBeenReadAndBeEqual(t *testing.T) {
	unread := trace.Value{Kind: trace.Opaque, Type: "Order"}
	for i, args := range [][]trace.Value{{trace.Int(1), trace.Int(1)}, {trace.Int(1), trace.Int(2)}, {unread, unread}} {
		run := scripted.Start(t, 0)
		run.Test("TestFail", func(test event.Span) string {
			for _, arg := range args {
				call := event.Call{Begin: event.Begin{Time: run.Now()}, Func: run.Func("price"), Args: func() []trace.Field { return one("order", arg) }}
				run.Return(test.Call(call), trace.Value{})
			}
			return "wrong"
		})
		report := "FAILED TestFail: wrong\nCalls of price, side by side\n  #2 the same arguments\n  #3 the same arguments"
		assert.Equal(t, i == 0, isTrue(t, sentences.New(run.Finish(1)), report), args)
	}
}

func TestClaimsAboutOtherSpansAreDerivedFromThem(t *testing.T) {
	run := scripted.Start(t, 0)
	run.Test("TestFail", func(test event.Span) string {
		request := run.Effect(test, trace.HTTPIn, "POST /items", "KETTLE")
		run.Return(run.Call(request, "handle", "teapot"), trace.Text("kettle"))
		run.Return(request, trace.Int(200))
		for _, arg := range []string{"cup", "teapot", "teapot"} {
			run.Return(run.Call(test, "describe", arg), trace.Value{})
		}
		return "got kettle, want teapot"
	})
	checker := sentences.New(run.Finish(1))
	const lastSeen = `#3 handle: was given "teapot" as a, where the expected value was last seen`
	for step, want := range map[string]bool{
		lastSeen:                       false,
		lastSeen + " before #4 had it": false,
		lastSeen + " before #5 had it": true,
		lastSeen + " before #6 had it": false,

		`#3 handle: could read "KETTLE" from request #2 as a`:   true,
		`#3 handle: could read "teapot" from request #2 as a`:   false,
		`#4 describe: could read "KETTLE" from request #2 as a`: false,
	} {
		assert.Equal(t, want, isTrue(t, checker, heading+chain+step), step)
	}
}
