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
	// Containers has the containers recorded that a command other than docker launches.
	Containers bool
	Keep       Keep
	Mask       Masking
	Ceiling    Ceiling
	// Key, if set, keys the labels of secrets and the digests of payloads. Both can be compared between runs that share a key.
	Key []byte `json:"-"`
	// ForReview marks the runs of a review, which keep larger payloads.
	ForReview bool
	// Metered has [Result.Cost] measured.
	Metered bool
	// AsRoot has a review's subprocess run the command as root.
	AsRoot bool
	// LaunchFolder becomes [probes.Session.Launches].
	LaunchFolder string `json:"-"`
	// IsRerun marks the run of an experiment, which neither notes changes to the source nor prunes old recordings.
	IsRerun bool `json:"-"`
	// Tests, if not nil, is filled with the unmasked name and selector of each test.
	Tests map[trace.ScenarioID]event.Test `json:"-"`
	// Ready is set only for attaching. It holds zero until the processes are being recorded, and then the time since the start.
	Ready *atomic.Int64 `json:"-"`

	// unsearched has the folders that were too large to search for settings files.
	unsearched []string
}

// Keep says which scenarios stay in the recording. Its fields are those of the collector's retention.Policy.
type Keep struct {
	Failed      bool
	SlowerThan  time.Duration
	Match       *regexp.Regexp
	MaxSize     int64
	PassingSize int64
}

// DefaultPassingSize is the default of [Keep.PassingSize]. If few tests fail, a recording grows to about twice this size.
const DefaultPassingSize = 32_000_000

// Result describes a finished recording, and how its command ended.
type Result struct {
	Exit
	// Path is where the recording is.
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
	// Share is the part of the program's time that recording may take, such as 0.05. Zero sets no ceiling.
	Share float64
	// Credit is the processor time that may be spent before anything is left out.
	Credit time.Duration
	// Say, if set, tells the user at once when something is left out.
	Say func(string) `json:"-"`
}

// AlsoInclude adds packages to those that are recorded.
func (o *Options) AlsoInclude(packages []string) { o.Include = union(o.Include, packages) }
