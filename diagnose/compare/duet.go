package compare

import (
	"slices"
	"sync"

	"github.com/rootline/rootline/trace"
)

// A run is one scenario of a pair.
type run struct {
	*side
	tree *trace.Tree
	// beyond marks by their order the spans that the other run did not come to, as its test had failed.
	// touched marks those that are a changed effect, or have one beneath them.
	beyond, touched []bool
	folded          bool
	// knownIDs has the texts that the scenario uses as ids, and uuids the plain UUIDs in its values.
	knownIDs, uuids func() map[string]bool
	// lanes has, by each span's order, the concurrent branch that the span is in.
	lanes  func() []trace.Node
	ledger *ledger
	words  map[topic]map[string]bool
}

// A duet is a pair of scenarios while they are compared.
type duet struct {
	*comparer
	pair     Pair
	old, new *run
	// changed says that the outcome or an effect has.
	changed bool
	// altered has what is otherwise in those of the new run's effects whose values changed.
	altered    map[trace.Node][]Difference
	concurrent func() bool
	grants     grants
	// incomplete says that some of the effects could not be compared.
	incomplete bool
}

func (c *comparer) newDuet(pair Pair) (d *duet, err error) {
	d = &duet{comparer: c, pair: pair, changed: outcomeChanged(pair), altered: map[trace.Node][]Difference{}}
	if d.old, err = c.newRun(c.old, pair.Old); err != nil {
		return nil, err
	}
	if d.new, err = c.newRun(c.new, pair.New); err != nil {
		return nil, err
	}
	d.concurrent = sync.OnceValue(func() bool { return d.old.isConcurrent() || d.new.isConcurrent() })
	d.grants = d.pairGrants()
	if d.changed && pair.Old.Outcome == trace.Passed {
		d.old.markBeyond(d.new)
	} else if d.changed && pair.New.Outcome == trace.Passed {
		d.new.markBeyond(d.old)
	}
	return d, nil
}

func (c *comparer) newRun(s *side, scenario *trace.Scenario) (r *run, err error) {
	r = &run{side: s, tree: new(trace.Tree), words: map[topic]map[string]bool{}}
	if scenario != nil {
		if r.tree, err = s.Tree(scenario.ID); err != nil {
			return nil, err
		}
		tallies, err := s.Coverage(scenario.ID)
		if err != nil {
			return nil, err
		}
		r.folded = slices.ContainsFunc(tallies, func(t trace.Coverage) bool { return t.Folded > 0 || t.Muted })
	}
	r.beyond, r.touched = make([]bool, r.tree.Len()), make([]bool, r.tree.Len())
	r.knownIDs = sync.OnceValue(func() map[string]bool { return c.findIDs(r.tree) })
	r.uuids = sync.OnceValue(func() map[string]bool { return findUUIDs(r.tree) })
	r.lanes = sync.OnceValue(func() []trace.Node { return findLanes(r.tree) })
	return r, nil
}

// markBeyond finds what a test went on to do after the step at which it stopped in the other run.
func (r *run) markBeyond(stopped *run) {
	for short := range stopped.tree.Roots() {
		test := stopped.twins[short.Function()]
		if test == nil || !test.new.Test || short.Ending() == trace.Returned {
			continue
		}
		long := trace.Find(r.tree.Roots(), func(n trace.Node) bool { return r.twins[n.Function()] == test })
		if !long.Valid() {
			continue
		}
		steps := slices.Collect(long.Children())
		for taken := range short.Children() {
			if len(steps) > 0 && steps[0].Kind() == taken.Kind() && r.twins[steps[0].Function()] == stopped.twins[taken.Function()] {
				steps = steps[1:]
			}
		}
		for _, n := range steps {
			for i := range n.Size() {
				r.beyond[n.Order()+i] = true
			}
		}
	}
}

func (r *run) touch(n trace.Node) {
	for ; n.Valid() && !r.touched[n.Order()]; n = n.Parent() {
		r.touched[n.Order()] = true
	}
}
