// Package effect describes effects by data, so that rules, comparisons, exports and pages need not know the names of their kinds.
//
// A [Kind] holds what all effects of one kind have in common, and a [Description] what one of them did. Each kind has a folder
// beneath this one, and package kinds lists those folders. A kind with no folder is described by the attributes that its hooks
// send: see [Generic].
//
// A description is derived from the recorded span when it is read. So the collector spends nothing on it, and a recording of any
// age has it.
package effect

import (
	"cmp"
	"strings"

	"github.com/rootline/rootline/trace"
)

// Role says what part an effect plays in a program, and with that its direction.
type Role string

// The roles. A call has none.
const (
	// Command is an outgoing operation on data that is kept outside the process, as in a database, a cache or a queue.
	Command Role = "command"
	// Outgoing is a request that the program sent. If the server was recorded too, its Incoming span is a child of this one.
	Outgoing Role = "outgoing"
	// Incoming is a request that the program served. Outside a test it begins a scenario.
	Incoming Role = "incoming"
	// Log only reports on the program. An error that it carries did not arise in it, and it is not behaviour to be compared.
	Log Role = "log"
)

// Access says whether an effect changes data outside the process.
type Access uint8

// The kinds of access.
const (
	// Reads is an effect that changes no data.
	Reads Access = iota
	// MayWrite is an effect that is not known to be harmless, such as a change to a schema or a call of a stored procedure.
	MayWrite
	// Writes is an effect whose purpose is to change data.
	Writes
)

// Description is what one effect did. A part that the effect lacks is empty.
type Description struct {
	// System is the software or the protocol at the other end, in OpenTelemetry's word for it, such as "redis".
	System string
	// Operation is the verb: "select", "POST" or "HSET".
	Operation string
	// Target is what the operation was applied to: a table, a URL or a queue.
	Target string
	// Key picks one item within the target.
	Key    string
	Access Access
	// Accumulates says that doing the same again adds to the result, so that a retry is not safe.
	Accumulates bool
	// GeneratesID says that the whole result is a newly drawn id, as a counter's next value is.
	GeneratesID bool
}

// Operands are the arguments of a command, each under the name of its column or field where that is known.
type Operands struct {
	// Values are what the command stores or computes with, and Conditions pick the items that it applies to.
	Values, Conditions []trace.Field
	// Names has the name of each argument, or "", by the argument's own name.
	Names map[string]string
	// Assigned has the columns that the command sets in items that exist.
	Assigned []string
}

// Kind holds what all effects of one kind have in common. Reading it decodes and allocates nothing.
type Kind struct {
	// Name is the kind as spans have it, and Family a name that stands for it and for related kinds in a search.
	Name   trace.Kind
	Family string
	Role   Role
	// HasStatus says that the result is a status with HTTP's numbers, and that the arguments are headers, a query and a body.
	HasStatus bool
	// HasRows says that the result is a list of rows, or the number of rows that were changed.
	HasRows bool
	// IsDatabase says that the other end is a database of any sort.
	IsDatabase bool
	Display    Display

	// Describe says what a span of this kind did.
	Describe func(trace.Node) Description
	// Operands names a command's arguments. If it is nil, they are all values, under their own names.
	Operands func(trace.Node) Operands
	// Shape returns a span's name without the values in it, so that the repeats of an effect have one shape.
	Shape func(name string) string
	// Summary returns a name under which a profile adds up a span and those like it.
	Summary func(trace.Node) string

	Masking Masking
}

// Display has the words and the layout with which reports show a kind of effect.
type Display struct {
	// Badge marks the effect on the page. Without it, the kind's name does.
	Badge string
	// Prefix goes before the span's name in a line of text.
	Prefix string
	// Peer is the other end of a command, as a sequence diagram names it. Without it, the system or the kind's name is used.
	Peer string
	// Positional says that the arguments are shown as a list, with no names for those that go by position.
	Positional bool
	// ArgumentsTitle heads the arguments on the page, and ArgumentPrefix goes before each one's name where a value is traced.
	ArgumentsTitle, ArgumentPrefix string
	// Subject is the word for the span's name where a value is traced, and Result the word for its result.
	Subject, Result string
	// SubjectFollowsOperation says that the name's first word is the operation, and so is no part of the subject.
	SubjectFollowsOperation bool
}

// Generic is the Kind of every effect that has no folder. It is a command, which its hooks describe in the attributes
// [trace.System], [trace.Operation], [trace.Target], [trace.Access] and [trace.Key].
var Generic = &Kind{
	Role:     Command,
	Display:  Display{ArgumentPrefix: "argument ", Subject: "name", Result: "reply"},
	Describe: FromAttributes,
	Shape:    FirstWord,
	Summary: func(n trace.Node) string {
		d := FromAttributes(n)
		return Join(cmp.Or(d.System, string(n.Kind())), d.Operation, d.Target)
	},
}

// FromAttributes describes a span by its attributes. If they name no operation, the span's name is read as the operation and then
// the key. An effect that does not say that it only reads is a write.
func FromAttributes(n trace.Node) Description {
	d := Description{
		System: attributeText(n, trace.System), Operation: attributeText(n, trace.Operation), Target: attributeText(n, trace.Target),
		Key: attributeText(n, trace.Key), Access: Writes,
	}
	if d.Operation == "" {
		operation, rest, _ := strings.Cut(n.Name(), " ")
		d.Operation, d.Key = operation, cmp.Or(d.Key, strings.TrimSpace(rest))
	}
	if n.Attribute(trace.Access).Text == "read" {
		d.Access = Reads
	}
	return d
}

// attributeText returns a whole text without quotes, and any other value, such as a masked one, as reports show it.
func attributeText(n trace.Node, name string) string {
	v := n.Attribute(name)
	if v.Kind == trace.Absent || v.Kind == trace.String && v.More == 0 {
		return v.Text
	}
	return v.String()
}

// FirstWord returns a name up to its first space.
func FirstWord(name string) string {
	word, _, _ := strings.Cut(name, " ")
	return word
}

// Join puts a space between the words that are not empty.
func Join(words ...string) (joined string) {
	for _, word := range words {
		if joined != "" && word != "" {
			joined += " "
		}
		joined += word
	}
	return joined
}
