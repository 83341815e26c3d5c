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

// findTasks returns the task of each span, by the span's order. A task is the nearest span at or above it that ran concurrently with
// its siblings, or the zero Node. Spans of one task ran one after the other, in an order that the program chose.
//
// With byThread set, work on another thread is a task even where it did not overlap with its siblings.
func findTasks(tree *trace.Tree, byThread bool) []trace.Node {
	tasks := make([]trace.Node, tree.Len())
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
			if byThread && parent.Valid() && !kinds.IsOutgoing(parent) && n.Thread() != parent.Thread() {
				// The recording does not show whether the parent waited for this work. Its siblings keep their order.
				tasks[n.Order()] = n
				continue
			}
			if longest.Valid() && n.Start() < ends[longest.Order()] {
				tasks[longest.Order()] = longest
				if ends[n.Order()] > 0 {
					tasks[n.Order()] = n
				}
			}
			if !longest.Valid() || ends[n.Order()] > ends[longest.Order()] {
				longest = n
			}
		}
	}
	mark(tree.Roots(), trace.Node{})
	for n := range tree.All() {
		mark(n.Children(), n)
		if !tasks[n.Order()].Valid() && n.Parent().Valid() {
			tasks[n.Order()] = tasks[n.Parent().Order()]
		}
	}
	return tasks
}

// taskOf returns the root of the concurrent task that a span ran in, or the zero Node for the scenario's main flow.
func (r *run) taskOf(n trace.Node) trace.Node { return r.tasks()[n.Order()] }

// isConcurrent reports whether the scenario has two tasks besides its own, so that the order of their results is a matter of chance.
func (r *run) isConcurrent() bool {
	count := 0
	for n := range r.tree.All() {
		if r.taskOf(n) == n && !kinds.IsLog(n) {
			count++
		}
	}
	return count > 1
}

// A match is an effect of the old run, paired with the same effect of the new run.
type match struct{ old, new comparedEffect }

// orderedWrites returns the matches whose order counts, in the new run's order and by the tasks that they ran in.
func (d *pairComparison) orderedWrites(matches []match, oldTasks, newTasks []trace.Node) (sequences [][]match) {
	writes := slices.DeleteFunc(slices.Clone(matches), func(m match) bool {
		// One commit is like another, so it is known only by its place among them all.
		about := m.new.group
		isAmbiguous := about.class == Transaction &&
			(d.concurrent() || len(d.old.effectSet.effects[about]) != len(d.new.effectSet.effects[about]))
		return !m.new.writes || !m.old.writes || m.new.once || m.old.once || isAmbiguous
	})
	slices.SortStableFunc(writes, func(a, b match) int { return cmp.Compare(a.new.Start(), b.new.Start()) })
	places := map[[2]trace.Node]int{}
	for _, m := range writes {
		tasks := [2]trace.Node{oldTasks[m.old.Order()], newTasks[m.new.Order()]}
		if _, known := places[tasks]; !known {
			places[tasks], sequences = len(sequences), append(sequences, nil)
		}
		sequences[places[tasks]] = append(sequences[places[tasks]], m)
	}
	return sequences
}

// compareOrder records a change for the first two writes of a task that have changed places between the runs. A repeat excuses only the
// writes that move in it too.
func (d *pairComparison) compareOrder(matches []match) {
	for _, writes := range d.orderedWrites(matches, d.old.tasks(), d.new.tasks()) {
		if d.learning != nil {
			d.learnOrder(writes)
			continue
		}
		// Of the writes so far, steady is the one that came last in the old run among those that keep their place in the repeat,
		// and moving the one among the others.
		var steady, moving *match
		for i, m := range writes {
			follows := func(other *match) bool { return other != nil && other.old.Start() > m.old.Start() }
			moves := d.varies(d.pair, orderAspect, m.new.group)
			switch {
			case follows(steady) && !moves:
				d.old.markChanged(steady.old.Node)
				d.new.markChanged(steady.new.Node)
				n := len(d.new.effectSet.effects[steady.new.group])
				d.addChange(Change{How: Order, Old: n, New: n, Before: m.new.title()}, d.new, steady.new)
				return
			case follows(steady), follows(moving) && !moves:
				d.addUncompared(d.pair, omission{Varies, "order"}, &m.new)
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

// compareOrderAcrossThreads looks for two writes that have changed places, and that ran on different threads but overlapped in neither
// run. The program may have waited for the one before it began the other, so after an edit their order is not known to have held unless
// it varies in the repeat too.
func (d *pairComparison) compareOrderAcrossThreads(matches []match) {
	if !slices.ContainsFunc(d.new.tasks(), trace.Node.Valid) && !slices.ContainsFunc(d.old.tasks(), trace.Node.Valid) ||
		d.learning == nil && !d.new.ranEditedCode() {
		return
	}
	for _, writes := range d.orderedWrites(matches, findTasks(d.old.tree, false), findTasks(d.new.tree, false)) {
		latest := writes[0]
		for _, m := range writes {
			isOneTask := d.old.taskOf(m.old.Node) == d.old.taskOf(latest.old.Node) && d.new.taskOf(m.new.Node) == d.new.taskOf(latest.new.Node)
			switch {
			case m.old.Start() >= latest.old.Start():
				latest = m
			case isOneTask, d.varies(d.pair, threadOrderAspect, group{}):
			case d.repeat == nil:
				d.guessed = true
			default:
				d.addUncompared(d.pair, omission{reason: ThreadOrder}, &latest.new)
				d.incomplete = true
				return
			}
		}
	}
}

// ranEditedCode reports whether the scenario called a function whose source differs between the recordings.
func (r *run) ranEditedCode() bool {
	return trace.Find(r.tree.All(), func(n trace.Node) bool {
		pair := r.functionPairs[n.Function()]
		return n.Kind() == trace.Call && pair != nil && pair.edited
	}).Valid()
}

// learnOrder notes each write that has changed places with any other between two runs of the old code.
func (d *pairComparison) learnOrder(writes []match) {
	latest, earliest := time.Duration(math.MinInt64), time.Duration(math.MaxInt64)
	for i, m := range writes {
		last := writes[len(writes)-1-i]
		latest = max(latest, m.old.Start())
		if m.old.Start() < latest {
			d.varies(d.pair, orderAspect, m.old.group)
		}
		earliest = min(earliest, last.old.Start())
		if last.old.Start() > earliest {
			d.varies(d.pair, orderAspect, last.old.group)
		}
	}
}
