package trace

import (
	"cmp"
	"iter"
	"slices"
)

// Node is a span in its place in a [Tree].
type Node struct {
	Span
	// Up is the parent, or nil if that is not in this scenario.
	Up *Node
	// Children are in the order in which they began.
	Children []*Node
	Depth    int
	// Order is the node's index in [Tree.Nodes], and Size counts it and its descendants,
	// which follow it there.
	Order, Size int
}

// Contains reports whether other is n or lies beneath it.
func (n *Node) Contains(other *Node) bool {
	return n.Order <= other.Order && other.Order < n.Order+n.Size
}

// Ancestors yields the node's parent, then that one's, up to the root.
func (n *Node) Ancestors() iter.Seq[*Node] {
	return func(yield func(*Node) bool) {
		for up := n.Up; up != nil && yield(up); up = up.Up {
			continue
		}
	}
}

// Tree holds the spans of one scenario.
type Tree struct {
	Roots []*Node
	// Nodes has every span, each followed by its descendants.
	Nodes []*Node
	byID  map[SpanID]*Node
}

// Node returns the node of a span, or nil.
func (t *Tree) Node(id SpanID) *Node { return t.byID[id] }

// Tree reads the spans of one scenario, and no chunk that has none of them.
func (r *Recording) Tree(scenario ScenarioID) (*Tree, error) {
	t := &Tree{byID: map[SpanID]*Node{}}
	var nodes []*Node
	var record Span
	err := r.records(spanChunk, scenario, func(d *decoder, at *cursor) {
		d.span(&record, at)
		if node := t.byID[record.ID]; node != nil {
			node.merge(&record)
		} else if record.Kind != "" && record.ID != 0 {
			node = &Node{Span: record}
			node.Scenario = scenario
			if f := r.functions[node.Function]; f != nil {
				node.Name = cmp.Or(node.Name, f.Name)
				for i := range min(len(node.Args), len(f.Parameters)) {
					node.Args[i].Name = cmp.Or(node.Args[i].Name, f.Parameters[i])
				}
			}
			t.byID[node.ID] = node
			nodes = append(nodes, node)
		}
	})
	if err != nil {
		return nil, err
	}

	slices.SortStableFunc(nodes, func(a, b *Node) int { return cmp.Compare(a.Start, b.Start) })
	for _, node := range nodes {
		if node.Up = t.byID[node.Parent]; node.Up != nil {
			node.Up.Children = append(node.Up.Children, node)
		} else {
			t.Roots = append(t.Roots, node)
		}
	}
	t.number()
	if len(t.Nodes) != len(nodes) {
		// Some spans are their own ancestors.
		return nil, ErrDamaged
	}
	return t, nil
}

// number lists the nodes without recursion, since a tree can be as deep as a program's stack.
func (t *Tree) number() {
	waiting := slices.Clone(t.Roots)
	slices.Reverse(waiting)
	for len(waiting) > 0 {
		node := waiting[len(waiting)-1]
		waiting = waiting[:len(waiting)-1]
		node.Order = len(t.Nodes)
		t.Nodes = append(t.Nodes, node)
		for _, child := range slices.Backward(node.Children) {
			child.Depth = node.Depth + 1
			waiting = append(waiting, child)
		}
	}
	for _, node := range slices.Backward(t.Nodes) {
		if node.Size++; node.Up != nil {
			node.Up.Size += node.Size
		}
	}
}
