// Package store describes commands to a key-value store. A span's name is the command and its key, its arguments are the
// command's other arguments, and its result is the reply.
package store

import (
	"cmp"
	"strings"

	"github.com/rootline/rootline/effect"
	"github.com/rootline/rootline/trace"
)

// Kind is that of a command to a store.
var Kind = &effect.Kind{
	Name:       trace.Store,
	Role:       effect.Command,
	IsDatabase: true,
	Display: effect.Display{
		Badge: "store", Peer: "store", Positional: true, ArgumentPrefix: "argument ", Subject: "key", SubjectFollowsOperation: true,
		Result: "reply",
	},
	Describe: describe,
	Shape:    effect.FirstWord,
	Summary:  func(n trace.Node) string { return "store " + effect.FirstWord(n.Name()) },
	Masking: effect.Masking{
		Start: func(m effect.Masker, name string, args []trace.Field) (string, []trace.Field) {
			newCommand(name, nil).maskArguments(m, args)
			return name, args
		},
		Arguments: func(m effect.Masker, name string, args []trace.Field) { newCommand(name, nil).maskArguments(m, args) },
		Result: func(m effect.Masker, name string, args []string, reply *trace.Value) {
			newCommand(name, args).maskReply(m, reply)
		},
		Withhold: effect.FirstWord,
	},
}

func describe(n trace.Node) effect.Description {
	d := effect.FromAttributes(n)
	// The hooks for Redis name no system.
	d.System = cmp.Or(d.System, "redis")
	d.GeneratesID = strings.HasPrefix(d.Operation, "INCR")
	return d
}
