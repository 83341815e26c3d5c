package runtime

import (
	"internal/abi"
	"internal/runtime/atomic"
	"unsafe"
)

// An rlPanic is what the probe keeps of a panic.
type rlPanic struct {
	identity uint64
	// label is the type of an error, or "panic".
	label  string
	detail []byte
	stack  []uintptr
	cause  *rlPanic
	// origin is the call that was running. The shadow stack keeps a reference to it while this is its last panic.
	origin *rlSpan
	// file and line are those of the innermost recorded call.
	file string
	line int
	// encoded is made when it is first needed, since symbolizing a stack is slow.
	encoded rlValue
}

var rlPanicCount atomic.Uint64

// rlPanicked captures a panic's value, its stack and the call that raised it, as the panic begins and before any deferred call.
func rlPanicked(p *_panic) {
	shadow := rlShadowStackIfRecording()
	if shadow == nil {
		return
	}
	value := efaceOf(&p.arg)
	t := &rlPanic{identity: rlPanicCount.Add(1), label: "panic", stack: make([]uintptr, rlStackFrames)}
	if value._type != nil && rlDescriptor(uintptr(unsafe.Pointer(value._type))) != nil && rlTypeOf(value._type).isError {
		t.label = rlTypeOf(value._type).name
	}
	detail := shadow.startWalk(&rlEffectLimits).encode(rlTypeOf(abi.TypeFor[any]()), rlAddressOf(unsafe.Pointer(value)))
	t.detail = append(t.detail, detail.bytes...)
	shadow.busy = false
	if earlier := getg()._panic; earlier != nil && earlier.rootline != nil {
		// A panic that is recovered and raised again, as the testing package does, is still the same panic.
		t.cause = earlier.rootline
		if string(t.cause.detail) == string(t.detail) {
			p.rootline = t.cause
			return
		}
	}
	// The first two are this function and gopanic.
	t.stack = t.stack[:callers(2, t.stack)]
	if top := shadow.top(); top != nil {
		t.file, t.line = top.function.file, top.line()
		if top.withheld && top.counts.allowFailedCall() {
			top.sendWithheld()
		}
	}
	t.origin, _ = rlInnermostSentSpan(getg())
	p.rootline = t
	shadow.setLastPanic(t)
}

// setLastPanic replaces the goroutine's last panic, and moves its references to spans to the new panic's origins.
func (shadow *rlShadowStack) setLastPanic(t *rlPanic) {
	if shadow.lastPanic == t {
		return
	}
	rlLock()
	t.eachOrigin(func(s *rlSpan) { s.retain() })
	shadow.lastPanic.eachOrigin((*rlSpan).release)
	rlUnlock()
	shadow.lastPanic = t
}

// eachOrigin visits the origin of this panic, and of each panic that it interrupted, since those may yet go on.
func (t *rlPanic) eachOrigin(do func(*rlSpan)) {
	for levels := 0; t != nil && levels <= rlGoErrorCauses; t, levels = t.cause, levels+1 {
		do(t.origin)
	}
}

// value encodes the panic with its stack and its causes.
func (t *rlPanic) value(shadow *rlShadowStack) rlValue {
	if t.encoded.bytes != nil {
		return t.encoded
	}
	w := shadow.startWalk(&rlEffectLimits)
	levels := 0
	for level := t; level != nil && levels <= rlGoErrorCauses && len(w.out) < rlMaxValueBytes/2; level, levels = level.cause, levels+1 {
		w.named(rlTagThrown, level.label)
		w.out = append(w.out, level.detail...)
		for frames, more := CallersFrames(level.stack), len(level.stack) > 0; more; {
			var frame Frame
			frame, more = frames.Next()
			w.frame(0, frame.Function, frame.File, frame.Line)
		}
	}
	for range levels {
		w.close(0)
	}
	w.start, shadow.busy = 0, false
	t.encoded = w.finish()
	t.encoded.bytes = append([]byte(nil), t.encoded.bytes...)
	return t.encoded
}

// raise records that a panic has reached a call.
func (f *rlFrame) raise(t *rlPanic) {
	if t == nil || f.withheld && !f.counts.allowFailedCall() {
		return
	}
	f.sendWithheld()
	value := t.value(f.shadow)
	rlLock()
	if rlCanWrite() && f.span.id() != 0 {
		number := value.number()
		rlBegin(rlRecordRaise, 0).uint(f.span.id()).number(number).uint(t.identity).end()
	}
	rlUnlock()
}

// rlRecovered records that a panic reached the call that has recovered from it, as that call is about to return.
func rlRecovered(p *_panic) {
	if p.rootline == nil {
		return
	}
	if top := rlShadowStackIfRecording().top(); top != nil {
		top.raise(p.rootline)
	}
}

// rlDiedOfPanic records the panic that ends the process. The runtime has by then called the value's Error or String method, to print it.
func rlDiedOfPanic(p *_panic) {
	shadow, t := rlShadowStackIfRecording(), p.rootline
	if shadow == nil || t == nil {
		return
	}
	// For a value that was raised again, it has done so only on the first panic.
	for p.link != nil && p.link.rootline == t {
		p = p.link
	}
	if printed, isText := p.arg.(string); isText {
		w := shadow.startWalk(&rlEffectLimits)
		w.text(rlKindString, printed[:min(len(printed), rlLongestText)], 0)
		t.detail, t.encoded, shadow.busy = append([]byte(nil), w.out...), rlValue{}, false
	}
	value := t.value(shadow)
	rlFlushAllFolds()
	rlLock()
	if rlCanWrite() {
		rlSendCrash(getg(), t.origin, t.file, t.line, value.number())
	}
	rlUnlock()
}

// rlLockWhileDying takes the lock for a process that is dying, and reports whether it could.
func rlLockWhileDying() bool {
	if rlState.Load() != rlOn || rlStream.held.Load() == uintptr(unsafe.Pointer(getg().m)) {
		return false
	}
	// Whoever has the lock may be waiting for one of the runtime's, which this thread holds.
	for start := nanotime(); !rlTryLock(); usleep(100) {
		if nanotime()-start > 2*rlCollectorTimeout {
			return false
		}
	}
	return true
}

// rlDiedOfFault records a fatal error, with the recorded calls as its stack. It may run on the system stack, with no P and with the heap
// in any state.
func rlDiedOfFault(message string) {
	if !rlLockWhileDying() {
		return
	}
	if mp := getg().m; rlCanWrite() {
		var origin *rlSpan
		var top *rlFrame
		var file string
		var line int
		if mp.curg != nil {
			origin, _ = rlInnermostSentSpan(mp.curg)
			top = mp.curg.rootline.shadow.top()
			if top != nil {
				file, line = top.function.file, top.line()
			}
		}
		rlSendCrash(mp.curg, origin, file, line, rlEncodeFatalError(message, top).number())
	}
	rlUnlock()
}

// rlScratchRecord is where a dying process encodes values, since it cannot allocate.
var rlScratchRecord rlRecord

// rlEncodeFatalError encodes a fatal error without allocating, with the recorded calls from top outwards as its stack.
func rlEncodeFatalError(message string, top *rlFrame) rlValue {
	r := &rlScratchRecord
	r.size = 0
	r.byte(rlTagThrown).string("fatal error").byte(rlTagText).byte(rlKindString).string(message).int(0)
	for n := 0; top != nil && n < rlStackFrames; top, n = top.caller, n+1 {
		r.byte(rlTagFrame).uint(0).string(top.function.name).string(top.function.file).int(top.line())
	}
	r.byte(rlTagClose).int(0)
	return r.asValue()
}

// rlSendCrash fails the scenario that the process dies in. A timeout or a deadlock is raised outside any
// recorded code, and fails the tests that were running. The lock must be held.
func rlSendCrash(gp *g, origin *rlSpan, file string, line int, cause uint16) {
	blamed := false
	if file == "" && (gp == nil || rlScenarioOf(gp.rootline.context) == &rlProcessScenario) {
		for _, t := range rlTests {
			if !t.paused && t.subtests == 0 {
				running, _ := rlInnermostSentSpan(t.goroutine)
				rlBegin(rlRecordCrash, nanotime()).uint(t.span.id()).uint(running.id()).string("").uint(0).number(cause).uint(0).end()
				blamed = true
			}
		}
	}
	if !blamed {
		rlBegin(rlRecordCrash, nanotime()).uint(origin.id()).uint(origin.id()).string(file).uint(uint64(line)).number(cause).uint(1).end()
	}
	if file == "" {
		rlSendOpenCalls()
	}
	rlBegin(rlRecordExit, 0).int(2).end()
}

// rlExiting records an orderly exit.
func rlExiting(code int) {
	if rlState.Load() != rlOn {
		return
	}
	shadow := rlShadowStackIfRecording()
	if shadow == nil {
		return
	}
	rlFlushAllFolds()
	origin, line := shadow.parent()
	rlLock()
	if rlCanWrite() {
		rlBegin(rlRecordStop, nanotime()).int(code).uint(origin.id()).uint(uint64(line)).end()
	}
	rlUnlock()
}
