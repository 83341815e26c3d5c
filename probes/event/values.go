package event

import "github.com/rootline/rootline/trace"

// Values yields values that the budget may never ask for. It may be called long after the event, but only once, and it may be nil.
// The collector changes the values as it masks them, and is done with the slice before it calls another Values of the same part.
type Values func() []trace.Field

// Value is a value that a probe has sent once, and may refer to in many events of one process. The collector decodes, masks and
// stores it when a span that is kept first has it.
type Value struct {
	Memo ValueMemo
	// Bytes are in the probe's own encoding, which Decoder reads. It returns a new copy each time.
	Bytes   []byte
	Decoder func([]byte) trace.Value
}

// Decode returns a copy of the value that the caller may change. For a nil Value that is the zero [trace.Value].
func (v *Value) Decode() trace.Value {
	if v == nil {
		return trace.Value{}
	}
	return v.Decoder(v.Bytes)
}

// ValueMemo is where the collector notes how it has stored a [Value]. A probe leaves it alone.
type ValueMemo struct {
	Ref trace.Ref
	// Version and Sensitivity say under which conditions Ref may be used again. Version is zero until the value has been stored.
	Version     uint64
	Sensitivity int8
}

// PathMemo is where the collector notes what it has done with a path that many calls of one process take. A probe leaves it alone.
type PathMemo struct {
	// Ref is the path's number in the value table, as of the writer's Generation.
	Ref        trace.Ref
	Generation uint32
	// CountedIn is the number of the last coverage record to have counted its edges.
	CountedIn uint64
}

// Operand is an argument or a result. One with no Value only holds a place.
type Operand struct {
	Value *Value
	// Object is the [trace.Value.Identity], or zero.
	Object uint32
}

// Outputs is what a call gave back and left behind. The probe may use it and its lists again.
type Outputs struct {
	// Results has one operand, or if they are Named, no more than the function has results.
	Results []Operand
	Named   bool
	// After has the new state of each argument that has changed, in the argument's place.
	After []Operand
}
