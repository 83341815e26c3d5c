//go:build !linux || !amd64

package interrupt

import "syscall"

// Die does nothing on this platform, and leaves it to the caller to exit.
func Die(syscall.Signal) {}
