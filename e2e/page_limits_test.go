package e2e

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rootline/rootline/internal/scripted"
	"github.com/rootline/rootline/probes/event"
	"github.com/rootline/rootline/render"
	"github.com/rootline/rootline/render/page"
	"github.com/rootline/rootline/trace"
)

// show opens the page of a part of a recording.
func (in *browser) show(t testing.TB, r *trace.Recording, part page.Selection, o render.Options) *tab {
	var html bytes.Buffer
	require.NoError(t, part.Write(&html, r, o))
	path := filepath.Join(t.TempDir(), "page.html")
	require.NoError(t, os.WriteFile(path, html.Bytes(), 0o600))
	return in.newTab(t, path).open("")
}

func TestPageKeepsRecordedTextAsText(t *testing.T) {
	const markup = `</script><!--'><img src=planted.png onerror=alert(1)><svg onload=alert(2)>{{data}}/*script*/&lt;`
	const hostile = markup + "\u202e\x1b[2J\xff\""
	run := scripted.Start(t, 100)
	run.Process = run.Collector.Process(trace.Process{Program: "javascript:alert(3)<img>"})
	fields := func() []trace.Field {
		record := trace.Value{Kind: trace.Record, Type: hostile, Items: []trace.Field{{Name: hostile, Value: trace.Text(hostile)}}}
		return []trace.Field{{Name: "__proto__", Value: trace.Text(hostile)}, {Name: hostile, Value: record}}
	}
	described := trace.Function{Name: hostile, Location: trace.Location{File: hostile, Line: 1}}
	function := run.Process.Function(event.Function{Function: described, SourceLine: 1, Source: []string{hostile}})
	thrown := &trace.Error{Type: hostile, Message: hostile, Stack: []trace.Frame{{Function: hostile, Location: described.Location}}}
	run.Test("Test"+hostile, func(test event.Span) string {
		call := test.Call(event.Call{Begin: event.Begin{Time: run.Now()}, Func: function, Args: fields})
		for _, kind := range []trace.Kind{trace.SQL, trace.HTTPOut, trace.Log, hostile, "constructor"} {
			effect := call.Effect(event.Effect{Begin: event.Begin{Time: run.Now()}, Kind: kind, Name: hostile, Args: fields(), Attributes: fields()})
			run.Return(effect, trace.Value{Kind: trace.List, Items: fields()[1:]})
		}
		call.End(event.End{Time: run.Now(), Ending: trace.Threw, Error: thrown, Changed: fields, Path: []trace.Edge{{To: 1}}})
		return hostile
	})
	r := run.Finish(1)
	r.Run.Command, r.Notes = []string{hostile}, []trace.Note{{Kind: trace.Gap, Text: hostile}}
	b := startBrowser(t).show(t, r, page.Selection{}, render.Options{Path: hostile})

	isText := func(selectors ...string) {
		t.Helper()
		for _, selector := range selectors {
			b.sees(selector, "<img src=planted.png")
		}
		assert.Empty(t, b.texts(`img, #main svg, #inspector svg, #side svg, [onerror], [onload], a:not([href^="#"])`))
		assert.NotRegexp(t, "[\u202e\x1b]", b.texts("body")[0]+evaluate[string](b, "document.title"))
	}
	isText("#command", ".scenarios .title", ".card .title", ".suspect-head .name", ".where", ".source code", ".chain .citation", ".notes")
	b.sees(".message pre", markup+`\u202e\x1b[2J`)
	b.press("c", "j", "j")
	isText("#main h1", ".tree .name", ".tree .badge", "#inspector h2", "#inspector .key", "#inspector .message")
	b.sees("#inspector .legend", "seen to run")
	b.click("#inspector .value", "planted")
	isText(".origin-kind", ".stops", ".shell")
	b.press("j")
	isText(".sql-rows th", ".sql-rows td")
	for range 4 {
		b.press("j")
		isText("#inspector h2")
	}
	b.press("s")
	isText(".sequence .label")
	b.press("/", "<img src=planted")
	isText(".found .row")

	t.Log("Were there a fault in the script, the policy would still hold.")
	assert.Empty(t, b.takeFaults())
	b.provoked = true
	assert.Contains(t, evaluate[string](b, `{ try { document.body.innerHTML = "<b>"; return "" } catch (e) { return e.name } }`), "TypeError")
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("the page reached a server") }))
	defer server.Close()
	assert.Equal(t, "img-src", evaluate[string](b, `new Promise(done => {
		addEventListener("securitypolicyviolation", e => e.effectiveDirective === "img-src" && done(e.effectiveDirective));
		new Image().src = %s;
	})`, server.URL))
	assert.Eventually(t, func() bool { return strings.Contains(fmt.Sprint(b.takeFaults()), "img-src") }, 2*time.Minute, time.Millisecond,
		"a tab notices what a page asks for")
}

// largeRecording has a failed test with so many spans: batches of 100 calls and queries, and then a recursion 5,000 deep.
func largeRecording(t testing.TB, spans int) *trace.Recording {
	const deep, batch = 5000, 100
	run := scripted.Start(t, 0)
	run.Test("TestLarge", func(test event.Span) string {
		for i := range (spans - deep) / batch {
			outer := run.Call(test, "batch", fmt.Sprint("batch-", i))
			for j := range batch - 1 {
				if id := fmt.Sprint("item-", i, "-", j); j%10 == 0 {
					run.Return(run.Effect(outer, trace.SQL, "UPDATE items SET seen = 1 WHERE id = ?", id), trace.Int(1))
				} else {
					run.Return(run.Call(outer, "price", id), trace.Int(int64(i*j)), 2, 3)
				}
			}
			run.Return(outer, trace.Value{})
		}
		stack := []event.Span{test}
		for i := range deep - 1 {
			stack = append(stack, run.Call(stack[i], "descend", strconv.Itoa(i)))
		}
		for i := deep - 1; i > 0; i-- {
			run.Return(stack[i], trace.Text("the-bottom"), 4)
		}
		return "got the-bottom"
	})
	return run.Finish(1)
}

func TestPageDrawsOnlyWhatIsInSight(t *testing.T) {
	const spans, fewElements = 100_000, 2000
	b := startBrowser(t).show(t, largeRecording(t, spans), page.Selection{}, render.Options{})
	b.press("c")
	b.sees(".tab .pill", "100,000")
	b.click(".toolbar button", "Unfold all")
	assert.Equal(t, spans, evaluate[int](b, `document.querySelector(".tree .sheet").offsetHeight / document.querySelector(".tree .row").offsetHeight`))
	b.press(keyEnd)
	b.hasChosen(spans)
	b.inSight(chosenRow+" .name", "descend")
	assert.Less(t, b.elements(), fewElements)
	b.click(chosenRow+" .outcome .value", "the-bottom")
	b.sees(".origin-kind", "was made by #100000 descend")

	evaluate[int](b, `document.querySelector(".tree").scrollTop = 50001 * document.querySelector(".tree .row").offsetHeight`)
	b.inSight(".tree .row", `batch(a="batch-500")`)
	assert.Less(t, b.elements(), fewElements)
	b.open("#50101").click(chosenRow+" .outcome .value", "49000")
	b.sees(".origin-kind", "49000 was not traced in full")
	assert.Equal(t, []string{`price(a="item-500-98") → 49000`, "gives it"}, []string{
		strings.SplitN(b.texts(".stops .citation")[0], " ", 2)[1], b.texts(".stops .remark")[0],
	})
	b.press(keyEscape, "s", keyEnd)
	b.inSight(chosenRow, "item-949-90")
	assert.Less(t, b.elements(), fewElements)
	b.press("/", "item-")
	b.sees("#main h1", "94,050 spans")
	assert.Less(t, b.elements(), fewElements)
}

// BenchmarkPage shows how the page's work grows with its spans. Each step includes the next frame.
func BenchmarkPage(b *testing.B) {
	for _, spans := range []int{10_000, 100_000} {
		r := largeRecording(b, spans)
		b.Run(fmt.Sprint(spans, "/write"), func(b *testing.B) {
			for b.Loop() {
				require.NoError(b, page.Write(io.Discard, r, render.Options{}))
			}
		})
		view := startBrowser(b).show(b, r, page.Selection{}, render.Options{})
		for _, step := range []struct {
			name string
			do   func()
		}{
			{"open", func() { view.open("#1") }},
			{"unfold", func() { view.press(keyLeft, "*") }},
			{"move", func() { view.press(keyPageDown) }},
			{"search", func() { view.press("/", "7", keyEscape, "o") }},
		} {
			b.Run(fmt.Sprint(spans, "/", step.name), func(b *testing.B) {
				for view.t = b; b.Loop(); view.elements() {
					step.do()
				}
			})
		}
	}
}
