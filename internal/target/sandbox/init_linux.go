package sandbox

import (
	"cmp"
	"encoding/gob"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"runtime"
	"syscall"
	"time"

	"github.com/prometheus/procfs"
	"golang.org/x/sys/unix"

	"github.com/rootline/rootline/internal/target"
)

const (
	// initName is the name under which Rootline's own program runs as the sandbox's init process.
	initName = "rootline-sandbox-init"
	// memoryInterval is how often memory is counted. A cgroup would need privileges, and a limit on addresses stops Go and the JVM.
	memoryInterval = 50 * time.Millisecond
	// cleanupTimeout is how long the init process may take to clean up, and how long a process that survives it may hold the output
	// open.
	cleanupTimeout = 5 * time.Second
	killed         = 128 + int(unix.SIGKILL)
)

// An initRequest tells the init process what to run. It is sent as a gob, which unlike JSON leaves the bytes of paths and variables
// as they are.
type initRequest struct {
	Plan
	// These are as in target.Command.
	Path, Dir         string
	Args, Env, Shared []string
	// Temporary is the folder that the command is told to use for such files.
	Temporary string
	// Files counts the descriptors, from 3 on, that the command inherits.
	Files int
	// Sockets are the paths at which this machine's services listen.
	Sockets []string
}

// An initResult is the answer of the init process.
type initResult struct {
	Result
	// Refused is what the kernel would not do, and Problem why the command did not start.
	Refused, Problem string
}

// init takes over the process if Rootline was started as the sandbox's init. It serves one request over standard input, and exits.
func init() {
	if len(os.Args) != 1 || os.Args[0] != initName {
		return
	}
	// Capabilities belong to a thread, and the command gets those of the one that starts it.
	runtime.LockOSThread()
	var o initRequest
	if gob.NewDecoder(os.Stdin).Decode(&o) == nil {
		// It fails only if Rootline has gone.
		_ = json.NewEncoder(os.Stdin).Encode(o.run())
	}
	os.Exit(0)
}

// run isolates and starts the command, and waits until it ends, takes too much memory or is cancelled.
func (o *initRequest) run() initResult {
	if o.Isolation != None {
		if err := o.isolate(); err != nil {
			return initResult{Refused: err.Error()}
		}
	}
	child, err := o.start()
	if err != nil {
		return initResult{Problem: fmt.Sprintf("cannot run %s: %v", o.Path, err)}
	}
	// What is in a namespace ends with its first process.
	if o.Isolation == None {
		defer endDescendants()
	}
	ended, cancelled := make(chan int), make(chan struct{})
	go func() {
		_, _ = io.Copy(io.Discard, os.Stdin)
		close(cancelled)
	}()
	go func() { ended <- reap(child) }()
	var v initResult
	for ticks := time.Tick(memoryInterval); ; {
		select {
		case v.Code = <-ended:
			return v
		case <-cancelled:
			v.Code, v.Stopped = killed, true
			return v
		case <-ticks:
			v.Peak = max(v.Peak, o.memory())
			if v.Peak > o.Memory {
				v.Code, v.Stopped = killed, true
				return v
			}
		}
	}
}

// start starts the command without the capabilities of the init process.
func (o *initRequest) start() (pid int, _ error) {
	nothing, err := os.Open(os.DevNull)
	if err != nil {
		return 0, err
	}
	if err := cmp.Or(unix.Prctl(unix.PR_CAP_AMBIENT, unix.PR_CAP_AMBIENT_CLEAR_ALL, 0, 0, 0), target.Settle(false)); err != nil {
		return 0, err
	}
	if err := unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0); err != nil {
		return 0, err
	}
	files := []uintptr{nothing.Fd(), 1, 2}
	for i := range o.Files {
		files = append(files, uintptr(3+i))
		// Their other ends must see them close with the command's.
		defer unix.Close(3 + i)
	}
	defer runtime.KeepAlive(nothing)
	return syscall.ForkExec(o.Path, o.Args, &syscall.ProcAttr{Dir: o.Dir, Env: o.Env, Files: files})
}

// reap waits until the given child has ended, and reaps any orphans meanwhile.
func reap(child int) (code int) {
	for {
		var status unix.WaitStatus
		switch pid, _ := unix.Wait4(-1, &status, 0, nil); {
		case pid == child && status.Signaled():
			return 128 + int(status.Signal())
		case pid == child:
			return status.ExitStatus()
		}
	}
}

// endDescendants kills the children of this process until there are none. The children of each one that dies become its own.
func endDescendants() {
	for found := true; found; time.Sleep(time.Millisecond) {
		found = false
		all, _ := procfs.AllProcs()
		for _, p := range all {
			if stat, err := p.Stat(); err == nil && stat.PPID == os.Getpid() && stat.State != "Z" {
				found = unix.Kill(p.PID, unix.SIGKILL) == nil || found
			}
		}
	}
}

// memory returns the resident bytes of the sandbox's processes.
func (o *initRequest) memory() (bytes int64) {
	// A process that has just ended holds no memory.
	all, _ := procfs.AllProcs()
	for _, p := range all {
		if stat, err := p.Stat(); err == nil && (o.Isolation != None || stat.Session == os.Getpid()) {
			bytes += int64(stat.ResidentMemory())
		}
	}
	return bytes
}

// isolate sets up the mounts, and under full isolation the loopback interface.
func (o *initRequest) isolate() error {
	// A working folder stays on the mount that it was entered through, so the command enters its own anew.
	if o.Dir == "" {
		var err error
		if o.Dir, err = unix.Getwd(); err != nil {
			return err
		}
	}
	if err := o.setUpMounts(); err != nil || o.Isolation != Full {
		return err
	}
	socket, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return err
	}
	defer unix.Close(socket)
	loopback, err := unix.NewIfreq("lo")
	if err != nil {
		return err
	}
	loopback.SetUint16(unix.IFF_UP)
	return os.NewSyscallError("bring up loopback", unix.IoctlIfreq(socket, unix.SIOCSIFFLAGS, loopback))
}
