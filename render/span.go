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

// A painter writes the spans of one recording.
type painter struct {
	recording *trace.Recording
	// width is the room for one value.
	width int
	// relayed says that the span's error is shown beneath it already.
	relayed bool
	// indent goes before each of a call's steps.
	indent string
	// shown has the arguments of the call that is drawn above it.
	shown []trace.Field
}

// The room for one value, from a crowded tree to a span that is looked at alone.
const (
	narrow = 60
	medium = 160
	wide   = 2000
)

func shortName(f *trace.Function) string { return oneLine(cmp.Or(f.Short, f.Name), 200) }

// span returns a span on one line.
func (p painter) span(s *trace.Span) string { return p.start(s) + p.outcome(s) }

// start returns a span's name and arguments.
func (p painter) start(s *trace.Span) string {
	text := fmt.Sprintf("#%d ", s.ID)
	switch kind := kinds.Named(s.Kind); {
	case s.Kind == trace.Call:
		f := p.recording.Function(s.Function)
		args := p.fields(p.withoutShown(s.Args))
		if f.Blind != "" {
			args = "?"
		}
		if under := s.Attribute(trace.Under); under.Text != "" {
			text += oneLine(under.Text, narrow) + " "
		}
		if late := s.Attribute(trace.Arguments); late.Text != "" {
			args += "; " + oneLine(late.Text, narrow)
		}
		text += shortName(f) + "(" + args + ")"
	case kind.Display.Positional:
		text += oneLine(s.Name, 3*p.width)
		if len(s.Args) > 0 {
			text += " " + fit(binds(s.Args), 2*p.width)
		}
	case kind.HasStatus:
		text += kind.Display.Prefix + p.request(s)
	default:
		text += strings.TrimSpace(oneLine(fmt.Sprintf("%s %s", s.Kind, s.Attribute(trace.Level)), narrow) + ": " +
			oneLine(s.Name, 3*p.width) + " " + p.fields(append(unnamedSubjects(s), s.Args...)))
	}
	return text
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
func (p painter) withoutShown(args []trace.Field) []trace.Field {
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
func (p painter) fields(fields []trace.Field) string {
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

// request returns a request's name, query and body, and its headers if there is room.
func (p painter) request(s *trace.Span) string {
	text := oneLine(s.Name, 2*p.width)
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

// outcome returns what follows a span's name and arguments.
func (p painter) outcome(s *trace.Span) string {
	var text string
	switch {
	case s.Ending == trace.Running:
		text = " (did not end)"
	case s.Ending == trace.Abandoned:
		text = " (cut short)"
	case s.Ending == trace.Unseen:
		text = " (end not seen)"
	case s.Ending == trace.Threw && p.relayed:
		text = " raised (below)"
	case s.Ending == trace.Threw && s.Error != nil:
		text = " raised " + oneLine(s.Error.String(), 2*p.width)
	case s.Error != nil && kinds.Named(s.Kind).Role == effect.Incoming && s.Result.Kind == trace.Number:
		text = " -> " + fit(s.Result, narrow) + " for " + oneLine(s.Error.String(), 2*p.width)
	case s.Error != nil && s.Kind != trace.Call:
		text = " -> " + oneLine(s.Error.String(), 2*p.width)
	case s.Result.Kind != trace.Absent:
		text = " -> " + p.result(s)
	}
	if len(s.Changed) > 0 && !p.relayed {
		var parts []string
		for _, f := range changes(s.Changed) {
			parts = append(parts, oneLine(f.Name, narrow)+"="+fit(f.Value, p.width))
		}
		text += " (sets " + cut(strings.Join(parts, ", "), max(p.width*p.width/40, p.width)) + ")"
	}
	for _, caught := range s.Caught[:min(len(s.Caught), 1)] {
		text += " (caught " + oneLine(caught.String(), p.width) + ")"
	}
	return text
}

// changes names each field of an argument that a call changed.
func changes(changed []trace.Field) (fields []trace.Field) {
	for _, arg := range changed {
		if arg.Value.Kind != trace.Record {
			fields = append(fields, arg)
			continue
		}
		for _, f := range arg.Value.Items {
			fields = append(fields, trace.Field{Name: arg.Name + "." + f.Name, Value: f.Value})
		}
	}
	return fields
}

// result returns a span's result, with the body of a response.
func (p painter) result(s *trace.Span) string {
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
