// Package inside takes the events of probes that run inside a process, whatever their runtime.
//
// Each such process shares a region of memory with the collector, and fills it with batches as package
// batch defines them. With BPF it announces the region at a USDT site, and each full batch is copied
// through a ring. With the spool the region is a file in a private folder. Either way a batch that is
// not yet full is read from the region, which outlives a process that is killed. A process that was running
// before the collector offers its region on its bell, and all its batches are read from there.
//
// One goroutine owns the state of every process.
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

// Receiver takes the batches of one runtime's processes.
type Receiver struct {
	session probes.Session
	dialect Dialect
	// carrier is nil where BPF is not used.
	carrier *carrier
	spool   string
	// claim is the spool's, or nil.
	claim *os.File
	pace  *probes.Reader
	// reading counts the processes, for other goroutines.
	reading atomic.Int32
	// installed has the runtime's folder in each container.
	installed sync.Map

	processes []*process
	// parseValue is the Decoder of every value.
	parseValue func([]byte) trace.Value
	// announced has those that BPF told of, by the kernel's ID for them.
	announced map[int]*process
	// carried counts the batches that were read from BPF's copy.
	carried int
	stop    chan struct{}
	stopped chan error
	// arrived is told of each guest and of the loading of BPF, and eager says that one should offer its region soon.
	arrived chan struct{}
	eager   bool
	// looked is when the guests were last looked at.
	looked time.Time

	// mu guards the fields below.
	mu     sync.Mutex
	told   map[trace.Note]bool
	pids   map[int]bool
	leases []lease
	missed map[int]string
	// invited has the folders that were made for guests.
	invited []*target.Folder
	guests  map[int]*guest
}

// Start begins to take the events of whatever loads a library that [Receiver.Lay] has written.
func Start(session probes.Session, dialect Dialect) (*Receiver, error) {
	return start(session, dialect, nil)
}

// StartLinked is for a probe that is linked into each program. BPF hears only those that are given to [Receiver.Watch].
func StartLinked(session probes.Session, dialect Dialect) (*Receiver, error) {
	return start(session, dialect, session.Unheld)
}

func start(session probes.Session, dialect Dialect, deaf error) (*Receiver, error) {
	r := &Receiver{
		session: session, dialect: dialect, parseValue: dialect.Rules.ParseValue,
		announced: map[int]*process{}, stop: make(chan struct{}), stopped: make(chan error, 1), arrived: make(chan struct{}, 1),
		told: map[trace.Note]bool{}, pids: map[int]bool{}, missed: map[int]string{}, guests: map[int]*guest{},
	}
	var err error
	if session.Transport != probes.Spool && !session.Joining {
		if err = cmp.Or(deaf, checkBPF(session.BPF)); err == nil {
			r.carrier, err = newCarrier(session, r.arrived)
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

// Spool returns the folder in which a process that BPF does not hear may put its region, or "".
func (r *Receiver) Spool() string { return r.spool }

// Tell adds a note, once however many processes it holds for.
func (r *Receiver) Tell(note trace.Note) { r.tellAt(time.Since(r.session.Start), note) }

func (r *Receiver) tellAt(at time.Duration, note trace.Note) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if !r.told[note] {
		r.told[note] = true
		note.Time = at
		r.session.Sink.Note(note)
	}
}

// TellUnforced gives a reason for each change to the program of which no probe has said anything.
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
	r.withdrawInvitations()
	close(r.stop)
	err := errors.Join(r.carrier.wake(), <-r.stopped)
	r.endLeases()
	r.tellUnspooled()
	return errors.Join(err, r.dismissGuests(), r.release())
}

func (r *Receiver) release() (err error) {
	err = r.carrier.close()
	if r.spool != "" {
		err = errors.Join(err, os.RemoveAll(r.spool))
		r.claim.Close()
	}
	return err
}
