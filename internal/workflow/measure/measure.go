// Package measure times a command with and without recording, for `rootline overhead`.
package measure

import "github.com/rootline/rootline/internal/overhead"

// Options say what to measure.
type Options struct {
	Command []string
	// Flags are those of `rootline run`.
	Flags []string
	// Rounds, if zero, is sized from the first runs.
	Rounds   int
	Progress func(string)
}

// Summary is what recording costs a command.
type Summary = overhead.Summary

// Spread and Slowdown are parts of a [Summary].
type (
	Spread   = overhead.Spread
	Slowdown = overhead.Slowdown
)
