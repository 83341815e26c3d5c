package gotype

import (
	"errors"
	"reflect"
	"strings"

	"github.com/rootline/rootline/symbolize/gobin"
)

// The registers that carry arguments on amd64.
const (
	integerRegisters = 9
	floatRegisters   = 15
)

// Signature is what a function takes and gives. A receiver is the first argument.
type Signature struct {
	Args, Results []Param
	// Dict is where a generic function's dictionary is passed. Its Type is nil if there is none.
	Dict Param
}

// Param is an argument or a result.
type Param struct {
	Name string
	Type *Type
	// DictIndex is the entry of the dictionary that gives the exact type, or -1.
	DictIndex int
	// Pieces are the parts that travel in integer registers. A float has none.
	Pieces []Piece
	// OnStack says that the whole value lies at Offset above the return address instead.
	OnStack bool
	Offset  int
}

// Piece is the part of a value that one register holds.
type Piece struct{ Offset, Size, Register int }

// Locate works out where each parameter lies, by the rules of Go's internal ABI. The debug
// information has locations too, but they are often missing or wrong.
func (s *Signature) Locate(f *gobin.Func) error {
	var a assigner
	dictAt := dictPosition(f.Symbol)
	for i := range len(s.Args) + 1 {
		if i == dictAt {
			s.Dict = Param{Type: Word}
			a.assign(&s.Dict)
		}
		if i < len(s.Args) {
			a.assign(&s.Args[i])
		}
	}
	spill := a.spill
	a = assigner{stack: alignUp(a.stack, 8)}
	for i := range s.Results {
		a.assign(&s.Results[i])
	}
	// One missing parameter would shift all that follow, and show wrong values as right.
	if alignUp(a.stack, 8)+alignUp(spill, 8) != f.ArgBytes {
		return errors.New("its debug information is incomplete")
	}
	return nil
}

// dictPosition returns the number of arguments before the dictionary, or -1.
func dictPosition(symbol string) int {
	name := gobin.ParseName(symbol)
	if _, closure := name.Owner(); closure != "" || !strings.Contains(symbol, shapePrefix) {
		return -1
	}
	if strings.Contains(name.Local, ".") {
		return 1
	}
	return 0
}

// An assigner gives registers or stack space to parameters, in order.
type assigner struct {
	integers, floats int
	stack, spill     int
	pieces           []Piece
	parts            int
}

// assign gives a parameter the next registers if it fits in them, and otherwise the next place on the stack.
func (a *assigner) assign(p *Param) {
	before := *a
	a.pieces, a.parts = nil, maxParts
	if p.Type.Size > 0 && a.fit(p.Type, 0, MaxNesting) {
		p.Pieces = a.pieces
		a.spill = alignUp(a.spill, p.Type.Align()) + p.Type.Size
		return
	}
	*a = before
	p.OnStack, p.Offset = true, alignUp(a.stack, p.Type.Align())
	a.stack = p.Offset + p.Type.Size
}

// fit gives registers to a value at an offset, and reports whether there were enough.
func (a *assigner) fit(t *Type, offset, depth int) bool {
	switch a.parts--; {
	case depth == 0 || a.parts < 0:
		return false
	case t.Size == 0:
	case t.Kind == reflect.Array:
		return t.Len == 1 && a.fit(t.Elem, offset, depth-1)
	case t.Kind == reflect.Struct:
		for _, f := range t.Fields {
			if !a.fit(f.Type, offset+f.Offset, depth-1) {
				return false
			}
		}
	case t.Kind == reflect.Float32 || t.Kind == reflect.Float64:
		a.floats++
	case t.Kind == reflect.Complex64 || t.Kind == reflect.Complex128:
		a.floats += 2
	default:
		for at := 0; at < t.Size && a.integers <= integerRegisters; at += 8 {
			a.pieces = append(a.pieces, Piece{offset + at, min(t.Size-at, 8), a.integers})
			a.integers++
		}
	}
	return a.integers <= integerRegisters && a.floats <= floatRegisters
}
