// Package workflow wires the other packages into what the commands do.
package workflow

import (
	"errors"
	"fmt"
	"io/fs"
	"regexp"
	"runtime/debug"
	"sync/atomic"
	"time"

	"github.com/rootline/rootline/collector/meter"
	"github.com/rootline/rootline/internal/project"
	"github.com/rootline/rootline/internal/target"
	"github.com/rootline/rootline/probes"
	"github.com/rootline/rootline/probes/event"
	"github.com/rootline/rootline/trace"
)

// OwnFailure is the exit code of a run that Rootline itself failed at.
const OwnFailure = target.OwnFailure

// DefaultBudget is how many calls of one function a scenario keeps whole.
const DefaultBudget = 100

// A Need is what a command does with any privileges that Rootline was started with.
type Need int

// The needs. All but AsItIs leave sudo for the user who called it.
const (
	// Reading gives them up.
	Reading Need = iota
	// AsItIs does too, unless it is root.
	AsItIs
	// Recording keeps them from the programs that it starts, and RecordingRoot starts the command as root.
	Recording
	RecordingRoot
)

// RunOptions say what to record.
type RunOptions struct {
	Command []string
	// Out is the recording's path. If empty, it goes under .rootline in the project.
	Out              string
	Include, Exclude []string
	Budget           int
	// Transport is "auto", "bpf" or "spool".
	Transport string
	// Force holds changes to the program, as [probes.ParseForce] takes them.
	Force []string
	// Zoom names the functions whose lines and locals are recorded.
	Zoom []string
	// Uprobes and WeaveBuilds are as in [probes.Session].
	Uprobes, WeaveBuilds bool
	// Containers has those recorded that the command launches, though it is not Docker's own.
	Containers bool
	Keep       Keep
	Mask       Masking
	Ceiling    Ceiling
	// Key, if set, is the key of the labels of secrets and of the digests of payloads. Runs that share one can be compared in both.
	Key []byte `json:"-"`
	// ForReview marks the runs that [Review] makes.
	ForReview bool
	// Metered is for [WriteAccount].
	Metered bool
	// AsRoot has a run in a process of its own settle as [RecordingRoot].
	AsRoot bool
	// Confirm is nil unless experiments are to follow.
	Confirm *Confirm `json:"-"`
	// launches is as in [probes.Session], and rerun marks a run that is an experiment.
	launches string
	rerun    bool
	// tests is as in [collector.Collector].
	tests map[trace.ScenarioID]event.Test
	// ready is set for attaching, and is as in [retention.Policy].
	ready *atomic.Int64
}

// Confirm says how experiments are to go.
type Confirm struct {
	// Isolation is "full", "files" or "none".
	Isolation string
	// Limit bounds their time. If zero, that is sized from the first rerun.
	Limit time.Duration
	// Say tells the user of something at once, and Progress what is going on.
	Say, Progress func(string)
}

// Keep is as [retention.Policy].
type Keep struct {
	Failed      bool
	SlowerThan  time.Duration
	Match       *regexp.Regexp
	MaxSize     int64
	PassingSize int64
}

// DefaultPassingSize holds the recording of a suite to about twice as much, if few tests fail.
const DefaultPassingSize = 32_000_000

// AttachOptions say what to attach to.
type AttachOptions struct {
	RunOptions
	PIDs       []int
	Containers []string
	// For is how long to record. Zero sets no limit.
	For time.Duration
	// Say tells the user of something at once.
	Say func(string)
}

// StandbyOptions say what to start on standby.
type StandbyOptions struct {
	Command []string
	// Folder is where the probes stay, or "" for the usual place.
	Folder string
	Say    func(string)
}

// Listed is a process, with either the way in which it can be recorded or the reason for which it cannot.
type Listed struct {
	PID       int      `json:"pid"`
	Container string   `json:"container,omitempty"`
	Runtime   string   `json:"runtime,omitempty"`
	Version   string   `json:"version,omitempty"`
	Command   []string `json:"command"`
	Way       string   `json:"way,omitempty"`
	Reason    string   `json:"reason,omitempty"`
}

// Ran is the result of a run.
type Ran struct {
	Exit
	// Path is the recording's.
	Path    string
	reading meter.Reading
	output  interface{ close() }
	// redact masks the recording's secrets in what is added to it later.
	redact func(trace.Entry)
}

// Close lets other runs replace or prune the recording.
func (r *Ran) Close() { r.output.close() }

// Exit is how a command ended.
type Exit = target.Exit

// Check is one finding of the doctor.
type Check = probes.Check

// Open opens a recording, or for an empty path the project's newest.
func Open(path string) (*trace.Recording, error) {
	if path == "" {
		p, err := project.Find()
		if err != nil {
			return nil, err
		}
		if path, err = p.NewestRecording(); err != nil {
			return nil, err
		}
	}
	recording, err := trace.Open(path)
	switch {
	case errors.Is(err, trace.ErrNotRecording), errors.Is(err, fs.ErrNotExist):
		return nil, fmt.Errorf("%w; make one with `rootline run --out FILE -- CMD`", err)
	case errors.Is(err, trace.ErrTooNew):
		return nil, fmt.Errorf("%w; update Rootline", err)
	case errors.Is(err, fs.ErrPermission):
		return nil, fmt.Errorf("%w; a recording is private to whoever made it, so read it as that user or chown it", err)
	}
	return recording, err
}

// version is set by the linker in a build by make.
var version string

// Version returns the version of this build.
func Version() string {
	if build, ok := debug.ReadBuildInfo(); ok && version == "" {
		return build.Main.Version
	}
	return version
}
