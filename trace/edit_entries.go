package trace

// editEntries returns a run of the value table with its texts replaced, or nil if none changes. Each entry keeps its number, so
// the rows that refer to it stay as they are.
func editEntries(run string, editor Editor) ([]byte, error) {
	all, entries := patch{original: run}, decoder{rest: run}
	one := entryRewriter{editor: editor}
	for entries.rest != "" {
		start := len(run) - len(entries.rest)
		kind, body := entries.entry()
		if edited := one.rewrite(kind, body); one.failed {
			entries.fail()
		} else if edited != nil {
			var entry encoder
			entry.entry(kind, edited)
			all.replace(start, len(run)-len(entries.rest), entry)
		}
	}
	if entries.failed {
		return nil, ErrDamaged
	}
	return all.result(), nil
}

// An entryRewriter steps through the bytes of an entry and patches its texts. That is much quicker than decoding the entry.
type entryRewriter struct {
	decoder
	patch
	editor Editor
	scalar Value
}

// rewrite returns an entry's new body, or nil if it does not change.
func (r *entryRewriter) rewrite(kind entryType, body string) []byte {
	r.decoder, r.patch = decoder{rest: body}, patch{original: body}
	edited := body
	switch kind {
	case valueEntry:
		r.rewriteValue()
	case errorEntry:
		r.rewriteError()
	case textEntry:
		edited = r.editor.Text(body)
	case codeEntry:
		edited = r.editor.Code(body)
	}
	if edited != body {
		return append([]byte{}, edited...)
	}
	return r.result()
}

func (r *entryRewriter) offset() int { return len(r.original) - len(r.rest) }

// rewriteString reads a counted string, and patches in its edited form if that differs.
func (r *entryRewriter) rewriteString(edit func(string) string) {
	start := r.offset()
	text := r.string()
	if edited := edit(text); edited != text && !r.failed {
		var counted encoder
		counted.string(edited)
		r.replace(start, r.offset(), counted)
	}
}

// rewriteValue reads an encoded value, and patches the texts and the items' names that the editor changes.
func (r *entryRewriter) rewriteValue() {
	start := r.offset()
	kind, mask := r.uint(), r.uint()
	var text string
	if mask&(hasText|hasItems) == hasText|hasItems {
		r.rewriteString(r.editor.Text)
	} else if mask&hasText != 0 {
		text = r.string()
	}
	if mask&hasItems != 0 && r.enter() {
		for range r.count() {
			// The name of an item may be a key that the program computed.
			r.rewriteString(r.editor.Code)
			r.rewriteValue()
		}
		r.nesting--
	}
	v := &r.scalar
	*v = Value{Kind: ValueKind(kind), Text: text}
	if r.valueTail(v, mask); text == "" || r.failed {
		return
	}
	if r.editor.Scalar(v); v.Text != text {
		var edited encoder
		edited.value(v)
		r.replace(start, r.offset(), edited)
	}
}

// rewriteError reads an encoded error with its causes, and patches the messages that the editor changes.
func (r *entryRewriter) rewriteError() {
	for hasCause := true; hasCause; hasCause = r.uint() != 0 {
		r.string()
		r.rewriteString(r.editor.Text)
		for range r.count() {
			r.string()
			r.string()
			r.uint()
		}
	}
}
