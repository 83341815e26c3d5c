package trace

import (
	"encoding/binary"
	"unsafe"
)

// An encoder appends varints and counted strings.
type encoder []byte

// uint appends in place. Unlike binary.AppendUvarint it stores no pointer, which matters since it is most of what a row costs.
func (e *encoder) uint(n uint64) {
	for ; n >= 0x80; n >>= 7 {
		*e = append(*e, byte(n)|0x80)
	}
	*e = append(*e, byte(n))
}

func (e *encoder) int(n int64) { e.uint(zigzag(n)) }

func (e *encoder) string(s string) {
	e.uint(uint64(len(s)))
	*e = append(*e, s...)
}

func zigzag(n int64) uint64   { return uint64(n<<1) ^ uint64(n>>63) }
func unzigzag(n uint64) int64 { return int64(n>>1) ^ -int64(n&1) }

// A decoder reads what an encoder wrote. Once it has failed it yields zeros. The strings that it returns share its memory.
type decoder struct {
	rest    string
	nesting int
	failed  bool
	// allowance limits the memory of the lists that are decoded. It may be nil.
	allowance *allowance
}

func (d *decoder) fail() { d.rest, d.failed = "", true }

// spend takes from the allowance, and reports whether there was enough.
func (d *decoder) spend(bytes int) bool {
	if !d.allowance.spend(bytes) {
		d.fail()
	}
	return !d.failed
}

func (d *decoder) uint() uint64 {
	if rest := d.rest; rest != "" && rest[0] < 0x80 {
		d.rest = rest[1:]
		return uint64(rest[0])
	}
	return d.longUint()
}

// longUint is the slow path of [decoder.uint], for a varint of several bytes.
func (d *decoder) longUint() (n uint64) {
	for i := range min(len(d.rest), binary.MaxVarintLen64) {
		n |= uint64(d.rest[i]&0x7f) << (7 * i)
		if d.rest[i] < 0x80 {
			d.rest = d.rest[i+1:]
			return n
		}
	}
	d.fail()
	return 0
}

func (d *decoder) int() int64 { return unzigzag(d.uint()) }

// count reads the number of things that follow, each of at least one byte.
func (d *decoder) count() int { return d.checkCount(d.uint()) }

// checkCount returns a count that was read, if so many things of at least one byte each can follow. Otherwise it fails the decoder, and
// returns 0.
func (d *decoder) checkCount(count uint64) int {
	if count > uint64(len(d.rest)) {
		d.fail()
		return 0
	}
	return int(count)
}

func (d *decoder) string() string { return d.bytes(d.uint()) }

func (d *decoder) bytes(count uint64) string {
	size := d.checkCount(count)
	s := d.rest[:size]
	d.rest = d.rest[size:]
	return s
}

func (d *decoder) skipUints(count int) {
	for ; count > 0 && !d.failed; count-- {
		d.uint()
	}
}

// enter counts a level of nesting, and reports whether that is allowed.
func (d *decoder) enter() bool {
	if d.nesting++; d.nesting > maxNesting {
		d.fail()
	}
	return !d.failed
}

// decodeList reads a count, and then so many items.
func decodeList[T any](d *decoder, item func() T) []T {
	n := d.count()
	if n == 0 || !d.spend(n*int(unsafe.Sizeof(*new(T)))) {
		return nil
	}
	items := make([]T, 0, n)
	for ; n > 0 && !d.failed; n-- {
		items = append(items, item())
	}
	return items
}

// bitIf returns a bit of a mask if a condition holds, and zero otherwise.
func bitIf(bit uint64, condition bool) uint64 {
	if condition {
		return bit
	}
	return 0
}
