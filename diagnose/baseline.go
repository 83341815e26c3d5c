package diagnose

import (
	"slices"

	"github.com/rootline/rootline/trace"
)

// A functionMatch identifies the function of this recording that corresponds to a function of an earlier recording.
type functionMatch struct {
	id trace.FunctionID
	// same says that the source is unchanged. shift is then the number of lines by which the source has moved.
	same  bool
	shift int32
}

// matchFunctions matches functions by name and file. The keys are the IDs of the earlier recording.
func (e *Engine) matchFunctions(earlier *trace.Recording) map[trace.FunctionID]functionMatch {
	type key struct{ name, file string }
	own := map[key][]*trace.Function{}
	for _, f := range e.recording.Functions() {
		own[key{f.Name, f.File}] = append(own[key{f.Name, f.File}], f)
	}
	matches := map[trace.FunctionID]functionMatch{}
	for _, old := range earlier.Functions() {
		// Overloads have one name.
		for _, f := range own[key{old.Name, old.File}] {
			before, now := earlier.Source(old.ID), e.recording.Source(f.ID)
			if before != nil && now != nil && slices.EqualFunc(before.Lines, now.Lines, trace.SameButSecrets) {
				matches[old.ID] = functionMatch{f.ID, true, int32(now.Line - before.Line)}
			} else if len(own[key{old.Name, old.File}]) == 1 {
				matches[old.ID] = functionMatch{id: f.ID}
			}
		}
	}
	return matches
}

// translate translates a coverage record of the earlier recording to this recording's function ID and line numbers.
func (t functionMatch) translate(record trace.Coverage) trace.Coverage {
	moved := trace.Coverage{Function: t.id, Calls: record.Calls, Muted: record.Muted}
	for _, edge := range record.Path {
		for _, line := range []*int32{&edge.From, &edge.To} {
			if *line > 0 {
				*line += t.shift
			}
		}
		moved.Path = append(moved.Path, edge)
	}
	return moved
}

// borrow adds to a spectrum the latest passing run of each scenario in the baselines (earlier recordings), unless the scenario has passed
// in this recording.
func (e *Engine) borrow(into *spectrum, group peerGroup) error {
	if e.Baselines == nil || group.kind == trace.Program {
		return nil
	}
	type name struct{ suite, name string }
	known := map[name]bool{}
	for _, s := range e.recording.Scenarios {
		known[name{s.Suite, s.Name}] = known[name{s.Suite, s.Name}] || s.Outcome == trace.Passed
	}
	for earlier := range e.Baselines {
		if slices.ContainsFunc(earlier.Notes, func(n trace.Note) bool { return n.Kind == trace.Altered }) {
			continue
		}
		matches := e.matchFunctions(earlier)
		for _, s := range slices.Concat(earlier.Samples, earlier.Scenarios) {
			if s.Kind != group.kind || known[name{s.Suite, s.Name}] || group.route != "" && trace.RouteOf(s.Name) != group.route {
				continue
			}
			if s.Outcome == trace.Passed {
				records, err := earlier.Coverage(s.ID)
				if err != nil {
					return err
				}
				into.borrow(records, matches)
				known[name{s.Suite, s.Name}] = true
			}
		}
	}
	return nil
}

// borrow adds one scenario of an earlier recording. Coverage of a function whose source has changed is left out.
func (s *spectrum) borrow(records []trace.Coverage, matches map[trace.FunctionID]functionMatch) {
	var moved []trace.Coverage
	related := false
	for _, t := range records {
		switch match, found := matches[t.Function]; {
		case match.same:
			moved, related = append(moved, match.translate(t)), true
		case found:
			s.coverageOf(match.id).rewritten, related = true, true
		}
	}
	if related {
		s.add(nil, moved)
		s.borrowed++
	}
}
