package collector

import (
	"encoding/json"
	"strconv"
	"strings"

	"github.com/rootline/rootline/trace"
)

// maxBodyNesting keeps a body within the depth that the format allows.
const maxBodyNesting = 16

// parseBody turns a whole JSON object or array into a tree, so that its fields are masked by
// name and its values can be followed. Any other body stays text.
func parseBody(body trace.Value) trace.Value {
	text := strings.TrimSpace(body.Text)
	if body.More > 0 || !strings.HasPrefix(text, "{") && !strings.HasPrefix(text, "[") || !json.Valid([]byte(text)) {
		return body
	}
	tokens := json.NewDecoder(strings.NewReader(text))
	tokens.UseNumber()
	return parseJSON(tokens, 0)
}

// parseJSON reads the next value of a document that is known to be valid.
func parseJSON(tokens *json.Decoder, depth int) trace.Value {
	if depth > maxBodyNesting {
		_ = tokens.Decode(new(json.RawMessage))
		return trace.Value{Kind: trace.Elided}
	}
	token, _ := tokens.Token()
	switch token := token.(type) {
	case string:
		return trace.Text(token)
	case json.Number:
		return trace.Value{Kind: trace.Number, Text: token.String()}
	case bool:
		return trace.Value{Kind: trace.Bool, Text: strconv.FormatBool(token)}
	case json.Delim:
		v := trace.Value{Kind: trace.List}
		if token == '{' {
			v.Kind = trace.Record
		}
		for tokens.More() {
			var name string
			if v.Kind == trace.Record {
				key, _ := tokens.Token()
				name, _ = key.(string)
			}
			v.Items = append(v.Items, trace.Field{Name: name, Value: parseJSON(tokens, depth+1)})
		}
		_, _ = tokens.Token()
		return v
	}
	return trace.Value{Kind: trace.Null, Text: "null"}
}
