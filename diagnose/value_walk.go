package diagnose

import (
	"slices"
	"strconv"
	"strings"

	"github.com/rootline/rootline/effect/kinds"
	"github.com/rootline/rootline/trace"
)

// A valueWalk visits the values of spans. It builds a path only on demand, since most values are passed over.
type valueWalk struct {
	visit func(w *valueWalk, v trace.Value)
	// withPayloads adds the whole bodies and the further rows of a batch, where an effect has them.
	withPayloads bool

	node      trace.Node
	direction Direction
	line      int
	steps     []pathStep
}

// A pathStep is one value on the way from a span to the value that is being visited. It has an item's name or, if the item has no name,
// its index.
type pathStep struct {
	name  string
	index int
	value trace.Value
}

// span visits all values of a span, in the order in which the span had them.
func (w *valueWalk) span(n trace.Node) {
	w.inputs(n)
	w.direction = WasLocal
	for _, step := range n.Steps() {
		w.line = step.Line
		for _, local := range step.Locals {
			w.field(local.Name, 0, local.Value)
		}
	}
	w.outputs(n)
}

// side visits a span's inputs if direction is [WentIn], and otherwise its outputs.
func (w *valueWalk) side(n trace.Node, direction Direction) {
	if direction == WentIn {
		w.inputs(n)
	} else {
		w.outputs(n)
	}
}

// inputs visits what a span was given.
func (w *valueWalk) inputs(n trace.Node) {
	w.node, w.direction, w.line = n, WentIn, 0
	kind := kinds.Of(n)
	for _, arg := range n.Args() {
		w.field(kind.Display.ArgumentPrefix+arg.Name, 0, arg.Value)
	}
	if n.Kind() == trace.Call {
		return
	}
	subject := n.Name()
	if kind.Display.SubjectFollowsOperation {
		subject = subject[strings.IndexByte(subject, ' ')+1:]
	}
	w.field(kind.Display.Subject, 0, trace.Text(subject))
	w.field(trace.Target, 0, n.Attribute(trace.Target))
	w.field(trace.Key, 0, n.Attribute(trace.Key))
	if w.withPayloads {
		w.field(trace.Body, 0, n.Content(trace.RequestBodyPart).Value)
		w.field("batch", 0, n.Content(trace.ArgumentsPart).Value)
	}
}

// outputs visits what a span gave back, and what it changed in its arguments.
func (w *valueWalk) outputs(n trace.Node) {
	w.node, w.direction, w.line = n, CameOut, 0
	kind := kinds.Of(n)
	result := kind.Display.Result
	if kind.HasRows && n.ResultKind() == trace.List {
		result = "rows"
	}
	w.field(result, 0, n.Result())
	w.field("response", 0, n.Attribute(trace.ResponseBody))
	if w.withPayloads && n.Kind() != trace.Call {
		w.field("response", 0, n.Content(trace.ResponseBodyPart).Value)
	}
	if err := n.Error(); err != nil {
		w.field("error", 0, trace.Value{Kind: trace.ErrorValue, Type: err.Type, Text: err.Message})
	}
	w.direction = WasStored
	for _, changed := range n.Changed() {
		w.field(changed.Name, 0, changed.Value)
	}
}

// field visits a value and then all values within it, and keeps the path up to date.
func (w *valueWalk) field(name string, index int, v trace.Value) {
	// The length of a body is no value of the program's, and would equal one by chance.
	if v.Kind == trace.Absent || w.node.Kind() != trace.Call && strings.EqualFold(name, "Content-Length") {
		return
	}
	w.steps = append(w.steps, pathStep{name, index, v})
	w.visit(w, v)
	for i, item := range v.Items {
		w.field(item.Name, i, item.Value)
	}
	w.steps = w.steps[:len(w.steps)-1]
}

// name returns the name of the value that is being visited.
func (w *valueWalk) name() string { return strings.Trim(w.steps[len(w.steps)-1].name, `"'`) }

// innermostName returns the name of the value that is being visited or, for an item of a list, that of the nearest value around it.
func (w *valueWalk) innermostName() string {
	for _, step := range slices.Backward(w.steps) {
		if step.name != "" {
			return strings.Trim(step.name, `"'`)
		}
	}
	return ""
}

// isAbsentError reports whether the value that is being visited is the nil that stands for "no error" as a call's last result.
func (w *valueWalk) isAbsentError(v trace.Value) bool {
	if v.Kind != trace.Null || v.Text != "nil" || w.direction != CameOut || w.node.Kind() != trace.Call {
		return false
	}
	results := w.steps[0].value
	return len(w.steps) == 1 || len(w.steps) == 2 && results.Kind == trace.Tuple && w.steps[1].index == len(results.Items)-1
}

// wasThere reports whether the visited part of a changed argument had, or may have had, the same value before the call. A probe reports a
// whole field as changed if any part of it is, or if it could read more of it afterwards.
func (w *valueWalk) wasThere(v trace.Value) bool {
	before := w.node.Arg(w.steps[0].name)
	for i, step := range w.steps[1:] {
		wasUnread := before.Kind >= trace.Unreadable || before.More != 0 && i > 0
		switch {
		case step.name != "":
			before = before.At(step.name)
		case step.index < len(before.Items):
			before = before.Items[step.index].Value
		default:
			before = trace.Value{}
		}
		if before.Kind == trace.Absent {
			return wasUnread
		}
	}
	isSame := before.Kind == v.Kind && before.Text == v.Text && lengthOf(before) == lengthOf(v)
	return isSame || before.Kind >= trace.Unreadable && len(w.steps) > 2
}

// hasSibling reports whether the object around the value that is being visited has a text with one of some keys, as a row has its title.
func (w *valueWalk) hasSibling(keys []string) bool {
	return len(w.steps) > 1 && slices.ContainsFunc(w.steps[len(w.steps)-2].value.Items, func(f trace.Field) bool {
		return f.Name != "" && f.Value.Kind == trace.String && len(f.Value.Text) > 2 && slices.Contains(keys, NameKey(f.Value.Text))
	})
}

// occurrence describes the place of the value that is being visited.
func (w *valueWalk) occurrence(v trace.Value) Occurrence {
	o := Occurrence{Span: w.node, Direction: w.direction, Value: v, Line: w.line, IsBare: true}
	var path strings.Builder
	for i, step := range w.steps {
		name := strings.Trim(step.name, `"'`)
		if step.name == "" {
			path.WriteString("[" + strconv.Itoa(step.index) + "]")
		} else {
			path.WriteString("." + name)
		}
		if name != "" && (i > 0 || w.direction != CameOut || kinds.Of(w.node).HasStatus) {
			o.Name = name
		}
		if i == len(w.steps)-1 {
			break
		}
		if o.object == 0 {
			o.object = step.value.Identity
		}
		if step.value.Kind == trace.List {
			o.ListLength = lengthOf(step.value)
		}
		o.IsBare = o.IsBare && (step.value.Kind == trace.Tuple || len(step.value.Items) == 1)
	}
	o.Path = strings.TrimPrefix(path.String(), ".")
	if prefix := kinds.Of(w.node).Display.ArgumentPrefix; w.direction == WentIn && kinds.Of(w.node).Operands != nil {
		o.Name = kinds.Operands(w.node).Names[strings.TrimPrefix(o.Name, prefix)]
	}
	return o
}

// lengthOf counts the items of a container, with those that were left out.
func lengthOf(v trace.Value) int { return len(v.Items) + max(v.More, 0) }
