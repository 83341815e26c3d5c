// Package kinds finds the [effect.Kind] of a span, and answers the questions that are most often asked of one. Only [Describe],
// [Operands], [Status] and [Failed] decode anything, and they decode nothing of a call.
package kinds

import (
	"net/http"
	"slices"

	"github.com/rootline/rootline/effect"
	httpeffect "github.com/rootline/rootline/effect/http"
	"github.com/rootline/rootline/effect/log"
	"github.com/rootline/rootline/effect/sql"
	"github.com/rootline/rootline/effect/store"
	"github.com/rootline/rootline/trace"
)

// all has each kind that has a folder.
var all = []*effect.Kind{sql.Kind, store.Kind, httpeffect.Incoming, httpeffect.Outgoing, log.Kind}

// call stands for the spans that are no effects.
var call = &effect.Kind{
	Name:     trace.Call,
	Display:  effect.Display{Result: "result"},
	Describe: func(trace.Node) effect.Description { return effect.Description{} },
	Shape:    func(name string) string { return name },
	Summary:  trace.Node.Name,
}

// Named returns the kind with a name. That of a call has no role, and one with no folder is [effect.Generic].
func Named(name trace.Kind) *effect.Kind {
	if name == trace.Call {
		return call
	}
	for _, kind := range all {
		if kind.Name == name {
			return kind
		}
	}
	return effect.Generic
}

// Of returns the kind of a span.
func Of(n trace.Node) *effect.Kind { return Named(n.Kind()) }

// Names returns the names of a call and of the kinds that have a folder, with each family's before those of its members.
func Names() []string {
	names := []string{string(trace.Call)}
	for _, kind := range all {
		if kind.Family != "" && !slices.Contains(names, kind.Family) {
			names = append(names, kind.Family)
		}
		names = append(names, string(kind.Name))
	}
	return names
}

// Describe says what an effect did. A call has the zero Description.
func Describe(n trace.Node) effect.Description { return Of(n).Describe(n) }

// Operands returns a command's arguments under the names of their columns or fields.
func Operands(n trace.Node) effect.Operands {
	if operands := Of(n).Operands; operands != nil {
		return operands(n)
	}
	return effect.Operands{Values: n.Args()}
}

// Shape returns a span's name without the values in it.
func Shape(n trace.Node) string { return Of(n).Shape(n.Name()) }

// IsCommand reports whether a span is an [effect.Command]. Like the three functions below, it is false for the zero Node.
func IsCommand(n trace.Node) bool { return hasRole(n, effect.Command) }

// IsOutgoing reports whether a span is a request that the program sent.
func IsOutgoing(n trace.Node) bool { return hasRole(n, effect.Outgoing) }

// IsIncoming reports whether a span is a request that the program served.
func IsIncoming(n trace.Node) bool { return hasRole(n, effect.Incoming) }

// IsLog reports whether a span is a log line.
func IsLog(n trace.Node) bool { return hasRole(n, effect.Log) }

func hasRole(n trace.Node, role effect.Role) bool { return n.Valid() && Of(n).Role == role }

// Status returns the status with which a request was answered, or zero.
func Status(n trace.Node) int64 {
	if !Of(n).HasStatus {
		return 0
	}
	return n.Result().Int()
}

// Failed reports whether a span ended with an error, or with a status that stands for one.
func Failed(n trace.Node) bool {
	return n.HasError() || n.Ending() == trace.Threw || Status(n) >= http.StatusBadRequest
}
