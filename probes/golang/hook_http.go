package golang

import (
	"cmp"
	"net/http"
	"net/url"
	"slices"
	"strconv"

	"github.com/rootline/rootline/probes/event"
	"github.com/rootline/rootline/symbolize/govalue"
	"github.com/rootline/rootline/trace"
)

// httpState holds a process's open HTTP exchanges, by the addresses of their response writers and their bodies.
type httpState struct {
	responses map[uint64]*response
	bodies    map[uint64]*body
	// watched counts the bodies that have been added.
	watched int
	// serves says that a request has arrived.
	serves bool
}

func newHTTPState() httpState {
	return httpState{responses: map[uint64]*response{}, bodies: map[uint64]*body{}}
}

// socketEnds finds a connection's addresses, through whatever wraps it.
func socketEnds(conn trace.Value) (local, remote string) {
	for f := range conn.All() {
		if end := f.Value.At("laddr"); end.Kind != trace.Absent {
			return addressText(end), addressText(f.Value.At("raddr"))
		}
	}
	return "", ""
}

// addressText returns the text of a decoded socket address, or "" if the address could not be read.
func addressText(v trace.Value) string {
	if v.Kind != trace.Symbol && v.Kind != trace.String {
		return ""
	}
	return v.Text
}

// describeRequest returns a request's effect, named by its whole URL, and its query.
func describeRequest(request trace.Value, kind trace.Kind, begin event.Begin) (event.Effect, string) {
	method, address := cmp.Or(request.At("Method").Text, http.MethodGet), govalue.Message(request.At("URL"))
	effect := event.Effect{Begin: begin, Kind: kind, Name: method + " " + address}
	parsed, err := url.Parse(address)
	if err != nil {
		parsed = &url.URL{Path: address}
	}
	effect.Route = method + " " + cmp.Or(parsed.EscapedPath(), "/")

	if headers := plainHeaders(request.At("Header")); len(headers.Items) > 0 {
		effect.Args = []trace.Field{{Name: trace.Headers, Value: headers}}
	}
	return effect, parsed.RawQuery
}

// beginRequest begins a request's span, and marks what could not be read of its URL and its headers.
func (h *hit) beginRequest(effect event.Effect, request trace.Value) event.Span {
	// The collector masks the effect's values in place.
	wholeURL, wholeHeaders := isWhole(request.At("URL")), isWhole(request.At("Header"))
	span := h.g.current().Effect(effect)
	if !wholeURL {
		sendUnreadable(span, trace.StatementPart)
	}
	if !wholeHeaders {
		sendUnreadable(span, trace.RequestHeadersPart)
	}
	return span
}

// plainHeaders gives an http.Header its names unquoted, and a header of one line its text in place of a list.
func plainHeaders(headers trace.Value) trace.Value {
	headers.Type, headers.Items = "", slices.Clone(headers.Items)
	for i, header := range headers.Items {
		headers.Items[i].Name = headerName(header)
		if len(header.Value.Items) == 1 && header.Value.More == 0 {
			headers.Items[i].Value = header.Value.Items[0].Value
		}
	}
	return headers
}

// headerName returns the name of a header without the quotes that a decoded map key has.
func headerName(header trace.Field) string {
	if name, err := strconv.Unquote(header.Name); err == nil {
		return name
	}
	return header.Name
}

// sendHeaders sends each line of an http.Header, or says that it was not read whole.
func sendHeaders(span event.Span, part trace.Part, headers trace.Value) {
	if !isWhole(headers) {
		sendUnreadable(span, part)
		return
	}
	var lines []trace.Field
	for _, header := range headers.Items {
		for _, line := range header.Value.Items {
			lines = append(lines, trace.Field{Name: headerName(header), Value: line.Value})
		}
	}
	sendValues(span, part, lines)
}
