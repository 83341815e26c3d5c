// Package scripted makes recordings for tests, by telling the real collector a story.
package scripted

import (
	"bytes"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/rootline/rootline/collector"
	"github.com/rootline/rootline/collector/mask"
	"github.com/rootline/rootline/probes/event"
	"github.com/rootline/rootline/trace"
)

// Run builds the recording of an imaginary process from the events that a test gives it. Each event takes a microsecond.
type Run struct {
	Collector *collector.Collector
	Process   event.Process

	t         testing.TB
	file      bytes.Buffer
	now       time.Duration
	functions map[string]event.Func
}

// Start begins a scripted run. budget is how many calls of one function a scenario keeps whole.
func Start(t testing.TB, budget int) *Run {
	r := &Run{t: t, functions: map[string]event.Func{}}
	digester := collector.NewDigester([]byte("the key of every scripted run"))
	r.Collector = collector.NewMasking(&r.file, trace.Run{Budget: budget}, mask.Policy{Labelled: digester.Labelled}.Masker(nil))
	r.Collector.Payloads(collector.DefaultPayloadSize, digester)
	r.Process = r.Collector.Process(trace.Process{Program: "program"})
	return r
}

// Now moves the clock on, and returns it.
func (r *Run) Now() time.Duration {
	r.now += time.Microsecond
	return r.now
}

// Func returns a function of ten lines. One whose name begins with "Test" is test code, one whose name
// begins with "init" runs once, and one whose name has a "$" is a closure of what comes before it.
func (r *Run) Func(name string) event.Func {
	if r.functions[name] == nil {
		described := trace.Function{Name: name, Location: trace.Location{File: "code.go", Line: 1}, Test: strings.HasPrefix(name, "Test")}
		described.Once = strings.HasPrefix(name, "init")
		if owner, _, closure := strings.Cut(name, "$"); closure {
			described.Owner = owner
		}
		source := strings.Split(strings.TrimSpace(strings.Repeat("code of "+name+"\n", 10)), "\n")
		r.functions[name] = r.Process.Function(event.Function{Function: described, SourceLine: 1, Source: source})
	}
	return r.functions[name]
}

// Fields returns some texts as fields named a, b, c and so on.
func Fields(texts ...string) []trace.Field {
	var fields []trace.Field
	for i, text := range texts {
		fields = append(fields, trace.Field{Name: string(rune('a' + i)), Value: trace.Text(text)})
	}
	return fields
}

// Call begins a call with some texts as its arguments.
func (r *Run) Call(parent event.Span, name string, args ...string) event.Span {
	return parent.Call(event.Call{
		Begin: event.Begin{Time: r.Now()}, Func: r.Func(name), Args: func() []trace.Field { return Fields(args...) },
	})
}

// Effect begins an effect with some texts as its arguments.
func (r *Run) Effect(parent event.Span, kind trace.Kind, name string, args ...string) event.Span {
	return parent.Effect(event.Effect{Begin: event.Begin{Time: r.Now()}, Kind: kind, Name: name, Args: Fields(args...)})
}

// Return ends a span with a result, after it has run some lines.
func (r *Run) Return(span event.Span, result trace.Value, lines ...int32) {
	end := event.End{Time: r.Now(), Ending: trace.Returned, Results: func() []trace.Field { return []trace.Field{{Value: result}} }}
	for _, line := range lines {
		end.Path = append(end.Path, trace.Edge{To: line})
	}
	span.End(end)
}

// Test runs a test, which fails with the message that its body returns, if there is one.
func (r *Run) Test(name string, body func(event.Span) string) {
	scenario := r.Process.Root().Test(event.Test{Time: r.Now(), Name: name})
	call := r.Call(scenario.Top(), name)
	if message := body(call); message != "" {
		scenario.Fail(&trace.Failure{Time: r.Now(), Message: message}, call)
	}
	r.Return(call, trace.Value{})
	scenario.Finish(r.Now(), trace.Passed)
}

// Finish ends the run with an exit code, and opens its recording.
func (r *Run) Finish(code int) *trace.Recording {
	r.t.Helper()
	r.Process.Exit(r.Now(), &event.Status{Code: code})
	return r.Close(code)
}

// Close is like [Run.Finish], for a process whose exit the test has reported already.
func (r *Run) Close(code int) *trace.Recording {
	r.t.Helper()
	require.NoError(r.t, r.Collector.Close(trace.Exit{Time: r.Now(), Code: code}))
	recording, err := trace.Read(bytes.NewReader(r.file.Bytes()), int64(r.file.Len()))
	require.NoError(r.t, err)
	return recording
}
