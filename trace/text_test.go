package trace

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestValuesAsText(t *testing.T) {
	lines := Value{Kind: List, Items: []Field{{Value: Int(1)}, {Value: Text("two")}}, More: 3}
	order := Value{Kind: Record, Items: []Field{{"ID", Int(42)}, {"Lines", lines}, {"Next", Value{Kind: Elided}}}}
	assert.Equal(t, `{ID: 42, Lines: [1, "two", …+3], Next: …}`, order.String())
	assert.Equal(t, `{ID: 42, Lines: […], Next: …}`, order.Brief(1))
	assert.Equal(t, `([…], 1)`, Value{Kind: Tuple, Items: []Field{{Value: lines}, {Value: Int(1)}}}.Brief(0))
	assert.EqualValues(t, 42, order.At("ID").Int())
	assert.Zero(t, order.At("Lines", "nothing", "there"))
}

func TestRecordedTextStaysText(t *testing.T) {
	const hostile = "a\x1b[2J\n\u202e\xff\u009b\"é\\"
	assert.Equal(t, `a\x1b[2J\n\u202e\xff\u009b"é\`, Printable(hostile))
	for kind := Null; kind <= Elided+1; kind++ {
		text := Value{Kind: kind, Type: hostile, Text: hostile, Items: []Field{{hostile, Text(hostile)}}}.String()
		assert.Equal(t, Printable(text), text, "kind %d", kind)
	}
}

func TestBytesWithAByteOrderMarkAreShownAsText(t *testing.T) {
	assert.Equal(t, `"\ufeffid,Summary"`, Value{Kind: Bytes, Text: "\ufeffid,Summary"}.String())
}
