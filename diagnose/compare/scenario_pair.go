package compare

import (
	"slices"
	"sync"

	"github.com/rootline/rootline/trace"
)

// A run is the old or the new scenario of a pair, with its spans and the indexes over them.
type run struct {
	*side
	tree *trace.Tree
	// unreached marks, by their order, the spans that the other run did not come to because its test had failed. hasChange marks the
	// spans that are a changed effect, or have such a descendant.
	unreached, hasChange []bool
	folded               bool
	// knownIDs has the texts that the scenario uses as ids, and uuids the plain UUIDs in its values.
	knownIDs, uuids func() map[string]bool
	// tasks has, by each span's order, the root of the concurrent task that the span is in. See [findTasks].
	tasks     func() []trace.Node
	effectSet *effectSet
	words     map[group]map[string]bool
}

// A pairComparison holds the state of comparing one pair of scenarios.
type pairComparison struct {
	*comparer
	pair     Pair
	old, new *run
	// changed says that the outcome or an effect has changed.
	changed bool
	// altered has the differences in each effect of the new run whose values changed.
	altered    map[trace.Node][]Difference
	concurrent func() bool
	issuedIDs  issuedIDs
	// incomplete says that some of the effects could not be compared.
	incomplete bool
}

// newPairComparison loads both scenarios of a pair, and pairs their ids. If the outcome changed, it marks what the failed run did not
// reach.
func (c *comparer) newPairComparison(pair Pair) (d *pairComparison, err error) {
	d = &pairComparison{comparer: c, pair: pair, changed: outcomeChanged(pair), altered: map[trace.Node][]Difference{}}
	if d.old, err = c.newRun(c.old, pair.Old); err != nil {
		return nil, err
	}
	if d.new, err = c.newRun(c.new, pair.New); err != nil {
		return nil, err
	}
	d.concurrent = sync.OnceValue(func() bool { return d.old.isConcurrent() || d.new.isConcurrent() })
	d.issuedIDs = d.pairIssuedIDs()
	if d.changed && pair.Old.Outcome == trace.Passed {
		d.old.markUnreached(d.new)
	} else if d.changed && pair.New.Outcome == trace.Passed {
		d.new.markUnreached(d.old)
	}
	return d, nil
}

// newRun loads a scenario's spans, and sets up its indexes to be built on demand. A nil scenario gives an empty run.
func (c *comparer) newRun(s *side, scenario *trace.Scenario) (r *run, err error) {
	r = &run{side: s, tree: new(trace.Tree), words: map[group]map[string]bool{}}
	if scenario != nil {
		if r.tree, err = s.Tree(scenario.ID); err != nil {
			return nil, err
		}
		records, err := s.Coverage(scenario.ID)
		if err != nil {
			return nil, err
		}
		r.folded = slices.ContainsFunc(records, func(t trace.Coverage) bool { return t.Folded > 0 || t.Muted })
	}
	r.unreached, r.hasChange = make([]bool, r.tree.Len()), make([]bool, r.tree.Len())
	r.knownIDs = sync.OnceValue(func() map[string]bool { return c.findIDs(r.tree) })
	r.uuids = sync.OnceValue(func() map[string]bool { return findUUIDs(r.tree) })
	r.tasks = sync.OnceValue(func() []trace.Node { return findTasks(r.tree, true) })
	return r, nil
}

// markUnreached marks the spans that a test ran in this run after the step at which it stopped in the other, so that they are not compared.
func (r *run) markUnreached(stopped *run) {
	for short := range stopped.tree.Roots() {
		test := stopped.functionPairs[short.Function()]
		if test == nil || !test.new.Test || short.Ending() == trace.Returned {
			continue
		}
		long := trace.Find(r.tree.Roots(), func(n trace.Node) bool { return r.functionPairs[n.Function()] == test })
		if !long.Valid() {
			continue
		}
		steps := slices.Collect(long.Children())
		for taken := range short.Children() {
			if len(steps) > 0 && steps[0].Kind() == taken.Kind() && r.functionPairs[steps[0].Function()] == stopped.functionPairs[taken.Function()] {
				steps = steps[1:]
			}
		}
		for _, n := range steps {
			for i := range n.Size() {
				r.unreached[n.Order()+i] = true
			}
		}
	}
}

// markChanged marks a changed effect and its ancestors.
func (r *run) markChanged(n trace.Node) {
	for ; n.Valid() && !r.hasChange[n.Order()]; n = n.Parent() {
		r.hasChange[n.Order()] = true
	}
}
