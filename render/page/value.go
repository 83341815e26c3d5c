package page

import (
	"encoding/binary"
	"encoding/json"

	"github.com/rootline/rootline/trace"
)

// valueRoom bounds the bytes of a page's distinct values.
const valueRoom = 32 << 20

// A value is a [trace.Value] as the script is given it. Its items are indexes into the value table, where each comes before its container.
type value struct {
	Kind string `json:"kind"`
	// Text is all of a scalar as the terminal writes it, or a container's type.
	Text  string  `json:"text,omitempty"`
	Items []field `json:"items,omitempty"`
	More  int     `json:"more,omitempty"`
}

// A field is a name and an index into the value table. It is written as a JSON pair.
type field struct {
	name  string
	value int
}

func (f field) MarshalJSON() ([]byte, error) { return json.Marshal([]any{f.name, f.value}) }

// valueKinds has the script's name for each kind of value. The containers are "list", "record" and "tuple". No origin is traced for
// "unknown".
var valueKinds = map[trace.ValueKind]string{
	trace.Null: "word", trace.Bool: "word", trace.Symbol: "word", trace.Number: "number", trace.Time: "number",
	trace.String: "text", trace.Bytes: "text", trace.ErrorValue: "error", trace.Secret: "secret",
	trace.List: "list", trace.Map: "record", trace.Record: "record", trace.Tuple: "tuple",
}

// The first two places of a table.
const (
	absent = iota
	elided
)

// A valueTable stores each distinct value of a page once, within a budget of bytes. Spans refer to values by index.
type valueTable struct {
	all    []value
	places map[valueKey]int
	room   int
	// full says that some value was refused.
	full bool
}

// A valueKey identifies equal values in a table. For a container, text encodes the names and indexes of the items.
type valueKey struct {
	kind       trace.ValueKind
	name, text string
	more       int
}

func newValueTable() *valueTable {
	all := []value{absent: {Kind: "unknown"}, elided: {Kind: "unknown", Text: trace.Ellipsis}}
	return &valueTable{all: all, places: map[valueKey]int{{}: absent}, room: valueRoom}
}

// fields adds the values of some fields to the table, and returns the fields with indexes for values.
func (t *valueTable) fields(fields []trace.Field) []field {
	placed := make([]field, len(fields))
	for i, f := range fields {
		placed[i] = field{trace.Printable(f.Name), t.add(f.Value)}
	}
	return placed
}

// add returns a value's index, and adds the value and its items if they are new. Once the table is full, a new value gets elided.
func (t *valueTable) add(v trace.Value) int {
	key, items := valueKey{v.Kind, v.Type, v.Text, v.More}, t.fields(v.Items)
	if len(items) > 0 {
		var text []byte
		for _, item := range items {
			text = binary.AppendUvarint(append(append(text, item.name...), 0), uint64(item.value))
		}
		key.text = string(text)
	}
	if place, known := t.places[key]; known {
		return place
	}
	if t.room < 0 {
		t.full = true
		return elided
	}
	placed := value{Kind: valueKinds[v.Kind], Text: trace.Printable(v.Type), Items: items, More: max(v.More, 0)}
	if !placed.isContainer() {
		placed.Text, placed.More = v.String(), 0
	}
	if placed.Kind == "" {
		placed.Kind = "unknown"
	}
	return t.insert(key, placed)
}

// text returns the index of a plain text, such as a statement or a message, and adds the text if it is new. Texts still get room for a
// while after values get none.
func (t *valueTable) text(text string) int {
	key := valueKey{text: text}
	if place, known := t.places[key]; known {
		return place
	}
	if t.room < -valueRoom/2 {
		t.full = true
		return elided
	}
	return t.insert(key, value{Kind: "unknown", Text: text})
}

// insert appends a new value, charges its size to the table's room, and returns its index.
func (t *valueTable) insert(key valueKey, v value) int {
	const overhead, eachItem = 32, 8
	t.room -= overhead + len(key.text) + len(key.name) + len(v.Items)*eachItem
	t.places[key], t.all = len(t.all), append(t.all, v)
	return len(t.all) - 1
}

func (v value) isContainer() bool { return v.Kind == "list" || v.Kind == "record" || v.Kind == "tuple" }
