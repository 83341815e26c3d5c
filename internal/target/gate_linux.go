package target

import (
	"errors"
	"fmt"
	"os"
	"sync"
	"unsafe"

	"golang.org/x/sys/unix"
)

// ErrPrivilege is returned where this user cannot hold a program at its start.
var ErrPrivilege = errors.New("this user may not watch programs start")

// A Gate holds each process that is about to execute a program, until a function has seen it.
// It is a fanotify group, so the kernel lets every held process go if Rootline dies.
type Gate struct {
	file    *os.File
	serving sync.WaitGroup
}

// OpenGate returns a gate that guards no file yet.
func OpenGate() (*Gate, error) {
	fd, err := unix.FanotifyInit(unix.FAN_CLASS_CONTENT|unix.FAN_CLOEXEC|unix.FAN_NONBLOCK|unix.FAN_UNLIMITED_QUEUE,
		unix.O_RDONLY|unix.O_LARGEFILE|unix.O_CLOEXEC)
	if errors.Is(err, unix.EPERM) {
		return nil, ErrPrivilege
	}
	if err != nil {
		return nil, fmt.Errorf("the kernel has no fanotify permission events (CONFIG_FANOTIFY_ACCESS_PERMISSIONS): %w", err)
	}
	return &Gate{file: os.NewFile(uintptr(fd), "fanotify")}, nil
}

// Supported returns nil if [Start] can work here, or else the reason.
func Supported() error {
	g, err := OpenGate()
	if err != nil {
		return err
	}
	return g.file.Close()
}

// Serve starts calling held, in the background and concurrently, for each process at the gate. The process goes on when held returns.
func (g *Gate) Serve(held func(Process)) {
	g.serving.Go(func() {
		// One event at a time: the kernel denies those for which a read finds no descriptor.
		var event unix.FanotifyEventMetadata
		for {
			if _, err := g.file.Read(unsafe.Slice((*byte)(unsafe.Pointer(&event)), unsafe.Sizeof(event))); err != nil {
				// Closing lets everything through from here on.
				g.file.Close()
				return
			}
			fd, pid := event.Fd, int(event.Pid)
			g.serving.Go(func() {
				path, _ := os.Readlink(fmt.Sprintf("/proc/self/fd/%d", fd))
				program := os.NewFile(uintptr(fd), path)
				defer program.Close()
				defer g.allow(fd)
				held(Process{PID: pid, Program: program, Path: path})
			})
		}
	})
}

// allow lets the process of a fanotify event go on. fd is the event's descriptor.
func (g *Gate) allow(fd int32) {
	answer := unix.FanotifyResponse{Fd: fd, Response: unix.FAN_ALLOW}
	// This fails only if the process was killed, or the gate is closed and it has gone on.
	_, _ = g.file.Write(unsafe.Slice((*byte)(unsafe.Pointer(&answer)), unsafe.Sizeof(answer)))
}

// Guard holds each process that executes a file, which must be private to the run.
func (g *Gate) Guard(file *os.File) error {
	return g.withDescriptor(func(gate int) error {
		return unix.FanotifyMark(gate, unix.FAN_MARK_ADD, unix.FAN_OPEN_EXEC_PERM, unix.AT_FDCWD, pathOf(file))
	})
}

// GuardLibrary is like [Gate.Guard], for a file that is opened rather than executed.
func (g *Gate) GuardLibrary(file *os.File) error {
	return g.withDescriptor(func(gate int) error {
		return unix.FanotifyMark(gate, unix.FAN_MARK_ADD, unix.FAN_OPEN_PERM, unix.AT_FDCWD, pathOf(file))
	})
}

// Cover has the gate hold every program that starts in the container of a process. It fails if the process has the machine's own mounts.
func (g *Gate) Cover(pid int) error {
	if sharesMounts(pid) {
		return fmt.Errorf("process %d has the machine's own mounts", pid)
	}
	return g.withDescriptor(func(gate int) error { return markMounts(gate, pid) })
}

// sharesMounts reports whether a process is in the mount namespace of Rootline or of process 1.
func sharesMounts(pid int) bool {
	own := fmt.Sprintf("/proc/%d/ns/mnt", pid)
	return isSameFile(own, "/proc/self/ns/mnt") || isSameFile(own, "/proc/1/ns/mnt")
}

// withDescriptor calls use with the fanotify descriptor, which stays open meanwhile. It fails if the gate is closed.
func (g *Gate) withDescriptor(use func(gate int) error) (err error) {
	raw, err := g.file.SyscallConn()
	if err != nil {
		return err
	}
	closed := raw.Control(func(fd uintptr) { err = use(int(fd)) })
	return errors.Join(closed, err)
}

// Close lets every process go. The gate may be nil.
func (g *Gate) Close() {
	if g != nil {
		g.file.Close()
		g.serving.Wait()
	}
}
