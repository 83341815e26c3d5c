package jvm

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strconv"
	"strings"
	"time"

	"github.com/prometheus/procfs"
	"golang.org/x/sys/unix"

	"github.com/rootline/rootline/internal/target"
	"github.com/rootline/rootline/probes"
)

const (
	listenTimeout = 10 * time.Second
	// maxStartupTime is the age after which a JVM that lacks a thread for signals will never have one.
	maxStartupTime = 20 * time.Second
)

// A hotspot is a client of one JVM's attach mechanism. The JVM opens a socket in its /tmp when it gets SIGQUIT and finds a trigger
// file there. Without that file the JVM prints a thread dump, and without a handler for the signal it dies.
type hotspot struct {
	target.Process
	// innerPID is the JVM's process ID in its own namespace.
	innerPID    string
	user, group int
	// tmp is the JVM's /tmp.
	tmp *os.File
}

// openHotspot returns an attach client for a JVM, without contacting the JVM yet. The caller closes its tmp.
func openHotspot(found target.Process) (*hotspot, error) {
	status, err := found.About().NewStatus()
	if err != nil {
		return nil, err
	}
	h := &hotspot{Process: found, innerPID: strconv.Itoa(found.PID), user: int(status.UIDs[1]), group: int(status.GIDs[1])}
	if n := len(status.NSpids); n > 0 {
		h.innerPID = strconv.FormatUint(status.NSpids[n-1], 10)
	}
	root, err := target.RootOf(found.PID)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	if h.tmp, err = root.Find("/tmp"); err != nil {
		return nil, errors.New("it has no /tmp, where a JVM listens; " + probes.StandbyFix)
	}
	return h, nil
}

// socket returns a handle on the socket that the JVM listens at, or nil.
func (h *hotspot) socket() *os.File {
	fd, err := unix.Openat(int(h.tmp.Fd()), ".java_pid"+h.innerPID, unix.O_PATH|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0)
	if err != nil {
		return nil
	}
	file := os.NewFile(uintptr(fd), "socket")
	// An earlier process of that ID may have left a socket behind.
	if info, err := file.Stat(); err != nil || info.Mode().Type() != os.ModeSocket || !h.listens() {
		file.Close()
		return nil
	}
	return file
}

func (h *hotspot) hasThread(name string) bool {
	threads, _ := procfs.AllThreads(h.PID)
	for _, thread := range threads {
		// The kernel keeps only 15 bytes of a thread's name.
		if command, _ := thread.Comm(); command == name[:min(len(name), 15)] {
			return true
		}
	}
	return false
}

// namesThreads reports whether the JVM gives its threads names. In early updates of JDK 8 all have the name of the process.
func (h *hotspot) namesThreads() bool { return h.hasThread("VM Thread") }

// listens reports whether the JVM has begun to listen, even if its socket has since been removed from /tmp.
func (h *hotspot) listens() bool {
	if h.namesThreads() {
		return h.hasThread("Attach Listener")
	}
	// The JVM binds the socket under a temporary name, which the kernel goes on listing.
	sockets, _ := os.ReadFile(fmt.Sprintf("/proc/%d/net/unix", h.PID))
	return bytes.Contains(sockets, []byte("/.java_pid"+h.innerPID+".tmp\n"))
}

// handlesQuit reports whether SIGQUIT would reach HotSpot's own thread for signals.
func (h *hotspot) handlesQuit(counters []byte) bool {
	if h.namesThreads() {
		return h.catchesQuit() && h.hasThread("Signal Dispatcher")
	}
	// JDK 8 catches the signal only once it has that thread, and its counters say whether it was told to leave signals alone.
	return h.catchesQuit() && bytes.Contains(counters, []byte("vmArgs")) && !leavesSignals.Match(counters)
}

var (
	leavesSignals = regexp.MustCompile(`-Xrs|\+ReduceSignalUsage`)
	turnedOff     = regexp.MustCompile(`-XX:\+DisableAttachMechanism|-XX:-EnableDynamicAgentLoading`)
	optionsFile   = regexp.MustCompile(`[ =]@\S|-XX:(VMOptionsFile|Flags)=`)
	caught        = regexp.MustCompile(`SigCgt:\s*([0-9a-f]+)`)
)

// catchesQuit reports whether the process has any handler for SIGQUIT.
func (h *hotspot) catchesQuit() bool {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", h.PID))
	match := caught.FindSubmatch(status)
	if match == nil {
		return false
	}
	signals, _ := strconv.ParseUint(string(match[1]), 16, 64)
	return signals&(1<<(unix.SIGQUIT-1)) != 0
}

// counters returns the hsperfdata file, in which a JVM keeps its statistics, and with them all its options, wherever those came from.
func (h *hotspot) counters() []byte {
	root, err := target.RootOf(h.PID)
	if err != nil {
		return nil
	}
	defer root.Close()
	folders, _ := filepath.Glob(fmt.Sprintf("/proc/self/fd/%d/hsperfdata_*", h.tmp.Fd()))
	for _, folder := range folders {
		if text := probes.ReadSource(root.Open(filepath.Join("/tmp", filepath.Base(folder), h.innerPID))); text != nil {
			return text
		}
	}
	return nil
}

// refusal returns the reason why the JVM cannot safely be asked to load an agent, or nil.
func (h *hotspot) refusal() error {
	args, _ := h.About().CmdLine()
	variables, _ := h.About().Environ()
	options, counters := strings.Join(append(args, variables...), " "), h.counters()
	if flag := turnedOff.FindString(options + string(counters)); flag != "" {
		return fmt.Errorf("it runs with %s; %s", flag, probes.StandbyFix)
	}
	if socket := h.socket(); socket != nil {
		return socket.Close()
	}
	var mount unix.Statfs_t
	switch {
	case unix.Fstatfs(int(h.tmp.Fd()), &mount) != nil || mount.Flags&unix.ST_RDONLY != 0:
		return errors.New("its /tmp, where a JVM listens, is read-only; mount a tmpfs there, or " + probes.StandbyFix)
	case h.listens():
		return errors.New("the socket that it listened at has been removed from /tmp; " + probes.StandbyFix)
	case !bytes.Contains(counters, []byte("vmArgs")) && optionsFile.MatchString(options) && h.handlesQuit(counters):
		return errors.New("it has options in a file and no counters in /tmp, so it is not known to take an agent; " + probes.StandbyFix)
	case h.handlesQuit(counters):
		return nil
	case h.Age() < maxStartupTime && !strings.Contains(options, "-Xrs"):
		return probes.ErrStarting
	}
	return errors.New("it does not handle SIGQUIT, by which a JVM is asked to listen; " + probes.StandbyFix)
}

// asOwner runs a function on a thread that has the JVM's user and group, since the JVM answers nobody else.
func (h *hotspot) asOwner(do func() error) error {
	if h.user == os.Geteuid() && h.group == os.Getegid() {
		return do()
	}
	done := make(chan error)
	go func() {
		// The thread ends with the goroutine. The raw system calls change only this thread, where Go's own would change all.
		runtime.LockOSThread()
		const keep = ^uintptr(0)
		_, _, failed := unix.RawSyscall(unix.SYS_SETRESGID, keep, uintptr(h.group), keep)
		if failed == 0 {
			_, _, failed = unix.RawSyscall(unix.SYS_SETRESUID, keep, uintptr(h.user), keep)
		}
		if failed != 0 {
			done <- errors.New("taking its user's part needs root, or CAP_SETUID and CAP_SETGID")
			return
		}
		done <- do()
	}()
	return <-done
}

// listen makes the JVM open its attach socket if it has not, and returns a handle on the socket.
func (h *hotspot) listen() (*os.File, error) {
	if socket := h.socket(); socket != nil {
		return socket, nil
	}
	// The handle is taken before the last check, so the signal cannot reach a later process of that ID.
	process, err := os.FindProcess(h.PID)
	if err != nil {
		return nil, err
	}
	defer process.Release() //nolint:errcheck // It cannot fail on Linux.
	if err := h.refusal(); err != nil {
		return nil, err
	}
	folder, trigger := int(h.tmp.Fd()), ".attach_pid"+h.innerPID
	if err := h.asOwner(func() error { return unix.Mknodat(folder, trigger, unix.S_IFREG|0o600, 0) }); err != nil {
		return nil, fmt.Errorf("cannot write to its /tmp, where a JVM listens: %w; %s", err, probes.StandbyFix)
	}
	defer h.asOwner(func() error { return unix.Unlinkat(folder, trigger, 0) }) //nolint:errcheck // The JVM may have gone.
	if err := process.Signal(unix.SIGQUIT); err != nil {
		return nil, err
	}
	for start := time.Now(); time.Since(start) < listenTimeout; time.Sleep(10 * time.Millisecond) {
		if socket := h.socket(); socket != nil {
			return socket, nil
		}
	}
	return nil, errors.New("it did not begin to listen; " + probes.StandbyFix)
}

// load has the JVM load an agent, and returns once the agent's agentmain has returned.
func (h *hotspot) load(jar, option string) error {
	socket, err := h.listen()
	if err != nil {
		return err
	}
	defer socket.Close()
	fd, err := unix.Socket(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC|unix.SOCK_NONBLOCK, 0)
	if err != nil {
		return err
	}
	address := &unix.SockaddrUnix{Name: fmt.Sprintf("/proc/self/fd/%d", socket.Fd())}
	err = h.asOwner(func() error { return unix.Connect(fd, address) })
	connection := os.NewFile(uintptr(fd), "attach")
	defer connection.Close()
	if err = errors.Join(err, connection.SetDeadline(time.Now().Add(attachTimeout))); err == nil {
		_, err = connection.WriteString("1\x00load\x00instrument\x00false\x00" + jar + "=" + option + "\x00")
	}
	if err != nil {
		return fmt.Errorf("cannot talk to it: %w", err)
	}
	answer, err := io.ReadAll(io.LimitReader(connection, 1<<10))
	if words := strings.Fields(string(answer)); len(words) == 0 || words[0] != "0" || words[len(words)-1] != "0" {
		return errors.Join(fmt.Errorf("it refused the agent (%s); %s", strings.Join(words, " "), probes.StandbyFix), err)
	}
	return nil
}
