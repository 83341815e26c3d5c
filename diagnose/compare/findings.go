package compare

import (
	"slices"

	"github.com/rootline/rootline/trace"
)

// A findingKey identifies a finding across recordings by its rule and its function. The function is nil if only one recording ran it.
type findingKey struct {
	rule string
	in   *functionPair
}

// findings gathers the rules' findings in both recordings, to report those that are new.
type findings struct {
	// known has the findings of the old recording, and reported has those of the new.
	known    map[findingKey]bool
	reported map[findingKey]*Finding
	order    []findingKey
}

// addOld notes the findings of an old scenario. It checks the scenario as strictly as its pair, so that a failure alone does not make an
// old mistake look new.
func (f *findings) addOld(old *side, pair Pair, tree *trace.Tree) {
	judged := *pair.Old
	if pair.New.Outcome == trace.Failed {
		judged.Outcome = trace.Failed
	}
	for _, found := range old.checker.Check(&judged, tree) {
		f.known[findingKey{rule: found.Rule}] = true
		// The mistake may have moved into a calling function.
		for n := tree.Node(found.Blame); n.Valid(); n = n.Parent() {
			f.known[findingKey{found.Rule, old.functionPairs[n.Function()]}] = true
		}
	}
}

// add runs the rules on a pair's new scenario, and records the findings. Those with the same rule and function are merged.
func (f *findings) add(new *side, pair Pair, tree *trace.Tree) {
	for _, found := range new.checker.Check(pair.New, tree) {
		key, blamed := findingKey{rule: found.Rule}, callAt(tree.Node(found.Blame))
		for n := blamed; n.Valid() && key.in == nil; n = n.Parent() {
			key.in = new.functionPairs[n.Function()]
		}
		reported := f.reported[key]
		if reported == nil {
			reported = &Finding{Finding: found, Function: new.declaredFunction(new.functionOf(blamed))}
			f.reported[key], f.order = reported, append(f.order, key)
		}
		reported.Pairs = slices.Compact(append(reported.Pairs, pair))
	}
}

// onlyInNew returns the findings of the new recording that the old recording lacks.
func (f *findings) onlyInNew() (fresh []*Finding) {
	for _, key := range f.order {
		if !f.known[key] {
			fresh = append(fresh, f.reported[key])
		}
	}
	return fresh
}
