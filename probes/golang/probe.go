package golang

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/rootline/rootline/bpf"
	"github.com/rootline/rootline/internal/target"
	"github.com/rootline/rootline/probes"
	"github.com/rootline/rootline/trace"
)

// A probe records the Go processes of one run from outside, through uprobes.
type probe struct {
	session   probes.Session
	ring      *bpf.Ring
	programs  programs
	taskQueue taskQueue
	drained   chan error
	progress  *probes.Reader
	// skipping is the last state of the throttle that the reader has acted on.
	skipping bool
	// open makes the ring and starts its reader. A run with no Go program never calls it.
	open func() error

	// mu guards the fields below.
	mu          sync.Mutex
	processes   map[bpf.ProcessID]*process
	lastProcess bpf.ProcessID
	notedTexts  map[string]bool
}

// startProbe returns a probe that has joined the session's pacing. The ring and its reader start only at the first attach.
func startProbe(session probes.Session) *probe {
	p := &probe{
		session:    session,
		drained:    make(chan error, 1),
		processes:  map[bpf.ProcessID]*process{},
		notedTexts: map[string]bool{},
	}
	p.progress = session.Pace.Join(func() bool {
		p.mu.Lock()
		defer p.mu.Unlock()
		return len(p.processes) == 0
	})
	p.open = sync.OnceValue(p.openRing)
	return p
}

// openRing creates the ring, and starts the goroutine that reads it.
func (p *probe) openRing() (err error) {
	if p.ring, err = bpf.NewRing(); err == nil {
		go func() { p.drained <- p.drain() }()
	}
	return err
}

// Attach implements [probes.Probe].
func (p *probe) Attach(found target.Process) {
	if err := p.attach(found); err != nil {
		kind := trace.Missed
		if errors.Is(err, errOutOfScope) {
			kind = trace.Outside
		}
		p.addNote(kind, fmt.Sprintf("%s was not recorded: %v", filepath.Base(found.Path), err))
	}
}

// addNote adds a note to the recording, once however many processes it holds for.
func (p *probe) addNote(kind trace.NoteKind, text string) { p.note(trace.Note{Kind: kind, Text: text}) }

// note adds a note to the recording, unless a note with the same text has been added.
func (p *probe) note(note trace.Note) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if !p.notedTexts[note.Text] {
		p.notedTexts[note.Text] = true
		note.Time = time.Since(p.session.Start)
		p.session.Sink.Note(note)
	}
}

// attach starts recording a process: it loads the executable's plan, watches for the exit, and places the uprobes. It first ends the
// recording of any earlier program with the same PID.
func (p *probe) attach(found target.Process) error {
	if err := p.open(); err != nil {
		return err
	}
	p.mu.Lock()
	p.lastProcess++
	id := p.lastProcess
	for _, earlier := range p.processes {
		if earlier.links.pid == found.PID {
			p.end(earlier)
		}
	}
	p.mu.Unlock()

	program, err := p.programs.acquire(p, found)
	if err != nil {
		return err
	}
	proc := newProcess(p, program, id, found.PID)
	var watch io.Closer
	if err = p.ring.Admit(id); err == nil {
		watch, err = target.WatchExit(found.PID, func() { p.end(proc) })
	}
	if err != nil {
		p.programs.release(program)
		return err
	}
	proc.begin(watch, found)
	if err := proc.links.attachAll(); err != nil {
		p.end(proc)
		return err
	}
	return nil
}

// end takes a process's probes off, and finishes it once its last event has been read.
func (p *probe) end(proc *process) {
	proc.links.close()
	p.taskQueue.add(proc.finish)
}

func (p *probe) process(id bpf.ProcessID) *process {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.processes[id]
}

// drain is the ring's reader. It handles events until the task queue is closed.
func (p *probe) drain() error {
	defer p.progress.Leave()
	var event bpf.Event
	// Everything before the last idle moment but one is sure to have been read.
	lastIdle := time.Duration(0)
	for !p.taskQueue.closed {
		p.throttle()
		switch err := p.ring.Read(&event); {
		case errors.Is(err, bpf.ErrIdle):
			now := bpf.Now()
			p.taskQueue.runBefore(lastIdle)
			p.progress.Reach(lastIdle)
			lastIdle = now
		case err != nil:
			p.addNote(trace.Gap, "recording through uprobes stopped early: "+err.Error())
			return err
		default:
			p.taskQueue.runBefore(event.Time)
			p.progress.Reach(event.Time)
			if proc := p.process(event.Process); proc != nil && !proc.suspended {
				proc.take(&event)
			}
		}
	}
	return nil
}

// Close implements [probes.Probe].
func (p *probe) Close() error {
	if p.ring == nil {
		p.programs.close()
		return nil
	}
	p.mu.Lock()
	for _, id := range slices.Sorted(maps.Keys(p.processes)) {
		p.end(p.processes[id])
	}
	p.mu.Unlock()
	p.taskQueue.add(func() { p.taskQueue.closed = true })
	err := <-p.drained
	p.programs.close()
	return errors.Join(err, p.ring.Close())
}
