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
