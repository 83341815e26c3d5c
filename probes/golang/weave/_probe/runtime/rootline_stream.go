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
	// batch is the address of the one that is being filled, or 0 during a gap.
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

// A value that is older than this is sent again, before the numbers come round.
const rlFreshValues = rlValues * 3 / 4

var rlSent [1 << 15]struct{ print, serial uint64 }

func rlTryLock() bool {
	mp := acquirem()
	if rlStream.held.Load() == 0 && rlStream.held.CompareAndSwap(0, uintptr(unsafe.Pointer(mp))) {
		return true
	}
	releasem(mp)
	return false
}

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

// rlFlows reports whether records can be written. The lock must be held, as for all that follows.
func rlFlows() bool { return rlStream.batch != 0 || rlResume() }

// An rlRecord is put together apart, so that a batch never holds half of one.
type rlRecord struct {
	size  uintptr
	bytes [rlBatchSize]byte
}

var rlDraft rlRecord

// rlBegin begins a record. A goroutine may have read the clock before one that got the lock sooner.
func rlBegin(kind int, now int64) *rlRecord {
	rlStream.pending, rlDraft.size = max(now, rlStream.time), 0
	return rlDraft.byte(byte(kind)).uint(uint64(rlStream.pending - rlStream.time))
}

func (r *rlRecord) byte(b byte) *rlRecord {
	r.bytes[r.size%rlBatchSize], r.size = b, r.size+1
	return r
}

func (r *rlRecord) uint(n uint64) *rlRecord {
	at := r.size
	for ; n >= 0x80; n >>= 7 {
		r.bytes[at%rlBatchSize] = byte(n) | 0x80
		at++
	}
	r.bytes[at%rlBatchSize], r.size = byte(n), at+1
	return r
}

func (r *rlRecord) int(n int) *rlRecord { return r.uint(rlZigzag(n)) }

func (r *rlRecord) number(n uint16) *rlRecord { return r.byte(byte(n)).byte(byte(n >> 8)) }

func (r *rlRecord) counted(data string) *rlRecord {
	r.uint(uint64(len(data)))
	copy(r.bytes[r.size%rlBatchSize:], data)
	r.size += uintptr(len(data))
	return r
}

func (r *rlRecord) string(text string) *rlRecord {
	if len(text) <= rlLongestText {
		return r.counted(text)
	}
	const ellipsis = "…"
	r.counted(text[:rlLongestText])
	copy(r.bytes[(r.size-uintptr(len(ellipsis)))%rlBatchSize:], ellipsis)
	return r
}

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

// rlSayThread says which goroutine the next records are from.
func rlSayThread() {
	if id := getg().goid; id != rlStream.thread {
		rlBegin(rlRecordThread, 0).uint(id).end()
		rlStream.thread = id
	}
}

// An rlValue is an encoded value, with a print by which it is known again. The zero one is none.
type rlValue struct {
	bytes []byte
	print uint64
}

// number sends the value unless the collector has it. That is a record, so it must come before another is begun.
func (v rlValue) number() uint16 {
	if len(v.bytes) == 0 {
		return 0
	}
	s, sent := &rlStream, &rlSent[v.print%uint64(len(rlSent))]
	known := sent.print == v.print && sent.serial > s.firstSerial && s.serial-sent.serial < rlFreshValues
	if !known {
		s.serial++
		sent.print, sent.serial = v.print, s.serial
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
	// holders counts those who may still refer to it.
	holders  int
	scenario *rlScenario
	// skipped marks a request that is left out, until its end. Goroutines that outlive it are recorded again.
	skipped bool
}

// id returns 0, the process's root, for a span that the collector does not know.
func (s *rlSpan) id() uint64 {
	if s == nil || s.epoch != rlStream.epoch {
		return 0
	}
	return uint64(s.slot)
}

// place gives a span a slot, and one holder.
func (s *rlSpan) place() uint64 {
	if n := len(rlStream.freeSlots); n > 0 {
		s.slot, rlStream.freeSlots = rlStream.freeSlots[n-1], rlStream.freeSlots[:n-1]
	} else {
		rlStream.highestSlot++
		s.slot = rlStream.highestSlot
	}
	s.epoch, s.holders = rlStream.epoch, 1
	return uint64(s.slot)
}

func (s *rlSpan) hold() *rlSpan {
	if s != nil {
		s.holders++
	}
	return s
}

func (s *rlSpan) release() {
	if s == nil {
		return
	}
	if s.holders--; s.holders == 0 && s.id() != 0 {
		rlStream.freeSlots, s.epoch = append(rlStream.freeSlots, s.slot), 0
	}
}

// rlNote says what the recording lacks, or how the program was changed.
func rlNote(kind, text, pkg string) {
	rlLock()
	if rlFlows() {
		rlBegin(rlRecordNote, 0).string(kind).string(text).string(pkg).end()
	}
	rlUnlock()
}
