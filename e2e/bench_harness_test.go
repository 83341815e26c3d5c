package e2e

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/rootline/rootline/trace"
)

// sized returns an amount of work, or with -short, just enough to show that the benchmark works.
func sized(amount int) int {
	if testing.Short() {
		return max(amount/20, 1)
	}
	return amount
}

// A bill is what a command and all its descendants took.
type bill struct{ wall, cpu time.Duration }

func (sum *bill) add(one bill) { *sum = bill{sum.wall + one.wall, sum.cpu + one.cpu} }

func cpuOf(ended *exec.Cmd) time.Duration {
	return ended.ProcessState.UserTime() + ended.ProcessState.SystemTime()
}

// timed finds the command on the place's own PATH.
func (p place) timed(command ...string) (output, bill) {
	cmd := p.command(slices.Concat([]string{"sh", "-c", `exec "$@"`, "sh"}, command)...)
	start := time.Now()
	out := finish(p.t, cmd)
	return out, bill{time.Since(start), cpuOf(cmd)}
}

// perRound is the processor time of one round of a workload, with start-up taken out. The number of rounds is its last argument.
func (p place) perRound(rounds int, command ...string) float64 {
	run := func(rounds int) time.Duration {
		out, took := p.timed(slices.Concat(command, []string{strconv.Itoa(rounds)})...)
		require.Zero(p.t, out.code, out.stderr)
		return took.cpu
	}
	none := run(0)
	return float64(run(rounds)-none) / float64(rounds)
}

// recording returns what goes before a command to record it.
func recording(path string, flags ...string) []string {
	return slices.Concat([]string{rootline, "run", "--out", path}, flags, []string{"--"})
}

func recordingPath(b *testing.B) string { return filepath.Join(b.TempDir(), "run.rootline") }

// whole opens a recording that has lost nothing.
func whole(b *testing.B, path string) *trace.Recording {
	r, err := trace.Open(path)
	require.NoError(b, err)
	for _, note := range r.Notes {
		require.NotEqual(b, trace.Gap, note.Kind, note.Text)
	}
	return r
}

func sizeOf(b *testing.B, path string) float64 {
	info, err := os.Stat(path)
	require.NoError(b, err)
	return float64(info.Size())
}

// callsIn counts the calls that a recording keeps.
func callsIn(b *testing.B, path string) (calls float64) {
	r := whole(b, path)
	defer r.Close()
	for _, s := range r.Scenarios {
		records, err := r.Coverage(s.ID)
		require.NoError(b, err)
		for _, t := range records {
			calls += float64(t.Calls - t.Folded)
		}
	}
	require.NotZero(b, calls)
	return calls
}

// report gives a benchmark's figures, in place of the time of a round.
func report(b *testing.B, figures map[string]float64) {
	b.ReportMetric(0, "ns/op")
	for unit, figure := range figures {
		b.ReportMetric(figure, unit)
	}
}

// inTurn runs each measure once a round, and in the other order in every other round, so that a machine which drifts slows all alike.
func inTurn(b *testing.B, measures ...func()) {
	for b.Loop() {
		for _, measure := range measures {
			measure()
		}
		slices.Reverse(measures)
	}
}

// appMapCalls counts the calls in what AppMap has written beneath a folder, and removes that.
func appMapCalls(b *testing.B, folder string) (calls float64) {
	files, err := filepath.Glob(filepath.Join(folder, "tmp/appmap/*/*.json"))
	require.NoError(b, err)
	for _, file := range files {
		text, err := os.ReadFile(file)
		require.NoError(b, err)
		calls += float64(bytes.Count(text, []byte(`"event":"call"`)) + bytes.Count(text, []byte(`"event": "call"`)))
		require.NoError(b, os.Remove(file))
	}
	require.NotZero(b, calls)
	return calls
}
