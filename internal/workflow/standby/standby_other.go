//go:build !linux || !amd64

package standby

import "github.com/rootline/rootline/internal/workflow/record"

// Run fails, since nothing can be recorded on this platform.
func Run(Options) (record.Exit, error) { return record.Exit{}, record.ErrPlatform }

// Variables fails, since nothing can be recorded on this platform.
func Variables(string) ([]string, error) { return nil, record.ErrPlatform }
