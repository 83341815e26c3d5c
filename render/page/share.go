package page

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/rootline/rootline/render"
	"github.com/rootline/rootline/trace"
)

// A need says how much a scenario matters. The lowest has room first.
type need int

const (
	focused need = iota
	failed
	cited
	ordinary
	// unasked is outside the selection, and has only the spans that are cited.
	unasked
)

// A share is what the page holds of one scenario.
type share struct {
	scenario *trace.Scenario
	need     need
	anchors  []trace.SpanID
	total    int
	// tree is nil where no span is kept. In kept the most telling come first, and none before its parent.
	tree *trace.Tree
	kept []trace.Node
	told *scenario
}

// share divides the room among the scenarios, and returns them in the order of their need.
func (s Selection) share(r *trace.Recording, account *render.Account) ([]*share, error) {
	shares, err := s.weigh(r, account)
	if err != nil {
		return nil, err
	}
	// The small go first, so that what they do not use is left for the large.
	slices.SortStableFunc(shares, func(a, b *share) int { return cmp.Or(cmp.Compare(a.need, b.need), cmp.Compare(a.total, b.total)) })
	peers := map[need]int{}
	for _, one := range shares {
		peers[one.need]++
	}
	left := cmp.Or(s.MaxSpans, DefaultSpans)
	for _, one := range shares {
		room := left / peers[one.need]
		switch peers[one.need]--; one.need {
		case ordinary:
			// Some whole scenarios say more than the tops of all.
			room = left
		case unasked:
			room = 0
		}
		if room > 0 || one.anchors != nil {
			if one.tree, err = r.Tree(one.scenario.ID); err != nil {
				return nil, err
			}
			one.keep(r, room)
			left -= len(one.kept)
		}
	}
	return shares, nil
}

// weigh holds no tree, since all of them may not fit in memory.
func (s Selection) weigh(r *trace.Recording, account *render.Account) (shares []*share, err error) {
	needs, anchors := map[trace.ScenarioID]need{}, map[trace.ScenarioID][]trace.SpanID{}
	for _, c := range account.Cases {
		for id, spans := range c.Cited {
			anchors[id] = append(anchors[id], spans...)
		}
	}
	asked := s.Scenarios
	if asked == nil {
		asked = r.Scenarios
	}
	for _, one := range asked {
		if needs[one.ID] = ordinary; anchors[one.ID] != nil {
			needs[one.ID] = cited
		}
	}
	for _, id := range account.Failed {
		needs[id] = failed
	}
	found := s.Focus == 0
	for _, one := range r.Scenarios {
		need, wanted := needs[one.ID]
		if !wanted && anchors[one.ID] == nil {
			continue
		} else if !wanted {
			need = unasked
		}
		tree, err := r.Tree(one.ID)
		if err != nil {
			return nil, err
		}
		weighed := &share{scenario: one, need: need, anchors: anchors[one.ID], total: tree.Len()}
		if tree.Node(s.Focus).Valid() {
			weighed.need, weighed.anchors, found = focused, slices.Insert(weighed.anchors, 0, s.Focus), true
		}
		shares = append(shares, weighed)
	}
	if !found {
		return nil, fmt.Errorf("there is no span #%d in the scenarios to be shown", s.Focus)
	}
	return shares, nil
}

// keep chooses the anchors with all their ancestors, and then what is nearest until there are so many.
func (s *share) keep(r *trace.Recording, room int) {
	var anchors []trace.Node
	has := make([]bool, s.tree.Len())
	take := func(n trace.Node) {
		from := len(s.kept)
		for ; n.Valid() && !has[n.Order()]; n = n.Parent() {
			s.kept, has[n.Order()] = append(s.kept, n), true
		}
		slices.Reverse(s.kept[from:])
	}
	for _, id := range s.anchors {
		if n := s.tree.Node(id); n.Valid() {
			anchors = append(anchors, n)
			take(n)
		}
	}
	for _, n := range render.Nearest(r, s.tree, anchors) {
		if len(s.kept) >= room {
			break
		}
		take(n)
	}
}
