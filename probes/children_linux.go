package probes

import (
	"github.com/rootline/rootline/internal/target"
	"github.com/rootline/rootline/trace"
)

// Watch polls for the programs that the run starts, and passes each to [Children.Started], until stop is called.
func (c *Children) Watch() (stop func()) {
	watcher, err := target.WatchDescendants(c.Started)
	if err != nil {
		c.sink.Note(trace.Note{Kind: trace.Limit, Text: "a program that a script starts with no probe may go unnoticed: " + err.Error()})
		return func() {}
	}
	return watcher.Close
}
