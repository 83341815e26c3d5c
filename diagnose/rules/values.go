package rules

import (
	"net/url"
	"slices"
	"strings"

	"github.com/rootline/rootline/effect/sql"
	"github.com/rootline/rootline/trace"
)

// urlParts returns the parts of a request's path and query.
func urlParts(request trace.Node) []string {
	text := request.Name() + "?" + request.Arg(trace.Query).Text
	parts := strings.FieldsFunc(text, func(r rune) bool { return strings.ContainsRune("/?&=", r) })
	for i, part := range parts {
		if plain, err := url.QueryUnescape(part); err == nil {
			parts[i] = plain
		}
	}
	return parts
}

func isScalar(v trace.Value) bool {
	switch v.Kind {
	case trace.Bool, trace.Number, trace.String, trace.Bytes, trace.Time, trace.Symbol, trace.Secret:
		return true
	}
	return false
}

// containsScalar reports whether a value, at any depth, has a scalar with exactly the given text.
func containsScalar(v trace.Value, text string) bool {
	return isScalar(v) && v.Text == text || slices.ContainsFunc(v.Items, func(f trace.Field) bool { return containsScalar(f.Value, text) })
}

// isComplete reports whether all of a value was recorded, so that two values which look alike are alike.
func isComplete(v trace.Value) bool {
	return v.More == 0 && v.Kind != trace.Elided && v.Kind != trace.Unreadable && v.Kind != trace.Opaque &&
		!slices.ContainsFunc(v.Items, func(f trace.Field) bool { return !isComplete(f.Value) })
}

// inputKey returns a text that is equal for spans that were asked the same: the name, with an effect's values or a call's scalar
// arguments. The objects that a call is given are left out, since its receiver changes from one call to the next.
func inputKey(n trace.Node) string {
	var text strings.Builder
	text.WriteString(n.Name())
	for _, arg := range n.Args() {
		if isScalar(arg.Value) || sql.Is(n) || n.Kind() != trace.Call && arg.Name != trace.Headers {
			text.WriteString("\x00" + arg.Value.String())
		}
	}
	return text.String()
}

// rowCount returns how many rows a query gave.
func rowCount(n trace.Node) int {
	if n.ResultKind() != trace.List {
		return 0
	}
	rows := n.Result()
	return len(rows.Items) + max(rows.More, 0)
}

// isZero reports whether a value is 0 or false.
func isZero(v trace.Value) bool {
	return v.Kind == trace.Number && v.Text == "0" || v.Kind == trace.Bool && strings.EqualFold(v.Text, "false")
}
