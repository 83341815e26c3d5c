package inside

import (
	"bytes"
	"slices"

	"github.com/rootline/rootline/trace"
)

const (
	// A call keeps its first and its last steps, and only counts those between.
	firstSteps = 100
	lastSteps  = 100
	maxLocals  = 1 << 16
)

// A stepLog collects the lines that one call of a zoomed function runs, with the locals that change.
type stepLog struct {
	// locals has the latest value of each local, by the local's index.
	locals      []*value
	first, last []step
	// between stands for the steps that are in neither, and omitted counts them.
	between step
	omitted int
}

// A step is one run of a line, with the locals that it changed.
type step struct {
	line    int
	changes []assignment
}

// An assignment is a change to the local with the index place.
type assignment struct {
	place       int
	name        string
	before, now *value
}

// zoomedSteps returns the log of an open call of a zoomed function, and otherwise nil. Go's probe also sends the steps of other
// closures, as it cannot tell them apart by name.
func (s *span) zoomedSteps() *stepLog {
	if s.stepLog == nil && s.open && s.function != nil && s.function.Zoomed {
		s.stepLog = new(stepLog)
	}
	return s.stepLog
}

func (p *process) step() {
	s, line := p.parent(), int(p.in.Uint())
	if w := s.zoomedSteps(); w != nil {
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
	} else if w := s.zoomedSteps(); w != nil {
		w.set(int(place), name, v)
	}
}

// running returns the current step, or nil before the first line.
func (w *stepLog) running() *step {
	switch {
	case len(w.last) > 0:
		return &w.last[len(w.last)-1]
	case len(w.first) > 0:
		return &w.first[len(w.first)-1]
	}
	return nil
}

// reach begins a step, unless the line is running already: runtimes differ in how often they report a line with several parts.
func (w *stepLog) reach(line int) {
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

// set stores a local's value. A value that comes before the first line is only kept for later values to be compared with.
func (w *stepLog) set(place int, name string, v *value) {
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
	w := s.stepLog
	if w == nil {
		return nil
	}
	s.stepLog = nil
	return w.steps
}

func (w *stepLog) steps() (steps []trace.Step) {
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
		if v := change.changedValue(); v.Kind != trace.Absent {
			decoded.Locals = append(decoded.Locals, trace.Field{Name: change.name, Value: v})
		}
	}
	return decoded
}

// changedValue returns the new value, or the zero Value if nothing changed. For a record that keeps its type, it has only the fields
// that differ.
func (a assignment) changedValue() trace.Value {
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
