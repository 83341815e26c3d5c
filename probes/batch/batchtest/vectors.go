// Package batchtest holds the vectors for the limits on values and for the budget, which the tests of every probe share.
// values.txt and budget.txt explain their columns.
package batchtest

import (
	_ "embed"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

var (
	//go:embed values.txt
	valueVectors string
	//go:embed budget.txt
	budgetVectors string
)

// Probe selects a column of expected results.
type Probe int

// The probes, in the order of their columns.
const (
	Python Probe = iota
	JVM
	Go
)

// Value is a test vector for the limits on values: of an argument with some Shape and Size, a probe must show Shown.
type Value struct {
	Shape       string
	Size, Shown int
}

// Run is a number of calls that behave alike. Behavior is "same", "other" or "failing".
type Run struct {
	Calls    int
	Behavior string
}

// Budget says how many of a function's calls a probe sends under a budget.
type Budget struct {
	Budget int
	Runs   []Run
	Sent   int
}

// Values returns the vectors for a probe's value reader.
func Values(t testing.TB, probe Probe) []Value {
	var vectors []Value
	for _, row := range rows(t, valueVectors, probe) {
		vectors = append(vectors, Value{Shape: row[0], Size: parseNumber(t, row[1]), Shown: parseNumber(t, row[2])})
	}
	return vectors
}

// Budgets returns the vectors for a probe's part in the budget.
func Budgets(t testing.TB, probe Probe) []Budget {
	var vectors []Budget
	for _, row := range rows(t, budgetVectors, probe) {
		vector := Budget{Budget: parseNumber(t, row[0]), Sent: parseNumber(t, row[2])}
		for run := range strings.SplitSeq(row[1], ", ") {
			calls, behavior, _ := strings.Cut(run, " ")
			vector.Runs = append(vector.Runs, Run{Calls: parseNumber(t, calls), Behavior: behavior})
		}
		vectors = append(vectors, vector)
	}
	return vectors
}

// rows returns the two columns of input and the probe's own column, for each line that applies to the probe.
func rows(t testing.TB, text string, probe Probe) [][3]string {
	var all [][3]string
	for line := range strings.Lines(text) {
		if strings.HasPrefix(line, "#") {
			continue
		}
		columns := strings.Split(strings.TrimSpace(line), " | ")
		require.Len(t, columns, 5, line)
		if expected := columns[2+probe]; expected != "-" {
			all = append(all, [3]string{columns[0], columns[1], expected})
		}
	}
	require.NotEmpty(t, all)
	return all
}

func parseNumber(t testing.TB, text string) int {
	n, err := strconv.Atoi(text)
	require.NoError(t, err)
	return n
}
