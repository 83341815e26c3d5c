package e2e

import (
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rootline/rootline/internal/testenv"
	"github.com/rootline/rootline/trace"
)

var otherRunners = sync.OnceValues(func() (string, error) {
	return environment(interpreter(), "../testdata/python/outcomes/requirements.txt")
})

// withOtherRunners has pytest 8 load only the plug-ins that a command names.
func withOtherRunners(t *testing.T) place {
	folder, err := otherRunners()
	testenv.Need(t, err)
	return in(t, "python/outcomes", "PYTEST_DISABLE_PLUGIN_AUTOLOAD=1").pythonIn(folder)
}

// attempts returns the outcomes of each test's runs, in their order.
func (r *recorded) attempts() map[string]string {
	all := map[string]string{}
	for _, s := range r.Scenarios {
		if s.Kind == trace.Test {
			all[s.Name] = strings.TrimSpace(all[s.Name] + " " + string(s.Outcome))
		}
	}
	return all
}

// endsAsNamed checks that so many tests ran, each with the outcome in its name, and with a reason only if it failed.
func (r *recorded) endsAsNamed(tests int) {
	r.t.Helper()
	assert.Len(r.t, r.attempts(), tests, r.stderr)
	for name, outcome := range r.attempts() {
		assert.Equal(r.t, regexp.MustCompile(`test_([a-z]+)`).FindStringSubmatch(name)[1], outcome, name)
		assert.Equal(r.t, outcome == "failed", len(r.scenario(name).Failures) > 0, name)
	}
}

func TestOutcomesUnderUnittestRunners(t *testing.T) {
	t.Parallel()
	p := withOtherRunners(t)
	for _, runner := range [][]string{{"unittest"}, {"xmlrunner", "-o", t.TempDir()}, {"nose2"}, {"testtools.run"}} {
		r := p.record(slices.Concat([]string{"--", "python", "-m"}, runner, []string{"cases"})...)
		r.endsAsNamed(9)
		assert.Equal(t, "6", r.scenario("Cases.test_failed_check").Failures[0].Actual.String(), runner)
	}
	p.record("--", "python", "-m", "testtools.run", "with_testtools").endsAsNamed(5)

	r := p.record("--", "python", "by_hand.py")
	r.endsAsNamed(10)
	assert.Equal(t, "OSError: no shelf", r.scenario("by_hand.py").Failures[0].Message)
}

func TestOutcomesUnderEachPytest(t *testing.T) {
	t.Parallel()
	withOtherRunners(t).record("--", "pytest", "cases.py").endsAsNamed(9)
	withOtherRunners(t).record("--", "pytest", "-p", "pytest_subtests.plugin", "cases.py", "marked.py").endsAsNamed(15)
	newest := in(t, "python/outcomes").python()
	newest.record("--", "pytest", "-n", "1", "cases.py", "marked.py").endsAsNamed(15)

	r := newest.record("--", "pytest", "--setup-only", "marked.py::test_skipped_by_xfail")
	assert.Equal(t, map[string]string{"test_skipped_by_xfail": "unknown"}, r.attempts(), "it never ran")
	assert.Contains(t, r.stderr, "No failure was seen, but not every result was: 1 test with an unknown outcome.")
}

func TestOutcomesOfErrorsAroundADjangoTest(t *testing.T) {
	t.Parallel()
	scratch(t, "app.py", `
import unittest
from django.conf import settings
from django.test import SimpleTestCase
settings.configure()
class Late(SimpleTestCase):
    def _post_teardown(self): raise OSError("a constraint")
    def test_failed_after(self): pass
class Early(SimpleTestCase):
    @classmethod
    def _pre_setup(cls): raise OSError("a fixture")
    def test_failed_before(self): pass
class Fine(SimpleTestCase):
    def test_passed(self): pass
unittest.main()
`).python().record("--", "python", "app.py").endsAsNamed(3)
}

func TestOutcomesOfPythonRetries(t *testing.T) {
	t.Parallel()
	p := withOtherRunners(t)
	for _, plugin := range []string{"pytest_rerunfailures", "flaky.flaky_pytest_plugin", "pytest_retry.retry_plugin"} {
		r := p.record("--", "pytest", "-p", plugin, "retried.py")
		assert.Equal(t, map[string]string{
			"test_slow": "flaky passed", "test_broken": "failed failed", "test_twice[same0]": "failed", "test_twice[same1]": "passed",
		}, r.attempts(), plugin)
		assert.Regexp(t, `(?s)^\nFAILED test_broken .*\nFLAKY test_slow failed and then passed on its retry`, r.stderr)
		assert.Contains(t, firstSuspect(r.stderr), "stock.half", "a test is test code, whatever its file is called")
		assert.Equal(t, []string{`"empty"`, `"full"`}, column(r.where(func(s span) bool {
			return s.Scenario == "test_slow" && s.Name == "stock.level"
		}), resultOf))
		for _, attempt := range r.Scenarios[1:3] {
			tree, err := r.Tree(attempt.ID)
			require.NoError(t, err)
			assert.Equal(t, 2, tree.Len(), "each attempt has its own calls under %s", plugin)
		}
	}

	r := p.record("--", "pytest", "-p", "pytest_rerunfailures", "retried.py::test_slow")
	assert.Zero(t, r.code)
	assert.Regexp(t, `^\nFLAKY test_slow failed and then passed on its retry.\nThe failed attempt \(\S*retried.py:7\): .*'empty'`, r.stderr)
	assert.Equal(t, "stock.level", r.diagnoses()["test_slow"].Suspects[0].Function)
	var document struct{ Diagnoses []struct{ Flaky bool } }
	require.NoError(t, json.Unmarshal([]byte(r.must(rootline, "diagnose", r.path, "--json")), &document))
	assert.True(t, document.Diagnoses[0].Flaky)

	r = p.record("--", "pytest", "--keep-duplicates", "-k", "slow", "retried.py", "retried.py")
	assert.Equal(t, "failed passed", r.attempts()["test_slow"], "a test that is run twice is not retried")
}

func TestOutcomesOfJVMRetries(t *testing.T) {
	t.Parallel()
	p := scratch(t).java(8).with("STOCK=" + t.TempDir())
	require.NoError(t, os.CopyFS(p.folder, os.DirFS("../testdata/retries")))
	r := p.record(append([]string{"--"}, maven("dependency:copy-dependencies", "test")...)...)
	assert.Equal(t, map[string]string{
		"JupiterTest.slow": "flaky passed", "JupiterTest.broken": "failed failed", "VintageTest.slow": "flaky passed",
		"NgTest.slow": "flaky passed", "NgTest.broken": "failed failed", "NgTest.rows[#1]": "failed", "NgTest.rows[#2]": "passed",
		"NgTest.dependent": "skipped", "NgTest.assumes": "skipped", "NgTest.expects": "passed",
	}, r.attempts(), r.stdout)
	assert.Equal(t, "stock.Stock.level", r.diagnoses()["NgTest.broken"].Suspects[0].Function)

	r = p.with("STOCK="+t.TempDir()).record("--", "java", "-cp", "target/test-classes:"+zooPath,
		"org.junit.runner.JUnitCore", "stock.VintageTest", "stock.VintageTest")
	assert.Equal(t, "failed passed", r.attempts()["VintageTest.slow"], "a test that is run twice is not retried")
}

func TestOutcomesOfGradleRetries(t *testing.T) {
	testenv.Slow(t, "it starts Gradle several times")
	t.Parallel()
	p := scratch(t).java(17).with("STOCK=" + t.TempDir())
	folder, err := environment("gradle")
	testenv.Need(t, err)
	require.NoError(t, os.CopyFS(p.folder, os.DirFS("../testdata/retries")))
	r := p.record("--", filepath.Join(folder, "bin/gradle"), "--no-daemon", "--configuration-cache", "test")
	assert.Equal(t, map[string]string{"JupiterTest.slow": "flaky passed", "JupiterTest.broken": "failed failed"}, r.attempts(), r.stderr)
}

func TestOutcomesOfGoRetries(t *testing.T) {
	t.Parallel()
	tools := t.TempDir()
	testenv.Need(t, scratch(t).with("GOBIN="+tools).command("go", "install", "gotest.tools/gotestsum@v1.13.0").Run())
	p := scratch(t, "go.mod", "module example.com/stock\n\ngo 1.23\n", "stock_test.go", `package stock

import ("os"; "testing")

func isFull(item string) bool { return os.Mkdir(os.Getenv("STOCK")+"/"+item, 0o700) != nil }

func TestSlow(t *testing.T) { t.Run("tea", func(t *testing.T) { if !isFull("tea") { t.Error("empty") } }) }

func TestMixed(t *testing.T) {
	t.Run("jam", func(t *testing.T) { if !isFull("jam") { t.Error("empty") } })
	t.Run("oil", func(t *testing.T) { t.Error("broken") })
}
`).with("PATH=" + tools + ":" + os.Getenv("PATH"))
	for _, transport := range []string{"spool", "auto"} {
		r := p.with("STOCK="+t.TempDir()).record("--transport", transport, "--", "gotestsum", "--rerun-fails=1")
		assert.Equal(t, map[string]string{
			"TestSlow": "flaky passed", "TestSlow/tea": "flaky passed",
			"TestMixed": "failed passed failed", "TestMixed/jam": "flaky passed", "TestMixed/oil": "failed failed",
		}, r.attempts(), r.stdout)
	}
	r := p.with("STOCK="+t.TempDir()).record("--", "sh", "-c", "go test -run Slow -count=2; go test -run Slow")
	assert.Equal(t, "failed passed passed", r.attempts()["TestSlow"], "a test that is run again is not retried")
}

func TestOutcomesOfAProcessThatDiesAfterItsMainModule(t *testing.T) {
	t.Parallel()
	p := scratch(t, "thread.py", "import os, threading\nthreading.Timer(0.05, os.kill, (os.getpid(), 9)).start()\n",
		"last.py", "import os\nclass Last:\n    def __del__(self, kill=os.kill, pid=os.getpid()): kill(pid, 9)\nlast = Last()\n").python()
	assert.Equal(t, trace.Unfinished, p.record("--", "sh", "-c", "python thread.py; true").scenario("thread.py").Outcome)
	assert.Equal(t, "exit status 137", p.record("--", "python", "last.py").scenario("last.py").Failures[0].Message)
}
