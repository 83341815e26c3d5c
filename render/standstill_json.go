package render

import (
	"github.com/rootline/rootline/diagnose"
	"github.com/rootline/rootline/trace"
)

// threadsJSON stands for those that were at the same lines. All but Count and Alike is of the first.
type threadsJSON struct {
	Scenario string     `json:"scenario"`
	Thread   uint64     `json:"thread"`
	Count    int        `json:"count"`
	Open     []stopJSON `json:"open"`
	// Alike has the innermost span of each other one.
	Alike []trace.SpanID `json:"alike,omitempty"`
}

type stopJSON struct {
	Span trace.SpanID `json:"span"`
	Kind trace.Kind   `json:"kind"`
	Name string       `json:"name"`
	File *string      `json:"file"`
	Line *int         `json:"line"`
	Args fieldsJSON   `json:"args"`
}

func threadsEntries(r *trace.Recording, still *diagnose.ThreadDump) (entries []threadsJSON) {
	for _, group := range still.Groups {
		first := group[0]
		entry := threadsJSON{Scenario: first.Scenario.Name, Thread: first.Stops[0].Thread(), Count: len(group)}
		for _, stop := range first.Stops {
			entry.Open = append(entry.Open,
				stopJSON{stop.ID(), stop.Kind(), stop.Name(), orNull(r.Function(stop.Function()).File), orNull(stop.Line), stop.Args()})
		}
		for _, other := range group[1:] {
			entry.Alike = append(entry.Alike, other.Stops[0].ID())
		}
		entries = append(entries, entry)
	}
	return entries
}
