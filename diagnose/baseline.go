package diagnose

import (
	"slices"

	"github.com/rootline/rootline/trace"
)

// A twin is what a function of an earlier recording is in this one.
type twin struct {
	id trace.FunctionID
	// same says that its source is, and shift by how many lines that has moved.
	same  bool
	shift int32
}

func (e *Engine) twinsIn(earlier *trace.Recording) map[trace.FunctionID]twin {
	type key struct{ name, file string }
	own := map[key][]*trace.Function{}
	for _, f := range e.recording.Functions() {
		own[key{f.Name, f.File}] = append(own[key{f.Name, f.File}], f)
	}
	twins := map[trace.FunctionID]twin{}
	for _, old := range earlier.Functions() {
		// Overloads have one name.
		for _, f := range own[key{old.Name, old.File}] {
			before, now := earlier.Source(old.ID), e.recording.Source(f.ID)
			if before != nil && now != nil && slices.EqualFunc(before.Lines, now.Lines, trace.SameButSecrets) {
				twins[old.ID] = twin{f.ID, true, int32(now.Line - before.Line)}
			} else if len(own[key{old.Name, old.File}]) == 1 {
				twins[old.ID] = twin{id: f.ID}
			}
		}
	}
	return twins
}

func (t twin) move(tally trace.Coverage) trace.Coverage {
	moved := trace.Coverage{Function: t.id, Calls: tally.Calls, Muted: tally.Muted}
	for _, edge := range tally.Path {
		for _, line := range []*int32{&edge.From, &edge.To} {
			if *line > 0 {
				*line += t.shift
			}
		}
		moved.Path = append(moved.Path, edge)
	}
	return moved
}

// borrow adds each scenario as it last passed in an earlier recording, unless it has passed in this one.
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
		twins := e.twinsIn(earlier)
		for _, s := range slices.Concat(earlier.Samples, earlier.Scenarios) {
			if s.Kind != group.kind || known[name{s.Suite, s.Name}] || group.route != "" && trace.RouteOf(s.Name) != group.route {
				continue
			}
			if s.Outcome == trace.Passed {
				tallies, err := earlier.Coverage(s.ID)
				if err != nil {
					return err
				}
				into.borrow(tallies, twins)
				known[name{s.Suite, s.Name}] = true
			}
		}
	}
	return nil
}

func (s *spectrum) borrow(tallies []trace.Coverage, twins map[trace.FunctionID]twin) {
	var moved []trace.Coverage
	related := false
	for _, t := range tallies {
		switch twin, found := twins[t.Function]; {
		case twin.same:
			moved, related = append(moved, twin.move(t)), true
		case found:
			s.of(twin.id).rewritten, related = true, true
		}
	}
	if related {
		s.add(nil, moved)
		s.borrowed++
	}
}
