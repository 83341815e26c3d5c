package e2e

import (
	"os"
	"path/filepath"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// BenchmarkCall measures what recording adds to a call with one argument and one result. Each figure
// is the difference between a run with many calls and one with none, so start-up drops out.
func BenchmarkCall(b *testing.B) {
	needRecording(b)
	zoo, path := in(b, "zoo"), filepath.Join(b.TempDir(), "run.rootline")
	program := zoo.build("./hot")
	type cost struct {
		wall, cpu time.Duration
		bytes     int64
	}
	measure := func(budget string, calls int) cost {
		cmd := zoo.command(rootline, "run", "--out", path, "--budget", budget, "--", program, strconv.Itoa(calls))
		start := time.Now()
		require.Zero(b, finish(b, cmd).code)
		wall := time.Since(start)
		info, err := os.Stat(path)
		require.NoError(b, err)
		return cost{wall, cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime(), info.Size()}
	}

	const calls = 200_000
	var kept, muted cost
	add := func(sum *cost, many, none cost) {
		*sum = cost{sum.wall + many.wall - none.wall, sum.cpu + many.cpu - none.cpu, sum.bytes + many.bytes - none.bytes}
	}
	for b.Loop() {
		add(&kept, measure("0", calls), measure("0", 0))
		add(&muted, measure("100", calls), measure("100", 0))
	}
	total := float64(b.N * calls)
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(float64(kept.wall)/total, "wall-ns/call")
	b.ReportMetric(float64(kept.cpu)/total, "cpu-ns/call")
	b.ReportMetric(float64(kept.bytes)/total, "bytes/call")
	b.ReportMetric(float64(muted.wall)/float64(kept.wall), "muted/kept")
}

// BenchmarkDemo sets the demo's tests, recorded, against the same tests unrecorded.
func BenchmarkDemo(b *testing.B) {
	needRecording(b)
	payments := in(b, "payments")
	test := []string{"go", "test", "-count=1", "./..."}
	record := append([]string{rootline, "run", "--out", filepath.Join(b.TempDir(), "run.rootline"), "--"}, test...)
	measure := func(command []string) time.Duration {
		start := time.Now()
		require.Equal(b, 1, payments.run(command...).code)
		return time.Since(start)
	}
	// These fill the build cache.
	measure(test)
	measure(record)

	var plain, recorded time.Duration
	for b.Loop() {
		plain += measure(test)
		recorded += measure(record)
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(plain.Seconds()/float64(b.N), "plain-s")
	b.ReportMetric(float64(recorded)/float64(plain), "recorded/plain")
}
