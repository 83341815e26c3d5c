// Package gotype reads the types of a Go executable, and works out where each argument
// of a function lies.
//
// Types come from two places. The runtime's descriptors, which even a stripped executable
// has, tell what an interface holds. The debug information tells what a function takes.
package gotype

import (
	"fmt"
	"reflect"
	"strings"
	"sync"
)

// Type is a Go type, as far as reading its values needs.
type Type struct {
	// Name is as the source of another package writes it: "pay.Order", "*pay.Order".
	Name string
	// Package is the full path of a named type's package, and Local its name there,
	// without type arguments. The predeclared types have a Local alone.
	Package, Local string
	// Kind is reflect.Invalid for a type that could not be read.
	Kind reflect.Kind
	Size int
	// Elem is set for an array, map, pointer or slice, and Key for a map.
	Elem, Key *Type
	Len       int
	Fields    []Field
	// Methods says that an interface has some, and so points at a method table.
	Methods bool
	// Direct says that an interface holds the value itself in its data word.
	Direct bool
	// Error says that the type, or a pointer to it, is an error.
	Error bool
	// LogValuer says that the type chooses for itself what slog shows of it.
	LogValuer bool
	// PointerAt and LengthAt are the offsets of a string's or a slice's two words.
	PointerAt, LengthAt int

	shown     []Field
	showsOnce sync.Once
}

// Shown returns the fields of t that are shown. It calls choose the first time, and caches the result.
func (t *Type) Shown(choose func() []Field) []Field {
	t.showsOnce.Do(func() { t.shown = choose() })
	return t.shown
}

// Field is a part of a struct.
type Field struct {
	Name   string
	Offset int
	Type   *Type
}

// Types that need no executable.
var (
	Word   = &Type{Name: "uint64", Kind: reflect.Uint64, Size: 8}
	Int    = &Type{Name: "int", Kind: reflect.Int, Size: 8}
	Int32  = &Type{Name: "int32", Kind: reflect.Int32, Size: 4}
	Bool   = &Type{Name: "bool", Kind: reflect.Bool, Size: 1}
	String = &Type{Name: "string", Kind: reflect.String, Size: 16, LengthAt: 8}
	Any    = &Type{Name: "any", Kind: reflect.Interface, Size: 16}
	Error  = &Type{Name: "error", Local: "error", Kind: reflect.Interface, Size: 16, Methods: true}
	// Interface stands for any interface with methods.
	Interface = &Type{Name: "interface", Kind: reflect.Interface, Size: 16, Methods: true}
)

// PointerTo returns the type of pointers to t.
func PointerTo(t *Type) *Type {
	return &Type{Name: "*" + t.Name, Kind: reflect.Pointer, Size: 8, Elem: t}
}

// SliceOf returns the type of slices of t.
func SliceOf(t *Type) *Type {
	return &Type{Name: "[]" + t.Name, Kind: reflect.Slice, Size: 24, Elem: t, LengthAt: 8}
}

// TextAt returns a string type whose pointer and length lie at other offsets than usual.
func TextAt(pointer, length int) *Type {
	return &Type{Name: "string", Kind: reflect.String, Size: max(pointer, length) + 8, PointerAt: pointer, LengthAt: length}
}

// StructOf lays out a struct as the compiler would.
func StructOf(fields ...Field) *Type {
	t := &Type{Name: "struct", Kind: reflect.Struct, Fields: fields}
	for i := range fields {
		f := &fields[i]
		f.Offset = alignUp(t.Size, f.Type.Align())
		t.Size = f.Offset + f.Type.Size
	}
	// A last field of no size gets a byte, so that its address stays inside the struct.
	if t.Size > 0 && fields[len(fields)-1].Type.Size == 0 {
		t.Size++
	}
	t.Size = alignUp(t.Size, t.Align())
	return t
}

// Align returns the multiple of bytes at which the type's values lie.
func (t *Type) Align() int { return t.align(MaxNesting, new(maxParts)) }

// MaxNesting bounds how deep structs and arrays are followed. In a damaged executable, a
// struct can contain itself.
const MaxNesting = 16

// maxParts bounds how many structs and arrays are followed for one type. Within that depth they could still be billions.
const maxParts = 1 << 16

// align is [Type.Align] with bounds on the depth, and on the count of parts that it may still visit.
func (t *Type) align(depth int, parts *int) int {
	switch *parts--; {
	// The compiler treats this empty struct of the atomic packages specially.
	case depth == 0 || *parts < 0 || t.Local == "align64":
		return 8
	case t.Kind == reflect.Array:
		return t.Elem.align(depth-1, parts)
	case t.Kind == reflect.Struct:
		align := 1
		for i := 0; i < len(t.Fields) && align < 8; i++ {
			align = max(align, t.Fields[i].Type.align(depth-1, parts))
		}
		return align
	case t.Kind == reflect.Complex64:
		return 4
	}
	return min(max(t.Size, 1), 8)
}

func alignUp(n, to int) int { return (n + to - 1) / to * to }

// ID returns a named type's full name, such as "net/http.Request".
func (t *Type) ID() string {
	if t.Package == "" {
		return t.Local
	}
	return t.Package + "." + t.Local
}

// Field finds a field by a path of names with dots between, which crosses no pointer.
// The field has the last name, and its offset counts from the start of t.
func (t *Type) Field(path string) (Field, error) {
	found := Field{Type: t}
path:
	for name := range strings.SplitSeq(path, ".") {
		for _, f := range found.Type.Fields {
			if f.Name == name {
				found = Field{name, found.Offset + f.Offset, f.Type}
				continue path
			}
		}
		return Field{}, fmt.Errorf("%s has no field %s", t.Name, path)
	}
	return found, nil
}
