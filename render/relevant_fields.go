package render

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/rootline/rootline/diagnose"
	"github.com/rootline/rootline/trace"
)

// A fieldFilter picks the parts of a call's objects that bear on what the call did.
type fieldFilter struct {
	// named has the words on the lines that the call ran, as [diagnose.NameKey] gives them. differing has the paths of the
	// arguments that differ in a passing call.
	named, differing map[string]bool
}

var identifier = regexp.MustCompile(`[\pL_][\pL\d_]*`)

// newFieldFilter returns the filter for a call. passing may be nil.
func newFieldFilter(r *trace.Recording, call trace.Node, passing *diagnose.Counterpart) fieldFilter {
	filter := fieldFilter{map[string]bool{}, map[string]bool{}}
	for _, line := range newListing(r, r.Function(call.Function()), diagnose.LinesOf(call.Path()), 0).lines {
		for _, word := range identifier.FindAllString(line.text, -1) {
			filter.named[diagnose.NameKey(word)] = true
		}
	}
	// The blank identifier would name the unnamed item that counts a struct's zero fields.
	delete(filter.named, "")
	if passing != nil {
		for _, f := range passing.Args {
			filter.differing[f.Name] = true
		}
	}
	return filter
}

// arguments returns the arguments that are worth showing: scalars, short containers, and of each object the fields that the call's lines
// name, as in order.ID=42. Of an object with no such field it returns a few that differ in the passing call.
func (f fieldFilter) arguments(args []trace.Field) (fields []trace.Field) {
	const mostDiffering = 2
	for _, arg := range args {
		if !hasNamedParts(arg.Value) {
			if isInformative(arg.Value) {
				fields = append(fields, arg)
			}
			continue
		}
		parts := f.parts(arg, func(_, name string) bool { return f.named[diagnose.NameKey(name)] })
		if parts == nil {
			parts = f.parts(arg, func(path, _ string) bool { return f.differing[path] })
			parts = parts[:min(len(parts), mostDiffering)]
		}
		fields = append(fields, parts...)
	}
	return fields
}

// parts returns the fields of an object that are wanted, under their paths. It goes into a wanted field that is an object too.
func (f fieldFilter) parts(whole trace.Field, isWanted func(path, name string) bool) (fields []trace.Field) {
	for _, item := range whole.Value.Items {
		part := trace.Field{Name: whole.Name + "." + strings.Trim(item.Name, `"'`), Value: item.Value}
		if item.Name == "" || !isWanted(part.Name, item.Name) || !isInformative(item.Value) {
			continue
		}
		if hasNamedParts(item.Value) {
			fields = append(fields, f.parts(part, isWanted)...)
		} else {
			fields = append(fields, part)
		}
	}
	return fields
}

// result returns an object with only the fields that the call's lines name, and any other value as it is. The rest are counted.
func (f fieldFilter) result(v trace.Value) trace.Value {
	kept := slices.DeleteFunc(slices.Clone(v.Items), func(item trace.Field) bool { return !f.named[diagnose.NameKey(item.Name)] })
	if hasNamedParts(v) && len(kept) > 0 {
		v.Items, v.More = kept, max(v.More, 0)+len(v.Items)-len(kept)
	}
	return v
}

// changes returns the changed fields that the call's lines name. The others were changed by its callees.
func (f fieldFilter) changes(changed []trace.Field) (own []trace.Field) {
	for _, arg := range changed {
		if arg.Value.Kind == trace.Record {
			arg.Value.Items = slices.DeleteFunc(slices.Clone(arg.Value.Items), func(item trace.Field) bool {
				return !f.named[diagnose.NameKey(item.Name)]
			})
		}
		if arg.Value.Kind != trace.Record || len(arg.Value.Items) > 0 {
			own = append(own, arg)
		}
	}
	return own
}

// hasNamedParts reports whether a value is an object, or a map that is too long to be shown whole.
func hasNamedParts(v trace.Value) bool {
	const short = 40
	return v.Kind == trace.Record && len(v.Items) > 0 || v.Kind == trace.Map && len(v.String()) > short
}

// isInformative reports whether anything of a value was read.
func isInformative(v trace.Value) bool {
	return v.Kind != trace.Absent && v.Kind != trace.Elided && v.Kind != trace.Unreadable && !saysNothing(v) &&
		(v.Kind != trace.Record || len(v.Items) > 0)
}

// briefCall returns a call's relevant arguments in parentheses, and its outcome. It has neither the call's ID nor its name.
func (p spanWriter) briefCall(call trace.Node, passing *diagnose.Counterpart) Text {
	filter, span := newFieldFilter(p.recording, call, passing), call.Span()
	args := filter.arguments(span.Args)
	// If not all fit, the short values are the likelier to decide something.
	room, parts := p.width*3/2, []string{}
	for _, f := range args {
		parts = append(parts, oneLine(f.Name, narrow)+"="+fit(f.Value, p.width))
	}
	isCut := false
	for len(parts) > 1 && len(strings.Join(parts, ", ")) > room {
		longest := slices.Index(parts, slices.MaxFunc(parts, func(a, b string) int { return cmp.Compare(len(a), len(b)) }))
		parts, isCut = slices.Delete(parts, longest, longest+1), true
	}
	if isCut || len(parts) == 0 && len(span.Args) > 0 {
		parts = append(parts, trace.Ellipsis)
	}
	if p.recording.Function(span.Function).Blind != "" {
		parts = []string{"?"}
	}
	span.Result, span.Changed, p.width = filter.result(span.Result), filter.changes(span.Changed), p.width*2/3
	if span.Ending == trace.Threw {
		span.Changed, span.Caught = nil, nil
	}
	if span.Result.Kind == trace.Null && len(span.Changed) > 0 {
		span.Result = trace.Value{}
	}
	return Phrase("(", strings.Join(parts, ", "), ")", p.outcome(span))
}
