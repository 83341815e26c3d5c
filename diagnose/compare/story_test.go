package compare

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/rootline/rootline/internal/scripted"
	"github.com/rootline/rootline/probes/event"
	"github.com/rootline/rootline/trace"
)

// A story tells one run of a program, before or after a change.
type story struct {
	*scripted.Run
	after bool
	// at is the span that is running.
	at event.Span
}

// either returns what this run has of two.
func either[T any](s *story, before, after T) T {
	if s.after {
		return after
	}
	return before
}

func record(t testing.TB, after bool, tell func(*story)) *trace.Recording {
	s := &story{Run: scripted.Start(t, 100), after: after}
	s.at = s.Process.Root()
	tell(s)
	return s.Finish(0)
}

func compared(t testing.TB, options Options, tell func(*story)) *Comparison {
	c, err := Recordings(record(t, false, tell), record(t, true, tell), options)
	require.NoError(t, err)
	return c
}

// within runs a body beneath a span, and ends that as the body says.
func (s *story) within(span event.Span, body func(*event.End)) {
	outer, end := s.at, event.End{Ending: trace.Returned}
	s.at = span
	body(&end)
	s.at, end.Time = outer, s.Now()
	span.End(end)
}

// call takes a function as "name: its code". After the change, every function lies some lines lower.
func (s *story) call(function string, body func(*event.End), args ...string) {
	name, code, _ := strings.Cut(function, ": ")
	line := either(s, 10, 17)
	f := s.Process.Function(event.Function{
		Function: trace.Function{
			Name: name, Location: trace.Location{File: "code.go", Line: line}, Test: strings.HasPrefix(name, "Test"), Once: name == "init",
		},
		SourceLine: line, Source: []string{"func " + name + "() {", code, "more", "}"},
	})
	s.within(s.at.Call(event.Call{Begin: event.Begin{Time: s.Now()}, Func: f, Args: func() []trace.Field { return scripted.Fields(args...) }}), body)
}

// test fails if its body throws.
func (s *story) test(name string, body func(*event.End)) {
	scenario := s.Process.Root().Test(event.Test{Time: s.Now(), Name: name})
	s.at = scenario.Top()
	s.call(name+": checks", func(end *event.End) {
		if body(end); end.Error != nil {
			scenario.Fail(&trace.Failure{Message: end.Error.Message}, s.at)
		}
	})
	scenario.Finish(s.Now(), trace.Passed)
	s.at = s.Process.Root()
}

func (s *story) effect(kind trace.Kind, name string, result int64, args ...trace.Field) {
	s.Return(s.at.Effect(event.Effect{Begin: event.Begin{Time: s.Now()}, Kind: kind, Name: name, Args: args}), trace.Int(result))
}

func (s *story) sql(statement string, binds ...string) {
	s.effect(trace.SQL, statement, 1, scripted.Fields(binds...)...)
}

// onThread hands some work to another thread, and waits for it.
func (s *story) onThread(thread uint64, work func()) {
	handedOver := event.Begin{Time: s.Now(), Thread: thread}
	s.within(s.at.Effect(event.Effect{Begin: handedOver, Kind: trace.SQL, Name: "SELECT 1"}), func(*event.End) { work() })
}

// together runs statements that overlap in time.
func (s *story) together(statement string, binds ...[]string) {
	var spans []event.Span
	for i, values := range binds {
		begin := event.Begin{Time: s.Now(), Thread: uint64(i + 1)}
		spans = append(spans, s.at.Effect(event.Effect{Begin: begin, Kind: trace.SQL, Name: statement, Args: scripted.Fields(values...)}))
	}
	for _, span := range spans {
		s.Return(span, trace.Int(1))
	}
}

func returns(text string) func(*event.End) {
	return func(end *event.End) {
		end.Results = func() []trace.Field { return []trace.Field{{Value: trace.Text(text)}} }
	}
}

func throws(message string) func(*event.End) {
	return func(end *event.End) {
		end.Ending, end.Error = trace.Threw, &trace.Error{Type: "Error", Message: message}
	}
}

func effectsIn(c *Comparison) (told []string) {
	for _, e := range c.Effects {
		line := fmt.Sprintf("%s %s %d>%d %s in %d", e.Class, e.How, e.Old, e.New, e.Name, len(e.Pairs))
		for _, d := range e.Differences {
			line += fmt.Sprintf(", %s %s>%s", d.Path, d.Old, d.New)
		}
		told = append(told, line)
	}
	return told
}

func divergencesIn(c *Comparison) (told []string) {
	for _, p := range c.Divergences {
		told = append(told, fmt.Sprintf("%s %s in %d", p.Function.Name, p.Way, len(p.Pairs)))
	}
	return told
}

// The runs of a story.
const (
	oldRun = iota
	newRun
	repeatRun
)

// recordRuns records the old code at noon, the new code an hour later, and the old code again an hour after that.
func recordRuns(t testing.TB, runs int, tell func(s *story, run int)) (all [3]*trace.Recording) {
	for run := range runs {
		all[run] = record(t, run == newRun, func(s *story) { tell(s, run) })
		all[run].Run.Start = time.Date(2030, 5, 6, 12+run, 0, 0, 0, time.UTC)
	}
	return all
}

// comparedRuns compares two runs, with a third as the repeat if so many are asked for.
func comparedRuns(t testing.TB, runs int, tell func(s *story, run int)) *Comparison {
	all := recordRuns(t, runs, tell)
	c, err := Recordings(all[oldRun], all[newRun], Options{Repeat: all[repeatRun]})
	require.NoError(t, err)
	return c
}

// verdict is "held", "changed", or the first reason for which something was not compared.
func verdict(c *Comparison) string {
	switch {
	case c.Changed():
		return "changed"
	case c.Held():
		return "held"
	}
	return string(c.Uncompared[0].Reason)
}

// returning runs a statement that gives one row with an id.
func (s *story) returning(statement, id string, binds ...string) {
	row := trace.Value{Kind: trace.Record, Items: []trace.Field{field("id", trace.Value{Kind: trace.Number, Text: id})}}
	span := s.at.Effect(event.Effect{Begin: event.Begin{Time: s.Now()}, Kind: trace.SQL, Name: statement, Args: scripted.Fields(binds...)})
	s.Return(span, trace.Value{Kind: trace.List, Items: []trace.Field{{Value: row}}})
}
