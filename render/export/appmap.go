package export

import (
	"cmp"
	"fmt"
	"io"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	httpeffect "github.com/rootline/rootline/effect/http"
	"github.com/rootline/rootline/effect/kinds"
	"github.com/rootline/rootline/effect/sql"
	"github.com/rootline/rootline/trace"
)

const appMapVersion = "1.13.1"

// AppMap writes the scenarios as one AppMap.
func AppMap(w io.Writer, r *trace.Recording, o Options) error {
	m := newAppMap(w, r, processLookup(r), o.chosen(r))
	if err := o.eachLoaded(r, m.add); err != nil {
		return err
	}
	return m.close()
}

// AppMaps makes an AppMap of each scenario that has spans. For each, save is given a file name and a function that writes the file.
// The name has no folder in it, and is derived from the scenario's name alone.
func AppMaps(r *trace.Recording, o Options, save func(name string, write func(io.Writer) error) error) error {
	process, names := processLookup(r), appMapNames(r)
	return o.eachLoaded(r, func(s *loadedScenario) error {
		if s.Len() == 0 {
			return nil
		}
		return save(names[s.ID], func(w io.Writer) error {
			m := newAppMap(w, r, process, []*trace.Scenario{&s.Scenario})
			if err := m.add(s); err != nil {
				return err
			}
			return m.close()
		})
	})
}

var unsafeInNames = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`[^\pL\pN_]+`) })

// appMapNames returns a distinct, safe file name for each scenario.
func appMapNames(r *trace.Recording) map[trace.ScenarioID]string {
	// That many characters of four bytes, with the ending, fit a file's name.
	const longest = 56
	names, used := map[trace.ScenarioID]string{}, map[string]int{}
	for _, s := range r.Scenarios {
		name := cmp.Or(strings.Trim(unsafeInNames().ReplaceAllString(s.Name, "_"), "_"), "scenario")
		if len(name) > 4*longest {
			name = shorten(name, longest)
		}
		// Some file systems take no notice of case.
		used[strings.ToLower(name)]++
		if used[strings.ToLower(name)] > 1 {
			name += fmt.Sprintf("-%d", used[strings.ToLower(name)])
		}
		names[s.ID] = name + ".appmap.json"
	}
	return names
}

// An appMap writes one AppMap document.
type appMap struct {
	*stream
	recording *trace.Recording
	process   func(trace.ProcessID) trace.Process
	lastID    int
	threads   map[thread]int
	// exceptions numbers each error by its text, so that an error keeps its number on its way up the stack.
	exceptions map[string]int
	classMap
}

// A thread identifies a thread in a recording. Its number is unique only within its process.
type thread struct {
	process trace.ProcessID
	number  uint64
}

// An appMapEvent is a call or a return in AppMap's format.
type appMapEvent struct {
	ID        int     `json:"id"`
	Event     string  `json:"event"`
	Thread    int     `json:"thread_id"`
	Timestamp float64 `json:"timestamp,omitempty"`
	*appMapMethod
	Receiver      *appMapValue   `json:"receiver,omitempty"`
	Parameters    []appMapValue  `json:"parameters,omitzero"`
	Query         map[string]any `json:"sql_query,omitempty"`
	ServerRequest map[string]any `json:"http_server_request,omitempty"`
	ClientRequest map[string]any `json:"http_client_request,omitempty"`
	Message       []appMapValue  `json:"message,omitzero"`

	Parent         int               `json:"parent_id,omitempty"`
	Elapsed        *float64          `json:"elapsed,omitempty"`
	Result         *appMapValue      `json:"return_value,omitempty"`
	Exceptions     []appMapException `json:"exceptions,omitempty"`
	ServerResponse map[string]any    `json:"http_server_response,omitempty"`
	ClientResponse map[string]any    `json:"http_client_response,omitempty"`
}

// An appMapValue is a parameter or a result in AppMap's format.
type appMapValue struct {
	Name     string `json:"name,omitempty"`
	Class    string `json:"class"`
	Value    string `json:"value"`
	ObjectID uint64 `json:"object_id,omitempty"`
	Size     *int   `json:"size,omitempty"`
}

// An appMapException is an error in AppMap's format, as a return event lists it.
type appMapException struct {
	Class    string `json:"class"`
	Message  string `json:"message"`
	ObjectID int    `json:"object_id"`
	Path     string `json:"path,omitempty"`
	Line     int    `json:"lineno,omitempty"`
}

// newAppMap starts an AppMap document for some scenarios: it writes the version and the metadata, and opens the array of events.
func newAppMap(w io.Writer, r *trace.Recording, process func(trace.ProcessID) trace.Process, of []*trace.Scenario) *appMap {
	m := &appMap{stream: newStream(w), recording: r, process: process, threads: map[thread]int{}, exceptions: map[string]int{}}
	m.write(`{"version":"`+appMapVersion+`","metadata":`, m.metadata(of))
	m.write(`,"events":[`)
	return m
}

// close ends the document with the class map, which has just the functions that the events named.
func (m *appMap) close() error {
	m.write(`],"classMap":`, append([]*codeObject{}, m.root.Children...))
	return m.stream.close("}\n")
}

// metadata returns the document's metadata. A test's name and result are there only if the document has one scenario.
func (m *appMap) metadata(of []*trace.Scenario) map[string]any {
	run := m.recording.Run
	recorder := map[string]string{"name": "rootline", "type": "process"}
	data := map[string]any{
		"name":     cmp.Or(strings.Join(run.Command, " "), "recording"),
		"client":   map[string]string{"name": "rootline", "url": "https://github.com/rootline/rootline", "version": run.Recorder},
		"recorder": recorder,
	}
	if len(of) == 0 {
		return data
	}
	s, p := of[0], m.process(of[0].Process)
	if !slices.ContainsFunc(of, func(other *trace.Scenario) bool { return m.process(other.Process).Runtime != p.Runtime }) {
		data["language"] = map[string]string{"name": strings.Replace(p.Runtime, "jvm", "java", 1), "version": p.Version}
	}
	if len(of) > 1 {
		return data
	}
	data["name"] = s.Name
	recorder["type"] = cmp.Or(map[trace.ScenarioKind]string{trace.Test: "tests", trace.Request: "requests"}[s.Kind], "process")
	status := map[trace.Outcome]string{trace.Passed: "succeeded", trace.Failed: "failed", trace.Flaky: "failed"}[s.Outcome]
	if status != "" && s.Kind == trace.Test {
		data["test_status"] = status
	}
	for _, f := range s.Failures[:min(len(s.Failures), 1)] {
		if s.Kind == trace.Test {
			data["test_failure"] = struct {
				Message  string `json:"message"`
				Location string `json:"location,omitempty"`
			}{f.Message, f.Where()}
		}
		if f.Error != nil {
			data["exception"] = map[string]string{"class": f.Error.Type, "message": f.Error.Message}
		}
	}
	return data
}

// add writes the events of a scenario. A whole tree gets the thread of its root, since AppMap knows a call's parent only by their
// order on one thread.
func (m *appMap) add(s *loadedScenario) error {
	type open struct {
		trace.Node
		call *appMapEvent
	}
	var stack []open
	unwind := func(depth int) {
		for ; len(stack) > depth; stack = stack[:len(stack)-1] {
			m.emit(m.returnOf(stack[len(stack)-1].Node, stack[len(stack)-1].call))
		}
	}
	var on thread
	for n := range s.All() {
		unwind(n.Depth())
		if !n.Parent().Valid() {
			on = thread{n.Process(), n.Thread()}
			m.threads[on] = cmp.Or(m.threads[on], len(m.threads)+1)
		}
		call := m.callOf(n)
		call.Event, call.Thread = "call", m.threads[on]
		call.Timestamp = max(float64(m.recording.Run.Start.Add(n.Start()).UnixMicro())/float64(time.Second/time.Microsecond), 0)
		m.emit(call)
		stack = append(stack, open{n, call})
	}
	unwind(0)
	return m.err
}

// emit gives an event the next ID, and writes it.
func (m *appMap) emit(e *appMapEvent) {
	m.lastID++
	e.ID = m.lastID
	m.writeItem(e)
}

// callOf returns the event with which a span begins.
func (m *appMap) callOf(n trace.Node) *appMapEvent {
	e := &appMapEvent{Parameters: appMapValues(n.Args())}
	switch {
	case n.Kind() == trace.Call:
		e.appMapMethod = m.method(m.recording.Function(n.Function()), m.process(n.Process()).Runtime, n.Args())
		if e.hasReceiver && len(e.Parameters) > 0 {
			e.Receiver, e.Parameters = &e.Parameters[0], e.Parameters[1:]
		}
		return e
	case sql.Is(n):
		e.Query = map[string]any{"database_type": "unknown", "sql": n.Name()}
		return e
	case httpeffect.Is(n):
		// AppMap's own events for a request need a method that it knows, and an answer.
		if r := httpeffect.RequestOf(n); r.IsStandard() && 100 <= r.Status && r.Status <= 599 {
			return appMapRequest(n, r)
		}
	}
	e.appMapMethod = m.placeholder(n.Kind(), n.Attribute(trace.Level).Text)
	name := "message"
	if kinds.IsCommand(n) {
		name = "command"
	} else if !kinds.IsLog(n) {
		name = "request"
	}
	e.Parameters = slices.Insert(e.Parameters, 0, appMapValueOf(name, trace.Text(n.Name())))
	return e
}

// appMapRequest returns the call event for an incoming or outgoing HTTP request, with its query parameters and its body as the message.
func appMapRequest(n trace.Node, r httpeffect.Request) *appMapEvent {
	e, headers := &appMapEvent{Message: []appMapValue{}}, map[string]string{}
	for _, header := range n.Arg(trace.Headers).Items {
		headers[header.Name] = unquoted(header.Value)
	}
	for pair := range strings.FieldsFuncSeq(r.Query, func(r rune) bool { return r == '&' }) {
		name, value, _ := strings.Cut(pair, "=")
		if unescaped, err := url.QueryUnescape(value); err == nil {
			value = unescaped
		}
		e.Message = append(e.Message, appMapValueOf(name, trace.Text(value)))
	}
	if body := n.Arg(trace.Body); body.Kind == trace.Map || body.Kind == trace.Record {
		e.Message = append(e.Message, appMapValues(body.Items)...)
	} else if body.Kind != trace.Absent {
		e.Message = append(e.Message, appMapValueOf(trace.Body, body))
	}
	if kinds.IsOutgoing(n) {
		e.ClientRequest = map[string]any{"request_method": r.Method, "url": r.Target, "headers": headers}
	} else {
		e.ServerRequest = map[string]any{
			"request_method": r.Method, "path_info": r.Target, "headers": headers,
			"normalized_path_info": strings.ReplaceAll(trace.RouteOf(r.Target), "/*", "/{id}"),
		}
	}
	return e
}

// returnOf returns the event with which a span ends. A span that did not end gets one too, without a time, since later calls would
// otherwise lie beneath it.
func (m *appMap) returnOf(n trace.Node, call *appMapEvent) *appMapEvent {
	e := &appMapEvent{Event: "return", Thread: call.Thread, Parent: call.ID}
	if n.Ending() != trace.Running && n.Ending() != trace.Unseen {
		e.Elapsed = new(max(n.End()-n.Start(), 0).Seconds())
	}
	response := func() map[string]any {
		fields := map[string]any{"status_code": n.Result().Int()}
		if body := n.Attribute(trace.ResponseBody); body.Kind != trace.Absent {
			fields["return_value"] = appMapValueOf("", body)
		}
		return fields
	}
	switch {
	case call.ServerRequest != nil:
		e.ServerResponse = response()
	case call.ClientRequest != nil:
		e.ClientResponse = response()
	case call.Query != nil:
		// The format has no room for its rows or its error.
	case n.Ending() == trace.Threw || n.HasError() && n.Kind() != trace.Call && !kinds.IsLog(n):
		for err := n.Error(); err != nil; err = err.Cause {
			m.exceptions[err.String()] = cmp.Or(m.exceptions[err.String()], len(m.exceptions)+1)
			exception := appMapException{Class: err.Type, Message: err.Message, ObjectID: m.exceptions[err.String()]}
			if len(err.Stack) > 0 {
				exception.Path, exception.Line = err.Stack[0].File, max(err.Stack[0].Line, 0)
			}
			e.Exceptions = append(e.Exceptions, exception)
		}
	case n.ResultKind() != trace.Absent:
		e.Result = new(appMapValueOf("", n.Result()))
	}
	return e
}

func appMapValues(fields []trace.Field) []appMapValue {
	values := make([]appMapValue, len(fields))
	for i, f := range fields {
		values[i] = appMapValueOf(f.Name, f.Value)
	}
	return values
}

// kindNames stand for the class of a value whose type was not recorded.
var kindNames = map[trace.ValueKind]string{
	trace.Null: "null", trace.Bool: "boolean", trace.Number: "number", trace.String: "string", trace.Secret: "string", trace.Bytes: "bytes",
	trace.Time: "time", trace.List: "array", trace.Tuple: "array",
}

// appMapValueOf converts a recorded value to AppMap's form, with its text cut to 100 characters.
func appMapValueOf(name string, v trace.Value) appMapValue {
	const longest = 100
	class := cmp.Or(v.Type, kindNames[v.Kind], "object")
	value := appMapValue{Name: name, Class: class, Value: shorten(unquoted(v), longest), ObjectID: v.Identity}
	if (v.Kind == trace.List || v.Kind == trace.Map) && v.More >= 0 {
		value.Size = new(len(v.Items) + v.More)
	}
	return value
}
