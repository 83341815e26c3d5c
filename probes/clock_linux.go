package probes

import (
	"time"

	"golang.org/x/sys/unix"
)

// Now reads the monotonic clock, on which all probes time their events.
func Now() time.Duration {
	var now unix.Timespec
	// The call cannot fail for this clock.
	_ = unix.ClockGettime(unix.CLOCK_MONOTONIC, &now)
	return time.Duration(now.Nano())
}
