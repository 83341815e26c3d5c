package render

import (
	"cmp"
	"math"
	"slices"

	"github.com/rootline/rootline/effect"
	"github.com/rootline/rootline/effect/kinds"
	"github.com/rootline/rootline/trace"
)

// A ranking orders the spans of a treeView by their distance from its anchors. A span comes after its parent, so any prefix of the
// order forms a tree, except that the middle of an anchor's very long ancestry comes late, and that a view may fold callers away.
type ranking struct {
	// first has the highest-ranked spans, as many as could be drawn. zoomed has all the spans that have steps.
	first, zoomed []trace.Node
	// count is the number of spans in the view, whether or not they are in first.
	count int
}

const (
	// unranked is the distance of a span that a view leaves out.
	unranked = math.MaxInt32
	// briefDistance is as far as a brief view reaches.
	briefDistance = 12
)

// rank orders the view's spans, and keeps only as many as could be drawn in room bytes.
func (v treeView) rank(room int) (ranked ranking) {
	distances := v.distances()
	nearness := func(n trace.Node) int {
		if len(v.anchors) == 0 {
			return n.Order()
		}
		return max(n.Order()-v.anchors[0].Order(), v.anchors[0].Order()-n.Order())
	}
	byRank := func(a, b trace.Node) int {
		if one, other := distances[a.Order()], distances[b.Order()]; one != other {
			return cmp.Compare(one, other)
		}
		return cmp.Or(nearness(a)-nearness(b), byOrder(a, b))
	}
	// Sorting a million spans would take longer than all the rest, so the list is cut back whenever it has doubled.
	most, cutoff := max(room/shortestLine, 1), trace.Node{}
	for n := range v.tree.All() {
		if distance := distances[n.Order()]; distance == unranked || v.brief && distance > briefDistance {
			continue
		}
		ranked.count++
		if n.HasSteps() {
			ranked.zoomed = append(ranked.zoomed, n)
		}
		if !cutoff.Valid() || byRank(n, cutoff) < 0 {
			ranked.first = append(ranked.first, n)
		}
		if len(ranked.first) >= 2*most {
			slices.SortFunc(ranked.first, byRank)
			ranked.first, cutoff = ranked.first[:most], ranked.first[most-1]
		}
	}
	slices.SortFunc(ranked.first, byRank)
	slices.SortFunc(ranked.zoomed, byRank)
	ranked.first = ranked.first[:min(len(ranked.first), most)]
	return ranked
}

// A loopRound is the key by which similar children of one parent are counted. Each further child with the same key is ranked lower, so
// that a loop does not crowd out the other spans.
type loopRound struct {
	parent trace.Node
	name   string
	// These fields keep a call that took another path from being counted with its siblings.
	isNotable, hasChildren bool
	lastEdge               trace.Edge
}

// distances returns each span's distance from the anchors, by its order. An anchor's own is -1.
func (v treeView) distances() []int32 {
	const (
		// shownAncestors is how many of an anchor's nearest and of its outermost ancestors are at no distance.
		shownAncestors = 12
		// Only a text with room for thousands of spans reaches so far, and rounds from there on are not counted.
		remote = 1 << 12
		// nearWrites is how many different writes beneath a focus share each distance, from the least.
		nearWrites = 4
	)
	distances, beneathAnchor := slices.Repeat([]int32{unranked}, v.tree.Len()), make([]bool, v.tree.Len())
	for _, anchor := range v.anchors {
		distances[anchor.Order()], beneathAnchor[anchor.Order()] = -1, true
		for up := range anchor.Ancestors() {
			if v.foldsCallers && isFoldedCaller(up, anchor) {
				continue
			}
			distances[up.Order()] = min(distances[up.Order()], int32(max(min(anchor.Depth()-up.Depth(), up.Depth())-shownAncestors, 0)))
		}
	}
	notable, rounds, writes := notableSpans(v.tree), map[loopRound]int32{}, map[string]int32{}
	for n := range v.tree.All() {
		order, parent, ofParent := n.Order(), n.Parent(), int32(0)
		if parent.Valid() {
			ofParent, beneathAnchor[order] = distances[parent.Order()], beneathAnchor[order] || beneathAnchor[parent.Order()]
		}
		if distances[order] != unranked || v.within && !beneathAnchor[order] {
			continue
		}
		step := int32(4)
		if notable[order] {
			step = 1
		} else if ofParent < 0 {
			step = 2
		}
		distances[order] = max(ofParent, 0) + step
		if ofParent >= remote {
			continue
		}
		if v.foldsCallers && n.Kind() != trace.Call && kinds.Describe(n).Access == effect.Writes {
			// A write beneath a focus is worth a line however deep it lies, with the calls above it folded.
			distances[order] = min(distances[order], 1+int32(len(writes))/nearWrites+2*writes[n.Name()])
			writes[n.Name()]++
		}
		round := loopRound{parent: parent, name: n.Name(), isNotable: notable[order], hasChildren: n.Size() > 1}
		if path := n.Path(); len(path) > 0 {
			round.lastEdge = path[len(path)-1]
		}
		distances[order] += 2 * rounds[round]
		rounds[round]++
	}
	return distances
}

// notableSpans reports for each span, by its order, whether it is an effect, has an error or has steps, or is an ancestor of such a
// span.
func notableSpans(tree *trace.Tree) []bool {
	notable := make([]bool, tree.Len())
	for n := range tree.Backward() {
		if notable[n.Order()] || n.Kind() != trace.Call || n.HasError() || n.HasSteps() {
			notable[n.Order()] = true
			if parent := n.Parent(); parent.Valid() {
				notable[parent.Order()] = true
			}
		}
	}
	return notable
}
