package inside

import (
	"cmp"
	"fmt"
	"time"

	"github.com/rootline/rootline/internal/target"
	"github.com/rootline/rootline/probes"
	"github.com/rootline/rootline/probes/batch"
	"github.com/rootline/rootline/probes/event"
	"github.com/rootline/rootline/trace"
)

// A process turns the records of one region into events.
type process struct {
	*Receiver
	stream *stream
	in     batch.Reader
	// kind and clock are those of the record that is being read, or that the process has paused at.
	kind   batch.Kind
	clock  time.Duration
	thread uint64
	// previous is the clock at the record before.
	previous       time.Duration
	paused, exited bool
	// interrupted says that the probe has reported an interruption since the last verdict, and aborted that this ended the last test.
	interrupted, aborted bool

	described trace.Process
	container *target.Container
	sources   sources
	// sink is nil until there is something to record.
	sink      event.Process
	status    *event.Status
	functions []*function
	values    []*value
	// spans is indexed by slot, as the two above are by number.
	spans []span
	// outputs and loneResult are buffers that each return lends to the sink.
	outputs    event.Outputs
	loneResult [1]event.Operand
	yieldLists yieldLists
	// unsent holds the queries that have rows which the sink has yet to hear of.
	unsent []*effect
	checks checks
	// retryGroup is as in [event.Test].
	retryGroup string
	throttling throttling
	// fault is the panic that stopped the reading of well-formed records, or nil.
	fault error
}

// newProcess returns the reader of one process's stream. way names how the events arrive, and becomes [trace.Process.Probe].
func newProcess(r *Receiver, f *stream, way string, pid int, container *target.Container) *process {
	p := &process{
		Receiver: r, stream: f, described: trace.Process{PID: pid, Probe: way, Container: container.Label()},
		container: container, sources: sources{Files: r.session.FilesOf(pid, container)},
	}
	// The IDs that a process in a container knows mean nothing outside it.
	if container != nil {
		p.described.ParentPID = target.ParentOf(pid)
	}
	return p
}

// handlers has the method that reads each kind of record.
var handlers = [len(batch.Layouts)]func(*process){
	batch.Process:   (*process).readDescription,
	batch.Function:  (*process).defineFunction,
	batch.Edge:      (*process).defineEdge,
	batch.Value:     (*process).defineValue,
	batch.Thread:    func(p *process) { p.thread = p.in.Uint() },
	batch.Call:      (*process).readCall,
	batch.Return:    (*process).readReturn,
	batch.Yield:     (*process).readYield,
	batch.Raise:     (*process).readRaise,
	batch.Spawn:     func(p *process) { p.readSpan().handle.Spawn() },
	batch.Effect:    (*process).beginEffect,
	batch.Serve:     (*process).readServe,
	batch.Finish:    (*process).finishEffect,
	batch.Connect:   (*process).readConnect,
	batch.Body:      (*process).readBody,
	batch.Rows:      (*process).readRows,
	batch.Log:       (*process).readLog,
	batch.Test:      (*process).beginTest,
	batch.Compare:   (*process).readComparison,
	batch.Fail:      (*process).readFailureException,
	batch.Verdict:   (*process).readVerdict,
	batch.Hint:      func(p *process) { p.recorded().Hint(fields(p.readValue().decoded())) },
	batch.Cell:      (*process).readCell,
	batch.Result:    (*process).readLateResult,
	batch.Attribute: (*process).readAttribute,
	batch.Results:   (*process).readResults,
	batch.Case:      (*process).beginCase,
	batch.Failure:   (*process).readFailureMessage,
	batch.Crash:     (*process).readCrash,
	batch.Stop:      (*process).readExitRequest,
	batch.Step:      (*process).readStep,
	batch.Local:     (*process).readLocal,
	batch.Skip:      (*process).readSkippedRequest,
	batch.Lines:     (*process).linesExecuted,
	batch.Count:     (*process).readCount,
	batch.Note:      (*process).readNote,
	batch.Gap:       (*process).readGap,
	batch.Lost:      (*process).readLost,
	batch.Reached:   (*process).readReached,
	batch.Payload:   (*process).readPayload,
	batch.Retries:   func(p *process) { p.retryGroup = p.in.Text() },
	batch.Child:     (*process).readChild,
	batch.Exit:      func(p *process) { p.status = &event.Status{Code: int(p.in.Int())} },
}

// readRecords handles records up to the round's limit. It pauses at a record whose order among the processes matters, and turns the
// probe off at a malformed one.
func (p *process) readRecords() {
	for !p.paused && !p.in.Failed() {
		if p.in.Left() == 0 {
			records, fromRing := p.stream.next()
			if records == nil {
				break
			}
			p.in = batch.NewReader(records)
			if fromRing {
				p.fromRing++
			}
		}
		switch p.kind = batch.Kind(p.in.Byte()); {
		case p.kind == batch.End:
			p.in = batch.Reader{}
		case int(p.kind) >= len(handlers):
			p.in.Fail()
		default:
			p.previous, p.clock = p.clock, p.clock+time.Duration(p.in.Uint())
			p.paused = p.kind == batch.Serve || p.kind == batch.Connect || p.kind == batch.Finish
			if !p.paused {
				handlers[p.kind](p)
			}
		}
	}
	if p.in.Failed() && !p.stream.ended {
		p.stream.stop()
	}
	if !p.paused {
		p.sendRows()
	}
}

// guarded calls read. A panic in it ends the recording of this process alone, as a malformed record does.
func (p *process) guarded(read func(*process)) {
	defer func() {
		if cause := recover(); cause != nil {
			p.fault, p.paused, p.unsent = fmt.Errorf("an error in Rootline: %v", cause), false, nil
			p.in.Fail()
			p.stream.stop()
		}
	}()
	read(p)
}

// resume handles the record at which the process paused, and reads on.
func (p *process) resume() {
	p.paused = false
	handlers[p.kind](p)
	p.readRecords()
}

// now returns the time of the current record, from the start of the run.
func (p *process) now() time.Duration { return p.clock - p.session.Origin }

// readDescription reads the record with the process's parent, program, runtime and version.
func (p *process) readDescription() {
	d := &p.described
	d.ParentPID = cmp.Or(d.ParentPID, int(p.in.Uint()))
	d.Program, d.Runtime, d.Version, d.Start = p.in.Text(), p.in.Text(), p.in.Text(), p.now()
	p.retryGroup = p.session.Children.RetryGroup(d.ParentPID)
}

// recorded returns the sink's handle for the process. The first call adds the process, so one that runs nothing in scope is left
// out.
func (p *process) recorded() event.Process {
	if p.sink == nil {
		p.sink = p.session.Sink.Process(p.described)
	}
	return p.sink
}

// readNote reads a note from the probe, and adds it to the recording unless the dialect drops it.
func (p *process) readNote() {
	sent := trace.Note{Kind: trace.NoteKind(p.in.Text()), Text: p.in.Text(), Package: p.in.Text()}
	if note, worthTelling := p.dialect.note(sent); worthTelling {
		// A gap's time decides which scenarios are incomplete, so it must be the probe's time and not that of this reading.
		p.tellAt(p.now(), note)
	}
}

// readLost marks a gap where a probe failed to record some calls and then went on. The record says how long ago the gap began and ended.
func (p *process) readLost() {
	age := uint64(max(p.now()-p.described.Start, 0))
	sinceStart := min(p.in.Uint(), age)
	sinceEnd := min(p.in.Uint(), sinceStart)
	p.recorded().Note(trace.Note{
		Kind: trace.Gap, Time: p.now() - time.Duration(sinceStart), Until: p.now() - time.Duration(sinceEnd), Text: p.in.Text(),
	})
}

// readGap handles the record that follows lost events. It notes the gap, ends the open spans, and forgets the functions and values, as
// the probe has.
func (p *process) readGap() {
	since, length := p.previous-p.session.Origin, (p.clock - p.previous).Round(time.Millisecond)
	p.recorded().Note(trace.Note{
		Kind: trace.Gap, Time: since, Until: p.now(),
		Text: fmt.Sprintf("events of %s were lost for %s, as Rootline did not keep up", p.described.Program, length),
	})
	p.endSpans(since, trace.Unseen)
	p.functions, p.values, p.checks = nil, nil, checks{}
}

// exit ends the open spans of a process that has ended, notes what went unrecorded, and releases its region.
func (p *process) exit() {
	// The status of a runner that was interrupted is no failure to look into.
	if p.aborted {
		p.status = nil
	}
	at := p.now()
	if p.status == nil {
		at = max(at, probes.Now()-p.session.Origin)
	}
	switch {
	case p.in.Failed():
		cause := cmp.Or(p.fault, batch.ErrMalformed)
		p.Tell(trace.Note{Kind: trace.Gap, Text: fmt.Sprintf("recording %s stopped early: %v", p.described.Program, cause)})
	case p.stream.region.Stalled():
		p.recorded().Note(trace.Note{
			Kind: trace.Gap, Time: p.now(), Until: at,
			Text: fmt.Sprintf("the last events of %s were lost, as Rootline did not keep up", p.described.Program),
		})
	case p.sink == nil && p.session.Joining:
		const why = " was idle, or ran no code that is in scope; --include PACKAGE adds to that"
		p.Tell(trace.Note{Kind: trace.Outside, Text: p.described.Program + why})
	case p.sink == nil:
		p.Tell(trace.Note{Kind: trace.Outside, Text: p.described.Program + " ran no code that is in scope; add --include PACKAGE to the run"})
	}
	if p.sink != nil {
		p.readLines()
		p.endSpans(at, trace.Running)
		p.sink.Exit(at, p.status)
	}
	p.stream.close()
	p.sources.Close()
	p.exited = true
}
