package golang

import (
	"path/filepath"
	"strings"

	"github.com/rootline/rootline/probes"
	"github.com/rootline/rootline/probes/inside"
	"github.com/rootline/rootline/symbolize/gobin"
	"github.com/rootline/rootline/symbolize/govalue"
	"github.com/rootline/rootline/trace"
)

// dialect returns the rules by which the events of the woven probe get the same names and values as those of uprobes.
func dialect(session probes.Session) inside.Dialect {
	modules := modulesAround(session.Scope.Folder)
	return inside.Dialect{
		Rules:    finish,
		Note:     finishNote,
		Name:     func(symbol string) string { return gobin.ParseName(symbol).String() },
		Complete: func(f *trace.Function) { describe(f, gobin.ParseName(f.Name)) },
		Stepless: "it ran, but is empty, or was not compiled with its steps in this run",
		Path: func(file string) string {
			// With -trimpath, a file's name begins with its module's.
			for _, m := range modules {
				if rest, within := strings.CutPrefix(file, m.path+"/"); within {
					return filepath.Join(m.folder, rest)
				}
			}
			return file
		},
		Headline: func(cause trace.Error) string {
			switch {
			case cause.Type == "fatal error":
				return cause.String()
			case cause.Type == trace.DataRace && cause.Cause != nil:
				return "data race: " + cause.Message + " after another goroutine's " + cause.Cause.Message
			}
			return "panic: " + cause.Message
		},
	}
}

// describe fills in what follows from a function's name and file.
func describe(f *trace.Function, name gobin.Name) {
	f.Name, f.Short, f.Test = name.String(), name.Short(), isTestFile(f.File)
	if owner, closure := name.Owner(); closure != "" {
		f.Owner = owner.String()
	}
}

// finish makes the final value from what the woven probe sent, by the rule that the probe or a hook in weave/_probe named.
func finish(rule, label string, v trace.Value) trace.Value {
	if statement, found := strings.CutPrefix(rule, "rows changed "); found {
		return rowsChanged(statement, v)
	}
	switch rule {
	case "headers":
		return plainHeaders(v)
	case "pgx binds":
		return trace.Value{Kind: trace.Record, Items: pgxBinds(v)}
	case "pgx tag":
		return pgxCount(v.Text)
	case "pgx row":
		return pgxRow(v.At("fields"), v.At("values"))
	}
	return govalue.Finish(rule, label, v)
}
