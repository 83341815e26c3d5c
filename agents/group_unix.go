//go:build unix

package agents

import (
	"context"
	"os/exec"
	"syscall"

	"github.com/rootline/rootline/internal/workflow/privilege"
)

// runAsGroup runs a command that has a context. When that ends, so do the command's descendants.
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
