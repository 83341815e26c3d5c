// Package govalue turns a copy of a Go program's memory into values.
//
// It never runs the program's code. What a String or an Error method would say is rebuilt
// from the fields, for the standard types that rules.go and errors.go know. [Fields], [Cost]
// and [GroupOf] tell whoever copies the memory what the decoder will ask for.
package govalue

import (
	"encoding/binary"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/rootline/rootline/symbolize/gobin"
	"github.com/rootline/rootline/symbolize/gotype"
	"github.com/rootline/rootline/trace"
)

// Memory is a copy of some of a process's memory.
type Memory interface {
	// At returns the bytes from an address on, or nil. Then fault tells a bad address from
	// one that nobody copied.
	At(address uint64) (data []byte, fault bool)
}

// Limits bound what is read of one value.
type Limits struct {
	// Depth counts pointers to structs. Containers cost none.
	Depth int
	// Items is for a slice, an array or a map, and Text is in bytes.
	Items, Text int
	// Nodes counts all the parts of a value.
	Nodes int
	// A text counts as one more node for each BytesPerNode of its bytes. With 0 it counts as one node.
	BytesPerNode int
	// Logged hides the values that a logger would ask how to show, since they may do so to keep a secret.
	Logged bool
}

// MaxNesting stops a container that holds itself.
const MaxNesting = 20

// Decoder reads values from one copy of memory.
type Decoder struct {
	Binary *gobin.Binary
	Types  *gotype.Table
	Memory Memory
	Bias   uint64
	Limits Limits

	nodes, depth, nesting int
	inRegisters           bool
}

var elided = trace.Value{Kind: trace.Elided}

// Unreadable returns a value that says why it cannot be shown.
func Unreadable(reason string) trace.Value { return trace.Value{Kind: trace.Unreadable, Text: reason} }

// symbol returns a value that is shown as its text, without quotes.
func symbol(text string) trace.Value { return trace.Value{Kind: trace.Symbol, Text: text} }

// function returns a func value, shown as the short form of its symbol.
func function(name string) trace.Value {
	return symbol(strings.TrimSuffix(gobin.ParseName(name).Short(), "-fm"))
}

// zeroFields returns the item that stands for the zero fields which a wide struct leaves out.
func zeroFields(count int) trace.Value { return symbol(strconv.Itoa(count) + " zero fields") }

// opaque returns a value of which only the type's name is shown.
func opaque(name string) trace.Value { return trace.Value{Kind: trace.Opaque, Type: name} }

var null = trace.Value{Kind: trace.Null, Text: "nil"}

// Decode reads the value that begins at the start of data. If the data was put together
// from integer registers, it lacks the floats.
func (d *Decoder) Decode(t *gotype.Type, data []byte, inRegisters bool) trace.Value {
	d.nodes, d.inRegisters = 0, inRegisters
	return d.value(t, data)
}

// TypeAt returns the type whose descriptor's address is stored at an address, or nil.
func (d *Decoder) TypeAt(address uint64) *gotype.Type {
	data, _ := d.Memory.At(address)
	return d.Types.At(gobin.Uint64(data, 0) - d.Bias)
}

// value decodes a value within the limit on nesting, and applies its type's rule if there is one.
func (d *Decoder) value(t *gotype.Type, data []byte) trace.Value {
	d.nodes++
	if d.nesting >= MaxNesting {
		return elided
	}
	d.nesting++
	v := d.plain(t, data)
	d.nesting--
	if r, ok := ruleFor(t); ok && r.show != nil && v.Kind != trace.Elided && v.Kind != trace.Unreadable {
		return r.show(v)
	}
	return v
}

// plain decodes a value without applying its type's rule.
func (d *Decoder) plain(t *gotype.Type, data []byte) trace.Value {
	switch {
	case Opaque(t):
		if t.Kind == reflect.Interface && len(data) >= 8 && gobin.Uint64(data, 0) == 0 {
			return null
		}
		return opaque(t.Name)
	case t.Kind == reflect.Struct:
		return d.record(t, data)
	case t.Kind == reflect.Array:
		return d.list(t.Elem, t.Len, data)
	case len(data) < min(t.Size, 16):
		return elided
	}
	word := gobin.Uint64(data, 0)
	switch t.Kind {
	case reflect.String:
		return d.sequence(t, gobin.Uint64(data, t.PointerAt), gobin.Uint64(data, t.LengthAt))
	case reflect.Interface:
		return d.dynamic(t, data)
	case reflect.Pointer, reflect.Slice, reflect.Map, reflect.Func, reflect.Chan, reflect.UnsafePointer:
		if word == 0 {
			return null
		}
		return d.reference(t, word, data)
	}
	return d.scalar(t, data[:min(t.Size, 16)])
}

// reference decodes a pointer, slice, map, func or channel that is not nil. address is its first word.
func (d *Decoder) reference(t *gotype.Type, address uint64, data []byte) trace.Value {
	switch {
	case t.Kind == reflect.Slice:
		return d.sequence(t, address, gobin.Uint64(data, t.LengthAt))
	case t.Kind == reflect.Map:
		return d.entries(t, address)
	case t.Kind == reflect.Func:
		code, _ := d.Memory.At(address)
		if f := d.Binary.FuncAt(gobin.Uint64(code, 0) - d.Bias); f != nil {
			return function(f.Symbol)
		}
		return opaque("func")
	case t.Kind != reflect.Pointer:
		return opaque(t.Name)
	case UnknownPointer(t):
		return Unreadable("pointer whose type generic code does not keep")
	case isDescriptor(t.Elem):
		if described := d.Types.At(address - d.Bias); described != nil {
			return symbol(described.Name)
		}
		return Unreadable("type made at run time")
	case !Followed(t):
		return d.value(t.Elem, nil)
	}
	cost := Cost(t.Elem)
	if d.depth+cost > d.Limits.Depth {
		return elided
	}
	d.depth += cost
	defer func() { d.depth -= cost }()
	return d.follow(address, func(data []byte) trace.Value { return d.value(t.Elem, data) })
}

// follow decodes the memory at an address, or says why it is missing.
func (d *Decoder) follow(address uint64, decode func([]byte) trace.Value) trace.Value {
	data, fault := d.Memory.At(address)
	switch {
	case fault:
		return Unreadable("bad address")
	case data == nil:
		return elided
	}
	was := d.inRegisters
	d.inRegisters = false
	v := decode(data)
	d.inRegisters = was
	return v
}

// scalar decodes a bool or a number.
func (d *Decoder) scalar(t *gotype.Type, data []byte) trace.Value {
	var words [16]byte
	copy(words[:], data)
	low := binary.LittleEndian.Uint64(words[:])
	switch {
	case t.Kind == reflect.Bool:
		return trace.Value{Kind: trace.Bool, Text: strconv.FormatBool(low != 0)}
	case t.Kind >= reflect.Int && t.Kind <= reflect.Int64:
		unused := 64 - 8*min(t.Size, 8)
		return trace.Int(int64(low) << unused >> unused)
	case t.Kind >= reflect.Uint && t.Kind <= reflect.Uintptr:
		return trace.Value{Kind: trace.Number, Text: strconv.FormatUint(low, 10)}
	case t.Kind < reflect.Float32 || t.Kind > reflect.Complex128:
		return Unreadable(t.Name)
	case d.inRegisters:
		return Unreadable("float in a register")
	}
	return floatFromBits(t.Kind, low, binary.LittleEndian.Uint64(words[8:]))
}

// floatFromBits returns a float or a complex number from its bits. Only a complex128 uses high.
func floatFromBits(kind reflect.Kind, low, high uint64) trace.Value {
	switch kind {
	case reflect.Float32:
		return trace.Value{Kind: trace.Number, Text: decimal(float64(math.Float32frombits(uint32(low))), 32)}
	case reflect.Float64:
		return trace.Value{Kind: trace.Number, Text: decimal(math.Float64frombits(low), 64)}
	case reflect.Complex64:
		return symbol(fmt.Sprint(complex(math.Float32frombits(uint32(low)), math.Float32frombits(uint32(low>>32)))))
	}
	return symbol(fmt.Sprint(complex(math.Float64frombits(low), math.Float64frombits(high))))
}

// decimal formats a float without an exponent, unless it is very large or very small.
func decimal(f float64, bits int) string {
	if size := math.Abs(f); size >= 1e21 || size != 0 && size < 1e-9 {
		return strconv.FormatFloat(f, 'g', -1, bits)
	}
	return strconv.FormatFloat(f, 'f', -1, bits)
}

// IsByte reports whether a run of t is read as text.
func IsByte(t *gotype.Type) bool { return t.Kind == reflect.Uint8 && t.Package == "" }

// sequence reads a string or a slice.
func (d *Decoder) sequence(t *gotype.Type, address, length uint64) trace.Value {
	if length >= 1<<48 {
		return Unreadable("bad length")
	}
	decode := func(data []byte) trace.Value {
		if t.Kind == reflect.String {
			return d.text(trace.String, int(length), data)
		}
		return d.list(t.Elem, int(length), data)
	}
	if data, fault := d.Memory.At(address); length == 0 || data == nil && !fault && t.Kind == reflect.Slice {
		return decode(nil)
	}
	return d.follow(address, decode)
}

// text decodes a string or some bytes, cut to the limit on text between two characters.
func (d *Decoder) text(kind trace.ValueKind, length int, data []byte) trace.Value {
	n := min(length, len(data), d.Limits.Text)
	// A cut falls between two characters.
	for last := n - 1; n < length && last >= max(n-utf8.UTFMax, 0); last-- {
		if utf8.RuneStart(data[last]) {
			if !utf8.FullRune(data[last:n]) {
				n = last
			}
			break
		}
	}
	if d.Limits.BytesPerNode > 0 {
		d.nodes += n / d.Limits.BytesPerNode
	}
	return trace.Value{Kind: kind, Text: string(data[:n]), More: length - n}
}

// list decodes the first elements of an array or a slice, and counts the rest. Bytes are decoded as text.
func (d *Decoder) list(elem *gotype.Type, length int, data []byte) trace.Value {
	if IsByte(elem) {
		return d.text(trace.Bytes, length, data)
	}
	v := trace.Value{Kind: trace.List}
	for i := 0; i < min(length, d.Limits.Items) && d.nodes < d.Limits.Nodes; i++ {
		if elem.Size > 0 && i*elem.Size >= len(data) {
			break
		}
		v.Items = append(v.Items, trace.Field{Value: d.value(elem, data[i*elem.Size:])})
	}
	v.More = length - len(v.Items)
	return v
}

// WideStruct is the number of fields beyond which those that are zero are only counted. Most of such a
// struct is usually unset, and would hide the rest.
const WideStruct = 16

// record decodes the shown fields of a struct.
func (d *Decoder) record(t *gotype.Type, data []byte) trace.Value {
	fields := Fields(t)
	wide := len(fields) > WideStruct && !d.inRegisters
	v := trace.Value{Kind: trace.Record, Items: make([]trace.Field, 0, min(len(fields), WideStruct))}
	zeros := 0
	for _, f := range fields {
		part := data[min(f.Offset, len(data)):]
		// Past the limit a field still shows if it is cheap, so that one large field does not hide the
		// small ones behind it.
		affordable := d.nodes < d.Limits.Nodes || f.Type.Kind < reflect.Array || f.Type.Kind == reflect.String
		switch {
		case wide && len(part) >= f.Type.Size && isZero(part[:f.Type.Size]):
			zeros++
		case wide && (len(part) == 0 || !affordable):
			v.More++
		case affordable:
			v.Items = append(v.Items, trace.Field{Name: f.Name, Value: d.value(f.Type, part)})
		default:
			v.Items = append(v.Items, trace.Field{Name: f.Name, Value: elided})
		}
	}
	if zeros > 0 {
		v.Items = append(v.Items, trace.Field{Value: zeroFields(zeros)})
	}
	return v
}

func isZero(data []byte) bool {
	return !slices.ContainsFunc(data, func(b byte) bool { return b != 0 })
}

// dynamic reads what an interface holds.
func (d *Decoder) dynamic(static *gotype.Type, data []byte) trace.Value {
	word := gobin.Uint64(data, 0)
	if word == 0 {
		return null
	}
	t := d.Types.At(word - d.Bias)
	if static.Methods {
		if table, _ := d.Memory.At(word + 8); table == nil {
			return asError(static, nil, elided)
		}
		t = d.TypeAt(word + 8)
	}
	var v trace.Value
	switch {
	case t == nil:
		v = Unreadable("type made at run time")
	case t.LogValuer && d.Limits.Logged:
		return opaque(t.Name)
	case t.Direct || t.Size == 0 || Opaque(t):
		v = d.value(t, data[8:])
	default:
		v = d.follow(gobin.Uint64(data, 8), func(data []byte) trace.Value { return d.value(t, data) })
	}
	if t != nil && v.Type == "" && (t.Package != "" || t.Kind == reflect.Pointer && t.Elem.Package != "") {
		v.Type = t.Name
	}
	return asError(static, t, v)
}
