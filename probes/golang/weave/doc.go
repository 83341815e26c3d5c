// Package weave puts the probe into a Go program as it is built. It stands between the go command and its
// tools, as -toolexec has it, and gives the compiler altered copies of source files.
//
// Every change is text added within a line, so each line keeps its number. _probe holds the files that are added
// to packages: the probe itself to runtime, and hooks to some others. What a package gets depends only on what the
// go command keys its build cache by, and on this package's own source, which goes into the compiler's version.
// An overlay would not do, since it cannot reach the module cache or the standard library's private fields.
//
// # The probe
//
// The probe is a part of package runtime. So no import changes, a goroutine's state is a field of its g, and the race detector sees
// none of it. A woven function calls the probe first, and its first deferred call sees the results and any panic. The probe gets
// copies of the arguments, and keeps their address as a distance from the top of the stack, so nothing escapes to the heap.
//
// A value may be read while another goroutine writes it. Maps are therefore walked without the runtime's code, a fault is recovered
// from, and an interface's type is checked before it is used.
//
// BPF finds the probe's two sites by their names, and its semaphore by a mark before it. They are probed by PID while the process is
// held at its start.
//
// # Hooks
//
// The table in hooks.go names a function of a library, or a line of it, and the code that goes there. A package in which a hook does
// not fit is built as it is.
//
// # Options and the build cache
//
// --force and --exclude need no rebuild. Each condition and simple statement asks the probe when it is first reached, and a forced
// site asks every time. --zoom passes the function's name as a compiler flag, which is in the cache's key, and only to the packages
// that declare the name.
package weave
