package diagnose

import (
	"cmp"
	"slices"

	"github.com/rootline/rootline/trace"
)

// Rare says what a suspect did that few passing scenarios do: be called, run a line, or take an exit, a jump or a branch. An edge can be
// rare where both its lines are common, so a report must say which of these it means.
type Rare int

// The kinds.
const (
	// RareCall is that the function ran at all.
	RareCall Rare = iota
	// RareLine is that Line ran, and RareSeenLine that a probe which misses some lines saw it run.
	RareLine
	RareSeenLine
	// RareExit is that a call of the function ended at Line.
	RareExit
	// RareMove is that ToLine ran straight after Line.
	RareMove
	// RareBranch is one outcome of a condition within Line.
	RareBranch
)

// describeRarity fills in each suspect's Rare, Ran and Focus: how to describe its rarest edge, which of its lines ran, and which to show.
func (c *analysis) describeRarity(records []trace.Coverage) {
	// A closure's lines are those of the function around it too.
	byOwner := map[string][]int{}
	for i, s := range c.Suspects {
		byOwner[s.Function.Declared()] = append(byOwner[s.Function.Declared()], i)
	}
	for i := range c.Suspects {
		s := &c.Suspects[i]
		// A closure is listed within the function around it, with all else that is declared there.
		listed := cmp.Or(c.engine.functionAt(s.Function.Owner, s.Function.Location), s.Function)
		for _, record := range records {
			if f := c.recording.Function(record.Function); f.File == listed.File && (c.shareDeclaration(f, s.Function) || c.encloses(listed, f)) {
				s.Ran = append(s.Ran, LinesOf(record.Path)...)
			}
		}
	}
	// Each suspect has two counters: of the scenarios that ran its line, and of those that moved there from the same line.
	counters := map[int32][]int{}
	for key, number := range c.passing.numbers {
		for _, i := range byOwner[c.recording.Function(key.function).Declared()] {
			rarest := c.Suspects[i].rarest
			if rarest.To > 0 && (key.edge.To == rarest.To || key.edge.From == rarest.To) {
				counters[number] = append(counters[number], 2*i)
			}
			if key.function == c.Suspects[i].Function.ID && key.edge.From == rarest.From && key.edge.To == rarest.To {
				counters[number] = append(counters[number], 2*i+1)
			}
		}
	}
	counts, lastCounted := make([]int, 2*len(c.Suspects)), make([]*spectrumMember, 2*len(c.Suspects))
	for _, m := range c.passing.members {
		for _, number := range m.edges {
			for _, counter := range counters[number] {
				if lastCounted[counter] != m {
					counts[counter], lastCounted[counter] = counts[counter]+1, m
				}
			}
		}
	}
	for i := range c.Suspects {
		s := &c.Suspects[i]
		slices.Sort(s.Ran)
		s.Ran = slices.Compact(s.Ran)
		s.Focus = append(s.Focus, c.linesNaming(s.Function, s.Ran)...)
		s.setRare(counts[2*i], counts[2*i+1])
	}
}

// encloses reports whether one function of a file is declared within another.
func (c *analysis) encloses(outer, inner *trace.Function) bool {
	source := c.recording.Source(outer.ID)
	return source != nil && outer.Line < inner.Line && inner.Line < source.Line+len(source.Lines)
}

// setRare sets Rare to the plainest description of the rarest edge that fits the count in Passing. ranLine and moved count the passing
// scenarios that ran the edge's target line, and that made the same jump.
func (s *Suspect) setRare(ranLine, moved int) {
	switch edge := s.rarest; {
	case edge == entry:
		s.Rare = RareCall
	case edge.From == trace.Somewhere:
		s.Rare = RareSeenLine
	case edge.To > 0 && ranLine == s.Passing:
		s.Rare = RareLine
	case moved != s.Passing || edge.From == trace.Boundary:
		s.Rare = RareBranch
		if edge.From > 0 {
			s.Line = int(edge.From)
		}
	case edge.To == trace.Boundary:
		s.Rare = RareExit
	default:
		s.Rare, s.Line, s.ToLine = RareMove, int(edge.From), int(edge.To)
	}
}
