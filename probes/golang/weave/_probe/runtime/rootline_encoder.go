package runtime

// An rlEncoder appends the parts of values to a buffer, in the format of docs/batches.md.
type rlEncoder struct{ out []byte }

// rlZigzag maps a signed number to an unsigned one, so that a small negative number makes a short varint.
func rlZigzag(n int) uint64 { return uint64(n<<1 ^ n>>63) }

// uint writes a varint, with no tag.
func (e *rlEncoder) uint(n uint64) {
	for ; n >= 0x80; n >>= 7 {
		e.out = append(e.out, byte(n)|0x80)
	}
	e.out = append(e.out, byte(n))
}

// string writes a text after its length, with no tag.
func (e *rlEncoder) string(text string) {
	e.uint(uint64(len(text)))
	e.out = append(e.out, text...)
}

// text writes a value of a kind that is shown as a text. more counts the bytes that were cut off.
func (e *rlEncoder) text(kind int, text string, more int) {
	e.out = append(e.out, rlTagText, byte(kind))
	e.string(text)
	e.uint(rlZigzag(more))
}

// integer writes a signed integer as a value.
func (e *rlEncoder) integer(n int) {
	e.out = append(e.out, rlTagInteger)
	e.uint(rlZigzag(n))
}

// unsigned writes an unsigned integer as a value, even one that is too large for an int.
func (e *rlEncoder) unsigned(n uint64) {
	if int(n) >= 0 {
		e.integer(int(n))
		return
	}
	// One digit, in any base.
	e.out = append(e.out, rlTagDigits, 0, 0, 2, 1)
	e.uint(n)
}

// open begins a list, a map or a record, whose items follow until close.
func (e *rlEncoder) open(kind int, label string) {
	e.out = append(e.out, rlTagOpen, byte(kind))
	e.string(label)
}

// named writes a tag and a name: an item's name, or an error's type.
func (e *rlEncoder) named(tag byte, name string) {
	e.out = append(e.out, tag)
	e.string(name)
}

// close ends a container or an error. more counts the items that were left out.
func (e *rlEncoder) close(more int) {
	e.out = append(e.out, rlTagClose)
	e.uint(rlZigzag(more))
}

// shown writes a tag that makes the collector put the next value through a rule, and give it the label as its type.
func (e *rlEncoder) shown(rule, label string) {
	e.named(rlTagShown, rule)
	e.string(label)
}

// frame writes one frame of an error's stack.
func (e *rlEncoder) frame(function int, name, file string, line int) {
	e.out = append(e.out, rlTagFrame)
	e.uint(uint64(function))
	e.string(name)
	e.string(file)
	e.uint(rlZigzag(line))
}
