package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"
)

// recorderSpent returns the processor time in seconds and the most memory in MB that Rootline itself has taken by the end
// of a command, which asks the kernel about its parent.
func (p place) recorderSpent(recorder string, flags []string, command ...string) (seconds, megabytes float64) {
	const ask = `"$@" >/dev/null && cat /proc/$PPID/task/*/schedstat && grep VmHWM /proc/$PPID/status`
	out := p.ok(slices.Concat([]string{recorder, "run"}, flags, []string{"--", "sh", "-c", ask, "sh"}, command)...)
	for _, match := range regexp.MustCompile(`(?m)^(\d+) |^VmHWM:\s*(\d+)`).FindAllStringSubmatch(out, -1) {
		nanoseconds, _ := strconv.ParseFloat(match[1], 64)
		kibibytes, _ := strconv.ParseFloat(match[2], 64)
		seconds, megabytes = seconds+nanoseconds/1e9, megabytes+kibibytes*1024/1e6
	}
	require.Positive(p.t, seconds*megabytes, out)
	return seconds, megabytes
}

// BenchmarkCollector counts the calls of gson that Rootline takes from the JVM's probe to the file, every one with its values
// and its path, for each second that its own threads run. A run with no work is taken off.
func BenchmarkCollector(b *testing.B) {
	const rounds = 1000
	p, path := javaWorkload(b, "callheavy"), recordingPath(b)
	spent := func(rounds int) (seconds, megabytes float64) {
		return p.recorderSpent(rootline, []string{"--out", path, "--budget", "0", "--include", "com.google.gson"},
			"java", "-cp", "target/classes:target/dependency/gson.jar", "bench.Main", strconv.Itoa(rounds))
	}
	var calls, seconds, peak float64
	for b.Loop() {
		idle, _ := spent(0)
		busy, megabytes := spent(rounds)
		kept := callsIn(b, path)
		calls, seconds, peak = calls+kept, seconds+busy-idle, max(peak, megabytes)
	}
	report(b, map[string]float64{"calls/cpu-s": calls / seconds, "peak-MB": peak})
}

// A suite is the shape of the one in testdata/python/long.
type suite struct{ tests, files, failingFiles, bytes int }

const callsOfAFile = 5

// longSuite would take over 100 MB if all its tests were kept whole.
var longSuite = suite{tests: 5000, files: 32, failingFiles: 32, bytes: 1750}

func (s suite) failing() string { return fmt.Sprintf("Packing.test_%05d", s.tests-2) }

// record returns the report.
func (s suite) record(t testing.TB, path string, flags ...string) string {
	command := strings.Fields(fmt.Sprint("-- python test_archive.py ", s.tests, s.files, s.failingFiles, s.bytes))
	out := in(t, "python/long").python().run(slices.Concat([]string{rootline, "run", "--out", path}, flags, command)...)
	require.Equal(t, 1, out.code, out.stderr)
	require.Contains(t, out.stderr, "FAILED "+s.failing())
	return out.stderr
}

// whole returns a recording with every call, which is made once for all benchmarks.
func (s suite) whole(b *testing.B) string {
	path := filepath.Join(workshop, fmt.Sprintf("suite-%d-%d-%d.rootline", s.tests, s.files, s.failingFiles))
	if _, err := os.Stat(path); err != nil {
		s.record(b, path, "--budget", "0")
	}
	return path
}

// benchmarkQuery measures the processor time of a command on a failing test of a million calls and on one of a tenth as many,
// and on suites of 5,000 and of 500 tests with 200 calls each.
func benchmarkQuery(b *testing.B, verb, answer string) {
	const million, few = 1_000_000 / callsOfAFile, 200 / callsOfAFile
	suites := []suite{{20, few, million, 10}, {20, few, million / 10, 10}, {5000, few, few, 10}, {500, few, few, 10}}
	var paths []string
	for _, s := range suites {
		paths = append(paths, s.whole(b))
	}
	p, seconds, peak := scratch(b), make([]float64, len(suites)), 0.0
	for b.Loop() {
		for i, path := range paths {
			cmd := p.command(rootline, verb, path)
			require.Contains(b, finish(b, cmd).stdout, answer)
			seconds[i] += cpuOf(cmd).Seconds()
			peak = max(peak, float64(cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss)*1024/1e6)
		}
	}
	report(b, map[string]float64{
		"s/million-calls": seconds[0] / float64(b.N), "s/million-calls-in-5000-tests": seconds[2] / float64(b.N),
		"calls-x10-ratio": seconds[0] / seconds[1], "scenarios-x10-ratio": seconds[2] / seconds[3], "peak-MB": peak,
	})
}

func BenchmarkDiagnose(b *testing.B) {
	benchmarkQuery(b, "diagnose", "above it)\n  archive.blocks_for")
}

func BenchmarkTree(b *testing.B) { benchmarkQuery(b, "tree", "Archive.add(") }

// BenchmarkLongSuite gives the size of the recording of 5,000 tests with one late failure.
func BenchmarkLongSuite(b *testing.B) {
	path := recordingPath(b)
	for b.Loop() {
		longSuite.record(b, path)
	}
	report(b, map[string]float64{"MB": sizeOf(b, path) / 1e6})
}
