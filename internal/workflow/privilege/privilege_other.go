//go:build !linux || !amd64

package privilege

import "os/exec"

// Limit does nothing, since Rootline uses no privileges on this platform.
func Limit(Need) error { return nil }

// Lend does nothing, since there are no capabilities on this platform.
func Lend(*exec.Cmd) {}
