package effect

import "github.com/rootline/rootline/trace"

// Masker is the part of the collector's masker that a kind of effect can use.
type Masker interface {
	// Value masks a value in place, as one that the program keeps under the given name.
	Value(name string, v *trace.Value)
	// Statement masks the binds that a SQL statement uses for secret columns, and returns it with such literals masked.
	Statement(statement string, binds []trace.Field) string
}

// Masking tells the collector where a kind of effect has secrets that the names of its values do not give away. The collector
// masks by name and by appearance afterwards, so any of these functions may be nil. Each is given the span's name unmasked.
type Masking struct {
	// Start returns the name and the arguments with which a span is recorded. It may change the arguments in place.
	Start func(m Masker, name string, args []trace.Field) (string, []trace.Field)
	// Arguments masks the arguments of one execution in the span's payload.
	Arguments func(m Masker, name string, args []trace.Field)
	// Result masks a span's result. It is given the texts of the arguments as they were before masking.
	Result func(m Masker, name string, args []string, result *trace.Value)
	// NameIsCode says that the name is masked as source code is, and that the statement in the payload is the whole of it.
	NameIsCode bool
	// Withhold returns what a recording without values keeps of a name. If it is nil, nothing is kept.
	Withhold func(name string) string
}
