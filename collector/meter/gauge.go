package meter

import (
	"time"

	"github.com/rootline/rootline/trace"
)

// A call that is only counted, and a line of Python, are too quick to time. These are what they cost on the machine of docs/overhead.md.
const (
	countedCallPrice = 30 * time.Nanosecond
	linePrice        = 50 * time.Nanosecond
	// trapsOfAnEffect is about how many uprobes an effect hits.
	trapsOfAnEffect = 6
)

// Gauge estimates the time that a process's probe takes for the start or the end of a call, and charges it to functions. That work lies
// between the times of two events, and is nearly all that lies there where events follow each other most closely. So the price follows
// the lower quartile of the gaps. A gauge and its accounts are for one goroutine at a time.
type Gauge struct {
	meter   *Meter
	runtime string
	// usesUprobes says that each event is a trap into the kernel, and that the probe does not measure its hooks.
	usesUprobes bool
	// least and most bound the price, for threads that run side by side and for a process that makes few calls.
	price, least, most time.Duration
	// lastEvent is the time of the last event, and lastPayer the account of its function.
	lastEvent time.Duration
	lastPayer *Account
	// These have not been reported.
	changed []*Account
	hooks   time.Duration
}

// Account holds what one function has cost in one process since the last report.
type Account struct {
	gauge      *Gauge
	total      *total
	calls      uint64
	time       time.Duration
	hasChanged bool
}

// NewGauge returns a gauge for a process.
func (m *Meter) NewGauge(p *trace.Process) *Gauge {
	g := &Gauge{meter: m, runtime: p.Runtime, usesUprobes: p.Probe == trace.Uprobes}
	g.price, g.least, g.most = time.Microsecond, 100*time.Nanosecond, 2*time.Microsecond
	if g.usesUprobes {
		g.price, g.least, g.most = 10*time.Microsecond, 3*time.Microsecond, 15*time.Microsecond
	}
	return g
}

// Account opens a function's account.
func (g *Gauge) Account(f *trace.Function) *Account {
	if g == nil {
		return nil
	}
	m := g.meter
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.totals[f.ID] == nil {
		m.totals[f.ID] = &total{Charge: Charge{Function: f, Runtime: g.runtime}}
	}
	return &Account{gauge: g, total: m.totals[f.ID]}
}

// Report adds what the process has cost since the last report to the meter.
func (g *Gauge) Report() {
	if g == nil {
		return
	}
	m := g.meter
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, a := range g.changed {
		t := a.total
		t.Calls, t.Time = t.Calls+a.calls, t.Time+a.time
		if !t.hasChanged {
			t.hasChanged, m.changed = true, append(m.changed, t)
		}
		a.calls, a.time, a.hasChanged = 0, 0, false
	}
	m.unread.Hooks += g.hooks
	g.changed, g.hooks = g.changed[:0], 0
}

// Effect charges an estimate of the time that one effect's hooks take under uprobes. Other probes measure that themselves.
func (g *Gauge) Effect() {
	if g != nil && g.usesUprobes {
		g.hooks += trapsOfAnEffect * g.price
	}
}

// SpentInHooks adds time that the probe has measured itself.
func (g *Gauge) SpentInHooks(spent time.Duration) {
	if g != nil {
		g.hooks += spent
	}
}

// Event charges for the start or the end of a call. Calls is 1 for a start, and 0 for an end.
func (a *Account) Event(at time.Duration, calls uint64) {
	if a != nil {
		a.gauge.event(a, at, calls)
	}
}

// event charges the previous event's function for the gap up to this event, and moves the price towards the lower quartile of the gaps.
// The charge may be up to twice the price, since an event with large values takes longer.
func (g *Gauge) event(a *Account, at time.Duration, calls uint64) {
	gap, step := at-g.lastEvent, g.price/128+1
	if g.lastPayer != nil {
		g.lastPayer.charge(0, min(max(gap, g.least), 2*g.price))
	}
	a.charge(calls, 0)
	if gap < g.price {
		g.price = max(g.price-3*step, g.least)
	} else {
		g.price = min(g.price+step, g.most)
	}
	g.lastEvent, g.lastPayer = at, a
}

// Counted charges for calls that the probe has only counted.
func (a *Account) Counted(calls uint64) {
	if a != nil {
		a.charge(calls, time.Duration(calls)*countedCallPrice)
	}
}

// RanLines charges for lines of the function, where the probe pays for each.
func (a *Account) RanLines(lines int) {
	if a != nil {
		a.charge(0, time.Duration(lines)*linePrice)
	}
}

// IsMuted reports whether a ceiling has muted the function.
func (a *Account) IsMuted() bool { return a != nil && a.total.isMuted.Load() }

func (a *Account) charge(calls uint64, cost time.Duration) {
	a.calls, a.time = a.calls+calls, a.time+cost
	if !a.hasChanged {
		a.hasChanged, a.gauge.changed = true, append(a.gauge.changed, a)
	}
}
