package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rootline/rootline/diagnose"
	"github.com/rootline/rootline/internal/testenv"
	"github.com/rootline/rootline/trace"
)

// viewed opens the page that `rootline view` writes.
func (r *recorded) viewed(flags ...string) *tab {
	r.t.Helper()
	path := filepath.Join(r.t.TempDir(), "a page.html")
	require.Equal(r.t, path+"\n", r.must(slices.Concat([]string{rootline, "view", r.path, "--out", path, "--no-open"}, flags)...))
	return startBrowser(r.t).newTab(r.t, path).open("")
}

// agrees checks that the overview has the terminal's diagnosis, and that each step leads to its span.
func (b *tab) agrees(r *recorded, flags ...string) {
	b.t.Helper()
	var document struct {
		Diagnoses []struct {
			Scenario string
			Suspects []struct{ Evidence []string }
			Chain    []struct {
				Span        int
				Text, Basis string
			}
		}
	}
	require.NoError(b.t, json.Unmarshal([]byte(r.must(slices.Concat([]string{rootline, "diagnose", r.path, "--json"}, flags)...)), &document))
	d := document.Diagnoses[0]
	require.Equal(b.t, d.Scenario, b.texts(".card .title")[0])
	assert.Equal(b.t, d.Suspects[0].Evidence, b.texts(".card:first-of-type .evidence li"))
	report := r.must(slices.Concat([]string{rootline, "diagnose", r.path, "--max-chars", "0"}, flags)...)
	assert.Equal(b.t, strings.Contains(report, "(likely)"), len(b.texts(".likely")) > 0)
	assert.Equal(b.t, strings.Contains(report, "\n  The trail of "), strings.Contains(fmt.Sprint(b.texts(".trail-end")), "The trail of "))
	for _, end := range b.texts(".card:first-of-type .trail-end") {
		assert.Contains(b.t, report, end)
	}
	require.NotEmpty(b.t, d.Chain)
	require.Len(b.t, b.texts(".card:first-of-type .chain > li"), len(d.Chain))
	for i, step := range d.Chain {
		item := fmt.Sprintf(".chain > li:nth-child(%d)", i+1)
		remarks := strings.ReplaceAll(strings.Join(append([]string{""}, b.texts(item+" .remark")...), ": "), "→", "->")
		assert.True(b.t, strings.HasSuffix(step.Text, remarks), "%s\n%s", step.Text, remarks)
		assert.Equal(b.t, step.Basis, strings.Join(b.texts(item+" .basis"), ""))
		b.click(item+" .ref", fmt.Sprint("#", step.Span))
		b.hasChosen(step.Span)
		b.sees("#inspector .callout", fmt.Sprintf("Step %d of %d", i+1, len(d.Chain)))
		b.back()
		b.sees(".card", d.Scenario)
	}
}

// tellsAsWhy clicks on a value in the details, and checks its origin against the terminal's.
func (b *tab) tellsAsWhy(r *recorded, scenario, value string) {
	b.t.Helper()
	b.click("#inspector .value", value)
	b.sees(".origin-kind", value)
	assert.Contains(b.t, r.must(rootline, "why", r.path, "--scenario", scenario, value), "\n"+b.texts(".origin-kind")[0]+"\n")
}

// messages returns each row of the sequence diagram that has a text, as the lanes that it leads from and to.
func (b *tab) messages(text string) []string {
	return evaluate[[]string](b, `[...document.querySelectorAll(".sequence .row")].filter(e => e.textContent.includes(%s)).map(e => e.ariaDescription)`, text)
}

// checkOrigins sets the origins that a page is given against those of `why`, for each value of a recording.
func checkOrigins(r *recorded) {
	trees := map[trace.ScenarioID]*trace.Tree{}
	for _, s := range r.Scenarios {
		tree, err := r.Tree(s.ID)
		require.NoError(r.t, err)
		trees[s.ID] = tree
	}
	origins, engine, told := diagnose.NewOrigins(r.Recording, trees), diagnose.New(r.Recording), 0
	gist := func(p *diagnose.Provenance) string {
		return fmt.Sprint(p.Origin.OriginKind, p.Origin.Span.ID(), p.Origin.Path, p.Origin.MakerLine, len(p.CandidateInputs), len(p.Later), len(p.Again), p.Common, p.Failure)
	}
	for _, s := range r.Scenarios {
		seen := map[string]bool{}
		for n := range trees[s.ID].All() {
			for f := range (trace.Value{Items: append(slices.Clone(n.Args()), trace.Field{Value: n.Result()})}).All() {
				if typed := f.Value.String(); f.Value.Text != "" && f.Value.Kind != trace.Unreadable && !seen[typed] {
					want, err := engine.Why([]*trace.Scenario{s}, typed)
					require.NoError(r.t, err)
					got := origins.Why(s, typed)
					if seen[typed] = true; assert.Equal(r.t, want.Scenario != nil, got != nil, typed) && got != nil {
						assert.Equal(r.t, gist(want), gist(got), "%s in %s", typed, s.Name)
						told++
					}
				}
			}
		}
	}
	assert.Greater(r.t, told, 20)
}

func TestPageOfThePaymentsDemo(t *testing.T) {
	r := in(t, "payments").by(woven).record("--transport", "spool", "--", "go", "test", "./...")
	checkOrigins(r)
	const failed = "TestRetryChargesOnce"
	chain := r.diagnoses()[failed].Chain
	keys := r.where(func(s span) bool { return s.Scenario == failed && strings.HasSuffix(s.Name, ".chargeKey") })
	key := keys[len(keys)-1]
	b := r.viewed()
	b.inSight(".message", "got 2 charges, want 1")
	assert.Equal(t, failed, b.texts(".scenarios .title")[0])
	b.agrees(r)
	b.keepPicture("overview")
	b.press("d")
	b.keepPicture("diagnosis")
	b.sees(".span-line", "UPDATE orders (attempts=2) where id=42")
	b.click(".ranked .line.ran", "key := chargeKey(order, attempt)")
	b.keepPicture("suspects")
	assert.Equal(t, []string{"likely"}, b.texts(".ranked > li:first-child .likely"))
	assert.Len(t, b.texts(".likely"), 1)
	b.press("b")
	b.sees(".comparison .differs", "attempt: 2")
	b.keepPicture("payments-comparison")
	b.press("o")

	b.click(".card .suspect-head a", "payments.chargeKey")
	b.hasChosen(key.ID)
	b.inSight("#inspector .line.ran.marked", `return fmt.Sprintf("%d-%d", order.ID, attempt)`)
	assert.Equal(t, []string{"10", "11"}, b.texts("#inspector .line.ran .number"))
	b.sees("#inspector .line:not(.ran)", "strconv.FormatInt")
	assert.Empty(t, evaluate[[]string](b, `[...document.querySelectorAll(".tree .request")]
		.filter(e => e.offsetHeight > 1.5 * e.parentNode.offsetHeight).map(e => e.textContent)`), "a row is one line")
	if path := os.Getenv("ROOTLINE_TEST_SCREENSHOT"); path != "" {
		b.resize(1440, 660)
		b.open(fmt.Sprint("#", key.ID))
		b.photograph(path)
	}
	b.tellsAsWhy(r, failed, `"42-2"`)
	b.sees(".candidate-input", "42, order.ID")
	b.sees(".stops .remark", "sends it as body.key")
	b.sees(".tree .value.traced", `"42-2"`)

	t.Log("A link leads back to the same place.")
	b.open(evaluate[string](b, "location.hash")).sees(".origin-kind", `"42-2" was made by`)
	passing := r.where(func(s span) bool { return s.Scenario == "TestPay" && strings.HasPrefix(s.Name, "SELECT card") })[0]
	b.open(fmt.Sprint("#", passing.ID)).hasChosen(passing.ID)
	assert.Equal(t, []string{"card", "amount", "attempts"}, b.texts(".sql-rows th"))
	assert.Equal(t, []string{`"visa"`, "1999", "0"}, b.texts(".sql-rows td"))
	b.open("#99999").sees(".lacking", "#99999 is not in this page")
	b.open("#view=nothing&scenario=x&value=7-").sees(".card", failed)

	t.Log("The keyboard alone.")
	b.press("n")
	b.hasChosen(chain[0].Span)
	b.press("n")
	b.hasChosen(chain[1].Span)
	b.press("p")
	b.hasChosen(chain[0].Span)
	b.open(fmt.Sprint("#", key.ID)).press(keyLeft)
	b.hasChosen(key.Parent)
	b.press(keyLeft)
	b.sees(chosenRow+`[aria-expanded="false"] .pill`, "+")
	assert.NotContains(t, b.texts(".tree .id"), fmt.Sprint("#", key.ID))
	b.press(keyRight, keyRight)
	b.hasChosen(r.children(r.parent(key))[0].ID)
	b.open(fmt.Sprint("#", key.ID)).press(keyEnter)
	for tabs := 0; evaluate[string](b, "document.activeElement.textContent") != "1999"; tabs++ {
		require.Less(t, tabs, 20)
		b.press(keyTab)
	}
	b.press(keyEnter)
	b.sees(".origin-kind", "1999 came from the test")
	b.press(keyEscape, keyEscape)
	b.until(`document.getElementById("inspector").hidden`)
	b.press("]")
	b.sees("#main h1", "TestPay")
	b.press("?")
	b.inSight("#keys dd", "Unfold")
	b.press(keyEscape)
	b.until(`!document.getElementById("keys").open`)

	t.Log("Search.")
	b.press("/", "insert  INTO charges")
	inserts := r.where(func(s span) bool { return strings.HasPrefix(s.Name, "INSERT INTO charges") })
	b.sees("#main h1", fmt.Sprintf("%d spans in", len(inserts)))
	b.press(keyEscape, "/", "42-2")
	b.sees("#main h1", "spans in "+failed)
	b.sees(".found .match", `body.key = "42-2"`)
	b.press(keyEnter)
	b.hasChosen(key.ID)
	b.press("/", "(nowhere[")
	b.sees("#main h1", "No span")

	t.Log("The sequence diagram.")
	b.resize(1280, 1200)
	b.press(keyEscape, "s")
	b.sees(".lane-database", "database")
	lanes := b.texts(".lane b")
	require.Len(t, lanes, 4)
	assert.Equal(t, []string{"from test to " + lanes[1]}, b.messages("/retry"))
	assert.Equal(t, slices.Repeat([]string{"from " + lanes[1] + " to " + lanes[2]}, 2), b.messages("/charges"))
	assert.Equal(t, slices.Repeat([]string{"from " + lanes[1] + " to database"}, 2), b.messages("INSERT INTO charges"))
	b.click(".sequence .in-chain .effect", "INSERT INTO charges")
	b.sees("#inspector .callout", "in the cause chain")
	b.sees("#inspector .citation", "AddCharge")

	t.Log("Light, dark and narrow.")
	isDark := `parseInt(getComputedStyle(document.body).backgroundColor.slice(4)) < 128`
	b.prefer("light")
	assert.False(t, evaluate[bool](b, isDark))
	b.prefer("dark")
	assert.True(t, evaluate[bool](b, isDark))
	b.press("t")
	assert.False(t, evaluate[bool](b, isDark))
	b.resize(380, 700)
	for _, keys := range []string{"o", "d", "n", "s"} {
		b.press(keys)
		assert.Empty(t, evaluate[[]string](b, `[...document.querySelectorAll("body, #bar, #main, .report, #inspector")].filter(e => e.scrollWidth > 380).map(e => e.localName)`), keys)
	}
	b.click("#menu", "")
	b.click(".scenarios .title", "TestDeclinedCard")
	b.inSight("#main h1", "TestDeclinedCard")
}

func TestPageOfTheBookshop(t *testing.T) {
	r := in(t, "bookshop").python().record("--transport", "spool", "--zoom", "shop.order", "--", "pytest")
	checkOrigins(r)
	b := r.viewed()
	b.agrees(r)
	b.click(".card .suspect-head .name", "")
	b.inSight("#inspector .line.ran.marked", `return isbn.replace("-", "", 1)`)
	b.sees("#inspector .line:not(.ran)", "return isbn")
	b.tellsAsWhy(r, "test_isbn_as_printed", `"9780-14-143958-7"`)
	b.click(".tree .name", "shop.order")
	b.sees(".steps .local", `isbn = "9780-14-143958-7"`)

	b.click(".scenarios .title", "test_order")
	b.click(".tree .effect", "SELECT title")
	assert.Equal(t, []string{`"Emma"`, "899"}, b.texts(".sql-rows td"))
	b.click(".tree .effect", "POST /orders")
	b.tellsAsWhy(r, "test_order", "1798")
	b.sees("#inspector h3", "It equals 899 × 2")

	query := r.ofKind("sql", "test_unknown_book")[0]
	b = r.viewed("--focus", strconv.Itoa(query.ID), "--max-spans", "1")
	b.inSight(chosenRow, "SELECT title")
	b.press("o")
	b.sees(".notes", fmt.Sprintf("of %d spans", len(r.spans)))
	b.agrees(r)
}

func TestPageOfTheCinema(t *testing.T) {
	testenv.Slow(t, "it runs Maven")
	r := cinema(t).record("--transport", "spool", "--", "java", "-XX:TieredStopAtLevel=1", "-jar", "app/target/app.jar", "--cinema.once=true")
	checkOrigins(r)
	book := r.one("BookingService.book")
	b := r.viewed()
	b.sees(".headline h1", strings.SplitN(r.must(rootline, "diagnose", r.path), "\n", 2)[0])
	b.press("/", "BookingService.book", keyEnter)
	b.hasChosen(book.ID)
	b.sees(chosenRow, "@Transactional BookingService.book(")
	b.sees("#inspector .line.ran", "charge(")
	b.tellsAsWhy(r, book.Scenario, `"paid-25.00"`)
	assert.NotContains(t, strings.Join(b.texts("body"), ""), "canary")
	b.press("s")
	b.click(".sequence .query .effect", "amount")
	assert.Equal(t, []string{"AMOUNT", "12.50"}, b.texts(".sql-rows th, .sql-rows td"))
	b.sees(".sequence .inward", "/gateway/charges")

	r.viewed("--bad", book.Scenario).agrees(r, "--bad", book.Scenario)
}

func TestViewWritesAPrivateFileAndOpensIt(t *testing.T) {
	p := scratch(t, "app.py", "def half(n):\n    return n // 2\nhalf(4)\n", "notes.html", "<p>mine</p>",
		"browser", "#!/bin/sh\necho \"$1\" >opened\n").python().with("DISPLAY=", "WAYLAND_DISPLAY=", "BROWSER=")
	p.must(rootline, "run", "--transport", "spool", "--", "python", "app.py")
	out := p.run(rootline, "view")
	path := strings.TrimSpace(out.stdout)
	assert.Equal(t, output{stdout: path + "\n"}, out)
	recording := strings.TrimSuffix(path, ".html") + ".rootline"
	assert.FileExists(t, recording)
	info, err := os.Stat(path)
	require.NoError(t, err)
	assert.Equal(t, os.FileMode(0o600), info.Mode())

	p.must("mkfifo", "opened")
	assert.Equal(t, out, p.with("BROWSER=./browser").run(rootline, "view", recording))
	assert.Equal(t, path+"\n", p.must("timeout", "120", "cat", "opened"))
	assert.Equal(t, out, p.with("BROWSER=./missing").run(rootline, "view", "--no-open", "--out", path))
	out = p.with("BROWSER=./missing").run(rootline, "view")
	assert.Zero(t, out.code)
	assert.Contains(t, out.stderr, "no browser opened")

	for message, flags := range map[string][]string{
		"notes.html is in the way": {"--out", "notes.html"},
		".rootline is in the way":  {"--out", recording},
		"choose a path with --out": {"--out", "no/such/page.html"},
		"--out takes a file":       {"--out", "-"},
		"there is no span #999":    {"--focus", "#999"},
		"takes a span's ID":        {"--focus", "half"},
		"must be from 1 to":        {"--max-spans", "0"},
		"no scenario matches":      {"--bad", "nothing"},
		"there is no rule":         {"--mute", "nothing"},
	} {
		out := p.run(append([]string{rootline, "view"}, flags...)...)
		assert.Equal(t, 2, out.code, flags)
		assert.Contains(t, out.stderr, message)
	}
	assert.Equal(t, "<p>mine</p>", p.must("cat", "notes.html"))
	assert.True(t, trace.IsRecording(recording))
	assert.Len(t, strings.Fields(p.must("ls", "-A", ".rootline")), 3, "the recording, its page and .gitignore, and no draft")
}

func TestPageShowsWhatExperimentsFound(t *testing.T) {
	r := scratch(t, "shop.py", shippingFee, "test_shop.py", shippingFeeTests).python().confirm("--transport", "spool", "--", "python", "-m", "unittest")
	b := r.viewed()
	b.sees(".evidence li", "this test passes")
	b.sees(".change.removed", "return total > 50")
	b.sees(".change.added", "return total >= 50")
	b.sees(".statement", "It need not be the fix")
	for _, sentence := range b.texts(".statement, .evidence li") {
		assert.Contains(t, r.stderr, sentence)
	}
}
