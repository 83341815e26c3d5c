package http

import (
	"mime"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/tidwall/gjson"
	"golang.org/x/text/encoding/ianaindex"

	"github.com/rootline/rootline/trace"
)

// maxBodyNesting keeps a body within the depth that the format allows.
const maxBodyNesting = 16

// BodyFormat is what the headers of a request or of a response say of its body.
type BodyFormat struct {
	charset string
	// codings are the content codings in lower case, in the order in which they were applied.
	codings []string
	// headersLost says that the body may have a coding which no header has told of.
	headersLost bool
}

// NoteHeader takes the charset or the content codings from a header that declares them. It may be given the same header again.
func (f *BodyFormat) NoteHeader(name, value string) {
	switch {
	case strings.EqualFold(name, "Content-Type"):
		// A type that is malformed declares no charset.
		_, parameters, _ := mime.ParseMediaType(value)
		f.charset = parameters["charset"]
	case strings.EqualFold(name, "Content-Encoding"):
		for coding := range strings.SplitSeq(strings.ToLower(value), ",") {
			coding = strings.TrimPrefix(strings.TrimSpace(coding), "x-")
			if !slices.Contains(noCodings, coding) && !slices.Contains(f.codings, coding) && len(f.codings) <= mostCodings {
				f.codings = append(f.codings, coding)
			}
		}
	}
}

// NoteLostHeaders says that the probe could not read the headers.
func (f *BodyFormat) NoteLostHeaders() { f.headersLost = true }

// Decode turns the bytes of a body into what they say, so that they can be read and masked. If it cannot, it returns an unreadable
// value, since the bytes may hold secrets that masking would not find.
func (f *BodyFormat) Decode(body trace.Value) trace.Value {
	if body = f.decompress(body); body.Kind == trace.Unreadable {
		return body
	}
	if f.charset == "" && hasUTF16Mark(body.Text) {
		return decodeCharset(body, "UTF-16")
	}
	return decodeCharset(body, f.charset)
}

// hasUTF16Mark reports whether a text begins with the byte order mark of UTF-16.
func hasUTF16Mark(text string) bool {
	return strings.HasPrefix(text, "\xff\xfe") || strings.HasPrefix(text, "\xfe\xff")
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
		return unreadable("in the unknown charset " + charset)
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
