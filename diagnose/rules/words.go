package rules

import (
	"cmp"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/rootline/rootline/effect/kinds"
	"github.com/rootline/rootline/effect/sql"
	"github.com/rootline/rootline/trace"
)

// cited is a span as a sentence names it.
type cited struct {
	id   trace.SpanID
	name string
}

func (c cited) String() string {
	return fmt.Sprintf("#%d %s", c.id, short(strings.Join(strings.Fields(c.name), " "), 70))
}

func (s *scene) cite(n trace.Node) cited {
	if n.Kind() == trace.Call {
		return cited{n.ID(), cmp.Or(s.recording.Function(n.Function()).Short, n.Name())}
	}
	return cited{n.ID(), n.Name()}
}

// finding fills a template. Its spans are those among the parts: a node or a cited is written with its name, and an ID alone.
func (s *scene) finding(blame trace.Node, template string, parts ...any) Finding {
	var f Finding
	if blame.Valid() {
		f.Blame = blame.ID()
	}
	for i, part := range parts {
		var id trace.SpanID
		switch part := part.(type) {
		case trace.Node:
			id, parts[i] = part.ID(), s.cite(part)
		case cited:
			id = part.id
		case trace.SpanID:
			id, parts[i] = part, fmt.Sprintf("#%d", part)
		case trace.Value:
			parts[i] = short(part.String(), 50)
		case string:
			parts[i] = short(part, 120)
		}
		if id != 0 && !slices.Contains(f.Spans, id) {
			f.Spans = append(f.Spans, id)
		}
	}
	f.Text = fmt.Sprintf(template, parts...)
	return f
}

func short(text string, most int) string {
	for i := range text {
		if most--; most < 0 {
			text = text[:i] + trace.Ellipsis
			break
		}
	}
	return trace.Printable(text)
}

// ending says how a job ended, as the predicate of a sentence.
func ending(j *job) string {
	switch root := j.root; {
	case j.isRequest() && root.ResultKind() != trace.Absent:
		return "answered " + root.Result().Text
	case kinds.Failed(root):
		return "failed"
	}
	return "returned without an error"
}

// address returns the parts of a request's path and query.
func address(request trace.Node) []string {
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

// holds reports whether a value has a scalar with some text in it.
func holds(v trace.Value, text string) bool {
	return isScalar(v) && v.Text == text || slices.ContainsFunc(v.Items, func(f trace.Field) bool { return holds(f.Value, text) })
}

// whole reports whether all of a value was recorded, so that two which look alike are alike.
func whole(v trace.Value) bool {
	return v.More == 0 && v.Kind != trace.Elided && v.Kind != trace.Unreadable && v.Kind != trace.Opaque &&
		!slices.ContainsFunc(v.Items, func(f trace.Field) bool { return !whole(f.Value) })
}

// question is what a span was asked: its name, with an effect's values or a call's scalar arguments. The objects that
// a call is given are left out, since its receiver changes from one call to the next.
func question(n trace.Node) string {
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
