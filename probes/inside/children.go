package inside

import (
	"os/exec"
	"strings"

	"github.com/rootline/rootline/internal/target"
)

// child reads the record of a program that the process has started.
func (p *process) child() {
	child := target.Child{PID: int(p.in.Uint()), Parent: p.described.PID, Folder: p.in.Text(), Path: p.in.Text()}
	if arguments := p.in.Text(); arguments != "" {
		child.Args = strings.Split(arguments, "\x00")
	}
	// The paths and the IDs in a container mean nothing here.
	if p.container != nil || p.in.Failed() {
		return
	}
	if !strings.Contains(child.Path, "/") {
		if found, err := exec.LookPath(child.Path); err == nil {
			child.Path = found
		}
	}
	p.session.Children.Started(child)
}

// Expect is [probes.Children.Expect] for a process that should load this receiver's probe, or leave a reason why it could not.
func (r *Receiver) Expect(pid int, text string, replace bool) {
	r.session.Children.Expect(pid, text, replace, func() bool { return r.Heard(pid) || r.Missed()[pid] != "" })
}
