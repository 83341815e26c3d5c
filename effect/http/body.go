package http

import (
	"io"
	"mime"
	"strings"
	"unicode/utf8"

	"github.com/klauspost/compress/gzip"
	"github.com/tidwall/gjson"
	"golang.org/x/text/encoding/ianaindex"

	"github.com/rootline/rootline/trace"
)

// maxBodyNesting keeps a body within the depth that the format allows.
const maxBodyNesting = 16

// A gzipped body is read to mostInflation times its size, and to no more than mostInflated bytes.
const (
	mostInflation = 32
	mostInflated  = 1 << 21
)

// BodyFormat is what the headers of a request or of a response say of its body.
type BodyFormat struct {
	charset string
	gzipped bool
}

// NoteHeader takes the charset or the compression from a header that declares one.
func (f *BodyFormat) NoteHeader(name, value string) {
	switch {
	case strings.EqualFold(name, "Content-Type"):
		// A type that is malformed declares no charset.
		_, parameters, _ := mime.ParseMediaType(value)
		f.charset = parameters["charset"]
	case strings.EqualFold(name, "Content-Encoding"):
		f.gzipped = strings.EqualFold(value, "gzip")
	}
}

// Decode turns the bytes of a body into what they say, so that they can be read and masked.
func (f *BodyFormat) Decode(body trace.Value) trace.Value {
	if f.gzipped {
		body = inflate(body)
	}
	return decodeCharset(body, f.charset)
}

// inflate unpacks a gzipped body up to a limit, and marks it as cut if it could not read it all. It leaves a body alone that the client
// has inflated already.
func inflate(body trace.Value) trace.Value {
	reader, err := gzip.NewReader(strings.NewReader(body.Text))
	if err != nil {
		return body
	}
	limit := min(mostInflation*len(body.Text), mostInflated)
	text, err := io.ReadAll(io.LimitReader(reader, int64(limit)))
	if body.Text = string(text); err != nil || len(text) == limit {
		body.More = trace.Unknown
	}
	return body
}

// decodeCharset gives a body in UTF-8. One in a charset that is not known is left out, since its secrets could not be found.
func decodeCharset(body trace.Value, charset string) trace.Value {
	// A probe that has only the characters sends them in UTF-8, whatever is declared.
	isDecoded := body.Kind == trace.String && utf8.ValidString(body.Text) && !strings.Contains(body.Text, "\x00")
	if isDecoded || charset == "" || strings.EqualFold(charset, "utf-8") {
		return body
	}
	encoding, err := ianaindex.MIME.Encoding(charset)
	if err != nil || encoding == nil {
		if utf8.ValidString(body.Text) && !strings.Contains(body.Text, "\x00") {
			return body
		}
		return trace.Value{Kind: trace.Unreadable, Text: "in the unknown charset " + charset}
	}
	// A decoder replaces what it cannot read.
	body.Text, _ = encoding.NewDecoder().String(body.Text)
	body.Text = strings.TrimPrefix(body.Text, "\ufeff")
	return body
}

// ParseBody turns a whole JSON object or array into a tree, so that its fields are masked by
// name and its values can be followed. Any other body stays text.
func ParseBody(body trace.Value) trace.Value {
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
