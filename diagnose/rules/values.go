package rules

import (
	"net/url"
	"regexp"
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

// isBatch reports whether a statement ran with several sets of values, of which the span shows only one.
func isBatch(n trace.Node) bool { return n.Attribute(trace.Executions).Int() > 1 }

var bookkeepingName = regexp.MustCompile(
	`^(last_?(used|seen|login|access|visit)\w*|updated_at|(lock_)?(version|generation|revision|rev)_?)$`)

// isBookkeeping reports whether an UPDATE only notes when a row was last used, or raises its version. Nothing is lost if that is done once
// too often.
func isBookkeeping(s *sql.Statement) bool {
	return s.Verb == "update" && len(s.Assigned) > 0 &&
		!slices.ContainsFunc(s.Assigned, func(column string) bool { return !bookkeepingName.MatchString(column) })
}

// idName matches the name of a field, an argument or a column that identifies something.
var idName = regexp.MustCompile(`(^|_)(?i:id|pk|uuid)_?$|[a-z](Id|ID)$`)

// ownID returns the id of a record, or the zero Value if it has none or has not been given one yet.
func ownID(v trace.Value) trace.Value {
	for _, f := range v.Items {
		if name := fold(f.Name); v.Kind == trace.Record && (name == "id" || name == "pk") && isScalar(f.Value) && !isBlank(f.Value) {
			return f.Value
		}
	}
	return trace.Value{}
}

// isBlank reports whether a scalar is 0, false or empty.
func isBlank(v trace.Value) bool { return v.Text == "" || isZero(v) }

// isZero reports whether a value is 0 or false.
func isZero(v trace.Value) bool {
	return v.Kind == trace.Number && v.Text == "0" || v.Kind == trace.Bool && strings.EqualFold(v.Text, "false")
}
