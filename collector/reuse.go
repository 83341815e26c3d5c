package collector

import "github.com/rootline/rootline/probes/event"

// maxSpareSpans bounds the handles that wait to be used again.
const maxSpareSpans = 1 << 10

// A pendingCall holds what has not been written of a call over the budget. It stays with a handle that is used again, for its memory.
type pendingCall struct {
	call    event.Call
	end     event.End
	outputs event.Outputs
	args    []event.Operand
}

// holdCall keeps the start of a call that is not written yet. It copies the event, whose lists the probe will use again.
func (s *span) holdCall(call *event.Call) {
	if s.pending == nil {
		s.pending = new(pendingCall)
	}
	held := s.pending
	held.call, held.args = *call, copyOperands(held.args, call.Operands)
	held.call.Operands, held.call.Spare = held.args, nil
}

// holdEnd keeps a copy of the end of a call that is not written yet, and marks the call as one of its parent's recent calls.
func (s *span) holdEnd(end *event.End) {
	held := s.pending
	held.end, s.isRecent = *end, true
	if from := end.Outputs; from != nil {
		to := &held.outputs
		to.Results, to.After, to.Named = copyOperands(to.Results, from.Results), copyOperands(to.After, from.After), from.Named
		held.end.Outputs = to
	}
}

// copyOperands overwrites a list with some operands, and returns it. The lists are too short for a bulk copy to pay.
func copyOperands(into, operands []event.Operand) []event.Operand {
	into = into[:0]
	for i := range operands { //nolint:staticcheck // See above.
		into = append(into, operands[i])
	}
	return into
}

// setParent gives a span another parent, or none.
func (s *span) setParent(parent *span) {
	if s.parent != nil {
		s.parent.children--
	}
	if s.parent = parent; parent != nil {
		parent.children++
	}
}

// recycle has a call's handle used again, once neither its probe nor the collector refers to it. A handle that is missed here is left
// to the garbage collector.
func (s *span) recycle() {
	for s != nil && s.released && s.ended && s.children == 0 && !s.isRecent && s.folded == nil && len(s.process.spareSpans) < maxSpareSpans {
		parent := s.parent
		s.setParent(nil)
		s.released, s.process.spareSpans = false, append(s.process.spareSpans, s)
		s = parent
	}
}

// newCall returns a handle for a call beneath the span. The probe is done with the released handle, which may be nil.
func (parent *span) newCall(f *function, released event.Span) (s *span) {
	p := parent.process
	if old, ok := released.(*span); ok && old != parent && old.function != nil {
		old.released = true
		old.recycle()
	}
	if n := len(p.spareSpans); n > 0 {
		s, p.spareSpans = p.spareSpans[n-1], p.spareSpans[:n-1]
		s.id, s.kept, s.ended = 0, false, false
	} else {
		s = &span{process: p}
	}
	s.scenario, s.function = parent.scenario, f
	s.setParent(parent)
	return s
}
