package workflow

import (
	"cmp"
	"os/exec"
	"syscall"

	"github.com/rootline/rootline/internal/target"
)

// Settle must come before all else. It leaves Rootline with the rights that a command needs, and no more.
func Settle(need Need) error {
	if need == AsItIs {
		return target.Settle(false)
	}
	if err := target.LeaveSudo(); err != nil {
		return err
	}
	if err := target.Settle(need != Reading); err != nil || need != RecordingRoot {
		return err
	}
	return target.UseRoot()
}

// Lend gives this process's capabilities to a command that is Rootline too.
func Lend(cmd *exec.Cmd) {
	cmd.SysProcAttr = cmp.Or(cmd.SysProcAttr, new(syscall.SysProcAttr))
	target.Lend(cmd.SysProcAttr)
}

// Die ends this process by a signal, or returns if it cannot.
func Die(signal syscall.Signal) { target.Die(signal) }

var asUser = target.AsUser
