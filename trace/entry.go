package trace

// Ref is the number of an entry in a recording's value table. Zero refers to nothing.
type Ref uint64

// An entryType says how the bytes of an entry in the value table are read.
type entryType uint8

const (
	// removedEntry keeps the place of an entry that a trimmed copy no longer needs.
	removedEntry entryType = iota
	valueEntry
	// labelEntry is the name of a field, textEntry is the name of a span, and codeEntry is a span's name that is source code.
	labelEntry
	textEntry
	codeEntry
	pathEntry
	errorEntry

	// entryTypeBits is how many bits of an entry's header hold its type. The rest hold its size.
	entryTypeBits = 3
)

// entry appends an entry of the value table: a header with its type and size, and then its body.
func (e *encoder) entry(kind entryType, body []byte) {
	e.uint(uint64(len(body))<<entryTypeBits | uint64(kind))
	*e = append(*e, body...)
}

// entry reads the type and the body of the next entry of the value table.
func (d *decoder) entry() (kind entryType, body string) {
	header := d.uint()
	return entryType(header % (1 << entryTypeBits)), d.bytes(header >> entryTypeBits)
}

// The bits of a value's mask.
const (
	hasText = 1 << iota
	hasItems
	hasType
	hasMore
	hasIdentity
	// hasExtension is a counted string that this version skips.
	hasExtension
)

func (e *encoder) value(v *Value) {
	mask := bitIf(hasText, v.Text != "") | bitIf(hasItems, len(v.Items) > 0) | bitIf(hasType, v.Type != "") |
		bitIf(hasMore, v.More != 0) | bitIf(hasIdentity, v.Identity != 0)
	e.uint(uint64(v.Kind))
	e.uint(mask)
	if mask&hasText != 0 {
		e.string(v.Text)
	}
	if mask&hasItems != 0 {
		e.uint(uint64(len(v.Items)))
		for i := range v.Items {
			e.string(v.Items[i].Name)
			e.value(&v.Items[i].Value)
		}
	}
	if mask&hasType != 0 {
		e.string(v.Type)
	}
	if mask&hasMore != 0 {
		e.int(int64(v.More))
	}
	if mask&hasIdentity != 0 {
		e.uint(v.Identity)
	}
}

// A valueDecoder decodes a [Value] from the bytes of an entry, and resolves format 1's references to shared values.
type valueDecoder struct {
	decoder
	// shared returns the value that format 1 has under a number. It is nil where a value may not refer to another.
	shared func(number uint64) (Value, bool)
}

func (d *valueDecoder) value() Value {
	kind := d.uint()
	if kind >= firstSharedKind {
		return d.sharedValue(kind - firstSharedKind)
	}
	v := Value{Kind: ValueKind(kind)}
	mask := d.uint()
	if mask&hasText != 0 {
		v.Text = d.string()
	}
	if mask&hasItems != 0 && d.enter() {
		v.Items = decodeList(&d.decoder, func() Field { return Field{d.string(), d.value()} })
		d.nesting--
	}
	d.valueTail(&v, mask)
	return v
}

// valueTail reads the parts of a value that come after its items.
func (d *decoder) valueTail(v *Value, mask uint64) {
	if mask&hasType != 0 {
		v.Type = d.string()
	}
	if mask&hasMore != 0 {
		v.More = int(d.int())
	}
	if mask&hasIdentity != 0 {
		v.Identity = d.uint()
	}
	if mask&hasExtension != 0 {
		d.string()
	}
}

func (e *encoder) path(path []Edge) {
	e.uint(uint64(len(path)))
	for _, edge := range path {
		e.int(int64(edge.From))
		e.int(int64(edge.To))
		e.uint(uint64(edge.Branch))
	}
}

func (d *decoder) path() []Edge {
	return decodeList(d, func() Edge { return Edge{int32(d.int()), int32(d.int()), uint32(d.uint())} })
}

func (e *encoder) error(err *Error) {
	e.string(err.Type)
	e.string(err.Message)
	e.uint(uint64(len(err.Stack)))
	for _, frame := range err.Stack {
		e.string(frame.Function)
		e.string(frame.File)
		e.int(int64(frame.Line))
	}
	e.uint(bitIf(1, err.Cause != nil))
	if err.Cause != nil {
		e.error(err.Cause)
	}
}

func (d *decoder) error() *Error {
	err := &Error{Type: d.string(), Message: d.string()}
	err.Stack = decodeList(d, func() Frame { return Frame{d.string(), Location{d.string(), int(d.int())}} })
	if d.uint() != 0 && d.enter() {
		err.Cause = d.error()
		d.nesting--
	}
	return err
}
