// Package attach records processes that are already running, and lists the processes that could be recorded.
package attach

import (
	"time"

	"github.com/rootline/rootline/internal/workflow/record"
)

// Options say what to attach to.
type Options struct {
	Recording  record.Options
	PIDs       []int
	Containers []string
	// For is how long to record. Zero sets no limit.
	For time.Duration
	// Say tells the user of something at once.
	Say func(string)
}

// Process is a running process as `rootline ps` lists it, with the way in which it can be recorded or the reason why it cannot.
type Process struct {
	PID       int      `json:"pid"`
	Container string   `json:"container,omitempty"`
	Runtime   string   `json:"runtime,omitempty"`
	Version   string   `json:"version,omitempty"`
	Command   []string `json:"command"`
	Way       string   `json:"way,omitempty"`
	Reason    string   `json:"reason,omitempty"`
}
