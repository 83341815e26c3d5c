package golang

import (
	"errors"
	"sync"

	"github.com/rootline/rootline/bpf"
)

// A link cannot lose one probe, and closing a link takes milliseconds, so neither one link in all
// nor one for each function will do. The functions are dealt into a few groups, and muting one
// replaces its group's link. The hooks have a group of their own, which is never replaced.
const (
	functionGroups = 8
	hookGroup      = functionGroups
)

// links holds the BPF links that keep one process's uprobes in place, one for each group of sites.
type links struct {
	program *loadedProgram
	process bpf.ProcessID
	pid     int

	// requests says of each function that was ever muted whether its probes should be off.
	requests sync.Map

	// mu guards the fields below. It is held while the kernel attaches, which takes milliseconds.
	mu                sync.Mutex
	groups            [functionGroups + 1]bpf.Link
	generation        uint16
	off               map[*function]bool
	suspended, closed bool
}

// attachAll places the probes of every group, except those of muted functions, and ends a suspension.
func (l *links) attachAll() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.suspended = false
	for group := range l.groups {
		if err := l.relink(group); err != nil {
			return err
		}
	}
	return nil
}

// requestMuted asks for a function's probes to come off or back. It never waits.
func (l *links) requestMuted(f *function, off bool) { l.requests.Store(f, off) }

// apply carries out the latest [links.requestMuted] for each function, by replacing the links of the groups that changed. It waits for
// the kernel.
func (l *links) apply() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	var changed [functionGroups]bool
	for key, requestMuted := range l.requests.Range {
		if f, off := key.(*function), requestMuted.(bool); l.off[f] != off {
			l.off[f], changed[f.group()] = off, true
		}
	}
	var err error
	for group, is := range changed {
		if is {
			err = errors.Join(err, l.relink(group))
		}
	}
	return err
}

// relink gives a group a new link, and only then closes the old one, so that no hit is missed. A hit in between is reported twice, and
// [goroutine.isDuplicate] finds the second.
func (l *links) relink(group int) error {
	if l.closed || l.suspended {
		return nil
	}
	l.generation++
	var probes []bpf.Probe
	for i, s := range l.program.sites {
		if s.group() == group && !l.off[s.function] {
			cookie := bpf.Cookie{Process: l.process, Site: uint32(i), Generation: l.generation}
			probes = append(probes, bpf.Probe{Offset: s.offset, Cookie: cookie})
		}
	}
	var link bpf.Link
	if probes != nil {
		var err error
		if link, err = l.program.bpf.Attach(l.program.file, l.pid, probes); err != nil {
			return err
		}
		l.program.attached.Add(1)
	}
	l.replace(group, link)
	return nil
}

// replace stores a group's new link, which may be nil, and closes the old link in the background.
func (l *links) replace(group int, link bpf.Link) {
	if old := l.groups[group]; old != nil {
		go func() {
			old.Close()
			l.program.attached.Add(-1)
		}()
	}
	l.groups[group] = link
}

// suspend takes all the probes off until attachAll.
func (l *links) suspend() { l.detachAll(&l.suspended) }

// close takes all the probes off for good.
func (l *links) close() { l.detachAll(&l.closed) }

// detachAll takes all the probes off, and sets the flag, suspended or closed, that keeps them off.
func (l *links) detachAll(reason *bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	*reason = true
	for group := range l.groups {
		l.replace(group, nil)
	}
}
