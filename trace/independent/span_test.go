package independent

import "slices"

var endings = map[uint64]string{1: "returned", 2: "threw", 3: "abandoned", 4: "unseen"}

type step struct {
	Line, Omitted int64
	Locals        []field
}

type folded struct{ Function, Count uint64 }

type span struct {
	ID, Parent, Process, Thread, Function uint64
	Kind, Name, Ending                    string

	Start, End, CallLine int64
	Result               value
	Error                *failure
	Caught               []*failure
	Path                 []edge
	Folded               []folded
	Steps                []step
	Links                []uint64

	Arguments, Changed, Attributes, Payload []field

	firstArguments []field // with the slots that only hold a place
	after          []field
}

// span returns the span that a row or a record describes. For a later row without a first row, that is a span which nothing keeps.
func (r *recording) span(key, id uint64, first bool) *span {
	owner := r.owner(key)
	if r.spans[owner] == nil {
		r.spans[owner] = map[uint64]*span{}
	}
	s := r.spans[owner][id]
	if s == nil {
		s = &span{ID: id, Kind: "call", Ending: "running"}
	}
	if first {
		r.spans[owner][id] = s
	}
	return s
}

// present leaves out the slots that only hold a place.
func present(slots []field) []field {
	var fields []field
	for _, slot := range slots {
		if slot.Value.Kind != 0 {
			fields = append(fields, slot)
		}
	}
	return fields
}

func (s *span) addArguments(slots []field, parameters []string) {
	if s.firstArguments == nil {
		for i := range min(len(slots), len(parameters)) {
			if slots[i].Name == "" {
				slots[i].Name = parameters[i]
			}
		}
		s.firstArguments = slots
	}
	s.Arguments = append(s.Arguments, present(slots)...)
}

func (s *span) addPayload(parts []field) {
	for _, part := range parts {
		s.Payload = slices.DeleteFunc(s.Payload, func(old field) bool { return old.Name == part.Name })
	}
	s.Payload = append(s.Payload, parts...)
}

// finish works out the parts that no row gives.
func (s *span) finish(f function) {
	if s.Name == "" {
		s.Name = f.Name
	}
	for i := range min(len(s.firstArguments), len(s.after)) {
		argument := s.firstArguments[i]
		if changed, found := change(argument.Value, s.after[i].Value); found {
			changed.Identity = argument.Value.Identity
			s.Changed = append(s.Changed, field{argument.Name, changed})
		}
	}
}

// change follows the section "What a call changed".
func change(before, after value) (value, bool) {
	if before.Kind == 0 || after.Kind == 0 || equalButForIdentities(before, after) {
		return value{}, false
	}
	if before.Kind != recordKind || after.Kind != recordKind {
		return after, true
	}

	changed := value{Kind: recordKind, Type: after.Type}
	for _, item := range after.Items {
		old, had := before.item(item.Name)
		if item.Name != "" && (had && !equalButForIdentities(old, item.Value) || !had && before.LeftOut == 0) {
			changed.Items = append(changed.Items, item)
		}
	}
	gone := value{Kind: unreadableKind, Text: "deleted"}
	if len(after.Items) > 0 && after.Items[len(after.Items)-1].Name == "" {
		gone = value{Kind: symbolKind, Text: "zero"}
	}
	for _, item := range before.Items {
		if _, has := after.item(item.Name); item.Name != "" && !has && after.LeftOut == 0 {
			changed.Items = append(changed.Items, field{item.Name, gone})
		}
	}
	return changed, len(changed.Items) > 0
}

func (v value) item(name string) (value, bool) {
	for _, item := range v.Items {
		if item.Name == name {
			return item.Value, true
		}
	}
	return value{}, false
}

func equalButForIdentities(a, b value) bool {
	return a.Kind == b.Kind && a.Text == b.Text && a.Type == b.Type && a.LeftOut == b.LeftOut &&
		slices.EqualFunc(a.Items, b.Items, func(x, y field) bool { return x.Name == y.Name && equalButForIdentities(x.Value, y.Value) })
}
