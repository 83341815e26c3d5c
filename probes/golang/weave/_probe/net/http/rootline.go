package http

import (
	"net"
	"net/url"
	"slices"
	"unsafe"
)

// An rlExchange is one request with its response, incoming or outgoing. Its methods do nothing if it is nil.
type rlExchange struct {
	span, outer  unsafe.Pointer
	contextDepth int
	// earlier is the exchange that the goroutine was sending or serving before this exchange.
	earlier any
	// skipped says that only the request's name and status are sent.
	skipped bool
	// streamed says that an outgoing request has a body which can be seen only as it is read.
	streamed bool
	isHead   bool
	rlResponse
}

// The hooks in golang.org/x/net/http2 use the exported names, and the exported methods of these types.
type (
	RootlineExchange    = rlExchange
	RootlineWatchedBody = rlWatchedBody
)

// RootlineServe exports rlServe, which begins the span of an incoming request.
func RootlineServe(req *Request, header *Header) *rlExchange { return rlServe(req, header) }

// RootlineSendOver exports rlSendOver, which records that an outgoing request is handed to a connection.
func RootlineSendOver(conn net.Conn, req *Request) *rlExchange { return rlSendOver(conn, req) }

// rlDescribe returns a request's method, its URL with no user, and its route.
func rlDescribe(req *Request) (method string, plain url.URL, route string) {
	method = req.Method
	if method == "" {
		method = MethodGet
	}
	if u := req.URL; u != nil {
		plain = url.URL{Scheme: u.Scheme, Host: u.Host, Path: u.Path, RawQuery: u.RawQuery}
	}
	route = plain.EscapedPath()
	if route == "" {
		route = "/"
	}
	return method, plain, method + " " + route
}

// rlAddress returns a socket's address as text. It calls only the standard library's own types, never the program's.
func rlAddress(address any) string {
	switch a := address.(type) {
	case *net.TCPAddr:
		return a.String()
	case *net.UnixAddr:
		return a.Name
	}
	return ""
}

// rlHeaders returns a request's headers as the arguments of its effect, or nil if it has none.
func rlHeaders(req *Request) []rlNamedValue {
	if len(req.Header) == 0 {
		return nil
	}
	return []rlNamedValue{{"headers", rlValueWithRule{"headers", req.Header}}}
}

// rlShownWhole reports whether headers are sure to be within the limits of an effect's values.
func rlShownWhole(header Header) bool {
	nodes := 0
	for name, values := range header {
		if len(name) > rlGoEffectText || len(values) > rlGoEffectItems {
			return false
		}
		nodes += 2 + len(name)/rlGoBytesPerNode
		for _, value := range values {
			if len(value) > rlGoEffectText {
				return false
			}
			nodes += 1 + len(value)/rlGoBytesPerNode
		}
	}
	return len(header) <= rlGoEffectItems && nodes <= rlSafeNodes
}

// headers sends each line of some headers as a piece of the part, in the order of the names.
func (p *rlPart) headers(header Header) {
	names := make([]string, 0, 16)
	for name := range header {
		names = append(names, name)
	}
	slices.Sort(names)
	for _, name := range names {
		for _, value := range header[name] {
			p.send(rlPieceEndsValue, rlKindString, name, value)
		}
	}
}

// sendRequestHeaders sends a request's headers as a payload, unless they are shown whole. The host is "" unless the program has set one
// that the URL lacks.
func (e *rlExchange) sendRequestHeaders(header Header, host string) {
	if host == "" && rlShownWhole(header) {
		return
	}
	part := rlPart{span: e.span, part: rlPartRequestHeaders}
	if host != "" {
		part.send(rlPieceEndsValue, rlKindString, "Host", host)
	}
	part.headers(header)
	part.end(true)
}
