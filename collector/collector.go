// Package collector turns a run's events into a recording, and writes it as the run goes.
//
// Its stages each have a lock of their own, so the probes of different processes do not wait for each other:
//
//   - This package assembles the spans of each process and holds them to the budget, under that process's lock.
//   - Package join finds the two ends of a request.
//   - Package mask removes secrets. A value that a probe refers to many times is masked and stored once.
//   - Package meter keeps account of what recording costs.
//   - Package retention decides which scenarios stay, and trims the file.
//   - Package outfile owns the file, and replaces it with a trimmed or a redacted copy.
//
// Locks are taken in this order: a process, the attempts, a scenario, and then any one stage. Nothing holds two processes' locks.
//
// The collector remembers only what is open. A span or a scenario lives as long as a probe holds its handle, so memory does not
// grow with the length of a run.
package collector

import (
	"cmp"
	"io"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/rootline/rootline/collector/join"
	"github.com/rootline/rootline/collector/mask"
	"github.com/rootline/rootline/collector/meter"
	"github.com/rootline/rootline/collector/outfile"
	"github.com/rootline/rootline/collector/retention"
	"github.com/rootline/rootline/probes/event"
	"github.com/rootline/rootline/trace"
)

// flushInterval is the most that a killed collector loses.
const flushInterval = time.Second

// Collector is the [event.Sink] of one run.
type Collector struct {
	// Tests, if it is made before the first event, gets each test as it was told, with no secret masked. It is for after Close.
	Tests map[trace.ScenarioID]event.Test

	// These settings do not change after the first event.
	budget   int
	noValues bool
	// payloadSize is the size up to which a part of a payload is kept whole.
	payloadSize int
	digester    *Digester

	output    *outfile.Output
	writer    *trace.Writer
	secrets   sharedMasker
	redaction redaction
	functions functionCatalog
	requests  join.Table[*span]
	attempts  attempts
	// keeper is nil where everything is kept, and meter unless someone asks what recording costs.
	keeper *retention.Keeper
	meter  *meter.Meter

	lastSpan atomic.Uint64

	// mu guards the fields below it, and Tests.
	mu           sync.Mutex
	lastProcess  trace.ProcessID
	lastScenario trace.ScenarioID
	// living has the processes that have not exited, by PID.
	living map[int]*process
	// active has those that may hold something to flush.
	active map[trace.ProcessID]*process
	// command is the process that Rootline itself started, if that is recorded.
	command *process

	stop, stopped chan struct{}
}

// New starts a recording in an empty file. The environment is the command's; the values of its secret variables are masked from the
// start. Only from an [outfile.File] can a secret be removed that is recognised after it was written.
func New(file io.Writer, run trace.Run, environment []string) *Collector {
	return NewMasking(file, run, mask.New(environment))
}

// NewMasking is like [New], with a masker of the caller's choosing.
func NewMasking(file io.Writer, run trace.Run, masker *mask.Masker) *Collector {
	run.Command = masker.Command(run.Command)
	c := &Collector{
		budget:      run.Budget,
		noValues:    run.NoValues,
		payloadSize: DefaultPayloadSize,
		digester:    NewDigester(nil),
		output:      outfile.New(file),
		living:      map[int]*process{},
		active:      map[trace.ProcessID]*process{},
		stop:        make(chan struct{}),
		stopped:     make(chan struct{}),
	}
	c.writer, c.secrets.masker = trace.NewWriter(c.output, run), masker
	c.secrets.version.Store(masker.Version())
	c.redaction.initialVersion, c.redaction.searchedVersion = masker.Version(), masker.Version()
	// An error shows again at each later flush.
	_ = c.output.Flush()
	go c.flushRegularly()
	return c
}

// Retain has the recording keep only what a policy wants. It must come before any event, and the collector must have been given an
// [outfile.File].
func (c *Collector) Retain(policy retention.Policy) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.keeper = retention.NewKeeper(policy, retention.Recording{Output: c.output, Writer: c.writer, Add: c.add, Flush: c.flush})
}

func (c *Collector) flushRegularly() {
	defer close(c.stopped)
	ticker := time.NewTicker(flushInterval)
	defer ticker.Stop()
	for {
		select {
		case <-ticker.C:
			c.tick()
		case <-c.stop:
			return
		}
	}
}

// tick does the periodic work: it applies the retention policy, starts a trim or a redaction that is due, and flushes the file.
func (c *Collector) tick() {
	c.mu.Lock()
	keeper := c.keeper
	c.mu.Unlock()
	if keeper != nil {
		keeper.Settle()
		keeper.TrimIfDue()
		if keeper.HasFailure() {
			// Someone may read the failure before the recording ends.
			c.writeSources(c.functions.unwrittenSources())
		}
	}
	c.redactIfDue()
	// The writer keeps an error for Close.
	_ = c.flush()
}

// eachProcess calls visit with each active process, under that process's lock.
func (c *Collector) eachProcess(visit func(*process)) {
	c.mu.Lock()
	active := slices.SortedFunc(maps.Values(c.active), func(a, b *process) int { return cmp.Compare(a.id, b.id) })
	c.mu.Unlock()
	for _, p := range active {
		p.mu.Lock()
		visit(p)
		p.mu.Unlock()
	}
}

// flush writes all that has been recorded so far to the file. The caller must hold no lock.
func (c *Collector) flush() error {
	c.eachProcess((*process).flush)
	return cmp.Or(c.writer.Flush(), c.output.Flush())
}

// Note implements [event.Sink].
func (c *Collector) Note(note trace.Note) { c.add(trace.Entry{Note: &note}) }

// Section adds to the recording what no probe has seen.
func (c *Collector) Section(section trace.Section) { c.add(trace.Entry{Section: &section}) }

// Environment implements [event.Sink].
func (c *Collector) Environment(variables []string) {
	c.secrets.use(func(masker *mask.Masker) { masker.Environment(variables) })
}

// Close ends the recording, after the probes have closed. It returns the first error that writing met.
func (c *Collector) Close(exit trace.Exit) (err error) {
	close(c.stop)
	<-c.stopped
	// The sources come last, when the secrets in them are known.
	c.writeSources(c.functions.allSources())
	if c.keeper != nil {
		err = c.keeper.Finish()
	}
	if err := c.redactLast(); err != nil {
		// With no exit, every reader says that the recording is incomplete.
		return err
	}
	c.writeSecretDigests()
	// The exit goes last, in a chunk of its own: a file that has it is whole.
	_ = c.flush()
	c.writer.Add(trace.Entry{Exit: &exit})
	return cmp.Or(c.flush(), err)
}

var _ event.Sink = (*Collector)(nil)
