//go:build !linux || !amd64

package confirm

import "github.com/rootline/rootline/internal/workflow/record"

// Run fails, since nothing can be recorded on this platform.
func Run(record.Options, Options) (*record.Result, error) { return nil, record.ErrPlatform }
