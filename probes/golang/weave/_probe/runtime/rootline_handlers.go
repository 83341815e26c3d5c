package runtime

import _ "unsafe"

// rlRecorderHook is set by net/http/httptest, if the program has that package.
var rlRecorderHook func(writer, request any) func()

// rlSetRecorderHook lets net/http/httptest register the function that begins a request to a ResponseRecorder.
//
//go:linkname rlSetRecorderHook
func rlSetRecorderHook(hook func(writer, request any) func()) { rlRecorderHook = hook }

// rlHandling begins the span of a request that a test hands straight to a handler with an httptest.ResponseRecorder, where no server
// would. It is called as any HTTP handler begins, and returns the function to defer.
//
//go:linkname rlHandling
func rlHandling(writer, request any) func() {
	if rlRecorderHook != nil && len(rlTests) > 0 {
		if served := rlRecorderHook(writer, request); served != nil {
			return served
		}
	}
	return rlNothing
}

// rlNothing is what a handler defers when rlHandling has begun no request.
func rlNothing() {}
