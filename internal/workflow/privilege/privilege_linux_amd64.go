package privilege

import (
	"cmp"
	"os/exec"
	"syscall"

	"github.com/rootline/rootline/internal/target"
)

// Limit drops the rights that a command does not need. It must be called before the command does anything else.
func Limit(need Need) error {
	if need == Unchanged {
		return target.Settle(false)
	}
	if err := target.LeaveSudo(); err != nil {
		return err
	}
	if err := target.Settle(need != Reading); err != nil || need != RecordingAsRoot {
		return err
	}
	return target.UseRoot()
}

// Lend gives this process's capabilities to a command that is Rootline too.
func Lend(cmd *exec.Cmd) {
	cmd.SysProcAttr = cmp.Or(cmd.SysProcAttr, new(syscall.SysProcAttr))
	target.Lend(cmd.SysProcAttr)
}
