package target

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"
)

// The wait between two looks grows with the time since anything last started.
const (
	shortestLook = 250 * time.Microsecond
	// longestLook is well under the time that an interpreter takes to start.
	longestLook = 4 * time.Millisecond
	// longestRecheck is for a process that is no shell, and so seldom runs another program in its own place.
	longestRecheck = 200 * time.Millisecond
	lookBackoff    = 16
)

// A Watcher finds the programs that this process's descendants start, with no privileges. It polls, so it can miss a program
// that ends within a few milliseconds. To stay cheap it reads only the newest process ID, until that changes.
type Watcher struct {
	started func(Child)
	// newest is /proc/loadavg, whose last number is the process ID that was last given out.
	newest  int
	lastPID int
	// unborn has the IDs that were given out at the last look, but had no process yet.
	unborn  []int
	members map[int]*member
	active  time.Time
	buffer  []byte
	stop    atomic.Bool
	stopped chan struct{}
}

// A member is a descendant that the watcher follows.
type member struct {
	image        string
	changed, due time.Time
}

// WatchDescendants calls started, on one goroutine, for each program that a process which begins from now on executes.
func WatchDescendants(started func(Child)) (*Watcher, error) {
	newest, err := unix.Open("/proc/loadavg", unix.O_RDONLY|unix.O_CLOEXEC, 0)
	if err != nil {
		return nil, fmt.Errorf("cannot open /proc/loadavg: %w", err)
	}
	w := &Watcher{
		started: started, newest: newest, members: map[int]*member{}, active: time.Now(),
		buffer: make([]byte, 2048), stopped: make(chan struct{}),
	}
	// Some sandboxes make the file up.
	if w.lastPID = w.newestPID(); w.lastPID == 0 {
		unix.Close(newest)
		return nil, errors.New("/proc/loadavg has no process ID")
	}
	go func() {
		defer close(w.stopped)
		for !w.stop.Load() {
			w.look(time.Now())
			// Go's own timers wait for a millisecond at least. A signal only makes this look sooner.
			wait := unix.NsecToTimespec(int64(min(max(time.Since(w.active)/lookBackoff, shortestLook), longestLook)))
			_ = unix.Nanosleep(&wait, nil)
		}
	}()
	return w, nil
}

// Close stops the polling, and returns once started will be called no more.
func (w *Watcher) Close() {
	w.stop.Store(true)
	<-w.stopped
	unix.Close(w.newest)
}

// newestPID returns the process ID that the kernel gave out last, or 0 if that cannot be read.
func (w *Watcher) newestPID() int {
	size, _ := unix.Pread(w.newest, w.buffer, 0)
	text := bytes.TrimSpace(w.buffer[:max(size, 0)])
	pid, _ := strconv.Atoi(string(text[bytes.LastIndexByte(text, ' ')+1:]))
	return pid
}

// look adopts the processes that are new since the last poll, and checks the members that are due.
func (w *Watcher) look(now time.Time) {
	for _, pid := range w.unborn {
		w.adopt(pid, now)
	}
	w.unborn = w.unborn[:0]
	newest := w.newestPID()
	if newest < w.lastPID {
		// The IDs have gone round. A few may have been given out at the top first.
		const atTop = 256
		w.adoptRange(w.lastPID, w.lastPID+atTop, now)
		w.lastPID = 0
	}
	w.adoptRange(w.lastPID, newest, now)
	w.lastPID = newest
	for pid, m := range w.members {
		if now.Before(m.due) {
			continue
		}
		if state, found := w.stateOf(pid); found {
			w.check(pid, m, state, now)
		} else {
			delete(w.members, pid)
		}
	}
}

// adoptRange calls adopt for each ID above after and up to last. Those with no process yet are tried once more at the next poll.
func (w *Watcher) adoptRange(after, last int, now time.Time) {
	for pid := after + 1; pid <= last; pid++ {
		if !w.adopt(pid, now) {
			w.unborn = append(w.unborn, pid)
		}
	}
}

// adopt follows a process from here on if it is a descendant. It returns false if there is no such process.
func (w *Watcher) adopt(pid int, now time.Time) bool {
	state, found := w.stateOf(pid)
	if found && !state.isThread && (state.parent == os.Getpid() || w.members[state.parent] != nil) {
		w.members[pid], w.active = &member{changed: now}, now
		w.check(pid, w.members[pid], state, now)
	}
	return found
}

// check reports a member's program if that is new, and schedules the member's next check.
func (w *Watcher) check(pid int, m *member, state processState, now time.Time) {
	if state.image != "" && state.image != m.image {
		m.image, m.changed, w.active = state.image, now, now
		w.report(pid, state)
	}
	longest := longestRecheck
	if strings.HasSuffix(state.name, "sh") {
		longest = longestLook
	}
	m.due = now.Add(min(now.Sub(m.changed)/lookBackoff, longest))
}

// report reads a process's executable, arguments and environment from /proc, and passes them to the started callback.
func (w *Watcher) report(pid int, state processState) {
	path, err := os.Readlink(fmt.Sprintf("/proc/%d/exe", pid))
	if err != nil {
		return
	}
	child := Child{
		PID: pid, Parent: state.parent, Path: strings.TrimSuffix(path, Deleted), Folder: Process{PID: pid}.WorkingFolder(),
		Args: readProcStrings(pid, "cmdline"), Env: readProcStrings(pid, "environ"),
	}
	switch after, _ := w.stateOf(pid); after.image {
	case state.image:
	case "":
		// It has ended, so its environment may have been read as empty.
		child.Env = nil
	default:
		// What was read may be of two programs. The next look finds the second.
		return
	}
	w.started(child)
}

// readProcStrings returns the zero-terminated strings of a process's file in /proc, such as cmdline, or nil.
func readProcStrings(pid int, file string) []string {
	text, err := os.ReadFile(fmt.Sprintf("/proc/%d/%s", pid, file))
	if err != nil {
		return nil
	}
	return strings.Split(strings.TrimSuffix(string(text), "\x00"), "\x00")
}

// A processState is what the watcher needs of /proc/PID/stat.
type processState struct {
	name     string
	parent   int
	isThread bool
	// image changes with each exec. It is "" before the first, during one, and after the end.
	image string
}

// stateOf reads /proc/PID/stat, and reports whether the process exists. Package procfs leaves out some of the fields that it needs.
func (w *Watcher) stateOf(pid int) (processState, bool) {
	// The fields have their numbers from proc_pid_stat(5), less the three up to the state.
	const parent, flags, startCode, exitSignal, argumentsStart, environmentEnd = 4 - 3, 9 - 3, 26 - 3, 38 - 3, 48 - 3, 51 - 3
	const forkedButDidNotExec = 0x40
	file, err := unix.Open("/proc/"+strconv.Itoa(pid)+"/stat", unix.O_RDONLY|unix.O_CLOEXEC, 0)
	if err != nil {
		return processState{}, false
	}
	size, _ := unix.Read(file, w.buffer)
	unix.Close(file)
	text := string(w.buffer[:max(size, 0)])
	end := strings.LastIndexByte(text, ')')
	fields := strings.Fields(text[end+1:])
	if end < 0 || len(fields) <= environmentEnd {
		return processState{}, false
	}
	state := processState{name: text[strings.IndexByte(text, '(')+1 : end], isThread: fields[exitSignal] == "-1"}
	state.parent, _ = strconv.Atoi(fields[parent])
	// The kernel sets the start of the code last.
	if bits, _ := strconv.Atoi(fields[flags]); bits&forkedButDidNotExec == 0 && fields[startCode] != "0" && fields[environmentEnd] != "0" {
		state.image = fields[startCode] + " " + fields[argumentsStart] + " " + fields[environmentEnd]
	}
	return state, true
}
