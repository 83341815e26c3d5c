package runtime

import (
	"internal/runtime/atomic"
	rlsyscall "internal/runtime/syscall/linux"
	"unsafe"
)

// The region is opened and handed over as probes/batch/c/stream.c does it.

const (
	rlSysMmap        = 9
	rlSysMunmap      = 11
	rlSysMadvise     = 28
	rlSysGetpid      = 39
	rlSysFlock       = 73
	rlSysGetrlimit   = 97
	rlSysGetppid     = 110
	rlSysFallocate   = 285
	rlSysMemfdCreate = 319

	// rlCollectorTimeout is how long the program waits for a collector that does nothing.
	rlCollectorTimeout = 2e9
)

// An rlMarkedSemaphore is the USDT semaphore behind a mark. The collector finds it by the mark, since a test's executable has no
// symbols.
type rlMarkedSemaphore struct {
	mark  [16]byte
	count uint32
}

// BPF probes these two functions. Their last two arguments are in the registers where C has its first two.

// rlAnnounceSite does nothing. BPF probes it to learn of a new process and of the descriptor of its region.
//
//go:noinline
func rlAnnounceSite(_, _, _, pid, file uintptr) {}

// rlBatchSite does nothing. BPF probes it to copy a full batch.
//
//go:noinline
func rlBatchSite(_, _, _, batch, position uintptr) {}

// rlRegion is the address of the memory that is shared with the collector.
var rlRegion uintptr

// rlSystemCall makes a raw system call and returns its result, or -1 for an error.
func rlSystemCall(number, a, b, c, d, e uintptr) int {
	result, _, _ := rlsyscall.Syscall6(number, a, b, c, d, e, 0)
	return int(result)
}

// rlControl returns a word of the region's control area.
func rlControl(offset uintptr) *uint64 { return (*uint64)(unsafe.Pointer(rlRegion + offset)) }

// rlRegionState returns the state that the collector has set in the region, such as rlStateUnopened or rlStateOff.
func rlRegionState() uint32 { return atomic.Load((*uint32)(unsafe.Pointer(rlControl(rlAtState)))) }

// rlHasBPFListener reports whether BPF probes the two sites, which the kernel shows by raising their semaphore.
func rlHasBPFListener() bool { return atomic.Load(&rlSemaphore.count) != 0 }

// rlOpen makes the region, and offers it through BPF or else the spool folder. It reports whether either worked.
func rlOpen(spool string) bool {
	if !(rlHasBPFListener() && rlAnnounce()) && !(spool != "" && rlSpool(spool)) {
		return false
	}
	rlStream.epoch = 1
	rlFillNext()
	return true
}

var rlFileLimit [2]uint64

// rlMap locks a file and maps it as the region. The mapping holds the lock for as long as the program runs, which is how the collector
// learns of its end.
func rlMap(file int) bool {
	const limitFileSize, lockExclusive, shared, dontFork = 1, 2, 1, 10
	// Going over this limit would kill the program.
	rlSystemCall(rlSysGetrlimit, limitFileSize, uintptr(unsafe.Pointer(&rlFileLimit)), 0, 0, 0)
	if rlFileLimit[0] < rlRegionSize || rlSystemCall(rlSysFlock, uintptr(file), lockExclusive, 0, 0, 0) < 0 ||
		rlSystemCall(rlSysFallocate, uintptr(file), 0, 0, rlRegionSize, 0) < 0 {
		return false
	}
	address := rlSystemCall(rlSysMmap, 0, rlRegionSize, _PROT_READ|_PROT_WRITE, shared, uintptr(file))
	if address < 0 {
		return false
	}
	rlRegion = uintptr(address)
	rlSystemCall(rlSysMadvise, rlRegion, rlRegionSize, dontFork, 0, 0)
	*(*uint32)(unsafe.Pointer(rlControl(rlAtPid))) = uint32(rlSystemCall(rlSysGetpid, 0, 0, 0, 0, 0))
	atomic.Store64(rlControl(0), rlRegionMagic)
	return true
}

// rlAnnounce offers a memfd through BPF, and waits for the collector to open it.
func rlAnnounce() bool {
	const closeOnExec = 1
	file := rlSystemCall(rlSysMemfdCreate, uintptr(unsafe.Pointer(unsafe.StringData("rootline\x00"))), closeOnExec, 0, 0, 0)
	if file < 0 {
		return false
	}
	defer closefd(int32(file))
	if !rlMap(file) {
		return false
	}
	rlAnnounceSite(0, 0, 0, uintptr(rlSystemCall(rlSysGetpid, 0, 0, 0, 0, 0)), uintptr(file))
	for start := nanotime(); rlRegionState() == rlStateUnopened; usleep(200) {
		if !rlHasBPFListener() || nanotime()-start > rlCollectorTimeout {
			rlSystemCall(rlSysMunmap, rlRegion, rlRegionSize, 0, 0, 0)
			return false
		}
	}
	return true
}

// rlSpool makes the region as a file in the spool folder.
func rlSpool(folder string) bool {
	const readWrite, exclusive = 0o2, 0o200
	pid := rlSystemCall(rlSysGetpid, 0, 0, 0, 0, 0)
	path := folder + "/" + rlFormatDecimal(uint64(nanotime()), 20) + "-" + rlFormatDecimal(uint64(pid), 1) + "\x00"
	file := open(unsafe.StringData(path), readWrite|_O_CREAT|exclusive|_O_CLOEXEC, 0o600)
	if file < 0 {
		return false
	}
	defer closefd(file)
	return rlMap(int(file))
}

// rlHasRoom reports whether the collector has taken the batch that is to be filled next.
func rlHasRoom() bool {
	return rlStream.position/rlBatchSize-atomic.Load64(rlControl(rlAtTaken)) < rlBatches
}

// rlFillNext points the stream at the start of the region's batch for the current position.
func rlFillNext() {
	rlStream.batch = rlRegion + rlControlSize + uintptr(rlStream.position%(rlBatches*rlBatchSize))
	rlStream.used = 0
}

// rlNextBatch hands the current batch to the collector. If no batch comes free in time, a gap begins.
func rlNextBatch() {
	s := &rlStream
	*(*byte)(unsafe.Pointer(s.batch + s.used)) = rlRecordEnd
	if rlHasBPFListener() {
		rlBatchSite(0, 0, 0, s.batch, uintptr(s.position))
	}
	s.position += rlBatchSize
	atomic.Store64(rlControl(rlAtWritten), s.position)
	for start := nanotime(); !rlHasRoom() && rlRegionState() != rlStateOff && nanotime()-start < rlCollectorTimeout; {
		usleep(1000)
	}
	s.batch = 0
	if rlRegionState() == rlStateOff {
		rlState.Store(rlOff)
	} else if rlHasRoom() {
		rlFillNext()
	} else {
		atomic.Store64(rlControl(rlAtStalled), 1)
	}
}

// rlResume ends a gap if there is room again. The collector then knows nothing of what came before.
func rlResume() bool {
	if rlRegionState() == rlStateOff {
		rlState.Store(rlOff)
	}
	if rlState.Load() == rlOff || !rlHasRoom() {
		return false
	}
	s := &rlStream
	rlFillNext()
	atomic.Store64(rlControl(rlAtStalled), 0)
	s.epoch, s.thread, s.firstSerial = s.epoch+1, 0, s.serial
	s.highestSlot, s.freeSlots = 0, s.freeSlots[:0]
	rlBegin(rlRecordGap, nanotime()).end()
	return true
}
