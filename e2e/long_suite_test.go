package e2e

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rootline/rootline/trace"
)

func TestALongSuiteStaysSmallAndKeepsItsLateFailureWhole(t *testing.T) {
	t.Parallel()
	p, path := scratch(t), filepath.Join(t.TempDir(), "run.rootline")
	report := longSuite.record(t, path)
	assert.Contains(t, firstSuspect(report), "archive.blocks_for")
	assert.Contains(t, report, "none of the 4999 passing tests")
	assert.Contains(t, report, "only counts and paths are left of")
	info, err := os.Stat(path)
	require.NoError(t, err)
	assert.Less(t, info.Size(), int64(100e6))
	left, err := os.ReadDir(filepath.Dir(path))
	require.NoError(t, err)
	assert.Len(t, left, 1, "no draft is left")

	r, err := trace.Open(path)
	require.NoError(t, err)
	defer r.Close()
	var whole, trimmed []*trace.Scenario
	var weight float64
	for _, s := range r.Scenarios {
		if s.Kind == trace.Test && s.Trimmed {
			trimmed = append(trimmed, s)
		} else if s.Kind == trace.Test {
			whole, weight = append(whole, s), weight+r.Weight(s.ID)
		}
	}
	require.Len(t, append(whole, trimmed...), longSuite.tests)
	require.Greater(t, weight/float64(len(whole))*float64(longSuite.tests), 100e6, "untrimmed, it would be over the limit")
	assert.Contains(t, p.must(rootline, "tree", path, "--scenario", trimmed[0].Name), "Its calls were dropped")

	failed := slices.IndexFunc(whole, func(s *trace.Scenario) bool { return s.Name == longSuite.failing() })
	require.GreaterOrEqual(t, failed, 0, "the failure is not trimmed")
	tree, err := r.Tree(whole[failed].ID)
	require.NoError(t, err)
	added := 0
	for n := range tree.All() {
		if n.Name() == "archive.Archive.add" {
			added++
			assert.NotEmpty(t, n.Arg("content").Items)
			assert.Equal(t, "Entry", n.Result().Type)
			assert.NotEmpty(t, n.Path())
			assert.Equal(t, callsOfAFile-1, n.ChildCount())
		}
	}
	assert.Equal(t, longSuite.failingFiles, added)
}
