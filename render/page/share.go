package page

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/rootline/rootline/render"
	"github.com/rootline/rootline/trace"
)

// A priority says how much a scenario matters to the page. The lowest gets room first.
type priority int

const (
	focused priority = iota
	failed
	cited
	ordinary
	// unasked is outside the selection, and has only the spans that are cited.
	unasked
)

// A scenarioShare is the part of one scenario that the page holds.
type scenarioShare struct {
	scenario *trace.Scenario
	priority priority
	anchors  []trace.SpanID
	// total counts the scenario's spans, and exchanges those that a sequence diagram would draw.
	total, exchanges int
	// tree is nil if no span is kept. In kept, the spans nearest to the anchors come first, and no span comes before its parent.
	tree   *trace.Tree
	kept   []trace.Node
	output *scenario
}

// divideRoom divides the room for spans among the scenarios, and returns their shares in the order of priority.
func (s Selection) divideRoom(r *trace.Recording, report *render.PageReport) ([]*scenarioShare, error) {
	shares, err := s.prioritize(r, report)
	if err != nil {
		return nil, err
	}
	// The small go first, so that what they do not use is left for the large.
	slices.SortStableFunc(shares, func(a, b *scenarioShare) int {
		return cmp.Or(cmp.Compare(a.priority, b.priority), cmp.Compare(a.total, b.total))
	})
	peers := map[priority]int{}
	for _, one := range shares {
		peers[one.priority]++
	}
	left := cmp.Or(s.MaxSpans, DefaultSpans)
	for _, one := range shares {
		room := left / peers[one.priority]
		switch peers[one.priority]--; one.priority {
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

// prioritize returns a share with a priority and no spans for each scenario that is selected or cited. It holds no tree, since all
// trees together may not fit in memory.
func (s Selection) prioritize(r *trace.Recording, report *render.PageReport) (shares []*scenarioShare, err error) {
	priorities, anchors := map[trace.ScenarioID]priority{}, map[trace.ScenarioID][]trace.SpanID{}
	for _, c := range report.Cases {
		for id, spans := range c.Cited {
			anchors[id] = append(anchors[id], spans...)
		}
	}
	asked := s.Scenarios
	if asked == nil {
		asked = r.Scenarios
	}
	for _, one := range asked {
		priorities[one.ID] = ordinary
		if anchors[one.ID] != nil {
			priorities[one.ID] = cited
		}
	}
	for _, id := range report.Failed {
		priorities[id] = failed
	}
	found := s.Focus == 0
	for _, one := range r.Scenarios {
		priority, wanted := priorities[one.ID]
		if !wanted && anchors[one.ID] == nil {
			continue
		} else if !wanted {
			priority = unasked
		}
		tree, err := r.Tree(one.ID)
		if err != nil {
			return nil, err
		}
		weighed := &scenarioShare{scenario: one, priority: priority, anchors: anchors[one.ID], total: tree.Len()}
		weighed.exchanges = countExchanges(tree.All())
		if tree.Node(s.Focus).Valid() {
			weighed.priority, weighed.anchors, found = focused, slices.Insert(weighed.anchors, 0, s.Focus), true
		}
		shares = append(shares, weighed)
	}
	if !found {
		return nil, fmt.Errorf("there is no span #%d in the scenarios to be shown", s.Focus)
	}
	return shares, nil
}

// keep fills kept with the spans that the page will hold: the anchors, which are the cited spans, with all their ancestors, and then the
// nearest spans until there are room spans.
func (s *scenarioShare) keep(r *trace.Recording, room int) {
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
