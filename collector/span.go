package collector

import (
	"cmp"
	"slices"

	"github.com/rootline/rootline/collector/mask"
	"github.com/rootline/rootline/probes/event"
	"github.com/rootline/rootline/trace"
)

// A span is the handle of a call or an effect. One that is kept has been written. Any other
// is a call over the budget, which waits to see whether anything makes it matter.
type span struct {
	scenario *scenario
	process  *process
	id       trace.SpanID
	kept     bool
	ended    bool
	// aside says that it is in its parent's recent, dropped that its probe is done with it, and beneath how many have it as their parent.
	aside, dropped bool
	beneath        int32
	// parent is dropped once the span is kept and has ended, or a chain of threads would stay in memory.
	parent  *span
	waiting *waiting

	function *function
	// hint, if set, takes the place of the function's for the results of this call.
	hint   *mask.Hint
	effect *effect
	folded []trace.Fold
	// recent holds the last call of each function that ended beneath this one and was not kept. It is
	// folded only when the next one comes, since a loop's last round is the one that a test fails on.
	recent []*span
}

func (s *span) Scenario() event.Scenario { return s.scenario }

func (parent *span) Call(call event.Call) event.Span {
	p := parent.process
	p.mu.Lock()
	defer p.mu.Unlock()
	p.makeRoom()
	s := parent.newCall(call.Func.(*function), call.Spare)
	admitted := s.admit(call.Time)
	if admitted && parent.kept {
		s.writeCall(parent, &call)
	} else if s.holdCall(&call); admitted {
		s.keep()
	} else if s.function.takesSecret {
		s.learnArguments()
	}
	return s
}

// learnArguments is for a call that may never be written, since its secrets may be in calls that are.
func (s *span) learnArguments() {
	call := &s.waiting.call
	var args []trace.Field
	if call.Args != nil {
		// The probe gives them only once.
		args = slices.Clone(call.Args())
		call.Args = func() []trace.Field { return args }
	} else {
		args = decode(&s.process.briefing.whole[0], s.function.parameters, call.Sent, nil)
	}
	s.process.masker.Arguments(&s.function.hint, args)
}

// live skips the calls that ended without being kept.
func (s *span) live() *span {
	for !s.kept && s.ended {
		s = s.parent
	}
	return s
}

// keep writes a span with all its ancestors, and returns it. For a call that was folded, it
// does that for the nearest ancestor that was not.
func (s *span) keep() *span {
	if s = s.live(); s.kept {
		return s
	}
	var waiting []*span
	for up := s; !up.kept; up = up.parent.live() {
		waiting = append(waiting, up)
	}
	for _, next := range slices.Backward(waiting) {
		parent := next.parent.live()
		if parent != next.parent {
			next.waiting.call.CallLine = 0
		}
		next.writeCall(parent, &next.waiting.call)
	}
	return s
}

func (s *span) writeCall(parent *span, call *event.Call) {
	s.function.cool()
	s.function.open++
	if s.number(parent); !s.enter(parent, call) {
		s.writeWholeCall(call)
	}
}

func (s *span) writeWholeCall(call *event.Call) {
	record := s.firstRecord(&call.Begin)
	record.Kind, record.Function = trace.Call, s.function.ID
	if call.Args != nil {
		record.Args = call.Args()
	} else {
		record.Args = decode(&s.process.briefing.whole[0], s.function.parameters, call.Sent, nil)
	}
	s.hint = s.process.masker.Arguments(&s.function.hint, record.Args)
	s.write(&record)
}

// number gives a span its ID and its place.
func (s *span) number(parent *span) {
	s.process.lastSpan++
	if s.id, s.kept = s.process.lastSpan, true; s.parent != parent {
		s.hang(parent)
	}
}

func (s *span) firstRecord(begin *event.Begin) trace.Span {
	return trace.Span{
		ID: s.id, Parent: s.parent.id, Scenario: s.scenario.record.ID, Process: s.process.id,
		Thread: begin.Thread, CallLine: begin.CallLine, Start: begin.Time,
	}
}

// amend writes a later record of a kept span.
func (s *span) amend(record *trace.Span) {
	record.ID, record.Scenario = s.id, s.scenario.record.ID
	s.write(record)
}

func (s *span) Spawn() {
	s.process.mu.Lock()
	defer s.process.mu.Unlock()
	if !s.kept && !s.ended && s.excuse() {
		s.keep()
	}
}

func (s *span) End(end event.End) {
	s.process.mu.Lock()
	defer s.process.mu.Unlock()
	if s.function != nil && s.matters(&end) {
		s.keep()
	}
	// A test that ends by throwing is told to have failed only afterwards.
	if s.kept && end.Ending == trace.Threw && s.function != nil && s.function.Test {
		s.keepRecent()
	}
	for _, child := range s.recent {
		child.fold()
	}
	clear(s.recent)
	if s.ended, s.recent = true, s.recent[:0]; s.kept {
		s.writeEnd(&end)
	} else {
		s.setAside(&end)
	}
}

func (s *span) writeEnd(end *event.End) {
	if s.hang(nil); s.function != nil {
		s.function.open--
	}
	if s.function == nil || s.hint != nil || !s.leave(end) {
		s.writeWholeEnd(end)
	}
	s.folded, s.aside, s.hint = nil, false, nil
}

func (s *span) writeWholeEnd(end *event.End) {
	masker, room := s.process.masker, &s.process.briefing.whole
	record := trace.Span{
		End: end.Time, Ending: end.Ending, Path: end.Path, PathShare: end.PathShare, Folded: s.folded, Attributes: end.Attributes,
	}
	s.folded = nil
	// A local can give away a secret in the result, and the result one in a local. So they are masked before it and after.
	if end.Steps != nil {
		maskSteps(masker, end.Steps())
	}
	var results []trace.Field
	if end.Results != nil {
		results = end.Results()
	} else if end.Sent != nil {
		results = decode(&room[0], s.function.resultsIn(end.Sent), end.Sent.Results, nil)
	}
	if len(results) > 0 {
		if s.function != nil {
			masker.Results(cmp.Or(s.hint, &s.function.hint), results)
		} else {
			if s.effect != nil && s.effect.command != nil {
				s.effect.command.maskReply(masker, &results[0].Value)
			}
			masker.Fields(results)
		}
	}
	known := masker.Stamp()
	if end.Changed != nil {
		record.Changed = end.Changed()
	} else if end.Sent != nil {
		record.Changed = decode(&room[1], s.function.parameters, end.Sent.After, end.Sent.Before)
	}
	if masker.Fields(record.Changed); masker.Stamp() != known {
		masker.Fields(results)
	}
	record.Result = tuple(results)
	if end.Steps != nil {
		record.Steps = maskSteps(masker, end.Steps())
	}
	record.Error = masker.Error(end.Error)
	for _, caught := range end.Caught {
		record.Caught = append(record.Caught, *masker.Error(&caught))
	}
	s.amend(&record)
	if s.effect != nil {
		s.endEffect(&record)
	}
}

func tuple(results []trace.Field) trace.Value {
	switch len(results) {
	case 0:
		return trace.Value{}
	case 1:
		return results[0].Value
	}
	return trace.Value{Kind: trace.Tuple, Items: results}
}
