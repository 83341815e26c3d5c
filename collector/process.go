package collector

import (
	"fmt"
	"maps"
	"os"
	"slices"
	"time"

	"github.com/rootline/rootline/probes/event"
	"github.com/rootline/rootline/trace"
)

type process struct {
	*Collector
	id trace.ProcessID
	// rest is the scenario of all that happens outside tests and requests.
	rest  *scenario
	open  map[trace.ScenarioID]*scenario
	muted map[*function]struct{}
	// failures counts the scenarios that have failed here, and the tests in descendants. Any accounts for a bad exit status.
	failures int
	pid      int
	parent   *process
	runtime  string
	gauge    gauge
	// spare has handles for its next calls.
	spare []*span
}

// Process implements [event.Sink].
func (c *Collector) Process(described trace.Process) event.Process {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.makeRoom()
	c.lastProcess++
	described.ID = c.lastProcess
	c.add(trace.Entry{Process: &described})
	p := &process{Collector: c, id: described.ID, open: map[trace.ScenarioID]*scenario{}, muted: map[*function]struct{}{}}
	p.runtime, p.gauge = described.Runtime, newGauge(&described)
	if described.PID != 0 {
		p.pid, p.parent = described.PID, c.living[described.ParentPID]
		c.living[p.pid] = p
	}
	if described.ParentPID == os.Getpid() {
		c.command = p
	}
	p.rest = p.begin(trace.Scenario{Kind: trace.Program, Name: described.Program, Start: described.Start})
	return p
}

// The same function has one ID in all processes, so that their scenarios can be compared.
type functionKey struct {
	name string
	trace.Location
}

func (p *process) Function(described event.Function) event.Func {
	p.mu.Lock()
	defer p.mu.Unlock()
	key := functionKey{described.Name, described.Location}
	known := p.functions[key]
	if known == nil {
		known = new(described.Function)
		known.ID = trace.FunctionID(len(p.functions) + 1)
		p.functions[key] = known
		p.writer.Add(trace.Entry{Function: known})
		if described.Source != nil {
			p.sources = append(p.sources, source{known, described.SourceLine, described.Source})
		}
		p.masker.Declare(known, described.Source)
	}
	f := &function{Function: known, process: p, cheap: described.Cheap, hint: p.masker.Function(known.Name, described.Source)}
	f.takesSecret = f.hint.Takes() || slices.ContainsFunc(described.Parameters, p.masker.TakesSecret)
	f.account = p.meter.account(known, p.runtime)
	f.parameters = p.parameters(described.Parameters, f.hint.Takes())
	f.results = p.parameters(append([]string{""}, described.Results...), f.hint.Gives())
	return f
}

func (p *process) Root() event.Span { return &p.rest.top }

func (p *process) Note(note trace.Note) {
	note.Process = p.id
	p.Collector.Note(note)
}

func (p *process) Hint(values []trace.Field) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.masker.Fields(values)
}

func (p *process) judgeStatus(at time.Duration, status event.Status) {
	if status.Code != 0 && p.failures == 0 {
		p.rest.fail(&trace.Failure{Time: at, Message: fmt.Sprintf("exit status %d", status.Code), Location: status.Location}, status.By)
	}
}

// CommandEnded gives the status with which the command really ended, once the probes have closed. A probe can only say
// what status its process meant to exit with, and the process may still crash or be killed as it shuts down.
func (c *Collector) CommandEnded(at time.Duration, code int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if p := c.command; p != nil && p.rest.record.Outcome == trace.Passed {
		p.judgeStatus(at, event.Status{Code: code})
	}
}

func (p *process) Exit(at time.Duration, status *event.Status) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.living[p.pid] == p {
		delete(p.living, p.pid)
	}
	if status != nil {
		p.judgeStatus(at, *status)
		p.rest.finish(at, trace.Passed)
	}
	for _, id := range slices.Sorted(maps.Keys(p.open)) {
		p.open[id].finish(at, trace.Unfinished)
	}
}
