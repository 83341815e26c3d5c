package inside

import (
	"strconv"

	"github.com/rootline/rootline/probes/batch"
	"github.com/rootline/rootline/probes/event"
	"github.com/rootline/rootline/trace"
)

// A value is one that the probe has sent, and may refer to many times.
type value struct {
	event.Value
	// thrown is set once it has been decoded as an error.
	thrown *batch.Thrown
	// small has the bytes of most numbers.
	small [16]byte
}

// defineValue reads a value's number and its encoded bytes, and keeps them for later records to refer to.
func (p *process) defineValue() {
	number := p.in.Number()
	if number >= len(p.values) {
		p.values = grown(p.values, number)
	}
	v := &value{Value: event.Value{Decoder: p.parseValue}}
	v.Bytes, p.values[number] = append(v.small[:0], p.in.Bytes()...), v
}

// readValue reads a value's number, and returns the value that was defined with it, or nil.
func (p *process) readValue() *value {
	if number := p.in.Number(); number < len(p.values) {
		return p.values[number]
	}
	return nil
}

// decoded returns a new copy of the value, or for nil the zero Value.
func (v *value) decoded() trace.Value {
	if v == nil {
		return trace.Value{}
	}
	return v.Decode()
}

// readOperand reads a value's number, and the identity of its object.
func (p *process) readOperand() event.Operand {
	number, object := p.in.Operand()
	if number < len(p.values) && p.values[number] != nil {
		return event.Operand{Value: &p.values[number].Value, Object: object}
	}
	return event.Operand{}
}

// readOperands reads a list of operands into another list's memory.
func (p *process) readOperands(list []event.Operand) []event.Operand {
	list = list[:0]
	for range p.in.Count() {
		list = append(list, p.readOperand())
	}
	return list
}

// fields returns the items of a map by their keys, and those of a list by their positions from 1.
func fields(v trace.Value) []trace.Field {
	for i := range v.Items {
		if key, err := strconv.Unquote(v.Items[i].Name); err == nil && v.Kind == trace.Map {
			v.Items[i].Name = key
		} else if v.Items[i].Name == "" {
			v.Items[i].Name = strconv.Itoa(i + 1)
		}
	}
	if v.More > 0 {
		v.Items = append(v.Items, trace.Field{Name: trace.Ellipsis, Value: trace.Value{Kind: trace.List, More: v.More}})
	}
	return v.Items
}
