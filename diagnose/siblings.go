package diagnose

import (
	"slices"

	"github.com/rootline/rootline/trace"
)

// siblings returns the few calls of the same function that are nearest to a call, under its parent or under other calls of the parent's
// function beside it.
func siblings(call trace.Node) (calls []trace.Node) {
	const most = 5
	if !call.Parent().Valid() {
		return nil
	}
	caller := call.Parent()
	parents := slices.Values([]trace.Node{caller})
	if caller.Parent().Valid() {
		parents = caller.Parent().Children()
	}
	// Only the last few calls are kept, until enough have come after the one that is asked about.
	for parent := range parents {
		for n := range parent.Children() {
			if n.Function() != call.Function() || parent.Name() != caller.Name() {
				continue
			}
			if at := slices.Index(calls, call); len(calls) == most && 0 <= at && at <= most/2 {
				return calls
			}
			if len(calls) == most {
				calls = slices.Delete(calls, 0, 1)
			}
			calls = append(calls, n)
		}
	}
	return calls
}
