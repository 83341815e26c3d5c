// Package batch defines how a probe inside a process writes its events: the records, the values
// in them, and the shared memory that they wait in. docs/batches.md describes the bytes.
//
// The tables here are the one definition, of the limits on values and the budget's rules too. c/format.h, the JVM agent's Format.java and
// the Python probe's limits.py are generated from them. c/ holds the encoder for probes in C, testdata/vectors.txt holds what every
// encoder must produce, and package batchtest holds the vectors for the limits and the budget.
package batch

// Kind is the first byte of a record.
type Kind uint8

// The kinds of record. [Layouts] gives their parts.
const (
	// End closes a batch. It has no time.
	End Kind = iota
	Process
	Function
	Edge
	Value
	Thread
	Call
	Return
	Yield
	Raise
	Spawn
	Effect
	Serve
	Finish
	Connect
	Body
	Rows
	Log
	Test
	Compare
	Fail
	Verdict
	Note
	Gap
	Exit
	Hint
	Cell
	Result
	Attribute
	Count
	Results
	Case
	Failure
	Crash
	Stop
	Step
	Local
	Reached
	Skip
	Lines
	Payload
	Retries
	Child
	Lost
)

// Layout is what follows a record's kind and time. Each letter of Codes is one of Parts:
//
//	u  an unsigned varint       p  a span's slot, as u; 0 is the process's root
//	i  a zigzag varint          v  a value's number, in two bytes; 0 is none
//	s  a counted string         w  as v, for a value that was read further
//	l  a count, and as many v   e  as v, for an error with its stack
type Layout struct{ Name, Codes, Parts string }

// Layouts has the layout of each [Kind].
var Layouts = [...]Layout{
	End:       {"end", "", ""},
	Process:   {"process", "usss", "parent-pid program runtime version"},
	Function:  {"function", "ussssuuuss", "number name short owner file line last-line flags parameters source"},
	Edge:      {"edge", "uii", "function from to"},
	Value:     {"value", "vs", "number bytes"},
	Thread:    {"thread", "u", "thread"},
	Call:      {"call", "ppuul", "span parent line function arguments"},
	Return:    {"return", "puvuls", "span ending result yields changed path"},
	Yield:     {"yield", "pv", "span value"},
	Raise:     {"raise", "peu", "span error identity"},
	Spawn:     {"spawn", "p", "span"},
	Effect:    {"effect", "ppusssw", "span parent line kind name route arguments"},
	Serve:     {"serve", "ppswss", "span parent name arguments client server"},
	Finish:    {"finish", "pwew", "span result error attributes"},
	Connect:   {"connect", "pss", "span client server"},
	Body:      {"body", "pww", "span request response"},
	Rows:      {"rows", "puww", "span count columns rows"},
	Log:       {"log", "puswwe", "parent line level message arguments error"},
	Test:      {"test", "pssss", "span name suite runner selector"},
	Compare:   {"compare", "vv", "actual expected"},
	Fail:      {"fail", "pseuu", "span message error identity check"},
	Verdict:   {"verdict", "ps", "span outcome"},
	Note:      {"note", "sss", "kind text package"},
	Gap:       {"gap", "", ""},
	Exit:      {"exit", "i", "code"},
	Hint:      {"hint", "w", "values"},
	Cell:      {"cell", "puusv", "span row place column value"},
	Result:    {"result", "pv", "span result"},
	Attribute: {"attribute", "psv", "span name value"},
	Count:     {"count", "puu", "span function calls"},
	Results:   {"results", "pvl", "span error results"},
	Case:      {"case", "ppsssw", "span parent name suite runner selector"},
	Failure:   {"failure", "ppsus", "span running file line message"},
	Crash:     {"crash", "ppsueu", "span running file line error own"},
	Stop:      {"stop", "ipu", "code span line"},
	Step:      {"step", "pu", "span line"},
	Local:     {"local", "pusv", "span place name value"},
	Reached:   {"reached", "pu", "span line"},
	Skip:      {"skip", "ps", "span name"},
	Lines:     {"lines", "u", "function"},
	Payload:   {"payload", "puuuss", "span part end kind name bytes"},
	Retries:   {"retries", "s", "group"},
	Child:     {"child", "usss", "pid folder path arguments"},
	Lost:      {"lost", "uus", "since-start since-end text"},
}

// The flags of a [Function].
const (
	// IsTest marks a test and the helpers beside it.
	IsTest = 1 << iota
	// Yields marks a function whose result is what it yielded.
	Yields
	// RunsOnce marks an initializer.
	RunsOnce
)

// A [Function] that has several results lists their names after those of its parameters.
const (
	BeforeResults = "->"
	Unnamed       = "-"
)

// A tag is the first byte of a value.
type tag uint8

const (
	tagClose tag = iota
	tagText
	tagInteger
	tagFloat
	tagDigits
	tagOpen
	tagName
	tagKey
	tagJoin
	tagThrown
	tagFrame
	tagShown
)

// LinesPerReport is how many executed lines of one function a [Lines] record stands for.
const LinesPerReport = 1 << 12

// A probe sends a part of a payload in pieces of up to MaxPiece bytes, and calls the part unreadable beyond MaxPart bytes.
const (
	MaxPiece = 1 << 14
	MaxPart  = 1 << 26
)

// Values is how many values a reader remembers. Their numbers go round, and skip zero.
const Values = 1 << 15
