package target

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/prometheus/procfs"
	"golang.org/x/sys/unix"
)

// Deleted is what the kernel adds to the path of a file that has gone.
const Deleted = " (deleted)"

// Find returns a running process, whose Program the caller must close.
func Find(pid int, known *Containers) (Process, error) {
	link := fmt.Sprintf("/proc/%d/exe", pid)
	program, err := os.Open(link)
	if errors.Is(err, os.ErrPermission) {
		return Process{}, fmt.Errorf("%w: process %d is another user's", os.ErrPermission, pid)
	} else if err != nil {
		return Process{}, fmt.Errorf("%w: no program runs as process %d", os.ErrProcessDone, pid)
	}
	path, _ := os.Readlink(link)
	found := Process{PID: pid, Program: program, Path: strings.TrimSuffix(path, Deleted), Container: known.Of(pid)}
	if found.Container == nil && !isSameFile(fmt.Sprintf("/proc/%d/root", pid), "/") {
		found.Container = &Container{Own: true}
		if ids := ContainerIDs(pid); ids != nil {
			found.Container.ID, found.Container.Name = ids[0], ids[0][:12]
		}
	}
	return found, nil
}

// About returns what /proc says of the process. Each of its methods fails once that has ended.
func (p Process) About() procfs.Proc {
	about, _ := procfs.NewProc(p.PID)
	return about
}

// Mappings returns the process's memory mappings.
func (p Process) Mappings() []*procfs.ProcMap {
	about, err := procfs.NewProc(p.PID)
	if err != nil {
		return nil
	}
	mappings, _ := about.ProcMaps()
	return mappings
}

// Memory opens the process's memory for reading and writing. The file stops working once the process runs another program.
func (p Process) Memory() (*os.File, error) {
	memory, err := os.OpenFile(fmt.Sprintf("/proc/%d/mem", p.PID), os.O_RDWR, 0)
	if errors.Is(err, os.ErrPermission) {
		return nil, errors.New("reaching into it needs root or CAP_SYS_PTRACE")
	} else if errors.Is(err, unix.ESRCH) || errors.Is(err, os.ErrNotExist) {
		return nil, os.ErrProcessDone
	}
	return memory, err
}

// WorkingFolder returns the working folder as the process sees it, or "".
func (p Process) WorkingFolder() string {
	folder, _ := os.Readlink(fmt.Sprintf("/proc/%d/cwd", p.PID))
	return folder
}

// Age returns for how long it has run.
func (p Process) Age() time.Duration {
	const tick = 10 * time.Millisecond
	var now unix.Timespec
	stat, err := p.About().Stat()
	if err != nil || unix.ClockGettime(unix.CLOCK_BOOTTIME, &now) != nil {
		return 0
	}
	return time.Duration(now.Nano()) - time.Duration(stat.Starttime)*tick
}

// Owner returns its effective user and group.
func (p Process) Owner() (user, group int, err error) {
	status, err := p.About().NewStatus()
	return int(status.UIDs[1]), int(status.GIDs[1]), err
}
