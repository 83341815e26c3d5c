package inside

import (
	"errors"
	"slices"
	"time"

	"github.com/rootline/rootline/internal/target"
	"github.com/rootline/rootline/probes"
	"github.com/rootline/rootline/probes/batch"
	"github.com/rootline/rootline/trace"
)

// Few long rounds cost far less than many short ones, so a round follows when about roundSize should be waiting.
const (
	roundSize    = batch.Batches * batch.Size / 4
	quietSize    = 4 << 10
	shortestWait = 2 * time.Millisecond
	longestWait  = 50 * time.Millisecond
	// idleWait is the wait of a receiver that has no process yet. BPF wakes it for the first, and a process that uses the spool waits
	// longer than this.
	idleWait = 400 * time.Millisecond
)

// drain is the reading goroutine. It reads in rounds until the receiver is closed, and adapts the wait to the rate of events.
func (r *Receiver) drain() (err error) {
	last := time.Now()
	var read uint64
	for wait := longestWait; err == nil; {
		select {
		case <-r.stop:
			return r.finish()
		default:
		}
		err = r.wait(wait, read < quietSize)
		began := time.Now()
		if err == nil {
			read, err = r.round(false)
		}
		wait = min(began.Sub(last)*roundSize/time.Duration(read+1), longestWait) - time.Since(began)
		if wait < shortestWait {
			wait = 0
		}
		if r.ringLoader != nil && len(r.processes) == 0 {
			wait, read = idleWait, 0
		}
		last = began
	}
	r.Tell(trace.Note{Kind: trace.Gap, Text: "recording stopped early: " + err.Error()})
	return errors.Join(err, r.finish())
}

// finish reads the last round, which turns every probe off, and releases the readers that wait for this one.
func (r *Receiver) finish() error {
	defer r.pace.Leave()
	_, err := r.round(true)
	return err
}

// wait blocks between two rounds, for at most the given time. In a quiet run it waits on the BPF ring and handles the hits, so that an
// announcement ends the wait. That system call keeps Go's scheduler awake, so a busy run uses a timer instead.
func (r *Receiver) wait(longest time.Duration, quiet bool) error {
	if r.ringLoader.loaded() != nil && quiet && longest > 0 {
		return r.readRing(longest)
	}
	if r.expectsAttach {
		longest = min(longest, attachPollInterval)
	}
	select {
	case <-r.stop:
	case <-r.arrived:
	case <-time.After(longest):
	}
	return nil
}

// readRing handles all hits in the BPF ring, and waits at most the given time for the first.
func (r *Receiver) readRing(wait time.Duration) error {
	for ring := r.ringLoader.loaded(); ring != nil; wait = 0 {
		hit, found, err := ring.Read(wait)
		if !found {
			return err
		}
		if len(hit.Batch) == 0 {
			r.openAnnounced(hit.KernelPID, int(hit.First), hit.Second)
		} else if p := r.announced[hit.KernelPID]; p != nil {
			p.stream.storeCopy(hit.Second, hit.Batch)
		}
	}
	return nil
}

// isIdle reports whether no process is writing events. Any goroutine may call it.
func (r *Receiver) isIdle() bool {
	return len(r.spooled()) == 0 && r.reading.Load() == 0
}

// admit begins to read the region of a process, and turns its probe on. way becomes [trace.Process.Probe].
func (r *Receiver) admit(stream *stream, way string, pid int, container *target.Container) *process {
	p := newProcess(r, stream, way, pid, container)
	r.processes = append(r.processes, p)
	r.reading.Add(1)
	stream.region.SetState(batch.On)
	r.mu.Lock()
	defer r.mu.Unlock()
	r.pids[pid] = true
	return p
}

// round reads what has been written so far, and returns how many bytes that was.
//
// The two ends of a request may be in different processes, and the collector must hear of them in the
// order of their times. So a process pauses at each such record, and the earliest goes first. Whatever
// led to a record from before the round began is in some region already; a later one waits for the next.
func (r *Receiver) round(last bool) (read uint64, err error) {
	horizon := probes.Now()
	err = r.readRing(0)
	r.searchSpool()
	r.expectsAttach = r.pollAttached()
	for _, p := range r.processes {
		read += p.stream.advanceLimit(horizon, last)
		p.guarded((*process).readRecords)
		p.throttle()
	}
	for {
		var first *process
		for _, p := range r.processes {
			if p.paused && (last || p.clock <= horizon) && (first == nil || p.clock < first.clock) {
				first = p
			}
		}
		if first == nil {
			break
		}
		if first.kind == batch.Serve {
			r.pace.Await(first.clock, max(horizon, first.clock))
		}
		first.guarded((*process).resume)
	}
	r.pace.Reach(horizon)
	// Children go first, since a failure in one accounts for its parent's status.
	for _, p := range slices.Backward(r.processes) {
		if p.stream.ended && !p.paused {
			p.exit()
		}
	}
	r.processes = slices.DeleteFunc(r.processes, func(p *process) bool { return p.exited })
	r.reading.Store(int32(len(r.processes)))
	for id, p := range r.announced {
		if p.exited {
			delete(r.announced, id)
		}
	}
	return read, err
}
