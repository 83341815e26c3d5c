package rules

import (
	"cmp"

	"github.com/rootline/rootline/trace"
)

// Statement is as much of some SQL as can be told without knowing its dialect.
type Statement struct{ parsed *statement }

// ParseSQL reads a statement. What it cannot make out is left empty.
func ParseSQL(text string) Statement { return Statement{parse(text)} }

// Verb returns the first word in lower case, or "rollback to".
func (s Statement) Verb() string { return s.parsed.verb }

// Writes reports whether the statement is one that changes rows.
func (s Statement) Writes() bool { return s.parsed.writes() }

// Binds returns the arguments of a span that ran the statement, each under its column's name where that is plain.
func (s Statement) Binds(args []trace.Field) []trace.Field {
	if len(args) != len(s.parsed.parameters) {
		return args
	}
	var fields []trace.Field
	for _, b := range s.parsed.appendBinds(nil, args) {
		fields = append(fields, trace.Field{Name: cmp.Or(b.column, b.name), Value: b.value})
	}
	return fields
}
