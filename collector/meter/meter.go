// Package meter keeps account of the time that the probes take, by function.
//
// Each process has a [Gauge], which prices its events without a lock and reports to the run's [Meter] from time to time. The methods
// that the collector calls for events do nothing on a nil receiver, so a run without a meter needs no checks.
package meter

import (
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/rootline/rootline/trace"
)

// Charge is what one function has cost the probes.
type Charge struct {
	Function *trace.Function
	Runtime  string
	Calls    uint64
	Time     time.Duration
	Muted    bool
}

// Reading is what has happened since the last reading.
type Reading struct {
	Charges []Charge
	// Hooks is the probes' time in their hooks on libraries.
	Hooks time.Duration
	// Requests counts the requests that were recorded as scenarios, and Skipped those that were left out.
	Requests, Skipped int
	// Testing says that a test has begun, or is running.
	Testing bool
	// PIDs has the processes that still run.
	PIDs []int
}

// Meter sums the reports of all gauges. It is safe for concurrent use.
type Meter struct {
	mu     sync.Mutex
	totals map[trace.FunctionID]*total
	// unread is the next reading without its charges, and changed has the totals that it will have charges for.
	unread  Reading
	changed []*total
	// earlierHooks is the sum of Hooks in the readings so far.
	earlierHooks time.Duration
	// muted has the functions that a ceiling has muted, in every process and for good.
	muted        []trace.FunctionID
	runningTests int
}

// A total is a function's charge for the whole run.
type total struct {
	Charge
	// read is as much as readings have had.
	read       Charge
	hasChanged bool
	// isMuted is the charge's Muted, for gauges to read without the lock.
	isMuted atomic.Bool
}

// New returns a meter with nothing on it.
func New() *Meter { return &Meter{totals: map[trace.FunctionID]*total{}} }

// Read returns what the gauges have reported since the last reading.
func (m *Meter) Read() Reading {
	m.mu.Lock()
	defer m.mu.Unlock()
	reading := m.unread
	for _, t := range m.changed {
		fresh := t.Charge
		fresh.Calls, fresh.Time = t.Calls-t.read.Calls, t.Time-t.read.Time
		reading.Charges, t.read, t.hasChanged = append(reading.Charges, fresh), t.Charge, false
	}
	reading.Testing = reading.Testing || m.runningTests > 0
	m.unread, m.changed, m.earlierHooks = Reading{}, m.changed[:0], m.earlierHooks+reading.Hooks
	return reading
}

// Total returns the charges and the hooks' time of the whole run.
func (m *Meter) Total() Reading {
	m.mu.Lock()
	defer m.mu.Unlock()
	whole := Reading{Hooks: m.earlierHooks + m.unread.Hooks}
	for _, t := range m.totals {
		whole.Charges = append(whole.Charges, t.Charge)
	}
	return whole
}

// Mute marks a function that has been charged for as muted.
func (m *Meter) Mute(function trace.FunctionID) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.totals[function].Muted, m.muted = true, append(m.muted, function)
	m.totals[function].isMuted.Store(true)
}

// ScenarioBegan counts a scenario, and returns the functions that are muted in it from its start.
func (m *Meter) ScenarioBegan(kind trace.ScenarioKind) []trace.FunctionID {
	if m == nil {
		return nil
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	switch kind {
	case trace.Request:
		m.unread.Requests++
	case trace.Test:
		m.runningTests, m.unread.Testing = m.runningTests+1, true
	}
	return slices.Clip(m.muted)
}

// ScenarioFinished takes a test that has ended off the count of running tests.
func (m *Meter) ScenarioFinished(kind trace.ScenarioKind) {
	if m == nil || kind != trace.Test {
		return
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	m.runningTests--
}

// RequestSkipped counts a request that was left out for a ceiling on the overhead.
func (m *Meter) RequestSkipped() {
	if m == nil {
		return
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	m.unread.Skipped++
}
