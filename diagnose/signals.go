package diagnose

import (
	"math"
	"slices"

	"github.com/rootline/rootline/trace"
)

// Signal is one kind of evidence that the ranking weighs.
type Signal string

// The signals.
const (
	// Rarity is how few passing scenarios took a function's edges. Without it they all count alike.
	Rarity Signal = "rarity"
	// FailureCluster is how many of the other failed scenarios took them.
	FailureCluster Signal = "company"
	// Repeats is rarity among the calls that one scenario makes of a function, where no scenario passed.
	Repeats Signal = "repeats"
	// Stack is a function's place on the way by which an error came up.
	Stack Signal = "stack"
	// Divergence is that the most similar passing scenario ran a function, and went another way in it.
	Divergence Signal = "divergence"
	// Familiarity is that passing scenarios ran it at all. Where they did not, the fault is more often in whatever chose to call it.
	Familiarity Signal = "familiarity"
	// RejectedCall is that it ran within the call whose outcome the test rejected.
	RejectedCall Signal = "trial"
	// Depth is that something other than the test called it, or that the error came up through it.
	Depth Signal = "depth"
	// Work is that it did more than hand on what it was given, as an accessor does.
	Work Signal = "work"
	// Decision is that it answers yes or no. A wrong answer shows in the paths of its callers, and not in its own.
	Decision Signal = "decision"
	// Making is that the value which the test rejected first came out of it.
	Making Signal = "making"
	// WarmUp discounts what ran only to fill a cache.
	WarmUp Signal = "warm-up"
	// Effects is that a finding points at it.
	Effects Signal = "effects"
	// Recency is that version control says it has changed.
	Recency Signal = "recency"
	// Experiments is that a change to it made the failure pass, and broke no test.
	Experiments Signal = "experiments"
)

// Signals lists them.
var Signals = []Signal{
	Rarity, FailureCluster, Repeats, Stack, Divergence, Familiarity, RejectedCall, Depth, Work, Decision, Making, WarmUp, Effects, Recency, Experiments,
}

// Change is what version control says of a function.
type Change int

// The changes.
const (
	Unchanged Change = iota
	InLastCommit
	Uncommitted
)

// A place is where in the tree a function ran before the failure, and what it did there.
type place struct{ inTrial, deep, works, decides bool }

func (p place) or(other place) place {
	return place{p.inTrial || other.inTrial, p.deep || other.deep, p.works || other.works, p.decides || other.decides}
}

func (c *inquiry) places() map[trace.FunctionID]place {
	places := map[trace.FunctionID]place{}
	for n := range c.Tree.All() {
		if n.Kind() != trace.Call || !c.before(n) {
			continue
		}
		p, up := places[n.Function()], n.Parent()
		now := p.or(place{
			inTrial: c.RejectedCall.Valid() && c.RejectedCall.Contains(n), deep: p.deep || !up.Valid() || !c.isDriver(up),
			works: p.works || !relays(n), decides: n.ResultKind() == trace.Bool,
		})
		if now != p {
			places[n.Function()] = now
		}
	}
	return places
}

// relays reports whether a call ran one line, and gave back only values that it was given.
func relays(n trace.Node) bool {
	const oneLine = 2
	if len(n.Path()) > oneLine || n.Size() > 1 || n.HasError() {
		return false
	}
	given, gave := inputs(n), outputs(n)
	return gave != nil && !slices.ContainsFunc(gave, func(v trace.Value) bool { return !hasText(given, v) })
}

// A profile is what counts of a function and its closures together.
type profile struct {
	weight float64
	place
	tried, departs bool
}

func (p *profile) add(other profile) {
	*p = profile{p.weight + other.weight, p.or(other.place), p.tried || other.tried, p.departs || other.departs}
}

// score multiplies what a function's edges weigh by what else is known of it. docs/accuracy.md says how the factors were chosen.
func (c *inquiry) score(p profile, s *Suspect) float64 {
	score := math.Sqrt(p.weight)
	apply := func(signal Signal, holds bool, factor float64) {
		if holds && c.engine.Without != signal {
			score *= factor
		}
	}
	if s.Raised != nil {
		nearness := math.Sqrt(1 + 3/float64(1+s.Raised.Distance))
		apply(Stack, true, nearness)
		// With nothing to compare with, the weight is only a function's length.
		apply(Stack, c.Passing == 0, nearness)
	}
	apply(Divergence, p.departs, 1.6)
	apply(Familiarity, p.tried, 1.8)
	apply(RejectedCall, p.inTrial, 1.8)
	apply(Depth, p.deep || s.Raised != nil, 2)
	apply(Work, p.works, 3)
	apply(Making, s.Made.Text != "", 2)
	apply(Decision, p.decides, 1.5)
	apply(Effects, s.Finding != nil, 8)
	apply(Recency, s.Change == InLastCommit, 1.5)
	apply(Recency, s.Change == Uncommitted, 4)
	return score
}

func (c *inquiry) changeOf(f *trace.Function) Change {
	first, last := f.Line, f.Line
	if source := c.recording.Source(f.ID); source != nil {
		last = source.Line + len(source.Lines) - 1
	}
	changes := c.engine.changes
	switch touches := func(lines [2]int) bool { return lines[0] <= last && first <= lines[1] }; {
	case !slices.ContainsFunc(changes.Lines[f.File], touches):
		return Unchanged
	case changes.Committed:
		return InLastCommit
	}
	return Uncommitted
}

// blamed returns the call that a finding points at, or the one that made the effect which it does.
func (c *inquiry) blamed(f *Finding) trace.Node {
	n := c.Tree.Node(f.Blame)
	for n.Valid() && n.Kind() != trace.Call {
		n = n.Parent()
	}
	return n
}

func (c *inquiry) findingOn(function trace.FunctionID) *Finding {
	for i := range c.Findings {
		if n := c.blamed(&c.Findings[i]); n.Valid() && n.Function() == function {
			return &c.Findings[i]
		}
	}
	return nil
}
