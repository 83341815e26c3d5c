// Package record runs a command under the probes and writes its recording. [Collect] is the part that other sources of events share:
// attaching, a JVM that an IDE starts, and the reruns of experiments.
package record

import (
	"regexp"
	"sync/atomic"
	"time"

	"github.com/rootline/rootline/collector/meter"
	"github.com/rootline/rootline/internal/target"
	"github.com/rootline/rootline/probes"
	"github.com/rootline/rootline/probes/event"
	"github.com/rootline/rootline/trace"
)

// OwnFailure is the exit code of a run that Rootline itself failed at.
const OwnFailure = target.OwnFailure

// DefaultBudget is how many calls of one function a scenario keeps whole.
const DefaultBudget = 100

// Options say what to record.
type Options struct {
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
	// launches is as in [probes.Session], and rerun marks a run that is an experiment.
	LaunchFolder string `json:"-"`
	// IsRerun marks the run of an experiment, which neither notes changes to the source nor prunes old recordings.
	IsRerun bool `json:"-"`
	// tests is as in [collector.Collector].
	Tests map[trace.ScenarioID]event.Test `json:"-"`
	// ready is set for attaching, and is as in [retention.Policy].
	Ready *atomic.Int64 `json:"-"`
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

// Result is the result of a run.
type Result struct {
	Exit
	// Path is the recording's.
	Path string
	// Cost is what recording cost. It is zero unless the run was metered or had a ceiling.
	Cost meter.Reading
	file interface{ close() }
	// Redact masks the recording's secrets in what is added to it later.
	Redact func(trace.Entry)
}

// Close lets other runs replace or prune the recording.
func (r *Result) Close() { r.file.close() }

// Exit is how a command ended.
type Exit = target.Exit

// Check is one finding of the doctor.
type Check = probes.Check

// Ceiling is the most that recording may cost.
type Ceiling struct {
	// Share is of the program's time, such as 0.05. Zero sets no ceiling.
	Share float64
	// Credit is the processor time that may be spent before anything is left out.
	Credit time.Duration
	// Say, if set, tells the user at once of what is.
	Say func(string) `json:"-"`
}

// AlsoInclude adds packages to those that are recorded.
func (o *Options) AlsoInclude(packages []string) { o.Include = union(o.Include, packages) }
