package runtime

import (
	"internal/abi"
	"internal/runtime/atomic"
	"unsafe"
)

// This file numbers the objects that calls are given or return. An object may get a second identity, but two objects never share one.
//
// An address alone does not identify an object. A struct and its first field have the same address, so the type is a part of the key.
// The heap reuses an address after a collection, so each collection removes the dead objects from the table. A stack reuses an address
// with no event that the probe could see, so an object on a stack is known only while an open call has it as an argument.

// An rlObject is the target of a pointer, or a map. The zero rlObject stands for a value that is neither.
type rlObject struct {
	address rlAddress
	// typeKey is the low half of the address of the target's type. It is 0 for a map, which stays the same object if it is converted.
	typeKey uint32
	// identity is 0 until one is assigned, and for an object that gets none.
	identity uint32
}

const (
	// rlObjectTable has 1<<rlObjectBucketBits buckets of rlObjectsPerBucket objects.
	rlObjectBucketBits = 11
	rlObjectsPerBucket = 8
	// rlMaxCallersSearched bounds the open calls among whose arguments an object on the stack is looked for.
	rlMaxCallersSearched = 16
)

// The stream's lock guards these variables. Its holder cannot be preempted, so nobody holds it while the world is stopped.
var (
	// rlObjectTable has objects in the heap and in global variables. Each bucket has its most recently used object first. The table
	// holds no pointers, and so keeps nothing alive.
	rlObjectTable [1 << rlObjectBucketBits][rlObjectsPerBucket]rlObject
	// rlNewestIdentity is the identity that was assigned last.
	rlNewestIdentity uint32
)

// rlFreesEarly is set once the runtime frees memory between collections, as it does with GOEXPERIMENT=runtimefreegc. From then on
// the probe cannot know when an address is reused.
var rlFreesEarly atomic.Bool

// rlObjectOf returns the object that a variable refers to, directly or through an interface.
func rlObjectOf(t *rlType, variable rlAddress) rlObject {
	if !t.mutable {
		return rlObject{}
	}
	raw := t.raw
	if t.kind == abi.Interface {
		raw, variable = rlDynamicType(t, variable), variable+8
		if raw == nil || !raw.IsDirectIface() {
			return rlObject{}
		}
	}
	switch raw.Kind() {
	case abi.Map:
		return rlObject{address: variable.pointer()}
	case abi.Pointer:
		// Objects of no size have no state, and may all have one address.
		if target := (*ptrtype)(unsafe.Pointer(raw)).Elem; target.Size_ > 0 {
			return rlObject{address: variable.pointer(), typeKey: uint32(uintptr(unsafe.Pointer(target)))}
		}
	}
	return rlObject{}
}

func (o *rlObject) isSame(other *rlObject) bool {
	return o.address == other.address && o.typeKey == other.typeKey
}

// identify assigns identities to the frame's objects from an index on, and returns those objects. The stream's lock must be held.
func (f *rlFrame) identify(first int) []rlObject {
	for i := first; i < len(f.objects); i++ {
		if object := &f.objects[i]; object.address < 0 {
			object.identity = f.identityOnStack(object)
		} else if object.address > 0 {
			object.identity = rlIdentityInTable(object)
		}
	}
	return f.objects[first:]
}

// identityOnStack returns the identity that an object has in this call or in a caller, or else a new identity. The function that
// declares the object is suspended beneath those calls, so it cannot have put another object at the address.
func (f *rlFrame) identityOnStack(object *rlObject) uint32 {
	for searched := 0; f != nil && searched <= rlMaxCallersSearched; f, searched = f.caller, searched+1 {
		for i := range f.objects {
			if known := &f.objects[i]; known.identity != 0 && known.isSame(object) {
				return known.identity
			}
		}
	}
	return rlNewIdentity()
}

// rlIdentityInTable finds an object in rlObjectTable, or adds it. It returns 0 for memory that Go does not manage, such as that of C,
// which can be freed at any time.
func rlIdentityInTable(object *rlObject) uint32 {
	if rlFreesEarly.Load() {
		return 0
	}
	bucket := &rlObjectTable[(uint64(object.address)^uint64(object.typeKey)<<32)*rlHashMultiplier>>(64-rlObjectBucketBits)]
	// The search ends at the object, at the first free place, or at the least recently used object, which is then evicted.
	place := 0
	for place < len(bucket)-1 && bucket[place].address != 0 && !bucket[place].isSame(object) {
		place++
	}
	entry := bucket[place]
	if !entry.isSame(object) {
		address := uintptr(object.address)
		if spanOfHeap(address) == nil && !isGoPointerWithoutSpan(unsafe.Pointer(address)) {
			return 0
		}
		entry = rlObject{object.address, object.typeKey, rlNewIdentity()}
	}
	for ; place > 0; place-- {
		bucket[place] = bucket[place-1]
	}
	bucket[0] = entry
	return entry.identity
}

// rlNewIdentity returns the next unused identity for an object, or 0 once all have been used.
func rlNewIdentity() uint32 {
	if rlNewestIdentity == 1<<32-1 {
		return 0
	}
	rlNewestIdentity++
	return rlNewestIdentity
}

// rlForgetDeadObjects removes from rlObjectTable the objects that a collection has not marked. It runs while the world is stopped,
// after the marking and before any memory is swept.
func rlForgetDeadObjects() {
	if rlNewestIdentity == 0 {
		return
	}
	for i := range rlObjectTable {
		bucket, kept := &rlObjectTable[i], 0
		for place := 0; place < len(bucket) && bucket[place].address != 0; place++ {
			entry := bucket[place]
			bucket[place] = rlObject{}
			if rlSurvivesCollection(uintptr(entry.address)) {
				bucket[kept] = entry
				kept++
			}
		}
	}
}

// rlSurvivesCollection reports whether an address is in a marked object of the heap, or in a global variable.
func rlSurvivesCollection(address uintptr) bool {
	if span := spanOfHeap(address); span != nil {
		return span.markBitsForIndex(span.objIndex(address)).isMarked()
	}
	return isGoPointerWithoutSpan(unsafe.Pointer(address))
}
