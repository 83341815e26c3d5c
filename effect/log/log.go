// Package log describes log lines. A span's name is the message, and its attribute [trace.Level] the severity.
package log

import (
	"github.com/rootline/rootline/effect"
	"github.com/rootline/rootline/trace"
)

// Kind is that of a log line.
var Kind = &effect.Kind{
	Name:    trace.Log,
	Role:    effect.Log,
	Display: effect.Display{Subject: "message", Result: "result"},
	Describe: func(n trace.Node) effect.Description {
		return effect.Description{Operation: n.Attribute(trace.Level).Text}
	},
	Shape:   func(message string) string { return message },
	Summary: func(n trace.Node) string { return "log " + n.Attribute(trace.Level).Text },
}
