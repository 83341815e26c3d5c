package trace

import (
	"slices"
	"time"
	"unsafe"
)

// The parts of a span record. A new part comes last and takes
// the next bit, and an older reader skips it with the rest of the record.
const (
	hasCall = 1 << iota
	hasParent
	hasCallLine
	hasArgs
	hasEnd
	hasResult
	hasSharedPath
	hasKind
	hasPath
	hasName
	hasError
	hasFolded
	hasAttributes
	hasCaught
	hasChanged
	hasSteps
	hasPayload
)

// The parts of a value.
const (
	hasText = 1 << iota
	hasItems
	hasType
	hasMore
	hasIdentity
	// hasExtension is a counted string that this version skips.
	hasExtension
)

// A cursor holds what the records of one segment are written relative to.
type cursor struct {
	id   SpanID
	time time.Duration
	// These are of the last span to begin.
	process ProcessID
	thread  uint64
	// A segment may have its times apart from its records. These are where they are written and read then.
	timesOut *encoder
	timesIn  *decoder
}

func (e *encoder) time(t time.Duration, at *cursor) {
	if at.timesOut != nil {
		e = at.timesOut
	}
	e.int(int64(t - at.time))
	at.time = t
}

func (d *decoder) time(at *cursor) time.Duration {
	if at.timesIn == nil {
		at.time += time.Duration(d.int())
	} else if at.time += time.Duration(at.timesIn.int()); at.timesIn.failed {
		d.fail()
	}
	return at.time
}

func (e *encoder) kind(kind Kind, process ProcessID, thread uint64, at *cursor) {
	e.string(string(kind))
	e.uint(uint64(process))
	e.uint(thread)
	at.process, at.thread = process, thread
}

func (e *encoder) folds(folds []Fold) {
	e.uint(uint64(len(folds)))
	for _, fold := range folds {
		e.uint(uint64(fold.Function))
		e.uint(fold.Calls)
	}
}

func (e *encoder) span(s *Span, at *cursor, in *context) {
	usual, walked := s.Kind == Call && s.Process == at.process && s.Thread == at.thread, len(s.Path) > 0
	parts := part(hasCall, usual) | part(hasKind, s.Kind != "" && !usual) | part(hasParent, s.Parent != 0) |
		part(hasCallLine, s.CallLine != 0) | part(hasArgs, len(s.Args) > 0) | part(hasEnd, s.Ending != Running) |
		part(hasResult, s.Result.Kind != Absent) | part(hasSharedPath, walked && s.PathShare != nil) |
		part(hasPath, walked && s.PathShare == nil) | part(hasName, s.Name != "") | part(hasError, s.Error != nil) |
		part(hasFolded, len(s.Folded) > 0) | part(hasAttributes, len(s.Attributes) > 0) |
		part(hasCaught, len(s.Caught) > 0) | part(hasChanged, len(s.Changed) > 0) | part(hasSteps, len(s.Steps) > 0) |
		part(hasPayload, len(s.Payload) > 0)
	e.uint(parts)
	e.int(int64(s.ID - at.id))
	at.id = s.ID
	if parts&hasKind != 0 {
		e.kind(s.Kind, s.Process, s.Thread, at)
	}
	if parts&(hasKind|hasCall) != 0 {
		e.uint(uint64(s.Function))
		e.time(s.Start, at)
	}
	if parts&hasParent != 0 {
		e.int(int64(s.ID - s.Parent))
	}
	if parts&hasCallLine != 0 {
		e.int(int64(s.CallLine))
	}
	if parts&hasArgs != 0 {
		e.fields(s.Args, in.parameters, in)
	}
	if parts&hasEnd != 0 {
		e.uint(uint64(s.Ending))
		e.time(s.End, at)
	}
	if parts&hasResult != 0 {
		e.value(&s.Result, in)
	}
	if parts&hasSharedPath != 0 {
		e.sharedPath(s.Path, s.PathShare, in)
	}
	if parts&hasPath != 0 {
		e.path(s.Path)
	}
	if parts&hasName != 0 {
		e.string(s.Name)
	}
	if parts&hasError != 0 {
		e.error(s.Error)
	}
	if parts&hasFolded != 0 {
		e.folds(s.Folded)
	}
	if parts&hasAttributes != 0 {
		e.fields(s.Attributes, nil, in)
	}
	if parts&hasCaught != 0 {
		e.uint(uint64(len(s.Caught)))
		for i := range s.Caught {
			e.error(&s.Caught[i])
		}
	}
	if parts&hasChanged != 0 {
		e.fields(s.Changed, nil, in)
	}
	if parts&hasSteps != 0 {
		e.uint(uint64(len(s.Steps)))
		for _, step := range s.Steps {
			e.int(int64(step.Line))
			e.int(int64(step.Omitted))
			e.fields(step.Locals, nil, in)
		}
	}
	if parts&hasPayload != 0 {
		e.fields(s.Payload, nil, in)
	}
}

// head reads what a span record begins with.
func (d *decoder) head(at *cursor) (parts uint64, id SpanID) {
	parts = d.uint()
	at.id += SpanID(d.int())
	return parts, at.id
}

// amend merges the rest of a later record into a span.
func (d *decoder) amend(s *Span, parts uint64, at *cursor) {
	// Most are the one end of a call, and need no merging.
	const usual = hasEnd | hasResult | hasSharedPath | hasChanged
	if parts&^usual == 0 && s.Ending == Running && s.End == 0 && s.Result.Kind == Absent && s.Path == nil && s.Changed == nil {
		d.parts(s, parts, at)
		return
	}
	var later Span
	d.parts(&later, parts, at)
	s.merge(&later)
}

// parts reads the rest of a record.
func (d *decoder) parts(s *Span, parts uint64, at *cursor) {
	if parts&hasKind != 0 {
		s.Kind, at.process, at.thread = Kind(d.string()), ProcessID(d.uint()), d.uint()
	} else if parts&hasCall != 0 {
		s.Kind = Call
	}
	if parts&(hasKind|hasCall) != 0 {
		s.Process, s.Thread = at.process, at.thread
		s.Function = FunctionID(d.uint())
		s.Start = d.time(at)
	}
	if parts&hasParent != 0 {
		s.Parent = at.id - SpanID(d.int())
	}
	if parts&hasCallLine != 0 {
		s.CallLine = int(d.int())
	}
	if parts&hasArgs != 0 {
		s.Args = d.usualFields(s.Function, parts < hasArgs<<1)
	}
	if parts&hasEnd != 0 {
		s.Ending = Ending(d.uint())
		s.End = d.time(at)
	}
	if parts&hasResult != 0 {
		s.Result = d.value()
	}
	if parts&hasSharedPath != 0 {
		s.Path = d.sharedPath()
	}
	if parts&hasPath != 0 {
		s.Path = d.path()
	}
	if parts&hasName != 0 {
		s.Name = d.string()
	}
	if parts&hasError != 0 {
		s.Error = d.error()
	}
	if parts&hasFolded != 0 {
		s.Folded = list(d, func() Fold { return Fold{FunctionID(d.uint()), d.uint()} })
	}
	if parts&hasAttributes != 0 {
		s.Attributes = d.fields()
	}
	if parts&hasCaught != 0 {
		s.Caught = list(d, func() Error { return *d.error() })
	}
	if parts&hasChanged != 0 {
		s.Changed = d.usualFields(0, parts < hasChanged<<1)
	}
	if parts&hasSteps != 0 {
		s.Steps = list(d, func() Step { return Step{int(d.int()), int(d.int()), d.fields()} })
	}
	if parts&hasPayload != 0 {
		s.Payload = d.fields()
	}
}

// fields leaves out each name that is the usual one for its position.
func (e *encoder) fields(fields []Field, usual []string, in *context) {
	e.uint(uint64(len(fields)))
	for i := range fields {
		if i < len(usual) && fields[i].Name == usual[i] {
			e.uint(0)
		} else {
			e.string(fields[i].Name)
		}
		if v := &fields[i].Value; v.Share != nil && v.Share.scenario == in.scenario && in.scenario != 0 {
			e.uint(firstReference + v.Share.number)
		} else {
			e.value(v, in)
		}
	}
}

func (d *decoder) fields() []Field {
	n := d.count()
	if n == 0 || !d.spend(n*int(unsafe.Sizeof(Field{}))) {
		return nil
	}
	fields := make([]Field, 0, min(n, 64))
	for ; n > 0 && !d.failed; n-- {
		fields = append(fields, Field{d.string(), d.value()})
	}
	return slices.Clip(fields)
}

func (e *encoder) value(v *Value, in *context) {
	if v.Share != nil && e.reference(v.Share, in) {
		return
	}
	parts := part(hasText, v.Text != "") | part(hasItems, len(v.Items) > 0) | part(hasType, v.Type != "") |
		part(hasMore, v.More != 0) | part(hasIdentity, v.Identity != 0)
	e.uint(uint64(v.Kind))
	e.uint(parts)
	if parts&hasText != 0 {
		e.string(v.Text)
	}
	if parts&hasItems != 0 {
		e.fields(v.Items, nil, in)
	}
	if parts&hasType != 0 {
		e.string(v.Type)
	}
	if parts&hasMore != 0 {
		e.int(int64(v.More))
	}
	if parts&hasIdentity != 0 {
		e.uint(v.Identity)
	}
}

func (d *decoder) value() Value {
	kind := d.uint()
	if kind >= firstReference {
		return d.sharedValue(kind - firstReference)
	}
	v := Value{Kind: ValueKind(kind)}
	parts := d.uint()
	if parts&hasText != 0 {
		v.Text = d.string()
	}
	if parts&hasItems != 0 && d.enter() {
		v.Items = d.fields()
		d.nesting--
	}
	if parts&hasType != 0 {
		v.Type = d.string()
	}
	if parts&hasMore != 0 {
		v.More = int(d.int())
	}
	if parts&hasIdentity != 0 {
		v.Identity = d.uint()
	}
	if parts&hasExtension != 0 {
		d.string()
	}
	return v
}

func (e *encoder) path(path []Edge) {
	e.uint(uint64(len(path)))
	for _, edge := range path {
		e.int(int64(edge.From))
		e.int(int64(edge.To))
		e.uint(uint64(edge.Branch))
	}
}

func (d *decoder) path() []Edge {
	return list(d, func() Edge { return Edge{int32(d.int()), int32(d.int()), uint32(d.uint())} })
}

func (e *encoder) error(err *Error) {
	e.string(err.Type)
	e.string(err.Message)
	e.uint(uint64(len(err.Stack)))
	for _, frame := range err.Stack {
		e.string(frame.Function)
		e.string(frame.File)
		e.int(int64(frame.Line))
	}
	e.uint(part(1, err.Cause != nil))
	if err.Cause != nil {
		e.error(err.Cause)
	}
}

func (d *decoder) error() *Error {
	err := &Error{Type: d.string(), Message: d.string()}
	err.Stack = list(d, func() Frame { return Frame{d.string(), Location{d.string(), int(d.int())}} })
	if d.uint() != 0 && d.enter() {
		err.Cause = d.error()
		d.nesting--
	}
	return err
}

func (e *encoder) tally(t *Tally) {
	e.uint(uint64(t.Function))
	e.uint(t.Calls)
	e.uint(t.Folded)
	e.uint(part(1, t.Muted))
	e.path(t.Path)
}

func (d *decoder) tally() Tally {
	return Tally{FunctionID(d.uint()), d.uint(), d.uint(), d.uint()&1 != 0, d.path()}
}
