package runtime

import _ "unsafe"

// rlRecorderHook is set by net/http/httptest, if the program has that package.
var rlRecorderHook func(writer, request any) func()

//go:linkname rlSetRecorderHook
func rlSetRecorderHook(hook func(writer, request any) func()) { rlRecorderHook = hook }

// rlHandling is called as an HTTP handler is called, and returns what is to be deferred. A test that calls a handler with an
// httptest.ResponseRecorder has no server, so the outermost handler begins the request.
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

func rlNothing() {}
