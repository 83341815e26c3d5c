package batch

import (
	"encoding/binary"
	"errors"

	"github.com/rootline/rootline/trace"
)

// ErrMalformed is the error for bytes that no encoder wrote.
var ErrMalformed = errors.New("the probe's events make no sense")

// Reader takes apart the bytes of a batch or of a value. After a fault it yields zeros.
type Reader struct {
	data   []byte
	at     int
	failed bool
	// text is a copy of the data that texts are cut from, where nearly all of it will be kept.
	text  string
	stack *[]trace.Field
	rules Rules
	// madeBytes counts towards [maxMade].
	madeBytes int
}

// NewReader returns a reader of some bytes.
func NewReader(data []byte) Reader { return Reader{data: data} }

// Left counts the bytes that have not been read.
func (r *Reader) Left() int { return len(r.data) - r.at }

// Failed reports whether the bytes were malformed.
func (r *Reader) Failed() bool { return r.failed }

// Fail marks the bytes as malformed.
func (r *Reader) Fail() { r.at, r.failed = len(r.data), true }

// Byte reads one byte.
func (r *Reader) Byte() byte {
	if r.at >= len(r.data) {
		r.Fail()
		return 0
	}
	r.at++
	return r.data[r.at-1]
}

// Uint reads an unsigned varint.
func (r *Reader) Uint() uint64 {
	if at := r.at; uint(at) < uint(len(r.data)) && r.data[at] < 0x80 {
		r.at++
		return uint64(r.data[at])
	}
	return r.longUint()
}

// longUint is the slow path of [Reader.Uint], for a varint of several bytes or the end of the data.
func (r *Reader) longUint() uint64 {
	if rest := r.data[r.at:]; len(rest) >= 2 && rest[1] < 0x80 {
		r.at += 2
		return uint64(rest[0]&0x7f) | uint64(rest[1])<<7
	}
	n, size := binary.Uvarint(r.data[r.at:])
	if size <= 0 {
		r.Fail()
		return 0
	}
	r.at += size
	return n
}

// Int reads a zigzag varint.
func (r *Reader) Int() int64 {
	n := r.Uint()
	return int64(n>>1) ^ -int64(n&1)
}

// Count reads the number of things that follow, each of at least one byte.
func (r *Reader) Count() int {
	n := r.Uint()
	if n > uint64(r.Left()) {
		r.Fail()
		return 0
	}
	return int(n)
}

// Bytes reads a counted string, which shares the reader's memory.
func (r *Reader) Bytes() []byte {
	size := r.Count()
	r.at += size
	return r.data[r.at-size : r.at]
}

// Text reads a counted string.
func (r *Reader) Text() string {
	raw := r.Bytes()
	if r.text != "" {
		return r.text[r.at-len(raw) : r.at]
	}
	return string(raw)
}

// Number reads a value's number, which is below [Values].
func (r *Reader) Number() int {
	if r.at += 2; r.at > len(r.data) {
		r.Fail()
		return 0
	}
	return int(binary.LittleEndian.Uint16(r.data[r.at-2:]) % Values)
}

// Operand reads a value's number. If that has the bit [Values] set, the identity of the value's object follows it.
func (r *Reader) Operand() (number int, object uint32) {
	if r.at += 2; r.at > len(r.data) {
		r.Fail()
		return 0, 0
	}
	number = int(binary.LittleEndian.Uint16(r.data[r.at-2:]))
	if number >= Values {
		return number - Values, uint32(r.Uint())
	}
	return number, 0
}
