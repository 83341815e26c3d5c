package collector

import (
	"slices"

	"github.com/rootline/rootline/collector/mask"
	"github.com/rootline/rootline/probes/event"
	"github.com/rootline/rootline/trace"
)

// A span is the handle of a call or an effect. One that is kept has been written. Any other is a call over the budget, which is
// pending until it is clear whether anything makes it matter.
type span struct {
	scenario *localScenario
	process  *process
	id       trace.SpanID
	kept     bool
	ended    bool
	// isRecent says that it is among its parent's recentCalls, and released that its probe is done with the handle.
	isRecent, released bool
	// children counts the spans that have it as their parent.
	children int32
	// parent is in the same process. It is dropped once the span is kept and has ended, or a chain of threads would stay in memory.
	parent  *span
	pending *pendingCall

	function *function
	// resultHint, if set, takes the place of the function's hint for the results of this call.
	resultHint *mask.Hint
	effect     *effectState
	folded     []trace.Fold
	// recentCalls holds the last call of each function that ended beneath this one and was not kept. Such a call is folded only
	// when the next one comes, since a loop's last round is the one that a test fails on.
	recentCalls []*span
}

func (s *span) Scenario() event.Scenario { return s.scenario }

// Call implements [event.Span]. It writes a call that is within the budget, with its pending ancestors, and holds any other as pending.
func (parent *span) Call(call event.Call) event.Span {
	p := parent.process
	p.collector.waitForRoom()
	p.lock()
	defer p.mu.Unlock()
	s := parent.newCall(call.Func.(*function), call.Spare)
	admitted := s.admit(call.Time)
	if admitted && parent.kept {
		s.keepCall(parent, &call)
		return s
	}
	s.holdCall(&call)
	if admitted {
		s.keep()
	} else if s.function.takesSecret {
		s.learnArguments()
	}
	return s
}

// nearestKeptOrOpen returns the span, or its nearest ancestor if it ended without being kept.
func (s *span) nearestKeptOrOpen() *span {
	for !s.kept && s.ended {
		s = s.parent
	}
	return s
}

// keep writes a span with all its ancestors, and returns it. For a call that was folded, it
// does that for the nearest ancestor that was not.
func (s *span) keep() *span {
	if s = s.nearestKeptOrOpen(); s.kept {
		return s
	}
	var pending []*span
	for up := s; !up.kept; up = up.parent.nearestKeptOrOpen() {
		pending = append(pending, up)
	}
	for _, next := range slices.Backward(pending) {
		parent := next.parent.nearestKeptOrOpen()
		if parent != next.parent {
			next.pending.call.CallLine = 0
		}
		next.keepCall(parent, &next.pending.call)
	}
	return s
}

// keepCall gives a call its ID under a kept parent, and writes its first row.
func (s *span) keepCall(parent *span, call *event.Call) {
	s.function.reduceHeat()
	s.function.openCalls++
	s.assignID(parent)
	s.writeCall(call)
}

// assignID gives a span its ID and its parent, and marks it as kept.
func (s *span) assignID(parent *span) {
	s.id, s.kept = trace.SpanID(s.process.collector.lastSpan.Add(1)), true
	if s.parent != parent {
		s.setParent(parent)
	}
}

// Spawn implements [event.Span]. It keeps a pending call that starts a thread, unless too many of its function's calls were kept beyond
// the budget.
func (s *span) Spawn() {
	s.process.lock()
	defer s.process.mu.Unlock()
	if !s.kept && !s.ended && s.mayKeepBeyondBudget() {
		s.keep()
	}
}

// Link implements [event.Span]. It keeps both spans, and records the other as a cause of this one.
func (s *span) Link(cause event.Span) {
	other := cause.(*span)
	other.process.lock()
	causeID := other.keep().id
	other.process.mu.Unlock()

	s.process.lock()
	defer s.process.mu.Unlock()
	if kept := s.keep(); kept.id != 0 && causeID != 0 {
		kept.amend(&trace.Span{Links: []trace.SpanID{causeID}})
	}
}

// End implements [event.Span]. It folds the recent calls beneath the span, and then writes the span's end if the span is or must be kept.
// Any other call is set aside.
func (s *span) End(end event.End) {
	s.process.lock()
	defer s.process.mu.Unlock()
	if s.function != nil && s.mustKeepAtEnd(&end) && !s.kept {
		s.keep()
	}
	// A test that ends by throwing is told to have failed only afterwards.
	if end.Ending == trace.Threw && s.kept && s.function != nil && s.function.Test {
		s.keepRecent()
	}
	if len(s.recentCalls) > 0 {
		for _, child := range s.recentCalls {
			child.fold()
		}
		clear(s.recentCalls)
		s.recentCalls = s.recentCalls[:0]
	}
	s.ended = true
	if s.kept {
		s.endKept(&end)
	} else {
		s.setAside(&end)
	}
}

// endKept writes a kept span's last row, and lets go of its parent.
func (s *span) endKept(end *event.End) {
	s.setParent(nil)
	if s.function != nil {
		s.function.openCalls--
	}
	s.writeEnd(end)
	s.folded, s.isRecent, s.resultHint = nil, false, nil
}
