package trace_test

import (
	"bytes"
	"encoding/json"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rootline/rootline/diagnose"
	"github.com/rootline/rootline/trace"
)

var noon = time.Date(2026, 1, 1, 12, 0, 0, 0, time.UTC)

func reopen(t *testing.T, file *bytes.Buffer) *trace.Recording {
	r, err := trace.Read(bytes.NewReader(file.Bytes()), int64(file.Len()))
	require.NoError(t, err)
	return r
}

// shardOf returns a recording that began some time after noon. An entry is a [trace.Entry], a span, or coverage of scenario 1.
func shardOf(t *testing.T, after time.Duration, entries ...any) trace.Shard {
	var file bytes.Buffer
	w := trace.NewWriter(&file, trace.Run{Start: noon.Add(after), Include: []string{after.String()}})
	spans := w.NewSpanWriter()
	for _, entry := range entries {
		switch entry := entry.(type) {
		case trace.Entry:
			w.Add(entry)
		case trace.Span:
			spans.Span(&entry)
		case trace.Coverage:
			w.Coverage(1, &entry)
		}
	}
	spans.Flush()
	require.NoError(t, w.Flush())
	return trace.Shard{Name: "shard at " + after.String(), Recording: reopen(t, &file)}
}

func mergeOf(t *testing.T, shards ...trace.Shard) *trace.Recording {
	var file bytes.Buffer
	require.NoError(t, trace.Merge(&file, shards, nil))
	return reopen(t, &file)
}

func declared(id trace.FunctionID, name, file string) trace.Entry {
	return trace.Entry{Function: &trace.Function{ID: id, Name: name, Location: trace.Location{File: file, Line: 3}}}
}

func written(id trace.FunctionID, line string) trace.Entry {
	return trace.Entry{Source: &trace.Source{Function: id, Line: 3, Lines: []string{line}}}
}

func exited(code int) trace.Entry { return trace.Entry{Exit: &trace.Exit{Time: 100, Code: code}} }

func TestMergeRenumbersAndSetsOneClock(t *testing.T) {
	process := trace.Entry{Process: &trace.Process{ID: 1, Start: 1}}
	limit := trace.Entry{Note: &trace.Note{Kind: trace.Limit, Text: "no floats", Process: 1}}
	section := trace.Entry{Section: &trace.Section{Name: "later", Data: json.RawMessage(`{"by":"name"}`)}}
	dropped := trace.Entry{Dropped: &trace.Dropped{Passed: 2}}
	late := shardOf(t, 1000, process, limit, section, dropped, exited(0), declared(1, "price", "a.go"),
		trace.Entry{Scenario: &trace.Scenario{ID: 1, Process: 1, Name: "sample", Start: 5, End: 6, Sample: true}},
		trace.Entry{Scenario: &trace.Scenario{ID: 2, Process: 1, Name: "open", Start: 10}},
		trace.Span{ID: 7, Scenario: 2, Process: 1, Kind: trace.Call, Function: 1, Start: 11},
		trace.Coverage{Function: 1, Calls: 4})
	early := shardOf(t, 0, process, limit, section, dropped, exited(3), declared(1, "test", "a_test.go"), declared(2, "price", "a.go"), written(2, "code"),
		trace.Entry{Note: &trace.Note{Kind: trace.Muted, Function: 2, Process: 1, Time: 12}},
		trace.Entry{Scenario: &trace.Scenario{ID: 1, Process: 1, Name: "outer", Start: 10, End: 3000}},
		trace.Entry{Scenario: &trace.Scenario{ID: 2, Parent: 1, Process: 1, Name: "inner", Start: 2000, Failures: []trace.Failure{{Time: 2002, Span: 2}}}},
		trace.Span{ID: 1, Scenario: 2, Process: 1, Kind: trace.Call, Function: 1, Start: 2001, Folded: []trace.Fold{{Function: 2, Calls: 9}}},
		trace.Span{ID: 2, Parent: 1, Scenario: 2, Process: 1, Kind: trace.Call, Function: 2, Start: 2002, End: 2003, Ending: trace.Returned},
		trace.Coverage{Function: 2, Calls: 1})
	r := mergeOf(t, late, early)

	assert.Equal(t, trace.Run{Start: noon, Include: []string{"0s", "1µs"}}, r.Run)
	assert.Equal(t, &trace.Exit{Time: 1100, Code: 3}, r.Exit)
	assert.Equal(t, []*trace.Process{{ID: 1, Start: 1001}, {ID: 2, Start: 1}}, r.Processes)
	assert.Equal(t, []*trace.Scenario{
		{ID: 1, Process: 2, Name: "outer", Start: 10, End: 3000},
		{ID: 3, Process: 1, Name: "open", Start: 1010},
		{ID: 4, Parent: 1, Process: 2, Name: "inner", Start: 2000, Failures: []trace.Failure{{Time: 2002, Span: 9}}},
	}, r.Scenarios)
	assert.Equal(t, []*trace.Scenario{{ID: 2, Process: 1, Name: "sample", Start: 1005, End: 1006, Sample: true}}, r.Samples)
	assert.Len(t, r.Functions(), 2)
	assert.Equal(t, written(1, "code").Source, r.Source(1))
	assert.Equal(t, []trace.Note{*limit.Note, {Kind: trace.Muted, Function: 1, Process: 2, Time: 12}}, r.Notes)
	assert.Equal(t, []trace.Section{*section.Section, *section.Section}, r.Sections[:2])
	assert.Equal(t, trace.Dropped{Passed: 4}, r.Dropped)

	var spans []trace.Span
	for _, s := range r.Scenarios {
		tree, err := r.Tree(s.ID)
		require.NoError(t, err)
		for n := range tree.All() {
			spans = append(spans, *n.Span())
		}
	}
	assert.Equal(t, []trace.Span{
		{ID: 7, Scenario: 3, Process: 1, Kind: trace.Call, Function: 1, Name: "price", Start: 1011},
		{ID: 8, Scenario: 4, Process: 2, Kind: trace.Call, Function: 2, Name: "test", Start: 2001, Folded: []trace.Fold{{Function: 1, Calls: 9}}},
		{ID: 9, Parent: 8, Scenario: 4, Process: 2, Kind: trace.Call, Function: 1, Name: "price", Start: 2002, End: 2003, Ending: trace.Returned},
	}, spans)
	for scenario, calls := range map[trace.ScenarioID]uint64{1: 1, 2: 4} {
		coverage, err := r.Coverage(scenario)
		require.NoError(t, err)
		assert.Equal(t, []trace.Coverage{{Function: 1, Calls: calls}}, coverage)
	}
}

func TestMergeTellsOneFunctionFromTwo(t *testing.T) {
	for name, c := range map[string]struct {
		file, text       string
		functions, notes int
	}{
		"a library in another folder": {"/opt/lib/a.py", "key = <secret-ab>", 1, 0},
		"another label for a secret":  {"/home/lib/a.py", "key = <secret-cd>", 1, 0},
		"another file":                {"lib/a.py", "key = <secret-ab>", 2, 0},
		"another version":             {"/home/lib/a.py", "key = None", 2, 1},
	} {
		r := mergeOf(t, shardOf(t, 0, exited(0), declared(1, "f", "/home/lib/a.py"), written(1, "key = <secret-ab>")),
			shardOf(t, 1, exited(0), declared(1, "f", c.file), written(1, c.text)))
		assert.Equal(t, []int{c.functions, c.notes}, []int{len(r.Functions()), len(r.Notes)}, name)
	}
}

func TestMergeChangesNoShardsVerdict(t *testing.T) {
	ran := func(id, pid, parent int, kind trace.ScenarioKind, outcome trace.Outcome) []any {
		return []any{
			trace.Entry{Process: &trace.Process{ID: trace.ProcessID(id), PID: pid, ParentPID: parent, Start: 10}},
			trace.Entry{Scenario: &trace.Scenario{ID: trace.ScenarioID(id), Process: trace.ProcessID(id), Kind: kind, Start: 1, End: 90, Outcome: outcome}},
		}
	}
	// In the first, a program exits with 1 and the command succeeds. Its test has the PID of the second's test runner.
	content := shardOf(t, 0, append(append(ran(1, 7, 1, trace.Test, trace.Passed), ran(2, 9, 1, trace.Program, trace.Failed)...), exited(0))...)
	failed := shardOf(t, 1, append(ran(1, 8, 7, trace.Test, trace.Failed), exited(1))...)
	require.Empty(t, diagnose.New(content.Recording).Failed())
	r := mergeOf(t, content, failed)
	failures := diagnose.New(r).Failed()
	require.Len(t, failures, 1)
	assert.Equal(t, trace.Test, failures[0].Kind)
	assert.Equal(t, []int{10_000_008, 10_000_007}, []int{r.Processes[2].PID, r.Processes[2].ParentPID})
}

func TestMergeNamesAShardThatDidNotEnd(t *testing.T) {
	r := mergeOf(t, shardOf(t, 0, exited(0)), shardOf(t, time.Second))
	assert.Nil(t, r.Exit)
	assert.Equal(t, []trace.Note{{Kind: trace.Gap, Text: "shard at 1s was merged without its end"}}, r.Notes)
}

func TestMergeWritesAValueThatRecursOnce(t *testing.T) {
	noise := make([]byte, 2000)
	_, err := rand.NewChaCha8([32]byte{}).Read(noise)
	require.NoError(t, err)
	value := trace.Value{Kind: trace.List, Items: []trace.Field{{Value: trace.Text(string(noise))}}}
	entries := []any{trace.Entry{Scenario: &trace.Scenario{ID: 1}}}
	for id := range trace.SpanID(5000) {
		entries = append(entries, trace.Span{ID: id + 1, Scenario: 1, Kind: trace.Call, Result: value})
	}
	shard := shardOf(t, 0, entries...)
	r := mergeOf(t, shard)
	assert.InEpsilon(t, shard.Weight(1), r.Weight(1), 0.1)
	tree, err := r.Tree(1)
	require.NoError(t, err)
	assert.Equal(t, value.Items, tree.Node(5000).Result().Items)
}
