package collector

import (
	"maps"
	"slices"
	"time"

	"github.com/rootline/rootline/collector/meter"
	"github.com/rootline/rootline/trace"
)

// Meter has the collector keep account of what recording costs. It must come before any event.
func (c *Collector) Meter() { c.meter = meter.New() }

// Read returns what recording has cost since the last reading.
func (c *Collector) Read() meter.Reading {
	c.eachProcess(func(p *process) { p.gauge.Report() })
	reading := c.meter.Read()
	c.mu.Lock()
	defer c.mu.Unlock()
	reading.PIDs = slices.Collect(maps.Keys(c.living))
	return reading
}

// Total returns the charges and the hooks' time of the whole run.
func (c *Collector) Total() meter.Reading {
	c.eachProcess(func(p *process) { p.gauge.Report() })
	return c.meter.Total()
}

// Mute has every probe leave out a function's calls from here on. The note names the function, and says when and why.
func (c *Collector) Mute(note trace.Note) {
	c.meter.Mute(note.Function)
	c.eachProcess(func(p *process) { p.markMuted(note.Function) })
	c.writer.Add(trace.Entry{Note: &note})
}

// RanLines implements [event.Func]. It charges the function on the meter for lines that the probe traced.
func (f *function) RanLines(lines int) {
	f.process.lock()
	defer f.process.mu.Unlock()
	f.account.RanLines(lines)
}

// Spent implements [event.Process]. It adds the time that the probe measured in its hooks to the meter.
func (p *process) Spent(hooks time.Duration) {
	p.lock()
	defer p.mu.Unlock()
	p.gauge.SpentInHooks(hooks)
}

// Skipped implements [event.Process]. It counts a request that a ceiling on the overhead left out.
func (p *process) Skipped() { p.collector.meter.RequestSkipped() }
