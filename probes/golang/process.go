package golang

import (
	"fmt"
	"io"
	"maps"
	"slices"
	"time"

	"github.com/rootline/rootline/bpf"
	"github.com/rootline/rootline/internal/target"
	"github.com/rootline/rootline/probes"
	"github.com/rootline/rootline/probes/event"
	"github.com/rootline/rootline/probes/golang/plan"
	"github.com/rootline/rootline/symbolize/gobin"
	"github.com/rootline/rootline/symbolize/govalue"
	"github.com/rootline/rootline/trace"
)

// A process turns the events of one Go process into spans. Only the goroutine that reads the ring may use it, except for its links.
type process struct {
	probe     *probe
	program   *loadedProgram
	links     links
	watch     io.Closer
	sink      event.Process
	container *target.Container
	files     *probes.Files

	goroutines map[uint64]*goroutine
	handles    map[*function]event.Func
	// callers caches where each return address lies.
	callers   map[uint64]caller
	muting    muting
	suspended bool
	lost      uint64
	// last is the time of the latest event.
	last   time.Duration
	status *event.Status

	// retryGroup is as in [event.Test].
	retryGroup string
	// faulted says that a gap has been marked for an event that could not be handled. That gap has no end.
	faulted bool

	tests     map[uint64]*test
	sqlState  sqlState
	httpState httpState
}

// A caller is the function and the line that a return address lies in.
type caller struct {
	function *gobin.Func
	line     int
}

func newProcess(p *probe, program *loadedProgram, id bpf.ProcessID, pid int) *process {
	return &process{
		probe:      p,
		program:    program,
		links:      links{program: program, process: id, pid: pid, off: map[*function]bool{}},
		goroutines: map[uint64]*goroutine{},
		handles:    map[*function]event.Func{},
		callers:    map[uint64]caller{},
		muting:     muting{muted: map[*function]bool{}, back: map[*function]time.Duration{}},
		tests:      map[uint64]*test{},
		sqlState:   newSQLState(),
		httpState:  newHTTPState(),
	}
}

// begin makes the process known, to the sink and to the reader of the ring.
func (p *process) begin(watch io.Closer, found target.Process) {
	p.container, p.files = found.Container, p.probe.session.FilesOf(found.PID, found.Container)
	p.watch, p.last = watch, time.Since(p.probe.session.Start)
	parent := target.ParentOf(found.PID)
	p.retryGroup = p.probe.session.Children.RetryGroup(parent)
	p.sink = p.probe.session.Sink.Process(trace.Process{
		PID: p.links.pid, ParentPID: parent, Program: p.program.name, Start: p.last, Container: found.Container.Label(),
		Runtime: Runtime{}.Name(), Version: p.program.binary.Build.GoVersion, Probe: trace.Uprobes,
	})
	p.probe.mu.Lock()
	defer p.probe.mu.Unlock()
	p.probe.processes[p.links.process] = p
}

// take handles one uprobe event: it passes the event to its hook, or begins or ends a call of a function in scope.
func (p *process) take(e *bpf.Event) {
	s := &p.program.sites[e.Site]
	h := &hit{Event: e, process: p, site: s, at: e.Time - p.probe.session.Origin}
	defer p.recoverAsGap(h.at)
	p.markGap(e.Lost, h.at)
	p.last = max(p.last, h.at)
	h.g = p.goroutine(e.Goroutine)
	if h.g.isDuplicate(e) {
		return
	}
	if s.hook != nil {
		s.hook.take(h)
		return
	}
	h.g.endFinishedFrames(h)
	if s.entry {
		p.enter(h)
	}
	if s.exit {
		p.leave(h)
	}
}

// recoverAsGap is deferred. It turns a panic over one event into a gap, so that the other events are still recorded.
func (p *process) recoverAsGap(at time.Duration) {
	if cause := recover(); cause != nil {
		text := fmt.Sprintf("%s: some events were lost to an error in Rootline: %v", p.program.name, cause)
		if !p.faulted {
			p.sink.Note(trace.Note{Kind: trace.Gap, Time: at, Text: text})
		}
		p.faulted = true
	}
}

// markGap notes a gap in the recording if the process's total of lost events has grown.
func (p *process) markGap(lost uint64, until time.Duration) {
	if lost > p.lost {
		p.sink.Note(trace.Note{
			Kind: trace.Gap, Time: p.last, Until: until,
			Text: fmt.Sprintf("%s: Rootline fell behind, and lost %d of its events", p.program.name, lost-p.lost),
		})
		p.lost = lost
	}
}

// goroutine returns the state of the goroutine with an ID, which it creates on first use.
func (p *process) goroutine(id uint64) *goroutine {
	g := p.goroutines[id]
	if g == nil {
		g = &goroutine{origin: p.sink.Root()}
		p.goroutines[id] = g
	}
	return g
}

// enter begins the span of a call and pushes its frame, unless the call is muted or only formats a failure. It mutes a function that has
// become hot.
func (p *process) enter(h *hit) {
	f := h.site.function
	if h.Depth <= h.g.formatting {
		h.g.formatting = 0
	}
	if p.muting.muted[f] || h.g.formatting != 0 || h.loopsBack() {
		return
	}
	handle := p.handle(f)
	begin := h.begin()
	span := h.g.current().Call(event.Call{Begin: begin, Func: handle, Args: h.lazyValues(f.args, plan.ArgumentLimits)})
	h.g.frames = append(h.g.frames, frame{depth: h.Depth, function: f, span: span})
	if handle.Muted() {
		p.mute(f, h)
	}
}

// leave ends the span of the call that is returning, with its results, its error and the line of the return.
func (p *process) leave(h *hit) {
	f := h.site.function
	top := h.g.returningFrame(h)
	if top == nil || top.function != f {
		return
	}
	end := event.End{Time: h.at, Ending: trace.Returned, Results: h.lazyValues(f.results, plan.ResultLimits)}
	if f.errors >= 0 {
		slot := f.results[f.errors]
		result := p.program.read([]plan.Slot{slot}, plan.ResultLimits, h.Memory, h.Bias)[0].Value
		if result.Kind != trace.Null && result.Kind != trace.ErrorValue {
			result = govalue.AsError(slot.Type, result)
		}
		end.Error = errorOf(result)
	}
	top.path = append(top.path, trace.Edge{From: int32(h.site.line), To: trace.Boundary})
	h.g.pop(end, h)
}

// errorOf converts a decoded error value into a [trace.Error]. It returns nil for a value that is no error.
func errorOf(v trace.Value) *trace.Error {
	if v.Kind != trace.ErrorValue {
		return nil
	}
	return &trace.Error{Type: v.Type, Message: v.Text}
}

const unzoomable = "uprobes cannot see lines or locals; record it through go test or go run, without --uprobes"

// handle returns the sink's handle for a function. On first use it reports the function and its source to the sink.
func (p *process) handle(f *function) event.Func {
	handle := p.handles[f]
	if handle == nil {
		described := event.Function{
			Function:   trace.Function{Location: p.location(f.path, f.code.Line), Blind: f.unreadable},
			SourceLine: f.code.Line,
			Source:     p.program.sources.function(p.files, f.path, f.code.Line),
		}
		describe(&described.Function, f.name)
		p.probe.session.Zoom.Meet(&described.Function, unzoomable)
		handle = p.sink.Function(described)
		p.handles[f] = handle
	}
	return handle
}

// location returns a file and line of the executable as the recording names them.
func (p *process) location(file string, line int) trace.Location {
	return trace.Location{File: p.files.Name(p.program.local(file)), Line: line}
}

// caller returns where a call was made, given its linked return address.
func (p *process) caller(returnAddress uint64) caller {
	c, cached := p.callers[returnAddress]
	if !cached {
		c.function = p.program.binary.FuncAt(returnAddress - 1)
		if c.function == nil {
			return c
		}
		c.line = p.program.binary.Position(returnAddress - 1).Line
		p.callers[returnAddress] = c
	}
	return c
}

// finish ends all that is open, once the process's last event has been read. A second call does nothing.
func (p *process) finish() {
	id := p.links.process
	if p.probe.process(id) == nil {
		return
	}
	p.probe.mu.Lock()
	delete(p.probe.processes, id)
	p.probe.mu.Unlock()
	p.watch.Close()
	p.files.Close()

	// It fails only for a process that was never admitted.
	lost, _ := p.probe.ring.Dismiss(id)
	p.markGap(lost, time.Since(p.probe.session.Start))
	if len(p.goroutines) == 0 && !p.httpState.serves && !p.probe.session.Joining {
		p.probe.addNote(trace.Missed, p.program.name+" reported nothing: it failed to start, or a thread other than its "+
			"process's first one executed it, which the kernel's PID filter cannot follow")
	}
	p.sqlState.abandon(p.last)
	for _, id := range slices.Sorted(maps.Keys(p.goroutines)) {
		p.goroutines[id].popAll(event.End{Time: p.last, Ending: trace.Running})
	}
	p.sink.Exit(p.last, p.status)
	p.probe.programs.release(p.program)
}
