// Package sql describes SQL statements, in any dialect. A span's name is the statement, its arguments are the bind values, and its
// result is the list of rows that were read or the number that were changed.
//
// The package has the project's only SQL lexer. Masking, the rules and the comparison all read statements through it.
package sql

import (
	"slices"
	"strings"

	"github.com/rootline/rootline/effect"
	"github.com/rootline/rootline/trace"
)

// Kind is that of a SQL statement.
var Kind = &effect.Kind{
	Name:       trace.SQL,
	Role:       effect.Command,
	HasRows:    true,
	IsDatabase: true,
	Display: effect.Display{
		Badge: "SQL", Peer: "database", Positional: true, ArgumentsTitle: "Bind values", ArgumentPrefix: "bind ", Subject: "statement",
		Result: "result",
	},
	Describe: describe,
	Operands: operands,
	Shape:    shape,
	Summary:  trace.Node.Name,
	Masking: effect.Masking{
		Start: func(m effect.Masker, statement string, binds []trace.Field) (string, []trace.Field) {
			return m.Statement(statement, binds), binds
		},
		Arguments:  func(m effect.Masker, statement string, binds []trace.Field) { m.Statement(statement, binds) },
		Result:     maskSetting,
		NameIsCode: true,
		Withhold:   Skeleton,
	},
}

// maskSetting masks what a query such as SELECT value FROM settings WHERE name = 'smtp_password' has read, as a value under that name.
func maskSetting(m effect.Masker, statement string, binds []string, rows *trace.Value) {
	if len(rows.Items) != 1 || len(rows.Items[0].Value.Items) != 1 {
		return
	}
	column := &rows.Items[0].Value.Items[0]
	if !strings.HasSuffix(strings.ToLower(column.Name), "value") {
		return
	}
	names := slices.Clone(binds)
	for token := range Tokens(statement) {
		if token.Kind == Literal {
			names = append(names, strings.Trim(token.Text, "'"))
		}
	}
	for _, name := range names[:min(len(names), mostSettingNames)] {
		if !strings.Contains(name, " ") {
			m.Value(name, &column.Value)
		}
	}
}

// mostSettingNames bounds the texts of one query that are tried as the name of a setting.
const mostSettingNames = 8

// Is reports whether a span ran a SQL statement.
func Is(n trace.Node) bool { return n.Kind() == trace.SQL }

// describe gives a statement's verb and table, and says whether it changes data.
func describe(n trace.Node) effect.Description {
	s := Parse(n.Name())
	// A recording does not say which database it was.
	d := effect.Description{System: "other_sql", Operation: s.Verb, Target: s.Table, Accumulates: s.Accumulates()}
	if s.Writes() {
		d.Access = effect.Writes
	} else if s.MayWrite {
		d.Access = effect.MayWrite
	}
	return d
}

// operands names a statement's bind values by their columns, and sets those of its WHERE clause apart as conditions.
func operands(n trace.Node) effect.Operands {
	s, args := Parse(n.Name()), n.Args()
	o := effect.Operands{Assigned: s.Assigned, Names: map[string]string{}}
	for i, bind := range s.AppendBinds(nil, args) {
		if bind.Value.Kind == trace.Absent {
			continue
		}
		if trace.Lookup(args, bind.Name).Kind == trace.Absent {
			bind.Name = args[i].Name
		}
		o.Names[bind.Name] = bind.Column
		if bind.Condition {
			o.Conditions = append(o.Conditions, trace.Field{Name: bind.Column, Value: bind.Value})
		} else {
			o.Values = append(o.Values, trace.Field{Name: bind.Column, Value: bind.Value})
		}
	}
	return o
}

// shape replaces each literal with a question mark.
func shape(statement string) string {
	var shaped strings.Builder
	done := 0
	for token := range Tokens(statement) {
		if token.Kind == Literal || token.Kind == Number {
			shaped.WriteString(statement[done:token.Start] + "?")
			done = token.End()
		}
	}
	return shaped.String() + statement[done:]
}
