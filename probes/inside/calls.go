package inside

import (
	"cmp"
	"slices"
	"time"

	"github.com/rootline/rootline/probes/batch"
	"github.com/rootline/rootline/probes/event"
	"github.com/rootline/rootline/trace"
)

// A span is the call, effect or test in one of the numbered slots by which a probe refers to them. It stays in its slot after its
// end, as the parent of work that it started.
type span struct {
	handle event.Span
	open   bool
	// cited says that the handle is held elsewhere too, so its memory cannot be reused.
	cited bool
	// One of these is set, unless it is the process's root.
	function *function
	effect   *effect
	test     event.Scenario
	skipped  *skipped
	// request is the incoming request that the span is, or is a part of.
	request *effect
	depth   int
	// inTest says that it is a test, or a part of one.
	inTest bool
	// results and failure are those of a function that has several.
	results    []event.Operand
	failure    *value
	attributes []trace.Field
	args       []event.Operand
	yielded    []*value
	raised     []raised
	stepLog    *stepLog
}

// A raised exception is one that has reached a call. Identity is the same in each call that it passes.
type raised struct {
	*batch.Thrown
	identity uint64
}

// is reports whether two are the same exception. It compares more than the identity, since an address can be used again.
func (r raised) is(other raised) bool {
	return other.Thrown != nil && r.identity == other.identity && r.Type == other.Type && r.Message == other.Message
}

// readSpan reads a slot's number, and returns the span in that slot, or else the process's root.
func (p *process) readSpan() *span {
	if slot := p.in.Uint(); slot < uint64(len(p.spans)) && p.spans[slot].handle != nil {
		return &p.spans[slot]
	}
	return p.root()
}

// root returns the span in slot 0, which is the parent of whatever has no other.
func (p *process) root() *span {
	if len(p.spans) == 0 {
		p.spans = append(p.spans, span{handle: p.recorded().Root()})
	}
	return &p.spans[0]
}

// grown returns the list, extended with zero values until it has the index.
func grown[T any](list []T, index int) []T {
	return append(list, make([]T, max(index+1-len(list), 0))...)
}

// reusableHandle returns the handle of the call in a slot that is about to be vacated, if nothing else has that.
func (p *process) reusableHandle(slot uint64) event.Span {
	if slot < uint64(len(p.spans)) && p.spans[slot].function != nil && !p.spans[slot].cited {
		return p.spans[slot].handle
	}
	return nil
}

// vacate empties a slot for a new span and returns it, after ending any span that is still open there. It may move the list of spans, so
// earlier pointers to spans become invalid.
func (p *process) vacate(slot uint64) *span {
	// A probe takes new slots in order.
	if slot == 0 || slot > uint64(len(p.spans))+1 {
		p.in.Fail()
		return new(span)
	}
	if slot >= uint64(len(p.spans)) {
		p.root()
		p.spans = grown(p.spans, int(slot))
	}
	s := &p.spans[slot]
	s.cited = false
	if s.open {
		s.endIfOpen(p.now(), trace.Unseen)
	}
	s.handle, s.function, s.effect, s.test, s.skipped, s.request, s.attributes = nil, nil, nil, nil, nil, nil, nil
	s.args, s.yielded, s.raised, s.results, s.failure = s.args[:0], s.yielded[:0], s.raised[:0], s.results[:0], nil
	return s
}

// endIfOpen ends an open span whose end record never came.
func (s *span) endIfOpen(at time.Duration, ending trace.Ending) {
	if s.open {
		s.open = false
		s.handle.End(event.End{Time: at, Ending: ending, Attributes: s.attributes, Steps: s.takeSteps()})
	}
}

// endSpans closes all open spans and tests, and empties the slots.
func (p *process) endSpans(at time.Duration, ending trace.Ending) {
	p.sendRows()
	for i := range slices.Backward(p.spans) {
		p.spans[i].endIfOpen(at, ending)
		if test := p.spans[i].test; test != nil {
			test.Finish(at, trace.Unfinished)
		}
	}
	p.spans = nil
}

// readBegin reads the line from which a span was started, and returns it with the current time and thread.
func (p *process) readBegin() event.Begin {
	return event.Begin{Time: p.now(), Thread: p.thread, CallLine: int(p.in.Uint())}
}

// readCall reads the record of a call's start, and begins the call's span in the sink.
func (p *process) readCall() {
	slot := p.in.Uint()
	spare := p.reusableHandle(slot)
	s := p.vacate(slot)
	parent, begin, f := p.readSpan(), p.readBegin(), p.function(p.in.Uint())
	s.args = p.readOperands(s.args)
	if f == nil || len(s.args) > len(f.Parameters) || p.in.Failed() {
		p.in.Fail()
		return
	}
	s.handle = parent.handle.Call(event.Call{Begin: begin, Func: f.handle, Operands: s.args, Spare: spare})
	s.open, s.function, s.request = true, f, parent.request
	s.depth, s.inTest = parent.depth+1, parent.inTest
}

// readAttribute reads an attribute of a call. The values of a repeated attribute are joined with spaces.
func (p *process) readAttribute() {
	s, added := p.readSpan(), trace.Field{Name: p.in.Text(), Value: p.readValue().decoded()}
	if i := slices.IndexFunc(s.attributes, func(f trace.Field) bool { return f.Name == added.Name }); i >= 0 {
		s.attributes[i].Value.Text += " " + added.Value.Text
	} else if s.open && s.function != nil {
		s.attributes = append(s.attributes, added)
	}
}

// readCount reads a number of calls that the probe counted and did not send, because they were over the budget.
func (p *process) readCount() {
	if s, f, calls := p.readSpan(), p.function(p.in.Uint()), p.in.Uint(); f != nil {
		s.handle.Count(f.handle, calls)
	}
}

// readResults reads the results of a function that has several. The record comes before that of the return.
func (p *process) readResults() {
	s := p.readSpan()
	s.failure, s.results = p.readValue(), p.readOperands(s.results)
	if s.function == nil || len(s.results) > len(s.function.results) {
		p.in.Fail()
	}
}

// asError decodes an error that was returned rather than thrown, and so has no stack. It returns nil for nil.
func (v *value) asError() *trace.Error {
	if v == nil {
		return nil
	}
	if v.thrown == nil {
		parsed := v.decoded()
		v.thrown = &batch.Thrown{Error: trace.Error{Type: cmp.Or(parsed.Type, "error"), Message: batch.Message(trace.Field{Value: parsed})}}
	}
	return &v.thrown.Error
}

// readYield reads a value that a generator has yielded.
func (p *process) readYield() {
	if s, v := p.readSpan(), p.readValue(); s.open && len(s.yielded) < maxItems {
		s.yielded = append(s.yielded, v)
	}
}

// readThrown reads a value's number, and returns that value decoded as an exception, or nil.
func (p *process) readThrown() *batch.Thrown { return p.asThrown(p.readValue()) }

// asThrown decodes a value as an exception with its stack, once. It returns nil for nil.
func (p *process) asThrown(v *value) *batch.Thrown {
	if v == nil {
		return nil
	}
	if v.thrown == nil {
		v.thrown = p.dialect.Rules.ParseThrown(v.Bytes, func(number int, frame trace.Frame) trace.Frame {
			if f := p.function(uint64(number)); f != nil {
				frame.Function, frame.File = f.Name, f.File
			} else {
				frame.Function, frame.File = p.dialect.name(frame.Function), p.relative(frame.File)
			}
			return frame
		})
		p.finishThrown(v.thrown)
		if v.thrown.Details != nil {
			p.recorded().Hint(v.thrown.Details)
		}
	}
	return v.thrown
}

// finishThrown has the dialect finish an exception and its causes. Frames that it adds are innermost, and of no recorded function.
func (p *process) finishThrown(thrown *batch.Thrown) {
	for err := &thrown.Error; err != nil && p.dialect.Thrown != nil; err = err.Cause {
		p.dialect.Thrown(err, p.relative)
	}
	thrown.Functions = slices.Insert(thrown.Functions, 0, make([]int, len(thrown.Stack)-len(thrown.Functions))...)
}

// readRaise reads an exception that has reached a call, and keeps it until the call ends.
func (p *process) readRaise() {
	s, r := p.readSpan(), raised{p.readThrown(), p.in.Uint()}
	if s.open && r.Thrown != nil {
		// An exception that is raised again replaces its earlier entry.
		s.raised = append(slices.DeleteFunc(s.raised, r.is), r)
	}
}

// readReturn reads the record of a call's end, and ends the span with its results, exceptions, steps and path.
func (p *process) readReturn() {
	s := p.readSpan()
	// The compiler would build a literal apart and copy it.
	var end event.End
	end.Time, end.Ending, end.Attributes, end.Outputs = p.now(), trace.Ending(p.in.Uint()), s.attributes, &p.outputs
	result, yields, outputs := p.readOperand(), p.in.Uint(), &p.outputs
	outputs.After = p.readOperands(outputs.After)
	taken := p.in.Bytes()
	if !s.open || s.function == nil || len(outputs.After) > len(s.args) || end.Ending > trace.Unseen {
		p.in.Fail()
		return
	}
	if len(s.raised) > 0 {
		p.settleExceptions(s, &end)
	}
	if s.function.yields && end.Ending != trace.Unseen && (yields > 0 || end.Ending == trace.Returned) {
		p.endGenerator(&end, s.yielded, int(yields), result)
	} else if len(s.results) > 0 {
		outputs.Named, outputs.Results, end.Error = true, s.results, s.failure.asError()
	} else {
		p.loneResult[0], outputs.Named, outputs.Results = result, false, p.loneResult[:]
	}
	end.Steps = s.takeSteps()
	path := s.function.path(taken)
	end.Path, end.PathMemo, s.open = path.edges, &path.memo, false
	s.handle.End(end)
}

// settleExceptions fills in the exception that ended a call and those that the call caught. It also tracks the exception that is
// escaping the call's test or request.
func (p *process) settleExceptions(s *span, end *event.End) {
	caught := s.raised
	if last := len(caught) - 1; end.Ending == trace.Threw {
		end.Error, caught = &caught[last].Error, caught[:last]
		p.checks.threw(s.raised[last], s, end.Time)
		if s.request != nil {
			s.request.escaped = s.raised[last]
		}
	}
	for _, r := range caught {
		end.Caught = append(end.Caught, r.Error)
		if s.request != nil && r.is(s.request.escaped) {
			s.request.escaped = raised{}
		}
	}
}
