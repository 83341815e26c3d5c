package render

import (
	"github.com/rootline/rootline/diagnose"
	"github.com/rootline/rootline/trace"
)

// threadsJSON is a group of threads that were at the same lines. Every field but Count and Alike describes the first thread.
type threadsJSON struct {
	Scenario string      `json:"scenario"`
	Thread   uint64      `json:"thread"`
	Count    int         `json:"count"`
	Open     []frameJSON `json:"open"`
	// Alike has the innermost span of each of the other threads.
	Alike []trace.SpanID `json:"alike,omitempty"`
}

// frameJSON is one open span on a thread's stack.
type frameJSON struct {
	Span trace.SpanID `json:"span"`
	Kind trace.Kind   `json:"kind"`
	Name string       `json:"name"`
	File *string      `json:"file"`
	Line *int         `json:"line"`
	Args fieldsJSON   `json:"args"`
}

// threadsEntries converts a thread dump to JSON, with an entry for each group of threads.
func threadsEntries(r *trace.Recording, dump *diagnose.ThreadDump) (entries []threadsJSON) {
	for _, group := range dump.Groups {
		first := group[0]
		entry := threadsJSON{Scenario: first.Scenario.Name, Thread: first.Stops[0].Thread(), Count: len(group)}
		for _, stop := range first.Stops {
			entry.Open = append(entry.Open,
				frameJSON{stop.ID(), stop.Kind(), stop.Name(), orNull(r.Function(stop.Function()).File), orNull(stop.Line), stop.Args()})
		}
		for _, other := range group[1:] {
			entry.Alike = append(entry.Alike, other.Stops[0].ID())
		}
		entries = append(entries, entry)
	}
	return entries
}
