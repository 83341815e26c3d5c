package probe

import "unsafe"

// Each package that has hooks gets a copy of this file. runtime/rootline_hooks.go has the functions.
//
// The weaver keeps the race detector out of the hooks, whose state the program knows nothing of.

type (
	rlNamedValue = struct {
		Name  string
		Value any
	}
	rlValueWithRule = struct {
		Rule  string
		Value any
	}
	rlBodyStart = struct {
		Start []byte
		More  int
	}
)

// The slots of goroutine-local storage, for rlLocal and rlSetLocal.
const (
	rlLocalTest = iota
	rlLocalMessage
	rlLocalStatement
	rlLocalRequest
	rlLocalLogging
	rlLocalServing
	rlLocalEncoded
)

// rlSend sends a record of a kind to the collector, and returns the span that it begins, if any. runtime.rlSend describes the parts.
func rlSend(kind int, parts ...any) unsafe.Pointer { return rlSendParts(kind, false, parts) }

// rlSendSQL is rlSend with the limits on values that apply to SQL.
func rlSendSQL(kind int, parts ...any) unsafe.Pointer { return rlSendParts(kind, true, parts) }

// rlFinishSQL ends a statement's span, and releases it.
func rlFinishSQL(span unsafe.Pointer, transaction int, result any, err error) {
	var attributes any
	if transaction != 0 {
		attributes = []rlNamedValue{{"transaction", transaction}}
	}
	rlSendSQL(rlRecordFinish, span, result, rlError(err), attributes)
	rlHold(span, false)
}

// rlError returns a pointer to an error, so that the value is still shown as an error after it is put in an empty interface.
func rlError(err error) any {
	if err == nil {
		return nil
	}
	return &err
}

//go:linkname rlSendParts runtime.rlSend
//go:noescape
func rlSendParts(kind int, sql bool, parts []any) unsafe.Pointer

//go:linkname rlIsOn runtime.rlIsOn
func rlIsOn() bool

//go:linkname rlWantsEffects runtime.rlWantsEffects
func rlWantsEffects() bool

//go:linkname rlSkipsRequests runtime.rlSkipsRequests
func rlSkipsRequests() bool

//go:linkname rlHold runtime.rlHold
func rlHold(span unsafe.Pointer, holds bool)

//go:linkname rlPushContext runtime.rlPushContext
func rlPushContext(span unsafe.Pointer) (outer unsafe.Pointer, contextDepth int)

//go:linkname rlPopContext runtime.rlPopContext
func rlPopContext(outer unsafe.Pointer, contextDepth int)

//go:linkname rlFinishUnwound runtime.rlFinishUnwound
func rlFinishUnwound(span unsafe.Pointer, status int) bool

//go:linkname rlMute runtime.rlMute
func rlMute(by int)

//go:linkname rlLocal runtime.rlLocal
func rlLocal(i int) any

//go:linkname rlSetLocal runtime.rlSetLocal
func rlSetLocal(i int, value any)

//go:linkname rlProgram runtime.rlProgram
func rlProgram() string

//go:linkname rlSetting runtime.rlSetting
func rlSetting(name string) string

//go:linkname rlTestBegan runtime.rlTestBegan
func rlTestBegan(span, parent unsafe.Pointer) unsafe.Pointer

//go:linkname rlTestPaused runtime.rlTestPaused
func rlTestPaused(test unsafe.Pointer, paused bool)

//go:linkname rlTestEnded runtime.rlTestEnded
func rlTestEnded(test unsafe.Pointer)

//go:linkname rlSendRace runtime.rlSendRace
func rlSendRace(test unsafe.Pointer) bool

//go:linkname rlReportSender runtime.rlReportSender
func rlReportSender(depth int)

//go:linkname rlHandling runtime.rlHandling
func rlHandling(writer, request any) func()

//go:linkname rlNextTransaction runtime.rlNextTransaction
func rlNextTransaction() int
