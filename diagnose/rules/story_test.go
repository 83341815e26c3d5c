package rules_test

import (
	"fmt"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rootline/rootline/diagnose/rules"
	"github.com/rootline/rootline/internal/scripted"
	"github.com/rootline/rootline/probes/event"
	"github.com/rootline/rootline/trace"
)

// at is a place in a story: the span beneath which the next thing happens, and the transaction that is open.
type at struct {
	run  *scripted.Run
	span event.Span
	tx   int
}

// object is a record, as names and values by turns.
type object []any

// sets is the end of a call that changed its first argument.
type sets object

// setsOn is like sets, for an object with an identity.
type setsOn trace.Value

// caught is the end of a call that caught an error and returned a result.
type caught struct {
	err    *trace.Error
	result any
}

// rows is what a query gave.
type rows = []any

// answer is a status with a body.
type answer struct {
	status int
	body   object
}

func value(v any) trace.Value {
	switch v := v.(type) {
	case nil:
		return trace.Value{}
	case string:
		return trace.Text(v)
	case int:
		return trace.Int(int64(v))
	case bool:
		return trace.Value{Kind: trace.Bool, Text: strconv.FormatBool(v)}
	case *trace.Error:
		return trace.Value{Kind: trace.ErrorValue, Type: v.Type, Text: v.Message}
	case object:
		record := trace.Value{Kind: trace.Record}
		for i := 0; i < len(v); i += 2 {
			record.Items = append(record.Items, trace.Field{Name: v[i].(string), Value: value(v[i+1])})
		}
		return record
	case rows:
		list := trace.Value{Kind: trace.List, More: max(len(v)-8, 0)}
		for _, item := range v[:min(len(v), 8)] {
			list.Items = append(list.Items, trace.Field{Value: value(item)})
		}
		return list
	}
	return v.(trace.Value)
}

func numbered(values []any) []trace.Field {
	var fields []trace.Field
	for i, v := range values {
		fields = append(fields, trace.Field{Name: strconv.Itoa(i + 1), Value: value(v)})
	}
	return fields
}

func (a at) end(span event.Span, outcome any) {
	end := event.End{Time: a.run.Now(), Ending: trace.Returned}
	switch o := outcome.(type) {
	case *trace.Error:
		end.Ending, end.Error, outcome = trace.Threw, o, nil
	case caught:
		end.Caught, outcome = []trace.Error{*o.err}, o.result
	case sets:
		end.Changed, outcome = func() []trace.Field { return numbered([]any{object(o)}) }, nil
	case setsOn:
		end.Changed, outcome = func() []trace.Field { return numbered([]any{trace.Value(o)}) }, nil
	case answer:
		end.Attributes, outcome = []trace.Field{{Name: trace.ResponseBody, Value: value(o.body)}}, o.status
	}
	end.Results = func() []trace.Field { return []trace.Field{{Value: value(outcome)}} }
	span.End(end)
}

func (a at) effect(kind trace.Kind, name string, args, attributes []trace.Field) event.Span {
	return a.span.Effect(event.Effect{Begin: event.Begin{Time: a.run.Now()}, Kind: kind, Name: name, Args: args, Attributes: attributes})
}

// call runs a function, which ends as its body says.
func (a at) call(name string, body func(at) any, args ...any) {
	span := a.span.Call(event.Call{
		Begin: event.Begin{Time: a.run.Now()}, Func: a.run.Func(name), Args: func() []trace.Field { return numbered(args) },
	})
	a.end(span, body(at{a.run, span, a.tx}))
}

func gives(outcome any) func(at) any { return func(at) any { return outcome } }

func (a at) sql(text string, outcome any, binds ...any) {
	var attributes []trace.Field
	if a.tx != 0 {
		attributes = value(object{trace.Transaction, a.tx}).Items
	}
	a.end(a.effect(trace.SQL, text, numbered(binds), attributes), outcome)
}

// command sends a command to a store.
func (a at) command(name string, outcome any, args ...any) {
	a.end(a.effect(trace.Store, name, numbered(args), nil), outcome)
}

// instance is an object with an identity.
func instance(identity uint64, fields ...any) trace.Value {
	v := value(object(fields))
	v.Identity = identity
	return v
}

// changes runs a function that changes some fields of the object that it is given.
func (a at) changes(name string, target trace.Value, fields ...any) {
	a.call(name, gives(setsOn(instance(target.Identity, fields...))), target)
}

func (a at) in(tx int) at { return at{a.run, a.span, tx} }

func (a at) post(url string, body object, outcome any, headers ...any) {
	a.end(a.effect(trace.HTTPOut, "POST "+url, value(object{trace.Headers, object(headers), trace.Body, body}).Items, nil), outcome)
}

func (a at) log(level string) {
	a.end(a.effect(trace.Log, "something", nil, value(object{trace.Level, level}).Items), nil)
}

// serve handles a request in a function called "handle", which ends as its body says.
func (a at) serve(name string, status any, body func(at) any, fields ...any) {
	span := a.effect(trace.HTTPIn, name, value(object{trace.Body, object(fields)}).Items, nil)
	at{a.run, span, a.tx}.call("handle", body)
	a.end(span, status)
}

// A story is a run. Its tests may pass or fail, and what it does itself is outside any test.
type story func(at)

func (a at) test(name, failure string, body story) {
	a.run.Test(name, func(span event.Span) string {
		body(at{run: a.run, span: span})
		return failure
	})
}

func failing(body story) story { return func(a at) { a.test("TestFails", "wrong", body) } }
func passing(body story) story { return func(a at) { a.test("TestPasses", "", body) } }

// request is a story of one request.
func request(status int, body func(at) any) story {
	return func(a at) { a.serve("POST /orders", status, body) }
}

func both(stories ...story) story {
	return func(a at) {
		for _, s := range stories {
			s(a)
		}
	}
}

type told struct {
	rules.Finding
	blamed string
}

func record(t testing.TB, s story) *trace.Recording {
	run := scripted.Start(t, 0)
	s(at{run: run, span: run.Process.Root()})
	return run.Finish(0)
}

func check(t *testing.T, s story, muted ...string) []told {
	t.Helper()
	recording := record(t, s)
	checker := rules.New(recording, muted)
	var all []told
	for _, scenario := range recording.Scenarios {
		tree, err := recording.Tree(scenario.ID)
		require.NoError(t, err)
		for _, f := range checker.Check(scenario, tree) {
			require.NotEmpty(t, f.Spans)
			for _, id := range f.Spans {
				assert.Contains(t, f.Text, fmt.Sprintf("#%d", id))
			}
			one := told{f, ""}
			if blamed := tree.Node(f.Blame); blamed.Valid() {
				one = told{f, blamed.Name()}
			}
			all = append(all, one)
		}
	}
	return all
}

// finds requires a story to have just one finding.
func finds(t *testing.T, s story, rule, blamed, text string) {
	t.Helper()
	found := check(t, s)
	require.Len(t, found, 1)
	assert.Equal(t, rule, found[0].Rule)
	assert.Equal(t, blamed, found[0].blamed)
	assert.Regexp(t, text, found[0].Text)
}

// silent checks each story as a failing test with no passing one to vouch for it, which is where most is told.
func silent(t *testing.T, stories map[string]story) {
	t.Helper()
	for name, s := range stories {
		t.Run(name, func(t *testing.T) { assert.Empty(t, check(t, failing(s))) })
	}
}

var (
	locked  = &trace.Error{Type: "OperationalError", Message: "database is locked"}
	timeout = &trace.Error{Type: "Timeout", Message: "no answer"}
	refusal = &trace.Error{Type: "Refusal", Message: "out of stock"}
)
