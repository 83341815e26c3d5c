package render

import (
	"cmp"
	"slices"
	"strings"

	"github.com/rootline/rootline/trace"
)

// nearCallers is how many of the calls just above a focus keep a line of their own.
const nearCallers = 2

// isFoldedCaller reports whether an ancestor of a focus loses its line. The root, the requests and the nearest callers keep theirs.
func isFoldedCaller(ancestor, focus trace.Node) bool {
	return ancestor.Kind() == trace.Call && ancestor.Depth() > 0 && focus.Depth()-ancestor.Depth() > nearCallers
}

// foldedCallers returns a summary, such as "3 callers: a > b > c", of the ancestors that are left out between a span and its last drawn
// ancestor. It returns "" if there are none.
func (v treeView) foldedCallers(n trace.Node, drawn []trace.Node) string {
	const mostNames = 3
	if !v.foldsCallers || len(drawn) == 0 {
		return ""
	}
	var callers []trace.Node
	for up := n.Parent(); up.Valid() && up != drawn[len(drawn)-1]; up = up.Parent() {
		callers = append(callers, up)
	}
	if callers == nil {
		return ""
	}
	var names []string
	for i, caller := range slices.Backward(callers) {
		if i < mostNames-1 || i == len(callers)-1 {
			names = append(names, oneLine(cmp.Or(v.recording.Function(caller.Function()).Short, caller.Name()), narrow))
		} else if i == mostNames-1 {
			names = append(names, trace.Ellipsis)
		}
	}
	return count(len(callers), "caller") + ": " + strings.Join(names, " > ")
}

// isOuterCaller reports whether a span is drawn only to say where a focus is: it lies above an anchor's parent, and beneath no anchor.
func (v treeView) isOuterCaller(n trace.Node) bool {
	return v.foldsCallers &&
		!slices.ContainsFunc(v.anchors, func(anchor trace.Node) bool { return anchor.Contains(n) || anchor.Parent() == n })
}

// spanLine returns a span as the tree draws it. Around a focus, the room for values goes to the focus and not to its callers.
func (v treeView) spanLine(n trace.Node, writer spanWriter) Text {
	const fewAnchors = 3
	switch {
	case !v.foldsCallers:
	case v.isOuterCaller(n) && n.Kind() == trace.Call:
		return Phrase(spanRef(n.ID()), " ", shortName(v.recording.Function(n.Function())))
	case v.isOuterCaller(n):
		span := n.Span()
		span.Args, span.Attributes, writer.width = nil, nil, narrow
		return writer.span(span)
	case len(v.anchors) <= fewAnchors && slices.Contains(v.anchors, n):
		writer.width, writer.shown = max(writer.width, v.focusWidth), nil
	case writer.width == narrow || !slices.ContainsFunc(v.anchors, func(anchor trace.Node) bool { return anchor.Contains(n) }):
		return v.briefLine(n, writer)
	}
	return writer.span(n.Span())
}

// A briefLineKey names a line that [treeView.briefLine] has written.
type briefLineKey struct {
	span    trace.Node
	relayed bool
}

// briefLine returns a span with little room for its values. A call shows the fields that it used, and not the start of each object.
func (v treeView) briefLine(n trace.Node, writer spanWriter) Text {
	key := briefLineKey{n, writer.relayed}
	writer.width = narrow
	switch {
	case v.briefLines[key] != nil:
	case n.Kind() == trace.Call:
		v.briefLines[key] = Phrase(spanRef(n.ID()), " ", shortName(v.recording.Function(n.Function())), writer.briefCall(n, nil), callRemarks(n))
	default:
		v.briefLines[key] = writer.effectWithColumns(n)
	}
	return v.briefLines[key]
}
