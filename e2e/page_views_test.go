package e2e

import (
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/rootline/rootline/diagnose"
	"github.com/rootline/rootline/internal/scripted"
	"github.com/rootline/rootline/probes/event"
	"github.com/rootline/rootline/render"
	"github.com/rootline/rootline/render/page"
	"github.com/rootline/rootline/trace"
)

// TestPageViews tries each view on a small scripted recording. The subtests share a browser, which is slow to start.
func TestPageViews(t *testing.T) {
	in := startBrowser(t)
	for name, test := range map[string]func(*testing.T, *browser){
		"search finds escaped text":            searchFindsEscapedText,
		"search ranks and filters":             searchRanksAndFilters,
		"Back and Esc keep the place":          backAndEscapeKeepThePlace,
		"folding keeps the chosen row":         foldingKeepsTheChosenRow,
		"details name a caller or its absence": detailsNameCallersAndMissingSource,
		"a cut sequence says so":               aCutSequenceSaysSo,
		"a symptom makes no failure":           aSymptomMakesNoFailure,
		"the drawer takes arrow keys":          theDrawerTakesArrowKeys,
		"parametrised tests differ":            parametrisedTestsDiffer,
		"only cited spans are links":           onlyCitedSpansAreLinks,
		"a chain crosses scenarios":            aChainCrossesScenarios,
		"calls side by side":                   callsSideBySide,
	} {
		t.Run(name, func(t *testing.T) { test(t, in) })
	}
}

// showAll opens the whole page of a recording.
func (in *browser) showAll(t *testing.T, r *trace.Recording) *tab {
	return in.show(t, r, page.Selection{}, render.Options{})
}

// scrollOf returns how far an element is scrolled.
func (b *tab) scrollOf(selector string) float64 {
	b.t.Helper()
	return evaluate[float64](b, `document.querySelector(%s).scrollTop`, selector)
}

// topOf returns where in the window an element is.
func (b *tab) topOf(selector string) float64 {
	b.t.Helper()
	return evaluate[float64](b, `document.querySelector(%s).getBoundingClientRect().y`, selector)
}

func searchFindsEscapedText(t *testing.T, in *browser) {
	run := scripted.Start(t, 0)
	run.Test("TestTexts", func(test event.Span) string {
		run.Return(run.Call(test, "quote", `she said "no" twice`), trace.Value{})
		run.Return(run.Call(test, "backslash", `C:\new\table`), trace.Value{})
		run.Return(run.Call(test, "lines", "first line\nsecond line"), trace.Value{})
		run.Return(run.Call(test, "key"), trace.Value{Kind: trace.Map, Items: []trace.Field{{Name: `"a\\b"`, Value: trace.Int(1)}}})
		run.Call(test, "raise").End(event.End{Time: run.Now(), Ending: trace.Threw, Error: &trace.Error{Type: "Bad", Message: "upper\nlower"}})
		return ""
	})
	b := in.showAll(t, run.Finish(0))
	for typed, function := range map[string]string{
		`said "no" t`: "quote", `said \"no`: "quote", `C:\new\t`: "backslash", `C:\\new`: "backslash",
		"line second": "lines", `line\nsecond`: "lines", `a\b`: "key", "upper lower": "raise",
	} {
		b.press("/", typed, keyEscape)
		assert.Equal(t, []string{function}, b.texts(".found .name"), typed)
	}
	b.press("/", "C: ew")
	b.sees("#main h1", "No span")
}

func searchRanksAndFilters(t *testing.T, in *browser) {
	run := scripted.Start(t, 0)
	run.Test("TestFine", func(test event.Span) string {
		run.Return(run.Call(test, "elsewhere", "sku-7"), trace.Value{})
		return ""
	})
	run.Test("TestBroken", func(test event.Span) string {
		run.Return(run.Call(test, "longer", "sku-77"), trace.Value{})
		outer := run.Call(test, "handOn")
		run.Return(run.Call(outer, "make"), trace.Text("sku-7"))
		run.Return(outer, trace.Text("sku-7"))
		run.Return(run.Effect(test, trace.SQL, "DELETE FROM stock WHERE sku = ?", "sku-7"), trace.Int(1))
		run.Call(test, "refuse", "sku-7").End(event.End{Time: run.Now(), Ending: trace.Threw, Error: &trace.Error{Type: "Gone"}})
		return "it is gone"
	})
	b := in.showAll(t, run.Finish(1))
	const names, statement = ".found .subject", "DELETE FROM stock WHERE sku = ?"
	b.press("/", "sku-7")
	assert.Equal(t, []string{"make", "handOn", statement, "refuse", "elsewhere", "longer"}, b.texts(names))
	assert.Equal(t, []string{"All6", "Calls5", "Errors1", "SQL1", "Best first", "In order"}, b.texts(".choice"))
	b.keepPicture("search")
	b.click(".choice", "In order")
	b.sees(".choice[aria-current]", "In order")
	assert.Equal(t, []string{"longer", "handOn", "make", statement, "refuse", "elsewhere"}, b.texts(names))
	b.click(".choice", "Errors")
	b.sees("#main h1", "1 span in")
	assert.Equal(t, []string{"refuse"}, b.texts(names))
	b.click(".choice", "SQL")
	b.sees(".choice[aria-current]", "SQL")
	assert.Equal(t, []string{statement}, b.open(evaluate[string](b, "location.hash")).texts(names), "the address has the filter")
	b.press("/", "longer")
	b.sees("#main h1", "No span of that kind")
}

// batches has a test whose 100 calls of batch each call price four times. The call of batch i has the ID 2+5i.
func batches(t *testing.T) *trace.Recording {
	run := scripted.Start(t, 0)
	run.Test("TestBatches", func(test event.Span) string {
		for i := range 100 {
			outer := run.Call(test, "batch", fmt.Sprint("batch-", i))
			for j := range 4 {
				run.Return(run.Call(outer, "price", fmt.Sprint("item-", i, "-", j)), trace.Int(1))
			}
			run.Return(outer, trace.Text(fmt.Sprint("sum-", i)))
		}
		return ""
	})
	return run.Finish(0)
}

func backAndEscapeKeepThePlace(t *testing.T, in *browser) {
	b := in.showAll(t, batches(t))
	b.open("#252").hasChosen(252)
	scrolled := b.scrollOf(".tree")
	b.press(keyEscape)
	b.until(`document.getElementById("inspector").hidden`)
	assert.InDelta(t, scrolled, b.scrollOf(".tree"), 1)
	b.press(keyEnter)
	b.hasChosen(252)
	b.press(keyEscape, keyDown)
	b.hasChosen(257)

	t.Log("Esc leads from an origin to the value that asked for it.")
	b.resize(1280, 240)
	b.click("#inspector .value", "sum-51")
	b.sees(".origin-kind", "sum-51")
	b.press(keyEscape)
	b.inSight("#inspector .value", "sum-51")
	assert.Positive(t, b.scrollOf("#inspector"))
	assert.Equal(t, `"sum-51"`, evaluate[string](b, "document.activeElement.textContent"))
	b.resize(1280, 760)

	t.Log("Back leads to the same row of a search, and Esc to where the search began.")
	b.press("/", "item-")
	evaluate[int](b, `document.querySelector(".found").scrollTop = 5200`)
	b.click(".found .id", "#263")
	b.hasChosen(263)
	b.back()
	b.inSight(chosenRow, "item-52-0")
	assert.InDelta(t, 5200, b.scrollOf(".found"), 1)
	b.press(keyEscape)
	b.hasChosen(257)

	t.Log("Back leads to the same part of a tree, though no row is chosen.")
	b.open("#scenario=2&view=calls")
	evaluate[int](b, `document.querySelector(".tree").scrollTop = 1300`)
	b.press("o")
	b.sees(".headline", "")
	b.back()
	assert.InDelta(t, 1300, b.scrollOf(".tree"), 1)
}

func foldingKeepsTheChosenRow(t *testing.T, in *browser) {
	b := in.showAll(t, batches(t))
	b.open("#252").hasChosen(252)
	top := b.topOf(chosenRow)
	b.click(".toolbar button", "Unfold all")
	b.hasChosen(252)
	b.inSight(".tree .row", "item-49-3")
	assert.InDelta(t, top, b.topOf(chosenRow), 1)
	b.press(keyDown)
	b.click(".toolbar button", "Fold all")
	b.hasChosen(1)
}

func detailsNameCallersAndMissingSource(t *testing.T, in *browser) {
	run := scripted.Start(t, 0)
	sourceless := run.Process.Function(event.Function{Function: trace.Function{Name: "load", Location: trace.Location{File: "gone.go", Line: 7}}})
	run.Test("TestQueries", func(test event.Span) string {
		save := run.Call(test, "save", "order-1")
		run.Return(run.Effect(save, trace.SQL, "DELETE FROM orders"), trace.Int(1))
		run.Return(save, trace.Value{}, 2)
		load := test.Call(event.Call{Begin: event.Begin{Time: run.Now()}, Func: sourceless})
		run.Return(run.Effect(load, trace.SQL, "SELECT 1"), trace.Value{Kind: trace.List})
		run.Return(load, trace.Value{}, 8, 9)
		return ""
	})
	b := in.showAll(t, run.Finish(0))
	b.open("#3").sees("#inspector .citation", `#2 save(a="order-1")`)
	b.sees("#inspector .line.ran", "code of save")
	b.keepPicture("query")
	const missing = "The recording has no source for this function (gone.go:7). Lines seen to run in #4: 8, 9."
	b.open("#5").sees("#inspector .no-source", missing)
	b.click("#inspector .citation a", "load")
	b.hasChosen(4)
	b.sees("#inspector .no-source", missing)
}

func aCutSequenceSaysSo(t *testing.T, in *browser) {
	run := scripted.Start(t, 0)
	run.Test("TestHosts", func(test event.Span) string {
		for i := range 20 {
			run.Return(run.Effect(test, trace.HTTPOut, fmt.Sprintf("GET http://host%d.example/", i)), trace.Int(200))
		}
		return ""
	})
	r := run.Finish(0)
	const sequence = "#scenario=2&view=sequence"
	assert.Equal(t, []string{`The participants after the first 12 share the lane "others".`}, in.showAll(t, r).open(sequence).texts(".lacking"))
	b := in.show(t, r, page.Selection{MaxSpans: 6}, render.Options{}).open(sequence)
	b.inSight(".lacking", "This diagram leaves out 15 of the scenario's 20 requests and queries.")
	assert.Len(t, b.texts(".sequence .row:not(.reply)"), 5)
	b = in.show(t, r, page.Selection{MaxSpans: 1}, render.Options{}).open("#1")
	b.click(".tab", "Sequence")
	b.inSight(".lacking", "leaves out 20 of")
}

// namedTests has a passing test of each name, which calls a function of its own.
func namedTests(t *testing.T, names ...string) *trace.Recording {
	run := scripted.Start(t, 0)
	for i, name := range names {
		run.Test(name, func(test event.Span) string {
			run.Return(run.Call(test, fmt.Sprint("work", i)), trace.Int(int64(i)), 2)
			return ""
		})
	}
	return run.Finish(0)
}

func aSymptomMakesNoFailure(t *testing.T, in *browser) {
	r := namedTests(t, "TestRefund", "TestShipping", "TestLogin")
	for headline, question := range map[string]diagnose.Question{
		"The symptom fits 1 scenario with no recorded failure": {Symptom: "the refund is wrong"},
		"1 scenario marked as bad, with no recorded failure":   {Bad: r.Scenarios[1:2]},
	} {
		b := in.show(t, r, page.Selection{}, render.Options{Question: question})
		assert.Equal(t, []string{headline}, b.texts(".headline h1"))
		b.sees(".card .title", "TestRefund")
		assert.Empty(t, b.texts(".badge.failed, .mark.failed"))
		assert.Equal(t, []string{"TestRefund"}, b.texts(".scenarios .row:has(.mark.noted) .title"))
	}
}

func theDrawerTakesArrowKeys(t *testing.T, in *browser) {
	b := in.showAll(t, namedTests(t, "TestFirst", "TestSecond", "TestThird"))
	const isClosed = `!document.getElementById("side").checkVisibility()`
	b.resize(600, 700)
	b.click("#menu", "")
	b.press(keyDown, keyDown)
	b.sees("#main h1", "TestSecond")
	b.inSight(`.scenarios [aria-selected="true"]`, "TestSecond")
	b.press(keyEnter)
	b.until(isClosed)
	b.press(keyDown)
	b.inSight(chosenRow, "TestSecond")

	b.click("#menu", "")
	b.click("#side input", "")
	b.press("third", keyDown)
	b.sees("#main h1", "TestThird")
	b.inSight(`.scenarios [aria-selected="true"]`, "TestThird")
	b.press(keyEscape)
	b.until(isClosed)
}

func parametrisedTestsDiffer(t *testing.T, in *browser) {
	const long = "test_the_total_of_a_basket_with_vouchers"
	names := []string{
		long + "[EUR]", long + "[USD]", "TestBasket::" + long + "[a.b/c]", "BasketTest." + long + "[2]",
		long + "[customer-with-an-account-1]", long + "[customer-with-an-account-2]",
		"TestBasket/the_total_of_a_basket_with_one_voucher", "TestBasket/the_total_of_a_basket_with_two_vouchers",
	}
	b := in.showAll(t, namedTests(t, names...))
	b.keepPicture("parameters")
	// What can be read of each row: the characters that lie within the box of their part.
	readable := evaluate[[]string](b, `[...document.querySelectorAll(".scenarios .row")].map(row =>
		[...row.querySelectorAll(".title, .parameters")].map(part => [...part.firstChild.data].filter((_, i) => {
			const range = new Range();
			range.setStart(part.firstChild, i);
			range.setEnd(part.firstChild, i + 1);
			return range.getBoundingClientRect().right <= part.getBoundingClientRect().right + 1;
		}).join("")).join(" "))`)
	for i, telling := range []string{"[EUR]", "[USD]", "[a.b/c]", "[2]", "1]", "2]", "one", "two"} {
		assert.Contains(t, readable[i], telling)
	}
}

func onlyCitedSpansAreLinks(t *testing.T, in *browser) {
	run := scripted.Start(t, 0)
	run.Test("TestUpdate", func(test event.Span) string {
		save := run.Call(test, "save #1 `now`")
		run.Return(run.Effect(save, trace.SQL, "UPDATE tickets /* #1 */ SET done = 1 WHERE id = ?", "ticket-9"), trace.Int(0))
		run.Return(save, trace.Text("not-saved"), 2)
		return "got not-saved"
	})
	b := in.showAll(t, run.Finish(1))
	b.sees(".finding p", "#3 UPDATE tickets /* #1 */")
	assert.Equal(t, []string{"#3", "#2"}, b.texts(".finding p a"))
	b.open("#2").click("#inspector .value", "not-saved")
	b.sees(".origin-kind", "was made by #2 save #1 `now`")
	assert.Equal(t, []string{"#2"}, b.texts(".origin-kind a"))
}

func aChainCrossesScenarios(t *testing.T, in *browser) {
	run := scripted.Start(t, 0)
	request := func(name, function, statement string, rows, result trace.Value, binds ...string) {
		served := run.Effect(run.Process.Root(), trace.HTTPIn, name)
		call := run.Call(served, function)
		run.Return(run.Effect(call, trace.SQL, statement, binds...), rows)
		run.Return(call, result, 2)
		run.Return(served, trace.Int(200))
	}
	row := trace.Value{Kind: trace.Record, Items: []trace.Field{{Name: "name", Value: trace.Text("Mangled-Name")}}}
	request("POST /users", "save", "INSERT INTO users (name) VALUES (?)", trace.Int(1), trace.Value{}, "Mangled-Name")
	request("GET /users", "load", "SELECT name FROM users", trace.Value{Kind: trace.List, Items: []trace.Field{{Value: row}}}, row)
	r := run.Finish(0)
	question := diagnose.Question{Bad: r.Scenarios[2:], Symptom: `it shows "Mangled-Name"`}
	b := in.show(t, r, page.Selection{Scenarios: question.Bad}, render.Options{Question: question})
	b.sees(".chain", "INSERT INTO users")
	b.sees(".chain .basis", "stored")
	assert.Empty(t, b.texts(".likely"), "nothing passed to compare with")
	steps := b.texts(".chain > li > .citation > .ref")
	for i, id := range steps {
		if slices.Index(steps, id) == i {
			b.press("n")
			b.sees("#inspector header", id)
			b.sees("#inspector .callout", fmt.Sprintf("Step %d of %d in the cause chain", i+1, len(steps)))
		}
	}
	b.open("#3").sees("#inspector .callout", "in the cause chain of GET /users")
}

func callsSideBySide(t *testing.T, in *browser) {
	run := scripted.Start(t, 0)
	total := func(test event.Span, country string, tax trace.Value, result int64, line int32, callees ...string) {
		order := trace.Value{Kind: trace.Record, Type: "Order", Items: []trace.Field{
			{Name: "items", Value: trace.Int(3)}, {Name: "country", Value: trace.Text(country)}, {Name: "tax", Value: tax},
		}}
		args := func() []trace.Field { return append(scripted.Fields("EUR"), trace.Field{Name: "order", Value: order}) }
		call := test.Call(event.Call{Begin: event.Begin{Time: run.Now()}, Func: run.Func("total"), Args: args})
		for _, callee := range callees {
			run.Return(run.Call(call, callee), trace.Value{}, 2)
		}
		run.Return(call, trace.Int(result), 2, line)
	}
	run.Test("TestAtHome", func(test event.Span) string {
		total(test, "DE", trace.Int(19), 1190, 4, "sum", "addTax", "round")
		return ""
	})
	run.Test("TestAbroad", func(test event.Span) string {
		total(test, "FR", trace.Value{Kind: trace.Unreadable, Text: "in a register"}, 1077, 7, "sum", "round")
		return "got 1077, want 1200"
	})
	r := run.Finish(1)
	// The passing scenario is not among those asked for.
	b := in.show(t, r, page.Selection{Scenarios: r.Scenarios[2:]}, render.Options{})
	b.click(".suspect-head .compare", "Beside a passing call")
	b.sees(".choice[aria-current]", "total")
	b.keepPicture("comparison")
	const failing, passing = ".side:first-child ", ".side:last-child "
	assert.Equal(t, []string{"failedTestAbroad", "passedTestAtHome"}, b.texts(".heads h2"))
	assert.Equal(t, []string{`order.country: "FR"`, "result: 1077", ""}, b.texts(".differs "+failing), "what was not read is no difference")
	assert.Equal(t, []string{`order.country: "DE"`, "result: 1190", "#4 addTax()"}, b.texts(".differs "+passing))
	assert.Equal(t, []string{"7"}, b.texts(failing+".only-here .number"))
	assert.Equal(t, []string{"4"}, b.texts(passing+".only-here .number"))
	assert.InDelta(t, b.topOf(failing+".source"), b.topOf(passing+".source"), 1)
	b.open(evaluate[string](b, "location.hash")).click(passing+".value", "1190")
	b.sees(".origin-kind", "1190 was made by #2 total")
	b.resize(380, 700)
	assert.LessOrEqual(t, evaluate[int](b, `document.querySelector(".comparison").scrollWidth`), 380)

	b = in.showAll(t, namedTests(t, "TestAlone"))
	b.press("b")
	b.sees(".empty", "no passing call")
}
