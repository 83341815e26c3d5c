package sentences

import (
	"fmt"
	"slices"
	"strings"

	"github.com/rootline/rootline/effect/kinds"
	"github.com/rootline/rootline/trace"
)

// This file has the true ways to show a span.

// shown matches a span's name, with or without its values and its outcome.
func (c *Checker) shown(n trace.Node) pattern {
	if n.Kind() != trace.Call {
		return sequence(effectLabel(n), outcome(n))
	}
	under := optional(words(n.Attribute(trace.Under).Text), literal(" "))
	return sequence(under, words(shortName(c.recording.Function(n.Function()))), optional(c.callValues(n)))
}

// callValues matches a call's arguments in parentheses, and its outcome.
func (c *Checker) callValues(n trace.Node) pattern {
	args := fields(n.Args())
	if c.recording.Function(n.Function()).Blind != "" {
		args = literal("?")
	}
	late := optional(literal("; "), words(n.Attribute(trace.Arguments).Text))
	return sequence(literal("("), args, late, literal(")"), outcome(n))
}

// effectLabel matches an effect's name and arguments.
func effectLabel(n trace.Node) pattern {
	kind := kinds.Of(n)
	if kind.HasStatus {
		return sequence(literal(kind.Display.Prefix), words(n.Name()),
			optional(literal("?"), words(n.Arg(trace.Query).Text)), optional(literal(" "), value(n.Arg(trace.Body))))
	}
	binds := trace.Value{Kind: trace.List, Items: n.Args()}
	for i, bind := range binds.Items {
		if strings.Trim(bind.Name, "0123456789") == "" {
			binds.Items[i].Name = ""
		}
	}
	d, operands := kinds.Describe(n), kinds.Operands(n)
	return anyOf(
		sequence(words(n.Name()), optional(literal(" "), value(binds))),
		sequence(words(strings.ToUpper(d.Operation)), literal(" "), words(d.Target),
			optional(literal(" ("), fields(operands.Values), literal(")")), optional(literal(" where "), fields(operands.Conditions))),
		sequence(words(fmt.Sprint(n.Kind(), " ", n.Attribute(trace.Level))), literal(": "), words(n.Name()),
			optional(literal(" "), fields(slices.Concat(n.Attributes(), n.Args())))),
	)
}

var unusualEndings = map[trace.Ending]string{
	trace.Running: " (did not end)", trace.Abandoned: " (cut short)", trace.Unseen: " (end not seen)",
}

// outcome matches how a span ended, what it changed and what it caught. A span that threw or did not end must be shown so.
func outcome(n trace.Node) pattern {
	err := n.Error()
	var ending pattern
	switch {
	case unusualEndings[n.Ending()] != "":
		ending = literal(unusualEndings[n.Ending()])
	case n.Ending() == trace.Threw && err != nil:
		ending = sequence(literal(" raised "), words(err.String()))
		if childWithSameError(n).Valid() {
			ending = anyOf(ending, literal(" raised (below)"))
		}
	case n.Kind() != trace.Call && err != nil:
		ending = sequence(literal(" -> "), optional(value(n.Result()), literal(" for ")), words(err.String()))
	default:
		ending = optional(literal(" -> "), result(n))
	}
	var caught []pattern
	for _, one := range n.Caught() {
		caught = append(caught, words(one.String()))
	}
	return sequence(ending,
		optional(literal(" (sets "), fields(n.Changed()), literal(")")), optional(literal(" (caught "), anyOf(caught...), literal(")")))
}

// childWithSameError returns the first child, other than a log line, that ended with the same error as a span, or the zero Node.
func childWithSameError(n trace.Node) trace.Node {
	return trace.Find(n.Children(), func(child trace.Node) bool {
		return child.HasError() && !kinds.IsLog(child) && child.Error().String() == n.Error().String()
	})
}

// result matches what a span returned.
func result(n trace.Node) pattern {
	v, hasRows := n.Result(), kinds.Of(n).HasRows
	switch {
	case hasRows && v.Kind == trace.Number:
		return literal(counted(int(v.Int()), "row") + " changed")
	case hasRows && v.Kind == trace.List && length(v) == 0:
		return anyOf(literal("no rows"), literal("0 rows"))
	case hasRows && v.Kind == trace.List:
		return sequence(literal(counted(length(v), "row")), optional(literal(" "), value(v)))
	case v.Kind == trace.Tuple:
		// The later results may be cut off.
		rest := literal("")
		for i, item := range slices.Backward(v.Items) {
			rest = sequence(value(item.Value), optional(rest))
			if i > 0 {
				rest = anyOf(sequence(literal(", "), rest), literal(","+trace.Ellipsis), literal(trace.Ellipsis))
			}
		}
		return sequence(literal("("), rest, literal(")"))
	}
	return sequence(anyOf(value(v), someFields(v)), optional(literal(" "), value(n.Attribute(trace.ResponseBody))))
}
