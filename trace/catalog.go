package trace

import (
	"cmp"
	"encoding/json"
	"fmt"
	"time"
)

// IDs, each unique among its kind within a recording.
type (
	// ProcessID identifies a [Process].
	ProcessID uint32
	// FunctionID identifies a [Function].
	FunctionID uint32
	// ScenarioID identifies a [Scenario].
	ScenarioID uint32
	// SpanID identifies a [Span]. A parent's ID need not be the lower one.
	SpanID uint64
)

// Run says what was recorded, and how.
type Run struct {
	// Recorder is the version of Rootline that made the recording.
	Recorder string    `json:"recorder"`
	Command  []string  `json:"command,omitempty"`
	Start    time.Time `json:"start"`
	// Folder is where the command ran, relative to the project's root.
	Folder  string   `json:"folder,omitempty"`
	Include []string `json:"include,omitempty"`
	Exclude []string `json:"exclude,omitempty"`
	// Budget is how many calls of one function a scenario keeps whole. Zero keeps all.
	Budget int `json:"budget"`
	// NoValues says that every value, literal and message was left out.
	NoValues bool `json:"no_values,omitempty"`
}

// Exit is how a run ended.
type Exit struct {
	Time time.Duration `json:"time"`
	Code int           `json:"code"`
}

// Process is one program that a probe reported from.
type Process struct {
	ID        ProcessID `json:"id"`
	PID       int       `json:"pid"`
	ParentPID int       `json:"parent_pid,omitempty"`
	Program   string    `json:"program"`
	// Runtime is "go", "python" or "jvm", and Version is the runtime's own.
	Runtime string `json:"runtime"`
	Version string `json:"version,omitempty"`
	// Probe is the way in, such as "uprobes".
	Probe     string        `json:"probe,omitempty"`
	Host      string        `json:"host,omitempty"`
	Container string        `json:"container,omitempty"`
	Start     time.Duration `json:"start"`
}

// Uprobes is the [Process.Probe] of a program that was recorded from outside.
const Uprobes = "uprobes"

// Location is a place in the source. File has forward slashes, and is relative to
// the project's root if it lies within the project.
type Location struct {
	File string `json:"file,omitempty"`
	Line int    `json:"line,omitempty"`
}

// Where returns "file:line", or "" for no location.
func (l Location) Where() string {
	if l.File == "" {
		return ""
	}
	return fmt.Sprintf("%s:%d", l.File, l.Line)
}

// Function is a piece of the program that was called.
type Function struct {
	ID FunctionID `json:"id"`
	// Name is the full name, and Short the one that people write.
	Name  string `json:"name"`
	Short string `json:"short,omitempty"`
	// Owner is the full name of the declared function around a closure.
	Owner string `json:"owner,omitempty"`
	Location
	// Parameters, if a probe gives them, spares each call the names of its arguments.
	Parameters []string `json:"parameters,omitempty"`
	// Test marks a test and the helpers beside it.
	Test bool `json:"test,omitempty"`
	// Once marks an initializer, which runs for whichever scenario first needs it, on behalf of all.
	Once bool `json:"once,omitempty"`
	// Zoomed says that the run asked for the steps of its calls.
	Zoomed bool `json:"zoomed,omitempty"`
	// Blind says why the function's calls have no values, if they have none.
	Blind string `json:"blind,omitempty"`
}

// Declared returns the full name of the function itself, or of the one around a closure.
func (f *Function) Declared() string { return cmp.Or(f.Owner, f.Name) }

// Source is the text of a function as it was when it ran.
type Source struct {
	Function FunctionID `json:"function"`
	// Line is the number of the first line.
	Line  int      `json:"line"`
	Lines []string `json:"lines"`
}

// At returns the line with a number in the file, or "" if the source lacks that line. A nil Source has no lines.
func (s *Source) At(line int) string {
	if s == nil || line < s.Line || uint(line-s.Line) >= uint(len(s.Lines)) {
		return ""
	}
	return s.Lines[line-s.Line]
}

// ScenarioKind says what a scenario stands for.
type ScenarioKind string

// The kinds of scenario.
const (
	// Test is one test, with the requests that it sends.
	Test ScenarioKind = "test"
	// Request is one request that no recorded test sent.
	Request ScenarioKind = "request"
	// Program is the rest of a process.
	Program ScenarioKind = "process"
)

// Outcome is how a scenario ended.
type Outcome string

// The outcomes.
const (
	Passed  Outcome = "passed"
	Failed  Outcome = "failed"
	Skipped Outcome = "skipped"
	// Unfinished is a scenario whose end was not seen.
	Unfinished Outcome = "unfinished"
	// Undetermined is a scenario that ended, with a result that was not seen.
	Undetermined Outcome = "unknown"
	// Flaky is a failed attempt at a test that passed when its runner retried it. It keeps its failures.
	Flaky Outcome = "flaky"
)

// HasFailure reports whether a scenario failed, even if a retry of it passed.
func (o Outcome) HasFailure() bool { return o == Failed || o == Flaky }

// Scenario is a part of a run that has an outcome of its own.
type Scenario struct {
	ID ScenarioID `json:"id"`
	// Parent is the test around a subtest.
	Parent  ScenarioID   `json:"parent,omitempty"`
	Process ProcessID    `json:"process"`
	Kind    ScenarioKind `json:"kind"`
	Name    string       `json:"name"`
	// Suite tells apart tests of the same name: a package, a file or a class.
	Suite string `json:"suite,omitempty"`
	// Selector holds the arguments that make Runner run this test alone.
	Runner   string        `json:"runner,omitempty"`
	Selector []string      `json:"selector,omitempty"`
	Start    time.Duration `json:"start"`
	End      time.Duration `json:"end,omitempty"`
	Outcome  Outcome       `json:"outcome"`
	Failures []Failure     `json:"failures,omitempty"`
	// Into is written for a scenario that turned out to be a part of another. A reader
	// drops it, and finds its spans and coverage records in the other.
	Into ScenarioID `json:"into,omitempty"`
	// Sample marks a passing request that was not kept. Its coverage records stay, to set failures against.
	Sample bool `json:"sample,omitempty"`
	// Trimmed marks a test that gave up its spans after it had passed, to keep the recording small. Its coverage records stay.
	Trimmed bool `json:"trimmed,omitempty"`
	// LeftOut marks a request that failed while a ceiling on the overhead had it left out. It has only its name and its end.
	LeftOut bool `json:"left_out,omitempty"`
}

// Failure is one reason for which a scenario failed.
type Failure struct {
	Time    time.Duration `json:"time"`
	Message string        `json:"message"`
	Location
	// Span is the call that was running.
	Span SpanID `json:"span,omitempty"`
	// Error is set if the scenario died of a panic or an exception.
	Error *Error `json:"error,omitempty"`
	// Actual and Expected are set if the test runner tells them apart.
	Actual   Value `json:"actual,omitzero"`
	Expected Value `json:"expected,omitzero"`
}

// NoteKind says what a note is about.
type NoteKind string

// The kinds of note.
const (
	// Gap marks events that were lost between Time and Until.
	Gap NoteKind = "gap"
	// Muted marks a function whose probes came off at Time.
	Muted NoteKind = "muted"
	// Throttled is what a ceiling on the overhead left out: a Function's calls from Time on, or requests between Time and Until.
	Throttled NoteKind = "throttled"
	// Limit is something that the probe could not see.
	Limit NoteKind = "limit"
	// Missed is a program that ran and could not be recorded.
	Missed NoteKind = "missed"
	// Unrecorded says that the program had effects which are not in the recording, as through a Package that has no hooks.
	Unrecorded NoteKind = "unrecorded"
	// Outside is a program that ran and had no code in scope, or a Package that recorded code called.
	Outside NoteKind = "outside"
	// Altered is a change that was made to the program on request.
	Altered NoteKind = "altered"
)

// Note says what the recording lacks, and why.
type Note struct {
	Kind     NoteKind      `json:"kind"`
	Text     string        `json:"text"`
	Time     time.Duration `json:"time,omitempty"`
	Until    time.Duration `json:"until,omitempty"`
	Process  ProcessID     `json:"process,omitempty"`
	Function FunctionID    `json:"function,omitempty"`
	// Package is as --include takes it.
	Package string `json:"package,omitempty"`
}

// Dropped counts the scenarios that a recording of a service has let go of.
type Dropped struct {
	// Unwanted requests did not fit what was asked for. The rest made room.
	Unwanted int `json:"unwanted,omitempty"`
	Passed   int `json:"passed,omitempty"`
	Failed   int `json:"failed,omitempty"`
	// Other counts tests, requests whose result was not seen, and stretches of what processes did outside any request.
	Other int `json:"other,omitempty"`
}

// Section holds what a later stage adds to a recording, under a name of its choosing.
type Section struct {
	Name string          `json:"name"`
	Data json.RawMessage `json:"data"`
}

// Entry is one addition to the catalog. A scenario replaces an earlier one of its ID, as do a source and Dropped.
type Entry struct {
	Run      *Run      `json:"run,omitempty"`
	Exit     *Exit     `json:"exit,omitempty"`
	Process  *Process  `json:"process,omitempty"`
	Function *Function `json:"function,omitempty"`
	Source   *Source   `json:"source,omitempty"`
	Scenario *Scenario `json:"scenario,omitempty"`
	Note     *Note     `json:"note,omitempty"`
	Section  *Section  `json:"section,omitempty"`
	Dropped  *Dropped  `json:"dropped,omitempty"`
}
