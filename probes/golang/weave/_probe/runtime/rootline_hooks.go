package runtime

import (
	"internal/abi"
	"internal/runtime/atomic"
	"unsafe"
)

// The hooks in other packages call these functions, through the declarations in hooks.go. Each does nothing while the probe is off.

// rlIsOn reports whether this goroutine may record now. The first call connects to the collector.
//
//go:linkname rlIsOn
func rlIsOn() bool { return rlShadowStackIfRecording() != nil }

// rlWantsEffects reports whether effects are recorded now. They are not while calls are muted, or in a request that is left out.
//
//go:linkname rlWantsEffects
func rlWantsEffects() bool {
	shadow := rlShadowStackIfRecording()
	return shadow != nil && shadow.muted == 0 && !rlInSkippedRequest()
}

// rlSend sends a record of any kind, by its layout. Among the parts, a span is an unsafe.Pointer or rlHere, the running call, and rlLine
// is that call's line. If the first part is rlNew, the record begins a span, which is returned with one reference.
//
//go:linkname rlSend
func rlSend(kind int, sql bool, parts []any) unsafe.Pointer {
	shadow := rlShadowStackIfRecording()
	if shadow == nil {
		return nil
	}
	codes, now := rlCodes[kind], nanotime()
	var parent, begun *rlSpan
	var line int
	for _, part := range parts {
		if mark, isMark := part.(rune); isMark && mark == rlHere {
			parent, line = shadow.parent()
		}
	}
	w := shadow.startWalk(&rlEffectLimits)
	if kind == rlRecordLog {
		w.limits = &rlLogLimits
	} else if sql {
		w.limits = &rlSQLLimits
	}
	values, anything := shadow.scratchValues(len(parts)), rlTypeOf(abi.TypeFor[any]())
	for i := range parts {
		values[i] = rlValue{}
		if code := codes[i]; code != 'p' && code != 'u' && code != 's' && parts[i] != nil {
			values[i] = w.encode(anything, rlAddressOf(unsafe.Pointer(&parts[i])))
		}
	}
	shadow.busy = false
	if mark, _ := parts[0].(rune); mark == rlNew {
		begun = (&rlSpan{scenario: rlScenarioOf(parent), references: 1, skipped: kind == rlRecordSkip})
		if kind != rlRecordEffect {
			begun.scenario = new(rlScenario)
		}
	}

	rlLock()
	if rlCanWrite() {
		rlWriteThread()
		var numbers rlNumbers
		numbers.set(values)
		r := rlBegin(kind, now)
		for i, part := range parts {
			text, _ := part.(string)
			number, _ := part.(int)
			span, _ := part.(unsafe.Pointer)
			switch mark, _ := part.(rune); {
			case codes[i] == 's':
				r.string(text)
			case codes[i] != 'p' && codes[i] != 'u':
				r.number(numbers.all[i])
			case mark == rlNew:
				r.uint(begun.place())
			case mark == rlHere:
				r.uint(parent.id())
			case mark == rlLine:
				r.uint(uint64(line))
			default:
				r.uint(uint64(number) + (*rlSpan)(span).id())
			}
		}
		r.end()
	}
	rlUnlock()
	rlAddOverhead(now)
	return unsafe.Pointer(begun)
}

// rlHold adds a reference to a span, or releases a reference.
//
//go:linkname rlHold
func rlHold(span unsafe.Pointer, holds bool) {
	if span == nil {
		return
	}
	rlLock()
	if holds {
		(*rlSpan)(span).retain()
	} else {
		(*rlSpan)(span).release()
	}
	rlUnlock()
}

// rlPushContext makes a span the parent of what the goroutine begins from here on. It returns the arguments for rlPopContext.
//
//go:linkname rlPushContext
func rlPushContext(span unsafe.Pointer) (outer unsafe.Pointer, contextDepth int) {
	own := &getg().rootline
	if own.shadow == nil {
		return nil, 0
	}
	own.shadow.folds.flush()
	rlHold(span, true)
	outer, contextDepth = unsafe.Pointer(own.context), own.shadow.contextDepth
	own.context, own.shadow.contextDepth = (*rlSpan)(span), own.shadow.depth
	return outer, contextDepth
}

// rlPopContext undoes rlPushContext.
//
//go:linkname rlPopContext
func rlPopContext(outer unsafe.Pointer, contextDepth int) {
	if own := &getg().rootline; own.shadow != nil {
		own.shadow.folds.flush()
		if own.context != nil {
			own.context.skipped = false
		}
		rlHold(unsafe.Pointer(own.context), false)
		own.context, own.shadow.contextDepth = (*rlSpan)(outer), contextDepth
	}
}

// rlFinishUnwound ends an effect if a panic or Goexit is passing through it, and reports whether one is.
//
//go:linkname rlFinishUnwound
func rlFinishUnwound(span unsafe.Pointer, status int) bool {
	p, shadow := getg()._panic, rlShadowStackIfRecording()
	if p == nil || shadow == nil {
		return false
	}
	var thrown, result rlValue
	if p.rootline != nil {
		thrown = p.rootline.value(shadow)
	}
	if w := shadow.startWalk(&rlEffectLimits); status != 0 {
		w.start = 0
		w.integer(status)
		result = w.finish()
	}
	shadow.busy = false
	rlLock()
	if rlCanWrite() {
		first, second := result.number(), thrown.number()
		rlBegin(rlRecordFinish, nanotime()).uint((*rlSpan)(span).id()).number(first).number(second).number(0).end()
	}
	rlUnlock()
	return true
}

// rlMute adds to the goroutine's count of reasons to leave calls out.
//
//go:linkname rlMute
func rlMute(delta int) {
	if shadow := rlShadowStackIfRecording(); shadow != nil {
		shadow.muted += delta
	}
}

// rlLocal reads a slot of goroutine-local storage.
//
//go:linkname rlLocal
func rlLocal(i int) any {
	if shadow := getg().rootline.shadow; shadow != nil {
		return shadow.locals[i]
	}
	return nil
}

// rlSetLocal writes a slot of goroutine-local storage.
//
//go:linkname rlSetLocal
func rlSetLocal(i int, value any) {
	if shadow := getg().rootline.shadow; shadow != nil {
		shadow.locals[i] = value
	}
}

// rlProgram returns the path of the main package.
//
//go:linkname rlProgram
func rlProgram() string { return rlSettings.program }

// An rlTest is a test that is running. A crash outside any test is blamed on the tests that wait for nothing.
type rlTest struct {
	span      *rlSpan
	goroutine *g
	parent    *rlTest
	// paused says that the test waits in t.Parallel for its turn.
	paused   bool
	subtests int
	index    int
}

// The stream's lock guards rlTests.
var rlTests []*rlTest

// rlTestBegan adds a test to the list of running tests, and returns its rlTest. parent is the rlTest of the test around it, or nil.
//
//go:linkname rlTestBegan
func rlTestBegan(span, parent unsafe.Pointer) unsafe.Pointer {
	t := &rlTest{span: (*rlSpan)(span), goroutine: getg(), parent: (*rlTest)(parent)}
	rlLock()
	t.index, rlTests = len(rlTests), append(rlTests, t)
	if t.parent != nil {
		t.parent.subtests++
	}
	rlUnlock()
	return unsafe.Pointer(t)
}

// rlTestPaused notes whether a running test waits in t.Parallel.
//
//go:linkname rlTestPaused
func rlTestPaused(test unsafe.Pointer, paused bool) { (*rlTest)(test).paused = paused }

// rlTestEnded removes a test from the list of running tests, sends the goroutine's counts of unsent calls, and releases the test's span.
//
//go:linkname rlTestEnded
func rlTestEnded(test unsafe.Pointer) {
	t := (*rlTest)(test)
	if shadow := getg().rootline.shadow; shadow != nil {
		shadow.folds.flush()
	}
	rlLock()
	last := rlTests[len(rlTests)-1]
	rlTests[t.index], last.index, rlTests = last, t.index, rlTests[:len(rlTests)-1]
	if t.parent != nil {
		t.parent.subtests--
	}
	t.span.release()
	rlUnlock()
}

var rlTransactions atomic.Int64

// rlNextTransaction returns a new number for an SQL transaction, from 1.
//
//go:linkname rlNextTransaction
func rlNextTransaction() int { return int(rlTransactions.Add(1)) }
