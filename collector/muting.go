package collector

import (
	"cmp"
	"fmt"
	"time"

	"github.com/rootline/rootline/trace"
)

const (
	// muteAfter is the number of folded calls, a tenth of a second under uprobes, at which a
	// function is muted. After it has been muted once, muteAgainAfter is enough.
	muteAfter      = 10_000
	muteAgainAfter = 1000
	// recursionGrace multiplies those while a kept call is open, since muting loses that call's result.
	recursionGrace = 10
	// A muted function is watched again when a test begins, but only so many times. Subtests
	// get fewer, or one table would use up what later tests need.
	maxUnmutes        = 32
	maxSubtestUnmutes = 8
)

// Muted implements [event.Func]. It reports whether the probe should leave the function's calls out, because it is hot or over a ceiling
// on the overhead.
func (f *function) Muted() bool {
	f.process.mu.Lock()
	defer f.process.mu.Unlock()
	_, muted := f.process.muted[f]
	return muted || f.account.IsMuted()
}

// Overlooked implements [event.Func]. It marks the function's counts in the open scenarios as lower bounds.
func (f *function) Overlooked() {
	f.process.lock()
	defer f.process.mu.Unlock()
	f.process.markMuted(f.ID)
}

// markMuted notes in each open scenario that a function's counts are lower bounds.
func (p *process) markMuted(function trace.FunctionID) {
	for _, open := range p.open {
		open.coverageOf(function).markMuted()
	}
}

// reduceHeat takes a call that is being kept off the count of unkept calls that leads to muting.
func (f *function) reduceHeat() { f.heat = max(f.heat-1, 0) }

// muteIfHot mutes the function of a call over the budget once too many of its calls were not kept, and writes a note that says so.
func (s *span) muteIfHot(at time.Duration) {
	p, f := s.process, s.function
	limit := muteAfter
	if f.unmutes > 0 {
		limit = muteAgainAfter
	}
	if f.openCalls > 0 {
		limit *= recursionGrace
	}
	if f.cheap || f.heat < limit {
		return
	}
	if _, muted := p.muted[f]; muted {
		return
	}
	p.muted[f] = struct{}{}
	s.scenario.coverageOf(f.ID).markMuted()
	p.markMuted(f.ID)
	p.collector.writer.Add(trace.Entry{Note: &trace.Note{
		Kind: trace.Muted, Time: at, Process: p.id, Function: f.ID,
		Text: fmt.Sprintf("%s was muted after %d calls over the budget", cmp.Or(f.Short, f.Name), f.heat),
	}})
}

// unmute has the muted functions watched again for a test that is about to begin, but for those that were unmuted too often.
func (p *process) unmute(subtest bool) {
	for f := range p.muted {
		if f.unmutes < maxSubtestUnmutes || !subtest && f.unmutes < maxUnmutes {
			f.heat = 0
			f.unmutes++
			delete(p.muted, f)
		}
	}
}
