package collector

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/rootline/rootline/collector/mask"
	"github.com/rootline/rootline/probes/event"
	"github.com/rootline/rootline/trace"
)

const (
	// maxExcused bounds the calls of one function that a scenario keeps beyond the budget
	// because they failed or started a thread. A loop can do either without end.
	maxExcused = 1000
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
	// maxWaiting bounds the tallies that wait for a flush, each of which keeps its scenario in memory.
	maxWaiting = 1 << 12
)

// A function is the handle of a function in one process.
type function struct {
	*trace.Function
	process *process
	// heat counts the calls that were not kept since the function was last unmuted.
	heat    int
	unmutes int
	// open counts its kept calls that have not ended.
	open  int
	cheap bool
	hint  mask.Hint
	// takesSecret says that the arguments of its calls are worth masking even if they are not written.
	takesSecret bool
	// results has a lone one first, and then those that are named.
	parameters, results []parameter
	// tally is the one that was used last, until that is written.
	tally *tally
	// account is nil without a meter.
	account *account
}

func (f *function) Muted() bool {
	f.process.mu.Lock()
	defer f.process.mu.Unlock()
	_, muted := f.process.muted[f]
	return muted || f.account != nil && f.account.Muted
}

func (f *function) Overlooked() {
	f.process.mu.Lock()
	defer f.process.mu.Unlock()
	f.markMuted()
}

func (f *function) markMuted() {
	for _, open := range f.process.open {
		open.tally(f.ID).markMuted()
	}
}

func (f *function) cool() { f.heat = max(f.heat-1, 0) }

// A tally counts what one scenario did with one function. Its record holds what has not been
// written yet.
type tally struct {
	record   trace.Tally
	scenario *scenario
	waiting  bool
	calls    int
	excused  int
	edges    map[trace.Edge]struct{}
	// number marks the paths that it has counted, and user is a function that has it at hand. Neither may keep its scenario in memory.
	number int
	user   *function
}

// tally returns a function's tally, which will be written at the next flush.
func (s *scenario) tally(id trace.FunctionID) *tally {
	t := s.tallies[id]
	if t == nil {
		s.process.lastTally++
		t = &tally{scenario: s, record: trace.Tally{Function: id}, number: s.process.lastTally}
		s.tallies[id] = t
	}
	if !t.waiting {
		if len(s.process.tallies) == maxWaiting {
			s.process.writeCounts()
		}
		t.waiting = true
		s.process.tallies = append(s.process.tallies, t)
	}
	return t
}

// tally returns that of a call's function.
func (s *span) tally() *tally {
	f := s.function
	if f.tally == nil || f.tally.scenario != s.scenario || !f.tally.waiting {
		f.tally = s.scenario.tally(f.ID)
		f.tally.user = f
	}
	return f.tally
}

// count adds a path's edges, and reports whether any was new.
func (t *tally) count(path []trace.Edge, share *trace.Share) (fresh bool) {
	if share != nil {
		if share.Stamp == t.number {
			return false
		}
		share.Stamp = t.number
	}
	for _, edge := range path {
		if _, seen := t.edges[edge]; !seen {
			if t.edges == nil {
				t.edges = map[trace.Edge]struct{}{}
			}
			t.edges[edge] = struct{}{}
			t.record.Path, fresh = append(t.record.Path, edge), true
		}
	}
	return fresh
}

func (t *tally) markMuted() { t.record.Muted = true }

// admit counts a call, and reports whether it is within the budget.
func (s *span) admit(at time.Duration) bool {
	f, t := s.function, s.tally()
	t.calls++
	t.record.Calls++
	f.heat++
	f.pay(at, 1)
	if s.process.budget == 0 || t.calls <= s.process.budget {
		return true
	}
	limit := muteAfter
	if f.unmutes > 0 {
		limit = muteAgainAfter
	}
	if f.open > 0 {
		limit *= recursionGrace
	}
	if f.heat >= limit && !f.cheap {
		s.mute(at)
	}
	return false
}

func (s *span) mute(at time.Duration) {
	p, f := s.process, s.function
	if _, muted := p.muted[f]; muted {
		return
	}
	p.muted[f] = struct{}{}
	s.scenario.tally(f.ID).markMuted()
	f.markMuted()
	p.writer.Add(trace.Entry{Note: &trace.Note{
		Kind: trace.Muted, Time: at, Process: p.id, Function: f.ID,
		Text: fmt.Sprintf("%s was muted after %d calls over the budget", cmp.Or(f.Short, f.Name), f.heat),
	}})
}

// unmute gives a test that is about to begin its own look at the hot functions.
func (p *process) unmute(subtest bool) {
	for f := range p.muted {
		if f.unmutes < maxSubtestUnmutes || !subtest && f.unmutes < maxUnmutes {
			f.heat = 0
			f.unmutes++
			delete(p.muted, f)
		}
	}
}

// excuse reports whether one more call may be kept beyond the budget.
func (s *span) excuse() bool {
	t := s.tally()
	t.excused++
	return t.excused <= max(maxExcused, s.process.budget)
}

// matters counts a call's path, and reports whether its end is a reason to keep it.
func (s *span) matters(end *event.End) bool {
	s.function.pay(end.Time, 0)
	newPath := s.tally().count(end.Path, end.PathShare)
	// Those that are open at the end are no more than the program's own stacks hold.
	stranded := end.Ending == trace.Running || len(end.Attributes) > 0 && trace.Lookup(end.Attributes, trace.Reached).Kind != trace.Absent
	notable := end.Error != nil || end.Caught != nil
	// The path of a call whose end was not seen is only the start of one.
	return s.kept || stranded || newPath && end.Ending != trace.Unseen || notable && s.excuse()
}

// setAside makes a call that ended without being kept its function's most recent, and folds the one before.
func (s *span) setAside(end *event.End) {
	s.hang(s.parent.live())
	up := s.parent
	if up.ended || up == &up.scenario.top {
		s.fold()
		return
	}
	s.holdEnd(end)
	if i := slices.IndexFunc(up.recent, func(other *span) bool { return other.function == s.function }); i >= 0 {
		up.recent[i].fold()
		up.recent[i] = s
	} else {
		up.recent = append(up.recent, s)
	}
}

// keepRecent keeps the last calls that a kept span and its ancestors made.
func (s *span) keepRecent() {
	for up := s; up != nil && up.process == s.process; up = up.parent {
		for _, child := range up.recent {
			child.ended = false
			child.keep()
			child.ended = true
			child.writeEnd(&child.waiting.end)
		}
		up.recent = nil
	}
}

// fold counts a call that was not kept, and those beneath it, under the nearest that may be.
func (s *span) fold() {
	s.tally().record.Folded++
	folds := s.folded
	s.aside, s.folded = false, nil
	s.hang(s.parent.live())
	s.parent.take(folds, trace.Fold{Function: s.function.ID, Calls: 1})
	s.release()
}

func (s *span) Count(f event.Func, calls uint64) {
	s.process.mu.Lock()
	defer s.process.mu.Unlock()
	f.(*function).payCounted(calls)
	id := f.(*function).ID
	t := s.scenario.tally(id)
	t.record.Calls += calls
	t.record.Folded += calls
	s.live().take(nil, trace.Fold{Function: id, Calls: calls})
}

// take adds some calls to those folded under a span, with the ones that were folded under them.
func (into *span) take(folds []trace.Fold, calls trace.Fold) {
	if into == &into.scenario.top {
		return
	}
	// The first to be folded hands its own counts up whole.
	if into.folded == nil {
		into.folded, folds = folds, nil
	}
	for _, fold := range folds {
		into.add(fold)
	}
	into.add(calls)
	if into.ended {
		into.process.folds[into] = struct{}{}
	}
}

func (s *span) add(fold trace.Fold) {
	for i := range s.folded {
		if s.folded[i].Function == fold.Function {
			s.folded[i].Calls += fold.Calls
			return
		}
	}
	s.folded = append(s.folded, fold)
}

// writeCounts writes the tallies that changed, and the calls folded under spans that had ended.
func (c *Collector) writeCounts() {
	for _, t := range c.tallies {
		slices.SortFunc(t.record.Path, trace.Edge.Compare)
		c.writer.Tally(t.scenario.record.ID, &t.record)
		t.record, t.waiting = trace.Tally{Function: t.record.Function}, false
		if t.user != nil && t.user.tally == t {
			t.user.tally = nil
		}
	}
	c.tallies = nil
	for s := range c.folds {
		s.amend(&trace.Span{Folded: s.folded})
		s.folded = nil
	}
	clear(c.folds)
}
