package diagnose

import (
	"slices"

	"github.com/rootline/rootline/trace"
)

// Counterpart is the call in a passing scenario that is most like some other call of the same function.
type Counterpart struct {
	Span     trace.Node
	Scenario *trace.Scenario
	// Args holds the parts of its arguments that were seen to differ from the other call's, named by their paths. Parts that were not
	// read may differ too.
	Args []trace.Field
}

const (
	// maxCounterpartScenarios bounds the passing scenarios that are searched for one counterpart, and maxCounterpartCalls the calls that
	// are compared in each.
	maxCounterpartScenarios = 2
	maxCounterpartCalls     = 50
)

// Counterpart returns the passing call to set beside a call, or nil if no passing scenario kept a call of its function. It looks in the
// passing scenarios that are most like the call's own, and prefers the same caller and then the fewest differing arguments.
func (e *Engine) Counterpart(call trace.Node) (*Counterpart, error) {
	subject := e.recording.Scenario(call.Scenario())
	passing, similar, err := e.similarTo(subject)
	if err != nil {
		return nil, err
	}
	var best *Counterpart
	bestDistance, searched := 0, 0
	args := argsOf(call)
	for _, m := range similar {
		if m.scenario == nil || m.scenario == subject || m.kept > maxPassingSpans || !passing.took(m, call.Function(), entry) {
			continue
		}
		tree, err := e.passingTree(m.scenario)
		if err != nil {
			return nil, err
		}
		compared := 0
		for n := range tree.CallsOf(call.Function()) {
			differing := differences(argsOf(n), args, "")
			distance := len(differing)
			if callerOf(n) != callerOf(call) {
				distance += 100
			}
			if best == nil || distance < bestDistance {
				best, bestDistance = &Counterpart{Span: n, Scenario: m.scenario, Args: differing}, distance
			}
			if compared++; compared == maxCounterpartCalls {
				break
			}
		}
		if searched++; searched == maxCounterpartScenarios {
			break
		}
	}
	return best, nil
}

// callerOf returns the function of a span's parent, or zero.
func callerOf(n trace.Node) trace.FunctionID {
	if !n.Parent().Valid() {
		return 0
	}
	return n.Parent().Function()
}

// similarTo returns the spectrum of the scenarios that s is compared with, and its members with the most similar first.
func (e *Engine) similarTo(s *trace.Scenario) (*spectrum, []*spectrumMember, error) {
	passing, err := e.spectrum(e.peersOf(s))
	if err != nil {
		return nil, nil, err
	}
	if e.lastSimilar.to != s {
		records, err := e.recording.Coverage(s.ID)
		if err != nil {
			return nil, nil, err
		}
		e.lastSimilar = similarScenarios{s, passing.bySimilarity(records)}
	}
	return passing, e.lastSimilar.members, nil
}

// similarScenarios has the passing scenarios in the order of their likeness to one scenario.
type similarScenarios struct {
	to      *trace.Scenario
	members []*spectrumMember
}

// maxPassingSpans bounds the spans of passing scenarios that an engine holds at once. A larger scenario is not read for a comparison.
const maxPassingSpans = 300_000

// passingTree returns the tree of a passing scenario, and caches it for the next comparison.
func (e *Engine) passingTree(s *trace.Scenario) (*trace.Tree, error) {
	if tree := e.passingTrees[s]; tree != nil {
		return tree, nil
	}
	tree, err := e.recording.Tree(s.ID)
	if err != nil {
		return nil, err
	}
	held := tree.Len()
	for _, other := range e.passingTrees {
		held += other.Len()
	}
	if held > maxPassingSpans {
		clear(e.passingTrees)
	}
	e.passingTrees[s] = tree
	return tree, nil
}

// LinesOf returns the lines that a path passed through, in rising order.
func LinesOf(path []trace.Edge) (lines []int) {
	for _, edge := range path {
		for _, line := range []int32{edge.From, edge.To} {
			if line > 0 {
				lines = append(lines, int(line))
			}
		}
	}
	slices.Sort(lines)
	return slices.Compact(lines)
}
