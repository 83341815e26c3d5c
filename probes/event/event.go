// Package event is what every probe says to the collector, whatever its runtime and however
// its bytes travel.
//
// A probe knows its runtime's stacks, threads and tasks, so it names each span's parent:
// it begins a span on the handle of another, which may have ended long ago. The collector
// knows the policy: what the budget keeps, what is masked, which scenario a request joins.
//
// Handles are safe for concurrent use, and hold no resources. Times count from the start of
// the run. Whatever is passed in belongs to the collector afterwards.
package event

import (
	"time"

	"github.com/rootline/rootline/trace"
)

// Sink takes the events of a run.
type Sink interface {
	// Process reports a process whose events follow. The sink gives it its ID.
	Process(trace.Process) Process
	// Note says what the recording lacks.
	Note(trace.Note)
	// Environment gives that of a process, so that the secrets in it are known. It is not recorded.
	Environment([]string)
}

// Process takes the events of one process.
type Process interface {
	// Function reports a function before its first call.
	Function(Function) Func
	// Root is the parent of whatever has no other.
	Root() Span
	Note(trace.Note)
	// Hint gives the values that a text is about to be made of, so that the secrets among them are known by
	// their names. They are not recorded.
	Hint([]trace.Field)
	// Spent adds to the time that the probe has measured in its hooks on libraries.
	Spent(time.Duration)
	// Skipped counts a request that was left out for a ceiling on the overhead.
	Skipped()
	// Exit says that nothing more will come. The status is nil if it is not known.
	Exit(at time.Duration, status *Status)
}

// Status is the exit code that a process has reported, with the place that asked for the exit.
type Status struct {
	Code int
	// By is the span that asked for the exit, and Location the line.
	By Span
	trace.Location
}

// Function describes a function. The sink gives it its ID.
type Function struct {
	trace.Function
	// Source is its text from line SourceLine on, if that is at hand.
	SourceLine int
	Source     []string
	// Results has their names, if it has several.
	Results []string
	// Cheap says that its calls cost too little for muting to be worth what it loses.
	Cheap bool
}

// Func is the collector's handle for a function that one process has reported.
type Func interface {
	// Muted says that the function is too hot to be worth watching, and that the recording
	// marks its counts as lower bounds. It can turn true at one of the function's calls, and
	// false again when a test begins. One that is muted for a ceiling on the overhead stays so, even if it is cheap.
	Muted() bool
	// Overlooked says that the scenarios which are running may have called it unseen, because its probe
	// came back too late.
	Overlooked()
	// RanLines says that it has run so many more lines, where the probe pays for each.
	RanLines(lines int)
}

// Span is a call or an effect that has begun, or the top of a scenario.
type Span interface {
	Call(Call) Span
	// Count adds calls over the budget that ran beneath the span, took no new path, and have no events.
	Count(f Func, calls uint64)
	// Effect begins an effect. An incoming request may go elsewhere: under the outgoing request
	// that it is the other end of, or into a scenario of its own.
	Effect(Effect) Span
	// Test begins a test. Within another test it is a subtest.
	Test(Test) Scenario
	// Spawn says that the span started a thread, whose spans may follow.
	Spawn()
	// Link says that another span, in any process, caused this one besides its parent. Both are kept whatever the budget.
	Link(cause Span)
	// Connect gives the socket of an outgoing request, before the request is sent.
	Connect(Socket)
	// Amend adds what was learned after the span began, even after its end.
	Amend(Amendment)
	// Payload adds to an effect's whole payload, before its end or after.
	Payload(Piece)
	// End must be called once, with trace.Running if the process ended first.
	End(End)
	// Scenario returns the scenario that the span is in.
	Scenario() Scenario
}

// Scenario is a scenario that has begun.
type Scenario interface {
	// Top is the parent of its roots.
	Top() Span
	// Fail makes the scenario fail. The failure may be nil, and so may the span that was running.
	Fail(failure *trace.Failure, running Span)
	// Finish ends a test. One that has failed stays failed.
	Finish(at time.Duration, outcome trace.Outcome)
	// Judge ends a test with the outcome that its runner counts, or corrects the outcome of a test that has ended.
	// A test that is judged passed or skipped loses its failures, since the runner expected them.
	Judge(at time.Duration, outcome trace.Outcome)
}

// Begin holds the time, the thread and the calling line at the start of a call or an effect.
type Begin struct {
	Time   time.Duration
	Thread uint64
	// CallLine is the line of the parent's function that led here, or zero.
	CallLine int
}

// Call is the entry to a function.
type Call struct {
	Begin
	Func Func
	Args Values
	// Operands stand in for Args, in the places of the function's parameters. The probe may use the list again.
	Operands []Operand
	// Spare, if set, is an earlier span of the process that has ended. The probe will make no more use of that handle.
	Spare Span
}

// Effect is the start of a query or a request, or a log line.
type Effect struct {
	Begin
	Kind       trace.Kind
	Name       string
	Args       []trace.Field
	Attributes []trace.Field
	// Route is a request's method and path, which is the same at both ends.
	Route string
	// Socket is that of an incoming request, and Published has the machine's addresses that lead to it.
	Socket    Socket
	Published []string
	// LeftOut is as in trace.Scenario.
	LeftOut bool
}

// Socket holds the addresses of a connection's two ends, as "host:port" or a path.
type Socket struct{ Client, Server string }

// Test is the start of a test.
type Test struct {
	Time        time.Duration
	Name, Suite string
	Runner      string
	Selector    []string
	// RetryGroup names one run of a tool that retries failed tests in new processes, or is "". A test that passes
	// makes those of its name flaky that have failed in the group's other processes.
	RetryGroup string
}

// Amendment adds to a span. Zero fields add nothing.
type Amendment struct {
	// RequestBody and ResponseBody are the start of an HTTP body, as a String or as Bytes.
	RequestBody, ResponseBody trace.Value
	// Result takes the place of an effect's, as when a query's rows are read after its end.
	Result trace.Value
}

// End is the end of a span.
type End struct {
	Time   time.Duration
	Ending trace.Ending
	// Results has one field for each result; several make a tuple.
	Results Values
	Error   *trace.Error
	Caught  []trace.Error
	Changed Values
	// Outputs stands in for Results and Changed, where those are nil.
	Outputs *Outputs
	// Steps is set for a call of a zoomed function. It returns a new copy each time.
	Steps func() []trace.Step
	// Attributes are those of an effect that were not known at its start.
	Attributes []trace.Field
	// Path has no edge twice. The collector only reads it, so many calls may have the same slice,
	// and then the same PathMemo.
	Path     []trace.Edge
	PathMemo *PathMemo
}

// ExcusedCalls bounds the calls of one function that a probe sends, and that a scenario keeps, beyond the budget because they failed or
// started a thread. A loop can do either without end.
const ExcusedCalls = 1000
