package golang

import (
	"errors"
	"os"
	"time"

	"github.com/rootline/rootline/bpf"
	"github.com/rootline/rootline/probes/event"
	"github.com/rootline/rootline/trace"
)

// muting is the state of a process's hot functions.
//
// While any function is muted the process's gate is shut, so a test waits at its start until its
// event has been read and the probes that it should have are back. Probes come off only once the
// reader has caught up with the shutting of the gate, since a test that began before then did not wait.
type muting struct {
	muted map[*function]bool
	// back holds when probes came back, for as long as the start of a test may arrive whose wait had timed out before then.
	back map[*function]time.Duration
	// gate is the time at which the gate is shut, or zero.
	gate time.Duration
}

// mute ends a hot function's open calls, and has its probes taken off.
func (p *process) mute(f *function, h *hit) {
	p.muting.muted[f] = true
	// Their returns will not be seen. What they call from here on hangs under their callers.
	for _, g := range p.goroutines {
		g.drop(f, event.End{Time: h.at, Ending: trace.Unseen})
	}
	if p.muting.gate == 0 {
		p.shutGate(h.Time)
	}
	p.probe.taskQueue.add(func() {
		if p.muting.muted[f] {
			// The ring fills fastest just now, so its reader must not wait for the kernel.
			p.links.requestMuted(f, true)
			go func() { p.noteLinkError(p.links.apply()) }()
		}
	})
}

// passGate handles the start of a test, which may be waiting at the gate. It puts back the probes that the test should have, and lets
// the test go on.
func (p *process) passGate(h *hit) {
	if p.muting.gate != 0 {
		p.unmute()
		if len(p.muting.muted) > 0 {
			p.shutGate(h.Time)
		} else {
			p.muting.gate = 0
			p.noteLinkError(p.probe.ring.OpenGate(p.links.process))
		}
	}
	for f, back := range p.muting.back {
		if h.Time+bpf.Patience < back {
			p.handles[f].Overlooked()
		} else {
			delete(p.muting.back, f)
		}
	}
}

// unmute puts back the probes of the functions that the sink wants again.
func (p *process) unmute() {
	var wanted []*function
	for f := range p.muting.muted {
		if !p.handles[f].Muted() {
			wanted = append(wanted, f)
			p.links.requestMuted(f, false)
			delete(p.muting.muted, f)
		}
	}
	if wanted != nil {
		p.noteLinkError(p.links.apply())
	}
	for _, f := range wanted {
		p.muting.back[f] = bpf.Now()
	}
}

// shutGate makes each test that starts after the given time wait until the reader has handled its start.
func (p *process) shutGate(at time.Duration) {
	p.muting.gate = max(p.muting.gate, at)
	p.noteLinkError(p.probe.ring.ShutGate(p.links.process, p.muting.gate))
}

// noteLinkError notes a failure to move probes, unless the process has simply ended.
func (p *process) noteLinkError(err error) {
	if err != nil && !errors.Is(err, os.ErrNotExist) {
		p.probe.addNote(trace.Limit, p.program.name+": calls of hot functions may be missing: "+err.Error())
	}
}
