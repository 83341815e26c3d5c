package render_test

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rootline/rootline/internal/scripted"
	"github.com/rootline/rootline/probes/event"
	"github.com/rootline/rootline/render"
	"github.com/rootline/rootline/trace"
)

// stoppedRun has threads that are each deep in a function of their own when their process is killed, and any failure of a test in another.
func stoppedRun(t *testing.T, threads, depth, code int, failure string) *trace.Recording {
	run := scripted.Start(t, 100)
	tests := run.Collector.Process(trace.Process{Program: "tests"})
	if failure != "" {
		tests.Root().Test(event.Test{Name: "TestFirst"}).Fail(&trace.Failure{Message: failure}, nil)
	}
	tests.Exit(run.Now(), &event.Status{})
	var open []event.Span
	for thread := range threads {
		parent := run.Process.Root()
		for range depth {
			parent = parent.Call(event.Call{
				Begin: event.Begin{Time: run.Now(), Thread: uint64(thread), CallLine: 4}, Func: run.Func(fmt.Sprint("wait", thread)),
				Args: func() []trace.Field { return scripted.Fields(strings.Repeat("é\x1b", 100)) },
			})
			open = append(open, parent)
		}
	}
	for _, span := range slices.Backward(open) {
		span.End(event.End{Time: run.Now(), Ending: trace.Running})
	}
	run.Process.Exit(run.Now(), nil)
	return run.Close(code)
}

func TestThreadsFitTheReportAndThoseLeftOutAreCounted(t *testing.T) {
	for _, failure := range []string{"", "got 2, want 1"} {
		r := stoppedRun(t, 40, 150, 137, failure)
		for _, size := range []int{1500, 4900, 8000} {
			report, err := printed(render.Report(r, nil, render.Options{MaxChars: size}))
			require.NoError(t, err)
			assert.LessOrEqual(t, len(report), size)
			assert.NotContains(t, report, "\x1b")
			shown := strings.Count(report, "  1 thread in program\n")
			assert.Positive(t, shown)
			assert.Contains(t, report, fmt.Sprintf("  … %d more: rootline diagnose --max-chars 0\n", 40-shown))
			assert.Contains(t, report, "    … 147 calls\n")
			assert.Contains(t, report, "\nNext: ")
		}
		whole, err := printed(render.Report(r, nil, render.Options{}))
		require.NoError(t, err)
		assert.Equal(t, 40*149, strings.Count(whole, "  code.go:4\n"))
		assert.Equal(t, 40, strings.Count(whole, "  code.go:1 or later\n"))
	}
}

func TestAKilledProcessIsShownOnlyWhereItMayBeWhatWentWrong(t *testing.T) {
	for _, c := range []struct {
		code    int
		failure string
		shown   bool
	}{{0, "", false}, {1, "", true}, {1, "failed", false}, {124, "failed", true}, {130, "failed", true}} {
		r := stoppedRun(t, 1, 1, c.code, c.failure)
		report, err := printed(render.Report(r, nil, render.Options{}))
		require.NoError(t, err)
		assert.Equal(t, c.shown, strings.Contains(report, "Where each thread was"), c)
		var document bytes.Buffer
		require.NoError(t, render.DiagnosesJSON(&document, r, nil, render.Options{}))
		assert.Equal(t, c.shown, strings.Contains(document.String(), `"threads":`), c)
	}
}
