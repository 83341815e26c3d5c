package collector

import (
	"regexp"
	"slices"

	"github.com/rootline/rootline/collector/mask"
	"github.com/rootline/rootline/trace"
)

// In a run with no values, each record is masked as in any other, so that the secrets in names and source are known. Then
// these functions take out all that the program computed.

// ownAttributes are those that a probe or the collector makes up.
var ownAttributes = []string{
	trace.ClientAddress, trace.ServerAddress, trace.ConnectionSequence, trace.Transaction, trace.Level, trace.Under, trace.Arguments,
	trace.Access,
}

var withheld = trace.Value{Kind: trace.Elided}

func (s *span) write(record *trace.Span) {
	if s.process.noValues {
		s.withhold(record)
	}
	s.process.writer.Span(record)
}

func (s *span) withhold(record *trace.Span) {
	kind := trace.Call
	if s.effect != nil {
		kind = s.effect.kind
	}
	switch {
	case record.Name == "":
	case kind == trace.SQL:
		record.Name = mask.Skeleton(record.Name)
	case kind == trace.Store:
		record.Name = s.effect.command.verb
	case kind == trace.HTTPIn, kind == trace.HTTPOut:
		record.Name = trace.RouteOf(record.Name)
	default:
		record.Name = trace.Ellipsis
	}
	isStatus := (kind == trace.HTTPIn || kind == trace.HTTPOut) && record.Result.Kind == trace.Number
	if record.Result.Kind != trace.Absent && !isStatus {
		record.Result = withheld
	}
	record.Args, record.Changed = namesOnly(record.Args), namesOnly(record.Changed)
	for i := range record.Steps {
		record.Steps[i].Locals = namesOnly(record.Steps[i].Locals)
	}
	record.Attributes = slices.DeleteFunc(slices.Clone(record.Attributes), func(f trace.Field) bool {
		return !slices.Contains(ownAttributes, f.Name)
	})
	withholdError(record.Error)
	for i := range record.Caught {
		withholdError(&record.Caught[i])
	}
}

func namesOnly(fields []trace.Field) (names []trace.Field) {
	for _, f := range fields {
		names = append(names, trace.Field{Name: f.Name, Value: withheld})
	}
	return names
}

// withholdError takes the masker's copy of one.
func withholdError(err *trace.Error) {
	for ; err != nil; err = err.Cause {
		err.Message = trace.Ellipsis
	}
}

var status = regexp.MustCompile(`^(exit )?status \d{1,3}\b`)

func withholdFailure(f *trace.Failure) {
	withholdError(f.Error)
	if f.Message = status.FindString(f.Message); f.Error != nil {
		f.Message = f.Error.Type
	} else if f.Message == "" {
		f.Message = "its message was not recorded"
	}
	f.Actual, f.Expected = trace.Value{}, trace.Value{}
}
