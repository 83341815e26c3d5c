package httptest

import (
	"net/http"
	_ "unsafe"
)

type rlExchange = http.RootlineExchange

func init() { rlSetRecorderHook(rlServeRecorder) }

// rlServeRecorder begins a request that a test hands straight to a handler. It returns what ends the request, or nil.
func rlServeRecorder(writer, request any) func() {
	rw, _ := writer.(*ResponseRecorder)
	req, _ := request.(*http.Request)
	if rw == nil || req == nil || rlLocal(rlLocalServing) != nil || rw.rootline != nil || rw.wroteHeader {
		return nil
	}
	rw.rootline = http.RootlineServe(req, &rw.HeaderMap)
	return rw.rlServed
}

// rlServed ends the span of the request that the recorder was given to.
func (rw *ResponseRecorder) rlServed() {
	rw.rootline.Served()
	rw.rootline = nil
}

//go:linkname rlSetRecorderHook runtime.rlSetRecorderHook
func rlSetRecorderHook(hook func(writer, request any) func())
