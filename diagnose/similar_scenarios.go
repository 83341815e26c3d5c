package diagnose

import (
	"cmp"
	"slices"

	"github.com/rootline/rootline/trace"
)

const (
	// maxComparedScenarios bounds the passing scenarios whose spans are read for one diagnosis, and maxComparedSpans the sum of their
	// spans.
	maxComparedScenarios = 10
	maxComparedSpans     = 20_000
	// warmUpFactor is how many times more spans a warm-up has than a passing call with the same arguments and result.
	warmUpFactor = 3
)

// A spectrumMember is one passing scenario of a spectrum, with the numbers of its edges.
type spectrumMember struct {
	// scenario is nil if its spans cannot be read: it was sampled, trimmed or borrowed.
	scenario *trace.Scenario
	edges    []int32
	// kept counts its calls that have spans.
	kept int
}

// took reports whether one passing scenario took an edge of a function.
func (s *spectrum) took(m *spectrumMember, function trace.FunctionID, edge trace.Edge) bool {
	number, known := s.numbers[functionEdge{function, edge}]
	return known && slices.Contains(m.edges, number)
}

// bySimilarity returns the members, ordered by the share of edges that they have in common with some coverage records, the largest first.
func (s *spectrum) bySimilarity(records []trace.Coverage) []*spectrumMember {
	own, size := make([]bool, len(s.numbers)), 0
	for _, t := range records {
		for _, edge := range edgesOf(t) {
			if number, known := s.numbers[functionEdge{t.Function, edge}]; known {
				own[number] = true
			}
			size++
		}
	}
	similarity := map[*spectrumMember]float64{}
	for _, m := range s.members {
		both := 0
		for _, number := range m.edges {
			if own[number] {
				both++
			}
		}
		similarity[m] = float64(both) / float64(max(len(m.edges)+size-both, 1))
	}
	return slices.SortedStableFunc(slices.Values(s.members), func(a, b *spectrumMember) int {
		return cmp.Compare(similarity[b], similarity[a])
	})
}

// diverges reports whether the most similar passing scenario ran a function, and missed an edge that the subject took in it.
func (c *analysis) diverges(t trace.Coverage) bool {
	return len(c.similar) > 0 && c.passing.took(c.similar[0], t.Function, entry) &&
		slices.ContainsFunc(t.Path, func(edge trace.Edge) bool { return !c.passing.took(c.similar[0], t.Function, edge) })
}

// A callValues is a call's function with its rendered arguments and result. Calls with equal callValues did the same job.
type callValues struct {
	function trace.FunctionID
	values   string
}

func callValuesOf(n trace.Node) callValues {
	return callValues{n.Function(), argsOf(n).String() + n.Result().String()}
}

// warmUps returns the calls that did far more work than any call with the same arguments and result in a similar passing scenario. Such a
// call has filled a cache, or built something that later calls reuse.
func (c *analysis) warmUps() (map[trace.Node]bool, error) {
	largest := map[trace.FunctionID]int{}
	for n := range c.Tree.All() {
		if n.Size() > warmUpFactor && n.Kind() == trace.Call && !n.HasError() && !c.isTestCode(n) {
			largest[n.Function()] = max(largest[n.Function()], n.Size())
		}
	}
	sizes, seen, read := map[callValues]int{}, map[trace.FunctionID]int{}, 0
	for _, m := range c.similar[:min(len(c.similar), maxComparedScenarios)] {
		if m.scenario == nil {
			continue
		}
		if read+m.kept > maxComparedSpans {
			break
		}
		tree, err := c.recording.Tree(m.scenario.ID)
		if err != nil {
			return nil, err
		}
		read += tree.Len()
		for n := range tree.All() {
			if largest[n.Function()] > warmUpFactor {
				key := callValuesOf(n)
				sizes[key], seen[n.Function()] = max(sizes[key], n.Size()), min(cmp.Or(seen[n.Function()], n.Size()), n.Size())
			}
		}
	}
	found := map[trace.Node]bool{}
	for n := range c.Tree.All() {
		if n.Size() <= warmUpFactor {
			continue
		}
		if least := seen[n.Function()]; least > 0 && n.Size() > warmUpFactor*least && !n.HasError() {
			if size := sizes[callValuesOf(n)]; size > 0 && n.Size() > warmUpFactor*size {
				found[n] = true
			}
		}
	}
	return found, nil
}
