package diagnose

import (
	"fmt"
	"slices"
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
func inputs(n trace.Node) []trace.Value {
	found := leaves(argsOf(n))
	if n.Kind() != trace.Call {
		found = append(found, trace.Text(n.Name()))
	}
	return found
}

// outputs returns the scalars that a span gave back or left behind.
func outputs(n trace.Node) []trace.Value {
	return leaves(n.Result(), n.Attribute(trace.ResponseBody), trace.Value{Items: n.Changed()})
}

// hasText reports whether any of some values has the same text as v.
func hasText(values []trace.Value, v trace.Value) bool {
	return slices.ContainsFunc(values, func(other trace.Value) bool { return other.Text == v.Text })
}

// containsText reports whether a value, or any within it, has exactly some text.
func containsText(v *trace.Value, text string) bool {
	for i := range v.Items {
		if containsText(&v.Items[i].Value, text) {
			return true
		}
	}
	return v.Text == text
}

// distinctive reports whether a value is unusual enough that two occurrences of it are probably related.
func distinctive(v trace.Value) bool {
	return v.Kind != trace.Bool && len(v.Text) >= 2 && v.Text != "-1"
}

// differences returns the parts of v that differ in other, named by their paths.
func differences(v, other trace.Value, path string) []trace.Field {
	switch {
	case v.Kind == trace.Elided || other.Kind == trace.Elided:
		return nil
	case v.Kind == trace.Record && other.Kind == trace.Record:
		var found []trace.Field
		for _, f := range v.Items {
			if f.Name != "" {
				found = append(found, differences(f.Value, other.At(f.Name), strings.TrimPrefix(path+"."+f.Name, "."))...)
			}
		}
		return found
	case v.Kind == trace.List && other.Kind == trace.List && len(v.Items) == len(other.Items) && v.More == other.More:
		var found []trace.Field
		for i, item := range v.Items {
			found = append(found, differences(item.Value, other.Items[i].Value, fmt.Sprintf("%s[%d]", path, i))...)
		}
		return found
	case v.String() != other.String():
		return []trace.Field{{Name: path, Value: v}}
	}
	return nil
}

// Varying returns, for each of some calls, the parts of its arguments that are not the same in all.
func Varying(calls []trace.Node) [][]trace.Field {
	varying := make([][]trace.Field, len(calls))
	for i, n := range calls {
		for _, other := range calls {
			for _, f := range differences(argsOf(n), argsOf(other), "") {
				if !slices.ContainsFunc(varying[i], func(known trace.Field) bool { return known.Name == f.Name }) {
					varying[i] = append(varying[i], f)
				}
			}
		}
		slices.SortStableFunc(varying[i], func(a, b trace.Field) int { return strings.Compare(a.Name, b.Name) })
	}
	return varying
}

// HaveSameArguments reports whether the arguments of some calls were recorded in full, and are equal.
func HaveSameArguments(recording *trace.Recording, calls []trace.Node) bool {
	return !recording.Run.NoValues && !slices.ContainsFunc(calls, func(n trace.Node) bool {
		args := argsOf(n)
		return recording.Function(n.Function()).Blind != "" || !isFullyRead(args) || args.String() != argsOf(calls[0]).String()
	})
}

// isUnread reports whether a value was not recorded, or was cut. It does not look at the value's items.
func isUnread(v trace.Value) bool { return v.Kind >= trace.Unreadable || v.More != 0 }

// isFullyRead reports whether all of a value was recorded. Values that only look the same may differ in a part that was not.
func isFullyRead(v trace.Value) bool {
	return !isUnread(v) && !slices.ContainsFunc(v.Items, func(f trace.Field) bool { return !isFullyRead(f.Value) })
}

// argsOf returns a span's arguments as one record value.
func argsOf(n trace.Node) trace.Value { return trace.Value{Kind: trace.Record, Items: n.Args()} }
