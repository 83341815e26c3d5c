package render_test

import (
	"flag"
	"fmt"
	"io"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rootline/rootline/bench/sentences"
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
	declared map[string]event.Func
}

// function returns a function in a file of its own. Those of a scripted run are all on the same lines of one file, where a line that one
// of them ran would count for the others.
func (r *randomRun) function(name string) event.Func {
	if r.declared[name] == nil {
		described := trace.Function{Name: name, Location: trace.Location{File: name + ".go", Line: 1}, Test: strings.HasPrefix(name, "Test")}
		r.declared[name] = r.Process.Function(event.Function{Function: described, SourceLine: 1, Source: slices.Repeat([]string{"code"}, 5)})
	}
	return r.declared[name]
}

func pick[T any](r *randomRun, choices ...T) T { return choices[r.random.IntN(len(choices))] }

func (r *randomRun) value() trace.Value {
	v := pick(r, trace.Text("kettle"), trace.Text("kettle"), trace.Text("KETTLE"), trace.Text("teapot"), trace.Text(""), trace.Int(4711),
		trace.Int(4700), trace.Int(11), trace.Int(2), trace.Value{Kind: trace.Bool, Text: "false"}, trace.Value{Kind: trace.Null, Text: "None"})
	row := trace.Value{Kind: trace.Record, Items: []trace.Field{{Name: "title", Value: v}}, Identity: 7}
	return pick(r, v, v, v, v, row, trace.Value{Kind: trace.List, Items: []trace.Field{{Value: row}}}, trace.Value{Kind: trace.List})
}

// grow adds up to three children to a span. Calls are made only in the test's own process. It returns the last line from which it
// made a child, or zero.
func (r *randomRun) grow(parent event.Span, depth int, isServer bool) (lastLine int) {
	for range r.random.IntN(min(depth, 3) + 1) {
		begin := event.Begin{Time: r.Now(), CallLine: pick(r, 0, 2, 3), Thread: pick[uint64](r, 1, 1, 1, 2)}
		args, result := []trace.Field{{Name: pick(r, "title", "id"), Value: r.value()}}, r.value()
		effect := event.Effect{Begin: begin, Args: args, Kind: pick(r, trace.Call, trace.Call, trace.Call, trace.SQL, trace.HTTPOut, trace.HTTPIn)}
		var spans []event.Span
		exitLine := pick[int32](r, 3, 4)
		lastLine = max(lastLine, begin.CallLine)
		switch {
		case effect.Kind == trace.Call && !isServer:
			name := pick(r, "load", "save", "getTitle", "TestHelper")
			spans = append(spans, parent.Call(event.Call{Begin: begin, Func: r.function(name), Args: func() []trace.Field { return args }}))
			// A call's path has each line from which it made a child.
			if r.grow(spans[0], depth-1, false) == 3 {
				exitLine = 3
			}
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
		end.Path = []trace.Edge{{From: trace.Boundary, To: 2}, {From: 2, To: exitLine}, {From: exitLine, To: trace.Boundary}}
		if r.random.IntN(8) == 0 {
			end.Error = &trace.Error{Type: "Error", Message: "no kettle is left"}
		}
		for _, span := range spans {
			end.Time = r.Now()
			span.End(end)
		}
	}
	return lastLine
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
	r := &randomRun{Run: scripted.Start(t, 0), random: rand.New(rand.NewPCG(seed, 1)), declared: map[string]event.Func{}}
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

// checkReport checks each sentence of a report on some scenarios, or with none given on all.
func checkReport(t *testing.T, recording *trace.Recording, scenarios []*trace.Scenario, o render.Options) {
	t.Helper()
	report, err := render.Report(recording, scenarios, o)
	require.NoError(t, err)
	checker := sentences.New(recording)
	if checker.Symptom = o.Question.Symptom; checker.Symptom != "" {
		fits, err := diagnose.New(recording).Fitting(checker.Symptom)
		require.NoError(t, err)
		for _, fit := range fits.Best {
			checker.Picked = append(checker.Picked, fit.Scenario)
		}
	}
	result, err := checker.Check(report.String())
	require.NoError(t, err)
	// The checker has no rules of its own by which to count the findings that a report leaves out.
	unchecked := slices.DeleteFunc(result.Unchecked, func(line string) bool { return strings.HasSuffix(line, "more, which --json lists") })
	assert.Empty(t, append(result.False, unchecked...), report.String())
}

var seeds = flag.Uint64("seeds", 40, "how many random recordings to diagnose")

func TestAnyShapeOfTreeIsDiagnosedTruly(t *testing.T) {
	for seed := range *seeds {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			recording := randomRecording(t, seed)
			require.NoError(t, render.DiagnosesJSON(io.Discard, recording, nil, render.Options{}))
			_, err := render.Why(recording, nil, "4711", render.Options{})
			require.NoError(t, err)
			checkReport(t, recording, nil, render.Options{MaxChars: 5000})
			checkReport(t, recording, nil, render.Options{MaxChars: 5000, Question: diagnose.Question{Symptom: "kettle costs 4711"}})
			// A report on all failures has one chain for all that share a first suspect.
			for _, scenario := range recording.Scenarios {
				if scenario.Kind == trace.Test && scenario.Outcome == trace.Failed {
					checkReport(t, recording, []*trace.Scenario{scenario}, render.Options{})
				}
			}
		})
	}
}
