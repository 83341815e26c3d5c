package runtime

// An rlEncoder writes the parts of values, as docs/batches.md has them.
type rlEncoder struct{ out []byte }

func rlZigzag(n int) uint64 { return uint64(n<<1 ^ n>>63) }

func (e *rlEncoder) uint(n uint64) {
	for ; n >= 0x80; n >>= 7 {
		e.out = append(e.out, byte(n)|0x80)
	}
	e.out = append(e.out, byte(n))
}

func (e *rlEncoder) string(text string) {
	e.uint(uint64(len(text)))
	e.out = append(e.out, text...)
}

func (e *rlEncoder) text(kind int, text string, more int) {
	e.out = append(e.out, rlTagText, byte(kind))
	e.string(text)
	e.uint(rlZigzag(more))
}

func (e *rlEncoder) integer(n int) {
	e.out = append(e.out, rlTagInteger)
	e.uint(rlZigzag(n))
}

func (e *rlEncoder) unsigned(n uint64) {
	if int(n) >= 0 {
		e.integer(int(n))
		return
	}
	// One digit, in any base.
	e.out = append(e.out, rlTagDigits, 0, 0, 2, 1)
	e.uint(n)
}

func (e *rlEncoder) open(kind int, label string) {
	e.out = append(e.out, rlTagOpen, byte(kind))
	e.string(label)
}

// named writes a tag and a name: an item's name, or an error's type.
func (e *rlEncoder) named(tag byte, name string) {
	e.out = append(e.out, tag)
	e.string(name)
}

func (e *rlEncoder) close(more int) {
	e.out = append(e.out, rlTagClose)
	e.uint(rlZigzag(more))
}

// shown has the collector put the next value through a rule, and give it a type.
func (e *rlEncoder) shown(rule, label string) {
	e.named(rlTagShown, rule)
	e.string(label)
}

func (e *rlEncoder) frame(function int, name, file string, line int) {
	e.out = append(e.out, rlTagFrame)
	e.uint(uint64(function))
	e.string(name)
	e.string(file)
	e.uint(rlZigzag(line))
}
