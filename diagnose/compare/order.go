package compare

import (
	"cmp"
	"iter"
	"math"
	"slices"
	"time"

	"github.com/rootline/rootline/effect/kinds"
	"github.com/rootline/rootline/trace"
)

// findLanes returns, by each span's order, the nearest span at or above it that ran concurrently with its siblings, or nil. Spans
// with the same lane ran one after the other in an order that the program chose.
func findLanes(tree *trace.Tree) []trace.Node {
	lanes := make([]trace.Node, tree.Len())
	// ends has when the last span at or beneath each one ended.
	ends := make([]time.Duration, tree.Len())
	for n := range tree.Backward() {
		// A query lasts while its rows are read, and a server may go on after it has answered.
		if !kinds.IsLog(n) && (!kinds.Of(n).HasRows || !n.Parent().Valid() || n.Thread() != n.Parent().Thread()) {
			ends[n.Order()] = max(ends[n.Order()], n.End())
		}
		if n.Parent().Valid() && !kinds.IsOutgoing(n.Parent()) {
			ends[n.Parent().Order()] = max(ends[n.Parent().Order()], ends[n.Order()])
		}
	}
	mark := func(siblings iter.Seq[trace.Node], parent trace.Node) {
		var longest trace.Node
		for n := range siblings {
			if parent.Valid() && !kinds.IsOutgoing(parent) && n.Thread() != parent.Thread() {
				// Work that was handed over has no order, even where it happened not to overlap. It leaves its siblings theirs.
				lanes[n.Order()] = n
				continue
			}
			if longest.Valid() && n.Start() < ends[longest.Order()] {
				lanes[longest.Order()] = longest
				if ends[n.Order()] > 0 {
					lanes[n.Order()] = n
				}
			}
			if !longest.Valid() || ends[n.Order()] > ends[longest.Order()] {
				longest = n
			}
		}
	}
	mark(tree.Roots(), trace.Node{})
	for n := range tree.All() {
		if mark(n.Children(), n); !lanes[n.Order()].Valid() && n.Parent().Valid() {
			lanes[n.Order()] = lanes[n.Parent().Order()]
		}
	}
	return lanes
}

func (r *run) laneOf(n trace.Node) trace.Node { return r.lanes()[n.Order()] }

// isConcurrent reports whether the scenario has two lanes besides its own, so that the order of their results is a matter of chance.
func (r *run) isConcurrent() bool {
	count := 0
	for n := range r.tree.All() {
		if r.laneOf(n) == n && !kinds.IsLog(n) {
			count++
		}
	}
	return count > 1
}

// A match is an effect that both runs have.
type match struct{ old, new comparedEffect }

// orderedWrites returns the matches whose order counts, in the new run's order and by the lanes that they ran in.
func (d *duet) orderedWrites(matches []match) (sequences [][]match) {
	writes := slices.DeleteFunc(slices.Clone(matches), func(m match) bool {
		// One commit is like another, so it is known only by its place among them all.
		about := m.new.topic
		isAmbiguous := about.class == Transaction && (d.concurrent() || len(d.old.ledger.effects[about]) != len(d.new.ledger.effects[about]))
		return !m.new.writes || !m.old.writes || m.new.once || m.old.once || isAmbiguous
	})
	slices.SortStableFunc(writes, func(a, b match) int { return cmp.Compare(a.new.Start(), b.new.Start()) })
	places := map[[2]trace.Node]int{}
	for _, m := range writes {
		lanes := [2]trace.Node{d.old.laneOf(m.old.Node), d.new.laneOf(m.new.Node)}
		if _, known := places[lanes]; !known {
			places[lanes], sequences = len(sequences), append(sequences, nil)
		}
		sequences[places[lanes]] = append(sequences[places[lanes]], m)
	}
	return sequences
}

// compareOrder finds two writes of one lane that have changed places. A repeat excuses only the writes that move in it too.
func (d *duet) compareOrder(matches []match) {
	for _, writes := range d.orderedWrites(matches) {
		if d.learning != nil {
			d.learnOrder(writes)
			continue
		}
		// Of the writes so far, steady is the one that came last in the old run among those that keep their place in the repeat,
		// and moving the one among the others.
		var steady, moving *match
		for i, m := range writes {
			follows := func(other *match) bool { return other != nil && other.old.Start() > m.old.Start() }
			moves := d.varies(d.pair, orderAspect, m.new.topic)
			switch {
			case follows(steady) && !moves:
				d.old.touch(steady.old.Node)
				d.new.touch(steady.new.Node)
				n := len(d.new.ledger.effects[steady.new.topic])
				d.tell(Change{How: Order, Old: n, New: n, Before: m.new.title()}, d.new, steady.new)
				return
			case follows(steady), follows(moving) && !moves:
				d.leaveOut(d.pair, doubt{Varies, "order"}, &m.new)
				d.incomplete = true
			}
			if moves && !follows(moving) {
				moving = &writes[i]
			} else if !moves {
				steady = &writes[i]
			}
		}
	}
}

// learnOrder notes each write that has changed places with any other between two runs of the old code.
func (d *duet) learnOrder(writes []match) {
	latest, earliest := time.Duration(math.MinInt64), time.Duration(math.MaxInt64)
	for i, m := range writes {
		last := writes[len(writes)-1-i]
		if latest = max(latest, m.old.Start()); m.old.Start() < latest {
			d.varies(d.pair, orderAspect, m.old.topic)
		}
		if earliest = min(earliest, last.old.Start()); last.old.Start() > earliest {
			d.varies(d.pair, orderAspect, last.old.topic)
		}
	}
}
