//go:build !linux || !amd64

package runtimes

import "github.com/rootline/rootline/probes"

// All is empty, since nothing can be recorded on this platform.
var All probes.Runtimes
