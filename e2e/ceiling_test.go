package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rootline/rootline/internal/testenv"
	"github.com/rootline/rootline/trace"
)

// A busy program is testdata/busy in one runtime.
type busy struct {
	place
	command []string
}

func (b busy) under(ceiling string, args ...string) recorder {
	return b.recorder("run", slices.Concat([]string{"--max-overhead", ceiling, "--"}, b.command, args)...)
}

func busyPython(t *testing.T) busy {
	return busy{in(t, "busy").python(), []string{"python", "busy.py"}}
}

func busyJVM(t *testing.T) busy {
	p, classes := in(t, "busy").java(8), t.TempDir()
	p.must("sh", "-c", `javac -g -d "$0" Busy.java`, classes)
	return busy{p, []string{"java", "-cp", classes, "Busy"}}
}

func busyGo(t *testing.T, by route) busy {
	p := in(t, "busy").by(by)
	return busy{p, []string{p.build(".")}}
}

// peek reports whether something holds of the recording as far as it has been written.
func (r recorder) peek(holds func(*trace.Recording) bool) bool {
	recording, err := trace.Open(r.path)
	if err != nil {
		return false
	}
	defer recording.Close()
	return holds(recording)
}

func throttling(r *trace.Recording, ofFunctions bool) []trace.Note {
	return slices.DeleteFunc(slices.Clone(r.Notes), func(n trace.Note) bool { return n.Kind != trace.Throttled || n.Function != 0 != ofFunctions })
}

func checkMuting(b busy) {
	t, stop := b.t, filepath.Join(b.t.TempDir(), "stop")
	running := b.under("1%", "loop", stop)
	isHot := func(r *trace.Recording) func(trace.Note) bool {
		return func(n trace.Note) bool { return strings.HasSuffix(r.Function(n.Function).Name, ".hot") }
	}
	running.until("the muting", func() bool {
		return running.peek(func(r *trace.Recording) bool { return slices.ContainsFunc(throttling(r, true), isHot(r)) })
	})
	require.NoError(t, os.WriteFile(stop, nil, 0o600))
	out := running.wait()
	require.Zero(t, out.code, out.stderr)
	r := b.open(running.path, out)

	var made, quoted uint64
	_, err := fmt.Sscanf(out.stderr[strings.Index(out.stderr, "calls "):], "calls %d %d", &made, &quoted)
	require.NoError(t, err)
	note := throttling(r.Recording, true)[slices.IndexFunc(throttling(r.Recording, true), isHot(r.Recording))]
	assert.Positive(t, note.Time)
	assert.Regexp(t, `Note: to hold --max-overhead 1%, \S*hot was muted at \d`, b.must(rootline, "list", r.path))
	records, err := r.Coverage(r.Scenarios[0].ID)
	require.NoError(t, err)
	coverage := records[slices.IndexFunc(records, func(t trace.Coverage) bool { return t.Function == note.Function })]
	assert.True(t, coverage.Muted)
	// The calls that a probe has counted and not yet told of are fewer than this.
	assert.Less(t, coverage.Calls+1<<17, made, "the probe has stopped counting")
	assert.Equal(t, "21", r.one("quote").Result, "what is not hot is still recorded")
}

func checkSampling(b busy) {
	t, port := b.t, freePort(b.t)
	running, client := b.under("3%", "serve", port), callerOf("127.0.0.1:"+port, nil)
	running.until("its port", func() bool { return client.get("/") == "200" })
	sent := 1
	// A request is recorded again after some were not. Without probes, nothing is seen of one that fails meanwhile.
	resumed := func(r *trace.Recording) bool {
		require.Empty(t, throttling(r, true), "no function is called often in a request")
		notes := throttling(r, false)
		return len(notes) > 0 && (b.route == uprobes || slices.ContainsFunc(r.Scenarios, func(s *trace.Scenario) bool { return s.LeftOut })) &&
			slices.ContainsFunc(r.Scenarios, func(s *trace.Scenario) bool {
				return s.Outcome == trace.Passed && s.Start > notes[0].Time+time.Second
			})
	}
	running.until("sampling", func() bool {
		for start := time.Now(); time.Since(start) < time.Second; sent += 50 {
			for range 49 {
				require.Equal(t, "200", client.get("/"))
			}
			require.Equal(t, "500", client.get("/fail"))
		}
		return running.peek(resumed)
	})
	out := running.stop(os.Interrupt)
	r, err := trace.Open(running.path)
	require.NoError(t, err)
	defer r.Close()

	assert.Regexp(t, `Note: to hold --max-overhead 3%, requests were sampled from \S+ to \S+, and recorded for \d+% of that time`, out.stderr)
	var seen, unseen int
	for _, note := range throttling(r, false) {
		if _, count, told := strings.Cut(note.Text, "; "); told {
			var n int
			_, err := fmt.Sscan(count, &n)
			require.NoError(t, err)
			unseen += n
		}
	}
	for _, s := range r.Scenarios {
		if s.Kind != trace.Request {
			continue
		}
		if seen++; s.LeftOut {
			assert.Equal(t, []any{"GET /fail", trace.Failed}, []any{s.Name, s.Outcome})
		}
		// The first after a rest may have begun as the probes came back.
		if records, _ := r.Coverage(s.ID); s.Outcome != trace.Unfinished {
			require.Equal(t, s.LeftOut, len(records) == 0, "a request is whole, or marked")
		}
	}
	assert.Less(t, seen, sent)
	if b.route != uprobes {
		// The last one's end may not have been written.
		assert.InDelta(t, sent, seen+unseen, 1, "each request is recorded or counted")
	}
}

func TestPythonIsHeldToACeiling(t *testing.T) {
	t.Parallel()
	checkCeiling(busyPython(t))
}

func TestJVMIsHeldToACeiling(t *testing.T) {
	testenv.Slow(t, "it keeps a program busy for half a minute")
	t.Parallel()
	checkCeiling(busyJVM(t))
}

func TestGoIsHeldToACeiling(t *testing.T) {
	testenv.Slow(t, "it keeps a program busy for half a minute")
	t.Parallel()
	byEachRoute(t, func(t *testing.T, by route) { checkCeiling(busyGo(t, by)) })
}

func checkCeiling(b busy) {
	checkMuting(b)
	checkSampling(b)
}

func TestAttachHasACeilingUnasked(t *testing.T) {
	p := in(t, "busy").pythonIn(python314(t))
	running := p.start("python", "busy.py", "loop", "never")
	running.until("the interpreter", func() bool { return strings.Contains(p.must(rootline, "ps"), "loop never") })
	attached := p.recorder("attach", "--pid", running.pid())
	attached.untilPrinted("rootline: to hold --max-overhead 5%, rounding.hot was muted at")
	attached.detach()

	// The next recorder hears of it again.
	attached = p.attach("--pid", running.pid())
	attached.until("a call", func() bool {
		return attached.peek(func(r *trace.Recording) bool {
			return slices.ContainsFunc(r.Functions(), func(f *trace.Function) bool { return f.Name == "shop.rounding.hot" })
		})
	})
	assert.NotEmpty(t, attached.detach().named("rounding.hot"))
}

func TestACeilingIsAPercentage(t *testing.T) {
	t.Parallel()
	for _, typed := range []string{"5", "0.05", "0%", "-5%", "five%", "NaN%", ""} {
		out := scratch(t).run(rootline, "run", "--max-overhead", typed, "--", "true")
		assert.Equal(t, 125, out.code, typed)
		assert.Contains(t, out.stderr, "such as 5%, or none")
	}
}
