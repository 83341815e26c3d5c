package batch

import (
	"sync/atomic"
	"time"
	"unsafe"
)

// The shape of a region: a control area, then batches that are filled in turn.
const (
	ControlSize = 1 << 16
	Size        = 1 << 16
	Batches     = 16
	RegionSize  = ControlSize + Batches*Size
)

const (
	// Mutable bounds the numbers of the functions that can be muted. Their bits fill the first page of the control area.
	Mutable = (4096 - 192) * 8
	// lineSlots is how many current lines fit in the rest of the control area.
	lineSlots = (ControlSize - 4096) / 4
)

// magic is written last, so a region that has it is ready.
const magic = 0x31686374_61626c72

// State is how the collector turns a probe on and off.
type State uint32

// The states.
const (
	// Unopened is a region that the collector has yet to find.
	Unopened State = iota
	On
	// Off makes the probe unmap the region.
	Off
)

// A control is the header of a region, with the counters and flags that the probe and the collector share. Each side's counter has a
// cache line of its own.
type control struct {
	magic atomic.Uint64
	state atomic.Uint32
	pid   uint32
	_     [48]byte
	// written is the position of the last whole record's end: Size for each full batch, and the rest.
	written atomic.Uint64
	// stalled is 1 while the probe drops events.
	stalled atomic.Uint64
	// spent adds up the nanoseconds that the probe's hooks have taken.
	spent atomic.Uint64
	_     [40]byte
	// taken counts the batches that the probe may fill again.
	taken atomic.Uint64
	// skipping is 1 while the requests that arrive are to be left out.
	skipping atomic.Uint64
	_        [48]byte
	// muted has a bit for each function's number.
	muted [Mutable / 32]atomic.Uint32
	// lines has the line that the call in each slot is at, from a probe that can afford to say so.
	lines [lineSlots]uint32
}

// longestSpent bounds the nanoseconds that one hook adds to the time spent. For any longer, the thread was probably waiting.
const longestSpent = 250_000

// Region is the memory that one process shares with the collector.
type Region []byte

func (r Region) control() *control { return (*control)(unsafe.Pointer(unsafe.SliceData(r))) }

// Ready reports whether the probe has set the region up.
func (r Region) Ready() bool { return len(r) == RegionSize && r.control().magic.Load() == magic }

// PID returns the process's ID in its own PID namespace.
func (r Region) PID() int { return int(r.control().pid) }

// State returns the state that the collector set last.
func (r Region) State() State { return State(r.control().state.Load()) }

// SetState turns the probe on or off.
func (r Region) SetState(state State) { r.control().state.Store(uint32(state)) }

// Written returns the position up to which whole records have been written.
func (r Region) Written() uint64 { return r.control().written.Load() }

// Stalled reports whether the probe has given up waiting for room, and has not gone on since.
func (r Region) Stalled() bool { return r.control().stalled.Load() != 0 }

// Line returns the line that the call in a slot is at, or 0. The line agrees with the records only once the probe has stopped.
func (r Region) Line(slot int) int {
	if slot >= lineSlots {
		return 0
	}
	return int(r.control().lines[slot])
}

// Take gives the batches before a position back to the probe.
func (r Region) Take(position uint64) { r.control().taken.Store(position / Size) }

// Spent returns the time that the probe's hooks have taken so far.
func (r Region) Spent() time.Duration { return time.Duration(r.control().spent.Load()) }

// SetSkipping says whether the requests that arrive are to be left out.
func (r Region) SetSkipping(skipping bool) {
	if skipping {
		r.control().skipping.Store(1)
	} else {
		r.control().skipping.Store(0)
	}
}

// Mute has the probe leave out a function's calls, if its number allows that.
func (r Region) Mute(function int) {
	if function < Mutable {
		r.control().muted[function/32].Or(1 << (function % 32))
	}
}

// From returns the memory from a position to the end of its batch.
func (r Region) From(position uint64) []byte {
	start := ControlSize + position/Size%Batches*Size
	return r[start+position%Size : start+Size]
}
