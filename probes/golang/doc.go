// Package golang records Go programs by two routes. What the go command builds to test or run gets a probe inside
// (package weave), whose events package inside takes. Any other program is recorded from outside, through uprobes.
//
// On that route each function in scope gets a probe on its entry and on each of its returns. Some functions of
// the runtime and the standard library get hooks, which follow goroutines, panics, tests, SQL, HTTP
// and logs. Hooks need only the runtime's own tables, so they work in a stripped executable too.
//
// One goroutine reads the ring and owns the state of every process. Executables are read, and
// probes placed, on the goroutine that holds the process.
//
// # Following calls through uprobes
//
// A function's entry is the first instruction behind its stack check, which runs once even if the stack grows. It is usually a push,
// which the kernel emulates. Each RET is a return. A function whose code cannot be decoded with certainty is not probed. An entry and
// a return belong to one call if they have the same goroutine and the same distance from the top of its stack.
//
// Each event says which frame's deferred calls are running. Deeper frames end there, so a deferred call hangs under the function that
// deferred it.
//
// An argument's place is worked out from its type by the rules of the ABI, and checked against the argument size that the linker
// recorded, since the locations in DWARF are not reliable. The runtime's own type descriptors say what an interface holds.
//
// # Muting
//
// A link cannot lose one probe, so functions are dealt into eight links, and muting a function replaces its link. The new link goes on
// before the old comes off, and the duplicate events in between are dropped. While anything is muted, a test waits at its start until
// the probes that it should have are back. If that takes over half a second the test goes on, and its counts are marked as lower bounds.
package golang
