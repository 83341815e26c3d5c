package render_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rootline/rootline/diagnose/compare"
	"github.com/rootline/rootline/render"
	"github.com/rootline/rootline/trace"
)

func keptPath(version int) string { return fmt.Sprintf("../testdata/recordings/format-%d", version) }

func openKept(t testing.TB, version int) *trace.Recording {
	r, err := trace.Open(keptPath(version) + ".rootline")
	require.NoError(t, err, "scripts/sample makes the recording of a new version")
	t.Cleanup(func() { r.Close() })
	return r
}

func objects(t *testing.T, lines string) (all []map[string]any) {
	for line := range strings.Lines(lines) {
		all = append(all, nil)
		require.NoError(t, json.Unmarshal([]byte(line), &all[len(all)-1]))
	}
	return all
}

func TestARecordingOfEachFormatVersionOpensWhole(t *testing.T) {
	for version := 1; version <= trace.FormatVersion; version++ {
		r := openKept(t, version)
		require.NoError(t, r.Damage)
		require.NotNil(t, r.Exit)

		golden, err := os.ReadFile(keptPath(version) + ".jsonl")
		require.NoError(t, err)
		var export strings.Builder
		require.NoError(t, render.JSONL(&export, r))
		want, got := objects(t, string(golden)), objects(t, export.String())
		require.Len(t, got, len(want))
		for i := range want {
			// The export may gain fields.
			assert.Subset(t, got[i], want[i])
		}

		// The export has none of these.
		assert.NotEmpty(t, r.Changes().Lines)
		assert.NotEmpty(t, r.Notes)
		require.NotEmpty(t, r.ExperimentResults())
		assert.NotEmpty(t, r.ExperimentResults()[0].PassingMutations)
		report, err := printed(render.Report(r, nil, render.Options{}))
		require.NoError(t, err)
		for _, text := range []string{
			"  library.normalise  ", "Postage.price", "  payments.chargeKey  ", `return fmt.Sprintf("%d-%d", order.ID, attempt)`,
		} {
			assert.Contains(t, report, text)
		}
	}
}

func TestRecordingsOfTwoFormatVersionsAreComparedAndMerged(t *testing.T) {
	spansOf := func(r *trace.Recording) (count int) {
		for _, s := range r.Scenarios {
			tree, err := r.Tree(s.ID)
			require.NoError(t, err)
			count += tree.Len()
		}
		return count
	}
	for version := 1; version < trace.FormatVersion; version++ {
		old, new := openKept(t, version), openKept(t, trace.FormatVersion)
		readEveryWay(t, old, new)

		c, err := compare.Recordings(old, new, compare.Options{})
		require.NoError(t, err)
		assert.NotZero(t, c.Paired)
		assert.Empty(t, c.Outcomes)

		file, err := os.Create(filepath.Join(t.TempDir(), "merged.rootline"))
		require.NoError(t, err)
		require.NoError(t, trace.Merge(file, []trace.Shard{{Recording: old}, {Recording: new}}, nil))
		require.NoError(t, file.Close())
		merged, err := trace.Open(file.Name())
		require.NoError(t, err)
		defer merged.Close()
		assert.Equal(t, spansOf(old)+spansOf(new), spansOf(merged))
	}
}
