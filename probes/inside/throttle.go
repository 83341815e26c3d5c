package inside

import (
	"time"

	"github.com/rootline/rootline/probes/batch"
	"github.com/rootline/rootline/probes/event"
	"github.com/rootline/rootline/trace"
)

// failureInterval is the least time between two failed requests that are recorded though they were left out.
// A service in which all fail would otherwise pass any ceiling.
const failureInterval = 20 * time.Millisecond

// throttling is what the receiver remembers of one process in order to hold a ceiling on the overhead.
type throttling struct {
	// mutings is the last [probes.Throttle.Mutings] that was acted on.
	mutings uint32
	// spent is the time in the probe's hooks that has been passed to the sink.
	spent       time.Duration
	lastFailure time.Duration
}

// A skipped request is one of which the probe sends only the name and the end.
type skipped struct {
	name  string
	begin event.Begin
}

// throttle tells the probe what to leave out, and the sink what its hooks have cost.
func (p *process) throttle() {
	region, own := p.stream.region, &p.throttling
	region.SetSkipping(p.session.Throttle.Skipping())
	if mutings := p.session.Throttle.Mutings(); mutings != own.mutings {
		own.mutings = mutings
		for number := range p.functions {
			p.muteIfWanted(number)
		}
	}
	if spent := region.Spent(); spent > own.spent && p.sink != nil {
		p.sink.Spent(spent - own.spent)
		own.spent = spent
	}
}

// muteIfWanted has the probe stop recording a function that the sink has muted.
func (p *process) muteIfWanted(number int) {
	if f := p.functions[number]; f != nil && p.throttling.mutings > 0 && f.handle.Muted() {
		p.stream.region.Mute(number)
	}
}

// linesExecuted reads a report that a function has run many more lines, which counts towards its cost.
func (p *process) linesExecuted() {
	if f := p.function(p.in.Uint()); f != nil {
		f.handle.RanLines(batch.LinesPerReport)
	}
}

// readSkippedRequest reads the start of a request that the probe leaves out. Work that outlives the request goes to the process's root.
func (p *process) readSkippedRequest() {
	root := p.root().handle
	s := p.vacate(p.in.Uint())
	s.handle, s.skipped = root, &skipped{name: p.in.Text(), begin: event.Begin{Time: p.now(), Thread: p.thread}}
	s.depth, s.inTest = 0, false
}

// finishSkipped counts a request that was left out. A request that failed is recorded after all, with nothing beneath it.
func (p *process) finishSkipped(s *span, failed bool) {
	request := s.skipped
	s.skipped = nil
	if !failed || p.clock-p.throttling.lastFailure < failureInterval {
		p.recorded().Skipped()
		return
	}
	p.throttling.lastFailure = p.clock
	p.startEffect(s, p.root(), event.Effect{Begin: request.begin, Kind: trace.HTTPIn, Name: request.name, Route: request.name, LeftOut: true})
}
