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

// readStep reads the record of a line that a zoomed call has reached, and adds the line to the call's step log.
func (p *process) readStep() {
	s, line := p.readSpan(), int(p.in.Uint())
	if w := s.zoomedSteps(); w != nil {
		if w.reach(line); !s.function.stepped {
			s.function.stepped = true
			p.session.Zoom.Stepped(&s.function.Function)
		}
	}
}

// readLocal reads the record of a local variable's new value, and adds the value to the zoomed call's step log.
func (p *process) readLocal() {
	s, place, name, v := p.readSpan(), p.in.Uint(), p.in.Text(), p.readValue()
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

// reach begins a step at a line, and folds the oldest of the last steps into between if the log is full. It does nothing if the line is
// running already, since runtimes differ in how often they report a line with several parts.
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
			w.between.mergeChange(change)
		}
		w.omitted++
		w.last = append(w.last[1:], step{line, oldest.changes[:0]})
	}
}

// set stores a local's new value, as a change of the current step. A value that comes before the first line is only kept for later
// values to be compared with.
func (w *stepLog) set(place int, name string, v *value) {
	w.locals = grown(w.locals, place)
	if running := w.running(); running != nil {
		running.mergeChange(assignment{place, name, w.locals[place], v})
	}
	w.locals[place] = v
}

// mergeChange adds a change of a local to the step. If the step has changed that local already, it keeps the first old value and takes
// the new one.
func (s *step) mergeChange(change assignment) {
	if i := slices.IndexFunc(s.changes, func(other assignment) bool { return other.place == change.place }); i >= 0 {
		s.changes[i].now = change.now
	} else {
		s.changes = append(s.changes, change)
	}
}

// takeSteps removes the call's step log from the span, and returns a function that decodes the log, for [event.End.Steps]. It returns
// nil if the call has no log.
func (s *span) takeSteps() func() []trace.Step {
	w := s.stepLog
	if w == nil {
		return nil
	}
	s.stepLog = nil
	return w.steps
}

// steps decodes the log: the first steps, one step that stands for all those omitted, and the last steps.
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

// decoded converts the step to a [trace.Step], with the decoded value of each local that really changed.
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
