package independent

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/rootline/rootline/trace"
)

const (
	randomFunctions = 4
	randomScenarios = 7 // the sixth becomes a part of the fifth, and the seventh is not in the catalog
)

// generator writes rows that use every part of the format, in combinations that no probe would send.
type generator struct {
	*rand.Rand
	rows   *trace.SpanWriter
	lastID trace.SpanID
	begun  map[trace.ScenarioID][]trace.SpanID
}

func randomRecording(t *testing.T) []byte {
	var file bytes.Buffer
	w := trace.NewWriter(&file, trace.Run{})
	for id := range trace.FunctionID(randomFunctions) {
		w.Add(trace.Entry{Function: &trace.Function{ID: id + 1, Name: fmt.Sprint("f", id), Parameters: []string{"p", "q", "r"}[:id]}})
	}
	for id := trace.ScenarioID(1); id < randomScenarios; id++ {
		w.Add(trace.Entry{Scenario: &trace.Scenario{ID: id, Kind: trace.Test, Name: fmt.Sprint("test", id), Outcome: trace.Passed}})
	}

	g := &generator{Rand: rand.New(rand.NewPCG(1, 2)), rows: w.NewSpanWriter(), begun: map[trace.ScenarioID][]trace.SpanID{}}
	for range 100 {
		scenario := trace.ScenarioID(1 + g.IntN(randomScenarios))
		for range 30 {
			g.rows.Row(g.row(scenario))
		}
		calls := g.Uint64N(9)
		w.Coverage(scenario, &trace.Coverage{Function: g.function(), Calls: calls, Folded: calls / 2, Muted: g.oneIn(4), Path: g.path()})
		if g.oneIn(5) {
			g.rows.Flush()
			require.NoError(t, w.Flush())
		}
	}
	w.Add(trace.Entry{Scenario: &trace.Scenario{ID: 6, Into: 5}})
	g.rows.Flush()
	require.NoError(t, w.Flush())
	return file.Bytes()
}

func (g *generator) oneIn(n int) bool { return g.IntN(n) == 0 }

func (g *generator) function() trace.FunctionID { return trace.FunctionID(1 + g.IntN(randomFunctions)) }

// some returns no items half of the time, and otherwise up to three.
func some[T any](g *generator, item func() T) (items []T) {
	for range max(0, g.IntN(6)-2) {
		items = append(items, item())
	}
	return items
}

// row returns the first row of a new span, or a later row of a recent span.
func (g *generator) row(scenario trace.ScenarioID) *trace.Row {
	row := &trace.Row{Scenario: scenario}
	begun := g.begun[scenario]
	recent := func() trace.SpanID { return begun[max(0, len(begun)-1-g.IntN(3))] }
	if len(begun) == 0 || g.oneIn(2) {
		g.lastID += trace.SpanID(1 + g.IntN(5)/4)
		row.ID, row.Kind, row.Function, row.Start = g.lastID, trace.Call, g.function(), time.Duration(g.IntN(1e6))
		row.Process, row.Thread = trace.ProcessID(1+g.IntN(5)/4), g.Uint64N(5)/4
		if g.oneIn(4) {
			row.Kind, row.Function = []trace.Kind{trace.SQL, trace.Log, "unknown"}[g.IntN(3)], 0
		}
		if len(begun) > 0 && !g.oneIn(5) {
			row.Parent = recent()
		}
		g.begun[scenario] = append(begun, row.ID)
	} else {
		row.ID = recent()
		if g.oneIn(8) && row.ID != begun[0] {
			row.Parent = begun[0]
		}
		if g.oneIn(20) {
			row.ID += 1e6 // a span with no first row
		}
	}

	if g.oneIn(2) {
		row.Ending, row.End = trace.Returned+trace.Ending(g.IntN(4)), time.Duration(1e6+g.IntN(1e6))
	}
	row.CallLine = g.IntN(3) * 7
	row.Args, row.Results, row.After = some(g, g.slot), some(g, g.slot), some(g, g.slot)
	row.Path = g.rows.Path(g.path())
	row.Folded = some(g, func() trace.Fold { return trace.Fold{Function: g.function(), Calls: 1 + g.Uint64N(300)} })
	if g.oneIn(3) {
		row.Details = g.details(row)
	}
	return row
}

func (g *generator) details(row *trace.Row) *trace.RowDetails {
	field := func() trace.Field { return g.field(2) }
	s := &trace.Span{
		Kind: row.Kind, Name: g.word(), Changed: some(g, field), Attributes: some(g, field),
		Caught:  some(g, func() trace.Error { return *g.error() }),
		Payload: some(g, func() trace.Field { return trace.Field{Name: trace.Part(g.IntN(3)).String(), Value: g.value(2)} }),
		Steps:   some(g, func() trace.Step { return trace.Step{Line: g.IntN(50), Omitted: g.IntN(2), Locals: some(g, field)} }),
		Links:   some(g, func() trace.SpanID { return trace.SpanID(1 + g.IntN(2000)) }),
	}
	if g.oneIn(2) {
		s.Error = g.error()
	}
	details := g.rows.Details(s)
	return &details
}

func (g *generator) word() string { return []string{"", "a", "b", "c", "é"}[g.IntN(5)] }

func (g *generator) slot() trace.Slot {
	if g.oneIn(6) {
		return trace.Slot{}
	}
	return g.rows.Slot(g.field(2))
}

func (g *generator) field(depth int) trace.Field {
	return trace.Field{Name: g.word(), Value: g.value(depth)}
}

func (g *generator) value(depth int) trace.Value {
	v := trace.Value{Kind: valueKinds[1+g.IntN(len(valueKinds)-1)], Text: g.word()}
	if depth > 0 && g.oneIn(2) {
		v = trace.Value{Kind: trace.Record, Type: g.word()}
		for _, name := range []string{"x", "y", "z", ""} {
			if g.oneIn(2) {
				v.Items = append(v.Items, trace.Field{Name: name, Value: g.value(depth - 1)})
			}
		}
	}
	if g.oneIn(5) {
		v.More = g.IntN(4) - 1
	}
	if g.oneIn(3) {
		v.Identity = g.Uint64N(500)
	}
	return v
}

func (g *generator) path() []trace.Edge {
	return some(g, func() trace.Edge { return trace.Edge{From: g.Int32N(4) - 1, To: g.Int32N(4) - 1, Branch: g.Uint32N(2)} })
}

func (g *generator) error() *trace.Error {
	err := &trace.Error{Type: g.word(), Message: g.word(), Stack: some(g, func() trace.Frame {
		return trace.Frame{Function: g.word(), Location: trace.Location{File: g.word(), Line: g.IntN(99)}}
	})}
	if g.oneIn(3) {
		err.Cause = g.error()
	}
	return err
}
