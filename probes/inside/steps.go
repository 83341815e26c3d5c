package inside

import (
	"bytes"
	"slices"

	"github.com/rootline/rootline/trace"
)

const (
	// A call keeps so many steps from its start, and so many before its end.
	firstSteps = 100
	lastSteps  = 100
	maxLocals  = 1 << 16
)

// A walk is the way of one call through a zoomed function.
type walk struct {
	// locals has the last value of each, by its place.
	locals      []*value
	first, last []step
	// between stands for the steps that are in neither, and omitted counts them.
	between step
	omitted int
}

type step struct {
	line    int
	changes []assignment
}

type assignment struct {
	place       int
	name        string
	before, now *value
}

// walking returns nil unless a span is an open call of a zoomed function. A Go probe cannot tell closures apart by name.
func (s *span) walking() *walk {
	if s.walk == nil && s.open && s.function != nil && s.function.Zoomed {
		s.walk = new(walk)
	}
	return s.walk
}

func (p *process) step() {
	s, line := p.parent(), int(p.in.Uint())
	if w := s.walking(); w != nil {
		if w.reach(line); !s.function.stepped {
			s.function.stepped = true
			p.session.Zoom.Stepped(&s.function.Function)
		}
	}
}

func (p *process) local() {
	s, place, name, v := p.parent(), p.in.Uint(), p.in.Text(), p.value()
	if place >= maxLocals {
		p.in.Fail()
	} else if w := s.walking(); w != nil {
		w.set(int(place), name, v)
	}
}

// running returns nil before the first line.
func (w *walk) running() *step {
	switch {
	case len(w.last) > 0:
		return &w.last[len(w.last)-1]
	case len(w.first) > 0:
		return &w.first[len(w.first)-1]
	}
	return nil
}

// reach begins a step, unless the line is running already: runtimes differ in how often they report a line with several parts.
func (w *walk) reach(line int) {
	switch running := w.running(); {
	case running != nil && running.line == line:
	case len(w.first) < firstSteps:
		w.first = append(w.first, step{line: line})
	case len(w.last) < lastSteps:
		w.last = append(w.last, step{line: line})
	default:
		oldest := w.last[0]
		for _, change := range oldest.changes {
			w.between.add(change)
		}
		w.omitted++
		w.last = append(w.last[1:], step{line, oldest.changes[:0]})
	}
}

// set takes a local's value. One that comes before the first line is only what later ones are compared with.
func (w *walk) set(place int, name string, v *value) {
	w.locals = grown(w.locals, place)
	if running := w.running(); running != nil {
		running.add(assignment{place, name, w.locals[place], v})
	}
	w.locals[place] = v
}

func (s *step) add(change assignment) {
	if i := slices.IndexFunc(s.changes, func(other assignment) bool { return other.place == change.place }); i >= 0 {
		s.changes[i].now = change.now
	} else {
		s.changes = append(s.changes, change)
	}
}

// takeSteps returns what event.End has for a call's steps.
func (s *span) takeSteps() func() []trace.Step {
	w := s.walk
	if w == nil {
		return nil
	}
	s.walk = nil
	return w.steps
}

func (w *walk) steps() (steps []trace.Step) {
	for _, s := range w.first {
		steps = append(steps, s.decoded())
	}
	if w.omitted > 0 {
		steps = append(steps, trace.Step{Omitted: w.omitted, Locals: w.between.decoded().Locals})
	}
	for _, s := range w.last {
		steps = append(steps, s.decoded())
	}
	return steps
}

func (s step) decoded() trace.Step {
	decoded := trace.Step{Line: s.line}
	for _, change := range s.changes {
		if v := change.news(); v.Kind != trace.Absent {
			decoded.Locals = append(decoded.Locals, trace.Field{Name: change.name, Value: v})
		}
	}
	return decoded
}

// news returns the new value, or the zero one if there is none. Of a record that keeps its type, it has the fields that differ.
func (a assignment) news() trace.Value {
	if a.now == nil || a.before != nil && bytes.Equal(a.before.Bytes, a.now.Bytes) {
		return trace.Value{}
	}
	whole, before := a.now.decoded(), a.before.decoded()
	if whole.Kind == trace.Record && before.Kind == trace.Record && whole.Type == before.Type {
		if part := trace.Difference(before, whole); len(part.Items) > 0 && len(part.Items) < len(whole.Items) {
			part.More = max(whole.More, 0) + len(whole.Items) - len(part.Items)
			return part
		}
	}
	return whole
}
