//go:build !linux || !amd64

package review

import (
	"os/exec"

	"github.com/rootline/rootline/internal/workflow/record"
)

// An overlay cannot be mounted on this platform.
type overlay struct{}

func newOverlay([]string, map[string][]byte, string) overlay { return overlay{} }

func (overlay) Check() error { return record.ErrPlatform }

func (overlay) Wrap(*exec.Cmd) error { return record.ErrPlatform }
