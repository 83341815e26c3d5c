package diagnose

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/rootline/rootline/effect"
	"github.com/rootline/rootline/effect/kinds"
	"github.com/rootline/rootline/trace"
)

const (
	// maxMiddle bounds the steps between the suspect and the symptom.
	maxMiddle = 6
	// maxFollowed bounds the values that are followed at once.
	maxFollowed = 32
	// maxCallers is how many of the suspect's callers the chain shows when no value connects the suspect to the symptom.
	maxCallers = 3
)

// Relation is what ties a step into its chain.
type Relation int

// The relations.
const (
	// Suspected is the suspect's call.
	Suspected Relation = iota
	// Receives is a span that was given Value, which Other made.
	Receives
	// Returns is a caller that handed on Value, which Other made.
	Returns
	// Calls is a caller of Other.
	Calls
	// Follows is an effect that no value connects to the suspect. It is in the chain because it repeats an earlier write.
	Follows
	// Raises is where the failure's panic or exception began.
	Raises
	// Stuck is the call that was still running at the failure.
	Stuck
	// Rejected is the span that gave the test the value which its message names.
	Rejected
	// Precedes is the last recorded span that the test started before it failed.
	Precedes
	// Answers is a request that failed, because of the steps before it.
	Answers
	// Warns is the log line that stands for the failure.
	Warns
)

// Step is one link of a chain. One span can be two steps in a row, as suspect and as symptom.
type Step struct {
	Span     trace.Node
	Relation Relation
	Other    trace.Node
	Value    trace.Value
	// Repeats is an earlier write or request to the same place.
	Repeats trace.Node
	// Contrast is set on the suspect's call, if there is another call to compare it with.
	Contrast *Contrast
}

// Contrast is the most similar call of the same function that went another way.
type Contrast struct {
	Span trace.Node
	// Scenario is the passing scenario that has the call. It is nil if the call is in the scenario under diagnosis.
	Scenario *trace.Scenario
	// Args holds the arguments that differ from those of the suspect's call.
	Args []trace.Field
}

// A trackedValue is a value that the chain follows, with the span that produced it.
type trackedValue struct {
	value trace.Value
	maker trace.Node
}

// chain fills in the steps from the first suspect's call to the symptom.
func (c *analysis) chain() error {
	last := c.symptom.last
	if len(c.Suspects) > 0 && c.Suspects[0].Call.Valid() {
		call := c.Suspects[0].Call
		contrast, err := c.contrast(&c.Suspects[0])
		if err != nil {
			return err
		}
		c.Chain = []Step{{Span: call, Relation: Suspected, Contrast: contrast}}
		c.Siblings = siblings(call)
		middle := c.follow(call)
		if len(middle) == 0 {
			middle = c.connect(call)
		}
		// If the suspect's call raised the error itself, there are no steps between. Failed requests are added at the end.
		c.Chain = append(c.Chain, slices.DeleteFunc(middle, func(s Step) bool {
			return call == last && call == c.symptom.origin || slices.Contains(c.symptom.hops, s.Span)
		})...)
	}
	if origin := c.symptom.origin; origin.Valid() && origin != last {
		c.Chain = append(slices.DeleteFunc(c.Chain, func(s Step) bool { return s.Span == origin && s.Relation != Suspected }),
			Step{Span: origin, Relation: Raises})
	}
	if last.Valid() {
		c.Chain = append(c.Chain, Step{Span: last, Relation: c.symptom.relation})
	}
	for _, hop := range slices.Backward(c.symptom.hops) {
		if hop != last {
			c.Chain = append(c.Chain, Step{Span: hop, Relation: Answers})
		}
	}
	return nil
}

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

// producedValues returns the distinctive values that came out of a span and did not go in.
func producedValues(n trace.Node) []trackedValue {
	var tracked []trackedValue
	given := inputs(n)
	for _, v := range outputs(n) {
		if distinctive(v) && !hasText(given, v) {
			tracked = append(tracked, trackedValue{v, n})
		}
	}
	return tracked
}

// findTracked returns the first tracked value that was produced by a given time and occurs among some values.
func findTracked(tracked []trackedValue, values []trace.Value, by time.Duration) (trackedValue, bool) {
	for _, l := range tracked {
		if l.maker.End() <= by && slices.ContainsFunc(values, func(v trace.Value) bool { return holds(v, l.value) }) {
			return l, true
		}
	}
	return trackedValue{}, false
}

// trackedInputOf returns the first tracked value that a span was given.
func trackedInputOf(tracked []trackedValue, n trace.Node) (trackedValue, bool) {
	if !slices.ContainsFunc(tracked, func(l trackedValue) bool {
		return n.MayMention(l.value.Text) || n.Kind() != trace.Call && strings.Contains(n.Name(), l.value.Text)
	}) {
		return trackedValue{}, false
	}
	return findTracked(tracked, significantInputs(n), n.Start())
}

func byStart(a, b trace.Node) int { return cmp.Compare(a.Start(), b.Start()) }

// follow returns the spans that the suspect's result went to, and the repeated effects after it.
func (c *analysis) follow(call trace.Node) []Step {
	own := producedValues(call)
	tracked := slices.Clone(own)
	var steps []Step
	writes, addedEffects := map[string]trace.Node{}, map[string]bool{}
	// The chain shows only the first of a loop's effects. A later effect is added only after a call, so that condense can see that the
	// call merely carried a value to it.
	add := func(step Step) {
		isEffect := step.Span.Kind() != trace.Call
		if isEffect && addedEffects[step.Span.Name()] && steps[len(steps)-1].Span.Kind() != trace.Call {
			return
		}
		if steps = append(steps, step); isEffect {
			addedEffects[step.Span.Name()] = true
		}
	}
	for n := range c.Tree.ByStart() {
		step := Step{Span: n, Relation: Follows}
		if isWrite(n) {
			step.Repeats, writes[n.Name()] = writes[n.Name()], n
		}
		// The server's span of a recorded request only repeats the client's span.
		if n.Start() <= call.Start() || !c.before(n) || n == c.symptom.last || c.isTestCode(n) || kinds.IsIncoming(n) && n.Parent().Valid() {
			continue
		}
		if l, found := trackedInputOf(tracked, n); found {
			step.Relation, step.Other, step.Value = Receives, l.maker, l.value
			var fresh []trackedValue
			if n.Kind() == trace.Call {
				fresh = producedValues(n)
				tracked = append(tracked, fresh[:max(min(len(fresh), maxFollowed-len(tracked)), 0)]...)
			}
			if n.Kind() != trace.Call || len(fresh) > 0 {
				add(step)
			}
		} else if step.Repeats.Valid() {
			add(step)
		}
	}
	var outermost []Step
	for up := range call.Ancestors() {
		if l, found := findTracked(own, outputs(up), up.End()); found && up != c.symptom.last && !c.isTestCode(up) {
			outermost = []Step{{Span: up, Relation: Returns, Other: l.maker, Value: l.value}}
		}
	}
	return condense(append(steps, outermost...))
}

// condense keeps the most informative steps, in the order in which they had their effect.
func condense(steps []Step) []Step {
	// A call that merely carries a value to an effect adds nothing to that effect. A loop adds nothing
	// to its first round.
	first := map[string]Step{}
	for i, s := range steps {
		carries := s.Span.Kind() == trace.Call && s.Relation == Receives &&
			i+1 < len(steps) && s.Span.Contains(steps[i+1].Span)
		if _, seen := first[s.Span.Name()]; !seen && !carries {
			first[s.Span.Name()] = s
		}
	}
	moment := func(s Step) time.Duration {
		if s.Relation == Returns {
			return s.Span.End()
		}
		return s.Span.Start()
	}
	weight := func(s Step) int {
		switch {
		case kinds.IsLog(s.Span):
			return 2
		case s.Span.Kind() == trace.Call:
			return 1
		}
		return 0
	}
	inTime := func(a, b Step) int {
		return cmp.Or(cmp.Compare(moment(a), moment(b)), cmp.Compare(a.Span.ID(), b.Span.ID()))
	}
	steps = slices.SortedFunc(maps.Values(first), func(a, b Step) int { return cmp.Or(weight(a)-weight(b), inTime(a, b)) })
	steps = steps[:min(len(steps), maxMiddle)]
	slices.SortFunc(steps, inTime)
	return steps
}

// connect returns the calls between the suspect and the symptom, where no value joins them.
func (c *analysis) connect(call trace.Node) []Step {
	var steps []Step
	last := c.symptom.last
	if last.Valid() && call.Contains(last) {
		return nil
	}
	below := call
	for up := range call.Ancestors() {
		if up == last || c.isTestCode(up) || len(steps) == maxCallers {
			break
		}
		steps = append(steps, Step{Span: up, Relation: Calls, Other: below})
		below = up
		if last.Valid() && up.Contains(last) {
			break
		}
	}
	return steps
}

// isWrite reports whether an effect may change something outside the process.
func isWrite(n trace.Node) bool { return kinds.Describe(n).Access == effect.Writes }

// contrast looks for a call of the suspect that went another way: first in the same scenario, then in the most similar passing scenario.
func (c *analysis) contrast(s *Suspect) (*Contrast, error) {
	if found := closestCall(s, c.Tree); found != nil && s.Line != 0 {
		return found, nil
	}
	i := slices.IndexFunc(c.similar, func(m *spectrumMember) bool { return m.scenario != nil && c.passing.took(m, s.Function.ID, entry) })
	if i < 0 {
		return nil, nil
	}
	tree, err := c.recording.Tree(c.similar[i].scenario.ID)
	if err != nil {
		return nil, err
	}
	found := closestCall(s, tree)
	if found != nil {
		found.Scenario = c.similar[i].scenario
	}
	return found, nil
}

// closestCall returns the call in a tree that avoided the suspect's rarest edge and differs from its call in the fewest arguments, or
// nil.
func closestCall(s *Suspect, tree *trace.Tree) *Contrast {
	const maxCompared = 200
	var best *Contrast
	compared := 0
	for n := range tree.CallsOf(s.Function.ID) {
		if n == s.Call || n.Ending() != trace.Returned || slices.Contains(n.Path(), s.rarest) {
			continue
		}
		if args := differences(argsOf(n), argsOf(s.Call), ""); best == nil || len(args) < len(best.Args) {
			best = &Contrast{Span: n, Args: args}
		}
		if compared++; compared == maxCompared {
			break
		}
	}
	return best
}
