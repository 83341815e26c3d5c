package target

import (
	"errors"
	"fmt"
	"os"
	"os/signal"
	"strconv"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// ErrNotStarted is matched by the error of [Running.Wait] if the command could not be executed, as when its interpreter is missing.
var ErrNotStarted = errors.New("the command did not start")

// A launchError is the launcher's message on why it could not execute the command. It matches [ErrNotStarted].
type launchError string

func (e launchError) Error() string { return string(e) }

func (launchError) Is(target error) bool { return target == ErrNotStarted }

// deliveryDelay is how long after a command's end a signal may still be one that the command got too, and has dealt with.
const deliveryDelay = 200 * time.Millisecond

// Running is a command that has started.
type Running struct {
	process *os.Process
	gate    *Gate
	signals chan os.Signal
	// failures is the pipe on which the launcher says why it could not become the command.
	failures int
	ended    atomic.Pointer[time.Time]
	late     atomic.Int32
}

// Start starts a command with this process's input, output and process group. Whenever the
// command or a descendant is about to execute a program, it waits until held has returned.
// Without that function no privileges are needed.
func Start(command *Command, held func(Process)) (*Running, error) {
	var g *Gate
	var err error
	if held != nil {
		if g, err = OpenGate(); err != nil {
			return nil, err
		}
	}
	r := &Running{gate: g, signals: make(chan os.Signal, 16)}
	for _, s := range []os.Signal{unix.SIGINT, unix.SIGQUIT, unix.SIGTERM, unix.SIGHUP, unix.SIGUSR1, unix.SIGUSR2} {
		// One that is ignored, as under nohup, must stay so for the command.
		if !signal.Ignored(s) {
			signal.Notify(r.signals, s)
		}
	}
	if err = r.startLauncher(command); err != nil {
		signal.Stop(r.signals)
		g.Close()
		return nil, fmt.Errorf("start %s: %w", command.Path, err)
	}
	if g != nil {
		var first sync.Once
		g.Serve(func(p Process) {
			first.Do(func() { p.Named = true })
			held(p)
		})
	}
	go r.forwardSignals()
	return r, nil
}

// startLauncher starts Rootline's own program as the command's launcher, and hands it the gate and a pipe on which to report failure.
func (r *Running) startLauncher(command *Command) error {
	g := r.gate
	inherited := noGate
	if g != nil {
		// The launcher inherits the gate under a free number, so it displaces none of the
		// descriptors that the command should inherit, such as make's.
		if err := g.withDescriptor(func(gate int) (err error) {
			inherited, err = unix.Dup(gate)
			return err
		}); err != nil {
			return err
		}
		defer unix.Close(inherited)
	}
	var pipe [2]int
	if err := unix.Pipe2(pipe[:], unix.O_CLOEXEC|unix.O_NONBLOCK); err != nil {
		return err
	}
	defer unix.Close(pipe[1])
	r.failures = pipe[0]
	if _, err := unix.FcntlInt(uintptr(pipe[1]), unix.F_SETFD, 0); err != nil {
		return errors.Join(err, unix.Close(r.failures))
	}
	args := append([]string{launcherName, strconv.Itoa(inherited), strconv.Itoa(pipe[1]), command.Path}, command.Args...)
	attributes := &syscall.SysProcAttr{Credential: Credential()}
	if g != nil && attributes.Credential == nil && Holds(unix.CAP_SYS_ADMIN) {
		attributes.AmbientCaps = []uintptr{unix.CAP_SYS_ADMIN}
	}
	process, err := os.StartProcess("/proc/self/exe", args, &os.ProcAttr{
		Dir: command.Dir, Env: command.Env, Files: []*os.File{os.Stdin, os.Stdout, os.Stderr}, Sys: attributes,
	})
	if err != nil {
		return errors.Join(err, unix.Close(r.failures))
	}
	r.process = process
	return nil
}

// forwardSignals passes the signals that Rootline gets on to the command. It keeps the first request to end that comes after the
// command's end, for [Exit.Interruption].
func (r *Running) forwardSignals() {
	for s := range r.signals {
		if ended := r.ended.Load(); ended != nil && time.Since(*ended) > deliveryDelay && s != unix.SIGUSR1 && s != unix.SIGUSR2 {
			r.late.CompareAndSwap(0, int32(s.(syscall.Signal)))
		}
		// The terminal has sent its keys' signals to the whole group already.
		if (s != unix.SIGINT && s != unix.SIGQUIT) || !InForeground() {
			// It fails only if the command has ended.
			_ = r.process.Signal(s)
		}
	}
}

// InForeground reports whether the keys of a terminal send their signals to this process.
func InForeground() bool {
	terminal, err := os.Open("/dev/tty")
	if err != nil {
		return false
	}
	defer terminal.Close()
	group, err := unix.IoctlGetInt(int(terminal.Fd()), unix.TIOCGPGRP)
	return err == nil && group == unix.Getpgrp()
}

// Wait waits for the command. Descendants that outlive it are held no more. Signals stay caught, so that none cuts the recording short.
func (r *Running) Wait() (Exit, error) {
	defer r.gate.Close()
	defer unix.Close(r.failures)
	state, err := r.process.Wait()
	r.ended.Store(new(time.Now()))
	if err != nil {
		return Exit{Code: OwnFailure}, err
	}
	failure := make([]byte, 2*unix.PathMax)
	if n, _ := unix.Read(r.failures, failure); n > 0 {
		return Exit{Code: OwnFailure}, launchError(failure[:n])
	}
	exit := Exit{Code: ExitCode(state), late: &r.late}
	if status := state.Sys().(syscall.WaitStatus); status.Signaled() {
		exit.Signal = status.Signal()
	}
	return exit, nil
}

// ExitCode returns a process's exit code as a shell would report it.
func ExitCode(state *os.ProcessState) int {
	if status := state.Sys().(syscall.WaitStatus); status.Signaled() {
		return 128 + int(status.Signal())
	}
	return state.ExitCode()
}
