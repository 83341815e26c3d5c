package diagnose

import (
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/rootline/rootline/effect/kinds"
	"github.com/rootline/rootline/trace"
)

// Signal is one kind of evidence that the ranking weighs.
type Signal string

// The signals.
const (
	// Rarity is how few passing scenarios took a function's edges. Without it they all count alike.
	Rarity Signal = "rarity"
	// FailureCluster is how many of the other failed scenarios took a function's edges.
	FailureCluster Signal = "failure-cluster"
	// Repeats is rarity among the calls that one scenario makes of a function, where no scenario passed.
	Repeats Signal = "repeats"
	// Stack is how near a function is to the origin of an error that propagated through it.
	Stack Signal = "stack"
	// Divergence is that the most similar passing scenario ran a function, and went another way in it.
	Divergence Signal = "divergence"
	// Familiarity is that passing scenarios ran the function at all. If none did, the fault is more often in the code that chose to call
	// it.
	Familiarity Signal = "familiarity"
	// RejectedCall is that the function ran within the call whose outcome the test rejected.
	RejectedCall Signal = "rejected-call"
	// Depth is that code other than the test called the function, or that the error propagated through it.
	Depth Signal = "depth"
	// Work is that the function did more than return what it was given, which is all that an accessor does.
	Work Signal = "work"
	// Decision is that the function returns a boolean. A wrong answer shows in the paths of its callers, and not in its own.
	Decision Signal = "decision"
	// Making is that the function first produced the value which the test rejected.
	Making Signal = "making"
	// Trail is that the function is a step of the cause chain, or held a value on one of its trails.
	Trail Signal = "chain"
	// Answer is that the function's caller went an unusual way from the line of the call.
	Answer Signal = "answer"
	// Words is that the function's name has a word of the test's name, of the failed check or of a field on the chain.
	Words Signal = "words"
	// WarmUp discounts what ran only to fill a cache.
	WarmUp Signal = "warm-up"
	// Effects is that a finding points at the function.
	Effects Signal = "effects"
	// Recency is that version control says the function has changed.
	Recency Signal = "recency"
	// Experiments is that a mutation of the function made the failure pass, and broke no test.
	Experiments Signal = "experiments"
)

// Signals lists every signal.
var Signals = []Signal{
	Rarity, FailureCluster, Repeats, Stack, Divergence, Familiarity, RejectedCall, Depth, Work, Decision, Making,
	Trail, Answer, Words, WarmUp, Effects, Recency, Experiments,
}

// Change says whether, and how recently, a function's source was changed according to version control.
type Change int

// The changes.
const (
	Unchanged Change = iota
	InLastCommit
	Uncommitted
)

// A callTraits says which of the signals RejectedCall, Depth, Work and Decision hold for any call of a function before the failure.
type callTraits struct{ inRejectedCall, deep, works, decides bool }

func (p callTraits) or(other callTraits) callTraits {
	return callTraits{p.inRejectedCall || other.inRejectedCall, p.deep || other.deep, p.works || other.works, p.decides || other.decides}
}

// traitsByFunction returns each function's [callTraits], gathered from its calls before the failure.
func (c *analysis) traitsByFunction() map[trace.FunctionID]callTraits {
	traits := map[trace.FunctionID]callTraits{}
	// A client library through which the test sends its requests is no deeper than the test.
	isClient := map[trace.Node]bool{}
	for _, n := range c.symptom.seen {
		if request := trace.Find(n.Subtree(), kinds.IsOutgoing); n.Kind() == trace.Call && request.Valid() && isTestsOwnRequest(request) {
			for up := range request.Ancestors() {
				isClient[up] = true
			}
		}
	}
	for n := range c.Tree.All() {
		if n.Kind() != trace.Call || !c.beganBeforeFailure(n) ||
			len(isClient) > 0 && (isClient[n] || isClient[n.Parent()] && !c.isDriver(n.Parent())) {
			continue
		}
		p, up := traits[n.Function()], n.Parent()
		now := p.or(callTraits{
			inRejectedCall: c.RejectedCall.Valid() && c.RejectedCall.Contains(n), deep: p.deep || !up.Valid() || !c.isDriver(up),
			works: p.works || !isPassThrough(n), decides: n.ResultKind() == trace.Bool,
		})
		if now != p {
			traits[n.Function()] = now
		}
	}
	return traits
}

// isPassThrough reports whether a call ran one line, and gave back only values that it was given.
func isPassThrough(n trace.Node) bool {
	const oneLine = 2
	if len(n.Path()) > oneLine || n.Size() > 1 || n.HasError() {
		return false
	}
	given, gave := inputs(n), outputs(n)
	return gave != nil && !slices.ContainsFunc(gave, func(v trace.Value) bool { return !hasText(given, v) })
}

// A functionSignals has the evidence against a function and its closures together. weight is the sum of the weights of their edges.
type functionSignals struct {
	weight float64
	// onChain is the factor for the function's place on the chain, or zero.
	onChain float64
	// words is how much its name has in common with the failure, from 0 to 1.
	words float64
	callTraits
	ranInPassing, diverges bool
}

// add merges in the evidence against another function of the same group, such as a closure.
func (p *functionSignals) add(other functionSignals) {
	p.weight += other.weight
	p.words = max(p.words, other.words)
	p.onChain = max(p.onChain, other.onChain)
	p.callTraits = p.or(other.callTraits)
	p.ranInPassing = p.ranInPassing || other.ranInPassing
	p.diverges = p.diverges || other.diverges
}

// score returns a suspect's score: the square root of its edges' weight, times a factor for each signal that holds. docs/accuracy.md says
// how the factors were chosen.
func (c *analysis) score(p functionSignals, s *Suspect) float64 {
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
	apply(Divergence, p.diverges, 1.6)
	apply(Familiarity, p.ranInPassing, 1.8)
	apply(RejectedCall, p.inRejectedCall, 1.8)
	apply(Depth, p.deep || s.Raised != nil, 2)
	apply(Work, p.works, 3)
	apply(Making, s.Made.Text != "", 2)
	apply(Trail, p.onChain > 0, p.onChain)
	// A failed check names the function that the test called, whatever is wrong.
	// An application has many features, and a name tells more of which is meant.
	apply(Words, p.deep && c.isStateful, 1+2*p.words)
	apply(Words, p.deep && !c.isStateful, 1+p.words/2)
	apply(Decision, p.decides, 1.5)
	apply(Effects, s.Finding != nil, 8)
	apply(Recency, s.Change == InLastCommit, 1.5)
	apply(Recency, s.Change == Uncommitted, 4)
	return score
}

// A placeOnChain is what the chain says of one function: its calls that are steps, the factor for that, and the lines at which values
// passed.
type placeOnChain struct {
	calls  []trace.Node
	weight float64
	lines  []int
	// naming has the lines that name the field in which a step had its value.
	naming []int
}

// placesOnChain returns a [placeOnChain] for each function that is a step of the chain, called one, or held a traced value.
func (c *analysis) placesOnChain() map[trace.FunctionID]placeOnChain {
	places := map[trace.FunctionID]placeOnChain{}
	for holder, h := range c.trailHolders {
		places[holder.Function()] = placeOnChain{lines: append(places[holder.Function()].lines, h.lines...)}
	}
	for _, step := range c.Chain {
		call, line := step.Span, 0
		switch {
		case call.Kind() != trace.Call:
			call, line = call.Parent(), call.CallLine()
		case step.At.Span.Valid() && step.At.Span.Parent() == call:
			line = step.At.Span.CallLine()
		}
		if !call.Valid() || call.Kind() != trace.Call {
			continue
		}
		place := places[call.Function()]
		place.calls, place.lines = append(place.calls, call), append(place.lines, line)
		if c.isStateful {
			place.weight = max(place.weight, stepFactor(step))
		}
		for _, at := range append([]Occurrence{step.At}, step.From...) {
			place.naming = append(place.naming, c.linesWithName(call, at.Name)...)
		}
		if step.Span.Kind() != trace.Call {
			place.lines = append(place.lines, c.linesOfStatement(call, step.Span)...)
		} else if step.At.Span == call && step.At.Direction == CameOut {
			place.lines = append(place.lines, exitLine(call))
		}
		places[call.Function()] = place
		if caller := call.Parent(); caller.Valid() && caller.Kind() == trace.Call {
			place = places[caller.Function()]
			place.lines = append(place.lines, call.CallLine())
			places[caller.Function()] = place
		}
	}
	return places
}

// stepFactor returns the factor by which a step raises its function's score. A step that made or changed a value counts for more than a
// step that moved it.
func stepFactor(step Step) float64 {
	switch {
	case step.Relation == Precedes || step.Relation == Rejected || step.Relation == Informs:
		return 1
	case step.Relation == Raises, step.Span.Kind() != trace.Call && step.priority <= telling && step.Relation != Reads:
		return 2
	case step.priority <= telling && step.Relation != Reads && (step.Relation != Carries || step.priority <= decisive):
		return 3
	}
	return 1.5
}

// linesWithName returns the lines of a call's function that have a name, unless the name is generic or on many lines.
func (c *analysis) linesWithName(call trace.Node, name string) (lines []int) {
	const few = 4
	source := c.recording.Source(call.Function())
	for i := 1; source != nil && !slices.Contains(genericNames, NameKey(name)) && i < len(source.Lines); i++ {
		if c.isNamedOnLine(call, source.Line+i, name) {
			lines = append(lines, source.Line+i)
		}
	}
	if len(lines) > few {
		return nil
	}
	return lines
}

var onlyAColumn = regexp.MustCompile(`(?i)^[\w.]+( as \w+| ?= ?[$?:]\w*)?,?$`)

// linesOfStatement returns the lines of a call's function that are part of the text of one of its effects, and do more than name a column.
func (c *analysis) linesOfStatement(call, effect trace.Node) (lines []int) {
	const shortest = 12
	source := c.recording.Source(call.Function())
	for i := 0; source != nil && i < len(source.Lines); i++ {
		line := strings.TrimSpace(source.Lines[i])
		if len(line) >= shortest && !onlyAColumn.MatchString(line) && strings.Contains(effect.Name(), line) {
			lines = append(lines, source.Line+i)
		}
	}
	return lines
}

// changeOf returns whether the last commit or an uncommitted edit touched a function's lines.
func (c *analysis) changeOf(f *trace.Function) Change {
	first, last := f.Line, f.Line
	if source := c.recording.Source(f.ID); source != nil {
		first, last = source.Line, source.Line+len(source.Lines)-1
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

// blamed returns the call that a finding points at. If the finding points at an effect, that is the call which made the effect.
func (c *analysis) blamed(f *Finding) trace.Node {
	n := c.Tree.Node(f.Blame)
	for n.Valid() && n.Kind() != trace.Call {
		n = n.Parent()
	}
	return n
}

// findingOn returns the first finding that blames a call of a function, or nil.
func (c *analysis) findingOn(function trace.FunctionID) *Finding {
	for i := range c.Findings {
		if n := c.blamed(&c.Findings[i]); n.Valid() && n.Function() == function {
			return &c.Findings[i]
		}
	}
	return nil
}
