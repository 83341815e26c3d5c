package retention

import (
	"cmp"
	"slices"

	"github.com/rootline/rootline/trace"
)

// novelty is how many times larger a test may be, and still be spared as long, if it was the first to take some edge.
const novelty = 8

// nextThinning returns the size at which passing tests are next thinned. Where most of the file cannot go, the steps grow with it.
func nextThinning(size, passingSize int64) int64 {
	return max(size+max(passingSize, size/2), 2*passingSize)
}

// testsToThin returns the passing tests that must give up their spans for the rest to fit a size. The largest go first, which leaves
// the most whole. The ranking needs only their coverage, and reads the spans of a few to show a contrast.
func testsToThin(r *trace.Recording, size int64) (map[trace.ScenarioID]bool, error) {
	type test struct {
		id           trace.ScenarioID
		weight, rank float64
	}
	var tests []test
	var total float64
	taken := map[functionEdge]bool{}
	for _, s := range r.Scenarios {
		if s.Kind != trace.Test || s.Outcome != trace.Passed || s.Trimmed {
			continue
		}
		coverage, err := r.Coverage(s.ID)
		if err != nil {
			return nil, err
		}
		before, weight := len(taken), r.Weight(s.ID)
		for _, c := range coverage {
			for _, edge := range append(c.Path, trace.Edge{}) {
				taken[functionEdge{c.Function, edge}] = true
			}
		}
		one := test{s.ID, weight, weight}
		if len(taken) > before {
			one.rank /= novelty
		}
		tests, total = append(tests, one), total+weight
	}
	slices.SortFunc(tests, func(a, b test) int { return cmp.Or(cmp.Compare(b.rank, a.rank), cmp.Compare(b.id, a.id)) })
	thinned := map[trace.ScenarioID]bool{}
	for _, one := range tests {
		if total > float64(size) {
			thinned[one.id], total = true, total-one.weight
		}
	}
	return thinned, nil
}
