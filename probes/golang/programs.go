package golang

import (
	"fmt"
	"os"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"

	"github.com/rootline/rootline/bpf"
	"github.com/rootline/rootline/internal/target"
)

const (
	// maxIdlePrograms is how many executables stay loaded while no process runs them.
	maxIdlePrograms = 2
	detachPatience  = 2 * time.Second
)

// programs caches the executables that are in use, and a few idle ones, so that each is read and loaded once.
type programs struct {
	mu sync.Mutex
	// all is in the order of last use, the latest at the end.
	all []*loadedProgram
}

// A loadedProgram is a program with the BPF objects that it holds in the kernel.
type loadedProgram struct {
	*program
	programKey
	users int
	ready sync.Once
	err   error

	bpf  *bpf.Program
	file *os.File
	// attached counts the links on the file, until the kernel has let go of them.
	attached atomic.Int32
}

// A programKey identifies one build of an executable.
type programKey struct {
	device, inode uint64
	changed       unix.Timespec
	// provenance is part of the key because it decides the scope.
	provenance
}

// acquire returns the loaded program that a process runs, and loads it if needed. The caller must release it.
func (ps *programs) acquire(p *probe, found target.Process) (*loadedProgram, error) {
	var stat unix.Stat_t
	if err := unix.Fstat(int(found.Program.Fd()), &stat); err != nil {
		return nil, err
	}
	id := programKey{stat.Dev, stat.Ino, stat.Ctim, provenanceOf(found, p.session.Joining)}

	ps.mu.Lock()
	l := &loadedProgram{programKey: id}
	var overwritten []*loadedProgram
	ps.all = slices.DeleteFunc(ps.all, func(other *loadedProgram) bool {
		if other.programKey == id {
			l = other
		} else if other.device == id.device && other.inode == id.inode && other.changed != id.changed {
			overwritten = append(overwritten, other)
		}
		return other == l
	})
	ps.all = append(ps.all, l)
	l.users++
	ps.mu.Unlock()

	// The kernel keeps a copy of each probed instruction for as long as any link has that offset of
	// that file, and would run the old build's copy in the new build.
	for _, old := range overwritten {
		old.awaitDetach()
	}
	l.ready.Do(func() { l.err = l.load(p, found) })
	if l.err != nil {
		ps.release(l)
		return nil, l.err
	}
	return l, nil
}

// load reads the executable, loads the BPF program with its plan, and keeps the file open. It notes what cannot be seen in the
// executable.
func (l *loadedProgram) load(p *probe, found target.Process) error {
	var err error
	if l.program, err = readProgram(found.Program, p.session.Scope, l.provenance); err != nil {
		return err
	}
	if l.bpf, err = p.ring.Load(l.plan); err != nil {
		return err
	}
	l.plan = nil
	if l.file, err = os.Open(fmt.Sprintf("/proc/self/fd/%d", found.Program.Fd())); err != nil {
		return err
	}
	for _, limit := range l.limits {
		p.addNote(limit.Kind, l.name+": "+limit.Text)
	}
	return nil
}

// release undoes one acquire, and unloads the oldest idle executables beyond maxIdlePrograms.
func (ps *programs) release(l *loadedProgram) {
	ps.mu.Lock()
	defer ps.mu.Unlock()
	l.users--
	ps.trim(maxIdlePrograms)
}

// trim unloads the executables that no process runs, except for the keep most recently used.
func (ps *programs) trim(keep int) {
	for i, l := range slices.Backward(slices.Clone(ps.all)) {
		if l.users > 0 {
			continue
		}
		keep--
		if keep < 0 {
			ps.all = slices.Delete(ps.all, i, i+1)
			l.close()
		}
	}
}

// close waits for the links to come off, and then closes the BPF program and the file.
func (l *loadedProgram) close() {
	l.awaitDetach()
	if l.bpf != nil {
		l.bpf.Close()
	}
	if l.file != nil {
		l.file.Close()
	}
}

func (ps *programs) close() {
	ps.mu.Lock()
	defer ps.mu.Unlock()
	ps.trim(0)
}

// awaitDetach waits until the kernel has let go of the file's links. It gives up on a process that
// still runs: its file may have been renamed or touched, but cannot have been written.
func (l *loadedProgram) awaitDetach() {
	for deadline := time.Now().Add(detachPatience); l.attached.Load() > 0 && time.Now().Before(deadline); {
		time.Sleep(time.Millisecond)
	}
}
