package target

import (
	"io"
	"os"
	"os/exec"
	"syscall"
	"time"
)

// The sweeper is Rootline's own program, started under this name. It waits for its parent to die, and then calls [Sweep].
const sweeperName = "rootline-sweeper"

// init takes over the process if Rootline was started as the sweeper, and then never returns.
func init() {
	if len(os.Args) != 1 || os.Args[0] != sweeperName {
		return
	}
	if Settle(false) == nil {
		// Nothing is written to the pipe, so this returns when the parent's end closes.
		_, _ = io.Copy(io.Discard, os.Stdin)
		// The kernel may close the pipe of a dying process before it releases that process's locks.
		for _, pause := range []time.Duration{10 * time.Millisecond, 200 * time.Millisecond, time.Second} {
			time.Sleep(pause)
			Sweep()
		}
	}
	os.Exit(0)
}

// SweepIfKilled has this process's temporary folders removed at once if it dies before the result is called. Those folders hold
// values that are not yet masked. If the sweeper cannot start, they wait for the next run's [Sweep].
func SweepIfKilled() (cancel func()) {
	// A session of its own keeps it from the signals that go to this process's group.
	sweeper := &exec.Cmd{Path: "/proc/self/exe", Args: []string{sweeperName}, SysProcAttr: &syscall.SysProcAttr{Setsid: true}}
	if _, err := sweeper.StdinPipe(); err != nil || sweeper.Start() != nil {
		return func() {}
	}
	return func() {
		// Its exit says nothing.
		_, _ = sweeper.Process.Kill(), sweeper.Wait()
	}
}
