package trace

// Part names one part of an effect's payload.
type Part uint8

// The parts of a payload.
const (
	// StatementPart is the text of a SQL statement.
	StatementPart Part = iota
	// ArgumentsPart holds rows of values: the binds of each execution of a statement, or the arguments of a command to a store.
	ArgumentsPart
	// RequestHeadersPart and ResponseHeadersPart hold one named value for each header line.
	RequestHeadersPart
	RequestBodyPart
	ResponseHeadersPart
	ResponseBodyPart
	// Parts is the number of parts.
	Parts
)

// String returns the name that the part has in [Span.Payload].
func (p Part) String() string {
	return [Parts]string{"statement", "arguments", "request.headers", "request.body", "response.headers", "response.body"}[p]
}

// The fields of a part in [Span.Payload].
const (
	wholeField      = "value"
	digestField     = "digest"
	sizeField       = "size"
	incompleteField = "incomplete"
)

// Content is what a recording has of one part of a payload. The zero Content is a part that the probe did not send.
type Content struct {
	// Value is the whole part, masked, if it was small enough to keep: a text for a statement or a body (or the tree of a JSON
	// body), a record for headers, and a list of records for arguments.
	Value Value
	// Digest and Size, in bytes, stand for a part that was too large to keep.
	Digest Digest
	Size   int
	// Incomplete says that the probe could not send all of the part.
	Incomplete bool
}

// Field returns the content as [Span.Payload] holds it.
func (c Content) Field(part Part) Field {
	var items []Field
	switch {
	case c.Incomplete:
		items = []Field{{incompleteField, Value{Kind: Bool, Text: "true"}}}
	case c.Digest != "":
		items = []Field{{digestField, Value{Kind: Symbol, Text: string(c.Digest)}}, {sizeField, Int(int64(c.Size))}}
	default:
		items = []Field{{wholeField, c.Value}}
	}
	return Field{part.String(), Value{Kind: Record, Items: items}}
}

// Content returns what the span has of one part of its payload.
func (s *Span) Content(part Part) Content { return contentOf(Lookup(s.Payload, part.String())) }

// Content returns what the span has of one part of its payload, and decodes no other part.
func (n Node) Content(part Part) Content { return contentOf(n.lookup(payloadPart, part.String())) }

// contentOf is the inverse of [Content.Field]: it reads a part's content from the field's value.
func contentOf(v Value) Content {
	return Content{
		Value: v.At(wholeField), Digest: Digest(v.At(digestField).Text), Size: int(v.At(sizeField).Int()),
		Incomplete: v.At(incompleteField).Kind != Absent,
	}
}

// CookieFlags names the field that follows each Set-Cookie among a payload's headers, and holds what came after its first semicolon.
// No header can have this name.
const CookieFlags = "(flags)"
