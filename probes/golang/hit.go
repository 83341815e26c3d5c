package golang

import (
	"bytes"
	"time"

	"github.com/rootline/rootline/bpf"
	"github.com/rootline/rootline/probes/event"
	"github.com/rootline/rootline/probes/golang/plan"
	"github.com/rootline/rootline/symbolize/gobin"
	"github.com/rootline/rootline/symbolize/govalue"
	"github.com/rootline/rootline/trace"
)

// A hit is one uprobe event, with its process, goroutine and site. It is valid until the next event is read.
type hit struct {
	*bpf.Event
	process *process
	site    *site
	g       *goroutine
	// at counts from the start of the run.
	at time.Duration
}

// read decodes the values of some slots from the memory that an event copied.
func (p *program) read(slots []plan.Slot, limits govalue.Limits, memory bpf.Memory, bias uint64) []trace.Field {
	decoder := govalue.Decoder{Binary: p.binary, Types: p.types, Memory: memory.Blocks(), Bias: bias, Limits: limits}
	fields := make([]trace.Field, len(slots))
	frame := memory.Frame()
	for i, slot := range slots {
		fields[i] = trace.Field{Name: slot.Name, Value: slot.Read(&decoder, frame)}
	}
	return fields
}

// lazyValues returns a function that decodes some slots from a copy of the event. The function is called only if the budget keeps the
// call.
func (h *hit) lazyValues(slots []plan.Slot, limits govalue.Limits) event.Values {
	if len(slots) == 0 {
		return nil
	}
	program, memory, bias := h.process.program, bytes.Clone(h.Memory), h.Bias
	return func() []trace.Field { return program.read(slots, limits, memory, bias) }
}

// loopsBack reports whether an entry is really a function's jump to its own first instruction.
func (h *hit) loopsBack() bool {
	f, top := h.site.function, h.g.returningFrame(h)
	return f != nil && f.loops && top != nil && top.function == f
}

// backtrace returns the linked return addresses, innermost first.
func (h *hit) backtrace() []uint64 {
	addresses := h.Memory.Backtrace()
	if h.site.hook != nil && h.site.hook.callback {
		// In the middle of a function, the top of the stack is no return address.
		addresses = addresses[1:]
	}
	for i := range addresses {
		addresses[i] -= h.Bias
	}
	return addresses
}

// begin returns the time, thread and calling line for a span that begins at this hit. It also adds that line to the calling frame's path.
func (h *hit) begin() event.Begin {
	begin := event.Begin{Time: h.at, Thread: h.Goroutine}
	parent := h.g.innermost()
	if parent == nil || parent.function == nil {
		return begin
	}
	for _, address := range h.backtrace() {
		if c := h.process.caller(address); c.function == parent.function.code {
			begin.CallLine = c.line
			parent.addLineToPath(c.line)
			break
		}
	}
	return begin
}

// stack returns the backtrace as positions in the source.
func (h *hit) stack() []trace.Frame {
	p := h.process
	var stack []trace.Frame
	for _, address := range h.backtrace() {
		// A return address lies behind its call, but a fault is reported at its own instruction.
		if len(stack) == 0 || stack[len(stack)-1].Function != "runtime.sigpanic" {
			address--
		}
		code := p.program.binary.FuncAt(address)
		if code == nil {
			continue
		}
		for _, position := range p.program.binary.Frames(address) {
			stack = append(stack, trace.Frame{
				Function: gobin.ParseName(position.Symbol).String(), Location: p.location(position.File, position.Line),
			})
		}
		if own, f := &stack[len(stack)-1], p.program.functions[code]; f != nil {
			*own = trace.Frame{Function: f.name.String(), Location: p.location(f.path, own.Line)}
		} else if code.Wrapper {
			stack = stack[:len(stack)-1]
		}
	}
	return stack
}

// firstInScope returns the innermost place of a stack that is in a recorded function.
func (p *process) firstInScope(stack []trace.Frame) trace.Location {
	for _, frame := range stack {
		for f := range p.handles {
			if f.name.String() == frame.Function {
				return frame.Location
			}
		}
	}
	return trace.Location{}
}
