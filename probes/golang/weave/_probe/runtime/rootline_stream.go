package runtime

import (
	"internal/runtime/atomic"
	"unsafe"
)

// rlStream has the process's records, in the order in which goroutines took its lock. Whoever holds that cannot
// be preempted, and must not panic. Writing a record stores no pointer, so a dying runtime can do it too.
//
// The race detector does not see into the runtime. So the probe neither causes a report nor hides one.
var rlStream struct {
	held atomic.Uintptr
	// batch is the address of the batch that is being filled, or 0 during a gap.
	batch, used   uintptr
	position      uint64
	time, pending int64
	thread        uint64
	// epoch changes whenever the collector has forgotten everything.
	epoch uint32

	highestSlot uint32
	freeSlots   []uint32

	// Each value that is sent has the next serial, from which its number follows.
	serial, firstSerial uint64
}

// rlValueLifetime is how many other values may be sent before a value must be sent again, since the numbers wrap around.
const rlValueLifetime = rlValues * 3 / 4

// rlSentValues is a direct-mapped cache of the values that the collector has, by fingerprint.
var rlSentValues [1 << 15]struct{ fingerprint, serial uint64 }

// rlTryLock takes the stream's lock if it is free, and then disables preemption.
func rlTryLock() bool {
	mp := acquirem()
	if rlStream.held.Load() == 0 && rlStream.held.CompareAndSwap(0, uintptr(unsafe.Pointer(mp))) {
		return true
	}
	releasem(mp)
	return false
}

// rlLock takes the stream's lock, spinning and then sleeping until it is free. Preemption is off until rlUnlock.
func rlLock() {
	for tries := 0; !rlTryLock(); tries++ {
		if tries < 50 {
			procyield(10)
		} else {
			usleep(20)
		}
	}
}

func rlUnlock() {
	atomic.StoreReluintptr((*uintptr)(unsafe.Pointer(&rlStream.held)), 0)
	releasem(getg().m)
}

// rlCanWrite reports whether records can be written, and ends a gap if it can. The lock must be held, here and in the functions below.
func rlCanWrite() bool { return rlStream.batch != 0 || rlResume() }

// An rlRecord is a buffer in which a record is built, so that a batch never holds half a record.
type rlRecord struct {
	size  uintptr
	bytes [rlBatchSize]byte
}

var rlDraftRecord rlRecord

// rlBegin begins a record of a kind in the shared draft buffer, with its time. Times never go back, though a goroutine may have read the
// clock before one that got the lock sooner.
func rlBegin(kind int, now int64) *rlRecord {
	rlStream.pending, rlDraftRecord.size = max(now, rlStream.time), 0
	return rlDraftRecord.byte(byte(kind)).uint(uint64(rlStream.pending - rlStream.time))
}

func (r *rlRecord) byte(b byte) *rlRecord {
	r.bytes[r.size%rlBatchSize], r.size = b, r.size+1
	return r
}

// uint writes a varint.
func (r *rlRecord) uint(n uint64) *rlRecord {
	at := r.size
	for ; n >= 0x80; n >>= 7 {
		r.bytes[at%rlBatchSize] = byte(n) | 0x80
		at++
	}
	r.bytes[at%rlBatchSize], r.size = byte(n), at+1
	return r
}

// int writes a signed number as a zigzag varint.
func (r *rlRecord) int(n int) *rlRecord { return r.uint(rlZigzag(n)) }

// number writes the two-byte number by which a record refers to a value.
func (r *rlRecord) number(n uint16) *rlRecord { return r.byte(byte(n)).byte(byte(n >> 8)) }

// counted writes some bytes after their length.
func (r *rlRecord) counted(data string) *rlRecord {
	r.uint(uint64(len(data)))
	copy(r.bytes[r.size%rlBatchSize:], data)
	r.size += uintptr(len(data))
	return r
}

// string writes a text, cut to rlLongestText with an ellipsis.
func (r *rlRecord) string(text string) *rlRecord {
	if len(text) <= rlLongestText {
		return r.counted(text)
	}
	const ellipsis = "…"
	r.counted(text[:rlLongestText])
	copy(r.bytes[(r.size-uintptr(len(ellipsis)))%rlBatchSize:], ellipsis)
	return r
}

// end copies the record to the current batch, and publishes it.
func (r *rlRecord) end() {
	s := &rlStream
	if s.batch != 0 && s.used+r.size >= rlBatchSize {
		rlNextBatch()
	}
	if s.batch == 0 || r.size >= rlBatchSize {
		return
	}
	memmove(unsafe.Pointer(s.batch+s.used), unsafe.Pointer(&r.bytes), r.size)
	s.used, s.time = s.used+r.size, s.pending
	atomic.StoreRel64(rlControl(rlAtWritten), s.position+uint64(s.used))
}

// rlWriteThread writes a record that says which goroutine the next records are from, if that has changed.
func rlWriteThread() {
	if id := getg().goid; id != rlStream.thread {
		rlBegin(rlRecordThread, 0).uint(id).end()
		rlStream.thread = id
	}
}

// number returns the value's number, or 0 for no value, and sends the value unless the collector has it. That writes a record, so it must
// not be called while another record is being built.
func (v rlValue) number() uint16 {
	if len(v.bytes) == 0 {
		return 0
	}
	s, sent := &rlStream, &rlSentValues[v.fingerprint%uint64(len(rlSentValues))]
	known := sent.fingerprint == v.fingerprint && sent.serial > s.firstSerial && s.serial-sent.serial < rlValueLifetime
	if !known {
		s.serial++
		sent.fingerprint, sent.serial = v.fingerprint, s.serial
	}
	number := uint16(sent.serial%(rlValues-1) + 1)
	if !known {
		rlBegin(rlRecordValue, 0).number(number).counted(*(*string)(unsafe.Pointer(&v.bytes))).end()
	}
	return number
}

// An rlSpan is a call, an effect or a test, as records refer to it.
type rlSpan struct {
	slot, epoch uint32
	// references counts the frames, goroutines and hooks that may still refer to the span. At zero its slot is reused.
	references int
	scenario   *rlScenario
	// skipped marks a request that is left out, until its end. Goroutines that outlive it are recorded again.
	skipped bool
}

// rlProcessScenario is the scenario of all that runs outside tests and requests.
var rlProcessScenario rlScenario

// rlScenarioOf returns the call counts of the scenario that a span belongs to, or those of the process for nil.
func rlScenarioOf(s *rlSpan) *rlScenario {
	if s == nil || s.scenario == nil {
		return &rlProcessScenario
	}
	return s.scenario
}

// id returns the slot by which records refer to the span. It returns 0, the process's root, for a span that the collector does not know.
func (s *rlSpan) id() uint64 {
	if s == nil || s.epoch != rlStream.epoch {
		return 0
	}
	return uint64(s.slot)
}

// place gives a span a slot and one reference, and returns the slot.
func (s *rlSpan) place() uint64 {
	if n := len(rlStream.freeSlots); n > 0 {
		s.slot, rlStream.freeSlots = rlStream.freeSlots[n-1], rlStream.freeSlots[:n-1]
	} else {
		rlStream.highestSlot++
		s.slot = rlStream.highestSlot
	}
	s.epoch, s.references = rlStream.epoch, 1
	return uint64(s.slot)
}

// retain adds a reference to the span, which may be nil, and returns the span.
func (s *rlSpan) retain() *rlSpan {
	if s != nil {
		s.references++
	}
	return s
}

// release drops a reference to the span, and frees its slot after the last.
func (s *rlSpan) release() {
	if s == nil {
		return
	}
	s.references--
	if s.references == 0 && s.id() != 0 {
		rlStream.freeSlots, s.epoch = append(rlStream.freeSlots, s.slot), 0
	}
}

// rlNote sends a note of what the recording lacks, or of how the program was changed. It takes the lock itself.
func rlNote(kind, text, pkg string) {
	rlLock()
	if rlCanWrite() {
		rlBegin(rlRecordNote, 0).string(kind).string(text).string(pkg).end()
	}
	rlUnlock()
}
