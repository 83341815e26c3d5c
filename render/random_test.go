package render_test

import (
	"fmt"
	"io"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/rootline/rootline/diagnose"
	"github.com/rootline/rootline/internal/scripted"
	"github.com/rootline/rootline/probes/event"
	"github.com/rootline/rootline/render"
	"github.com/rootline/rootline/trace"
)

// A randomRun grows small trees of calls, statements and requests. It draws on few values, so that trails find something to follow.
type randomRun struct {
	*scripted.Run
	random   *rand.Rand
	server   event.Process
	requests int
}

func pick[T any](r *randomRun, choices ...T) T { return choices[r.random.IntN(len(choices))] }

func (r *randomRun) value() trace.Value {
	v := pick(r, trace.Text("kettle"), trace.Text("kettle"), trace.Text("KETTLE"), trace.Text("teapot"), trace.Text(""), trace.Int(4711),
		trace.Int(4700), trace.Int(11), trace.Int(2), trace.Value{Kind: trace.Bool, Text: "false"}, trace.Value{Kind: trace.Null, Text: "None"})
	row := trace.Value{Kind: trace.Record, Items: []trace.Field{{Name: "title", Value: v}}, Identity: 7}
	return pick(r, v, v, v, v, row, trace.Value{Kind: trace.List, Items: []trace.Field{{Value: row}}}, trace.Value{Kind: trace.List})
}

// grow adds up to three children to a span. Calls are made only in the test's own process.
func (r *randomRun) grow(parent event.Span, depth int, isServer bool) {
	for range r.random.IntN(min(depth, 3) + 1) {
		begin := event.Begin{Time: r.Now(), CallLine: pick(r, 0, 2, 3), Thread: pick[uint64](r, 1, 1, 1, 2)}
		args, result := []trace.Field{{Name: pick(r, "title", "id"), Value: r.value()}}, r.value()
		effect := event.Effect{Begin: begin, Args: args, Kind: pick(r, trace.Call, trace.Call, trace.Call, trace.SQL, trace.HTTPOut, trace.HTTPIn)}
		var spans []event.Span
		switch {
		case effect.Kind == trace.Call && !isServer:
			name := pick(r, "load", "save", "getTitle", "TestHelper")
			spans = append(spans, parent.Call(event.Call{Begin: begin, Func: r.Func(name), Args: func() []trace.Field { return args }}))
			r.grow(spans[0], depth-1, false)
		case effect.Kind == trace.HTTPOut || effect.Kind == trace.HTTPIn && !isServer:
			spans, result = r.request(parent, effect, depth, isServer), trace.Int(pick[int64](r, 200, 200, 404, 500))
		default:
			effect.Kind, effect.Name = trace.SQL, "SELECT title FROM items WHERE id = ?"
			if r.random.IntN(2) == 0 {
				effect.Name = pick(r, "INSERT INTO items (title) VALUES (?)", "UPDATE items SET title = ?")
				result = trace.Int(pick[int64](r, 0, 1, 1))
			}
			spans = append(spans, parent.Effect(effect))
		}
		end := event.End{Ending: trace.Returned, Results: func() []trace.Field { return []trace.Field{{Value: result}} }}
		end.Path = []trace.Edge{{From: trace.Boundary, To: 2}, {From: 2, To: pick[int32](r, 3, 4)}}
		if r.random.IntN(8) == 0 {
			end.Error = &trace.Error{Type: "Error", Message: "no kettle is left"}
		}
		for _, span := range spans {
			end.Time = r.Now()
			span.End(end)
		}
	}
}

// request begins a request, which another process may serve. It returns the request's spans, the innermost first.
func (r *randomRun) request(parent event.Span, effect event.Effect, depth int, isServer bool) []event.Span {
	r.requests++
	effect.Name, effect.Route = "POST /items", "POST /items"
	spans := []event.Span{parent.Effect(effect)}
	if effect.Kind == trace.HTTPIn {
		r.grow(spans[0], depth-1, isServer)
	} else if r.random.IntN(3) > 0 {
		effect.Time, effect.Kind, effect.Socket = r.Now(), trace.HTTPIn, event.Socket{Client: fmt.Sprint("127.0.0.1:", r.requests), Server: ":80"}
		spans[0].Connect(effect.Socket)
		spans = []event.Span{r.server.Root().Effect(effect), spans[0]}
		r.grow(spans[0], depth-1, true)
	}
	body := r.value()
	for _, span := range spans {
		span.Amend(event.Amendment{ResponseBody: body})
	}
	return spans
}

// randomRecording has a test that passes, and several that fail. Half of the tests have no call of their own around their spans.
func randomRecording(t *testing.T, seed uint64) *trace.Recording {
	const tests = 12
	r := &randomRun{Run: scripted.Start(t, 0), random: rand.New(rand.NewPCG(seed, 1))}
	r.server = r.Collector.Process(trace.Process{Program: "server"})
	for i := range tests {
		scenario := r.Process.Root().Test(event.Test{Time: r.Now(), Name: fmt.Sprint("Test", i)})
		var call event.Span
		top := scenario.Top()
		if i%2 == 0 {
			call = r.Call(top, fmt.Sprint("Test", i))
			top = call
		}
		r.grow(top, 4, false)
		if i > 0 {
			message := pick(r, "got kettle, want teapot", "got 4711, want 11", "got 2, want 1", "got 200, want 404", "no kettle is left")
			scenario.Fail(&trace.Failure{Time: r.Now(), Message: message}, call)
		}
		if call != nil {
			r.Return(call, trace.Value{})
		}
		scenario.Finish(r.Now(), trace.Passed)
	}
	return r.Finish(1)
}

func TestAnyShapeOfTreeCanBeDiagnosed(t *testing.T) {
	for seed := range uint64(40) {
		recording := randomRecording(t, seed)
		require.NotPanics(t, func() {
			require.NoError(t, render.DiagnosesJSON(io.Discard, recording, nil, render.Options{}))
			_, err := render.Report(recording, nil, render.Options{MaxChars: 5000, Question: diagnose.Question{Symptom: "kettle costs 4711"}})
			require.NoError(t, err)
			_, err = render.Why(recording, nil, "4711", render.Options{})
			require.NoError(t, err)
		}, "seed %d", seed)
	}
}
