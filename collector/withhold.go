package collector

import (
	"regexp"
	"slices"

	"github.com/rootline/rootline/trace"
)

// In a run with no values, each span is masked as in any other, so that the secrets in names and source are known. Then
// these functions take out all that the program computed.

// ownAttributes are those that a probe or the collector makes up.
var ownAttributes = []string{
	trace.ClientAddress, trace.ServerAddress, trace.ConnectionSequence, trace.Transaction, trace.Level, trace.Under, trace.Arguments,
	trace.Access, trace.System, trace.Operation,
}

var withheld = trace.Value{Kind: trace.Elided}

// withhold takes the values and messages out of a span in place, for a run with no values. The names of fields, a status, Rootline's own
// attributes and what the effect's kind allows of its name stay.
func (s *span) withhold(masked *trace.Span) {
	switch {
	case masked.Name == "":
	case s.effect != nil && s.effect.kind.Masking.Withhold != nil:
		masked.Name = s.effect.kind.Masking.Withhold(masked.Name)
	default:
		masked.Name = trace.Ellipsis
	}
	if masked.Result.Kind != trace.Absent && !s.isStatus(masked.Result) {
		masked.Result = withheld
	}
	masked.Args, masked.Changed = withholdFields(masked.Args), withholdFields(masked.Changed)
	for i := range masked.Steps {
		masked.Steps[i].Locals = withholdFields(masked.Steps[i].Locals)
	}
	masked.Attributes = slices.DeleteFunc(slices.Clone(masked.Attributes), func(f trace.Field) bool {
		return !slices.Contains(ownAttributes, f.Name)
	})
	withholdError(masked.Error)
	for i := range masked.Caught {
		withholdError(&masked.Caught[i])
	}
}

// isStatus reports whether a result is the status code of a request.
func (s *span) isStatus(result trace.Value) bool {
	return s.effect != nil && s.effect.kind.HasStatus && result.Kind == trace.Number
}

// withholdEnd takes the values out of a span's end. It leaves the names of the arguments that a call changed, which a reader could not
// work out from withheld values.
func (s *span) withholdEnd(end *decodedEnd) {
	end.Changed, end.after = append(end.Changed, end.after...), nil
	s.withhold(&end.Span)
	if len(end.results) > 0 && !s.isStatus(end.result()) {
		end.results = []trace.Field{{Value: withheld}}
	}
}

// withholdFields returns fields of the same names, with their values elided.
func withholdFields(fields []trace.Field) (names []trace.Field) {
	for _, f := range fields {
		names = append(names, trace.Field{Name: f.Name, Value: withheld})
	}
	return names
}

// withholdError removes the messages of an error and its causes in place, so it must be given the masker's copy.
func withholdError(err *trace.Error) {
	for ; err != nil; err = err.Cause {
		err.Message = trace.Ellipsis
	}
}

var status = regexp.MustCompile(`^(exit )?status \d{1,3}\b`)

// withholdFailure takes the values out of a failure in place. Of its message, only the error's type or a status code stays.
func withholdFailure(f *trace.Failure) {
	withholdError(f.Error)
	if f.Message = status.FindString(f.Message); f.Error != nil {
		f.Message = f.Error.Type
	} else if f.Message == "" {
		f.Message = "its message was not recorded"
	}
	f.Actual, f.Expected = trace.Value{}, trace.Value{}
}
