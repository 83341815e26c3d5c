package runtime

import "unsafe"

// An rlCachedEncoding has the encoded value of a pointer's target, with hashes of all the memory that it was made from. Most calls get a
// pointer to a struct and leave the struct unchanged. Hashing that memory again costs far less than walking it.
type rlCachedEncoding struct {
	described *rlType
	to        rlAddress
	limits    *rlLimits
	blocks    []rlBlock
	sum       uintptr
	value     rlValue
}

// An rlBlock is a range of memory that an encoding was made from.
type rlBlock struct {
	at   rlAddress
	size uintptr
	// sum is the hash of the blocks up to this one.
	sum uintptr
}

const (
	// The cache saves no time for an encoding shorter than rlMinCachedBytes, or made from a block longer than rlMaxCachedBlock.
	rlMinCachedBytes = 96
	rlMaxCachedBlock = 4 << 10
)

// hash returns the hash of size bytes at the address.
//
//go:nosplit
func (a rlAddress) hash(seed, size uintptr) uintptr {
	return memhash(unsafe.Pointer(a.now()), seed, size)
}

// willRead hashes a block of memory before the walker reads it. isCurrent hashes it again afterwards, so an encoding is not cached if
// another goroutine wrote in between.
func (w *rlWalker) willRead(at rlAddress, size uintptr) {
	if m := w.caching; m != nil && size > rlMaxCachedBlock {
		w.caching = nil
	} else if m != nil {
		m.sum = at.hash(m.sum, size)
		m.blocks = append(m.blocks, rlBlock{at, size, m.sum})
	}
}

// encodeCached writes a pointer's value, from the cache if it can. It returns the value's fingerprint, or 0 if that has not been
// computed.
func (w *rlWalker) encodeCached(t *rlType, at rlAddress) uint64 {
	to := at.pointer()
	if w.cache == nil {
		w.value(t, at)
		// Most goroutines make too few calls to need a cache.
		w.walks++
		if w.walks > 16 {
			w.cache = new([32]rlCachedEncoding)
		}
		return 0
	}
	m := &w.cache[uint64(to)*rlHashMultiplier>>59]
	if m.described == t && m.to == to && m.limits == w.limits && m.isCurrent() {
		w.out = append(w.out, m.value.bytes...)
		return m.value.fingerprint
	}
	m.described, m.blocks, m.sum, w.caching = nil, m.blocks[:0], 0, m
	w.value(t, at)
	whole := w.caching != nil
	w.caching = nil
	if !whole || len(w.out)-w.start < rlMinCachedBytes || !m.isCurrent() {
		return 0
	}
	m.described, m.to, m.limits = t, to, w.limits
	m.value = rlValue{append(m.value.bytes[:0], w.out[w.start:]...), w.finish().fingerprint}
	return m.value.fingerprint
}

// isCurrent reports whether the memory is unchanged. It reads a block only after the blocks that led to it, since it may have been freed
// if they changed.
func (m *rlCachedEncoding) isCurrent() bool {
	var sum uintptr
	for _, block := range m.blocks {
		sum = block.at.hash(sum, block.size)
		if sum != block.sum {
			return false
		}
	}
	return true
}
