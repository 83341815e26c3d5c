package e2e

import (
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rootline/rootline/internal/testenv"
	"github.com/rootline/rootline/trace"
)

// The tree is the same with and without debug information.
func TestControlFlow(t *testing.T) {
	t.Parallel()
	byEachRoute(t, testControlFlow)
}

func testControlFlow(t *testing.T, via route) {
	for name, c := range map[string]struct {
		flags    []string
		stripped bool
		cgo      bool
	}{
		"plain":    {},
		"race":     {flags: []string{"-race"}, cgo: true},
		"stripped": {flags: []string{"-ldflags=-s -w"}, stripped: true},
		"stripped static pie": {
			flags:    []string{"-buildmode=pie", "-ldflags=-s -w -linkmode=external -extldflags=-static-pie"},
			stripped: true, cgo: true,
		},
	} {
		t.Run(name, func(t *testing.T) {
			zoo := in(t, "zoo").by(via)
			if c.cgo {
				testenv.Slow(t, "it compiles the standard library anew")
				needProgram(t, "gcc")
				zoo = zoo.with("CGO_ENABLED=1")
			}
			r := zoo.record("--", zoo.build("./flow", c.flags...))
			require.Zero(t, r.code, r.stderr)
			checkTree(t, r)
			if c.stripped && via == uprobes {
				assert.Equal(t, "no debug information", r.one("main.rescue").Unreadable)
				assert.Contains(t, r.stderr, "it is stripped, so calls have no values; link it without -s and -w")
			} else {
				checkFlowValues(t, r)
			}
		})
	}
}

func checkTree(t *testing.T, r *recorded) {
	for name, want := range map[string]string{
		"rescue":    "rescue{middle!{bottom! mark} rescue.func1}",
		"format":    "format{fragile.String!{bottom!} sturdy.String}",
		"fault":     "fault{peek! fault.func1}",
		"twice":     "twice{bottom! bottom! twice.func1}",
		"quitter":   "quitter~{quit~ mark}",
		"countdown": "countdown",
	} {
		s := r.one("main." + name)
		assert.Equal(t, want, r.outline(s))
		assert.Equal(t, "main.main", r.parent(s).Name)
	}
	assert.Equal(t, []string{"launch{worker}", "launch{worker}", "launch{worker}"}, column(r.named("main.launch"), r.outline))

	grown := r.named("main.grow")
	require.Len(t, grown, 91, "each call is seen once, though the stack check ran again")
	for i, s := range grown[1:] {
		assert.Equal(t, grown[i].ID, s.Parent)
		assert.Equal(t, "returned", s.Ending)
	}

	assert.Equal(t, []string{"*errors.errorString: boom", "panic: in String", "panic: first", "panic: second"},
		column(r.named("main.bottom"), errorOf))
	assert.Equal(t, []string{"*errors.errorString: boom"}, r.one("main.rescue").Caught)
	assert.Contains(t, r.one("main.peek").Error, "runtime error: invalid memory address or nil pointer dereference")
}

func checkFlowValues(t *testing.T, r *recorded) {
	for i, s := range r.named("main.grow") {
		assert.Equal(t, strconv.Itoa(90-i), s.Args["n"])
		assert.Equal(t, strconv.Itoa(91-i), s.Result)
	}
	for _, s := range r.named("main.worker") {
		assert.Equal(t, r.parent(s).Args["id"], s.Args["id"], "a goroutine hangs under the call that started it")
	}
	assert.Equal(t, "*errors.errorString: rescued", r.one("main.rescue").Error)
	assert.Equal(t, args{"n": "20"}, r.one("main.countdown").Args)
}

func TestHowAProgramEnds(t *testing.T) {
	t.Parallel()
	byEachRoute(t, testHowAProgramEnds)
}

func testHowAProgramEnds(t *testing.T, via route) {
	zoo := in(t, "zoo", "CGO_ENABLED=0").by(via)
	program := zoo.build("./flow")
	for how, want := range map[string]struct {
		code          int
		message, line string
		suspect       string
	}{
		"panic":    {2, "panic: runtime error: index out of range [5] with length 2", "func index", "main.index"},
		"exit":     {3, "exit status 3", "os.Exit(3)", "main.end"},
		"deadlock": {2, "fatal error: all goroutines are asleep - deadlock!", "", "main.end"},
	} {
		t.Run(how, func(t *testing.T) {
			r := in(t, "zoo").by(via).record("--", program, how)
			assert.Equal(t, want.code, r.code)
			s := r.scenario("example.com/zoo/flow")
			require.Equal(t, trace.Failed, s.Outcome)
			require.Len(t, s.Failures, 1)
			assert.Equal(t, want.message, s.Failures[0].Message)
			if want.line != "" {
				assert.Equal(t, lineOf(t, "zoo/flow/main.go", want.line), s.Failures[0].Line)
			}
			assert.Equal(t, want.suspect, r.diagnoses()[s.Name].Suspects[0].Function)
		})
	}
}
