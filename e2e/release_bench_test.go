package e2e

import (
	"fmt"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"
)

// format1Release is the commit that was released with recording format 1.
const format1Release = "7171540"

func buildRelease(b *testing.B) string {
	folder := b.TempDir()
	in(b, "..").must("sh", "-c", `git archive "$0" | tar -x -C "$1" && make -s -C "$1" build`, format1Release, folder)
	return filepath.Join(folder, "bin/rootline")
}

// A cost holds the sums of one build's figures, by their units.
type cost map[string]float64

// benchmarkBoth reports each figure of this build as a share of the release's.
func benchmarkBoth(b *testing.B, release string, prepare func(recorder string) (measure func(cost))) {
	ours, theirs := cost{}, cost{}
	measureOurs, measureTheirs := prepare(rootline), prepare(release)
	inTurn(b, func() { measureOurs(ours) }, func() { measureTheirs(theirs) })
	shares := map[string]float64{}
	for unit := range ours {
		shares[unit+"-ratio"] = ours[unit] / theirs[unit]
	}
	report(b, shares)
}

// BenchmarkBesideRelease sets this build against the release of format 1. Each reads the recordings that it has made itself.
func BenchmarkBesideRelease(b *testing.B) {
	release := buildRelease(b)
	query := func(verb, script string) func(*testing.B) {
		return func(b *testing.B) {
			benchmarkBoth(b, release, func(recorder string) func(cost) {
				p, path := in(b, "python/long").python(), recordingPath(b)
				out := p.run(append([]string{recorder, "run", "--out", path, "--budget", "0", "--", "python"}, strings.Fields(script)...)...)
				require.Equal(b, 1, out.code, out.stderr)
				return func(sum cost) {
					cmd := p.command(recorder, verb, path)
					require.Contains(b, finish(b, cmd).stdout, "FAILED")
					sum["time"] += cpuOf(cmd).Seconds()
					sum["memory"] += float64(cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss)
					sum["size"] += sizeOf(b, path)
				}
			})
		}
	}
	calls := fmt.Sprint("test_archive.py 20 40 ", sized(1_000_000/callsOfAFile), " 10")
	b.Run("diagnose", query("diagnose", calls))
	b.Run("tree", query("tree", calls))
	b.Run("statements", query("diagnose", fmt.Sprint("test_statements.py ", sized(200_000))))
	b.Run("collector", func(b *testing.B) {
		p := javaWorkload(b, "callheavy")
		benchmarkBoth(b, release, func(recorder string) func(cost) {
			path := recordingPath(b)
			spent := func(rounds int) float64 {
				seconds, _ := p.recorderSpent(recorder, []string{"--out", path, "--budget", "0", "--include", "com.google.gson"},
					"java", "-cp", "target/classes:target/dependency/gson.jar", "bench.Main", strconv.Itoa(rounds))
				return seconds
			}
			return func(sum cost) {
				idle := spent(0)
				sum["time"] += spent(sized(500)) - idle
				sum["size"] += sizeOf(b, path)
			}
		})
	})
}
