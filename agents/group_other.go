//go:build !unix

package agents

import (
	"context"
	"os/exec"
)

// runAsGroup runs a command and waits for it. It needs no process group, since the recorder starts nothing on this platform.
func runAsGroup(_ context.Context, cmd *exec.Cmd) error { return cmd.Run() }
