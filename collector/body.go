package collector

import (
	"strings"

	"github.com/tidwall/gjson"

	"github.com/rootline/rootline/trace"
)

// maxBodyNesting keeps a body within the depth that the format allows.
const maxBodyNesting = 16

// parseBody turns a whole JSON object or array into a tree, so that its fields are masked by
// name and its values can be followed. Any other body stays text.
func parseBody(body trace.Value) trace.Value {
	text := strings.TrimSpace(body.Text)
	if body.More > 0 || !strings.HasPrefix(text, "{") && !strings.HasPrefix(text, "[") || !gjson.Valid(text) {
		return body
	}
	return parseJSON(gjson.Parse(text), 0)
}

func parseJSON(node gjson.Result, depth int) trace.Value {
	switch {
	case depth > maxBodyNesting:
		return trace.Value{Kind: trace.Elided}
	case node.Type == gjson.String:
		return trace.Text(node.Str)
	case node.Type == gjson.Number:
		return trace.Value{Kind: trace.Number, Text: node.Raw}
	case node.IsBool():
		return trace.Value{Kind: trace.Bool, Text: node.Raw}
	case node.Type == gjson.Null:
		return trace.Value{Kind: trace.Null, Text: "null"}
	}
	v := trace.Value{Kind: trace.List, Items: make([]trace.Field, 0, 4)}
	if node.IsObject() {
		v.Kind = trace.Record
	}
	node.ForEach(func(key, item gjson.Result) bool {
		v.Items = append(v.Items, trace.Field{Name: key.Str, Value: parseJSON(item, depth+1)})
		return true
	})
	return v
}
