package collector

import (
	"slices"

	"github.com/rootline/rootline/probes/event"
	"github.com/rootline/rootline/trace"
)

// maxChangedCoverage bounds the coverage records that wait for a flush, each of which keeps its scenario in memory.
const maxChangedCoverage = 1 << 12

// A coverage counts what one scenario did with one function in one process.
type coverage struct {
	scenario *localScenario
	// unwritten has the counts and the edges since the last flush, and hasChanged says that it waits for the next.
	unwritten  trace.Coverage
	hasChanged bool
	calls      int
	// excused counts the calls that asked to be kept beyond the budget.
	excused int
	edges   map[trace.Edge]struct{}
	// number is unique in the process. It marks the paths that have been counted here, without keeping the scenario in memory.
	number uint64
	// cachedBy is a function that has it at hand.
	cachedBy *function
}

// coverageOf returns a function's coverage, which will be written at the next flush.
func (s *localScenario) coverageOf(id trace.FunctionID) *coverage {
	p, c := s.process, s.coverage[id]
	if c == nil {
		p.lastCoverage++
		c = &coverage{scenario: s, unwritten: trace.Coverage{Function: id}, number: p.lastCoverage}
		s.coverage[id] = c
	}
	if !c.hasChanged {
		if len(p.changedCoverage) == maxChangedCoverage {
			p.writeCounts()
		}
		c.hasChanged, p.changedCoverage = true, append(p.changedCoverage, c)
	}
	return c
}

// coverage returns the coverage record of the call's function in the call's scenario.
func (s *span) coverage() *coverage {
	if c := s.function.coverage; c != nil && c.scenario == s.scenario {
		return c
	}
	return s.cacheCoverage()
}

// cacheCoverage looks up the call's coverage record, and caches it on the function until the next flush.
func (s *span) cacheCoverage() *coverage {
	c := s.scenario.coverageOf(s.function.ID)
	// Two functions of a process can have one ID, and only the one that is noted here is told of the flush.
	if c.cachedBy != nil && c.cachedBy.coverage == c {
		c.cachedBy.coverage = nil
	}
	s.function.coverage, c.cachedBy = c, s.function
	return c
}

// addPath adds a path's edges, and reports whether any was new. The memo may be nil.
func (c *coverage) addPath(path []trace.Edge, memo *event.PathMemo) (hasNewEdge bool) {
	if memo != nil {
		if memo.CountedIn == c.number {
			return false
		}
		memo.CountedIn = c.number
	}
	for _, edge := range path {
		if _, seen := c.edges[edge]; !seen {
			if c.edges == nil {
				c.edges = map[trace.Edge]struct{}{}
			}
			c.edges[edge] = struct{}{}
			c.unwritten.Path, hasNewEdge = append(c.unwritten.Path, edge), true
		}
	}
	return hasNewEdge
}

func (c *coverage) markMuted() { c.unwritten.Muted = true }

// writeCounts writes the coverage that has changed, and the calls that were folded under spans which had ended.
func (p *process) writeCounts() {
	for _, c := range p.changedCoverage {
		slices.SortFunc(c.unwritten.Path, trace.Edge.Compare)
		p.collector.writer.Coverage(c.scenario.id, &c.unwritten)
		c.unwritten, c.hasChanged = trace.Coverage{Function: c.unwritten.Function}, false
		if c.cachedBy != nil && c.cachedBy.coverage == c {
			c.cachedBy.coverage = nil
		}
	}
	p.changedCoverage = nil
	for s := range p.lateFolds {
		s.amend(&trace.Span{Folded: s.folded})
		s.folded = nil
	}
	clear(p.lateFolds)
}
