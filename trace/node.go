package trace

import (
	"iter"
	"time"
)

// Node is a span in its place in a [Tree]. It is a small handle that can be copied, compared and used as a key. Its methods are
// described under the same names in [Span].
//
// The zero Node stands for no span. Of its methods, only Valid may be called.
type Node struct {
	tree  *Tree
	order int32
}

// Valid reports whether the node stands for a span.
func (n Node) Valid() bool { return n.tree != nil }

func (n Node) row() *spanRow { return n.tree.spans.at(int(n.order)) }

func (n Node) detail() *spanDetail { return n.tree.details.at(int(n.order)) }

// lastPartPlace returns where the span's newest part is among the words, or zero.
func (n Node) lastPartPlace() uint32 { return *n.tree.lastParts.at(int(n.order)) }

// ID returns the span's ID.
func (n Node) ID() SpanID { return n.detail().id }

// Scenario returns the scenario of the node's tree.
func (n Node) Scenario() ScenarioID { return n.tree.scenario }

// Tree returns the tree that the node is in.
func (n Node) Tree() *Tree { return n.tree }

// Kind says what the span stands for.
func (n Node) Kind() Kind { return n.tree.kinds[n.row().kind] }

// Function returns the function of a call, and zero for an effect.
func (n Node) Function() FunctionID { return n.row().function }

// Process returns the process in which the span ran.
func (n Node) Process() ProcessID { return n.tree.threads[n.detail().thread].process }

// Thread returns the thread, task or goroutine on which the span began.
func (n Node) Thread() uint64 { return n.tree.threads[n.detail().thread].thread }

// CallLine returns the line of the parent's function that led here, or zero.
func (n Node) CallLine() int { return int(n.detail().callLine) }

// Start returns when the span began.
func (n Node) Start() time.Duration { return n.row().start }

// End returns when the span ended, or zero if it is still running.
func (n Node) End() time.Duration { return n.detail().end }

// Ending says how the span ended.
func (n Node) Ending() Ending { return n.row().ending }

// Order returns the node's place in its tree, from zero. Its descendants have the places that follow.
func (n Node) Order() int { return int(n.order) }

// Size counts the node and its descendants.
func (n Node) Size() int { return int(n.row().size) }

// Depth counts the node's ancestors.
func (n Node) Depth() int { return int(n.detail().depth) }

// Contains reports whether another node of the same tree is n or lies beneath it.
func (n Node) Contains(other Node) bool {
	return n.order <= other.order && other.order < n.order+n.row().size
}

// Parent returns the zero Node if the span's parent is not in this scenario.
func (n Node) Parent() Node {
	if parent := n.row().parent; parent >= 0 {
		return Node{n.tree, parent}
	}
	return Node{}
}

// ParentID returns the ID of the span's parent, in whichever scenario that is.
func (n Node) ParentID() SpanID {
	if parent := n.Parent(); parent.Valid() {
		return parent.ID()
	}
	return n.tree.outerParents[n.ID()]
}

// Ancestors yields the node's parent, then that one's, up to the root.
func (n Node) Ancestors() iter.Seq[Node] {
	return func(yield func(Node) bool) {
		for up := n.Parent(); up.Valid(); up = up.Parent() {
			if !yield(up) {
				return
			}
		}
	}
}

// Subtree yields the node and its descendants, in the tree's order.
func (n Node) Subtree() iter.Seq[Node] { return n.tree.Between(n.Order(), n.Order()+n.Size()) }

// Children yields the node's children in the order in which they began.
func (n Node) Children() iter.Seq[Node] { return n.tree.siblings(n.order+1, n.order+n.row().size) }

// ChildrenBackward yields the node's children from the last to the first.
func (n Node) ChildrenBackward() iter.Seq[Node] {
	return func(yield func(Node) bool) {
		for child := n.LastChild(); child.Valid(); child = n.childContaining(child.order - 1) {
			if !yield(child) {
				return
			}
		}
	}
}

// ChildCount counts the node's children.
func (n Node) ChildCount() (count int) {
	for range n.Children() {
		count++
	}
	return count
}

// FirstChild returns the zero Node if there is no child.
func (n Node) FirstChild() Node {
	if n.Size() == 1 {
		return Node{}
	}
	return Node{n.tree, n.order + 1}
}

// LastChild returns the zero Node if there is no child.
func (n Node) LastChild() Node { return n.childContaining(n.order + n.row().size - 1) }

// childContaining returns the child above the descendant at some place, or the zero Node if that is n's own place.
func (n Node) childContaining(order int32) Node {
	if order == n.order {
		return Node{}
	}
	child := Node{n.tree, order}
	for child.row().parent != n.order {
		child.order = child.row().parent
	}
	return child
}

// NextSibling returns the next child of the node's parent, or the next root, or the zero Node.
func (n Node) NextSibling() Node {
	next := Node{n.tree, n.order + n.row().size}
	if int(next.order) == n.tree.Len() || next.row().parent != n.row().parent {
		return Node{}
	}
	return next
}

// PreviousSibling returns the child of the node's parent that comes before it, or the root before it, or the zero Node.
func (n Node) PreviousSibling() Node {
	parent := n.row().parent
	if n.order == parent+1 {
		return Node{}
	}
	previous := Node{n.tree, n.order - 1}
	for previous.row().parent != parent {
		previous.order = previous.row().parent
	}
	return previous
}

// Detach returns the span as the only node of a new tree, so that the memory of the old tree can be freed.
func (n Node) Detach() Node {
	old, row, detail := n.tree, *n.row(), *n.detail()
	t := &Tree{
		scenario: old.scenario, functions: old.functions, table: old.table, lowestEntry: old.lowestEntry, highestEntry: old.highestEntry,
		kinds: []Kind{n.Kind()}, threads: []threadID{old.threads[detail.thread]}, outerParents: map[SpanID]SpanID{detail.id: n.ParentID()},
	}
	t.words.add(0)
	// The newest part is copied first, so each refers to the one that follows it.
	for place := n.lastPartPlace(); place != 0; {
		var p storedPart
		p, place = old.partAt(place)
		t.words.add(uint32(bitIf(uint64(t.words.count+2+p.wordCount()), place != 0)))
		t.words.add(uint32(p.partHeader))
		for i := range p.wordCount() {
			t.words.add(p.word(i))
		}
	}
	row.parent, row.size, row.kind, detail.depth, detail.thread = -1, 1, 0, 0, 0
	t.spans.add(row)
	t.details.add(detail)
	t.lastParts.add(min(n.lastPartPlace(), 1))
	return Node{tree: t}
}

// Find returns the first of some nodes that matches, or the zero Node.
func Find(nodes iter.Seq[Node], matches func(Node) bool) Node {
	for n := range nodes {
		if matches(n) {
			return n
		}
	}
	return Node{}
}
