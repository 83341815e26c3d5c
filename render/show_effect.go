package render

import (
	"cmp"
	"slices"
	"strings"

	"github.com/rootline/rootline/effect/kinds"
	"github.com/rootline/rootline/effect/sql"
	"github.com/rootline/rootline/trace"
)

// effectWithColumns returns an effect on one line. A statement has its values beside their column names, and a long query loses its list of
// columns before it loses its conditions.
func (p spanWriter) effectWithColumns(n trace.Node) Text {
	span := n.Span()
	p.width = max(p.width*2/3, min(p.width, narrow))
	if sql.Is(n) {
		span.Args = sql.Parse(span.Name).NamedBinds(span.Args)
		if len(span.Name) > 3*p.width {
			span.Name = withoutColumnList(span.Name)
		}
	}
	return p.span(span)
}

// withoutColumnList puts an ellipsis for what a query selects. It returns any other statement as it is.
func withoutColumnList(statement string) string {
	if sql.Parse(statement).Verb != "select" {
		return statement
	}
	depth := 0
	for token := range sql.Tokens(statement) {
		switch {
		case token.Text == "(":
			depth++
		case token.Text == ")":
			depth--
		case depth == 0 && strings.EqualFold(token.Text, "from"):
			return "SELECT " + trace.Ellipsis + " " + statement[token.Start:]
		}
	}
	return statement
}

// wholeName returns an effect's name, or the whole of a statement that its name has only the start of.
func wholeName(n trace.Node) string {
	return cmp.Or(n.Content(trace.StatementPart).Value.Text, n.Name())
}

// sentValues returns all that an effect sent, by name: a statement's values under their columns' names, or the parts of a request.
func sentValues(n trace.Node) []trace.Field {
	args, executions := n.Args(), n.Content(trace.ArgumentsPart).Value.Items
	named := func(fields []trace.Field) []trace.Field {
		if sql.Is(n) {
			return sql.Parse(wholeName(n)).NamedBinds(fields)
		}
		return fields
	}
	switch {
	case len(executions) == 1:
		return named(executions[0].Value.Items)
	case len(executions) > 1:
		var rows []trace.Field
		for _, row := range executions {
			rows = append(rows, trace.Field{Name: "execution", Value: trace.Value{Kind: trace.Record, Items: named(row.Value.Items)}})
		}
		return rows
	}
	args = withPart(args, trace.Headers, n.Content(trace.RequestHeadersPart))
	return named(withPart(args, trace.Body, n.Content(trace.RequestBodyPart)))
}

// withPart returns some fields with the named one replaced by its full recorded content, such as a whole body, if there is any.
func withPart(fields []trace.Field, name string, part trace.Content) []trace.Field {
	if part.Value.Kind == trace.Absent || part.Value.Text == "" && len(part.Value.Items) == 0 {
		return fields
	}
	others := slices.DeleteFunc(slices.Clone(fields), func(f trace.Field) bool { return f.Name == name })
	return append(others, trace.Field{Name: name, Value: part.Value})
}

// receivedValues returns what came back from an effect besides its outcome: a query's rows, or the headers and the body of a response.
func receivedValues(n trace.Node) (fields []trace.Field) {
	if kinds.Of(n).HasRows {
		for _, row := range n.Result().Items {
			fields = append(fields, trace.Field{Value: row.Value})
		}
		return fields
	}
	if body := n.Attribute(trace.ResponseBody); body.Kind != trace.Absent {
		fields = append(fields, trace.Field{Name: trace.Body, Value: body})
	}
	return withPart(withPart(fields, trace.Headers, n.Content(trace.ResponseHeadersPart)), trace.Body, n.Content(trace.ResponseBodyPart))
}

// wholeEffect returns the effect that was asked for, with a line for each value that it sent and for each row that it read.
func (w *showWriter) wholeEffect() Text {
	const indent = "    "
	n, kind := w.effect, kinds.Of(w.effect)
	span, writer := n.Span(), w.spanWriter
	text := Phrase(lineBreak, spanRef(n.ID()), " ")
	if kind.HasStatus || kind.Display.Positional {
		name := oneLine(wholeName(n), unbounded)
		if len(name) > w.limits.statement {
			name, w.isCut = withoutColumnList(name), true
		}
		text.addLine(Styled(RoleOperation, kind.Display.Prefix), effectName(name, w.limits.statement))
	} else {
		span.Args, writer.width = nil, w.limits.statement/3
		text.addLine(writer.label(span))
	}
	text.add(w.valueLines(indent, sentValues(n), "more value"))

	received := receivedValues(n)
	span.Attributes, writer.width = nil, w.limits.statement/4
	outcome := writer.outcome(span)
	if kind.HasRows && len(received) > 0 && !n.HasError() {
		outcome = Phrase(" ", Styled(RoleArrow, "->"), " ", count(len(received)+max(span.Result.More, 0), "row"))
	}
	if len(outcome) > 0 {
		text.addLine(" ", outcome)
	}
	text.add(w.valueLines(indent, received, "more row"))
	if kind.HasRows && span.Result.More > 0 {
		text.addLine(indent, omission(count(span.Result.More, "row")+" not recorded"))
	}
	if transaction := n.Attribute(trace.Transaction); transaction.Kind != trace.Absent {
		text.addLine("  in transaction ", fit(transaction, narrow))
	}
	if child := n.FirstChild(); child.Valid() {
		text.addLine("  leads to ", w.callerText(child, 0))
	}
	return text
}

// valueLines returns a line for each of some values, as far as the limits allow. noun is for the count of the rest.
func (w *showWriter) valueLines(indent string, fields []trace.Field, noun string) (text Text) {
	kept := fields[:min(len(fields), w.limits.items)]
	for _, f := range kept {
		value := fit(f.Value, max(w.limits.statement/len(kept), w.limits.width))
		w.isCut = w.isCut || value != f.Value.String()
		if f.Name != "" && strings.Trim(f.Name, "0123456789") == "" {
			f.Name = kinds.Of(w.effect).Display.ArgumentPrefix + f.Name
		}
		if f.Name != "" {
			value = oneLine(f.Name, narrow) + " = " + value
		}
		text.addLine(indent, value)
	}
	return append(text, w.leftOut(indent, len(fields)-len(kept), noun)...)
}

// effectCaller returns the call that made the effect, with its source around that line.
func (w *showWriter) effectCaller() Text {
	const mostLines = 30
	call := w.own.main
	if !call.Valid() {
		return nil
	}
	lines := w.sourceLines
	if w.limits != noShowLimits {
		lines = min(lines, mostLines)
	}
	place := trace.Location{File: w.function.File, Line: cmp.Or(w.effectLine, w.function.Line)}
	text := titleLines("Caller")
	text.addLine("  ", spanRef(call.ID()), " ", shortName(w.function), w.callText(call, true), "  ", location(place.Where(), 200))
	if outer := call.Parent(); outer.Valid() {
		text.addLine("      called by ", w.callerText(outer, call.CallLine()))
	}
	return append(text, w.source(lines)...)
}

// passingEffect returns the effect of the same shape that the caller's passing counterpart made, if it made one.
func (w *showWriter) passingEffect() Text {
	if !w.passing.main.Valid() {
		return nil
	}
	shape := kinds.Shape(w.effect)
	for _, n := range effectsOf(w.passing.main) {
		if n.Kind() == w.effect.Kind() && kinds.Shape(n) == shape {
			title := titleLines("In " + oneLine(w.passing.scenario.Name, 200) + ", which passed")
			return Line(title, "  ", w.spanWriter.effectWithColumns(n))
		}
	}
	return nil
}
