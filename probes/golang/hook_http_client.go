package golang

import (
	"cmp"
	"net/http"
	"slices"
	"strings"

	"github.com/rootline/rootline/bpf"
	"github.com/rootline/rootline/probes/event"
	"github.com/rootline/rootline/symbolize/gotype"
	"github.com/rootline/rootline/trace"
)

var clientHooks = []hook{
	{
		symbols: []string{"net/http.(*Transport).roundTrip", "net/http.(*ClientConn).RoundTrip"}, text: bpf.MaxBlock,
		args: []hookValue{fieldsOf("request", 1, "net/http.Request", "Method", "URL", "Host", "Header", "Body")},
		results: []hookValue{
			fieldsOf("response", 0, "net/http.Response", "StatusCode", "Header", "&Body", "ContentLength"), value("err", 1, gotype.Error),
		},
		entryFlags: bpf.SiteBacktrace, awaits: true, enter: requestSent,
	},
	connectionHook("net/http", "persistConn", "conn"),
	connectionHook("net/http", "http2ClientConn", "tconn"),
	connectionHook("net/http/internal/http2", "ClientConn", "tconn"),
}

// connectionHook returns a hook that records the socket's addresses when an outgoing request is handed to a connection. The connection's
// type has its socket in the named field.
func connectionHook(pkg, name, field string) hook {
	receiver := pkg + ".(*" + name + ")"
	return hook{
		symbols: []string{receiver + ".roundTrip", receiver + ".RoundTrip"},
		args:    []hookValue{fieldsOf("conn", 0, pkg+"."+name, field)},
		enter: func(h *hit, args trace.Value) {
			if local, remote := socketEnds(args); h.g.request != nil {
				h.g.request.Connect(event.Socket{Client: local, Server: remote})
			}
		},
	}
}

// requestSent begins the span of an outgoing HTTP request, and ends it with the status or the error when the round trip returns.
func requestSent(h *hit, args trace.Value) {
	request := args.At("request")
	effect, _ := describeRequest(request, trace.HTTPOut, h.begin())
	if host := request.At("Host"); host.Text != "" && !strings.Contains(effect.Name, "//"+host.Text) {
		effect.Args = append(effect.Args, trace.Field{Name: "host", Value: host})
	}
	span := h.beginRequest(effect, request)
	sendRequestBody(span, request.At("Body"))
	g, w, outer := h.g, &h.process.httpState, h.g.request
	g.request = span
	h.await(span, func(results trace.Value, end event.End) {
		g.request = outer
		end.Error = cmp.Or(end.Error, errorOf(results.At("err")))
		if answer := results.At("response"); answer.Kind == trace.Record {
			end.Results = singleResult(answer.At("StatusCode"))
			w.recordResponse(span, answer)
		}
		span.End(end)
	})
}

// heldBodies are the readers whose unread content is what the decoder shows.
var heldBodies = []string{"*bytes.Buffer", "*bytes.Reader", "*strings.Reader"}

// sendRequestBody records the body of an outgoing request if it is held in memory, and otherwise marks the body as unreadable.
func sendRequestBody(span event.Span, content trace.Value) {
	switch {
	case content.Kind == trace.Null, content.Type == "http.noBody":
	case slices.Contains(heldBodies, content.Type) && (content.Kind == trace.String || content.Kind == trace.Bytes):
		sendBody(span, trace.RequestBodyPart, content)
	default:
		sendUnreadable(span, trace.RequestBodyPart)
	}
}

// recordResponse records a response's headers, and watches its body.
func (w *httpState) recordResponse(span event.Span, answer trace.Value) {
	sendHeaders(span, trace.ResponseHeadersPart, answer.At("Header"))
	if answer.At("StatusCode").Int() == http.StatusSwitchingProtocols {
		sendUnreadable(span, trace.ResponseBodyPart)
	} else if length := answer.At("ContentLength").Int(); length != 0 {
		w.watch(address(answer.At("&Body")), &body{span: span, part: trace.ResponseBodyPart, length: length})
	}
}
