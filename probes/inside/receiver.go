// Package inside receives the events of probes that run inside a process, whatever their runtime.
//
// Each such process shares a region of memory with the collector, and fills it with batches as package batch defines them. With BPF
// the process announces the region at a USDT site, and each full batch is copied through a ring. With the spool the region is a file
// in a private folder. Either way a batch that is not yet full is read from the region, which outlives a process that is killed. A
// process that was running before the collector offers its region through its attach mailbox, and all its batches are read from the
// region.
//
// The package does not depend on BPF: it uses the [probes.BPFTransport] of its session, if there is one. One goroutine owns the
// state of every process.
package inside

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/rootline/rootline/internal/target"
	"github.com/rootline/rootline/probes"
	"github.com/rootline/rootline/trace"
)

// Receiver reads the batches of all processes of one runtime, and passes their events to the sink.
type Receiver struct {
	session probes.Session
	dialect Dialect
	// ringLoader is nil where BPF is not used.
	ringLoader *ringLoader
	spool      string
	// claim keeps other runs from sweeping the spool away. It may be nil.
	claim *os.File
	pace  *probes.Reader
	// reading is the length of processes, for other goroutines to read.
	reading atomic.Int32
	// installed has the runtime's folder in each container.
	installed sync.Map

	processes []*process
	// parseValue is the Decoder of every value.
	parseValue func([]byte) trace.Value
	// announced has the processes that announced their regions through BPF, by the kernel's ID for them.
	announced map[int]*process
	// fromRing counts the batches that were read from BPF's copy.
	fromRing int
	stop     chan struct{}
	stopped  chan error
	// arrived wakes the reading goroutine when a process is attached to or BPF is loaded. expectsAttach says that an attached process
	// should offer its region soon.
	arrived       chan struct{}
	expectsAttach bool
	// lastPoll is when the attached processes were last polled.
	lastPoll time.Time

	// mu guards the fields below.
	mu            sync.Mutex
	told          map[trace.Note]bool
	pids          map[int]bool
	livenessLocks []livenessLock
	missed        map[int]string
	// attachFolders has the folders that were made for attached processes.
	attachFolders []*target.Folder
	attached      map[int]*attachedProcess
}

// Start begins to receive the events of every process that loads a library which [Receiver.WriteLibrary] has written.
func Start(session probes.Session, dialect Dialect) (*Receiver, error) {
	return start(session, dialect, nil)
}

// StartLinked is like [Start], for a probe that is linked into each program. Only the processes that are given to [Receiver.Watch]
// use BPF.
func StartLinked(session probes.Session, dialect Dialect) (*Receiver, error) {
	return start(session, dialect, session.Unheld)
}

// start starts a receiver. unusable is a reason, known to the caller, for which BPF cannot be used, or nil.
func start(session probes.Session, dialect Dialect, unusable error) (*Receiver, error) {
	r := &Receiver{
		session: session, dialect: dialect, parseValue: dialect.Rules.ParseValue,
		announced: map[int]*process{}, stop: make(chan struct{}), stopped: make(chan error, 1), arrived: make(chan struct{}, 1),
		told: map[trace.Note]bool{}, pids: map[int]bool{}, missed: map[int]string{}, attached: map[int]*attachedProcess{},
	}
	var err error
	if session.Transport != probes.Spool && !session.Joining {
		if err = cmp.Or(unusable, checkBPF(session.BPF)); err == nil {
			r.ringLoader, err = newRingLoader(session, r.arrived)
		}
		if err != nil && session.Transport == probes.BPF {
			fix := "use --transport auto"
			if session.BPF != nil && !session.BPF.IsOldKernel(err) {
				fix += ", or " + probes.PrivilegeFix
			}
			return nil, fmt.Errorf("--transport bpf cannot be used: %w; %s", err, fix)
		}
	}
	if session.Transport != probes.BPF && !session.Joining {
		if r.spool, err = newSpool(); err != nil {
			return nil, errors.Join(err, r.release())
		}
		r.claim = target.ClaimPath(r.spool)
	}
	r.pace = session.Pace.Join(r.isIdle)
	go func() { r.stopped <- r.drain() }()
	return r, nil
}

// Spool returns the folder in which a process puts its region if it cannot use BPF, or "" if there is no spool.
func (r *Receiver) Spool() string { return r.spool }

// Tell adds a note to the recording, unless the same note has been added before.
func (r *Receiver) Tell(note trace.Note) { r.tellAt(time.Since(r.session.Start), note) }

// tellAt adds a note with a given time to the recording, unless the same note has been added before.
func (r *Receiver) tellAt(at time.Duration, note trace.Note) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if !r.told[note] {
		r.told[note] = true
		note.Time = at
		r.session.Sink.Note(note)
	}
}

// TellUnforced adds a note, with the given reason, for each --force that no probe has reported on.
func (r *Receiver) TellUnforced(forced []probes.Force, why string) {
	r.mu.Lock()
	told := slices.Collect(maps.Keys(r.told))
	r.mu.Unlock()
	for _, force := range forced {
		if !slices.ContainsFunc(told, func(n trace.Note) bool { return n.Kind == trace.Altered && strings.Contains(n.Text, force.Typed) }) {
			r.Tell(trace.Note{Kind: trace.Altered, Text: "--force " + force.Typed + " did nothing: " + why})
		}
	}
}

// HeardAny reports whether any process has loaded the probe.
func (r *Receiver) HeardAny() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return len(r.pids) > 0
}

// Heard reports whether a process has loaded the probe.
func (r *Receiver) Heard(pid int) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.pids[pid]
}

// Close turns the probes off, and returns once the sink has every event.
func (r *Receiver) Close() error {
	r.cancelLoads()
	close(r.stop)
	err := errors.Join(r.ringLoader.wake(), <-r.stopped)
	r.releaseLivenessLocks()
	r.tellUnspooled()
	return errors.Join(err, r.detachAll(), r.release())
}

// release removes the BPF probes and the spool.
func (r *Receiver) release() (err error) {
	err = r.ringLoader.close()
	if r.spool != "" {
		err = errors.Join(err, os.RemoveAll(r.spool))
		r.claim.Close()
	}
	return err
}
