// Package confirm records a command, and then runs the experiments of `rootline run --confirm` on its failures. Package experiment
// decides what to try. This package does the running, each time in a sandbox.
package confirm

import "time"

// Options says how experiments are to go.
type Options struct {
	// Isolation is "full", "files" or "none".
	Isolation string
	// Limit bounds their time. If zero, that is sized from the first rerun.
	Limit time.Duration
	// Say tells the user of something at once, and Progress what is going on.
	Say, Progress func(string)
}
