package main

import (
	"runtime"
	"runtime/debug"
)

const (
	// garbagePercent is how far the heap may outgrow what is in use. A recording's rows have no pointers, so a collection is quick.
	garbagePercent = 30
	// ballastSize counts as in use but is never touched, so it takes no memory. It keeps a small heap from being collected all the time.
	ballastSize = 64 << 20
)

// limitGarbage tunes the garbage collector for reading a recording, until restore is called.
func limitGarbage() (restore func()) {
	ballast, before := make([]byte, ballastSize), debug.SetGCPercent(garbagePercent)
	return func() {
		debug.SetGCPercent(before)
		runtime.KeepAlive(ballast)
	}
}
