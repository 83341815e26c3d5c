package collector

import (
	"slices"
	"time"

	"github.com/rootline/rootline/probes/event"
	"github.com/rootline/rootline/trace"
)

// admit counts a call in its coverage and on the meter, and reports whether the call is within the budget. Beyond the budget it may mute
// the function.
func (s *span) admit(at time.Duration) bool {
	f, c := s.function, s.coverage()
	c.calls++
	c.unwritten.Calls++
	f.heat++
	f.account.Event(at, 1)
	if budget := s.process.collector.budget; budget == 0 || c.calls <= budget {
		return true
	}
	s.muteIfHot(at)
	return false
}

// mayKeepBeyondBudget counts a request to keep a call beyond the budget, and reports whether the request is granted.
func (s *span) mayKeepBeyondBudget() bool {
	c := s.coverage()
	c.excused++
	return c.excused <= max(event.ExcusedCalls, s.process.collector.budget)
}

// mustKeepAtEnd adds an ending call's path to its coverage, and reports whether the call must be kept: it is kept already, is still open,
// took a new edge, or had an error.
func (s *span) mustKeepAtEnd(end *event.End) bool {
	s.function.account.Event(end.Time, 0)
	hasNewEdge := s.coverage().addPath(end.Path, end.PathMemo)
	if s.kept {
		return true
	}
	// The calls that are open at the end are no more than the program's own stacks hold.
	wasOpen := end.Ending == trace.Running || len(end.Attributes) > 0 && trace.Lookup(end.Attributes, trace.Reached).Kind != trace.Absent
	hadError := end.Error != nil || end.Caught != nil
	// The path of a call whose end was not seen is only the start of one.
	return wasOpen || hasNewEdge && end.Ending != trace.Unseen || hadError && s.mayKeepBeyondBudget()
}

// setAside holds back a call that ended without being kept, in case a failure follows, and folds the previous such call of its function
// under the same parent. If the parent has ended or is the scenario's top, the call is folded at once.
func (s *span) setAside(end *event.End) {
	s.setParent(s.parent.nearestKeptOrOpen())
	up := s.parent
	if up.ended || up == &up.scenario.top {
		s.fold()
		return
	}
	s.holdEnd(end)
	if i := slices.IndexFunc(up.recentCalls, func(other *span) bool { return other.function == s.function }); i >= 0 {
		up.recentCalls[i].fold()
		up.recentCalls[i] = s
	} else {
		up.recentCalls = append(up.recentCalls, s)
	}
}

// keepRecent writes the calls that [span.setAside] holds back under a kept span and its ancestors, so that a failure shows the last calls
// before it.
func (s *span) keepRecent() {
	for up := s; up != nil; up = up.parent {
		for _, child := range up.recentCalls {
			child.ended = false
			child.keep()
			child.ended = true
			child.endKept(&child.pending.end)
		}
		up.recentCalls = nil
	}
}

// fold counts a call that was not kept, and those beneath it, under the nearest span that may be kept.
func (s *span) fold() {
	s.coverage().unwritten.Folded++
	beneath := s.folded
	s.isRecent, s.folded = false, nil
	s.setParent(s.parent.nearestKeptOrOpen())
	s.parent.takeFolded(trace.Fold{Function: s.function.ID, Calls: 1}, beneath)
	s.recycle()
}

// Count implements [event.Span]. It adds calls that the probe only counted to the coverage, and to the calls folded under the span.
func (s *span) Count(handle event.Func, calls uint64) {
	s.process.lock()
	defer s.process.mu.Unlock()
	f := handle.(*function)
	f.account.Counted(calls)
	c := s.scenario.coverageOf(f.ID)
	c.unwritten.Calls += calls
	c.unwritten.Folded += calls
	s.nearestKeptOrOpen().takeFolded(trace.Fold{Function: f.ID, Calls: calls}, nil)
}

// takeFolded adds some calls to those folded under the span, with the ones that were folded under them.
func (s *span) takeFolded(calls trace.Fold, beneath []trace.Fold) {
	if s == &s.scenario.top {
		return
	}
	// The first call to be folded hands its own list up whole.
	if s.folded == nil {
		s.folded, beneath = beneath, nil
	}
	for _, fold := range beneath {
		s.addFold(fold)
	}
	s.addFold(calls)
	if s.ended {
		s.process.lateFolds[s] = struct{}{}
	}
}

func (s *span) addFold(fold trace.Fold) {
	for i := range s.folded {
		if s.folded[i].Function == fold.Function {
			s.folded[i].Calls += fold.Calls
			return
		}
	}
	s.folded = append(s.folded, fold)
}
