package collector

import (
	"fmt"
	"maps"
	"os"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/rootline/rootline/collector/mask"
	"github.com/rootline/rootline/collector/meter"
	"github.com/rootline/rootline/probes/event"
	"github.com/rootline/rootline/trace"
)

// A process assembles the spans of one recorded process.
type process struct {
	collector *Collector
	id        trace.ProcessID
	pid       int
	parent    *process
	// failures counts the scenarios that have failed here, and the tests in descendants. Any accounts for a bad exit status.
	failures atomic.Int32

	// mu guards the fields below it, and the process's spans, functions and local scenarios.
	mu sync.Mutex
	// isActive says that the collector's flushes reach it.
	isActive, hasExited bool
	rows                *trace.SpanWriter
	// rest is the scenario of all that happens outside tests and requests, and open has those that it began and has not finished.
	rest  *localScenario
	open  map[trace.ScenarioID]*localScenario
	muted map[*function]struct{}
	// gauge is nil without a meter.
	gauge *meter.Gauge
	// spareSpans has handles for its next calls.
	spareSpans []*span
	scratch    rowScratch

	lastCoverage uint64
	// These wait for the next flush. lateFolds has the spans under which calls were folded after their end.
	changedCoverage []*coverage
	lateFolds       map[*span]struct{}
}

// Process implements [event.Sink].
func (c *Collector) Process(described trace.Process) event.Process {
	c.waitForRoom()
	p := &process{
		collector: c, pid: described.PID, rows: c.writer.NewSpanWriter(),
		open: map[trace.ScenarioID]*localScenario{}, muted: map[*function]struct{}{}, lateFolds: map[*span]struct{}{},
	}
	if c.meter != nil {
		p.gauge = c.meter.NewGauge(&described)
	}
	c.mu.Lock()
	c.lastProcess++
	p.id, described.ID = c.lastProcess, c.lastProcess
	if p.pid != 0 {
		p.parent, c.living[p.pid] = c.living[described.ParentPID], p
	}
	if described.ParentPID == os.Getpid() {
		c.command = p
	}
	c.mu.Unlock()

	p.lock()
	defer p.mu.Unlock()
	c.add(trace.Entry{Process: &described})
	p.rest = p.beginScenario(trace.Scenario{Kind: trace.Program, Name: described.Program, Start: described.Start}, "")
	return p
}

// lock locks the process and marks it active, so that flushes reach it. It must come before each event: a trim relies on the process
// being active before it looks at the writer's generation.
func (p *process) lock() {
	p.mu.Lock()
	if !p.isActive {
		p.setActive(true)
	}
}

// setActive adds the process to those that the collector flushes, or removes it.
func (p *process) setActive(isActive bool) {
	c := p.collector
	c.mu.Lock()
	defer c.mu.Unlock()
	if p.isActive = isActive; isActive {
		c.active[p.id] = p
	} else {
		delete(c.active, p.id)
	}
}

// waitForRoom starts a trim that is due, and blocks while the file is near its size limit and a trim is under way. The caller must hold
// no lock.
func (c *Collector) waitForRoom() {
	if c.keeper != nil {
		c.keeper.WaitForRoom()
	}
}

// flush hands all that the process holds to the writer and the meter.
func (p *process) flush() {
	p.writeCounts()
	p.rows.Flush()
	p.gauge.Report()
	if p.hasExited {
		p.setActive(false)
	}
}

func (p *process) Root() event.Span { return &p.rest.top }

func (p *process) Note(note trace.Note) {
	note.Process = p.id
	p.collector.Note(note)
}

// Hint implements [event.Process]. It has the masker learn the secrets among some values, and records nothing.
func (p *process) Hint(values []trace.Field) {
	p.collector.secrets.use(func(masker *mask.Masker) { masker.Fields(values) })
}

// Exit implements [event.Process]. It judges the exit status, ends the scenarios that are still open as unfinished, and flushes the
// process.
func (p *process) Exit(at time.Duration, status *event.Status) {
	c := p.collector
	c.mu.Lock()
	if c.living[p.pid] == p {
		delete(c.living, p.pid)
	}
	c.mu.Unlock()

	p.lock()
	defer p.mu.Unlock()
	if status != nil {
		p.judgeStatus(at, *status)
		p.rest.finish(at, trace.Passed)
	}
	for _, id := range slices.Sorted(maps.Keys(p.open)) {
		p.open[id].finish(at, trace.Unfinished)
	}
	p.hasExited = true
	p.flush()
}

// judgeStatus fails the process's own scenario for a status other than zero, unless a failed scenario already accounts for that.
func (p *process) judgeStatus(at time.Duration, status event.Status) {
	if status.Code != 0 && p.failures.Load() == 0 {
		p.rest.fail(&trace.Failure{Time: at, Message: fmt.Sprintf("exit status %d", status.Code), Location: status.Location}, status.By)
	}
}

// CommandEnded gives the status with which the command really ended, once the probes have closed. A probe can only say
// what status its process meant to exit with, and the process may still crash or be killed as it shuts down.
func (c *Collector) CommandEnded(at time.Duration, code int) {
	c.mu.Lock()
	p := c.command
	c.mu.Unlock()
	if p == nil {
		return
	}
	p.lock()
	defer p.mu.Unlock()
	if p.rest.state().Outcome == trace.Passed {
		p.judgeStatus(at, event.Status{Code: code})
	}
}
