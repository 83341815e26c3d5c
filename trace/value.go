package trace

import (
	"iter"
	"strconv"
)

// ValueKind says how a [Value] is to be read.
type ValueKind uint8

// The kinds of value.
const (
	// Absent is the zero Value: no result, no such field.
	Absent ValueKind = iota
	// Null has the language's word for it in Text.
	Null
	Bool
	// Number has plain digits in Text.
	Number
	String
	Bytes
	// Time has ISO 8601 in Text.
	Time
	// Symbol is shown just as Text has it: an enum, a duration, a function.
	Symbol
	List
	// Map has each key's rendered text as an item's name.
	Map
	// Record is a struct or an object, with a field for each item.
	Record
	// Tuple holds the several results of one call.
	Tuple
	// ErrorValue has its message in Text.
	ErrorValue
	// Secret stands for masked text. Equal secrets have the same label in Text.
	Secret
	// Unreadable has the reason in Text.
	Unreadable
	// Opaque has only its Type: a context, a connection, a lock.
	Opaque
	// Elided lies beyond the depth or the size to which values are read.
	Elided
)

// Value is the start of a value in the program, as a tree.
type Value struct {
	Kind ValueKind `json:"kind"`
	// Type is set where a reader could not tell it from the function's signature.
	Type  string  `json:"type,omitempty"`
	Text  string  `json:"text,omitempty"`
	Items []Field `json:"items,omitempty"`
	// More counts the items or bytes that were left out at the end. It is [Unknown] for a text that may go on.
	More int `json:"more,omitempty"`
	// Identity is the same wherever one process passes or returns the same mutable object. It is zero if the probe gave none.
	Identity uint64 `json:"identity,omitempty"`
}

// Unknown is a count that nobody has.
const Unknown = -1

// Field is a value with a name. The items of lists and tuples have none.
type Field struct {
	Name  string `json:"name,omitempty"`
	Value Value  `json:"value"`
}

// Text returns a String value.
func Text(text string) Value { return Value{Kind: String, Text: text} }

// Int returns a Number value.
func Int(n int64) Value { return Value{Kind: Number, Text: strconv.FormatInt(n, 10)} }

// Lookup returns the value of the last field with a name, or the zero Value.
func Lookup(fields []Field, name string) Value {
	for i := len(fields) - 1; i >= 0; i-- {
		if fields[i].Name == name {
			return fields[i].Value
		}
	}
	return Value{}
}

// At follows a path of item names, and returns the zero Value if it leads nowhere.
func (v Value) At(path ...string) Value {
	for _, name := range path {
		v = Lookup(v.Items, name)
	}
	return v
}

// Int returns a Number as an integer, and anything else as zero.
func (v Value) Int() int64 {
	if v.Kind != Number {
		return 0
	}
	n, _ := strconv.ParseInt(v.Text, 10, 64)
	return n
}

// All yields the value and everything in it, each with its own name, parents first.
func (v Value) All() iter.Seq[Field] {
	return func(yield func(Field) bool) { Field{Value: v}.walk(yield) }
}

func (f Field) walk(yield func(Field) bool) bool {
	if !yield(f) {
		return false
	}
	for _, item := range f.Value.Items {
		if !item.walk(yield) {
			return false
		}
	}
	return true
}
