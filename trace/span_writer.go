package trace

import (
	"maps"
	"math"
	"slices"
)

const (
	// maxOpenSegments bounds the scenarios that a SpanWriter holds rows of.
	maxOpenSegments = 1 << 10
	// reusableSegment is the size up to which a segment's memory is kept for another scenario.
	reusableSegment = 8 << 10
)

// SpanWriter encodes rows, and hands them to its [Writer] a chunk at a time. It is for one goroutine at a time, so each producer
// of spans has its own. All rows of one span must go through the same SpanWriter.
type SpanWriter struct {
	writer   *Writer
	segments map[ScenarioID]*openSegment
	// size is the sum of the segments' bytes.
	size int
	// current is the segment of currentScenario, which had the last row.
	current         *openSegment
	currentScenario ScenarioID
	spare           []*openSegment
	// body is where an entry is encoded. valueBytes counts those of the entries that were added since the last row.
	body       encoder
	valueBytes int
}

// An openSegment holds one scenario's rows that have not been handed to the [Writer].
type openSegment struct {
	rowEncoder
	// valueBytes counts the bytes of the entries that were first written for these rows.
	valueBytes int
}

// NewSpanWriter returns a writer of spans into the recording.
func (w *Writer) NewSpanWriter() *SpanWriter {
	return &SpanWriter{writer: w, segments: map[ScenarioID]*openSegment{}}
}

// Row writes a row. The caller may use the row's memory again.
func (w *SpanWriter) Row(row *Row) {
	s := w.current
	if s == nil || w.currentScenario != row.Scenario {
		s = w.switchTo(row.Scenario)
	}
	before := s.size()
	s.row(row)
	s.valueBytes, w.valueBytes = s.valueBytes+w.valueBytes, 0
	if w.size += s.size() - before; w.size >= w.writer.rowsTarget || len(w.segments) >= maxOpenSegments {
		w.Flush()
	}
}

// switchTo makes a scenario's segment the current one, and opens it if there is none.
func (w *SpanWriter) switchTo(scenario ScenarioID) *openSegment {
	s := w.segments[scenario]
	if s == nil {
		if last := len(w.spare) - 1; last >= 0 {
			s, w.spare = w.spare[last], w.spare[:last]
		} else {
			s = new(openSegment)
		}
		w.segments[scenario] = s
	}
	w.current, w.currentScenario = s, scenario
	return s
}

// Flush hands the rows to the Writer, which has a Flush of its own.
func (w *SpanWriter) Flush() {
	w.spare = w.spare[:0]
	for _, scenario := range slices.Sorted(maps.Keys(w.segments)) {
		s := w.segments[scenario]
		w.writer.addRows(scenario, s)
		// Small scenarios must not each come to hold a large one's memory.
		if len(w.segments) == 1 || cap(s.rows) <= reusableSegment {
			s.reset()
			s.valueBytes, w.spare = 0, append(w.spare, s)
		}
	}
	clear(w.segments)
	w.current, w.size = nil, 0
}

// store returns the number in the value table of the entry that is encoded in w.body, adds the entry if it is new, and empties w.body.
func (w *SpanWriter) store(kind entryType) Ref {
	ref, added := w.writer.store(kind, w.body)
	if added {
		w.valueBytes += len(w.body) + 1
	}
	w.body = w.body[:0]
	return ref
}

func (w *SpanWriter) storeText(kind entryType, text string) Ref {
	if text == "" {
		return 0
	}
	w.body = append(w.body, text...)
	return w.store(kind)
}

// Value returns the number of a value in the value table, and adds the value if it is not there.
func (w *SpanWriter) Value(v *Value) Ref {
	w.body.value(v)
	return w.store(valueEntry)
}

// Label is like Value, for the name of a slot.
func (w *SpanWriter) Label(name string) Ref { return w.storeText(labelEntry, name) }

// Path is like Value, for the edges that a call took.
func (w *SpanWriter) Path(path []Edge) Ref {
	if len(path) == 0 {
		return 0
	}
	w.body.path(path)
	return w.store(pathEntry)
}

// Error is like Value, for an error, which may be nil.
func (w *SpanWriter) Error(err *Error) Ref {
	if err == nil {
		return 0
	}
	w.body.error(err)
	return w.store(errorEntry)
}

// Slot stores a field.
func (w *SpanWriter) Slot(f Field) Slot {
	slot := Slot{Name: w.Label(f.Name)}
	if f.Value.Identity <= math.MaxUint32 {
		slot.Object, f.Value.Identity = uint32(f.Value.Identity), 0
	}
	slot.Value = w.Value(&f.Value)
	return slot
}

// Slots stores some fields, and appends their slots to a list.
func (w *SpanWriter) Slots(to []Slot, fields []Field) []Slot {
	for _, f := range fields {
		to = append(to, w.Slot(f))
	}
	return to
}

// Span stores a span's values and writes its row. It may be a first or a later row, as [Row] describes.
func (w *SpanWriter) Span(s *Span) {
	details := w.Details(s)
	row := Row{
		ID: s.ID, Parent: s.Parent, Scenario: s.Scenario, Process: s.Process, Thread: s.Thread, Kind: s.Kind, Function: s.Function,
		CallLine: s.CallLine, Start: s.Start, End: s.End, Ending: s.Ending, Folded: s.Folded,
		Path: w.Path(s.Path), Args: w.Slots(nil, s.Args), Details: &details,
	}
	if s.Result.Kind != Absent {
		row.Results = []Slot{w.Slot(Field{Value: s.Result})}
	}
	w.Row(&row)
}

// Details stores the parts of a span that few rows have.
func (w *SpanWriter) Details(s *Span) RowDetails {
	nameType := textEntry
	if s.Kind == SQL {
		nameType = codeEntry
	}
	details := RowDetails{
		Name: w.storeText(nameType, s.Name), Error: w.Error(s.Error), Links: s.Links,
		Changed: w.Slots(nil, s.Changed), Attributes: w.Slots(nil, s.Attributes), Payload: w.Slots(nil, s.Payload),
	}
	for i := range s.Caught {
		details.Caught = append(details.Caught, Slot{Value: w.Error(&s.Caught[i])})
	}
	for _, step := range s.Steps {
		details.Steps = append(details.Steps, StepRow{step.Line, step.Omitted, w.Slots(nil, step.Locals)})
	}
	return details
}
