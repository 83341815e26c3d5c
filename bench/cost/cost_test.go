package main

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func lineOf(t *testing.T, name, output string, failure error) (string, error) {
	chosen, err := chooseRows(name)
	require.NoError(t, err)
	return chosen[0].measureLine(func(b benchmark) (figures, error) { return b.parseFigures([]byte(output)), failure }, "a machine")
}

func TestARowSaysWhetherItHolds(t *testing.T) {
	line, err := lineOf(t, "jvm", "BenchmarkJVMCall\nBenchmarkJVMCall-2 \t 3\t 30000 appmap-ns/call\t 123.45 budgeted-ns/call\t 600 ns/call\n", nil)
	require.NoError(t, err)
	assert.Contains(t, line, "| 0.6 µs, 1/50 of AppMap's 30 µs<br>With the default budget: 0.123 µs | yes | a machine |")

	line, err = lineOf(t, "spring", "BenchmarkService/spring-2 1 1.16 cpu-ratio 900000 plain-ns/request 1.3 warming-cpu-ratio\n", nil)
	require.NoError(t, err)
	assert.Contains(t, line, "| 1.16 times 0.9 ms<br>While it warms up: 1.3 times | **no** |")
}

func TestARowThatIsNotMeasuredSaysWhy(t *testing.T) {
	for output, why := range map[string]string{
		"BenchmarkGoCall-2 1 9000 uprobes-ns/call\n":                  "Not measured: the benchmark GoCall gave no empty-ns/call | unknown |",
		"BenchmarkGoCall-2 1 9000 uprobes-ns/call -3 empty-ns/call\n": "is noise | unknown |",
	} {
		line, err := lineOf(t, "go-uprobes", output, nil)
		require.Error(t, err)
		assert.Contains(t, line, why)
	}
	line, _ := lineOf(t, "start", "", errors.New(failureReason("BenchmarkStart\n    bench_test.go:7: no a|b\n--- SKIP: BenchmarkStart\n")))
	assert.Contains(t, line, `| Not measured: no a\|b | unknown |`)
	assert.Equal(t, "Received unexpected error: no room", failureReason("    a_test.go:7: \n        \tError Trace:\t/a_test.go:7\n"+
		"        \tError:      \tReceived unexpected error:\n        \t            \tno room\n        \tTest:       \tBenchmarkA\n"))
}

func TestOnlyTheMeasuredRowIsRewritten(t *testing.T) {
	page := filepath.Join(t.TempDir(), "page.md")
	text := "before\n" + opening + closing + "after\n"
	for _, line := range []string{"| `jvm` | old |", "| `tree` | kept |", "| `jvm` | new |"} {
		require.NoError(t, os.WriteFile(page, []byte(text), 0o644))
		var err error
		text, err = pageWithRow(page, strings.Split(line, "`")[1], line)
		require.NoError(t, err)
	}
	assert.Regexp(t, "(?s)^before\n.*`jvm` . new .*`tree` . kept .*after\n$", text)
	assert.Equal(t, len(rows)-2, strings.Count(text, "Not measured yet"))

	require.NoError(t, os.WriteFile(page, []byte("before\n"+opening), 0o644))
	assert.ErrorContains(t, run(page, "", false), "round its table")
	assert.ErrorContains(t, run(page, "jvn", false), "there is no row")
}
