package e2e

import (
	"path/filepath"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rootline/rootline/bpf"
	"github.com/rootline/rootline/internal/testenv"
	"github.com/rootline/rootline/trace"
)

func (r *recorded) coverageOf(scenario, function string) trace.Coverage {
	r.t.Helper()
	records, err := r.Coverage(r.scenario(scenario).ID)
	require.NoError(r.t, err)
	for _, coverage := range records {
		if r.Function(coverage.Function).Name == function {
			return coverage
		}
	}
	return trace.Coverage{}
}

func TestTheBudgetKeepsWhatMatters(t *testing.T) { byEachRoute(t, testTheBudgetKeepsWhatMatters) }

func testTheBudgetKeepsWhatMatters(t *testing.T, via route) {
	zoo := in(t, "zoo").by(via)
	r := zoo.record("--budget", "10", "--", zoo.build("./hot"), "10000000")
	assert.Equal(t, "50000005000000\n", r.stdout)
	assert.Equal(t, []string{`"before"`, `"beneath"`, `"after"`}, column(r.named("main.key"), func(s span) string { return s.Args["label"] }))

	const program = "example.com/zoo/hot"
	assert.Len(t, r.named("main.trivial"), 10)
	if assert.Equal(t, via == uprobes, r.coverageOf(program, "main.trivial").Muted); via == uprobes {
		assert.Contains(t, r.stderr, "some calls of 1 hot function were not watched (--budget 0 watches all): main.trivial")
	} else {
		assert.Equal(t, 10_000_000-10, r.one("main.main").Folded["main.trivial"])
	}

	steady := r.coverageOf(program, "main.steady")
	assert.Equal(t, trace.Coverage{Function: steady.Function, Calls: 1000, Folded: 990, Path: steady.Path}, steady)
	assert.Equal(t, 990, r.one("main.main").Folded["main.steady"])

	last := func(name string) span {
		found := r.named(name)
		require.Len(t, found, 11, name)
		return found[10]
	}
	assert.Equal(t, "*errors.errorString: unlucky", last("main.check").Error, "an error stays")
	assert.Equal(t, `"800"`, last("main.classify").Result, "a new path stays")
	assert.Equal(t, "outer{key}", r.outline(last("main.outer")), "the ancestors of a kept call stay")
}

func TestABudgetOfZeroKeepsEveryCall(t *testing.T) { byEachRoute(t, testABudgetOfZeroKeepsEveryCall) }

func testABudgetOfZeroKeepsEveryCall(t *testing.T, via route) {
	zoo := in(t, "zoo").by(via)
	r := zoo.record("--budget", "0", "--", zoo.build("./hot"), "30000")
	assert.Len(t, r.named("main.trivial"), 30000)
	assert.Empty(t, r.Notes)
}

// Wide values fill the ring, and its reader has to share one processor with the threads that wait for it.
func TestAProgramThatOutrunsTheReaderLosesNothing(t *testing.T) {
	needRecording(t)
	needProgram(t, "taskset")
	testenv.Need(t, bpf.CanYield())
	p := scratch(t, "go.mod", "module flood\n\ngo 1.22\n", "main.go", `package main

import (
	"strings"
	"sync"
)

//go:noinline
func take(texts []string) {}

func main() {
	texts := strings.Fields(strings.Repeat(strings.Repeat("x", 250)+" ", 8))
	var group sync.WaitGroup
	for range 4 {
		group.Add(1)
		go func() {
			defer group.Done()
			for range 10_000 {
				take(texts)
			}
		}()
	}
	group.Wait()
}
`).with("GOMAXPROCS=4")
	path := filepath.Join(t.TempDir(), "run.rootline")
	p.must("taskset", "-c", "0", rootline, "run", "--budget", "0", "--out", path, "--", p.build("."))
	r := &recorded{place: p}
	var err error
	r.Recording, err = trace.Open(path)
	require.NoError(t, err)
	defer r.Close()
	assert.Empty(t, r.Notes)
	assert.EqualValues(t, 40_000, r.coverageOf("flood", "main.take").Calls)
}

func TestALaterTestSeesAHotFunctionAgain(t *testing.T) {
	r := in(t, "zoo").by(uprobes).record("--", "go", "test", "-run", "Hot", "./suite")
	const spin = "example.com/zoo/suite.Spin"
	assert.True(t, r.coverageOf("TestHot", spin).Muted)
	assert.False(t, r.coverageOf("TestAfterHot", spin).Muted)
	calls := r.where(func(s span) bool { return s.Scenario == "TestAfterHot" && s.Name == spin })
	assert.Equal(t, []string{"42"}, column(calls, resultOf))
}

func TestATestThatCouldNotWaitForItsProbesSaysSo(t *testing.T) {
	p := scratch(t, "go.mod", "module late\n\ngo 1.22\n", "late_test.go", `package late

import (
	"io"
	"os"
	"testing"
	"time"
)

//go:noinline
func hot(n int) int { return n + 1 }

func TestHot(*testing.T) {
	for n := 0; n < 100_000; n = hot(n) {
	}
	time.Sleep(time.Second)
	os.Stdout.WriteString("ready\n")
	_, _ = io.ReadAll(os.Stdin)
}

func TestLate(*testing.T) { hot(1) }
`)
	p.must("go", "test", "-c")
	path := filepath.Join(t.TempDir(), "run.rootline")
	recorder, stdout, goOn := waiting(t, p, path, "./late.test")
	require.NoError(t, recorder.Signal(syscall.SIGSTOP))
	goOn()
	verdict, _ := stdout.ReadString('\n')
	require.NoError(t, recorder.Signal(syscall.SIGCONT))
	assert.Equal(t, "PASS\n", verdict, "a stopped recorder holds no test for long")
	_, err := recorder.Wait()
	require.NoError(t, err)
	assert.True(t, p.open(path, output{}).coverageOf("TestLate", "late.hot").Muted)
}

// Muting a function replaces the link that it shares with others, while those are being called.
func TestMutingLeavesOtherFunctionsExact(t *testing.T) {
	source := "package main\nimport \"log\"\nimport \"io\"\nvar sink = log.New(io.MultiWriter(), \"\", 0)\nfunc main() {\n"
	functions := ""
	for _, letter := range "abcdefghijklmnop" {
		name := "hot" + string(letter)
		functions += "//go:noinline\nfunc " + name + "(n int) int { return n + 1 }\n"
		source += "for n := 0; n < 16000; n = " + name + "(n) { if n%20 == 0 { kept(n) } }\n"
	}
	// A call that logs is never folded, so it never gets hot.
	functions += "//go:noinline\nfunc kept(n int) int { sink.Print(); return n }\n"
	p := scratch(t, "go.mod", "module hot\ngo 1.22\n", "main.go", source+"}\n"+functions)
	r := p.by(uprobes).record("--", "go", "run", ".")
	require.Zero(t, r.code, r.stderr)
	assert.Contains(t, r.stderr, "16 hot functions")
	kept := r.named("main.kept")
	require.Len(t, kept, 16*800)
	for _, call := range kept {
		require.Equal(t, call.Args["n"], call.Result)
	}
}
