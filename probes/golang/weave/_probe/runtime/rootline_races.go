package runtime

import (
	"internal/abi"
	"internal/goarch"
	"internal/runtime/atomic"
	"internal/stringslite"
	"unsafe"
)

// The race detector prints its reports from C. All that Go sees of a report is a request to symbolize each of its frames: those of the
// access, those of the previous access, and then those that started the goroutines. Each stack comes outermost frame first.

// An rlAccess is one of the two memory accesses of a data race.
type rlAccess struct {
	// kind is an index of rlAccessKinds. It is zero until the stack is complete.
	kind int
	// stack has return addresses, the innermost first.
	stack [rlStackFrames]uintptr
	depth int
}

var rlAccessKinds = [...]string{"", "read", "write", "access"}

// rlRace holds the first race that has not been sent. The detector's lock guards it until complete is set.
var rlRace struct {
	complete atomic.Bool
	accesses [2]rlAccess
	// goroutine is the ID of the goroutine whose report is being symbolized.
	goroutine uint64
	// inlinedInto is the address that the detector will ask for next, if the last frame was inlined.
	inlinedInto uintptr
}

// rlRaceFrame notes a frame that the race detector has had symbolized. next differs from pc if the frame was inlined. It runs on the
// system stack, and must not allocate or write a pointer.
func rlRaceFrame(pc, next uintptr) {
	r, running := &rlRace, getg().m.curg
	if running == nil || r.complete.Load() {
		return
	}
	if r.goroutine != running.goid {
		r.goroutine, r.accesses = running.goid, [2]rlAccess{}
	}
	isPhysical := pc != r.inlinedInto
	r.inlinedInto = 0
	if next != pc {
		r.inlinedInto = next
	}
	if !isPhysical {
		return
	}
	access := &r.accesses[0]
	if access.kind != 0 {
		access = &r.accesses[1]
	}
	access.depth = min(access.depth+1, len(access.stack))
	for i := access.depth - 1; i > 0; i-- {
		access.stack[i] = access.stack[i-1]
	}
	access.stack[0], access.kind = pc+1, rlAccessKindAt(pc)
	r.complete.Store(r.accesses[1].kind != 0)
}

// rlAccessKindAt returns an index of rlAccessKinds for the innermost frame of an access, and 0 for any other frame.
func rlAccessKindAt(pc uintptr) int {
	const read, write, unknown = 1, 2, 3
	f := findfunc(pc)
	// A goroutine's outermost frame is at the start of goexit.
	if !f.valid() || f.funcID == abi.FuncID_goexit {
		return 0
	}
	// For a map, a channel or a copy, the detector is given the start of the runtime's function. Atomics are in the detector's assembly.
	if file, _ := funcline1(f, pc, false); pc == f.entry() || stringslite.HasSuffix(file, "/race_amd64.s") {
		return unknown
	}
	// Otherwise pc is the last byte of a call to the detector.
	const callOpcode, callSize = 0xe8, 5
	if goarch.IsAmd64 == 0 || pc+1-f.entry() < callSize || *(*byte)(unsafe.Pointer(pc + 1 - callSize)) != callOpcode {
		return 0
	}
	switch funcname(findfunc(pc + 1 + uintptr(*(*int32)(unsafe.Pointer(pc - 3))))) {
	case "runtime.raceread", "runtime.racereadrange":
		return read
	case "runtime.racewrite", "runtime.racewriterange":
		return write
	}
	return 0
}

// rlSendRace fails a test, or for nil the process, with the race that the detector has reported. It returns false if there is none.
// The race is an error whose stack is that of the access, and whose cause is the previous access.
//
//go:linkname rlSendRace
func rlSendRace(test unsafe.Pointer) bool {
	if !rlRace.complete.Load() {
		return false
	}
	shadow := rlShadowStackIfRecording()
	if shadow == nil {
		return false
	}
	var kinds [2]int
	var stacks [2][]uintptr
	for i := range stacks {
		access := &rlRace.accesses[i]
		kinds[i], stacks[i] = access.kind, make([]uintptr, access.depth)
		// The race detector would see the built-in copy.
		for j := range stacks[i] {
			stacks[i][j] = access.stack[j]
		}
	}
	rlRace.goroutine = 0
	rlRace.complete.Store(false)

	w := shadow.startWalk(&rlEffectLimits)
	for i, stack := range stacks {
		w.named(rlTagThrown, "data race")
		w.text(rlKindString, rlAccessKinds[kinds[i]], 0)
		for frames, more := CallersFrames(stack), len(stack) > 0; more; {
			var frame Frame
			frame, more = frames.Next()
			w.frame(0, frame.Function, frame.File, frame.Line)
		}
	}
	for range stacks {
		w.close(0)
	}
	w.start, shadow.busy = 0, false
	value, span := w.finish(), (*rlSpan)(test)
	rlLock()
	if rlCanWrite() {
		number := value.number()
		rlBegin(rlRecordCrash, nanotime()).uint(span.id()).uint(span.id()).string("").uint(0).number(number).uint(1).end()
	}
	rlUnlock()
	return true
}
