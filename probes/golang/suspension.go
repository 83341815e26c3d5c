package golang

import (
	"maps"
	"slices"

	"github.com/rootline/rootline/probes/event"
	"github.com/rootline/rootline/trace"
)

// A trap costs the same whatever becomes of its event. So while requests are left out for a ceiling on the overhead,
// a process that serves requests is suspended: it has no probes at all.

// throttle suspends or resumes processes as the session asks. It runs on the goroutine that reads the ring.
func (p *probe) throttle() {
	skipping := p.session.Throttle.Skipping()
	if skipping == p.skipping {
		return
	}
	p.skipping = skipping
	p.mu.Lock()
	all := slices.Collect(maps.Values(p.processes))
	p.mu.Unlock()
	for _, proc := range all {
		switch {
		case skipping && proc.httpState.serves:
			proc.suspend()
		case !skipping && proc.suspended:
			proc.resume()
		}
	}
}

// suspend takes the process's probes off, and ends its open spans, since their ends will not be seen.
func (p *process) suspend() {
	p.suspended = true
	p.links.suspend()
	p.sqlState.abandon(p.last)
	for _, id := range slices.Sorted(maps.Keys(p.goroutines)) {
		p.goroutines[id].popAll(event.End{Time: p.last, Ending: trace.Unseen})
	}
	p.goroutines, p.sqlState, p.httpState = map[uint64]*goroutine{}, newSQLState(), newHTTPState()
	p.httpState.serves = true
}

// resume puts the probes back. Events that arrive while only some are back are dropped.
func (p *process) resume() {
	p.noteLinkError(p.links.attachAll())
	p.probe.taskQueue.add(func() { p.suspended = p.suspended && p.probe.skipping })
}
