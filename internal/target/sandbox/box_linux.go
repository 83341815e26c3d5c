package sandbox

import (
	"context"
	"encoding/gob"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/rootline/rootline/internal/target"
)

// ErrUnavailable is returned where the kernel does not allow the isolation.
var ErrUnavailable = errors.New("this machine does not let Rootline isolate a command")

// outputSize is how much of the end of a command's output is kept.
const outputSize = 2000

// Box is a command that is running in a sandbox.
type Box struct {
	plan        Plan
	initProcess *exec.Cmd
	// control carries the request to the init process, and its result back. Closing it ends the sandbox.
	control *net.UnixConn
	output  tail
}

// A tail is a writer that keeps the last outputSize bytes.
type tail []byte

func (t *tail) Write(data []byte) (int, error) {
	*t = append(*t, data...)
	*t = (*t)[max(len(*t)-outputSize, 0):]
	return len(data), nil
}

// Start starts a command in a sandbox, with no input. The command has the files as its descriptors from 3 on.
func Start(command *target.Command, plan Plan, files ...*os.File) (*Box, error) {
	ends, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return nil, err
	}
	near, far := os.NewFile(uintptr(ends[0]), "sandbox init"), os.NewFile(uintptr(ends[1]), "parent")
	defer near.Close()
	defer far.Close()
	control, err := net.FileConn(near)
	if err != nil {
		return nil, err
	}
	self, err := plainSelf()
	if err != nil {
		return nil, errors.Join(err, control.Close())
	}
	b := &Box{plan: plan, control: control.(*net.UnixConn)}
	b.initProcess = &exec.Cmd{
		Path: self, Args: []string{initName}, Stdin: far, Stdout: &b.output, Stderr: &b.output,
		ExtraFiles: files, SysProcAttr: attributes(plan.Isolation), WaitDelay: cleanupTimeout,
	}
	if err := b.initProcess.Start(); err != nil {
		return nil, errors.Join(fmt.Errorf("%w: %w", ErrUnavailable, errors.Unwrap(err)), b.control.Close())
	}
	own := initRequest{
		Plan: plan, Path: command.Path, Dir: command.Dir, Args: command.Args, Env: command.Env, Shared: command.Shared,
		Temporary: command.Getenv("TMPDIR"), Files: len(files),
	}
	if plan.Isolation != None {
		own.Sockets = sockets()
	}
	// If the init process has ended already, Wait says why.
	_ = gob.NewEncoder(b.control).Encode(own)
	return b, nil
}

// attributes returns the namespaces and the capabilities of the init process.
func attributes(isolation Isolation) *syscall.SysProcAttr {
	// In a session of its own it hears nothing of the terminal's keys.
	a := &syscall.SysProcAttr{Setsid: true, Credential: target.Credential()}
	if isolation == None {
		return a
	}
	a.Cloneflags = unix.CLONE_NEWNS | unix.CLONE_NEWPID | unix.CLONE_NEWIPC
	if isolation == Full {
		a.Cloneflags |= unix.CLONE_NEWNET
	}
	if a.Credential != nil || mayMount() {
		return a
	}
	a.AmbientCaps = []uintptr{unix.CAP_SYS_ADMIN, unix.CAP_NET_ADMIN, unix.CAP_DAC_OVERRIDE, unix.CAP_FOWNER, unix.CAP_CHOWN}
	if !target.Holds(a.AmbientCaps...) {
		a.Cloneflags |= unix.CLONE_NEWUSER
		a.UidMappings = []syscall.SysProcIDMap{{ContainerID: os.Geteuid(), HostID: os.Geteuid(), Size: 1}}
		a.GidMappings = []syscall.SysProcIDMap{{ContainerID: os.Getegid(), HostID: os.Getegid(), Size: 1}}
	}
	return a
}

// plainSelf returns a path to this program. If its file has capabilities, those would replace the ones that the init process is
// given, so the path is then that of a copy in memory.
var plainSelf = sync.OnceValues(func() (string, error) {
	const self = "/proc/self/exe"
	if _, err := unix.Getxattr(self, "security.capability", nil); err != nil {
		return self, nil //nolint:nilerr // It has none.
	}
	program, err := os.ReadFile(self)
	if err != nil {
		return "", err
	}
	fd, err := unix.MemfdCreate(initName, unix.MFD_CLOEXEC)
	if err != nil {
		return "", err
	}
	copied := os.NewFile(uintptr(fd), initName)
	defer copied.Close()
	if _, err := copied.Write(program); err != nil {
		return "", err
	}
	// The low numbers are given anew before the program is looked for.
	fd, err = unix.FcntlInt(copied.Fd(), unix.F_DUPFD_CLOEXEC, 100)
	return fmt.Sprint("/proc/self/fd/", fd), err
})

// mayMount reports whether a program that this process starts may mount file systems.
func mayMount() bool {
	bounded, _ := unix.PrctlRetInt(unix.PR_CAPBSET_READ, unix.CAP_SYS_ADMIN, 0, 0, 0)
	return os.Geteuid() == 0 && bounded == 1
}

// Wait returns once the command and all that it started have ended. If the context ends first, it kills them.
func (b *Box) Wait(ctx context.Context) (Result, error) {
	defer b.control.Close()
	defer context.AfterFunc(ctx, func() {
		// Both fail only once the init process has answered.
		_, _ = b.control.CloseWrite(), b.control.SetReadDeadline(time.Now().Add(cleanupTimeout))
	})()
	text, _ := io.ReadAll(b.control)
	// The init process's ID is also its group's, and is not used again until it has been waited for.
	_ = unix.Kill(-b.initProcess.Process.Pid, unix.SIGKILL)
	// Its exit status adds nothing to its result.
	_ = b.initProcess.Wait()
	v := initResult{Result: Result{Code: killed, Stopped: true}}
	if json.Unmarshal(text, &v) != nil && ctx.Err() == nil {
		return v.Result, fmt.Errorf("the sandbox ended unexpectedly: %s", b.output)
	}
	v.Output = string(b.output)
	switch {
	case v.Refused != "":
		return v.Result, fmt.Errorf("%w: %s", ErrUnavailable, v.Refused)
	case v.Problem != "":
		return v.Result, errors.New(v.Problem)
	}
	return v.Result, nil
}

// Writes returns each file that the command has changed, removed or added in the folders of [Plan.Kept], with a text that changes
// whenever the file does.
func (b *Box) Writes() map[string]string {
	if b.plan.Isolation == None {
		return nil
	}
	return writesBeneath(fmt.Sprintf("/proc/%d/root%s", b.initProcess.Process.Pid, layers))
}
