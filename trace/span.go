package trace

import (
	"cmp"
	"time"
)

// Kind says what a span stands for. Every kind but Call is an effect.
type Kind string

// The kinds of span.
const (
	Call    Kind = "call"
	SQL     Kind = "sql"
	HTTPIn  Kind = "http_in"
	HTTPOut Kind = "http_out"
	Log     Kind = "log"
	// Store is a command to a key-value or document store.
	Store Kind = "store"
)

// Ending says how a span ended.
type Ending uint8

// The endings.
const (
	// Running is a span that was still going when its process or the recording ended.
	Running Ending = iota
	// Returned is the ordinary end, with or without an error among the results.
	Returned
	// Threw is an end by panic or exception.
	Threw
	// Abandoned is a span whose thread was ended beneath it, as by runtime.Goexit.
	Abandoned
	// Unseen is an end that was missed, in a gap or because the function was muted.
	Unseen
)

// Names of the attributes that effects have in every runtime.
const (
	// ClientAddress and ServerAddress are the two ends of an HTTP span's socket.
	ClientAddress = "client.address"
	ServerAddress = "server.address"
	// ConnectionSequence counts the requests on that socket, from 1.
	ConnectionSequence = "connection.sequence"
	// Traceparent is the W3C header of that name, if the request had one.
	Traceparent = "traceparent"
	// System, Operation, Target and Key describe an effect of a kind that package effect has no folder for.
	System    = "system"
	Operation = "operation"
	Target    = "target"
	Key       = "key"
	// Access is "read" or "write", for such an effect or a command to a store.
	Access = "access"
	// ResponseBody is the start of an HTTP response.
	ResponseBody = "response.body"
	// Transaction numbers the transaction of a SQL span within its process.
	Transaction = "transaction"
	// Executions is the size of a SQL span's batch.
	Executions = "executions"
	// Level is a log line's severity.
	Level = "level"
	// Under names what a framework has put around a call, such as "@Transactional".
	Under = "under"
	// Arguments is "read late" for a call over the budget that was sent only once it mattered. Its start is that moment.
	Arguments = "arguments"
	// Reached marks a call that was open when its process was interrupted or ended. It is the line that the call was at, or 0.
	Reached = "reached"
	// ThreadName, LockWanted and LockOwner are on the innermost open call of a deadlocked thread. LockOwner is the name of the thread
	// that holds the lock.
	ThreadName = "thread.name"
	LockWanted = "lock.wanted"
	LockOwner  = "lock.owner"
)

// Names of the arguments of an HTTP span.
const (
	Headers = "headers"
	Query   = "query"
	Body    = "body"
)

// Span is a call or an effect, with all its values decoded. A [Node] gives the same parts one at a time.
//
// For SQL, Name is the statement, Args holds the bind values, and Result is the list
// of rows read or the number changed. For HTTP, Name is the method and the path or URL,
// and Result is the status. For a log line, Name is the message. For a store, Name is the
// command and its key, Args holds the other arguments, and Result is the reply.
type Span struct {
	ID SpanID
	// Parent is the span that caused this one, on any thread and in any process. Only
	// the root of a request scenario can have its parent in another scenario.
	Parent   SpanID
	Scenario ScenarioID
	Process  ProcessID
	Thread   uint64
	Kind     Kind
	// Function is set for a call. A reader fills in a call's Name from it.
	Function FunctionID
	Name     string
	// CallLine is the line of the parent's function that led here, if that is known.
	CallLine int

	Start, End time.Duration
	Ending     Ending

	Args   []Field
	Result Value
	// Error is what the span returned or threw as an error.
	Error *Error
	// Caught holds what was thrown beneath this call and went no further.
	Caught []Error
	// Changed holds the new state of what the call changed in its arguments.
	Changed    []Field
	Attributes []Field
	// Payload holds what an effect carried beyond the values above, under the name of each [Part].
	Payload []Field
	// Path is the set of edges that the call took.
	Path []Edge
	// Steps holds each line that a zoomed function ran, in order.
	Steps []Step
	// Folded counts the calls beneath this one that the budget left out.
	Folded []Fold
	// Links has the spans other than the parent that caused this one, such as the sending of a message that it handles.
	// They may be in any scenario.
	Links []SpanID
}

// Attribute returns the value of an attribute, or the zero Value.
func (s *Span) Attribute(name string) Value { return Lookup(s.Attributes, name) }

// Stand-ins for the lines of an [Edge].
const (
	// Somewhere is the start of an edge from a probe that sees only some lines.
	Somewhere = 0
	// Boundary is the function's entry as a start, and its exit as an end.
	Boundary = -1
)

// Edge is a move from one line of a function to another.
type Edge struct {
	From, To int32
	// Branch tells apart the outcomes of conditions within one line, where a probe can.
	Branch uint32
}

// Compare orders edges by the line that they lead to.
func (e Edge) Compare(other Edge) int {
	return cmp.Or(cmp.Compare(e.To, other.To), cmp.Compare(e.From, other.From), cmp.Compare(e.Branch, other.Branch))
}

// Step is one line that ran, with the locals that it changed.
type Step struct {
	Line int
	// Omitted is set instead in one that stands for so many, which were not kept. It has the locals as they left them.
	Omitted int
	// Locals has, of a record that keeps its type, only the fields that differ.
	Locals []Field
}

// Fold counts calls that have no span.
type Fold struct {
	Function FunctionID
	Calls    uint64
}

// Error is an error value, a panic or an exception.
type Error struct {
	Type    string `json:"type"`
	Message string `json:"message"`
	// Stack is where it was thrown, innermost frame first.
	Stack []Frame `json:"stack,omitempty"`
	// Cause is what was being handled when it was thrown.
	Cause *Error `json:"cause,omitempty"`
}

// DataRace is the type of an [Error] that stands for a memory access which a race detector reported. The message is the kind of access,
// and the cause is the previous access.
const DataRace = "data race"

// String returns "Type: message".
func (e *Error) String() string { return e.Type + ": " + e.Message }

// Frame is one level of a stack, in or out of scope.
type Frame struct {
	Function string `json:"function"`
	Location
}
