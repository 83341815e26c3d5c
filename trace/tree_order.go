package trace

import "slices"

// finish puts the spans in the tree's order: each is followed by its descendants, and siblings are in the order in which they began.
func (b *treeBuilder) finish() (*Tree, error) {
	// A span may come before its parent.
	for id, parent := range b.outerParents {
		if s := b.spans.at(int(b.placeOf(id))); s.parent < 0 {
			s.parent = b.placeOf(parent)
		}
	}
	idsRise := len(b.strays) == 0
	if !b.setDepthsAndSizes() {
		if !b.reorder() {
			// Some spans are their own ancestors.
			return nil, ErrDamaged
		}
		b.setDepthsAndSizes()
		idsRise = false
	}
	if !idsRise {
		b.byID = b.sortedPlaces(func(n Node) sortKey { return sortKey{second: uint64(n.ID())} })
	}
	return b.Tree, nil
}

// setDepthsAndSizes sets the depth and the size of each span. It reports false if the spans are not in the tree's order, as happens where
// several threads ran at once.
func (t *Tree) setDepthsAndSizes() bool {
	var open []int32
	// closeUntil ends the open spans beneath a parent, and returns the last of them.
	closeUntil := func(parent int32, end int) (sibling Node) {
		for ; len(open) > 0 && open[len(open)-1] != parent; open = open[:len(open)-1] {
			sibling = Node{t, open[len(open)-1]}
			sibling.row().size = int32(end) - sibling.order
		}
		return sibling
	}
	for n := range t.All() {
		s := n.row()
		sibling := closeUntil(s.parent, n.Order())
		if len(open) == 0 && s.parent >= 0 {
			return false
		}
		if sibling.Valid() && (sibling.Start() > s.start || sibling.Start() == s.start && sibling.ID() > n.ID()) {
			return false
		}
		n.detail().depth, open = int32(len(open)), append(open, n.order)
	}
	closeUntil(-1, t.Len())
	return true
}

// reorder moves each span to its place, without recursion, since a tree can be as deep as a program's stack. It reports false if
// some spans lie beneath no root.
func (t *Tree) reorder() bool {
	count := t.Len()
	// These lists hold places plus one. The roots are the children of the first.
	firstChild, nextSibling := make([]int32, count+1), make([]int32, count+1)
	byStart := t.sortedPlaces(func(n Node) sortKey { return sortKey{int64(n.Start()), uint64(n.ID())} })
	for _, place := range slices.Backward(byStart) {
		parent := t.spans.at(int(place)).parent + 1
		nextSibling[place+1], firstChild[parent] = firstChild[parent], place+1
	}

	newPlaces, numbered := byStart, 0
	for at := firstChild[0]; at != 0; numbered++ {
		newPlaces[at-1] = int32(numbered)
		if firstChild[at] != 0 {
			at = firstChild[at]
			continue
		}
		for at != 0 && nextSibling[at] == 0 {
			at = t.spans.at(int(at-1)).parent + 1
		}
		at = nextSibling[at]
	}
	if numbered != count {
		return false
	}

	for place := range count {
		if s := t.spans.at(place); s.parent >= 0 {
			s.parent = newPlaces[s.parent]
		}
	}
	for place := range count {
		for to := newPlaces[place]; int(to) != place; to = newPlaces[place] {
			t.spans.swap(place, int(to))
			t.details.swap(place, int(to))
			t.lastParts.swap(place, int(to))
			newPlaces[place], newPlaces[to] = newPlaces[to], to
		}
	}
	return true
}
