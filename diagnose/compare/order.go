package compare

import (
	"cmp"
	"slices"
	"time"

	"github.com/rootline/rootline/trace"
)

// findLanes returns, by each span's order, the nearest span at or above it that ran concurrently with its siblings, or nil. Spans
// with the same lane ran one after the other in an order that the program chose.
func findLanes(tree *trace.Tree) []*trace.Node {
	lanes := make([]*trace.Node, len(tree.Nodes))
	// ends has when the last span at or beneath each one ended.
	ends := make([]time.Duration, len(tree.Nodes))
	for _, n := range slices.Backward(tree.Nodes) {
		// A query lasts while its rows are read, and a server may go on after it has answered.
		if n.Kind != trace.Log && (n.Kind != trace.SQL || n.Up == nil || n.Thread != n.Up.Thread) {
			ends[n.Order] = max(ends[n.Order], n.End)
		}
		if n.Up != nil && n.Up.Kind != trace.HTTPOut {
			ends[n.Up.Order] = max(ends[n.Up.Order], ends[n.Order])
		}
	}
	mark := func(siblings []*trace.Node, parent *trace.Node) {
		var longest *trace.Node
		for _, n := range siblings {
			if parent != nil && parent.Kind != trace.HTTPOut && n.Thread != parent.Thread {
				// Work that was handed over has no order, even where it happened not to overlap. It leaves its siblings theirs.
				lanes[n.Order] = n
				continue
			}
			if longest != nil && n.Start < ends[longest.Order] {
				lanes[longest.Order] = longest
				if ends[n.Order] > 0 {
					lanes[n.Order] = n
				}
			}
			if longest == nil || ends[n.Order] > ends[longest.Order] {
				longest = n
			}
		}
	}
	mark(tree.Roots, nil)
	for _, n := range tree.Nodes {
		if mark(n.Children, n); lanes[n.Order] == nil && n.Up != nil {
			lanes[n.Order] = lanes[n.Up.Order]
		}
	}
	return lanes
}

func (r *run) laneOf(n *trace.Node) *trace.Node { return r.lanes()[n.Order] }

// isConcurrent reports whether the scenario has two lanes besides its own, so that the order of their results is a matter of chance.
func (r *run) isConcurrent() bool {
	count := 0
	for _, n := range r.tree.Nodes {
		if r.laneOf(n) == n && n.Kind != trace.Log {
			count++
		}
	}
	return count > 1
}

// A match is an effect that both runs have.
type match struct{ old, new effect }

// compareOrder finds two writes of one lane that have changed places.
func (d *duet) compareOrder(matches []match) {
	writes := slices.DeleteFunc(slices.Clone(matches), func(m match) bool { return !m.new.writes || m.new.once || m.old.once })
	slices.SortStableFunc(writes, func(a, b match) int { return cmp.Compare(a.new.Start, b.new.Start) })
	last := map[[2]*trace.Node]match{}
	for _, m := range writes {
		lanes := [2]*trace.Node{d.old.laneOf(m.old.Node), d.new.laneOf(m.new.Node)}
		before, found := last[lanes]
		if last[lanes] = m; !found || before.old.Start <= m.old.Start {
			continue
		}
		if !d.varies(d.pair, orderAspect, topic{}) {
			d.old.touch(before.old.Node)
			d.new.touch(before.new.Node)
			n := len(d.new.ledger.effects[before.new.topic])
			d.tell(Change{How: Order, Old: n, New: n, Before: m.new.title()}, d.new, before.new)
		}
		return
	}
}
