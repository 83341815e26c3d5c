package batch

import "github.com/rootline/rootline/probes/event"

// The collector applies the budget. The probes in the JVM and in Go also apply a looser form of it, so that the calls of a hot loop
// are not sent only to be dropped. Python's probe sends every call: its calls are slow enough for the collector to keep up with.
//
// In each scenario, and in the JVM on each thread:
//
//  1. The first calls of all functions together, the warm-up, are sent and not counted. A short scenario thus needs no table.
//  2. After the warm-up, each function has as many calls sent as the budget or the probe's minimum, whichever is more. The minimum
//     leaves the collector a choice of the last calls. A budget of 0 sends every call.
//  3. A further call is sent if its path has an edge that no counted call has taken, or if it fails. At most ExcusedCalls calls
//     of a function are sent for failing.
//  4. Any other call is only counted. A [Count] record reports such calls before the span above them ends, and after
//     UnreportedCalls of them at the latest.
const (
	// The JVM keeps a table for each thread and Go one for each scenario, so Go can afford to start counting sooner.
	JVMWarmUpCalls  = 1000
	JVMMinSentCalls = 1000
	GoWarmUpCalls   = 100
	GoMinSentCalls  = 300

	ExcusedCalls    = event.ExcusedCalls
	UnreportedCalls = 1 << 16
)

func budgetConstants() []Constant {
	return []Constant{
		{"JVM_WARM_UP_CALLS", JVMWarmUpCalls}, {"JVM_MIN_SENT_CALLS", JVMMinSentCalls}, {"GO_WARM_UP_CALLS", GoWarmUpCalls},
		{"GO_MIN_SENT_CALLS", GoMinSentCalls}, {"EXCUSED_CALLS", ExcusedCalls}, {"UNREPORTED_CALLS", UnreportedCalls},
	}
}
