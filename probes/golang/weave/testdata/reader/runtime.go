package main

import (
	"hash/maphash"
	"internal/abi"
	"reflect"
	"runtime"
	"unsafe"
)

// This file stands in for the parts of package runtime that the probe's value reader uses.

type (
	_type   = abi.Type
	ptrtype = abi.PtrType
)

// The goroutine has no stack here, so the values that are read must be in the heap.
type g struct {
	stack        struct{ lo, hi uintptr }
	paniconfault bool
}

var goroutine g

func getg() *g { return &goroutine }

type moduledata struct {
	types, etypes uintptr
	next          *moduledata
}

// The program is not position-independent, so its types lie in the first 4 GiB.
var firstmoduledata = moduledata{types: 1 << 16, etypes: 1 << 32}

var hashSeed = maphash.MakeSeed()

func memhash(p unsafe.Pointer, seed, size uintptr) uintptr {
	return uintptr(maphash.Bytes(hashSeed, unsafe.Slice((*byte)(p), size))) + 31*seed
}

func memmove(to, from unsafe.Pointer, size uintptr) {
	copy(unsafe.Slice((*byte)(to), size), unsafe.Slice((*byte)(from), size))
}

func findfunc(pc uintptr) *runtime.Func { return runtime.FuncForPC(pc) }

func funcname(f *runtime.Func) string { return f.Name() }

type rtype struct{ raw *_type }

func toRType(raw *_type) rtype { return rtype{raw} }

func (t rtype) reflected() reflect.Type {
	empty := abi.EmptyInterface{Type: t.raw}
	return reflect.TypeOf(*(*any)(unsafe.Pointer(&empty)))
}

func (t rtype) string() string  { return t.reflected().String() }
func (t rtype) name() string    { return t.reflected().Name() }
func (t rtype) pkgpath() string { return t.reflected().PkgPath() }

func (t rtype) nameOff(offset abi.NameOff) abi.Name {
	return abi.Name{Bytes: (*byte)(resolveNameOff(unsafe.Pointer(t.raw), int32(offset)))}
}

func (t rtype) typeOff(offset abi.TypeOff) *_type {
	return (*_type)(resolveTypeOff(unsafe.Pointer(t.raw), int32(offset)))
}

//go:linkname resolveNameOff reflect.resolveNameOff
func resolveNameOff(base unsafe.Pointer, offset int32) unsafe.Pointer

//go:linkname resolveTypeOff reflect.resolveTypeOff
func resolveTypeOff(base unsafe.Pointer, offset int32) unsafe.Pointer

// The generated tables name this type.
type rlMarkedSemaphore struct{ mark [16]byte }
