package export

import (
	"cmp"
	"fmt"
	"iter"
	"net"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/rootline/rootline/effect"
	httpeffect "github.com/rootline/rootline/effect/http"
	"github.com/rootline/rootline/effect/kinds"
	"github.com/rootline/rootline/effect/sql"
	"github.com/rootline/rootline/trace"
)

// attributes is a list of OTLP attributes that has each key once. What the conventions have no name for is under "rootline".
type attributes []attribute

// An attribute is OTLP's KeyValue.
type attribute struct {
	Key   string   `json:"key"`
	Value anyValue `json:"value"`
}

// An anyValue is OTLP's AnyValue. Exactly one field is set.
type anyValue struct {
	String *string     `json:"stringValue,omitempty"`
	Int    *int64      `json:"intValue,string,omitempty"`
	Array  *arrayValue `json:"arrayValue,omitempty"`
}

type arrayValue struct {
	Values []anyValue `json:"values"`
}

// set adds an attribute, in place of any that has the same key.
func (a *attributes) set(key string, value anyValue) {
	*a = append(slices.DeleteFunc(*a, func(old attribute) bool { return old.Key == key }), attribute{key, value})
}

// text sets a string attribute, unless the text is empty.
func (a *attributes) text(key, text string) {
	if text != "" {
		a.set(key, anyValue{String: &text})
	}
}

// setNonzero sets an integer attribute, unless the number is zero.
func (a *attributes) setNonzero(key string, n int64) {
	if n != 0 {
		a.set(key, anyValue{Int: &n})
	}
}

// add appends a text to the array attribute with a key, and creates that attribute if need be.
func (a *attributes) add(key, text string) {
	i := slices.IndexFunc(*a, func(old attribute) bool { return old.Key == key })
	if i < 0 {
		i, *a = len(*a), append(*a, attribute{key, anyValue{Array: new(arrayValue)}})
	}
	array := (*a)[i].Value.Array
	array.Values = append(array.Values, anyValue{String: &text})
}

// setFields sets a string attribute for each field, whose key is the prefix and the field's name.
func (a *attributes) setFields(prefix string, fields []trace.Field) {
	for _, f := range fields {
		a.text(prefix+f.Name, f.Value.String())
	}
}

// setLocation sets the attributes for a source file and a line.
func (a *attributes) setLocation(at trace.Location) {
	a.text("code.file.path", at.File)
	a.setNonzero("code.line.number", int64(at.Line))
}

// setAddress sets a host and a port from "host:port", a host alone, or the path of a Unix socket.
func (a *attributes) setAddress(hostKey, portKey, address string) {
	host, port, err := net.SplitHostPort(address)
	if err != nil {
		host = strings.Trim(address, "[]")
	}
	number, _ := strconv.ParseInt(port, 10, 64)
	a.text(hostKey, host)
	a.setNonzero(portKey, number)
}

// resourceAttributes returns the attributes that describe a process as an OTLP resource: its service name, PID, runtime and host.
func resourceAttributes(p trace.Process) (a attributes) {
	a.text("service.name", cmp.Or(p.Container, p.Program, "unknown_service"))
	a.text("telemetry.sdk.name", "rootline")
	a.text("telemetry.sdk.language", strings.Replace(p.Runtime, "jvm", "java", 1))
	a.setNonzero("process.pid", int64(p.PID))
	a.setNonzero("process.parent_pid", int64(p.ParentPID))
	a.text("process.runtime.name", p.Runtime)
	a.text("process.runtime.version", p.Version)
	a.text("host.name", p.Host)
	a.text("container.name", p.Container)
	return a
}

// scenarioSpan returns the span that stands for a scenario as a whole, without its IDs.
func (t *otlpWriter) scenarioSpan(s *loadedScenario) *otlpSpan {
	name := cmp.Or(s.Name, string(s.Kind))
	span := &otlpSpan{Name: name, Kind: kindInternal, Start: t.unixNanos(s.Start), End: t.unixNanos(s.End), Events: t.logEvents(s.Roots())}
	a := &span.Attributes
	a.text("rootline.scenario.kind", string(s.Kind))
	a.text("rootline.scenario.outcome", string(s.Outcome))
	if s.Kind == trace.Test {
		a.text("test.case.name", s.Name)
		a.text("test.suite.name", s.Suite)
		a.text("test.case.result.status", map[trace.Outcome]string{trace.Passed: "pass", trace.Failed: "fail", trace.Flaky: "fail"}[s.Outcome])
	}
	if !s.Outcome.HasFailure() {
		return span
	}
	span.Status.Code = statusError
	for _, f := range s.Failures {
		span.Status.Message = cmp.Or(span.Status.Message, f.Message)
		if f.Error != nil {
			span.Events = append(span.Events, otlpEvent{t.unixNanos(cmp.Or(f.Time, s.End)), "exception", exceptionAttributes(f.Error)})
		}
	}
	return span
}

// spanOf returns the OTLP span for a call or an effect, without its IDs.
func (t *otlpWriter) spanOf(s *loadedScenario, n trace.Node) *otlpSpan {
	span := &otlpSpan{
		Name: oneLineTitle(n.Name()), Kind: kindInternal,
		Start: t.unixNanos(n.Start()), End: t.unixNanos(s.endOf(n)), Events: t.logEvents(n.Children()),
	}
	a, failed := &span.Attributes, n.HasError()
	switch {
	case sql.Is(n):
		describeQuery(span, n)
	case kinds.IsCommand(n):
		describeCommand(span, n)
	case httpeffect.Is(n):
		failed = describeRequest(span, n)
	default:
		f := t.recording.Function(n.Function())
		span.Name = cmp.Or(f.Short, span.Name, string(n.Kind()))
		a.text("code.function.name", f.Name)
		a.setFields("rootline.argument.", n.Args())
		a.setFields("rootline.changed.", n.Changed())
		a.text("rootline.result", n.Result().String())
	}
	a.setLocation(sourceLocation(t.recording, n))
	a.setNonzero("thread.id", int64(n.Thread()))
	a.setNonzero("rootline.span", int64(n.ID()))
	a.setNonzero("rootline.folded", foldedCalls(n))
	a.text("rootline.ending", endingNames[n.Ending()])
	for _, caught := range n.Caught() {
		a.add("rootline.caught", caught.String())
	}
	if failed {
		span.Status.Code = statusError
		if !n.HasError() {
			a.text("error.type", cmp.Or(n.Result().Text, "_OTHER"))
			return span
		}
		span.Status.Message = n.Error().Message
		a.text("error.type", cmp.Or(n.Error().Type, "_OTHER"))
		span.Events = append(span.Events, otlpEvent{span.End, "exception", exceptionAttributes(n.Error())})
	}
	return span
}

// describeQuery names a SQL statement's span and sets its attributes, by the conventions for databases.
func describeQuery(span *otlpSpan, n trace.Node) {
	system := kinds.Describe(n).System
	a, summary := &span.Attributes, shorten(sql.Parse(n.Name()).Summary(), 255)
	span.Name, span.Kind = cmp.Or(summary, system), kindClient
	a.text("db.system.name", system)
	a.text("db.query.text", n.Name())
	a.text("db.query.summary", summary)
	for _, bind := range n.Args() {
		// The conventions count from zero.
		if position, err := strconv.Atoi(bind.Name); err == nil {
			bind.Name = strconv.Itoa(position - 1)
		}
		a.set("db.query.parameter."+bind.Name, anyValue{String: new(unquoted(bind.Value))})
	}
	if size := n.Attribute("executions").Int(); size > 1 {
		a.setNonzero("db.operation.batch.size", size)
	}
	if n.ResultKind() == trace.List && n.Result().More >= 0 {
		a.set("db.response.returned_rows", anyValue{Int: new(int64(len(n.Result().Items) + n.Result().More))})
	}
	a.text("rootline.result", n.Result().String())
	a.setNonzero("rootline.transaction", n.Attribute(trace.Transaction).Int())
}

// describeCommand names the span of a command other than SQL, and sets its attributes. It follows the conventions for databases where the
// command went to one, and otherwise uses keys under "rootline".
func describeCommand(span *otlpSpan, n trace.Node) {
	a, d := &span.Attributes, kinds.Describe(n)
	span.Name, span.Kind = cmp.Or(effect.Join(d.Operation, d.Target), string(n.Kind())), kindClient
	if kinds.Of(n).IsDatabase {
		a.text("db.system.name", d.System)
		a.text("db.operation.name", d.Operation)
		a.text("db.collection.name", d.Target)
		a.text("db.query.text", n.Name())
	} else {
		a.text("rootline.kind", string(n.Kind()))
		a.text("rootline.name", n.Name())
		a.text("rootline.system", d.System)
		a.text("rootline.operation", d.Operation)
		a.text("rootline.target", d.Target)
		a.text("rootline.key", d.Key)
		a.text("rootline.access", n.Attribute(trace.Access).Text)
	}
	a.setFields("rootline.argument.", n.Args())
	a.text("rootline.result", n.Result().String())
}

// describeRequest names an HTTP span and sets its attributes, and reports whether the conventions call the request failed. They name a
// request whose route is not known by its method alone.
func describeRequest(span *otlpSpan, n trace.Node) (failed bool) {
	a, r := &span.Attributes, httpeffect.RequestOf(n)
	span.Name = r.Method
	a.text("http.request.method", r.Method)
	if !r.IsStandard() {
		span.Name = "HTTP"
		a.text("http.request.method", "_OTHER")
		a.text("http.request.method_original", r.Method)
	}
	a.setNonzero("http.response.status_code", r.Status)
	host := n.Attribute(trace.ServerAddress).Text
	for _, header := range n.Arg(trace.Headers).Items {
		switch name := strings.ToLower(header.Name); name {
		case "host":
			host = unquoted(header.Value)
		case "user-agent":
			a.text("user_agent.original", unquoted(header.Value))
		default:
			a.add("http.request.header."+name, unquoted(header.Value))
		}
	}
	a.text("rootline.request.body", n.Arg(trace.Body).String())
	a.text("rootline.response.body", n.Attribute(trace.ResponseBody).String())

	if kinds.IsOutgoing(n) {
		to := r.URL()
		span.Kind = kindClient
		a.text("url.full", strings.TrimSuffix(r.Target+"?"+r.Query, "?"))
		a.setNonzero("server.port", map[string]int64{"http": 80, "https": 443}[to.Scheme])
		a.setAddress("server.address", "server.port", cmp.Or(to.Host, host))
		a.setAddress("network.peer.address", "network.peer.port", n.Attribute(trace.ServerAddress).Text)
		return n.HasError() || r.Status >= http.StatusBadRequest
	}
	span.Kind = kindServer
	a.text("url.path", r.Target)
	a.text("url.query", r.Query)
	if kinds.IsOutgoing(n.Parent()) {
		a.text("url.scheme", httpeffect.RequestOf(n.Parent()).URL().Scheme)
	}
	a.setAddress("server.address", "server.port", host)
	a.setAddress("client.address", "client.port", n.Attribute(trace.ClientAddress).Text)
	// An exception that the server made a 4xx of is the client's fault.
	return r.Status >= http.StatusInternalServerError || n.HasError() && r.Status < http.StatusBadRequest
}

// logEvents returns an event for each log line among some spans.
func (t *otlpWriter) logEvents(among iter.Seq[trace.Node]) (events []otlpEvent) {
	for n := range among {
		if !isEvent(n) {
			continue
		}
		var a attributes
		if n.HasError() {
			a = exceptionAttributes(n.Error())
		}
		a.text("rootline.level", n.Attribute(trace.Level).Text)
		a.setFields("rootline.argument.", n.Args())
		a.setLocation(sourceLocation(t.recording, n))
		events = append(events, otlpEvent{t.unixNanos(n.Start()), cmp.Or(n.Name(), string(n.Kind())), a})
	}
	return events
}

// exceptionAttributes returns the attributes of an exception event: the error's type, its message, and a stack trace with its causes.
func exceptionAttributes(err *trace.Error) (a attributes) {
	a.text("exception.type", err.Type)
	a.text("exception.message", err.Message)
	if len(err.Stack) == 0 && err.Cause == nil {
		return a
	}
	var stack strings.Builder
	for lead := ""; err != nil; err, lead = err.Cause, "Caused by: " {
		stack.WriteString(lead + err.String() + "\n")
		for _, frame := range err.Stack {
			fmt.Fprintf(&stack, "\tat %s(%s)\n", frame.Function, frame.Where())
		}
	}
	a.text("exception.stacktrace", stack.String())
	return a
}
