package golang

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/rootline/rootline/bpf"
	"github.com/rootline/rootline/probes/batch"
	"github.com/rootline/rootline/probes/event"
	"github.com/rootline/rootline/symbolize/gotype"
	"github.com/rootline/rootline/symbolize/govalue"
	"github.com/rootline/rootline/trace"
)

// runtimeHooks follow the start and end of goroutines, panics, and the end of the process.
var runtimeHooks = []hook{
	{
		symbols: []string{"runtime.newproc1"}, offStack: true,
		results:   []hookValue{fieldsOf("g", 0, "runtime.g", "parentGoid")},
		exitFlags: bpf.SiteOtherGoroutine, leave: onGoroutineStart,
	},
	{symbols: []string{"runtime.goexit1", "runtime.coroexit"}, offStack: true, enter: goroutineEnded},
	{symbols: []string{"runtime.Goexit"}, enter: func(h *hit, _ trace.Value) {
		h.g.unwinds = append(h.g.unwinds, unwind{depth: h.Depth})
	}},
	{
		symbols:    []string{"runtime.gopanic"},
		args:       []hookValue{value("value", 0, gotype.Any)},
		entryFlags: bpf.SiteBacktrace, enter: onPanic,
	},
	{symbols: []string{"runtime.recovery"}, offStack: true, entryFlags: bpf.SiteOtherGoroutine, enter: onRecovery},
	{
		symbols: []string{"runtime.fatalpanic"},
		args:    []hookValue{fieldsOf("panic", 0, "runtime._panic", "arg", "link")},
		enter:   diedOfPanic,
	},
	{
		symbols: []string{"runtime.fatal", "runtime.throw"}, offStack: true,
		args:       []hookValue{value("message", 0, gotype.String)},
		entryFlags: bpf.SiteBacktrace, enter: diedOfFault,
	},
	{
		// This function is assembly, and has its argument on the stack.
		symbols: []string{"runtime.exit"}, offStack: true,
		args:       []hookValue{value("code", onStack, gotype.Int32)},
		entryFlags: bpf.SiteBacktrace, enter: onExit,
	},
}

// onGoroutineStart gives a new goroutine its parent's current span, test and socket, and records that the span started a goroutine.
func onGoroutineStart(h *hit, results trace.Value) {
	// The scheduler's own goroutine has the number 0, and starts those of timers.
	if id := address(results.At("g", "parentGoid")); id != 0 {
		parent := h.process.goroutine(id)
		h.g.origin, h.g.test, h.g.socket = parent.current(), parent.test, parent.socket
		h.g.origin.Spawn()
	}
}

// goroutineEnded ends the open frames of a goroutine that is exiting, and forgets the goroutine.
func goroutineEnded(h *hit, _ trace.Value) {
	h.g.popAll(h.g.unwoundEnd(h))
	delete(h.process.goroutines, h.Goroutine)
}

// onPanic notes a new panic on its goroutine, with its value and stack, and with the panic that it interrupts as its cause.
func onPanic(h *hit, args trace.Value) {
	h.begin()
	thrown := cmp.Or(errorOf(args.At("value")), &trace.Error{Type: "panic", Message: govalue.Message(args.At("value"))})
	thrown.Stack = h.stack()
	next := unwind{h.Depth, thrown, h.g.current()}
	if n := len(h.g.unwinds); n > 0 {
		// A panic that is recovered and raised again, as the testing package does, is still the same panic.
		if last := h.g.unwinds[n-1]; last.thrown != nil && last.thrown.Type == thrown.Type && last.thrown.Message == thrown.Message {
			next.thrown, next.by = last.thrown, last.by
		} else if n < batch.GoErrorCauses {
			thrown.Cause = last.thrown
		}
	}
	h.g.unwinds = append(h.g.unwinds, next)
}

// onRecovery ends the frames that a recovered panic has passed, and notes the panic as caught by the innermost frame that is left.
func onRecovery(h *hit, _ trace.Value) {
	g := h.g
	g.unwind(h)
	top, n := g.innermost(), len(g.unwinds)
	if top != nil && n > 0 && g.unwinds[n-1].thrown != nil && len(top.caught) < batch.GoErrorCauses {
		top.caught = append(top.caught, *g.unwinds[n-1].thrown)
	}
	// Recovery does not stop a Goexit.
	g.unwinds = slices.DeleteFunc(g.unwinds, func(u unwind) bool { return u.thrown != nil && u.depth > h.Deferring })
}

// diedOfPanic records the unrecovered panic that ends the process as a failure, and ends the goroutine's frames.
func diedOfPanic(h *hit, args trace.Value) {
	if len(h.g.unwinds) == 0 || h.g.unwinds[len(h.g.unwinds)-1].thrown == nil {
		return
	}
	last := h.g.unwinds[len(h.g.unwinds)-1]
	thrown := *last.thrown
	// By now the runtime has called the value's Error or String method, to print it. For a value that
	// was raised again, it has done so only on the first panic.
	first := args.At("panic")
	for first.At("arg").Kind == trace.ErrorValue && first.At("link").Kind == trace.Record {
		first = first.At("link")
	}
	if printed := first.At("arg"); printed.Kind == trace.String {
		thrown.Message = govalue.Message(printed)
	}
	h.crash("panic: "+thrown.Message, &thrown, last.by)
	h.g.popAll(h.g.unwoundEnd(h))
}

// diedOfFault records a fatal error of the runtime, such as a deadlock, as a failure.
func diedOfFault(h *hit, args trace.Value) {
	fault := &trace.Error{Type: "fatal error", Message: govalue.Message(args.At("message"))}
	fault.Stack = h.stack()
	h.crash(fault.String(), fault, h.g.current())
}

// crash fails the scenario that the process died in. A timeout or a deadlock is raised outside any
// recorded code, and fails the tests that were running.
func (h *hit) crash(message string, cause *trace.Error, by event.Span) {
	failure := trace.Failure{Time: h.at, Message: message, Error: cause, Location: h.process.firstInScope(cause.Stack)}
	running := h.process.runningTests()
	if failure.File != "" || h.g.test != nil || len(running) == 0 {
		by.Scenario().Fail(&failure, by)
		return
	}
	for _, t := range running {
		t.scenario.Fail(&trace.Failure{Time: h.at, Message: message}, t.goroutine.current())
	}
}

// onExit notes the process's exit status. A status other than 0 also fails the test that exited.
func onExit(h *hit, args trace.Value) {
	h.begin()
	stack := h.stack()
	// A process that a signal has killed is unfinished, whatever code the runtime then gives it.
	if slices.ContainsFunc(stack, func(f trace.Frame) bool { return f.Function == "runtime.sighandler" }) {
		return
	}
	status := &event.Status{Code: int(args.At("code").Int()), By: h.g.current(), Location: h.process.firstInScope(stack)}
	h.process.status = status
	if t := h.g.test; t != nil && status.Code != 0 {
		t.scenario.Fail(&trace.Failure{
			Time: h.at, Message: fmt.Sprintf("exit status %d", status.Code), Location: status.Location,
		}, status.By)
	}
}
