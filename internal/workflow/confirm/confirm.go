// Package confirm records a command, and then runs the experiments of `rootline run --confirm` on its failures. Package experiment
// decides what to try. This package does the running, each time in a sandbox.
package confirm

import "time"

// Options say how the experiments are run.
type Options struct {
	// Isolation is "full", "files" or "none".
	Isolation string
	// Limit bounds the time of all experiments. If zero, it is derived from the first rerun.
	Limit time.Duration
	// Say shows a message at once, and Progress shows the current step.
	Say, Progress func(string)
}
