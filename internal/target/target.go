// Package target starts the command that is recorded, finds processes and containers, and reaches into their files.
//
// To catch a program's first call, the command starts through a launcher, which is Rootline's own binary. The launcher takes a
// private copy of the mounts, marks each with fanotify's FAN_OPEN_EXEC_PERM, and becomes the command. Every exec below it then waits
// at this [Gate] while Rootline reads the executable and attaches by PID. No other process uses those mounts, so no other is ever
// held. If Rootline dies, the kernel closes the fanotify group and lets everything go.
//
// The libraries of the Python and JVM probes have a gate too, on the file itself: the first process to open one waits while BPF is
// loaded and the library's sites are probed. Under sudo the launcher is lent CAP_SYS_ADMIN, and drops it before it becomes the command.
//
// The alternatives are worse. After Rootline's death a seccomp filter would make every later exec fail, and a stop signal would
// leave the process stopped. ptrace would shut out debuggers, and go test -exec would not reach a prebuilt program.
package target

import (
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
)

// OwnFailure is the exit code for a failure of Rootline rather than of the command.
const OwnFailure = 125

// Exit is how a command ended.
type Exit struct {
	// Code is as a shell has it.
	Code int
	// Signal is the one that killed the command or interrupted the work that followed it, or zero.
	Signal syscall.Signal
	// late is set if this process is told to end once the command has.
	late *atomic.Int32
}

// Interruption returns the signal that has asked this process to end since the command did, or zero.
func (e Exit) Interruption() syscall.Signal {
	if e.late == nil {
		return 0
	}
	return syscall.Signal(e.late.Load())
}

// Command is a command that has yet to start.
type Command struct {
	// Path is the program that Args[0] names.
	Path      string
	Args, Env []string
	// Dir is its working folder, or "" for this process's.
	Dir string
	// Shared has the folders through which its probes reach Rootline, which no isolation may replace.
	Shared []string
	// Container is where it will run, or nil. Its paths are then the container's.
	Container *Container
}

// Changed returns those of the command's variables that an earlier environment lacks.
func (c *Command) Changed(earlier []string) []string {
	return slices.DeleteFunc(slices.Clone(c.Env), func(variable string) bool { return slices.Contains(earlier, variable) })
}

// Getenv returns one of the command's variables, or "".
func (c *Command) Getenv(name string) string {
	for _, variable := range c.Env {
		if value, found := strings.CutPrefix(variable, name+"="); found {
			return value
		}
	}
	return ""
}

// Setenv sets one of the command's variables.
func (c *Command) Setenv(name, value string) {
	c.Unsetenv(name)
	c.Env = append(c.Env, name+"="+value)
}

// Unsetenv removes one of the command's variables.
func (c *Command) Unsetenv(name string) {
	c.Env = slices.DeleteFunc(slices.Clone(c.Env), func(variable string) bool { return strings.HasPrefix(variable, name+"=") })
}

// Process is a process, with the program that it runs or is about to.
type Process struct {
	PID int
	// Program is open for reading until the call that was given the Process returns.
	Program *os.File
	// Path is where the program was found. Another file may be there by now.
	Path string
	// Named says that the user named this very program, rather than something that ran it.
	Named bool
	// Container is nil for a process that sees the files that Rootline does.
	Container *Container
}
