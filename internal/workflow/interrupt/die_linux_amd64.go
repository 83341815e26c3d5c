package interrupt

import (
	"syscall"

	"github.com/rootline/rootline/internal/target"
)

// Die ends this process by a signal, or returns if it cannot.
func Die(signal syscall.Signal) { target.Die(signal) }
