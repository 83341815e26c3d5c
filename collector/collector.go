// Package collector joins a run's events into spans and scenarios, holds them to the budget,
// masks secrets, and writes the recording as it goes.
//
// It remembers only what is open: a span or a scenario lives as long as a probe holds its
// handle, so memory does not grow with the length of a run.
package collector

import (
	"bufio"
	"cmp"
	"io"
	"sync"
	"time"

	"github.com/rootline/rootline/collector/mask"
	"github.com/rootline/rootline/probes/event"
	"github.com/rootline/rootline/trace"
)

// flushInterval is the most that a killed collector loses.
const flushInterval = time.Second

// Collector is the [event.Sink] of one run.
type Collector struct {
	// Tests, if it is made before the first event, gets each test as it was told, with no secret masked. It is for after Close.
	Tests map[trace.ScenarioID]event.Test

	// mu guards everything in this package.
	mu        sync.Mutex
	file      *bufio.Writer
	written   *counter
	writer    *trace.Writer
	rewriter  rewriter
	redaction redaction
	// keeper is nil where everything is kept.
	keeper   *keeper
	masker   *mask.Masker
	budget   int
	noValues bool
	// payloadSize is the size up to which a part of a payload is kept whole.
	payloadSize int
	digester    *Digester
	// meter is nil unless someone asks what recording costs.
	meter *meter

	lastProcess  trace.ProcessID
	lastScenario trace.ScenarioID
	lastSpan     trace.SpanID
	functions    map[functionKey]*trace.Function
	living       map[int]*process
	sockets      sockets
	attempts     attempts
	briefing     briefing
	lastTally    int

	// command is the process that Rootline itself started, if that is recorded.
	command *process

	// What waits for the next flush.
	tallies []*tally
	folds   map[*span]struct{}
	// Sources wait for the end, when the secrets in them are known.
	sources []source

	stop, stopped chan struct{}
}

// New starts a recording in an empty file. The environment is the command's; the values
// of its secret variables are masked from the start. Only from a [File] can a secret be removed
// that is recognised after it was written.
func New(file io.Writer, run trace.Run, environment []string) *Collector {
	return NewMasking(file, run, mask.New(environment))
}

// NewMasking is like [New], with a masker of the caller's choosing.
func NewMasking(file io.Writer, run trace.Run, masker *mask.Masker) *Collector {
	run.Command = masker.Command(run.Command)
	// A write for each chunk would keep the scheduler busy in a run of millions of calls.
	buffered := bufio.NewWriterSize(file, 1<<20)
	written := &counter{Writer: buffered}
	c := &Collector{
		written:     written,
		file:        buffered,
		writer:      trace.NewWriter(written, run),
		masker:      masker,
		budget:      run.Budget,
		digester:    NewDigester(nil),
		payloadSize: DefaultPayloadSize,
		noValues:    run.NoValues,
		functions:   map[functionKey]*trace.Function{},
		living:      map[int]*process{},
		folds:       map[*span]struct{}{},
		stop:        make(chan struct{}),
		stopped:     make(chan struct{}),
	}
	c.rewriter.file, _ = file.(File)
	c.rewriter.ended.L = &c.mu
	c.redaction.initial, c.redaction.searched = masker.Stamp(), masker.Stamp()
	// An error shows again at each later flush.
	_ = buffered.Flush()
	go c.flushRegularly()
	return c
}

func (c *Collector) flushRegularly() {
	defer close(c.stopped)
	ticker := time.NewTicker(flushInterval)
	defer ticker.Stop()
	for {
		select {
		case <-ticker.C:
			c.mu.Lock()
			if c.keeper != nil {
				c.settle()
				c.trimIfDue()
			}
			c.redactIfDue()
			// The writer keeps an error for Close.
			_ = c.flush()
			c.mu.Unlock()
		case <-c.stop:
			return
		}
	}
}

func (c *Collector) flush() error {
	c.writeCounts()
	return cmp.Or(c.writer.Flush(), c.file.Flush())
}

// Note implements [event.Sink].
func (c *Collector) Note(note trace.Note) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.add(trace.Entry{Note: &note})
}

// Section adds to the recording what no probe has seen.
func (c *Collector) Section(section trace.Section) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.add(trace.Entry{Section: &section})
}

// Environment implements [event.Sink].
func (c *Collector) Environment(variables []string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.masker.Environment(variables)
}

// A source is the text of a function, with no secret masked.
type source struct {
	function *trace.Function
	line     int
	lines    []string
}

func (c *Collector) masked(s source) *trace.Source {
	return &trace.Source{Function: s.function.ID, Line: s.line, Lines: c.masker.Lines(s.function, s.lines)}
}

// Close ends the recording, after the probes have closed. It returns the first error that
// writing met.
func (c *Collector) Close(exit trace.Exit) (err error) {
	close(c.stop)
	<-c.stopped
	c.mu.Lock()
	for _, source := range c.sources {
		c.writer.Add(trace.Entry{Source: c.masked(source)})
	}
	c.mu.Unlock()
	if c.keeper != nil {
		err = c.trimLast()
	}
	err = cmp.Or(c.redactLast(), err)
	c.writeSecretDigests()
	// The exit goes last, in a chunk of its own: a file that has it is whole.
	_ = c.flush()
	c.writer.Add(trace.Entry{Exit: &exit})
	return cmp.Or(c.flush(), err)
}

var _ event.Sink = (*Collector)(nil)
