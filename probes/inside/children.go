package inside

import (
	"os/exec"
	"strings"

	"github.com/rootline/rootline/internal/target"
)

// readChild reads the record of a program that the process has started, and passes it to [probes.Children.Started].
func (p *process) readChild() {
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

// Expect has the recording note that a process was missed, unless the process loads this receiver's probe or leaves a reason why it
// could not. The arguments are those of [probes.Children.Expect].
func (r *Receiver) Expect(pid int, text string, replace bool) {
	r.session.Children.Expect(pid, text, replace, func() bool { return r.Heard(pid) || r.Missed()[pid] != "" })
}
