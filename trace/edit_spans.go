package trace

// editSpans returns a segment of span records with its texts replaced, or nil if none changes. It steps through the bytes without
// building spans, which is quick, and leaves the numbers of shared values as they are for the records that refer to them.
func editSpans(segment string, editor Editor) ([]byte, error) {
	records, times := decoder{rest: segment}, ""
	apart := segment != "" && segment[0] == timesApart
	if apart {
		records.uint()
		own := records.string()
		records.rest, times = own, records.rest
	}
	all := patch{original: records.rest}
	one := recordEditor{editor: editor, timesApart: apart}
	for records.rest != "" {
		start := len(all.original) - len(records.rest)
		if edited := one.edit(records.string()); edited != nil {
			var counted encoder
			counted.string(string(edited))
			all.replace(start, len(all.original)-len(records.rest), counted)
		}
		if one.failed {
			records.fail()
		}
	}
	if records.failed {
		return nil, ErrDamaged
	}
	edited := all.result()
	if edited == nil || !apart {
		return edited, nil
	}
	whole := encoder{timesApart}
	whole.string(string(edited))
	return append(whole, times...), nil
}

// A recordEditor reads a span record in the order of [decoder.parts].
type recordEditor struct {
	decoder
	patch
	editor     Editor
	timesApart bool
	scalar     Value
}

func (r *recordEditor) offset() int { return len(r.original) - len(r.rest) }

func (r *recordEditor) skip(numbers int) {
	for ; numbers > 0 && !r.failed; numbers-- {
		r.uint()
	}
}

func (r *recordEditor) skipTime() {
	if !r.timesApart {
		r.uint()
	}
}

func (r *recordEditor) edit(record string) []byte {
	r.decoder, r.patch = decoder{rest: record}, patch{original: record}
	parts := r.uint()
	r.uint()
	var kind Kind
	if parts&hasKind != 0 {
		kind = Kind(r.string())
		r.skip(2)
	}
	if parts&(hasKind|hasCall) != 0 {
		r.uint()
		r.skipTime()
	}
	r.skip(int(part(1, parts&hasParent != 0) + part(1, parts&hasCallLine != 0)))
	if parts&hasArgs != 0 {
		r.editFields(false)
	}
	if parts&hasEnd != 0 {
		r.uint()
		r.skipTime()
	}
	if parts&hasResult != 0 {
		r.editValue()
	}
	if parts&hasSharedPath != 0 && r.uint()&1 != 0 {
		r.skip(3 * r.count())
	}
	if parts&hasPath != 0 {
		r.skip(3 * r.count())
	}
	if parts&hasName != 0 && kind == SQL {
		r.editString(r.editor.Code)
	} else if parts&hasName != 0 {
		r.editString(r.editor.Text)
	}
	if parts&hasError != 0 {
		r.editError()
	}
	if parts&hasFolded != 0 {
		r.skip(2 * r.count())
	}
	if parts&hasAttributes != 0 {
		r.editFields(false)
	}
	if parts&hasCaught != 0 {
		for range r.count() {
			r.editError()
		}
	}
	if parts&hasChanged != 0 {
		r.editFields(false)
	}
	if parts&hasSteps != 0 {
		for range r.count() {
			r.skip(2)
			r.editFields(false)
		}
	}
	if parts&hasPayload != 0 {
		r.editFields(false)
	}
	return r.result()
}

func (r *recordEditor) editString(edit func(string) string) {
	start := r.offset()
	text := r.string()
	if edited := edit(text); edited != text && !r.failed {
		var counted encoder
		counted.string(edited)
		r.replace(start, r.offset(), counted)
	}
}

// editFields edits the names too if they are keys, which the program may have computed.
func (r *recordEditor) editFields(keys bool) {
	for range r.count() {
		if keys {
			r.editString(r.editor.Code)
		} else {
			r.string()
		}
		r.editValue()
	}
}

func (r *recordEditor) editValue() {
	start := r.offset()
	kind := r.uint()
	if kind == firstReference {
		r.uint()
		start = r.offset()
		kind = r.uint()
	}
	if kind >= firstReference {
		return
	}
	parts := r.uint()
	var text string
	if parts&(hasText|hasItems) == hasText|hasItems {
		r.editString(r.editor.Text)
	} else if parts&hasText != 0 {
		text = r.string()
	}
	if parts&hasItems != 0 && r.enter() {
		r.editFields(true)
		r.nesting--
	}
	v := &r.scalar
	*v = Value{Kind: ValueKind(kind), Text: text}
	if parts&hasType != 0 {
		v.Type = r.string()
	}
	if parts&hasMore != 0 {
		v.More = int(r.int())
	}
	if parts&hasIdentity != 0 {
		v.Identity = r.uint()
	}
	if parts&hasExtension != 0 {
		r.string()
	}
	if text == "" || r.failed {
		return
	}
	if r.editor.Scalar(v); v.Text != text {
		var edited encoder
		edited.value(v, nil)
		r.replace(start, r.offset(), edited)
	}
}

func (r *recordEditor) editError() {
	for more := true; more; more = r.uint() != 0 {
		r.string()
		r.editString(r.editor.Text)
		for range r.count() {
			r.string()
			r.string()
			r.uint()
		}
	}
}
