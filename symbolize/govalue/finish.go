package govalue

import (
	"cmp"
	"reflect"
	"strings"

	"github.com/rootline/rootline/symbolize/gobin"
	"github.com/rootline/rootline/trace"
)

// Rule is what a probe inside a process must know of a type of the standard library.
type Rule struct {
	// Fields are the paths to read, or nil for all.
	Fields []string
	// Shows says that [Finish] makes the final value from those fields, given the type's ID as its rule.
	Shows bool
}

// Rules returns the rules for the standard library's types, by the types' IDs.
func Rules() map[string]Rule {
	all := map[string]Rule{}
	for name, r := range rules() {
		all[name.String()] = Rule{r.fields, r.show != nil}
	}
	return all
}

var floats = map[string]reflect.Kind{"float32": reflect.Float32, "float64": reflect.Float64, "complex64": reflect.Complex64}

// Finish turns a plain value that a probe inside the process has read into the value that a [Decoder] would give. The label is the type
// that an interface held the value as, or "".
func Finish(rule, label string, v trace.Value) trace.Value {
	if id, isError := strings.CutPrefix(rule, "error "); isError {
		return trace.Value{Kind: trace.ErrorValue, Type: label, Text: message(id, v)}
	}
	switch {
	case rule == "":
	case rule == "map":
		v = sortedByKey(v)
	case rule == "func" && v.Text == "":
		v = opaque("func")
	case rule == "func":
		v = function(v.Text)
	case rule == "zeros":
		v = zeroFields(int(v.Int()))
	case floats[rule] != 0:
		v = floatFromBits(floats[rule], uint64(v.Int()), 0)
	case rule == "complex128" && len(v.Items) == 2:
		v = floatFromBits(reflect.Complex128, uint64(v.Items[0].Value.Int()), uint64(v.Items[1].Value.Int()))
	case v.Kind != trace.Elided && v.Kind != trace.Unreadable:
		if show := rules()[gobin.ParseName(rule)].show; show != nil {
			v = show(v)
		}
	}
	v.Type = cmp.Or(v.Type, label)
	return v
}
