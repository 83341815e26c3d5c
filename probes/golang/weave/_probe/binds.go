package probe

import (
	"reflect"
	"strconv"
	"time"
	"unsafe"
)

// Each package that has hooks on SQL gets a copy of this file.

// An rlEncoded is one statement as pgx has encoded it for the server. Its hooks append these to the *[]rlEncoded in
// rlLocalEncoded, if that is set. The values are plain ones, and the text is "" if it is not known.
type rlEncoded = struct {
	Text   string
	Values []any
}

// rlPlainValueNodes returns the most nodes that a bind value takes to show, which is over any limit for a text that is cut. It returns
// false for a type whose value the driver has to work out.
func rlPlainValueNodes(value any) (nodes int, plain bool) {
	const wrappers, timeNodes = 2, 16
	length := 0
	switch v := value.(type) {
	case nil, bool, int, int8, int16, int32, int64, uint, uint8, uint16, uint32, uint64, float32, float64:
	case time.Time:
		return timeNodes, true
	case string:
		length = len(v)
	case []byte:
		length = len(v)
	default:
		return 0, false
	}
	if length > rlGoBindText {
		return rlGoEffectNodes, true
	}
	return wrappers + length/rlGoBytesPerNode, true
}

// An rlBindCheck goes through a statement's bind values to find out what its payload needs.
type rlBindCheck struct {
	count, nodes int
	// derived says that some value is not plain.
	derived bool
}

// add counts one bind value and its nodes, and notes whether it is plain.
func (c *rlBindCheck) add(value any) {
	nodes, plain := rlPlainValueNodes(value)
	c.count, c.nodes, c.derived = c.count+1, c.nodes+nodes, c.derived || !plain
}

// isCut reports whether the shown values may lack something, even if all are plain.
func (c *rlBindCheck) isCut() bool { return c.count > rlGoEffectItems || c.nodes > rlSafeNodes }

// rlSendBinds sends all the values of one execution, by their positions.
func rlSendBinds(span unsafe.Pointer, values []any) {
	part := rlPart{span: span, part: rlPartArguments}
	for _, value := range values {
		part.bind("", value)
	}
	part.end(true)
}

// bind sends one bind value as a piece of the payload. A type that is no time, and not made of one plain value, ends the part as
// unreadable.
func (p *rlPart) bind(name string, value any) {
	v, kind, text := reflect.ValueOf(value), rlKindNumber, ""
	switch moment, isTime := value.(time.Time); {
	case value == nil, v.Kind() == reflect.Slice && v.IsNil():
		kind, text = rlKindNull, "NULL"
	case isTime:
		kind, text = rlKindTime, moment.Format(time.RFC3339Nano)
	case v.Kind() == reflect.Bool:
		kind, text = rlKindBool, strconv.FormatBool(v.Bool())
	case v.CanInt():
		text = strconv.FormatInt(v.Int(), 10)
	case v.CanUint():
		text = strconv.FormatUint(v.Uint(), 10)
	case v.CanFloat():
		text = strconv.FormatFloat(v.Float(), 'f', -1, v.Type().Bits())
	case v.Kind() == reflect.String:
		kind, text = rlKindString, v.String()
	case v.Kind() == reflect.Slice && v.Type().Elem().Kind() == reflect.Uint8:
		kind, text = rlKindBytes, rlText(v.Bytes())
	default:
		p.end(false)
	}
	p.send(rlPieceEndsValue, kind, name, text)
}
