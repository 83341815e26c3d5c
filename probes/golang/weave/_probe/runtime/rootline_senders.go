package runtime

import (
	"internal/stringslite"
	"unsafe"
)

// rlReportedStacks has the hashes of stacks that have been reported. A collision or a race only repeats a report.
var rlReportedStacks [256]uintptr

// rlReportSender sends the innermost functions of a goroutine that is about to write to the network, without the hook that calls
// this. The collector decides from their names whether the write belongs to a recorded effect.
//
//go:linkname rlReportSender
func rlReportSender(depth int) {
	if rlShadowStackIfRecording() == nil {
		return
	}
	var room [64]uintptr
	stack := room[:callers(2, room[:min(depth, len(room))])]
	hash := memhash(noescape(unsafe.Pointer(&room)), 0, uintptr(len(stack))*unsafe.Sizeof(room[0]))
	reported := &rlReportedStacks[hash%uintptr(len(rlReportedStacks))]
	if *reported == hash {
		return
	}
	*reported = hash
	var text string
	frames := CallersFrames(append([]uintptr(nil), stack...))
	for more := len(stack) > 0; more; {
		var frame Frame
		frame, more = frames.Next()
		if stringslite.HasSuffix(frame.File, "_test.go") {
			text += rlTestMark
		}
		text += frame.Function + "\n"
	}
	rlNote(rlSenderNote, text, "")
}
