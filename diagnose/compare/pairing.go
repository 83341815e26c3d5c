package compare

import "github.com/rootline/rootline/trace"

// Pairs pairs the scenarios of two recordings as [Recordings] does, without comparing them.
func Pairs(old, new *trace.Recording) ([]Pair, error) {
	before, after := newSide(old, nil), newSide(new, nil)
	findTwins(before, after)
	return pairScenarios(before, after)
}
