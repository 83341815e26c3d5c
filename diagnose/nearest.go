package diagnose

import (
	"cmp"
	"slices"

	"github.com/rootline/rootline/trace"
)

const (
	// mostVouching bounds the passing scenarios whose spans are read for one diagnosis, and vouchingSpans the sum of those.
	mostVouching  = 10
	vouchingSpans = 20_000
	// detour is how many times more spans a call must have had than its like.
	detour = 3
)

// A member is one passing scenario of a spectrum, with the numbers of its edges.
type member struct {
	// scenario is nil for one whose spans are not at hand.
	scenario *trace.Scenario
	edges    []int32
	// kept counts its calls that have spans.
	kept int
}

func (s *spectrum) took(m *member, function trace.FunctionID, edge trace.Edge) bool {
	number, known := s.numbers[functionEdge{function, edge}]
	return known && slices.Contains(m.edges, number)
}

// byLikeness returns the members, with those first that have the largest share of edges in common with some tallies.
func (s *spectrum) byLikeness(tallies []trace.Coverage) []*member {
	own, size := make([]bool, len(s.numbers)), 0
	for _, t := range tallies {
		for _, edge := range edgesOf(t) {
			if number, known := s.numbers[functionEdge{t.Function, edge}]; known {
				own[number] = true
			}
			size++
		}
	}
	likeness := map[*member]float64{}
	for _, m := range s.members {
		both := 0
		for _, number := range m.edges {
			if own[number] {
				both++
			}
		}
		likeness[m] = float64(both) / float64(max(len(m.edges)+size-both, 1))
	}
	return slices.SortedStableFunc(slices.Values(s.members), func(a, b *member) int { return cmp.Compare(likeness[b], likeness[a]) })
}

// departs reports whether the most similar passing scenario ran a function, and missed an edge that the subject took in it.
func (c *inquiry) departs(t trace.Coverage) bool {
	return len(c.alike) > 0 && c.passing.took(c.alike[0], t.Function, entry) &&
		slices.ContainsFunc(t.Path, func(edge trace.Edge) bool { return !c.passing.took(c.alike[0], t.Function, edge) })
}

// An exchange is what a call was given and gave back.
type exchange struct {
	function trace.FunctionID
	values   string
}

func exchangeOf(n trace.Node) exchange {
	return exchange{n.Function(), argsOf(n).String() + n.Result().String()}
}

// warmUps returns the calls that did far more work than any in a similar passing scenario with the same arguments and result.
// Such a call has filled a cache, or made what later ones find ready.
func (c *inquiry) warmUps() (map[trace.Node]bool, error) {
	largest := map[trace.FunctionID]int{}
	for n := range c.Tree.All() {
		if n.Kind() == trace.Call && !n.HasError() && !c.isTestCode(n) {
			largest[n.Function()] = max(largest[n.Function()], n.Size())
		}
	}
	sizes, seen, read := map[exchange]int{}, map[trace.FunctionID]int{}, 0
	for _, m := range c.alike[:min(len(c.alike), mostVouching)] {
		if m.scenario == nil {
			continue
		}
		if read+m.kept > vouchingSpans {
			break
		}
		tree, err := c.recording.Tree(m.scenario.ID)
		if err != nil {
			return nil, err
		}
		read += tree.Len()
		for n := range tree.All() {
			if largest[n.Function()] > detour {
				key := exchangeOf(n)
				sizes[key], seen[n.Function()] = max(sizes[key], n.Size()), min(cmp.Or(seen[n.Function()], n.Size()), n.Size())
			}
		}
	}
	found := map[trace.Node]bool{}
	for n := range c.Tree.All() {
		if least := seen[n.Function()]; least > 0 && n.Size() > detour*least && !n.HasError() {
			if size := sizes[exchangeOf(n)]; size > 0 && n.Size() > detour*size {
				found[n] = true
			}
		}
	}
	return found, nil
}
