package bpf

import (
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/cilium/ebpf"
	"github.com/cilium/ebpf/ringbuf"
	"golang.org/x/sys/unix"
)

// pollInterval bounds how long an event waits for a reader that has nothing to do.
const pollInterval = 5 * time.Millisecond

// ErrIdle is returned by [Ring.Read] when it has caught up with the programs.
var ErrIdle = errors.New("no event is waiting")

// Ring carries the events of any number of programs and processes to one reader, in
// the order in which they were finished. A thread that finds it full waits. Once the
// reader has stood still for [Patience], the thread's process loses events until there is room.
type Ring struct {
	shared map[string]*ebpf.Map
	reader *ringbuf.Reader
	record ringbuf.Record
}

// NewRing creates an empty ring.
func NewRing() (*Ring, error) {
	spec, err := uprobeSpec()
	if err != nil {
		return nil, err
	}
	r := &Ring{shared: map[string]*ebpf.Map{}}
	for _, name := range []string{uprobeMapEvents, uprobeMapLosses, uprobeMapGates, uprobeMapWorkAreas, uprobeMapRemembered} {
		m, err := ebpf.NewMap(spec.Maps[name])
		if err != nil {
			r.closeMaps()
			return nil, fmt.Errorf("create BPF map %s: %w", name, err)
		}
		r.shared[name] = m
	}
	if r.reader, err = ringbuf.NewReader(r.shared[uprobeMapEvents]); err != nil {
		r.closeMaps()
		return nil, fmt.Errorf("open the ring buffer: %w", err)
	}
	r.reader.SetDeadline(time.Now())
	return r, nil
}

// Read fills in the next event, whose memory is valid until the next call. It
// returns [ErrIdle] every few milliseconds, unless the reader is behind.
func (r *Ring) Read(event *Event) error {
	err := r.reader.ReadInto(&r.record)
	if errors.Is(err, os.ErrDeadlineExceeded) {
		r.reader.SetDeadline(time.Now().Add(pollInterval))
		return ErrIdle
	}
	if err != nil {
		return fmt.Errorf("read the ring buffer: %w", err)
	}
	return event.parse(r.record.RawSample)
}

// Admit lets a process's events in. Probes that carry any other number do nothing.
func (r *Ring) Admit(process ProcessID) error {
	return r.shared[uprobeMapLosses].Put(process, uprobeLoss{})
}

// Dismiss ends a process's admission, and returns how many events it lost in all.
func (r *Ring) Dismiss(process ProcessID) (uint64, error) {
	var loss uprobeLoss
	err := r.shared[uprobeMapLosses].LookupAndDelete(process, &loss)
	return loss.Events, errors.Join(err, r.OpenGate(process))
}

// ShutGate makes the process's threads wait at each [SiteWait] site that they reach
// after the given time. They go on when the gate opens or is shut at a later time,
// or after [Patience].
func (r *Ring) ShutGate(process ProcessID, after time.Duration) error {
	return r.shared[uprobeMapGates].Put(process, uint64(after))
}

// OpenGate undoes [Ring.ShutGate].
func (r *Ring) OpenGate(process ProcessID) error {
	if err := r.shared[uprobeMapGates].Delete(process); !errors.Is(err, ebpf.ErrKeyNotExist) {
		return err
	}
	return nil
}

// Close frees the ring, once no program uses it.
func (r *Ring) Close() error {
	defer r.closeMaps()
	return r.reader.Close()
}

func (r *Ring) closeMaps() {
	for _, m := range r.shared {
		m.Close()
	}
}

// Now reads the clock that events are stamped with.
func Now() time.Duration {
	var now unix.Timespec
	// The call cannot fail for this clock.
	_ = unix.ClockGettime(unix.CLOCK_MONOTONIC, &now)
	return time.Duration(now.Nano())
}
