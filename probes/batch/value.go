package batch

import (
	"encoding/binary"
	"iter"
	"math"
	"math/big"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/rootline/rootline/trace"
)

const (
	// maxNesting keeps a value within the depth that a recording allows.
	maxNesting = 24
	// maxRules bounds the rules that one value goes through.
	maxRules = 8
	// maxZeros is how many zeros a number is padded with before it gets an exponent.
	maxZeros = 64
	// maxDigits bounds the digits of a number, whose conversion takes time in the square of their count.
	maxDigits = 4096
	// maxMade bounds the text that is made for one value from its parts. Each level of quoting can double that.
	maxMade = 1 << 20
)

// Thrown is an error with its stack.
type Thrown struct {
	trace.Error
	// Functions has the number of each frame's function, or zero for one that is not recorded.
	Functions []int
	// Details holds the values other than texts that its message, and those of its causes, were made of.
	Details []trace.Field
}

// Rules decode values. The function finishes a value that the probe has sent as plain fields, given the name of a rule and perhaps a
// type. With nil Rules, such a value stays plain.
type Rules func(rule, label string, plain trace.Value) trace.Value

// IsThrown tells the bytes of an error with its stack from those of any other value.
func IsThrown(data []byte) bool { return len(data) > 0 && tag(data[0]) == tagThrown }

// ParseValue decodes the bytes of a [Value] record.
func (rules Rules) ParseValue(data []byte) trace.Value {
	r := Reader{data: data, rules: rules}
	if len(data) > 0 && tag(data[0]) != tagInteger {
		r.text = string(data)
	}
	v := r.value(tag(r.Byte()), 0)
	if r.failed {
		return trace.Value{Kind: trace.Unreadable, Text: ErrMalformed.Error()}
	}
	return v
}

// ParseThrown decodes the bytes of an error. It calls frame to complete each level of a stack, whose name and file are empty if it has a
// function's number.
func (rules Rules) ParseThrown(data []byte, frame func(function int, known trace.Frame) trace.Frame) *Thrown {
	r := Reader{data: data, rules: rules}
	if tag(r.Byte()) == tagThrown {
		if thrown := r.thrown(frame, 0); !r.failed {
			return thrown
		}
	}
	return &Thrown{Error: trace.Error{Type: "unreadable", Message: ErrMalformed.Error()}}
}

// value decodes one value whose tag has been read. depth counts the values that it is nested in.
func (r *Reader) value(t tag, depth int) trace.Value {
	if depth > maxNesting {
		t = tagClose
	}
	switch t {
	case tagText:
		v := trace.Value{Kind: r.kind(), Text: r.Text(), More: int(r.Int())}
		if v.Kind == trace.Opaque {
			v.Type, v.Text = v.Text, ""
		}
		return v
	case tagInteger:
		return trace.Int(r.Int())
	case tagFloat:
		return trace.Value{Kind: trace.Number, Text: floatText(math.Float64frombits(r.Uint()))}
	case tagDigits:
		return trace.Value{Kind: trace.Number, Text: r.digits()}
	case tagOpen:
		v := trace.Value{Kind: r.kind(), Type: r.Text()}
		v.Items, v.More = r.items(depth)
		return v
	case tagJoin:
		pieces, _ := r.items(depth)
		return trace.Text(r.countBuiltText(Message(pieces...)))
	case tagShown:
		return r.shown(depth, maxRules)
	case tagThrown:
		thrown := r.thrown(nil, depth)
		return trace.Value{Kind: trace.ErrorValue, Type: thrown.Type, Text: thrown.Message}
	}
	r.Fail()
	return trace.Value{}
}

// kind reads a value's kind, and fails on an unknown kind. In a recording, a high number would refer to another value.
func (r *Reader) kind() trace.ValueKind {
	kind := trace.ValueKind(r.Byte())
	if kind > trace.Elided {
		r.Fail()
	}
	return kind
}

// countBuiltText counts a text that was built from parts against [maxMade], and returns the text.
func (r *Reader) countBuiltText(text string) string {
	if r.madeBytes += len(text); r.madeBytes > maxMade {
		r.Fail()
		return ""
	}
	return text
}

// shown decodes a value that is sent as a rule's name, a label and plain fields, and applies the rule. most bounds the nested rules.
func (r *Reader) shown(depth, most int) (v trace.Value) {
	rule, label := r.Text(), r.Text()
	switch t := tag(r.Byte()); {
	case t != tagShown:
		v = r.value(t, depth)
	case most > 1:
		v = r.shown(depth, most-1)
	default:
		r.Fail()
	}
	if r.rules == nil || r.failed {
		return v
	}
	v = r.rules(rule, label, v)
	v.Text = r.countBuiltText(v.Text)
	return v
}

// stacks hold items until their count is known.
var stacks = sync.Pool{New: func() any { return new([]trace.Field) }}

// items decodes a container's items up to its closing tag. more is the count of items that the probe left out.
func (r *Reader) items(depth int) (items []trace.Field, more int) {
	if r.stack == nil {
		r.stack = stacks.Get().(*[]trace.Field)
		defer func() { stacks.Put(r.stack); r.stack = nil }()
	}
	start := len(*r.stack)
	for t := tag(r.Byte()); t != tagClose; t = tag(r.Byte()) {
		var name string
		switch t {
		case tagName:
			name, t = r.Text(), tag(r.Byte())
		case tagKey:
			name, t = r.countBuiltText(keyText(r.value(tag(r.Byte()), depth+1))), tag(r.Byte())
		}
		item := trace.Field{Name: name, Value: r.value(t, depth+1)}
		*r.stack = append(*r.stack, item)
	}
	items = append(items, (*r.stack)[start:]...)
	*r.stack = (*r.stack)[:start]
	return items, int(r.Int())
}

// keyText renders a key. Most are words, which need no escapes.
func keyText(key trace.Value) string {
	if key.Kind == trace.String && key.More == 0 && !strings.ContainsFunc(key.Text, func(r rune) bool {
		return r < ' ' || r > '~' || r == '"' || r == '\\'
	}) {
		return `"` + key.Text + `"`
	}
	return key.String()
}

// thrown decodes an error with its stack and its causes, after its tag. complete fills in each frame; if it is nil, a frame is
// malformed.
func (r *Reader) thrown(complete func(int, trace.Frame) trace.Frame, depth int) *Thrown {
	thrown := &Thrown{Error: trace.Error{Type: r.Text()}}
	detail := trace.Field{Value: r.value(tag(r.Byte()), depth+1)}
	// The message of an error that has no arguments is its own fields, which need not repeat its type.
	if detail.Value.Type == thrown.Type {
		detail.Value.Type = ""
	}
	if thrown.Message = r.countBuiltText(Message(detail)); detail.Value.Items != nil {
		thrown.Details = []trace.Field{detail}
	}
	for t := tag(r.Byte()); t != tagClose; t = tag(r.Byte()) {
		switch {
		case t == tagFrame && complete != nil:
			function := int(r.Uint())
			frame := trace.Frame{Function: r.Text(), Location: trace.Location{File: r.Text(), Line: int(r.Int())}}
			thrown.Stack, thrown.Functions = append(thrown.Stack, complete(function, frame)), append(thrown.Functions, function)
		case t == tagThrown && depth < maxNesting:
			cause := r.thrown(complete, depth+1)
			thrown.Cause, thrown.Details = &cause.Error, append(thrown.Details, cause.Details...)
		default:
			r.Fail()
		}
	}
	r.Int()
	return thrown
}

// Message joins values as a program would print them: texts and errors bare, and the rest rendered.
func Message(pieces ...trace.Field) string {
	var text strings.Builder
	for _, piece := range pieces {
		switch v := piece.Value; {
		case v.Kind != trace.String && v.Kind != trace.ErrorValue:
			text.WriteString(v.String())
		case v.More != 0:
			text.WriteString(v.Text + trace.Ellipsis)
		default:
			text.WriteString(v.Text)
		}
	}
	return text.String()
}

// floatText formats a float. A whole number keeps its ".0", which is all that tells it from an integer.
func floatText(f float64) string {
	format := byte('f')
	if size := math.Abs(f); size != 0 && (size < 1e-6 || size >= 1e21) {
		format = 'g'
	}
	text := strconv.FormatFloat(f, format, -1, 64)
	if !strings.ContainsAny(text, ".eN") && !math.IsInf(f, 0) {
		text += ".0"
	}
	return text
}

// digits reads a number of any size: a sign, a power of ten, a base, and its digits from the lowest.
func (r *Reader) digits() string {
	sign, exponent := strings.Repeat("-", int(r.Byte()&1)), r.Int()
	base := new(big.Int).SetUint64(r.Uint())
	digits := make([]uint64, r.Count())
	if len(digits) > maxDigits {
		r.Fail()
		return ""
	}
	for i := range digits {
		digits[i] = r.Uint()
	}
	var n big.Int
	for _, digit := range slices.Backward(digits) {
		n.Add(n.Mul(&n, base), new(big.Int).SetUint64(digit))
	}
	text := n.String()
	switch {
	case exponent > maxZeros || exponent < -maxZeros-int64(len(text)):
		return sign + text + "e" + strconv.FormatInt(exponent, 10)
	case exponent >= 0:
		return sign + text + strings.Repeat("0", int(exponent)*n.Sign())
	}
	text = strings.Repeat("0", max(1-int(exponent)-len(text), 0)) + text
	point := len(text) + int(exponent)
	return sign + text[:point] + "." + text[point:]
}

// AppendList appends the bytes of a list with a type's name, whose items are the bytes of other values. More counts those left out.
func AppendList(to []byte, typeName string, items iter.Seq[[]byte], more int) []byte {
	to = append(binary.AppendUvarint(append(to, byte(tagOpen), byte(trace.List)), uint64(len(typeName))), typeName...)
	for item := range items {
		to = append(to, item...)
	}
	return binary.AppendVarint(append(to, byte(tagClose)), int64(more))
}
