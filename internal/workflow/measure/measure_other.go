//go:build !linux || !amd64

package measure

import "github.com/rootline/rootline/internal/workflow/record"

// Overhead fails, since nothing can be recorded on this platform.
func Overhead(Options) (*Summary, error) { return nil, record.ErrPlatform }

// WriteAccount fails, since nothing can be recorded on this platform.
func WriteAccount(string, *record.Result) error { return record.ErrPlatform }
