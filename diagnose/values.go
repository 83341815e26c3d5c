package diagnose

import (
	"fmt"
	"strings"

	"github.com/rootline/rootline/trace"
)

// leaves returns the scalars in some values.
func leaves(values ...trace.Value) []trace.Value {
	var found []trace.Value
	for _, v := range values {
		for f := range v.All() {
			switch f.Value.Kind {
			case trace.Bool, trace.Number, trace.String, trace.Bytes, trace.Time, trace.Secret, trace.ErrorValue:
				found = append(found, f.Value)
			}
		}
	}
	return found
}

// inputs returns the scalars that a span was given.
func inputs(n *trace.Node) []trace.Value {
	found := leaves(trace.Value{Items: n.Args})
	if n.Kind != trace.Call {
		found = append(found, trace.Text(n.Name))
	}
	return found
}

// outputs returns the scalars that a span gave back or left behind.
func outputs(n *trace.Node) []trace.Value {
	return leaves(n.Result, n.Attribute(trace.ResponseBody), trace.Value{Items: n.Changed})
}

// distinctive reports whether two sightings of a value are unlikely to be chance.
func distinctive(v trace.Value) bool {
	return v.Kind != trace.Bool && len(v.Text) >= 2 && v.Text != "-1"
}

// holds reports whether a value is another, or is a longer text with it inside.
func holds(whole, part trace.Value) bool {
	const shortestPart = 4
	return whole.Text == part.Text || len(part.Text) >= shortestPart && whole.Kind != trace.Number && strings.Contains(whole.Text, part.Text)
}

// differences returns the parts of some fields that another list has otherwise, named by their paths.
func differences(fields, others []trace.Field, prefix string) []trace.Field {
	var found []trace.Field
	for i, f := range fields {
		name := strings.TrimPrefix(prefix+"."+f.Name, ".")
		other := trace.Lookup(others, f.Name)
		if f.Name == "" {
			if name, other = fmt.Sprintf("%s[%d]", prefix, i), (trace.Value{}); i < len(others) {
				other = others[i].Value
			}
		}
		switch v := f.Value; {
		case v.Kind == trace.Elided || other.Kind == trace.Elided:
		case v.Kind == other.Kind && len(v.Items) > 0 && (v.Kind == trace.Record || len(v.Items) == len(other.Items)):
			found = append(found, differences(v.Items, other.Items, name)...)
		case v.String() != other.String():
			found = append(found, trace.Field{Name: name, Value: v})
		}
	}
	return found
}
