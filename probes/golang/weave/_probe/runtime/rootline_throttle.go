package runtime

import (
	"internal/runtime/atomic"
	"unsafe"
)

// These functions do what the collector asks, to hold a ceiling on the overhead. The probe must be on.

// isMuted reports whether the collector has set the function's bit in the region, to have its calls left out.
func (f *rlFunction) isMuted() bool {
	return f.number < rlMutable && *(*uint8)(unsafe.Pointer(rlRegion + rlAtMuted + uintptr(f.number)/8))>>(uint(f.number)%8)&1 != 0
}

// rlSkipsRequests reports whether a request that arrives now is to be left out.
//
//go:linkname rlSkipsRequests
func rlSkipsRequests() bool { return atomic.Load64(rlControl(rlAtSkipping)) != 0 }

// rlInSkippedRequest reports whether the goroutine works for a request that is left out.
func rlInSkippedRequest() bool {
	context := getg().rootline.context
	return context != nil && context.skipped
}

// rlAddOverhead adds the time since a hook began to the total that the collector reads.
func rlAddOverhead(since int64) {
	atomic.Xadd64(rlControl(rlAtSpent), min(nanotime()-since, rlLongestSpent))
}
