package render_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rootline/rootline/diagnose"
	"github.com/rootline/rootline/internal/scripted"
	"github.com/rootline/rootline/probes/event"
	"github.com/rootline/rootline/render"
	"github.com/rootline/rootline/trace"
)

func showText(t *testing.T, r *trace.Recording, typed string, size int) string {
	t.Helper()
	text, err := printed(render.Show(r, nil, typed, render.Options{MaxChars: size}))
	require.NoError(t, err)
	return text
}

// returnAfter ends a call with a path that has every line that it ran.
func returnAfter(run *scripted.Run, call event.Span, result string, lines ...int32) {
	end := event.End{Time: run.Now(), Ending: trace.Returned, Results: func() []trace.Field { return []trace.Field{{Value: trace.Text(result)}} }}
	from := int32(trace.Boundary)
	for _, line := range append(lines, trace.Boundary) {
		end.Path, from = append(end.Path, trace.Edge{From: from, To: line}), line
	}
	call.End(end)
}

// charges has a passing test that pays once, and a failing one that pays again by another branch. The last call of pay is #12.
func charges(t *testing.T) *trace.Recording {
	run := scripted.Start(t, 0)
	pay := func(test event.Span, attempt, key string, line int32) {
		call := run.Call(test, "shop.(*Till).pay", attempt)
		save := run.Call(call, "store.save", key)
		insert := save.Effect(event.Effect{
			Begin: event.Begin{Time: run.Now(), CallLine: 7}, Kind: trace.SQL, Name: "INSERT INTO charges (ref, cents) VALUES (?, ?)",
			Args: scripted.Fields(key, "1999"),
		})
		run.Return(insert, trace.Int(1))
		returnAfter(run, save, "saved", 7)
		returnAfter(run, call, key, 2, line)
	}
	run.Test("TestOnce", func(test event.Span) string {
		pay(test, "first", "42", 5)
		run.Return(run.Call(test, "audit.save"), trace.Int(0), 1)
		return ""
	})
	run.Test("TestRetry", func(test event.Span) string {
		pay(test, "first", "42", 5)
		run.Return(run.Call(test, "shop.wait"), trace.Int(0), 3)
		run.Return(run.Call(test, "shop.wait"), trace.Int(0), 3)
		pay(test, "second", "42-2", 3)
		return `got "42-2"`
	})
	return run.Finish(1)
}

func TestShowSetsAFailingCallBesideAPassingOne(t *testing.T) {
	r := charges(t)
	text := showText(t, r, "pay", render.DefaultChars)
	assert.Contains(t, text, "| ran in #12; + did not run in the passing #2; - ran only in the passing #2")
	assert.Regexp(t, `\n +\| +2 code.*\n\+ +\| +3 code.*\n +4 code.*\n- +5 code`, text)
	assert.Regexp(t, `#7 \(a="first"\) -> "42"\n +unlike #12, ran line 5 and did not run line 3\n +#9 INSERT`, text)
	assert.Regexp(t, `#13 store.save.*\n +#14 INSERT .*\[ref: "42-2", cents: "1999"\] -> 1 row changed`, text)
	assert.Contains(t, text, "Calls in TestOnce, which passed\n  #2 ")
	for _, typed := range []string{"shop.(*Till).pay", "Till.pay", "till.PAY", "#12", "12"} {
		assert.Equal(t, text, showText(t, r, typed, render.DefaultChars), typed)
	}
}

func TestShowClaimsNoMoreThanWasSeen(t *testing.T) {
	r := charges(t)
	sparse := showText(t, r, "wait", 0)
	assert.Contains(t, sparse, "was seen to run in #11, and other lines may have")
	assert.Contains(t, sparse, "no call in a passing scenario was found")
	assert.Contains(t, showText(t, r, "audit.save", 0), "no failed scenario has a recorded call of this function")
}

func TestShowMarksTheLinesOfAClosureThatRanBeneathTheCall(t *testing.T) {
	run := scripted.Start(t, 0)
	run.Test("TestEach", func(test event.Span) string {
		call := run.Call(test, "each")
		returnAfter(run, run.Call(call, "each$1"), "", 4)
		returnAfter(run, call, "", 2)
		return "wrong"
	})
	assert.Regexp(t, `\| +2 code.*\n +3 code.*\n +\| +4 code`, showText(t, run.Finish(1), "each", 0))
}

func TestShowAnEffectWithItsColumnsAndItsCaller(t *testing.T) {
	text := showText(t, charges(t), "#14", render.DefaultChars)
	assert.Contains(t, text, "VALUES (?, ?)\n    ref = \"42-2\"\n    cents = \"1999\"\n  -> 1 row changed\n")
	assert.Regexp(t, `(?s)Caller\n  #13 store.save.*> +7 code of store.save.*In TestOnce, which passed\n  #4 INSERT`, text)
}

func TestShowExplainsANameThatItCannotTake(t *testing.T) {
	r := charges(t)
	for typed, message := range map[string]string{
		"save":     "store.save (code.go:1), audit.save (code.go:1)",
		"Till.pya": `The nearest: "shop.(*Till).pay"`,
		"ay":       "no function that was recorded matches",
		"#999":     "there is no span #999",
	} {
		_, err := render.Show(r, nil, typed, render.Options{})
		assert.ErrorContains(t, err, message)
	}
	passed, err := render.Select(r, "TestOnce")
	require.NoError(t, err)
	_, err = render.Show(r, passed, "wait", render.Options{})
	assert.ErrorContains(t, err, `"TestRetry" has one`)
}

func TestShowStaysWithinItsSize(t *testing.T) {
	r := keyed(t, "clé\x1b[2J", 0)
	for _, typed := range []string{"count", "Testwrong", "#183"} {
		for _, size := range []int{1, 10, 300, 1000, 2500, 20000} {
			text := showText(t, r, typed, size)
			assert.LessOrEqual(t, len(text), size)
			assert.True(t, utf8.ValidString(text))
			assert.NotContains(t, text, "\x1b")
		}
	}
	assert.Regexp(t, `(?s)more calls\n.*--max-chars 0.*Next: `, showText(t, r, "count", 2500))
	assert.NotContains(t, showText(t, r, "count", 0), "--max-chars")
}

func TestShowAsJSON(t *testing.T) {
	var out bytes.Buffer
	require.NoError(t, render.ShowJSON(&out, charges(t), nil, "pay"))
	type scenarioCalls struct {
		Scenario string
		Span     int
		Calls    []struct {
			Lines   []int
			Effects []struct{ Values []map[string]string }
		}
	}
	var shown struct {
		scenarioCalls
		Passing scenarioCalls
		Source  []map[string]any
	}
	require.NoError(t, json.Unmarshal(out.Bytes(), &shown))
	require.Len(t, shown.Calls, 2)
	assert.Equal(t, []any{"TestRetry", 12, "TestOnce", 2}, []any{shown.Scenario, shown.Span, shown.Passing.Scenario, shown.Passing.Span})
	assert.Equal(t, []int{2, 3}, shown.Calls[1].Lines)
	assert.Equal(t, map[string]string{"name": "ref", "value": `"42-2"`}, shown.Calls[1].Effects[0].Values[0])
	assert.Equal(t, []any{false, true}, []any{shown.Source[4]["ran"], shown.Source[4]["ran_in_passing"]})
}

// layered has a failed test whose handler lies beneath twenty layers that only hand its result on.
func layered(t *testing.T) *trace.Recording {
	run := scripted.Start(t, 0)
	run.Test("TestLayers", func(test event.Span) string {
		calls := []event.Span{test}
		for i := range 20 {
			calls = append(calls, run.Call(calls[i], fmt.Sprint("layer", i), strings.Repeat("request ", 20)))
		}
		handler := run.Call(calls[20], "handler")
		run.Return(run.Call(handler, "price"), trace.Text("19.99"))
		run.Return(run.Effect(handler, "pigeon", "RELEASE north", "19.99"), trace.Int(1))
		run.Return(handler, trace.Text("19.99"))
		for i := 20; i > 0; i-- {
			run.Return(calls[i], trace.Text("19.99"))
		}
		return "wrong"
	})
	return run.Finish(1)
}

func TestAFocusFoldsTheCallersAboveIt(t *testing.T) {
	r := layered(t)
	text, err := printed(render.Tree(r, nil, "handler", render.Options{MaxChars: render.DefaultChars}))
	require.NoError(t, err)
	assert.Regexp(t, `#1 TestLayers\n +… 18 spans, with 18 callers: layer0 > … > layer16 > layer17\n +#20 layer18\n +#21 layer19\(.*\n +#22 handler.*\n +#23 price`, text)
	whole, err := printed(render.Tree(r, nil, "handler", render.Options{}))
	require.NoError(t, err)
	assert.Contains(t, whole, `layer7(a="request`)
}

func TestAFocusShowsAWriteFarBeneathIt(t *testing.T) {
	text, err := printed(render.Tree(layered(t), nil, "layer0", render.Options{MaxChars: 900}))
	require.NoError(t, err)
	assert.Regexp(t, `callers: .* > handler\n +#24 pigeon`, text)
}

func TestFindLeadsWithTheInnermostCallThatMadeTheValue(t *testing.T) {
	text := findText(t, layered(t), 700, diagnose.SearchTerm{Text: "19.99"})
	assert.Regexp(t, `FAILED TestLayers.*\n  #23 price.*\n +the innermost span that has it in its outcome \(result\)\n`, text)
	assert.Contains(t, text, "#24 pigeon", "an innermost span is kept before those that hand the value on")
	assert.Contains(t, text, "Next: rootline show '#23'")
	assert.Contains(t, findText(t, charges(t), 0, diagnose.SearchTerm{Text: "audit"}), "No failed scenario has a match.")
	assert.Regexp(t, `#13 store.save.*\n +the first span to be given it, by #12 shop`, findText(t, charges(t), 0, diagnose.SearchTerm{Text: "42-2"}))
}

func TestFindTakesAnyKindThatWasRecorded(t *testing.T) {
	r := layered(t)
	assert.Contains(t, findText(t, r, 0, diagnose.SearchTerm{Aspect: diagnose.ByKind, Text: "pigeon"}), "Found 1 span")
	_, err := render.Find(r, nil, []diagnose.SearchTerm{{Aspect: diagnose.ByKind, Text: "dove"}}, render.Options{})
	assert.ErrorContains(t, err, "log, pigeon")
}
