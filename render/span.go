package render

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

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
	switch s.Kind {
	case trace.Call:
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
	case trace.SQL, trace.Store:
		text += oneLine(s.Name, 3*p.width)
		if len(s.Args) > 0 {
			text += " " + fit(binds(s.Args), 2*p.width)
		}
	case trace.HTTPIn, trace.HTTPOut:
		text += p.request(s)
	default:
		text += strings.TrimSpace(oneLine(fmt.Sprintf("%s %s", s.Kind, s.Attribute(trace.Level)), narrow) + ": " +
			oneLine(s.Name, 3*p.width) + " " + p.fields(s.Args))
	}
	return text
}

// withoutShown leaves only the name of a large object that the call above has under the same one.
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

// saysNothing tells a value that has only a type, or an object that holds only such, as a service does.
func saysNothing(v trace.Value) bool {
	return v.Kind == trace.Opaque ||
		v.Kind == trace.Record && v.Type != "" && len(v.Items) > 0 && v.More == 0 &&
			!slices.ContainsFunc(v.Items, func(f trace.Field) bool { return f.Value.Kind != trace.Opaque })
}

func (p painter) request(s *trace.Span) string {
	text := oneLine(s.Name, 2*p.width)
	if s.Kind == trace.HTTPIn {
		text = "serve " + text
	}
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
	case s.Error != nil && s.Kind == trace.HTTPIn && s.Result.Kind == trace.Number:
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

func (p painter) result(s *trace.Span) string {
	switch rows := len(s.Result.Items) + s.Result.More; {
	case s.Kind == trace.SQL && s.Result.Kind == trace.Number:
		return count(int(s.Result.Int()), "row") + " changed"
	case s.Kind == trace.SQL && s.Result.Kind == trace.List && rows == 0:
		return "no rows"
	case s.Kind == trace.SQL && s.Result.Kind == trace.List:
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
