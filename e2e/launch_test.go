package e2e

import (
	"bufio"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rootline/rootline/internal/testenv"
	"github.com/rootline/rootline/trace"
)

// shop is a small module whose first call comes before main.
func shop(t *testing.T, more ...string) place {
	return scratch(t, append([]string{
		"go.mod", "module example.com/shop\n\ngo 1.22\n",
		"pay.v2/pay.go", "package pay\n\n//go:noinline\nfunc Fee(n int) int { return n / 10 }\n",
		"pay.v2/pay_test.go", "package pay\n\nimport \"testing\"\n\nfunc TestFee(t *testing.T) { Fee(70) }\n",
		"main.go", `package main

import (
	"fmt"

	pay "example.com/shop/pay.v2"
)

var first, stamp = pay.Fee(70), ""

//go:noinline
func show(n int) { fmt.Println(n, stamp) }

func main() { show(first) }
`,
	}, more...)...)
}

func (r *recorded) expectFee() {
	r.t.Helper()
	fee := r.named("example.com/shop/pay.v2.Fee")
	require.NotEmpty(r.t, fee, r.stderr)
	assert.Equal(r.t, args{"n": "70"}, fee[0].Args)
	assert.Equal(r.t, "pay.v2/pay.go", fee[0].File)
}

func TestTheFirstCallIsCaughtHoweverTheProgramIsStarted(t *testing.T) {
	t.Parallel()
	byEachRoute(t, testTheFirstCallIsCaughtHoweverTheProgramIsStarted)
}

func testTheFirstCallIsCaughtHoweverTheProgramIsStarted(t *testing.T, via route) {
	needProgram(t, "make")
	p := shop(t,
		"Makefile", "test:\n\tgo test ./...\nrun:\n\tgo run .\n",
		"built.sh", "#!/bin/sh\ngo build -o \"$TMPDIR/shop\" . && exec \"$TMPDIR/shop\"\n",
		"bare.sh", "go run main.go\n",
	).with("TMPDIR=" + t.TempDir()).by(via)
	// These fill the caches that a recorded run must not answer from.
	p.must("go", "test", "./...")
	p.must("go", "run", ".")
	before := p.must("sh", "-c", "find . -type f | sort | xargs cksum")

	for _, command := range []string{"go test ./...", "go run .", "go -C pay.v2 test", "make test", "make run", "./bare.sh", "./built.sh"} {
		if command == "./built.sh" {
			needRecording(t)
		}
		r := p.record(strings.Fields(command)...)
		require.Zero(t, r.code, "%s: %s", command, r.stderr)
		r.expectFee()
		assert.Len(t, r.Processes, 1, "%s: the toolchain is not recorded", command)
		if !strings.Contains(command, "test") {
			assert.Equal(t, args{"n": "7"}, r.one("main.show").Args, command)
		}
	}
	assert.Equal(t, before, p.must("sh", "-c", "find . -type f | sort | xargs cksum"), "no file of the project changed")
}

func TestTheUsersOwnBuildFlagsAreKept(t *testing.T) {
	testenv.Slow(t, "it compiles the standard library anew")
	t.Parallel()
	byEachRoute(t, testTheUsersOwnBuildFlagsAreKept)
}

func testTheUsersOwnBuildFlagsAreKept(t *testing.T, via route) {
	settings := filepath.Join(t.TempDir(), "env")
	require.NoError(t, os.WriteFile(settings, []byte("GOFLAGS=-ldflags=-X=main.stamp=stored\n"), 0o600))
	p := shop(t).by(via)
	for stamp, r := range map[string]*recorded{
		"typed":    p.record("--", "go", "run", "-ldflags", "-X main.stamp=typed", "-gcflags=all=-e=false", "."),
		"variable": p.with("GOFLAGS='-ldflags=-X main.stamp=variable' -trimpath").record("--", "go", "run", "."),
		"stored":   p.with("GOFLAGS=", "GOENV="+settings).record("--", "go", "run", "."),
	} {
		assert.Equal(t, "7 "+stamp+"\n", r.stdout, r.stderr)
		assert.Equal(t, args{"n": "7"}, r.one("main.show").Args, stamp)
		r.expectFee()
	}
}

func TestWhatTheProgramItselfBuildsHasTheSameCode(t *testing.T) {
	t.Parallel()
	byEachRoute(t, testWhatTheProgramItselfBuildsHasTheSameCode)
}

func testWhatTheProgramItselfBuildsHasTheSameCode(t *testing.T, via route) {
	p := shop(t, "release/main.go", `package main

import (
	"os"
	"os/exec"
)

func small(n int) int { return n + 1 }

func main() {
	if len(os.Args) == small(1) {
		_ = exec.Command("go", "build", "-o", os.Args[1], "./release").Run()
	}
}
`).by(via)
	built := filepath.Join(t.TempDir(), "built")
	assert.Len(t, p.record("--", "go", "run", "-gcflags=-e", "./release", built).named("main.small"), 1)
	assert.NotContains(t, p.must("go", "tool", "nm", built), "main.small", "it is inlined, as it would be unrecorded")
}

func TestTestsThatCountAllocationsKeepTheirInlining(t *testing.T) {
	t.Parallel()
	byEachRoute(t, testTestsThatCountAllocationsKeepTheirInlining)
}

func testTestsThatCountAllocationsKeepTheirInlining(t *testing.T, via route) {
	p := scratch(t, "go.mod", "module box\n\ngo 1.22\n", "box.go", "package box\n\nfunc New(n int) *int { return &n }\n",
		"box_test.go", `package box

import "testing"

func TestFree(t *testing.T) {
	if n := testing.AllocsPerRun(10, func() { _ = *New(300) }); n != 0 {
		t.Errorf("%v allocations", n)
	}
}
`, "tidy/tidy.go", "package tidy\n\nfunc Small(n int) int { return n + 1 }\n",
		"tidy/tidy_test.go", "package tidy\n\nimport \"testing\"\n\nfunc TestSmall(t *testing.T) { Small(1) }\n").by(via)
	require.Equal(t, 1, p.run("go", "test", "-gcflags=-l").code, "without inlining the test fails")
	r := p.record("--", "go", "test")
	assert.Zero(t, r.code)
	r.one("box.TestFree")
	if via == woven {
		assert.Contains(t, r.stderr, "Go functions that are inlined or generic are not recorded")

		r = p.record("--", "sh", "-c", "go test && go -C tidy test")
		assert.Zero(t, r.code)
		assert.Empty(t, r.named("box.New"))
		assert.NotEmpty(t, r.named("tidy.Small"), "beneath a script each go command is looked at alone")
	}
}

func TestScope(t *testing.T) {
	t.Parallel()
	p := shop(t)
	names := func(r *recorded) []string { return column(r.spans, nameOf) }
	assert.NotContains(t, names(p.record("--exclude", "example.com/shop/pay.v2", "--", "go", "run", ".")), "example.com/shop/pay.v2.Fee")
	assert.Contains(t, names(p.record("--exclude", "example.com/shop/pa", "--", "go", "run", ".")), "example.com/shop/pay.v2.Fee")

	program := p.build(".")
	included := p.record("--include", "fmt", "--", program)
	assert.Equal(t, "main.show", included.parent(included.one("fmt.Fprintln")).Name)

	elsewhere := scratch(t)
	assert.NotEmpty(t, elsewhere.record("--", program).named("pay.v2.Fee"), "the main module of a program away from its source")
	assert.NotEmpty(t, elsewhere.record("--", "sh", "-c", program).named("pay.v2.Fee"))

	tool := elsewhere.with("PATH="+filepath.Dir(program)+":"+os.Getenv("PATH")).record("--", "sh", "-c", "program")
	assert.Empty(t, tool.Processes, "an installed tool that the command uses")
	assert.Contains(t, tool.stderr, "program was not recorded: none of its code is in scope; add --include example.com/shop")
}

func TestAClosureKeepsItsNameWhereItsFunctionIsInlined(t *testing.T) {
	t.Parallel()
	p := scratch(t, "go.mod", "module adder\n\ngo 1.22\n", "main.go", `package main

import "context"

func adder(n int) func(int) int { return func(m int) int { return n + m } }

//go:noinline
func apply(f func(int) int, cancel func()) { f(1); cancel() }

func main() {
	_, cancel := context.WithCancel(context.Background())
	apply(adder(2), cancel)
}
`)
	r := p.record("--", p.build("."))
	assert.Regexp(t, `^apply\{adder\.func\d\}$`, r.outline(r.one("main.apply")))
}

func TestTwoBuildsUnderOneNameAreKeptApart(t *testing.T) {
	t.Parallel()
	zoo := in(t, "zoo")
	flow, values, path := zoo.build("./flow"), zoo.build("./values"), filepath.Join(t.TempDir(), "app")
	script := fmt.Sprintf("for round in 1 2 3; do for build in %s %s; do cp $build %[3]s && %[3]s || exit; done; done", flow, values, path)
	r := zoo.record("--", "sh", "-c", script)
	require.Zero(t, r.code, r.stderr)
	assert.Len(t, r.named("main.rescue"), 3)
	assert.Equal(t, []string{"5", "5", "5"}, column(r.named("main.identity"), resultOf))
}

func TestAProgramThatRunsItselfIsRecordedOnceInEachProcess(t *testing.T) {
	t.Parallel()
	p := scratch(t, "go.mod", "module again\n\ngo 1.22\n", "main.go", `package main

import (
	"os"
	"os/exec"
	"runtime"
	"syscall"
)

func init() { runtime.LockOSThread() }

//go:noinline
func step(n int) {}

func main() {
	step(len(os.Args))
	switch self, _ := os.Executable(); len(os.Args) {
	case 1:
		_ = exec.Command(self, "child").Run()
	case 2:
		_ = syscall.Exec(self, []string{self, "child", "replaced"}, nil)
	}
}
`)
	r := p.record("--", p.build("."))
	assert.Equal(t, []string{"1 in 1", "2 in 2", "3 in 3"},
		column(r.named("main.step"), func(s span) string { return fmt.Sprint(s.Args["n"], " in ", s.Process) }))
}

// waiting starts a recorded shell that says when it is ready, and goes on at the end of its input.
func waiting(t *testing.T, p place, path, script string) (recorder *os.Process, output *bufio.Reader, goOn func()) {
	needRecording(t)
	input, feed, err := os.Pipe()
	require.NoError(t, err)
	defer input.Close()
	drain, stdout, err := os.Pipe()
	require.NoError(t, err)
	defer stdout.Close()
	cmd := p.command(rootline, "run", "--out", path, "--", "sh", "-c", script)
	cmd.Stdin, cmd.Stdout = input, stdout
	require.NoError(t, cmd.Start())
	t.Cleanup(func() {
		feed.Close()
		drain.Close()
		_ = cmd.Wait()
	})
	output = bufio.NewReader(drain)
	line, err := output.ReadString('\n')
	require.NoError(t, err)
	require.Equal(t, "ready\n", line)
	return cmd.Process, output, func() { feed.Close() }
}

func TestAProcessOutsideTheCommandIsNeitherHeldNorProbed(t *testing.T) {
	t.Parallel()
	p, path := shop(t), filepath.Join(t.TempDir(), "run.rootline")
	program := p.build(".")
	recorder, _, goOn := waiting(t, p, path, program+" >/dev/null; echo ready; read line; true")

	// Whatever a stopped recorder held would wait for ever.
	require.NoError(t, recorder.Signal(syscall.SIGSTOP))
	outside := p.run("timeout", "-s", "KILL", "20", program)
	require.NoError(t, recorder.Signal(syscall.SIGCONT))
	assert.Equal(t, output{stdout: "7 \n"}, outside)
	goOn()
	_, err := recorder.Wait()
	require.NoError(t, err)
	assert.Len(t, p.open(path, output{}).named("main.show"), 1)
}

func TestTheCommandOutlivesItsRecorder(t *testing.T) {
	p := scratch(t, "go.mod", "module wait\n\ngo 1.22\n", "main.go", `package main

import (
	"fmt"
	"io"
	"os"
	"time"
)

//go:noinline
func step(n int) int { return n + 1 }

func main() {
	step(1)
	if len(os.Args) > 1 {
		// Long enough for a chunk to close.
		time.Sleep(2500 * time.Millisecond)
		fmt.Println("ready")
		_, _ = io.ReadAll(os.Stdin)
	}
	fmt.Println(step(2))
}
`)
	program, path := p.build("."), filepath.Join(t.TempDir(), "run.rootline")
	recorder, stdout, goOn := waiting(t, p, path, program+" wait; "+program)
	require.NoError(t, recorder.Kill())
	_, err := recorder.Wait()
	require.NoError(t, err)
	goOn()
	rest, _ := stdout.ReadString(0)
	assert.Equal(t, "3\n3\n", rest, "the probed process goes on, and so does the next")

	r := p.open(path, output{})
	assert.Equal(t, "main…{step}", r.outline(r.one("main.main")))
	assert.Contains(t, p.must(rootline, "list", path), "the recording is incomplete")
}

func TestTheCommandGetsWhatItWouldUnrecorded(t *testing.T) {
	t.Parallel()
	needRecording(t)
	p := scratch(t, "inherited", "through 3\n")
	const script = `cat; cat <&3; ls /proc/$$/fd | xargs; ulimit -n; grep SigIgn /proc/$$/status; echo "$0 $1"; env | grep -v -e ^GOFLAGS= -e ^ROOTLINE_GO -e ^PYTHONPATH= -e ^JAVA_TOOL_OPTIONS= | sort | cksum; exit 7`
	run := func(prefix ...string) output {
		cmd := p.command(append(append([]string{"sh", "-c", `trap '' HUP; ulimit -Sn 1000; exec "$@" 3<inherited`, "sh"}, prefix...),
			"sh", "-c", script, "zero", "one two")...)
		cmd.Stdin = strings.NewReader("through 0\n")
		return finish(t, cmd)
	}
	plain, recorded := run(), run(rootline, "run", "--")
	require.Contains(t, plain.stdout, "through 0\nthrough 3\n")
	assert.Equal(t, plain.stdout, recorded.stdout)
	assert.Equal(t, 7, recorded.code)
	assert.Contains(t, recorded.stderr, "Nothing was recorded: the command started no program that Rootline can record")
}

func TestA32BitProgramRunsUnrecorded(t *testing.T) {
	testenv.Slow(t, "it compiles the standard library anew")
	t.Parallel()
	p := shop(t)
	program := p.with("GOARCH=386", "CGO_ENABLED=0").build(".")
	r := p.record("--", "sh", "-c", program+"; "+program)
	assert.Equal(t, p.run("sh", "-c", program+"; "+program).stdout, r.stdout)
	assert.Equal(t, 1, strings.Count(r.stderr, "program was not recorded: it is a 32-bit program; build it with GOARCH=amd64"), r.stderr)
	assert.Empty(t, r.outcomes(trace.Program))
}
