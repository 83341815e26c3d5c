package independent

import (
	"bytes"
	"maps"
	"os"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/rootline/rootline/trace"
)

func TestSavedRecordingsReadAsThePageSays(t *testing.T) {
	for version, name := range map[uint64]string{1: "format-1.rootline", 2: "format-2.rootline"} {
		t.Run(name, func(t *testing.T) {
			data, err := os.ReadFile("../../testdata/recordings/" + name)
			require.NoError(t, err)
			require.Equal(t, version, readBothWays(t, data).version)
		})
	}
}

func TestRandomRecordingReadsAsThePageSays(t *testing.T) {
	data := randomRecording(t)
	require.EqualValues(t, 1<<21-1, readBothWays(t, data).partsSeen, "the rows should use every bit of the mask")

	whole, err := trace.Read(bytes.NewReader(data), int64(len(data)))
	require.NoError(t, err)
	fates := map[trace.ScenarioID]trace.Fate{1: trace.Gone, 2: trace.Whole, 3: trace.Trimmed, 4: trace.Sampled, 5: trace.Whole, 6: trace.Whole}
	var trimmed bytes.Buffer
	require.NoError(t, whole.Copy(&trimmed, func(id trace.ScenarioID) trace.Fate { return fates[id] }, 0))
	require.Less(t, trimmed.Len(), len(data))
	readBothWays(t, trimmed.Bytes())
}

// readBothWays requires that the independent reader and package trace find the same spans and coverage in a file.
func readBothWays(t *testing.T, data []byte) *recording {
	t.Helper()
	ours := read(data)
	theirs, err := trace.Read(bytes.NewReader(data), int64(len(data)))
	require.NoError(t, err)
	require.NoError(t, theirs.Damage)

	var listed, wantListed []uint64
	for id, s := range ours.scenarios {
		if s.Into == 0 {
			listed = append(listed, id)
		}
	}
	spans, records := 0, 0
	for _, s := range slices.Concat(theirs.Scenarios, theirs.Samples) {
		id := uint64(s.ID)
		wantListed = append(wantListed, id)

		tree, err := theirs.Tree(s.ID)
		require.NoError(t, err)
		require.Equal(t, tree.Len(), len(ours.spans[id]), "spans of scenario %d", id)
		for node := range tree.All() {
			require.Contains(t, ours.spans[id], uint64(node.ID()))
			require.Equal(t, node.Span(), asSpan(ours.spans[id][uint64(node.ID())], s.ID))
			spans++
		}

		want, err := theirs.Coverage(s.ID)
		require.NoError(t, err)
		require.Len(t, ours.coverage[id], len(want))
		for i, function := range slices.Sorted(maps.Keys(ours.coverage[id])) {
			c := ours.coverage[id][function]
			want[i].Path = asSet(want[i].Path)
			require.Equal(t, want[i], trace.Coverage{
				Function: trace.FunctionID(function), Calls: c.Calls, Folded: c.WithoutSpan, Muted: c.Muted, Path: asSet(asPath(c.Edges)),
			})
			records++
		}
	}
	require.ElementsMatch(t, wantListed, listed)
	require.Positive(t, spans)
	require.Positive(t, records)
	return ours
}

func convert[From, To any](items []From, one func(From) To) (converted []To) {
	for _, item := range items {
		converted = append(converted, one(item))
	}
	return converted
}

func asSpan(s *span, scenario trace.ScenarioID) *trace.Span {
	return &trace.Span{
		ID: trace.SpanID(s.ID), Parent: trace.SpanID(s.Parent), Scenario: scenario, Process: trace.ProcessID(s.Process), Thread: s.Thread,
		Kind: trace.Kind(s.Kind), Function: trace.FunctionID(s.Function), Name: s.Name, CallLine: int(s.CallLine),
		Start: time.Duration(s.Start), End: time.Duration(s.End),
		Ending: map[string]trace.Ending{
			"running": trace.Running, "returned": trace.Returned, "threw": trace.Threw, "abandoned": trace.Abandoned, "unseen": trace.Unseen,
		}[s.Ending],
		Args: asFields(s.Arguments), Result: asValue(s.Result), Changed: asFields(s.Changed),
		Attributes: asFields(s.Attributes), Payload: asFields(s.Payload), Path: asPath(s.Path),
		Error:  asError(s.Error),
		Caught: convert(s.Caught, func(f *failure) trace.Error { return *asError(f) }),
		Steps: convert(s.Steps, func(s step) trace.Step {
			return trace.Step{Line: int(s.Line), Omitted: int(s.Omitted), Locals: asFields(s.Locals)}
		}),
		Folded: convert(s.Folded, func(f folded) trace.Fold { return trace.Fold{Function: trace.FunctionID(f.Function), Calls: f.Count} }),
		Links:  convert(s.Links, func(id uint64) trace.SpanID { return trace.SpanID(id) }),
	}
}

// valueKinds has the kinds of value under the numbers that the page gives them.
var valueKinds = []trace.ValueKind{
	trace.Absent, trace.Null, trace.Bool, trace.Number, trace.String, trace.Bytes, trace.Time, trace.Symbol, trace.List, trace.Map,
	trace.Record, trace.Tuple, trace.ErrorValue, trace.Secret, trace.Unreadable, trace.Opaque, trace.Elided,
}

func asValue(v value) trace.Value {
	return trace.Value{Kind: valueKinds[v.Kind], Type: v.Type, Text: v.Text, Items: asFields(v.Items), More: int(v.LeftOut), Identity: v.Identity}
}

func asFields(fields []field) []trace.Field {
	return convert(fields, func(f field) trace.Field { return trace.Field{Name: f.Name, Value: asValue(f.Value)} })
}

func asPath(edges []edge) []trace.Edge {
	return convert(edges, func(e edge) trace.Edge {
		return trace.Edge{From: int32(e.From), To: int32(e.To), Branch: uint32(e.Branch)}
	})
}

func asSet(edges []trace.Edge) []trace.Edge {
	return slices.Compact(slices.SortedFunc(slices.Values(edges), trace.Edge.Compare))
}

func asError(f *failure) *trace.Error {
	if f == nil {
		return nil
	}
	stack := convert(f.Frames, func(f frame) trace.Frame {
		return trace.Frame{Function: f.Function, Location: trace.Location{File: f.File, Line: int(f.Line)}}
	})
	return &trace.Error{Type: f.Type, Message: f.Message, Stack: stack, Cause: asError(f.Cause)}
}
