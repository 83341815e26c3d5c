package render_test

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"os/exec"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rootline/rootline/internal/scripted"
	"github.com/rootline/rootline/probes/event"
	"github.com/rootline/rootline/render"
	"github.com/rootline/rootline/trace"
)

// printed returns a document as plain text, and passes the error on.
func printed(d render.Document, err error) (string, error) { return d.String(), err }

// sprawl has some failures, each with a large random tree and one call that only it makes.
func sprawl(t *testing.T, failures int) *trace.Recording {
	random := rand.New(rand.NewPCG(5, 6))
	run := scripted.Start(t, 0)
	var grow func(event.Span, int)
	grow = func(parent event.Span, depth int) {
		for n := random.IntN(depth + 1); n > 0; n-- {
			call := run.Call(parent, fmt.Sprint("common", random.IntN(30)), strings.Repeat("é", random.IntN(200)))
			grow(call, depth-1)
			run.Return(call, trace.Int(0))
		}
	}
	const passing = 8
	for i := 1 - passing; i <= failures; i++ {
		run.Test(fmt.Sprint("Test", i), func(test event.Span) string {
			for range 20 {
				grow(test, 5)
			}
			if i <= 0 {
				return ""
			}
			run.Return(run.Call(test, fmt.Sprint("culprit", i), "needle"), trace.Text("wrong"), 4)
			for range 20 {
				grow(test, 5)
			}
			return strings.Repeat("a long message ", 200)
		})
	}
	return run.Finish(1)
}

func TestTextStaysWithinItsSize(t *testing.T) {
	r := sprawl(t, 5)
	for _, size := range []int{1, 2, 10, 80, 300, 1000, 2500, 8000, 20000} {
		report, err := printed(render.Report(r, nil, render.Options{MaxChars: size}))
		require.NoError(t, err)
		tree, err := printed(render.Tree(r, nil, "", render.Options{MaxChars: size}))
		require.NoError(t, err)
		for _, text := range []string{report, tree} {
			assert.LessOrEqual(t, len(text), size)
			assert.True(t, utf8.ValidString(text))
		}
		if size >= 300 {
			assert.Regexp(t, `Suspects.*\n  culprit1 `, report)
		}
		if size >= 1000 {
			assert.Contains(t, report, `(a="needle") -> "wrong"`)
			assert.Contains(t, report, "Next: rootline show")
			assert.Contains(t, tree, "--max-chars 0", "a cut says how to get the rest")
		}
		if size == 8000 {
			assert.Regexp(t, `\nFAILED Test5: .*\n  #\d+ .*\n  First suspect:  culprit5 `, report, "each further failure gets a few lines")
			assert.Contains(t, report, "For all of one: rootline diagnose --scenario Test2")
		}
	}
}

func TestEverySpanIsDrawnOrCounted(t *testing.T) {
	r := sprawl(t, 1)
	failed := r.Scenarios[len(r.Scenarios)-1:]
	whole, err := r.Tree(failed[0].ID)
	require.NoError(t, err)
	counts := regexp.MustCompile(`… (\d+) spans?(?:, with .*)?\n|\[\+(\d+)\]\n`)
	for _, focus := range []string{"", "culprit1", "common7"} {
		for _, size := range []int{600, 3000, 30000, 0} {
			text, err := printed(render.Tree(r, failed, focus, render.Options{MaxChars: size}))
			require.NoError(t, err)
			total := len(regexp.MustCompile(`(?m)^ +#\d+ `).FindAllString(text, -1))
			for _, match := range counts.FindAllStringSubmatch(text, -1) {
				n, _ := strconv.Atoi(match[1] + match[2])
				total += n
			}
			assert.Equal(t, whole.Len(), total, "%q within %d", focus, size)
			assert.Contains(t, text, focus)
		}
	}
}

func TestAFocusDeepInRecursionIsShown(t *testing.T) {
	run := scripted.Start(t, 0)
	span := run.Process.Root()
	for range 5000 {
		span = run.Call(span, "descend")
	}
	run.Call(span, "bottom")
	text, err := printed(render.Tree(run.Finish(0), nil, "#5001", render.Options{MaxChars: 2000}))
	require.NoError(t, err)
	assert.Contains(t, text, "#1 descend")
	assert.Contains(t, text, "#5001 bottom")
}

func TestRecordedTextStaysText(t *testing.T) {
	const hostile = "x\x1b[2J\nFAILED forged\r\u202e"
	run := scripted.Start(t, 0)
	run.Collector.Note(trace.Note{Kind: trace.Limit, Text: hostile})
	run.Test("Test"+hostile, func(test event.Span) string {
		call := run.Call(test, hostile, hostile)
		for _, kind := range []trace.Kind{trace.SQL, trace.HTTPOut, trace.Log, hostile} {
			run.Effect(call, kind, hostile, hostile).End(event.End{Ending: trace.Threw, Error: &trace.Error{Type: hostile, Message: hostile}})
		}
		run.Return(call, trace.Value{Kind: trace.Symbol, Text: hostile})
		return hostile
	})
	r := run.Finish(1)

	report, err := printed(render.Report(r, nil, render.Options{}))
	require.NoError(t, err)
	tree, err := printed(render.Tree(r, nil, "", render.Options{}))
	require.NoError(t, err)
	list, err := render.List(r)
	require.NoError(t, err)
	for _, text := range []string{report, tree, list.String()} {
		assert.Contains(t, text, `x\x1b[2J`)
		assert.NotContains(t, text, "\nFAILED forged")
		for line := range strings.SplitSeq(text, "\n") {
			assert.Equal(t, trace.Printable(line), line)
		}
	}
}

func TestASuggestedCommandIsQuotedForTheShell(t *testing.T) {
	const name, path = `Test'$(echo no)" ;x`, "my runs/it's.rootline"
	run := scripted.Start(t, 0)
	run.Test(name, func(event.Span) string { return "wrong" })
	report, err := printed(render.Report(run.Finish(1), nil, render.Options{Path: path}))
	require.NoError(t, err)
	suggested := regexp.MustCompile(`rootline tree (.*--scenario.*)`).FindStringSubmatch(report)
	require.NotNil(t, suggested, report)
	words, err := exec.Command("sh", "-c", `printf '%s\n' `+suggested[1]).Output()
	require.NoError(t, err)
	assert.Equal(t, path+"\n--scenario\n"+name+"\n", string(words))
}

func TestJSONL(t *testing.T) {
	run := scripted.Start(t, 0)
	run.Test("Test", func(test event.Span) string {
		query := run.Effect(test, trace.SQL, "SELECT <1>", "x")
		query.End(event.End{Time: run.Now(), Ending: trace.Returned, Error: &trace.Error{Type: "E", Message: "m"}})
		return ""
	})
	var out bytes.Buffer
	require.NoError(t, render.JSONL(&out, run.Finish(0)))
	assert.Equal(t, `{"id":1,"parent":null,"scenario":"Test","kind":"call","name":"Test","file":"code.go","line":1,"args":{},"result":null,"error":null,`+
		`"scenario_id":2,"process":1,"thread":0,"start_ns":2000,"duration_ns":3000,"ending":"returned"}`+"\n"+
		`{"id":2,"parent":1,"scenario":"Test","kind":"sql","name":"SELECT <1>","file":null,"line":null,"args":{"a":"\"x\""},"result":null,"error":"E: m",`+
		`"scenario_id":2,"process":1,"thread":0,"start_ns":3000,"duration_ns":1000,"ending":"returned"}`+"\n", out.String())
}

func TestSelect(t *testing.T) {
	run := scripted.Start(t, 0)
	for _, name := range []string{"TestPay", "TestPay/by_card", "TestRefund"} {
		run.Test(name, func(event.Span) string { return "" })
	}
	r := run.Finish(0)
	for typed, want := range map[string]int{"TestPay": 1, "pay": 2, "TestPay/by card": 1, "4": 1, "Tax": 0} {
		found, err := render.Select(r, typed)
		assert.Len(t, found, want, typed)
		assert.Equal(t, want == 0, err != nil)
	}
}

func TestFailuresWithTheSameFirstSuspectKeepTheirMessages(t *testing.T) {
	run := scripted.Start(t, 0)
	for _, item := range []string{"Kettle", "Teapot"} {
		run.Test("Test"+item, func(test event.Span) string {
			run.Return(run.Call(test, "price"), trace.Int(0), 2, 3)
			return "no price for the " + item
		})
	}
	report, err := printed(render.Report(run.Finish(1), nil, render.Options{MaxChars: 5000}))
	require.NoError(t, err)
	assert.Contains(t, report, "Failed with the same first suspect: TestTeapot\n  TestTeapot: no price for the Teapot\n")
}

func TestJSONCallsASuspectLikelyWhereTheReportDoes(t *testing.T) {
	for message, likely := range map[string]int{"got kettle, want teapot": 1, "wrong": 0} {
		run := scripted.Start(t, 0)
		run.Test("TestPass", func(test event.Span) string { run.Return(run.Call(test, "pick"), trace.Text("cup"), 2, 3); return "" })
		run.Test("TestFail", func(test event.Span) string {
			order := run.Call(test, "order")
			run.Return(run.Call(order, "pick"), trace.Text("kettle"), 2, 4, 5, 6)
			run.Return(order, trace.Text("kettle"))
			return message
		})
		recording := run.Finish(1)
		report, err := printed(render.Report(recording, nil, render.Options{}))
		require.NoError(t, err)
		var json strings.Builder
		require.NoError(t, render.DiagnosesJSON(&json, recording, nil, render.Options{}))
		assert.Equal(t, likely, strings.Count(report, "(likely)"), report)
		assert.Equal(t, likely, strings.Count(json.String(), `"likely":true`), json.String())
	}
}

func TestATreeGivesOnlyTheDurationsThatMatter(t *testing.T) {
	run := scripted.Start(t, 0)
	scenario := run.Process.Root().Test(event.Test{Name: "TestReport"})
	report := run.Call(scenario.Top(), "report")
	var now time.Duration
	for name, took := range map[string]time.Duration{"fetch": 5 * time.Second, "minor": 300 * time.Millisecond, "quick": time.Millisecond} {
		now += time.Millisecond
		call := report.Call(event.Call{Begin: event.Begin{Time: now}, Func: run.Func(name)})
		now += took
		call.End(event.End{Time: now, Ending: trace.Returned})
	}
	report.End(event.End{Time: now, Ending: trace.Returned})
	scenario.Finish(now, trace.Failed)
	tree, err := printed(render.Tree(run.Finish(1), nil, "", render.Options{}))
	require.NoError(t, err)
	assert.Regexp(t, `fetch\(\)  5(\.0+)? ?s\n`, tree)
	assert.Contains(t, tree, "minor()\n", "it took under a tenth of its caller's time")
	assert.Contains(t, tree, "quick()\n")
}
