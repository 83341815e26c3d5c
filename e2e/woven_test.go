package e2e

import (
	"fmt"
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

const syntaxFile = "zoo/syntax/main.go"

// positions matches the files and lines of a traceback.
var positions = regexp.MustCompile(`(?m)^\t\S+\.go:\d+`)

func TestWovenCodeBehavesAsItWasWritten(t *testing.T) {
	t.Parallel()
	zoo := in(t, "zoo").by(woven)
	plain, r := zoo.run("go", "run", "./syntax"), zoo.record("--", "go", "run", "./syntax")
	require.Contains(t, plain.stdout, fmt.Sprint("negative main.go:", lineOf(t, syntaxFile, "recovers(), where())")))
	assert.Equal(t, plain.stdout, r.stdout)
	require.Len(t, positions.FindAllString(plain.stderr, -1), 2)
	assert.Equal(t, positions.FindAllString(plain.stderr, -1), positions.FindAllString(r.stderr, -1))
	assert.NotContains(t, r.stderr, "Note:")

	assert.Equal(t, args{"c.n": "1", "c.seen": `{"a": true}`}, r.one(".bump").Changed)
	assert.Equal(t, args{"_0": `{n: 1, seen: {"a": true}}`, "_1": "1", "_2": `"b"`}, r.one(".idle").Args)
	fill := r.one("main.fill")
	assert.Equal(t, []any{args{"into": "[7, 2]"}, "(2, err: nil)"}, []any{fill.Changed, fill.Result})
	assert.Equal(t, "0.5", r.one("main.pair.second").Result)
	assert.Equal(t, "403", r.one("main.ranges").Result, "a result as the deferred calls leave it")
	assert.Equal(t, []string{"panic: negative"}, r.one("main.recovers").Caught)

	var want []trace.Edge
	from := int32(trace.Boundary)
	for _, text := range []string{"if strict", "score--", "switch {", "case score >= 90", "case score >= 50", "fallthrough", "default:\n\t\tif", "if bonus", `return "odd"`} {
		to := int32(lineOf(t, syntaxFile, text))
		want, from = append(want, trace.Edge{From: from, To: to}), to
	}
	assert.ElementsMatch(t, append(want, trace.Edge{From: from, To: trace.Boundary}), r.node(r.named("main.grade")[1]).Path())
}

func TestWovenCodeForcesABranchWithNoRebuild(t *testing.T) {
	t.Parallel()
	zoo := in(t, "zoo").by(woven)
	program := zoo.build("./syntax")
	id := func(text string) string { return fmt.Sprint("syntax/main.go:", lineOf(t, syntaxFile, text)) }
	for force, want := range map[string]string{
		id("if strict") + "=true": `"A" "odd"  `, id("if strict") + "=false": `"A" "A"  `, id("score--") + "=skip": `"A" "A"  `,
		id("case score >= 90") + ":7=true": `"A" "A" "A" "A"`, id(`panic("negative")`) + "=skip": `"A" "odd" "" ""`,
	} {
		r := zoo.record("--force", force, "--", program)
		assert.Equal(t, want, strings.Join(column(r.named("main.grade"), resultOf), " "), force)
		assert.Contains(t, r.stderr, "Note: this run had --force "+force)
	}
	assert.Contains(t, zoo.record("--force", id("score--")+"=true", "--", program).stderr, "did nothing: no function")
}

func TestWovenCodeSurvivesValuesThatAreBeingWritten(t *testing.T) {
	t.Parallel()
	r := in(t, "zoo", "GOMAXPROCS=4").by(woven).record("--budget", "0", "--", "go", "run", "./racing")
	assert.Equal(t, "survived\n", r.stdout, r.stderr)
	assert.Len(t, r.named("main.ignore"), 30_000)
}

func TestWovenCodeNeitherCausesARaceNorHidesOne(t *testing.T) {
	testenv.Slow(t, "it compiles the standard library anew")
	t.Parallel()
	needProgram(t, "gcc")
	zoo := in(t, "zoo", "CGO_ENABLED=1").by(woven)
	r := zoo.record("--", "go", "test", "-race", "./web", "./suite")
	assert.NotContains(t, r.stdout, "DATA RACE")
	assert.Contains(t, r.stdout, "ok  \texample.com/zoo/web")
	assert.Len(t, r.ofKind("http_in", ""), 49)
	assert.Equal(t, trace.Passed, r.scenario("example.com/zoo/web.test").Outcome, "the race detector has its own way out")

	r = shop(t, "race_test.go", `package main

import ("testing"; "time")

func set(n *int) { *n = 1 }

func TestRaces(*testing.T) {
	n := new(int)
	go set(n)
	time.Sleep(50 * time.Millisecond)
	set(n)
}
`).with("CGO_ENABLED=1").by(woven).record("--", "go", "test", "-race")
	assert.Contains(t, r.stdout, "DATA RACE")
	assert.Equal(t, trace.Failed, r.scenario("TestRaces").Outcome)
	assert.Contains(t, r.stderr, "FAILED TestRaces (race_test.go:5): data race: write after another goroutine's write")
	assert.Regexp(t, `\n  write in \S*set  race_test.go:5`, r.stderr)
	assert.Regexp(t, `\n  previous write, by another goroutine, in \S*set  race_test.go:5`, r.stderr)
	assert.Regexp(t, `\.set$`, r.diagnoses()["TestRaces"].Suspects[0].Function)
}

func TestWovenCodeHasTheSameCoverage(t *testing.T) {
	t.Parallel()
	zoo, path := in(t, "zoo").by(woven), filepath.Join(t.TempDir(), "profile")
	command := []string{"go", "test", "-covermode=count", "-coverprofile", path, "./suite"}
	profile := func() string {
		text, err := os.ReadFile(path)
		require.NoError(t, err)
		return string(text)
	}
	zoo.run(command...)
	want := profile()
	covered, plain := zoo.record(append([]string{"--"}, command...)...), zoo.record("--", "go", "test", "./suite")
	assert.Equal(t, want, profile())
	first := func(r *recorded) []any {
		double := r.named("suite.Double")[0]
		return []any{double.File, double.Line, r.node(double).Path()}
	}
	assert.Equal(t, first(plain), first(covered))
}

func TestWovenCodeInEachKindOfBuild(t *testing.T) {
	t.Parallel()
	const caller = "package main\n\nimport \"example.com/lib\"\n\nfunc main() { println(lib.Twice(21)) }\n"
	const module = "module example.com/app\n\ngo 1.22\n\nrequire example.com/lib v1.0.0\n"
	library := []string{"lib/go.mod", "module example.com/lib\n\ngo 1.12\n", "lib/lib.go", "\ufeffpackage lib\r\n\r\nfunc Twice(n int) int {\r\n\treturn 2 * n\r\n}"}
	check := func(r *recorded, file string) {
		r.t.Helper()
		require.True(r.t, strings.HasPrefix(r.stderr, "42\n"), r.stderr)
		twice := r.one(".Twice")
		assert.Equal(r.t, []any{args{"n": "21"}, "42", file}, []any{twice.Args, twice.Result, twice.File})
	}
	t.Run("workspace", func(t *testing.T) {
		p := scratch(t, append(library, "go.work", "go 1.22\n\nuse (\n./my-app\n./lib\n)\n", "my-app/go.mod", "module example.com/app\n\ngo 1.22\n", "my-app/main.go", caller)...)
		check(p.by(woven).with("GOFLAGS=").record("--", "go", "run", "./my-app"), "lib/lib.go")
	})
	t.Run("vendor", func(t *testing.T) {
		testenv.Slow(t, "it compiles the standard library anew")
		p := scratch(t, append(library, "go.mod", module+"\nreplace example.com/lib => ./lib\n", "main.go", caller)...).by(woven)
		p.must("go", "mod", "vendor")
		assert.Equal(t, []string{"main.main"}, column(p.record("--", "go", "run", ".").spans, nameOf))
		check(p.record("--include", "example.com/lib", "--", "go", "run", "-gcflags=all=-e=false", "."), "vendor/example.com/lib/lib.go")
		check(p.record("--include", "example.com/lib", "--", "sh", "-c", "go run ."), "vendor/example.com/lib/lib.go")
	})
	t.Run("cgo and tags", func(t *testing.T) {
		needProgram(t, "gcc")
		p := scratch(t, "go.mod", "module app\n\ngo 1.22\n", "other.go", "//go:build !own\n\npackage main\n\nfunc main() {}\n", "main.go", `//go:build own

package main

// static int twice(int *n) { return 2 * *n; }
import "C"

func Twice(n int) int {
	own := C.int(n)
	return int(C.twice(&own))
}

func main() { println(Twice(21)) }
`)
		r := p.by(woven).with("CGO_ENABLED=1", "GOFLAGS=-tags=own").record("--", "go", "run", ".")
		check(r, "main.go")
		assert.Len(t, r.spans, 2)
	})
	t.Run("the user's own toolexec", func(t *testing.T) {
		p := scratch(t, append(library, "go.mod", module+"\nreplace example.com/lib => ./lib\n", "main.go", caller,
			"my tool", "#!/bin/sh\necho \"$1\" >>\"${0%/*}/used\"\nexec \"$@\"\n")...).by(woven)
		check(p.record("--", "go", "run", "-toolexec", "'"+p.folder+"/my tool'", "."), "lib/lib.go")
		assert.Contains(t, p.must("cat", "used"), "/link\n")
	})
	t.Run("the standard library", func(t *testing.T) {
		r := shop(t).by(woven).record("--include", "fmt", "--", "go", "run", ".")
		assert.Equal(t, "main.show", r.parent(r.one("fmt.Println")).Name)
	})
}

func TestWeavingLeavesOrdinaryBuildsAsTheyAreAndIsCached(t *testing.T) {
	t.Parallel()
	p := shop(t).by(woven)
	before := p.must("sh", "-c", "go build -o built . && cksum built && rm built")
	p.record("--", "go", "test", "./...").expectFee()
	again := p.record("--exclude", "example.com/other", "--", "go", "test", "-x", "./...")
	again.expectFee()
	assert.NotRegexp(t, `/compile -o`, again.stderr)
	assert.Equal(t, before, p.record("--", "sh", "-c", "go build -o built . && cksum built && rm built").stdout)
	assert.NotRegexp(t, `/compile -o`, p.run("go", "build", "-x", "-o", os.DevNull, ".").stderr)
	assert.Equal(t, "7 \n", p.must(p.build(".")), "a woven program runs without Rootline")
}

func TestAPackageThatCannotBeWovenRunsAndIsReported(t *testing.T) {
	t.Parallel()
	p := shop(t, "pay.v2/odd.go", "package pay\n\ntype int32 struct{}\n").by(woven)
	for range 2 {
		r := p.record("--", "go", "run", ".")
		assert.Equal(t, "7 \n", r.stdout)
		r.one("main.show")
		assert.Contains(t, r.stderr, "example.com/shop/pay.v2 runs as it is and is not recorded")
	}
	broken := shop(t, "broken.go", "package main\n\nfunc broken(unused int) { var x int }\n").by(woven)
	assert.True(t, strings.HasPrefix(broken.record("--", "go", "run", ".").stderr, broken.run("go", "run", ".").stderr), "the compiler's own words")
	for body, words := range map[string]string{
		"if a != nil { return 1 }": "missing return", "return": "not enough return values", "if a {}; return 1": "non-boolean condition",
	} {
		assert.Contains(t, shop(t, "broken.go", "package main\n\nfunc f(a any) int { "+body+" }\n").by(woven).record("--", "go", "run", ".").stderr, words)
	}
}

func TestWovenVariablesAreInitialisedInTheSameOrder(t *testing.T) {
	t.Parallel()
	r := shop(t, "order.go", `package main

import "os"

func load() error { return os.Setenv("DSN", "loaded") }

var _ = load()
var dsn = os.Getenv("DSN")

func init() { println(dsn) }
`).by(woven).record("--", "go", "run", ".")
	assert.True(t, strings.HasPrefix(r.stderr, "loaded\n"), r.stderr)
}

func TestWovenTestsThatDoUnusualThings(t *testing.T) {
	t.Parallel()
	r := scratch(t, "go.mod", "module odd\n\ngo 1.25\n", "odd_test.go", `package odd

import ("runtime"; "testing"; "testing/synctest"; "weak")

func inBubble() {}
func hot()      {}
func explode()  { panic("first") }

func TestBubble(t *testing.T) { synctest.Test(t, func(*testing.T) { inBubble() }) }

func TestWorker(*testing.T) {
	done := make(chan bool)
	go func() {
		for range 5000 { hot() }
		done <- true
		select {}
	}()
	<-done
}

func TestHelper(t *testing.T) { new(testing.T).Errorf("expected") }

func collects(n *[64]int) bool {
	seen := weak.Make(n)
	n = nil
	runtime.GC()
	return seen.Value() == nil
}

func TestLetsGo(t *testing.T) {
	if !collects(new([64]int)) { t.Fail() }
}

func TestPanics(*testing.T) {
	defer func() {
		defer func() { recover() }()
		panic("second")
	}()
	explode()
}
`).by(woven).record("--", "go", "test")
	assert.Equal(t, map[string]trace.Outcome{
		"TestBubble": trace.Passed, "TestWorker": trace.Passed, "TestHelper": trace.Passed, "TestLetsGo": trace.Passed, "TestPanics": trace.Failed,
	}, r.outcomes(trace.Test))
	assert.Equal(t, "TestBubble", r.one(".inBubble").Scenario)
	assert.Equal(t, 5000, len(r.named(".hot"))+r.one("TestWorker.func1").Folded["odd.hot"])
	require.Len(t, r.scenario("TestPanics").Failures, 1)
	assert.EqualValues(t, r.one(".explode").ID, r.scenario("TestPanics").Failures[0].Span)
}

func TestAWovenTestThatRunsItselfWithNoEnvironment(t *testing.T) {
	t.Parallel()
	r := shop(t, "self_test.go", `package main

import ("os"; "os/exec"; "testing")

func TestSelf(*testing.T) {
	if cmd := exec.Command(os.Args[0]); os.Getenv("CHILD") == "" {
		cmd.Env = []string{"CHILD=1"}
		cmd.Run()
	}
}
`).by(woven).record("--transport", "spool", "--", "go", "test")
	assert.Len(t, r.named("TestSelf"), 2)
}

func TestGoNeedsNoPrivileges(t *testing.T) {
	t.Parallel()
	p := public(t).by(woven)
	if os.Getenv("ROOTLINE_TEST_GOROOT") != "" {
		t.Skip("that toolchain may be in a home that nobody cannot enter")
	}
	require.NoError(t, os.WriteFile(filepath.Join(p.folder, "main.go"), []byte("package main\n\nfunc main() { at(nil) }\n\nfunc at(n *int) int { return *n }\n"), 0o644))
	out := finish(t, unprivileged(p.with("HOME="+p.folder).command(rootline, "run", "--out", "run.rootline", "--", "go", "run", "main.go")))
	assert.Contains(t, firstSuspect(out.stderr), "main.at  main.go:5")
	assert.NotContains(t, out.stderr, "Note:")
	assert.Equal(t, "spool", p.open(filepath.Join(p.folder, "run.rootline"), out).Processes[0].Probe)
}

func TestAWovenProgramGoesOnWithoutItsRecorder(t *testing.T) {
	t.Parallel()
	p := scratch(t, "go.mod", "module wait\n\ngo 1.22\n", "main.go", `package main

import ("fmt"; "io"; "os")

func next(n int) int { return n + 1 }

func main() {
	fmt.Println("ready")
	io.ReadAll(os.Stdin)
	n := 0
	for ; n < 300_000; n = next(n) { go next(n) }
	fmt.Println(n)
}
`).by(woven).with("TMPDIR=" + t.TempDir())
	recorder, stdout, goOn := waiting(t, p, filepath.Join(t.TempDir(), "run.rootline"), p.build("."))
	require.NoError(t, recorder.Kill())
	_, err := recorder.Wait()
	require.NoError(t, err)
	goOn()
	rest, _ := stdout.ReadString(0)
	assert.Equal(t, "300000\n", rest)
}
