//go:build !linux || !amd64

package attach

import "github.com/rootline/rootline/internal/workflow/record"

// Run fails, since nothing can be recorded on this platform.
func Run(Options) (*record.Result, error) { return nil, record.ErrPlatform }

// List fails, since nothing can be recorded on this platform.
func List() ([]Process, []string, error) { return nil, nil, record.ErrPlatform }
