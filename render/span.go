package render

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/rootline/rootline/effect"
	"github.com/rootline/rootline/effect/kinds"
	"github.com/rootline/rootline/trace"
)

// A spanWriter writes the spans of one recording.
type spanWriter struct {
	recording *trace.Recording
	// width is the room for one value.
	width int
	// relayed says that a child of the span is drawn with the same error, so the error's text is not repeated.
	relayed bool
	// printer measures a call's steps.
	printer Printer
	// indent goes before each of a call's steps.
	indent string
	// shown has the arguments of the call that is drawn above the span, whose large objects are not repeated.
	shown []trace.Field
}

// The room for one value, from a crowded tree to a span that is looked at alone.
const (
	narrow = 60
	medium = 160
	wide   = 2000
)

// shortName returns a function's short name, or else its full name, as one printable line.
func shortName(f *trace.Function) string { return oneLine(cmp.Or(f.Short, f.Name), 200) }

// span returns a span on one line.
func (p spanWriter) span(s *trace.Span) Text { return Phrase(spanRef(s.ID), " ", p.spanWithoutID(s)) }

// spanWithoutID returns a span's name, arguments and outcome.
func (p spanWriter) spanWithoutID(s *trace.Span) Text { return Phrase(p.label(s), p.outcome(s)) }

// start returns a span's ID, name and arguments.
func (p spanWriter) start(s *trace.Span) Text { return Phrase(spanRef(s.ID), " ", p.label(s)) }

// label returns a span's name and arguments.
func (p spanWriter) label(s *trace.Span) Text {
	switch kind := kinds.Named(s.Kind); {
	case s.Kind == trace.Call:
		return p.callLabel(s)
	case kind.Display.Positional && len(s.Args) == 0:
		return effectName(s.Name, 3*p.width)
	case kind.Display.Positional:
		return Phrase(effectName(s.Name, 3*p.width), " ", fit(binds(s.Args), 2*p.width))
	case kind.HasStatus:
		return Phrase(Styled(RoleOperation, kind.Display.Prefix), effectName(s.Name, 2*p.width), p.requestPayload(s))
	}
	details := ": " + oneLine(s.Name, 3*p.width) + " " + p.fields(append(unnamedSubjects(s), s.Args...))
	return Phrase(effectName(fmt.Sprintf("%s %s", s.Kind, s.Attribute(trace.Level)), narrow), strings.TrimSpace(details))
}

// callLabel returns the name and the arguments of a function's call.
func (p spanWriter) callLabel(s *trace.Span) (text Text) {
	f := p.recording.Function(s.Function)
	args := p.fields(p.withoutShown(s.Args))
	if f.Blind != "" {
		args = "?"
	}
	if under := s.Attribute(trace.Under); under.Text != "" {
		text.add(oneLine(under.Text, narrow), " ")
	}
	if late := s.Attribute(trace.Arguments); late.Text != "" {
		args += "; " + oneLine(late.Text, narrow)
	}
	text.add(shortName(f) + "(" + args + ")")
	return text
}

// effectName returns an effect's name in at most size bytes. The name's first word is the operation, such as SELECT or GET.
func effectName(name string, size int) Text {
	name = oneLine(name, size)
	operation, _, _ := strings.Cut(name, " ")
	return Phrase(Styled(RoleOperation, operation), name[len(operation):])
}

// unnamedSubjects returns the target and the key among an effect's attributes, unless its name shows them.
func unnamedSubjects(s *trace.Span) (fields []trace.Field) {
	for _, name := range []string{trace.Target, trace.Key} {
		v := s.Attribute(name)
		if v.Kind != trace.Absent && !slices.Contains(strings.Fields(s.Name), v.Text) {
			fields = append(fields, trace.Field{Name: name, Value: v})
		}
	}
	return fields
}

// withoutShown drops the value of each large object that the call above shows under the same name.
func (p spanWriter) withoutShown(args []trace.Field) []trace.Field {
	const small = 30
	args = slices.Clone(args)
	for i, arg := range args {
		if above := trace.Lookup(p.shown, arg.Name); arg.Value.Kind == trace.Record && above.Kind == trace.Record && p.width < wide {
			if text := arg.Value.String(); len(text) > small && text == above.String() {
				args[i].Value = trace.Value{Kind: trace.Opaque}
			}
		}
	}
	return args
}

// fields returns named values as name=value, within the room for five values.
func (p spanWriter) fields(fields []trace.Field) string {
	var parts []string
	for _, f := range fields {
		part := oneLine(f.Name, narrow)
		if !saysNothing(f.Value) || p.width >= wide {
			part += "=" + fit(f.Value, p.width)
		}
		parts = append(parts, part)
	}
	return cut(strings.Join(parts, ", "), 5*p.width)
}

// saysNothing reports whether a value has only a type, or is an object whose fields have only types, as a service does.
func saysNothing(v trace.Value) bool {
	return v.Kind == trace.Opaque ||
		v.Kind == trace.Record && v.Type != "" && len(v.Items) > 0 && v.More == 0 &&
			!slices.ContainsFunc(v.Items, func(f trace.Field) bool { return f.Value.Kind != trace.Opaque })
}

// requestPayload returns a request's query and body, and its headers if there is room.
func (p spanWriter) requestPayload(s *trace.Span) (text string) {
	if query := trace.Lookup(s.Args, trace.Query); query.Kind != trace.Absent {
		text += "?" + oneLine(query.Text, p.width)
	}
	if body := trace.Lookup(s.Args, trace.Body); body.Kind != trace.Absent {
		text += " " + fit(body, 2*p.width)
	}
	if headers := trace.Lookup(s.Args, trace.Headers); headers.Kind != trace.Absent && p.width >= wide {
		text += " headers=" + fit(headers, p.width)
	}
	return text
}

// outcome returns how a span ended: its result or its error, and then what it changed and caught.
func (p spanWriter) outcome(s *trace.Span) Text {
	var text Text
	arrow := Styled(RoleArrow, "->")
	switch {
	case s.Ending == trace.Running:
		text.add(" ", Styled(RoleWarning, "(did not end)"))
	case s.Ending == trace.Abandoned:
		text.add(" ", Styled(RoleWarning, "(cut short)"))
	case s.Ending == trace.Unseen:
		text.add(" ", Styled(RoleWarning, "(end not seen)"))
	case s.Ending == trace.Threw && p.relayed:
		text.add(" ", Styled(RoleError, "raised (below)"))
	case s.Ending == trace.Threw && s.Error != nil:
		text.add(" ", Styled(RoleError, "raised "+oneLine(s.Error.String(), 2*p.width)))
	case s.Error != nil && kinds.Named(s.Kind).Role == effect.Incoming && s.Result.Kind == trace.Number:
		text.add(" ", arrow, " ", fit(s.Result, narrow), " for ", oneLine(s.Error.String(), 2*p.width))
	case s.Error != nil && s.Kind != trace.Call:
		text.add(" ", arrow, " ", oneLine(s.Error.String(), 2*p.width))
	case s.Result.Kind != trace.Absent:
		text.add(" ", arrow, " ", p.result(s))
	}
	if changed := changes(s.Changed); len(changed) > 0 && !p.relayed {
		var parts []string
		for _, f := range changed {
			parts = append(parts, oneLine(f.Name, narrow)+"="+fit(f.Value, p.width))
		}
		text.add(" (sets ", cut(strings.Join(parts, ", "), max(p.width*p.width/40, p.width)), ")")
	}
	for _, caught := range s.Caught[:min(len(s.Caught), 1)] {
		text.add(" ", Styled(RoleWarning, "(caught "+oneLine(caught.String(), p.width)+")"))
	}
	return text
}

// changes flattens the arguments that a call changed into a field for each changed part, named as in order.Status.
func changes(changed []trace.Field) (fields []trace.Field) {
	for _, arg := range changed {
		if arg.Value.Kind != trace.Record {
			fields = append(fields, arg)
			continue
		}
		for _, f := range arg.Value.Items {
			if f.Name != "" {
				fields = append(fields, trace.Field{Name: arg.Name + "." + f.Name, Value: f.Value})
			}
		}
	}
	return fields
}

// result returns a span's result, with the body of a response.
func (p spanWriter) result(s *trace.Span) string {
	hasRows, rows := kinds.Named(s.Kind).HasRows, len(s.Result.Items)+s.Result.More
	switch {
	case hasRows && s.Result.Kind == trace.Number:
		return count(int(s.Result.Int()), "row") + " changed"
	case hasRows && s.Result.Kind == trace.List && rows == 0:
		return "no rows"
	case hasRows && s.Result.Kind == trace.List:
		return count(rows, "row") + " " + fit(s.Result, 2*p.width)
	case s.Result.Kind == trace.Tuple:
		var parts []string
		for _, result := range s.Result.Items {
			parts = append(parts, fit(result.Value, 2*p.width))
		}
		return "(" + cut(strings.Join(parts, ", "), 4*p.width) + ")"
	}
	return strings.TrimSpace(fit(s.Result, 2*p.width) + " " + fit(s.Attribute(trace.ResponseBody), 2*p.width))
}

// binds returns a statement's arguments as a list, with no names for those that go by position.
func binds(args []trace.Field) trace.Value {
	list := trace.Value{Kind: trace.List}
	for _, bind := range args {
		if strings.Trim(bind.Name, "0123456789") == "" {
			bind.Name = ""
		}
		list.Items = append(list.Items, bind)
	}
	return list
}
