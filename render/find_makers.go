package render

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/rootline/rootline/diagnose"
	"github.com/rootline/rootline/trace"
)

// A makerFinder picks the search results that lead each scenario: the innermost spans that returned, raised or stored a matching value,
// and the span that was first given one by the code under test. It takes the hits in the order of their trees.
type makerFinder struct {
	recording *trace.Recording
	scenario  *trace.Scenario
	// open has the hits above the next one, the innermost last.
	open []openHit
	// hasAppeared says that a span of the scenario has been given a matching value, or has ended with one.
	hasAppeared bool
	makers      []maker
}

// An openHit is a span with a matching value, beneath which more hits may follow.
type openHit struct {
	span trace.Node
	// line is nil if an earlier line stands for the span.
	line *foundLine
	// returned and stored are the paths at which the span gave back or stored a match. Each is emptied if a span beneath does so too.
	returned, stored string
	// returns and stores say that the span or one beneath it gave back or stored a match.
	returns, stores bool
}

// enclose updates a hit with a finished hit beneath it. The inner hit takes the credit for a match that both returned or stored.
func (h *openHit) enclose(inner openHit) {
	if h.line != nil {
		h.line.enclosesMatch = true
	}
	if inner.returns || inner.stores {
		h.returned, h.returns = "", true
	}
	if inner.stores {
		h.stored, h.stores = "", true
	}
}

// A maker is a search result that produced a matching value, and so may be listed first in its scenario. remark gives the reason, moment
// the time of the match, and next the span whose source explains the match.
type maker struct {
	line   *foundLine
	remark Text
	moment time.Duration
	next   trace.SpanID
}

// add processes the next hit in the tree's order. line is the hit's line of output, or nil if an earlier line stands for the hit.
func (m *makerFinder) add(hit diagnose.SearchHit, line *foundLine) {
	if len(hit.Places) == 0 {
		return
	}
	if hit.Scenario != m.scenario {
		m.closeUntil(trace.Node{})
		m.scenario, m.hasAppeared = hit.Scenario, false
	}
	m.closeUntil(hit.Span)
	current, isGiven := openHit{span: hit.Span, line: line}, false
	for _, place := range hit.Places {
		switch place.Direction {
		case diagnose.WentIn:
			isGiven = true
		case diagnose.WasStored:
			if !slices.ContainsFunc(hit.Places, func(other diagnose.Occurrence) bool { return heldBefore(place, other) }) {
				current.stored = cmp.Or(current.stored, place.Path)
			}
		case diagnose.CameOut:
			current.returned = cmp.Or(current.returned, place.Path)
		}
	}
	if isGiven {
		current.returned = ""
		m.addFirstGiven(hit.Span, line)
	}
	current.returns, current.stores = current.returned != "", current.stored != ""
	m.open = append(m.open, current)
}

// heldBefore reports whether the argument in which a match was stored had another match when the call began.
func heldBefore(stored, other diagnose.Occurrence) bool {
	argumentOf := func(path string) string { return path[:strings.IndexAny(path+".", ".[")] }
	return other.Direction == diagnose.WentIn && argumentOf(other.Path) == argumentOf(stored.Path)
}

// addFirstGiven notes a span that was given a matching value before any other had one, since its caller may have computed the value.
func (m *makerFinder) addFirstGiven(span trace.Node, line *foundLine) {
	isFirst, caller := !m.hasAppeared, span.Parent()
	m.hasAppeared = true
	if !isFirst || line == nil || !caller.Valid() || caller.Kind() != trace.Call {
		return
	}
	f := m.recording.Function(caller.Function())
	if !f.Test {
		remark := Phrase("the first span to be given it, by ", spanRef(caller.ID()), " ", shortName(f))
		m.makers = append(m.makers, maker{line, remark, span.Start(), caller.ID()})
	}
}

// closeUntil finishes the open hits that do not contain a span, or for the zero Node all of them, and adds to makers those that produced a
// match.
func (m *makerFinder) closeUntil(span trace.Node) {
	for len(m.open) > 0 && (!span.Valid() || !m.open[len(m.open)-1].span.Contains(span)) {
		hit := m.open[len(m.open)-1]
		// An effect that gives back a value which was seen before has only read it again.
		isReread := m.hasAppeared && hit.span.Kind() != trace.Call && !hit.span.HasError()
		m.open, m.hasAppeared = m.open[:len(m.open)-1], true
		if len(m.open) > 0 {
			m.open[len(m.open)-1].enclose(hit)
		}
		var remark Text
		switch {
		case hit.line == nil, isReread:
		case hit.stored != "":
			remark = Phrase("stores it in ", oneLine(hit.stored, narrow))
		case hit.returned != "":
			remark = Phrase("the innermost span that has it in its outcome (", oneLine(hit.returned, narrow), ")")
		}
		if remark != nil {
			m.makers = append(m.makers, maker{hit.line, remark, max(hit.span.Start(), hit.span.End()), hit.span.ID()})
		}
	}
}

// putMakersFirst gives the first few makers of each scenario their remarks, and returns the lines with those makers at the head of their
// scenarios.
func (m *makerFinder) putMakersFirst(lines []*foundLine) (ordered []*foundLine) {
	const mostLeading = 3
	m.closeUntil(trace.Node{})
	slices.SortStableFunc(m.makers, func(a, b maker) int { return cmp.Compare(a.moment, b.moment) })
	leading := map[*trace.Scenario][]*foundLine{}
	for _, one := range m.makers {
		if s := one.line.scenario; len(leading[s]) < mostLeading && one.line.remark == nil {
			one.line.remark, one.line.next = one.remark, one.next
			leading[s] = append(leading[s], one.line)
		}
	}
	for _, line := range lines {
		ordered = append(ordered, leading[line.scenario]...)
		delete(leading, line.scenario)
		if line.remark == nil {
			ordered = append(ordered, line)
		}
	}
	return ordered
}
