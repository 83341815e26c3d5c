// Package http describes both ends of an HTTP request. A span's name is the method and the path or URL, its arguments are the
// headers, the query and the body, and its result is the status.
package http

import (
	"cmp"
	"net/url"
	"strings"

	"github.com/rootline/rootline/effect"
	"github.com/rootline/rootline/trace"
)

// Incoming is the kind of a request that the program served.
var Incoming = &effect.Kind{
	Name: trace.HTTPIn, Family: "http", Role: effect.Incoming, HasStatus: true, Display: display("serve", "serve "),
	Describe: describe, Shape: shape, Masking: effect.Masking{Withhold: trace.RouteOf},
	Summary: func(n trace.Node) string {
		r := RequestOf(n)
		return "serve " + r.Method + " " + trace.RouteOf(r.Target)
	},
}

// Outgoing is the kind of a request that the program sent.
var Outgoing = &effect.Kind{
	Name: trace.HTTPOut, Family: "http", Role: effect.Outgoing, HasStatus: true, Display: display("send", ""),
	Describe: describe, Shape: shape, Masking: effect.Masking{Start: splitQuery, Withhold: trace.RouteOf},
	Summary: func(n trace.Node) string {
		r := RequestOf(n)
		to := r.URL()
		return r.Method + " " + to.Hostname() + trace.RouteOf(to.Path)
	},
}

// display returns how reports show either end of a request.
func display(badge, prefix string) effect.Display {
	return effect.Display{
		Badge: badge, Prefix: prefix, ArgumentsTitle: "Request", Subject: "URL", SubjectFollowsOperation: true, Result: "status",
	}
}

// describe gives a request's method and target, and tells from the method whether it changes data.
func describe(n trace.Node) effect.Description {
	method, target, _ := splitName(n.Name())
	d := effect.Description{System: "http", Operation: method, Target: target, Access: effect.MayWrite}
	switch method {
	case "GET", "HEAD", "OPTIONS":
		d.Access = effect.Reads
	case "PUT", "DELETE":
		d.Access = effect.Writes
	case "POST", "PATCH":
		d.Access, d.Accumulates = effect.Writes, true
	}
	return d
}

func splitName(name string) (method, target, query string) {
	method, target, _ = strings.Cut(name, " ")
	target, query, _ = strings.Cut(target, "?")
	return method, target, query
}

// shape returns a request's name without its query and without the values in its path.
func shape(name string) string {
	name, _, _ = strings.Cut(name, "?")
	return trace.RouteOf(name)
}

// splitQuery moves the query of a request's URL to its arguments, where a server has it too.
func splitQuery(_ effect.Masker, name string, args []trace.Field) (string, []trace.Field) {
	name, query, _ := strings.Cut(name, "?")
	if query != "" {
		args = append(args, trace.Field{Name: trace.Query, Value: trace.Text(query)})
	}
	return name, args
}

// Is reports whether a span is either end of an HTTP request.
func Is(n trace.Node) bool { return n.Kind() == trace.HTTPIn || n.Kind() == trace.HTTPOut }

// Request is an HTTP span taken apart, for the formats that have fields of their own for HTTP.
type Request struct {
	// Target is a path, or for an outgoing request a URL. It has no query.
	Method, Target, Query string
	// Status is zero if there was no answer.
	Status int64
}

// RequestOf takes an HTTP span apart.
func RequestOf(n trace.Node) Request {
	method, target, query := splitName(n.Name())
	return Request{method, target, cmp.Or(query, n.Arg(trace.Query).Text), n.Result().Int()}
}

// URL parses the target. It returns the zero URL if the target is malformed.
func (r Request) URL() url.URL {
	if parsed, err := url.Parse(r.Target); err == nil {
		return *parsed
	}
	return url.URL{}
}

// IsStandard reports whether the method is one that RFC 9110 or RFC 5789 defines.
func (r Request) IsStandard() bool {
	switch r.Method {
	case "GET", "HEAD", "POST", "PUT", "DELETE", "CONNECT", "OPTIONS", "TRACE", "PATCH":
		return true
	}
	return false
}
