package render

import (
	"fmt"
	"slices"
	"strings"

	"github.com/rootline/rootline/diagnose"
	"github.com/rootline/rootline/effect"
	"github.com/rootline/rootline/effect/kinds"
	"github.com/rootline/rootline/trace"
)

// effectList shows the last of the scenario's writes and outgoing requests that fit in room bytes. It is empty if the chain has them all.
func (s *section) effectList(room int) Text {
	all, onChain := s.effects.Unusual, s.anchors()
	if !slices.ContainsFunc(all, func(n trace.Node) bool { return !slices.Contains(onChain, n) }) {
		return nil
	}
	writer := spanWriter{recording: s.recording, width: min(max(room/10, narrow), medium)}
	title := func(earlier int) Text {
		var omitted []string
		if earlier > 0 {
			omitted = append(omitted, fmt.Sprintf("%d earlier", earlier))
		}
		if s.effects.Alike > 0 {
			omitted = append(omitted, fmt.Sprintf("%d that passing %ss make too", s.effects.Alike, oneLine(string(s.Subject.Kind), narrow)))
		}
		if omitted == nil {
			return titleLines("Writes and requests")
		}
		return Line(lineBreak, Styled(RoleHeading, "Writes and requests"), " (not shown: ", strings.Join(omitted, ", "), ")")
	}
	var lines Text
	first := len(all)
	for ; first > 0; first-- {
		n := all[first-1]
		line := Line("  ", spanRef(n.ID()), " ", writer.briefEffect(n, diagnose.Occurrence{}))
		if i := slices.Index(onChain, n); i >= 0 {
			line = Line("  ", spanRef(n.ID()), " (step ", i+1, " of the chain)")
		}
		if s.options.size(title(s.effects.Earlier+first-1), line, lines) > room {
			break
		}
		lines = Phrase(line, lines)
	}
	if !slices.ContainsFunc(all[first:], func(n trace.Node) bool { return !slices.Contains(onChain, n) }) {
		return nil
	}
	return Phrase(title(s.effects.Earlier+first), lines)
}

// briefEffect returns an effect in few words: a command with its arguments beside their columns' names, and a request with its status. at
// is the occurrence that a remark will give, if there is one, so that the result need not.
func (p spanWriter) briefEffect(n trace.Node, at diagnose.Occurrence) Text {
	span, kind := n.Span(), kinds.Of(n)
	hasRemark := at.Span.Valid()
	// A command can fail after it has read or changed some rows, and their count must not stand in for its error.
	hasOnlyRows := kind.HasRows && span.Error == nil && span.Ending == trace.Returned
	if hasRemark && len(span.Result.String())+len(span.Attribute(trace.ResponseBody).String()) > p.width {
		span.Attributes = nil
		if hasOnlyRows && span.Result.Kind == trace.List {
			return Phrase(p.briefCommand(n, at), " ", Styled(RoleArrow, "->"), " ", count(len(span.Result.Items)+max(span.Result.More, 0), "row"))
		}
	}
	if kind.Operands != nil && hasRemark && hasOnlyRows && span.Result.Kind == trace.Number && span.Result.Int() == 1 {
		return p.briefCommand(n, at)
	}
	if kind.Operands != nil {
		return Phrase(p.briefCommand(n, at), p.outcome(span))
	}
	if hasRemark && kind.HasStatus && at.Direction != diagnose.WentIn {
		span.Args = slices.DeleteFunc(span.Args, func(f trace.Field) bool { return f.Name == trace.Body })
	}
	p.width = p.width * 2 / 3
	return p.spanWithoutID(span)
}

// briefCommand returns a statement with its bind values. One that is long is reduced to its operation, its target and its named values.
// Where a remark gives the value at some occurrence, the other values get less room.
func (p spanWriter) briefCommand(n trace.Node, at diagnose.Occurrence) Text {
	d, operands := kinds.Describe(n), kinds.Operands(n)
	statement, isWriting := oneLine(n.Name(), wide), d.Access != effect.Reads
	if len(n.Args()) == 0 || d.Target == "" {
		return effectName(statement, 2*p.width)
	}
	isUnnamed := slices.ContainsFunc(operands.Values, func(f trace.Field) bool { return f.Name == "" })
	// A value without a column says little, as in `SET stock = stock - ?`.
	isWholeBetter := !isWriting && len(statement) <= p.width || isWriting && isUnnamed && len(statement) <= 2*p.width
	if isWholeBetter || len(operands.Values)+len(operands.Conditions) == 0 {
		return Phrase(effectName(statement, 2*p.width), " ", fit(binds(n.Args()), 2*p.width))
	}
	text := Phrase(Styled(RoleOperation, strings.ToUpper(oneLine(d.Operation, narrow))), " ", oneLine(d.Target, narrow))
	if room := 2 * p.width; len(operands.Values) > 0 && (!at.Span.Valid() || isWriting) {
		if at.Span.Valid() {
			room = p.width
		}
		text.add(" (", p.operands(operands.Values, room), ")")
	}
	if len(operands.Conditions) > 0 {
		text.add(" where ", p.operands(operands.Conditions, p.width))
	}
	return text
}

// operands returns values beside their names, in at most size bytes. If they do not fit, the nulls and the empty texts go first.
func (p spanWriter) operands(fields []trace.Field, size int) string {
	join := func(withEmpty bool) string {
		var parts []string
		for _, f := range fields {
			if withEmpty || f.Value.Kind != trace.Null && (f.Value.Kind != trace.String || f.Value.Text != "") {
				parts = append(parts, strings.TrimPrefix(oneLine(f.Name, narrow)+"="+fit(f.Value, p.width*2/3), "="))
			}
		}
		if len(parts) < len(fields) {
			parts = append(parts, trace.Ellipsis)
		}
		return strings.Join(parts, ", ")
	}
	if all := join(true); len(all) <= size {
		return all
	}
	return cut(join(false), size)
}
