// Package probes defines the interface behind which each runtime sits. To add a runtime, add a folder here that implements
// [Runtime], and an entry to runtimes.All in internal/workflow/runtimes. Optional abilities are further interfaces, such as
// [ForkServer].
//
// A run calls, in order: Start; Prepare, for the command; Detect and Attach, for each program that the command executes; Close. A
// probe that loads itself through what Prepare set needs no Attach. For processes that are already running, Join takes the place of
// the middle steps.
//
// Each probe decodes its own bytes and is read by a goroutine of its own, so the collector knows no transport. [Pace] keeps those
// goroutines in step.
package probes

import (
	"errors"
	"time"

	"github.com/rootline/rootline/internal/project"
	"github.com/rootline/rootline/internal/target"
	"github.com/rootline/rootline/probes/event"
	"github.com/rootline/rootline/trace"
)

// Runtime is a language runtime that can be recorded.
type Runtime interface {
	// Name is as in trace.Process.Runtime.
	Name() string
	// Language describes the source files and the tools of the runtime. The caller does not change the result.
	Language() *Language
	// Check tries all that recording needs on this machine.
	Check(Machine) []Check
	// Runs reports whether a command is plainly one of this runtime's. It may start others all the same.
	Runs(*target.Command) bool
	// Package returns the narrowest name by which --exclude leaves a function out.
	Package(*trace.Function) string
	// Examine returns nil for a running process that is not this runtime's. It changes nothing in it.
	Examine(target.Process) *Finding
	// Standby has a command load the probe and leave it idle. The probe's files go into a folder that outlasts the run.
	Standby(*target.Command, *target.Folder) error
	// Rerun returns a command that runs some tests of a launch again. A probe must still prepare it. It may put files in the folder.
	Rerun(*Launch, []*trace.Scenario, *target.Folder) (*target.Command, error)
	// Start readies a probe for one run. The error says what to do about it.
	Start(Session) (Probe, error)
}

// Session is what the probes of one run share.
type Session struct {
	// Start is the moment from which the events' times count, and Origin is that moment on their clock. It is read
	// once, since the two ends of a request are joined by times that different probes give.
	Start  time.Time
	Origin time.Duration
	Scope  *project.Scope
	Sink   event.Sink
	// Runtimes lists every runtime, including those that take no part in the run.
	Runtimes Runtimes
	// Transport is how the events of probes inside a process travel.
	Transport Transport
	// BPF carries those events unless Transport is [Spool]. If it is nil, only the spool can be used.
	BPF BPFTransport
	// Unheld is the reason why programs cannot be held at their start, or nil if they can. If it is set, Attach is never called.
	Unheld error
	// Budget is as in trace.Run.
	Budget int
	// Forced holds the changes that are made to the program.
	Forced []Force
	Zoom   *Zoom
	// Launches is a folder in which each process that runs tests leaves its [Launch], or "".
	Launches string
	// Survey has the lines, by file, for which the probes are to report each [Offer].
	Survey map[string][]int
	// Uprobes has go test and go run recorded from outside, as prebuilt programs are. WeaveBuilds puts the probe into the executables
	// that the go command leaves behind too.
	Uprobes, WeaveBuilds bool
	// Joining says that the processes run already, so that Join is called and Prepare is not.
	Joining bool
	// Done is closed when the user interrupts an attach, and ends the wait of a Join.
	Done <-chan struct{}
	// Containers has the containers whose processes are recorded.
	Containers *target.Containers
	// Children is nil unless the run starts a command outside any container.
	Children *Children
	Pace     *Pace
	Throttle *Throttle
}

// Probe delivers the events of one runtime's processes to the sink. If recording a process fails, the process runs on, and the sink
// gets a note.
type Probe interface {
	// Prepare adjusts a command before it starts. It changes no file but in a container's Folder.
	Prepare(*target.Command) error
	// Detect reports whether a process runs on this runtime. It is asked about every program
	// that the command executes, so it must be quick.
	Detect(target.Process) bool
	// Attach records a process from here on. One that is held before its first instruction
	// goes on when Attach returns. Calls may overlap.
	Attach(target.Process)
	// Notice takes a program that has been started, and reports whether it runs on this runtime. If it runs the project's
	// code and goes unrecorded, the sink gets a note. Calls may overlap, and may come after Close.
	Notice(target.Child) bool
	// Join records a process that runs already, and returns once its next call would be seen. The error says why
	// it will not be, and may be [ErrStarting]. Calls may overlap.
	Join(target.Process) error
	// Close takes the probes off, and returns once the sink has every event.
	Close() error
}

// Machine is what `rootline doctor` tells a runtime about this machine. Its fields are those of [Session].
type Machine struct {
	Unheld error
	BPF    BPFTransport
}

// Check is one finding of `rootline doctor`.
type Check struct {
	Subject string
	// Found describes what was found, if there is no Problem.
	Found string
	// Problem says what is wrong, and how to fix it.
	Problem error
	// Optional marks a problem that leaves some recording of its runtime possible.
	Optional bool
}

// PrivilegeFix is the advice for a user who lacks the privileges that recording needs.
const PrivilegeFix = "run `sudo rootline ...`, or start a container with --cap-add SYS_ADMIN"

// Unsupported is why a runtime cannot take part in a run, whatever the transport. It is an [errors.ErrUnsupported].
type Unsupported string

func (u Unsupported) Error() string { return string(u) }

// Is makes the error match [errors.ErrUnsupported].
func (Unsupported) Is(target error) bool { return target == errors.ErrUnsupported }
