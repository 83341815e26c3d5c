package e2e

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rootline/rootline/trace"
)

var suiteOutcomes = map[string]trace.Outcome{
	"test_total[1]": trace.Passed, "test_total[2]": trace.Passed, "test_bulk": trace.Failed, "test_crash": trace.Failed, "test_setup": trace.Failed,
	"test_skipped": trace.Skipped, "test_expected": trace.Skipped, "TestPool::test_shared[7]": trace.Passed, "TestPool::test_shared[8]": trace.Passed,
}

func TestPythonPytest(t *testing.T) {
	t.Parallel()
	r := in(t, "python/suite").python().record("--", "pytest")
	assert.Equal(t, suiteOutcomes, r.outcomes(trace.Test))
	assert.Equal(t, map[string]trace.Outcome{"pytest": trace.Passed}, r.outcomes(trace.Program))

	bulk := r.scenario("test_bulk")
	assert.Equal(t, []string{"pytest", "test_prices.py::test_bulk"}, append([]string{bulk.Runner}, bulk.Selector...))
	failure := bulk.Failures[0]
	assert.Equal(t, []string{"Price{cents: -400}", "Price{cents: 1600}"}, []string{failure.Actual.String(), failure.Expected.String()})
	assert.Equal(t, lineOf(t, "python/suite/test_prices.py", "Price(1600)"), failure.Line)
	assert.Nil(t, failure.Error)
	assert.Empty(t, r.named("__repr__"), "the runner's formatting is left out")

	assert.Equal(t, "prices.discount", r.diagnoses()["test_bulk"].Suspects[0].Function)
	assert.Equal(t, "prices.parse", r.diagnoses()["test_crash"].Suspects[0].Function)
	assert.Equal(t, "RuntimeError: no database", r.scenario("test_setup").Failures[0].Error.String())

	roots := r.where(func(s span) bool { return s.Scenario == "test_total[2]" && s.Parent == 0 })
	require.Len(t, roots, 2)
	assert.Equal(t, "cents{parse{Price.__init__} parse{Price.__init__}}", r.outline(roots[0]))
	assert.Equal(t, map[string]string{"cents": "100", "quantity": "2"}, roots[1].Args)
	for _, text := range []string{"7", "8"} {
		parsed := r.where(func(s span) bool { return s.Name == "prices.parse" && s.Args["text"] == `"`+text+`"` })
		assert.Equal(t, "TestPool::test_shared["+text+"]", r.parent(parsed[0]).Scenario)
	}
}

func TestPythonPytestOnSeveralWorkers(t *testing.T) {
	t.Parallel()
	r := in(t, "python/suite").python().record("--", "pytest", "-n", "2")
	assert.Equal(t, suiteOutcomes, r.outcomes(trace.Test))
	assert.NotEqual(t, 1, len(slices.Compact(column(r.named("prices.parse"), func(s span) int { return s.Process }))))
	assert.Len(t, r.diagnoses(), 3)
}

func TestPythonPytestCollectionErrorsAndSubtests(t *testing.T) {
	t.Parallel()
	p := scratch(t, "test_import.py", "def load():\n    {}['settings']\nload()\n",
		"test_sub.py", "def test_each(subtests):\n    for n in 1, 2:\n        with subtests.test():\n            assert n == 1\n").python()
	assert.Equal(t, "test_import.load", p.record("--", "pytest", "test_import.py").diagnoses()["pytest"].Suspects[0].Function)
	assert.Equal(t, "assert 2 == 1", p.record("--", "pytest", "test_sub.py").scenario("test_each").Failures[0].Message)
}

func TestPythonThousandsOfTests(t *testing.T) {
	t.Parallel()
	r := scratch(t, "many.py", `
import unittest
def check(n): return n != 2999
Many = type("Many", (unittest.TestCase,), {f"test_{n}": lambda self, n=n: self.assertTrue(check(n)) for n in range(3000)})
unittest.main()
`).python().record("--", "python", "many.py")
	assert.Len(t, r.outcomes(trace.Test), 3000)
	assert.Contains(t, r.stderr, "FAILED Many.test_2999")
}

func TestPythonUnittest(t *testing.T) {
	t.Parallel()
	p := in(t, "python/suite").python()
	r := p.record("--", "python", "-m", "unittest", "unit")
	assert.Equal(t, map[string]trace.Outcome{
		"Prices.test_one": trace.Passed, "Prices.test_bulk": trace.Failed, "Prices.test_crash": trace.Failed, "Prices.test_each": trace.Failed,
		"Prices.test_skipped": trace.Skipped, "Later.test_async": trace.Passed,
	}, r.outcomes(trace.Test))
	bulk := r.scenario("Prices.test_bulk")
	assert.Equal(t, "Price{cents: -400}", bulk.Failures[0].Actual.String())
	assert.Empty(t, r.named("__repr__"))
	assert.Equal(t, "Later.test_async", r.one("unit.Later.test_async").Scenario)
	assert.Equal(t, "prices.discount", r.diagnoses()["Prices.test_each"].Suspects[0].Function)

	again := p.record(slices.Concat([]string{"--"}, strings.Fields(bulk.Runner), bulk.Selector)...)
	assert.Equal(t, map[string]trace.Outcome{"Prices.test_bulk": trace.Failed}, again.outcomes(trace.Test))

	underPytest := p.record("--", "pytest", "unit.py")
	assert.Len(t, underPytest.outcomes(trace.Test), 6)
	assert.Len(t, underPytest.diagnoses(), 3)
}

func TestPythonDjango(t *testing.T) {
	t.Parallel()
	p := in(t, "python/site").python()
	for _, flags := range [][]string{nil, {"--parallel", "2", "shelf.tests.Shelf", "shelf.tests.Broken"}} {
		command := slices.Concat([]string{"python", "manage.py", "test"}, flags)
		r := p.record(append([]string{"--"}, command...)...)
		assert.Equal(t, p.plain(command...).code, r.code)
		assert.Equal(t, trace.Failed, r.scenario("Broken.test_each").Outcome)
		if flags != nil {
			assert.NotEqual(t, r.Processes[0].ID, r.scenario("Broken.test_each").Process)
			continue
		}
		assert.Equal(t, map[string]trace.Outcome{
			"Shelf.test_lazy": trace.Passed, "Shelf.test_show": trace.Passed, "Shelf.test_ping": trace.Passed,
			"Broken.test_each": trace.Failed, "Live.test_live": trace.Passed,
		}, r.outcomes(trace.Test))
		show := r.one("GET /books/1")
		assert.Equal(t, `200 {title: "Emma"}`, show.Result)
		query := r.children(r.one("views.show"))[0]
		assert.Equal(t, []string{"1", `[{id: 1, title: "Emma", author_id: 1}]`}, []string{query.Args["1"], query.Result})
		assert.Contains(t, r.named("views.describe")[slices.IndexFunc(r.named("views.describe"), func(s span) bool { return s.Scenario == show.Scenario })].Args["book"], `id: 1, title: "Emma", author_id: 1}`)
		for _, ping := range r.named("views.ping") {
			assert.Regexp(t, `^202 {got: "(hello|live)"}`, r.parent(ping).Result)
		}
		live := r.ofKind("http_in", "Live.test_live")
		require.Len(t, live, 1)
		assert.Equal(t, "http_out", r.parent(live[0]).Kind)
	}
}

func TestPythonBesideCoverage(t *testing.T) {
	t.Parallel()
	p := in(t, "python/suite").python().with("COVERAGE_FILE=" + filepath.Join(t.TempDir(), "coverage"))
	command := []string{"pytest", "--cov=prices", "--cov-branch", "--cov-report=term-missing", "-k", "test_total"}
	table := func(out output) string {
		return out.stdout[strings.Index(out.stdout, "Stmts"):strings.Index(out.stdout, "TOTAL")]
	}
	r := p.record(append([]string{"--"}, command...)...)
	assert.Equal(t, table(p.plain(command...)), table(r.output))
	totals := r.named("prices.total")
	assert.Equal(t, []string{"Price{cents: 100}", "Price{cents: 200}"}, column(totals, resultOf))
	oneSlot := p.pythonMinor() < 12
	assert.Equal(t, oneSlot, r.node(totals[0]).Path() == nil)
	assert.Equal(t, oneSlot, strings.Contains(r.stderr, "has Python's trace function, so calls have no paths"), r.stderr)
}

func TestPythonBesideDebuggers(t *testing.T) {
	t.Parallel()
	p := scratch(t, "app.py", double+"def main():\n    n = double(1)\n    breakpoint()\n    print(double(n))\nmain()\n").python()
	run := func(prefix ...string) output {
		cmd := p.command(append(prefix, "sh", "-c", "python app.py")...)
		cmd.Stdin = strings.NewReader("p double(50)\nbreak double\ncontinue\nwhere\nnext\ncontinue\n")
		return finish(t, cmd)
	}
	plain, out := run(), run(rootline, "run", "--out", "run.rootline", "--")
	require.Contains(t, plain.stdout, "100\n")
	// In 3.13 any tool that uses sys.monitoring makes breakpoint() stop on the next line.
	if p.pythonMinor() == 13 {
		_, plain.stdout, _ = strings.Cut(plain.stdout, "(Pdb)")
		_, out.stdout, _ = strings.Cut(out.stdout, "(Pdb)")
	}
	assert.Equal(t, plain.stdout, out.stdout)
	assert.Equal(t, []string{"2", "4"}, column(p.open(filepath.Join(p.folder, "run.rootline"), out).named(".double"), resultOf))

	require.NoError(t, os.WriteFile(filepath.Join(p.folder, "app.py"), []byte(double+"import debugpy\ndebugpy.listen(0)\ndebugpy.breakpoint()\nprint(double(3))\n"), 0o644))
	r := p.record("--", "python", "app.py")
	assert.Equal(t, "6\n", r.stdout, r.stderr)
	assert.Equal(t, "6", r.one("__main__.double").Result)
}

func TestPythonTakesTheTraceSlotBackWhenItIsFree(t *testing.T) {
	t.Parallel()
	r := scratch(t, "app.py", "import sys\n"+double+"sys.settrace(lambda *_: None)\ndouble(1)\nsys.settrace(None)\ndouble(2)\n").python().record("--", "python", "app.py")
	assert.Len(t, r.node(r.named(".double")[1]).Path(), 2)
}

func TestPythonDoctests(t *testing.T) {
	t.Parallel()
	const module = "def double(n):\n    '''\n    >>> double(2)\n    4\n    '''\n    return n + 1\n"
	r := scratch(t, "maths.py", module).python().record("--", "pytest", "--doctest-modules")
	assert.Contains(t, r.stderr, "FAILED maths.double: double(2): got 3, want 4\n")
	assert.Contains(t, firstSuspect(r.stderr), "maths.double ")
}

func TestPythonUnderTox(t *testing.T) {
	t.Parallel()
	for name, settings := range map[string]string{
		"tox.ini":        "[testenv]\nskip_install = true\ncommands = python app.py\n",
		"pyproject.toml": "[tool.tox.env_run_base]\nskip_install = true\ncommands = [['python', 'app.py']]\n",
	} {
		r := scratch(t, name, settings, "app.py", double+"double(1)\n").python().record("--", "tox")
		assert.Equal(t, "2", r.one("__main__.double").Result, name)
	}
}
