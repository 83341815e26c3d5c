//go:build unix

package agents

import (
	"context"
	"os/exec"
	"syscall"

	"github.com/rootline/rootline/internal/workflow/privilege"
)

// runAsGroup runs a command in a process group of its own, and waits for it. If the context ends first, the whole group is killed.
func runAsGroup(ctx context.Context, cmd *exec.Cmd) error {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGTERM) }
	privilege.Lend(cmd)
	err := cmd.Run()
	if ctx.Err() != nil && cmd.Process != nil {
		// The group may be empty by now.
		_ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL)
	}
	return err
}
