// Package sandbox runs a command that may do anything by accident. It is no defence against a command that means harm.
//
// The command gets namespaces of its own, which needs no privileges where the kernel lets users make them. The sandbox's init
// process is Rootline's own program. It sets up the mounts, holds the other processes to a limit on memory, and ends with Rootline
// at the latest.
package sandbox

// Isolation is how much a command is kept from.
type Isolation string

// The degrees of isolation.
const (
	// Full throws away what the command writes, and leaves it no network but its own loopback, and no other process to signal.
	Full Isolation = "full"
	// Files leaves it this machine's network and sockets.
	Files Isolation = "files"
	// None leaves it everything. Only the limits hold.
	None Isolation = "none"
)

// Plan says how a sandbox confines its command: the isolation, the folders that seem writable, and the limit on memory.
type Plan struct {
	Isolation Isolation
	// Kept has the folders that seem writable, beside the temporary ones. All else is read-only.
	Kept []string
	// Memory bounds the bytes that the command's processes hold, and separately the bytes that they write.
	Memory int64
}

// Result is how a command ended.
type Result struct {
	// Code is as a shell has it.
	Code int
	// Peak is the most memory that it was seen to hold.
	Peak int64
	// Stopped says that it was ended, at a limit or on request.
	Stopped bool
	// Output is the end of what it printed.
	Output string
}
