package e2e

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rootline/rootline/internal/testenv"
	"github.com/rootline/rootline/trace"
)

var totals = regexp.MustCompile(`(?m)Tests run: \d+, Failures: \d+, Errors: \d+, Skipped: \d+$`)

func withOutcome(r *recorded, outcome trace.Outcome) (names []string) {
	for name, got := range r.outcomes(trace.Test) {
		if got == outcome {
			names = append(names, name)
		}
	}
	return names
}

func TestJVMMavenTests(t *testing.T) {
	p := javaZoo(t)
	plain, r := p.plain(maven("test")...), p.record(append([]string{"--"}, maven("test")...)...)
	assert.Equal(t, plain.code, r.code)
	assert.Equal(t, "Tests run: 34, Failures: 6, Errors: 2, Skipped: 6", totals.FindString(plain.stdout))
	assert.Equal(t, totals.FindString(plain.stdout), totals.FindString(r.stdout))
	require.Len(t, r.Processes, 1, "Maven itself is not recorded")
	assert.NotContains(t, r.stderr, "Note:")

	assert.ElementsMatch(t, []string{
		"JupiterTest.discountsLargeOrders", "JupiterTest.failsOnObjects", "JupiterTest.failsInAssertJ", "JupiterTest.throwsFromMainCode",
		"JupiterTest.totals[3]", "VintageTest.failsOnLongs", "VintageTest.failsOnStrings",
	}, withOutcome(r, trace.Failed))
	assert.ElementsMatch(t, []string{
		"JupiterTest.disabled", "JupiterTest.assumes", "VintageTest.ignored", "VintageTest.assumes", "DisabledTest.first", "DisabledTest.second",
	}, withOutcome(r, trace.Skipped))
	assert.Len(t, withOutcome(r, trace.Passed), 20)
	assert.Subset(t, withOutcome(r, trace.Passed), []string{"ArgLineTest.keepsOwnArgLine", "MockTest.spiesOnClass", "JupiterTest$WithOneItem.hasOne"})
	for name, want := range map[string][2]string{
		"JupiterTest.discountsLargeOrders": {"220", "180"}, "JupiterTest.failsInAssertJ": {"1", "2"}, "VintageTest.failsOnLongs": {"1", "2"},
		"JupiterTest.failsOnObjects": {`Item{name: "tea", price: 3}`, `Item{name: "tea", price: 4}`}, "VintageTest.failsOnStrings": {`"EUR"`, `"USD"`},
	} {
		failure := r.scenario(name).Failures[0]
		assert.Equal(t, want, [2]string{failure.Actual.String(), failure.Expected.String()}, name)
	}
	assert.Equal(t, []string{"zoo.JupiterTest#passes"}, r.scenario("JupiterTest.passes").Selector)
	assert.Empty(t, r.named("Item.toString"), "the wording of a failure is left out")
	for _, test := range []string{"JupiterTest.finishesInTime", "VintageTest.finishesInTime"} {
		assert.Contains(t, column(r.ofKind("call", test), nameOf), "zoo.Cart.total", "its thread belongs to it")
	}
	assert.Empty(t, r.ofKind("sql", ""), "a mock is no database")
	for _, f := range r.Functions() {
		assert.Regexp(t, `^zoo\.`, f.Name)
		assert.NotContains(t, f.Name, "Mockito")
	}

	diagnoses := r.diagnoses()
	first := diagnoses["JupiterTest.discountsLargeOrders"].Suspects[:2]
	assert.ElementsMatch(t, []string{"zoo.Cart.total", "zoo.Cart.discount"}, []string{first[0].Function, first[1].Function})
	assert.Equal(t, "zoo.Cart.first", diagnoses["JupiterTest.throwsFromMainCode"].Suspects[0].Function)
	assert.Equal(t, "zoo.Item.<init>", diagnoses[r.Processes[0].Program].Suspects[0].Function, "a class's set-up has failed")
}

func TestJVMTestsWithinMavensOwnJVM(t *testing.T) {
	r := javaZoo(t).record(append([]string{"--"}, maven("test", "-DforkCount=0", "-Dtest=VintageTest")...)...)
	assert.Len(t, r.outcomes(trace.Test), 7)
	assert.ElementsMatch(t, []string{"VintageTest.failsOnLongs", "VintageTest.failsOnStrings"}, withOutcome(r, trace.Failed))
	assert.Contains(t, column(r.ofKind("call", "VintageTest.finishesInTime"), nameOf), "zoo.Cart.total")
	assert.Empty(t, r.ofKind("log", ""))
}

func TestJVMJUnit4WithNoPlatform(t *testing.T) {
	t.Parallel()
	r := javaZoo(t).record("--", "java", "-cp", "target/test-classes:"+zooPath, "org.junit.runner.JUnitCore", "zoo.VintageTest")
	assert.ElementsMatch(t, []string{"VintageTest.failsOnLongs", "VintageTest.failsOnStrings"}, withOutcome(r, trace.Failed))
	assert.ElementsMatch(t, []string{"VintageTest.ignored", "VintageTest.assumes"}, withOutcome(r, trace.Skipped))
	assert.Len(t, withOutcome(r, trace.Passed), 3)
	assert.Equal(t, "1", r.scenario("VintageTest.failsOnLongs").Failures[0].Actual.String())
}

func TestJVMBesideJaCoCoAndMockitoInEitherOrder(t *testing.T) {
	testenv.Slow(t, "it runs Maven three times")
	p := cinema(t)
	command := maven("test", "-Pjacoco", "-pl", "core", "-Djacoco.append=false")
	coverage := func() string {
		path := filepath.Join(p.folder, "core/target/site/jacoco/jacoco.csv")
		text, err := os.ReadFile(path)
		require.NoError(t, err)
		require.NoError(t, os.Remove(path))
		return string(text)
	}
	p.ok(command...)
	want := coverage()
	require.Regexp(t, `BookingService,\d+,[1-9]`, want)

	// The JVM loads the agents of JAVA_TOOL_OPTIONS before those of its command line, and those of _JAVA_OPTIONS after.
	for _, prefix := range []string{"", `export _JAVA_OPTIONS=$JAVA_TOOL_OPTIONS; unset JAVA_TOOL_OPTIONS;`} {
		r := p.record(append([]string{"--", "sh", "-c", prefix + `exec "$@"`, "sh"}, command...)...)
		require.Zero(t, r.code, r.stdout)
		assert.Equal(t, want, coverage())
		assert.Len(t, withOutcome(r, trace.Passed), 2)
		assert.Contains(t, r.named("BookingService.book")[0].Args["request"], `BookingRequest{customer: "Ada"`)
		assert.Len(t, r.named("BookingService.book"), 2)
		assert.NotContains(t, r.must(rootline, "export", r.path, "--format", "jsonl"), "jacoco")
	}
}

func TestJVMAWarmGradleDaemonWithCachedResults(t *testing.T) {
	testenv.Slow(t, "it starts Gradle several times")
	t.Parallel()
	p := scratch(t).java(17)
	folder, err := environment("gradle")
	testenv.Need(t, err)
	require.NoError(t, os.CopyFS(p.folder, os.DirFS("../testdata/gradle")))
	// A registry of its own keeps the daemon apart from the user's.
	gradle := []string{filepath.Join(folder, "bin/gradle"), "-Dorg.gradle.daemon.registry.base=" + t.TempDir(), "--console=plain"}
	t.Cleanup(func() { p.plain(append(gradle, "--stop")...) })
	record := func(tasks ...string) *recorded {
		r := p.record(append(append([]string{"--"}, gradle...), tasks...)...)
		require.Zero(t, r.code, r.stderr)
		assert.NotContains(t, r.stderr, "Note:")
		return r
	}
	daemons := func() []string {
		return regexp.MustCompile(`(\d+) IDLE`).FindAllString(p.ok(append(gradle, "--status")...), -1)
	}
	clean := func() {
		require.Len(t, daemons(), 1)
		for _, file := range []string{"environ", "maps"} {
			text, err := os.ReadFile(filepath.Join("/proc", strings.Fields(daemons()[0])[0], file))
			require.NoError(t, err)
			assert.NotContains(t, string(text), "rootline-agent", file)
		}
	}

	assert.Len(t, record("test").outcomes(trace.Test), 2, "a daemon that a recorded build starts")
	clean()
	daemon := daemons()
	p.ok(append(gradle, "test")...)
	require.Contains(t, p.ok(append(gradle, "test")...), ":app:test UP-TO-DATE")
	for range 2 {
		r := record("test", "run", "bootRun")
		assert.Equal(t, map[string]trace.Outcome{"MainTest.addsTax": trace.Passed, "MainTest.roundsTaxDown": trace.Passed}, r.outcomes(trace.Test))
		assert.ElementsMatch(t, []string{"10", "1", "20", "20"}, column(r.named("Tax.on"), resultOf))
		assert.Equal(t, "lib/src/main/java/shop/lib/Tax.java", r.named("Tax.on")[0].File)
		assert.Len(t, r.Processes, 3)
	}
	after := p.plain(append(gradle, "test", "--rerun", "run")...)
	assert.Contains(t, after.stdout, "gross 120")
	assert.NotContains(t, after.stdout+after.stderr, "rootline")
	assert.Equal(t, daemon, daemons())
	clean()
}
