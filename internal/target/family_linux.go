package target

import (
	"fmt"
	"maps"
	"os"
	"slices"
	"time"

	"github.com/prometheus/procfs"
)

// settled is the age after which a process is taken to stay in its control groups.
const settled = 2 * time.Second

// Family follows some processes and containers, and all that they start.
type Family struct {
	// Adopt is asked once about each new process outside the family that runs a member's program, since it may be a daemon whose parent
	// is gone. If it returns true, the process becomes a member.
	Adopt func(pid int) bool

	containers *Containers
	members    map[int]os.FileInfo
	strangers  map[int]bool
}

// NewFamily returns a family whose first members are some processes, and every process in some containers.
func NewFamily(pids []int, containers *Containers) *Family {
	f := &Family{containers: containers, members: map[int]os.FileInfo{}, strangers: map[int]bool{os.Getpid(): true}}
	for _, pid := range pids {
		f.members[pid] = nil
	}
	return f
}

// Look scans /proc to update the family. It returns the members that are new since the last look, or run another program by now.
func (f *Family) Look() (fresh []int, err error) {
	all, err := procfs.AllProcs()
	if err != nil {
		return nil, err
	}
	living := map[int]bool{}
	for _, p := range all {
		living[p.PID] = true
		f.admit(p.PID)
	}
	maps.DeleteFunc(f.strangers, func(pid int, _ bool) bool { return !living[pid] })
	for _, pid := range slices.Sorted(maps.Keys(f.members)) {
		program, err := os.Stat(fmt.Sprintf("/proc/%d/exe", pid))
		if os.IsNotExist(err) {
			delete(f.members, pid)
		} else if err == nil && (f.members[pid] == nil || !os.SameFile(program, f.members[pid])) {
			f.members[pid], fresh = program, append(fresh, pid)
		}
	}
	return fresh, nil
}

// admit reports whether a process belongs to the family, and makes it a member if so. It belongs if it is in one of the containers,
// descends from a member, or is accepted by Adopt.
func (f *Family) admit(pid int) bool {
	if _, member := f.members[pid]; member || pid == 0 || f.strangers[pid] {
		return member
	}
	if f.containers.Of(pid) != nil || f.admit(ParentOf(pid)) {
		f.members[pid] = nil
		return true
	}
	if _, asked := f.strangers[pid]; !asked && f.Adopt != nil {
		program, err := os.Stat(fmt.Sprintf("/proc/%d/exe", pid))
		isSameProgram := func(other os.FileInfo) bool { return other != nil && os.SameFile(program, other) }
		if err == nil && slices.ContainsFunc(slices.Collect(maps.Values(f.members)), isSameProgram) && f.Adopt(pid) {
			f.members[pid] = program
			return true
		}
	}
	// What an engine starts is moved into its container a moment later.
	f.strangers[pid] = Process{PID: pid}.Age() > settled
	return false
}

// Has reports whether a process was a member at the last look.
func (f *Family) Has(pid int) bool {
	_, member := f.members[pid]
	return member
}

// Size counts the members.
func (f *Family) Size() int { return len(f.members) }
