package diagnose_test

import (
	"fmt"
	"slices"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rootline/rootline/diagnose"
	"github.com/rootline/rootline/internal/scripted"
	"github.com/rootline/rootline/probes/event"
	"github.com/rootline/rootline/trace"
)

func truth(holds bool) trace.Value {
	return trace.Value{Kind: trace.Bool, Text: strconv.FormatBool(holds)}
}

// The caller loops over lines 2 to 5, and calls rejects for each item at line 3. Only the failure goes on to line 4.
func TestTheCalleeThatSentItsCallerDownARareBranchFollowsThatCaller(t *testing.T) {
	for _, c := range []struct {
		name                         string
		items, lines                 []int32
		callsOnRareLine, isCallKnown bool
	}{
		{"one call", []int32{1}, []int32{2, 3, 4, 6}, false, true},
		{"the branch leaves the loop", []int32{0, 0, 1}, []int32{2, 3, 5, 2, 3, 4, 6}, false, true},
		{"the branch makes a call", []int32{0, 1, 0}, []int32{2, 3, 5, 2, 3, 4, 5, 2, 6}, true, true},
		{"the branch leaves no trace", []int32{0, 1, 0}, []int32{2, 3, 5, 2, 3, 4, 5, 2, 6}, false, false},
	} {
		run := scripted.Start(t, 100)
		sweep := func(test event.Span, items, lines []int32) {
			caller := run.Call(test, "sweep")
			call := func(line int, name string) event.Span {
				return caller.Call(event.Call{Begin: event.Begin{Time: run.Now(), CallLine: line}, Func: run.Func(name)})
			}
			for _, item := range items {
				run.Return(call(3, "rejects"), truth(item == 1), 2)
				if item == 1 && c.callsOnRareLine {
					run.Return(call(4, "discard"), nothing)
				}
			}
			path := slices.Compact(slices.SortedFunc(slices.Values(through(lines...)), trace.Edge.Compare))
			caller.End(event.End{Time: run.Now(), Ending: trace.Returned, Path: path})
		}
		for i := range 20 {
			run.Test(fmt.Sprint("TestPass", i), func(test event.Span) string { sweep(test, []int32{0}, []int32{2, 3, 5, 2, 6}); return "" })
		}
		run.Test("TestFail", func(test event.Span) string { sweep(test, c.items, c.lines); return "wrong" })
		d := diagnosis(t, run)
		i := slices.IndexFunc(d.Suspects, func(s diagnose.Suspect) bool { return s.Function.Name == "rejects" })
		require.Positive(t, i, c.name)
		assert.InDelta(t, 0.95, d.Suspects[i].Score/d.Suspects[slices.Index(suspects(d), "sweep")].Score, 0.001, c.name)
		assert.Equal(t, "true", d.Suspects[i].Call.Result().Text, c.name)
		assert.Equal(t, c.isCallKnown, d.Suspects[i].Answered, c.name)
	}
}
