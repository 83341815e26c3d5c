package govalue

import (
	"reflect"
	"strconv"
	"strings"
	"syscall"

	"github.com/rootline/rootline/symbolize/gotype"
	"github.com/rootline/rootline/trace"
)

// templates rebuild the messages of the standard library's errors. A name in braces is a
// field's text, and with a quote before it that text is quoted.
var templates = map[string]string{
	"errors.errorString":            "{s}",
	"fmt.wrapError":                 "{msg}",
	"fmt.wrapErrors":                "{msg}",
	"context.deadlineExceededError": "context deadline exceeded",
	"io/fs.PathError":               "{Op} {Path}: {Err}",
	"os.LinkError":                  "{Op} {Old} {New}: {Err}",
	"os.SyscallError":               "{Syscall}: {Err}",
	"os/exec.Error":                 "exec: {'Name}: {Err}",
	"strconv.NumError":              "strconv.{Func}: parsing {'Num}: {Err}",
	"net/url.Error":                 "{Op} {'URL}: {Err}",
	"net.OpError":                   "{Op} {Net} {Addr}: {Err}",
	"net.DNSError":                  "lookup {Name}: {Err}",
	"net/http.timeoutError":         "{err}",
	"encoding/json.SyntaxError":     "{msg}",

	"internal/poll.DeadlineExceededError": "i/o timeout",
	"internal/poll.errNetClosing":         "use of closed network connection",
	"runtime.errorString":                 "runtime error: {}",
	"runtime.errorAddressString":          "runtime error: {msg}",
	"runtime.PanicNilError":               "panic called with nil argument",
	"runtime.TypeAssertionError":          "interface conversion: interface is {concrete}, not {asserted}",
}

// boundsTemplates are indexed by runtime.boundsError's code.
var boundsTemplates = []string{
	"index out of range [{x}] with length {y}",
	"slice bounds out of range [:{x}] with length {y}",
	"slice bounds out of range [:{x}] with capacity {y}",
	"slice bounds out of range [{x}:{y}]",
	"slice bounds out of range [::{x}] with length {y}",
	"slice bounds out of range [::{x}] with capacity {y}",
	"slice bounds out of range [:{x}:{y}]",
	"slice bounds out of range [{x}:{y}:]",
	"cannot convert slice with length {y} to array or pointer to array with length {x}",
}

// asError turns what an interface holds into an error, if it is one. Its type is nil where
// that could not be read.
func asError(static, dynamic *gotype.Type, v trace.Value) trace.Value {
	isError := static.ID() == "error"
	switch {
	case dynamic == nil && isError:
		return trace.Value{Kind: trace.ErrorValue, Type: "error", Text: v.String()}
	case dynamic == nil || !isError && (static.Methods || !dynamic.Error):
		return v
	}
	return AsError(dynamic, v)
}

// AsError returns a value of an error's own type as that error.
func AsError(t *gotype.Type, v trace.Value) trace.Value {
	named := t
	if named.Kind == reflect.Pointer && named.Package == "" {
		named = named.Elem
	}
	return trace.Value{Kind: trace.ErrorValue, Type: t.Name, Text: message(named.ID(), v)}
}

// message rebuilds an error's message from its fields, given the ID of its type. For a type that it does not know, it shows the fields.
func message(id string, v trace.Value) string {
	template, known := templates[id]
	switch code := v.At("code").Int(); {
	case v.Kind == trace.Elided || v.Kind == trace.Unreadable || v.Kind == trace.Null:
		return v.String()
	case known:
		return expandTemplate(template, v)
	case id == "runtime.boundsError" && code >= 0 && code < int64(len(boundsTemplates)):
		template = boundsTemplates[code]
		// The runtime gives no second figure for a negative one.
		if v.At("x").Int() < 0 && v.At("signed").Text == "true" {
			template, _, _ = strings.Cut(strings.Replace(template, ":{y}", ":", 1), " with ")
		}
		return expandTemplate("runtime error: "+template, v)
	case id == "syscall.Errno":
		return syscall.Errno(v.Int()).Error()
	case id == "errors.joinError":
		var lines []string
		for _, item := range v.At("errs").Items {
			lines = append(lines, Message(item.Value))
		}
		return strings.Join(lines, "\n")
	case v.Kind == trace.Record && len(v.Items) == 1 && v.Items[0].Value.Kind != trace.Number:
		return Message(v.Items[0].Value)
	}
	// Only the program's own code could put these fields into words.
	v.Type = ""
	return Message(v)
}

// Message returns a string or an error as its plain text, and any other value as it renders.
func Message(v trace.Value) string {
	switch {
	case v.Kind != trace.String && v.Kind != trace.ErrorValue:
		return v.String()
	case v.More > 0:
		return v.Text + trace.Ellipsis
	}
	return v.Text
}

// expandTemplate expands one of the message templates with the fields of an error.
func expandTemplate(template string, v trace.Value) string {
	var text strings.Builder
	for {
		before, rest, found := strings.Cut(template, "{")
		text.WriteString(before)
		if !found {
			return text.String()
		}
		var name string
		name, template, _ = strings.Cut(rest, "}")
		switch bare, quoted := strings.CutPrefix(name, "'"); {
		case name == "":
			text.WriteString(Message(v))
		case quoted:
			text.WriteString(strconv.Quote(Message(v.At(bare))))
		default:
			text.WriteString(Message(v.At(name)))
		}
	}
}
