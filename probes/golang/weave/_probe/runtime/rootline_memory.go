package runtime

import (
	"internal/abi"
	"unsafe"
)

// An rlAddress is an address at which the probe reads. It is not a pointer, since a value that another goroutine is writing may lead
// anywhere, and the garbage collector must not follow it. The goroutine's own stack may move at any call, so an address there is
// negative, and counts back from the stack's top.
type rlAddress int

// rlHashMultiplier spreads addresses over the top bits of a product, as in Fibonacci hashing.
const rlHashMultiplier = 0x9e3779b97f4a7c15

// rlAddressOf converts a pointer to an rlAddress, which stays valid if the stack moves.
//
//go:nosplit
func rlAddressOf(p unsafe.Pointer) rlAddress { return rlLocate(uintptr(p)) }

// rlLocate converts an absolute address to an rlAddress, which counts from the stack's top if it lies in this goroutine's stack.
//
//go:nosplit
func rlLocate(p uintptr) rlAddress {
	if own := &getg().stack; p-own.lo < own.hi-own.lo {
		return rlAddress(p - own.hi)
	}
	return rlAddress(p)
}

// now returns the absolute address, which is valid until the next call that could move the stack.
//
//go:nosplit
func (a rlAddress) now() uintptr {
	if a < 0 {
		return getg().stack.hi + uintptr(a)
	}
	return uintptr(a)
}

// word reads the machine word at the address.
//
//go:nosplit
func (a rlAddress) word() uintptr { return *(*uintptr)(unsafe.Pointer(a.now())) }

// pointer reads the pointer at the address, and returns where it points.
//
//go:nosplit
func (a rlAddress) pointer() rlAddress { return rlLocate(a.word()) }

// bits reads an unsigned number of some bytes.
//
//go:nosplit
func (a rlAddress) bits(size uintptr) uint64 {
	switch size {
	case 1:
		return uint64(*(*uint8)(unsafe.Pointer(a.now())))
	case 2:
		return uint64(*(*uint16)(unsafe.Pointer(a.now())))
	case 4:
		return uint64(*(*uint32)(unsafe.Pointer(a.now())))
	}
	return uint64(a.word())
}

// copyTo fills a buffer with the bytes at the address.
//
//go:nosplit
func (a rlAddress) copyTo(to []byte) {
	memmove(unsafe.Pointer(unsafe.SliceData(to)), unsafe.Pointer(a.now()), uintptr(len(to)))
}

// isZero reports whether size bytes at the address are all zero.
func (a rlAddress) isZero(size uintptr) bool {
	for ; size >= 8; a, size = a+8, size-8 {
		if a.word() != 0 {
			return false
		}
	}
	for ; size > 0; a, size = a+1, size-1 {
		if a.bits(1) != 0 {
			return false
		}
	}
	return true
}

// rlDescriptor returns the type descriptor at an address, or nil if there is none. The runtime would crash on a false descriptor. String
// literals lie among the types, and a value that is half written can lead to a literal.
func rlDescriptor(p uintptr) *_type {
	for module := &firstmoduledata; module != nil; module = module.next {
		if p%8 != 0 || p < module.types || p > module.etypes-unsafe.Sizeof(_type{}) {
			continue
		}
		t, size := (*_type)(unsafe.Pointer(p)), module.etypes-module.types
		if t.Size_ < 1<<40 && t.PtrBytes <= t.Size_ && t.Align_ == t.FieldAlign_ && t.Align_ != 0 && t.Align_ <= 8 &&
			t.Kind() != abi.Invalid && t.Kind() <= abi.UnsafePointer && t.Str > 0 && uintptr(t.Str) < size {
			return t
		}
	}
	return nil
}
