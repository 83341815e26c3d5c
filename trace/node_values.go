package trace

import "slices"

// fewParts is how many parts of one kind most spans have at most.
const fewParts = 4

// Name returns the full name of a call's function, or an effect's own name.
func (n Node) Name() string {
	if p := n.lastPart(namePart); p.count() > 0 {
		return n.tree.table.text(entryIndex(p.word(0)))
	}
	if f := n.tree.functions.get(n.Function()); f != nil {
		return f.Name
	}
	return ""
}

// valueOf decodes a slot's value, with the identity of its object.
func (n Node) valueOf(slot storedSlot) Value {
	v := n.tree.table.value(slot.value)
	if slot.object != 0 {
		v.Identity = uint64(slot.object)
	}
	return v
}

// nameOf returns the name of a part's slot. An argument in a span's first list that has none takes that of its parameter.
func (n Node) nameOf(slot storedSlot, place int, parameters []string) string {
	if slot.name == 0 && place < len(parameters) {
		return parameters[place]
	}
	return n.tree.table.text(slot.name)
}

func (n Node) parameters() []string {
	if f := n.tree.functions.get(n.Function()); f != nil {
		return f.Parameters
	}
	return nil
}

// appendFields decodes the slots of one part that have a value, and appends them. Parameters names the slots that have no name.
func (n Node) appendFields(fields []Field, p storedPart, parameters []string) []Field {
	for i := range p.count() {
		if slot := p.slot(i); slot.value != 0 {
			fields = append(slices.Grow(fields, p.count()-i), Field{n.nameOf(slot, i, parameters), n.valueOf(slot)})
		}
	}
	return fields
}

// appendAll decodes the fields of all the span's parts of a kind, and appends them. Parameters applies only to the first part.
func (n Node) appendAll(fields []Field, kind partKind, parameters []string) []Field {
	var room [fewParts]storedPart
	for _, p := range n.appendParts(room[:0], kind) {
		fields, parameters = n.appendFields(fields, p, parameters), nil
	}
	return fields
}

// lookup returns the value of the last field with a name in the span's parts of a kind, or the zero Value. It decodes no other field.
func (n Node) lookup(kind partKind, name string) Value {
	var room [fewParts]storedPart
	for i, p := range slices.Backward(n.appendParts(room[:0], kind)) {
		var parameters []string
		if kind == argsPart && i == 0 {
			parameters = n.parameters()
		}
		for place := p.count() - 1; place >= 0; place-- {
			if slot := p.slot(place); slot.value != 0 && n.nameOf(slot, place, parameters) == name {
				return n.valueOf(slot)
			}
		}
	}
	return Value{}
}

// Args decodes the span's arguments.
func (n Node) Args() []Field { return n.AppendArgs(nil) }

// AppendArgs is like Args, and appends the arguments to a list.
func (n Node) AppendArgs(to []Field) []Field { return n.appendAll(to, argsPart, n.parameters()) }

// Arg decodes the argument with a name, or returns the zero Value.
func (n Node) Arg(name string) Value { return n.lookup(argsPart, name) }

// Attributes decodes the span's attributes.
func (n Node) Attributes() []Field { return n.appendAll(nil, attributesPart, nil) }

// Attribute decodes the attribute with a name, or returns the zero Value.
func (n Node) Attribute(name string) Value { return n.lookup(attributesPart, name) }

// Payload decodes what an effect carried beyond its other values. A later part has replaced an earlier one of the same name.
func (n Node) Payload() (parts []Field) {
	var room [fewParts]storedPart
	for _, p := range n.appendParts(room[:0], payloadPart) {
		later := n.appendFields(nil, p, nil)
		parts = append(slices.DeleteFunc(parts, func(f Field) bool { return Lookup(later, f.Name).Kind != Absent }), later...)
	}
	return parts
}

// Result decodes what the span returned. Several results make a tuple.
func (n Node) Result() Value {
	switch p := n.lastPart(resultsPart); p.count() {
	case 0:
		return Value{}
	case 1:
		return n.valueOf(p.slot(0))
	default:
		return Value{Kind: Tuple, Items: n.appendFields(nil, p, nil)}
	}
}

// ResultKind returns the kind of the span's result, and decodes nothing.
func (n Node) ResultKind() ValueKind {
	switch p := n.lastPart(resultsPart); p.count() {
	case 0:
		return Absent
	case 1:
		return n.tree.table.valueKind(p.slot(0).value)
	default:
		return Tuple
	}
}

// Changed returns what a call changed in its arguments. Of a record, it has only the fields that differ.
func (n Node) Changed() []Field {
	changed, after := n.appendAll(nil, changedPart, nil), n.lastPart(afterPart)
	if after.count() == 0 {
		return changed
	}
	var room [fewParts]storedPart
	args, parameters := n.appendParts(room[:0], argsPart), n.parameters()
	for i := 0; len(args) > 0 && i < min(after.count(), args[0].count()); i++ {
		old, now := args[0].slot(i), after.slot(i)
		if old.value == 0 || now.value == 0 || old.value == now.value {
			continue
		}
		if v := Difference(n.valueOf(old), n.valueOf(now)); v.Kind != Absent {
			v.Identity = uint64(old.object)
			changed = append(changed, Field{n.nameOf(old, i, parameters), v})
		}
	}
	return changed
}

// HasError reports whether the span returned or threw an error, and decodes nothing.
func (n Node) HasError() bool { return n.hasPart(errorPart) }

// Error decodes what the span returned or threw as an error, or returns nil.
func (n Node) Error() *Error {
	if p := n.lastPart(errorPart); p.count() > 0 {
		return n.tree.table.error(entryIndex(p.word(0)))
	}
	return nil
}

// HasCaught reports whether anything was thrown beneath a call and went no further, and decodes nothing.
func (n Node) HasCaught() bool { return n.hasPart(caughtPart) }

// Caught decodes what was thrown beneath a call and went no further.
func (n Node) Caught() (caught []Error) {
	for _, p := range n.appendParts(nil, caughtPart) {
		caught = append(caught, *n.tree.table.error(entryIndex(p.word(0))))
	}
	return caught
}

// Path returns the set of edges that a call took.
func (n Node) Path() []Edge {
	path := n.tree.table.path(n.detail().path)
	for _, p := range n.appendParts(nil, morePathPart) {
		path = append(path, n.tree.table.path(entryIndex(p.word(0)))...)
	}
	return path
}

// HasSteps reports whether a call has steps, and decodes nothing.
func (n Node) HasSteps() bool { return n.hasPart(stepPart) }

// Steps decodes each line that a zoomed function ran, in order.
func (n Node) Steps() (steps []Step) {
	for _, p := range n.appendParts(nil, stepPart, localsPart) {
		if p.kind() == stepPart {
			steps = append(steps, Step{Line: int(int32(p.word(0))), Omitted: int(int32(p.word(1)))})
		} else {
			steps[len(steps)-1].Locals = n.appendFields(nil, p, nil)
		}
	}
	return steps
}

// Folded counts the calls beneath the span that the budget left out.
func (n Node) Folded() (folds []Fold) {
	for _, p := range n.appendParts(nil, foldPart) {
		folds = append(folds, Fold{FunctionID(p.word(0)), p.wideWord(1)})
	}
	return folds
}

// Links returns the spans other than its parent that caused this one.
func (n Node) Links() (links []SpanID) {
	for _, p := range n.appendParts(nil, linkPart) {
		links = append(links, SpanID(p.wideWord(0)))
	}
	return links
}

// MayMention is a quick test that decodes nothing. It is false only if none of the values that [Tree.WithValue] looks at has a
// text anywhere within it.
func (n Node) MayMention(text string) (mentions bool) {
	n.eachSlot(func(slot storedSlot) { mentions = mentions || n.tree.table.mayContain(slot.value, text) })
	return mentions
}

// Span decodes all of the span.
func (n Node) Span() *Span {
	return &Span{
		ID: n.ID(), Parent: n.ParentID(), Scenario: n.Scenario(), Process: n.Process(), Thread: n.Thread(), Kind: n.Kind(),
		Function: n.Function(), Name: n.Name(), CallLine: n.CallLine(), Start: n.Start(), End: n.End(), Ending: n.Ending(),
		Args: n.Args(), Result: n.Result(), Error: n.Error(), Caught: n.Caught(), Changed: n.Changed(), Attributes: n.Attributes(),
		Payload: n.Payload(), Path: n.Path(), Steps: n.Steps(), Folded: n.Folded(), Links: n.Links(),
	}
}
