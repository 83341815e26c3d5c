package compare

import (
	"slices"

	"github.com/rootline/rootline/trace"
)

// A findingKey has no twin for a function that only one recording ran.
type findingKey struct {
	rule string
	in   *twin
}

type findings struct {
	// known has those of the old recording.
	known map[findingKey]bool
	told  map[findingKey]*Finding
	order []findingKey
}

// learn checks an old scenario as strictly as its pair, so that a failure alone brings no old slip to light.
func (f *findings) learn(old *side, pair Pair, tree *trace.Tree) {
	judged := *pair.Old
	if pair.New.Outcome == trace.Failed {
		judged.Outcome = trace.Failed
	}
	for _, found := range old.checker.Check(&judged, tree) {
		f.known[findingKey{rule: found.Rule}] = true
		// The slip may have moved into a function above it.
		for n := tree.Node(found.Blame); n.Valid(); n = n.Parent() {
			f.known[findingKey{found.Rule, old.twins[n.Function()]}] = true
		}
	}
}

func (f *findings) add(new *side, pair Pair, tree *trace.Tree) {
	for _, found := range new.checker.Check(pair.New, tree) {
		key, blamed := findingKey{rule: found.Rule}, callAt(tree.Node(found.Blame))
		for n := blamed; n.Valid() && key.in == nil; n = n.Parent() {
			key.in = new.twins[n.Function()]
		}
		told := f.told[key]
		if told == nil {
			told = &Finding{Finding: found, Function: new.declared(new.functionOf(blamed))}
			f.told[key], f.order = told, append(f.order, key)
		}
		told.Pairs = slices.Compact(append(told.Pairs, pair))
	}
}

func (f *findings) fresh() (fresh []*Finding) {
	for _, key := range f.order {
		if !f.known[key] {
			fresh = append(fresh, f.told[key])
		}
	}
	return fresh
}
