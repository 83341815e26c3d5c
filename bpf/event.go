package bpf

import (
	"encoding/binary"
	"errors"
	"iter"
	"time"
	"unsafe"
)

const (
	headerSize      = int(unsafe.Sizeof(uprobeHeader{}))
	blockHeaderSize = int(unsafe.Sizeof(uprobeBlock{}))
)

// ProcessID is the number under which a [Ring] admitted a process. Unlike a PID
// it means the same in every namespace.
type ProcessID uint32

// Cookie identifies the process, the site and the link of a probe. The kernel returns it with each of the probe's events.
type Cookie struct {
	// Process and Site have 24 bits each.
	Process ProcessID
	Site    uint32
	// Generation tells apart the links that cover one site at different times.
	Generation uint16
}

func (c Cookie) pack() uint64 {
	return uint64(c.Process)<<40 | uint64(c.Generation)<<24 | uint64(c.Site)
}

func unpack(cookie uint64) Cookie {
	return Cookie{
		Process:    ProcessID(cookie >> 40),
		Generation: uint16(cookie >> 24),
		Site:       uint32(cookie & (1<<24 - 1)),
	}
}

// Event is one hit of a site.
type Event struct {
	Cookie
	// Time is on the monotonic clock.
	Time      time.Duration
	Goroutine uint64
	// Bias is what the loader added to the executable's linked addresses.
	Bias uint64
	// Lost counts the events that this process has lost so far.
	Lost uint64
	// Depth is the distance from the top of the goroutine's stack. A call has the
	// same depth at its entry and its return, even if the stack moved in between.
	Depth uint32
	// While deferred calls run for a panic or Goexit, the calls deeper than Deferring
	// and no deeper than Unwinding will never return. Otherwise both are zero.
	Deferring, Unwinding uint32
	Memory               Memory
}

var errShortEvent = errors.New("event shorter than its header")

// parse fills in the event from a record of the ring buffer. The event's memory shares the record's bytes.
func (e *Event) parse(raw []byte) error {
	if len(raw) < headerSize+blockHeaderSize+FrameStack {
		return errShortEvent
	}
	header := (*uprobeHeader)(unsafe.Pointer(&raw[0]))
	*e = Event{
		Cookie:    unpack(header.Cookie),
		Time:      time.Duration(header.Time),
		Goroutine: header.Goroutine,
		Bias:      header.Bias,
		Lost:      header.Lost,
		Depth:     header.Depth,
		Deferring: header.Deferring,
		Unwinding: header.Unwinding,
		Memory:    raw[headerSize:],
	}
	return nil
}

// Memory is what the program copied for one event, as a run of blocks.
type Memory []byte

// blocks yields the address and the bytes of each copied block.
func (m Memory) blocks() iter.Seq2[uint64, []byte] {
	return func(yield func(uint64, []byte) bool) {
		for len(m) >= blockHeaderSize {
			address := binary.NativeEndian.Uint64(m)
			rest := m[blockHeaderSize:]
			size := min(binary.NativeEndian.Uint64(m[8:]), uint64(len(rest)))
			if !yield(address, rest[:size]) {
				return
			}
			m = rest[min((size+7)&^7, uint64(len(rest))):]
		}
	}
}

// Blocks is the part of a [Memory] that mirrors the process, ready for look-ups.
type Blocks []block

// A block is a copy of the process's memory at an address. Its data is empty if the read faulted.
type block struct {
	address uint64
	data    []byte
}

// Blocks returns the blocks that were copied from the process's memory, without the frame and the backtrace.
func (m Memory) Blocks() Blocks {
	blocks := make(Blocks, 0, min(len(m)/64, 64))
	for address, data := range m.blocks() {
		if address > uint64(uprobeBlockAddressBLOCK_BACKTRACE) {
			blocks = append(blocks, block{address, data})
		}
	}
	return blocks
}

// At returns the longest run of copied bytes that begins at an address. Where
// there is none, fault tells whether the program tried that address and failed.
func (blocks Blocks) At(address uint64) (data []byte, fault bool) {
	for _, b := range blocks {
		if offset := address - b.address; offset < uint64(len(b.data)) && len(b.data)-int(offset) > len(data) {
			data = b.data[offset:]
		}
		fault = fault || len(b.data) == 0 && b.address == address
	}
	return data, fault && data == nil
}

// reservedBlock returns the block that has a reserved address, which is the frame or the backtrace, or nil.
func (m Memory) reservedBlock(address uprobeBlockAddress) []byte {
	for start, data := range m.blocks() {
		if start == uint64(address) {
			return data
		}
	}
	return nil
}

// Frame returns the registers and the stack, laid out as the Frame constants say.
func (m Memory) Frame() []byte { return m.reservedBlock(uprobeBlockAddressBLOCK_FRAME) }

// Register returns the nth register of those that carry arguments and results.
func (m Memory) Register(n int) uint64 {
	return binary.NativeEndian.Uint64(m.Frame()[FrameRegisters+8*n:])
}

// ReturnAddress returns the word on top of the stack.
func (m Memory) ReturnAddress() uint64 {
	return binary.NativeEndian.Uint64(m.Frame()[FrameReturnAddress:])
}

// Backtrace returns the return addresses, innermost first. Without [SiteBacktrace]
// there is only one.
func (m Memory) Backtrace() []uint64 {
	addresses := []uint64{m.ReturnAddress()}
	for rest := m.reservedBlock(uprobeBlockAddressBLOCK_BACKTRACE); len(rest) >= 8; rest = rest[8:] {
		addresses = append(addresses, binary.NativeEndian.Uint64(rest))
	}
	return addresses
}
