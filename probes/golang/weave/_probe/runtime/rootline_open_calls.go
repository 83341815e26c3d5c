package runtime

import (
	"internal/abi"
	"unsafe"
)

// The code in this file may run in a signal's handler or on the system's stack, while other goroutines go on. So it
// allocates nothing, stores no pointer, and checks whatever it reads of another goroutine before it follows that.

// rlDiedOfSignal sends every goroutine's open calls, when a signal that nothing handles or ignores is about to end the process.
func rlDiedOfSignal() {
	if rlLockWhileDying() {
		rlSendOpenCalls()
		rlUnlock()
	}
}

// rlSentOpenCalls keeps a second signal from sending the same calls again.
var rlSentOpenCalls bool

// rlSendOpenCalls sends the line that each open call is at, and the open calls that were withheld. The lock must be held.
func rlSendOpenCalls() {
	if rlSentOpenCalls {
		return
	}
	rlSentOpenCalls = true
	tooDeep := false
	forEachGRace(func(gp *g) {
		if shadow := gp.rootline.shadow; shadow != nil && rlCanWrite() {
			tooDeep = !shadow.sendOpenCalls(gp) || tooDeep
		}
	})
	if tooDeep {
		rlBegin(rlRecordNote, 0).string("limit").string("of the open calls over the budget, only each goroutine's innermost are recorded").
			string("").end()
	}
}

// sendOpenCalls sends one goroutine's innermost open calls, and reports whether it has left none out.
func (shadow *rlShadowStack) sendOpenCalls(gp *g) bool {
	depth := shadow.depth
	frames := shadow.frames
	if depth > len(frames) {
		return true
	}
	first := max(depth-rlStackFrames, 0)
	// slot is the previous frame's slot.
	var slot uint64
	for i, f := range frames[first:depth] {
		function, parent, line := f.function, f.sentAncestor.id(), 0
		if caller := f.caller; caller != nil && i > 0 {
			parent, line = slot, caller.function.lineNear(f.callRow)
		}
		slot = f.span.id()
		if f.withheld {
			slot = f.sendWhileDying(gp, function, parent, line)
		}
		rlBegin(rlRecordReached, 0).uint(slot).uint(uint64(function.lineNear(f.row))).end()
	}
	return first == 0 || !frames[first-1].withheld
}

// lineNear is lineAt for a row that may be out of range, since another goroutine may be reusing the frame.
func (f *rlFunction) lineNear(row int) int {
	if row >= len(f.edges) {
		return 0
	}
	return f.lineAt(row)
}

// sendWhileDying sends a copy of a withheld call, and returns its slot.
func (f *rlFrame) sendWhileDying(gp *g, function *rlFunction, parent uint64, line int) uint64 {
	function.send()
	rlBegin(rlRecordThread, 0).uint(gp.goid).end()
	rlStream.thread = gp.goid
	numbers := rlNumbers{count: int(function.args)}
	for i := range numbers.count {
		numbers.all[i] = rlSendSimpleArgument(gp.stack, f.variables+rlAddress(16*i))
	}
	var span rlSpan
	rlBegin(rlRecordCall, nanotime()).uint(span.place()).uint(parent).uint(uint64(line)).uint(uint64(function.number)).
		numbers(&numbers).end()
	remark := rlSendTextWhileDying(rlKindString, "read late", 0)
	rlBegin(rlRecordAttribute, 0).uint(span.id()).string("arguments").number(remark).end()
	return span.id()
}

// rlSendSimpleArgument sends an argument if it is an integer, a bool or a string, or else the name of its type. It returns the value's
// number.
func rlSendSimpleArgument(own stack, variable rlAddress) uint16 {
	at := uintptr(variable)
	if variable < 0 {
		at += own.hi
	}
	if !rlIsReadable(own, at, 16) {
		return 0
	}
	pointer, data := rlDescriptor(rlAddress(at).word()), rlAddress(at+8).word()
	if pointer == nil || pointer.Kind() != abi.Pointer {
		return 0
	}
	t := (*ptrtype)(unsafe.Pointer(pointer)).Elem
	switch kind := t.Kind(); {
	case kind > abi.Uintptr && kind != abi.String || !rlIsReadable(own, data, t.Size_):
	case kind == abi.String:
		text, length := rlAddress(data).word(), rlAddress(data+8).word()
		if n := min(length, uintptr(rlArgumentLimits.text)); n == 0 {
			return rlSendTextWhileDying(rlKindString, "", 0)
		} else if length < 1<<48 && rlIsReadable(own, text, n) {
			return rlSendTextWhileDying(rlKindString, unsafe.String((*byte)(unsafe.Pointer(text)), n), int(length-n))
		}
	case kind == abi.Bool && rlAddress(data).bits(1) != 0:
		return rlSendTextWhileDying(rlKindBool, "true", 0)
	case kind == abi.Bool:
		return rlSendTextWhileDying(rlKindBool, "false", 0)
	default:
		n := int(rlAddress(data).bits(t.Size_))
		if unused := 64 - 8*t.Size_; kind <= abi.Int64 {
			n = n << unused >> unused
		} else if n < 0 {
			break
		}
		rlScratchRecord.size = 0
		return rlScratchRecord.byte(rlTagInteger).int(n).asValue().number()
	}
	return rlSendTextWhileDying(rlKindOpaque, toRType(t).string(), 0)
}

// rlIsReadable reports whether some bytes are in a stack, in the heap or among the literals, none of which is ever unmapped.
func rlIsReadable(own stack, at, size uintptr) bool {
	within := func(low, high uintptr) bool { return low <= at && at < high && size <= high-at }
	if span := spanOfHeap(at); span != nil {
		return within(span.base(), span.limit)
	}
	return within(own.lo, own.hi) || within(firstmoduledata.types, firstmoduledata.etypes)
}

// rlSendTextWhileDying sends a text as a value without allocating, and returns the value's number.
func rlSendTextWhileDying(kind byte, text string, more int) uint16 {
	rlScratchRecord.size = 0
	return rlScratchRecord.byte(rlTagText).byte(kind).string(text).int(more).asValue().number()
}

// asValue returns the buffer's bytes as an encoded value, which is valid until the buffer is next written.
func (r *rlRecord) asValue() rlValue {
	bytes := r.bytes[:r.size%rlBatchSize]
	return rlValue{bytes, uint64(memhash(unsafe.Pointer(&r.bytes), 0, uintptr(len(bytes)))) | 1<<63}
}
