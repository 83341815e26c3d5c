package golang

import (
	"cmp"
	"net/http"
	"slices"

	"github.com/rootline/rootline/bpf"
	"github.com/rootline/rootline/probes/event"
	"github.com/rootline/rootline/symbolize/gotype"
	"github.com/rootline/rootline/trace"
)

// maxResponseBody is how much of a response's body is held until its handler returns. A longer one is unreadable.
const maxResponseBody = 1 << 20

// A response is what a handler has answered so far.
type response struct {
	span   event.Span
	status trace.Value
	// body is what has been written, as far as it could be read, and more counts the rest.
	body []byte
	more int
	// seen is false for a writer that has no hooks, and once the handler has taken over the connection.
	seen bool
	// returned says that the handler has returned, and only the headers are still to come.
	returned bool
}

// http2Writers are the types of HTTP/2's response writers. The first word of each points at its state.
var http2Writers = []string{"*http.http2responseWriter", "*http2.responseWriter", "http.http2ResponseWriter"}

// itab reads the start of a method table, which names the type that an interface holds.
var itab = gotype.PointerTo(gotype.StructOf(
	gotype.Field{Name: "interface", Type: gotype.Word}, gotype.Field{Name: "type", Type: gotype.Word},
))

var serverHooks = []hook{
	{
		symbols: []string{"net/http.(*conn).serve"},
		args:    []hookValue{fieldsOf("conn", 0, "net/http.conn", "rwc")},
		enter:   func(h *hit, args trace.Value) { h.g.socket.Server, h.g.socket.Client = socketEnds(args) },
	},
	{
		symbols: []string{"net/http.serverHandler.ServeHTTP"}, text: bpf.MaxBlock,
		args: []hookValue{
			value("itab", 1, itab), value("state", 2, gotype.PointerTo(gotype.Word)),
			fieldsOf("request", 3, "net/http.Request", "Method", "URL", "Header", "&Body", "ContentLength", "RemoteAddr"),
		},
		awaits: true, enter: requestArrived,
	},
	statusHook("net/http", "response", "WriteHeader"),
	statusHook("net/http", "http2responseWriterState", "writeHeader"),
	statusHook("net/http/internal/http2", "responseWriterState", "writeHeader"),
	statusHook("golang.org/x/net/http2", "responseWriterState", "writeHeader"),
	{symbols: []string{"net/http.(*response).Hijack"}, enter: func(h *hit, _ trace.Value) {
		if r := h.response(); r != nil {
			r.markUnreadable()
		}
	}},
	{
		symbols: []string{"net/http.(*response).write", "net/http.(*http2responseWriter).write", "…/http2.(*responseWriter).write"},
		text:    bpf.MaxBlock, args: []hookValue{value("bytes", 2, gotype.String), value("string", 5, gotype.String)},
		enter: func(h *hit, args trace.Value) {
			if r := h.response(); r != nil {
				r.appendBody(args.At("bytes").Text+args.At("string").Text, int(h.Memory.Register(1)))
			}
		},
	},
	{
		symbols: []string{"net/http.(*response).ReadFrom"}, results: []hookValue{value("count", 0, gotype.Int)},
		awaits: true, enter: copyingResponse,
	},
}

// statusHook returns a hook that records a response's status and headers, on the method that sets the status. The server calls that
// method itself once a handler has returned without doing so.
func statusHook(pkg, receiver, method string) hook {
	return hook{
		symbols: []string{pkg + ".(*" + receiver + ")." + method}, text: bpf.MaxBlock,
		args: []hookValue{fieldsOf("writer", 0, pkg+"."+receiver, "handlerHeader")},
		enter: func(h *hit, args trace.Value) {
			r, code := h.response(), int64(h.Memory.Register(1))
			// Interim responses come before the final response.
			if r == nil || !r.seen || r.status.Kind != trace.Absent || code < http.StatusOK && code != http.StatusSwitchingProtocols {
				return
			}
			r.status = trace.Int(code)
			sendHeaders(r.span, trace.ResponseHeadersPart, args.At("writer", "handlerHeader"))
			if r.returned {
				delete(h.process.httpState.responses, h.Memory.Register(0))
			}
		},
	}
}

// response returns the open response of the writer that is the hooked method's receiver, or nil.
func (h *hit) response() *response { return h.process.httpState.responses[h.Memory.Register(0)] }

// requestArrived begins the span of an incoming HTTP request, and watches its body and its response writer. It ends the span with the
// status and the response's body when the handler ends.
func requestArrived(h *hit, args trace.Value) {
	request := args.At("request")
	effect, query := describeRequest(request, trace.HTTPIn, h.begin())
	effect.Name, effect.Socket = effect.Route, h.g.socket
	if query != "" {
		effect.Args = append(effect.Args, trace.Field{Name: trace.Query, Value: trace.Text(query)})
	}
	// A connection that is older than the probes was not seen to begin.
	effect.Socket.Client = cmp.Or(effect.Socket.Client, request.At("RemoteAddr").Text)
	effect.Published = h.process.container.Ports(effect.Socket.Server)
	h.process.probe.progress.Await(h.Time, bpf.Now())

	w, r := &h.process.httpState, &response{span: h.beginRequest(effect, request), seen: true}
	// The hook on writes finds the response by the writer, and the hook on the status by the writer's state.
	writer, state := h.Memory.Register(2), h.Memory.Register(2)
	switch t := h.process.program.types.At(address(args.At("itab", "type")) - h.Bias); {
	case t != nil && slices.Contains(http2Writers, t.Name):
		state = address(args.At("state"))
	case t == nil || t.Name != "*http.response":
		r.markUnreadable()
	}
	w.responses[writer], w.responses[state], w.serves = r, r, true
	content := address(request.At("&Body"))
	if length := request.At("ContentLength").Int(); length != 0 {
		w.watch(content, &body{span: r.span, part: trace.RequestBodyPart, length: length})
	}
	h.await(r.span, func(_ trace.Value, end event.End) {
		delete(w.responses, writer)
		delete(w.responses, state)
		delete(w.bodies, content)
		status := r.status
		if status.Kind == trace.Absent && r.seen && end.Ending == trace.Returned {
			// The server is about to set this status, and the headers are read then.
			status, r.returned, w.responses[state] = trace.Int(http.StatusOK), true, r
		}
		sendBody(r.span, trace.ResponseBodyPart, trace.Value{Text: string(r.body), More: r.more})
		end.Results = singleResult(status)
		r.span.End(end)
	})
}

// markUnreadable marks the response's headers and body as unreadable, since the rest of the response cannot be seen.
func (r *response) markUnreadable() {
	r.seen = false
	sendUnreadable(r.span, trace.ResponseHeadersPart)
	sendUnreadable(r.span, trace.ResponseBodyPart)
}

// appendBody adds a write of size bytes to the response's body. Only start could be read, and the rest is counted.
func (r *response) appendBody(start string, size int) {
	if r.more > 0 {
		start = ""
	}
	start = start[:min(len(start), maxResponseBody-len(r.body))]
	r.body, r.more = append(r.body, start...), r.more+size-len(start)
}

// copyingResponse counts the bytes that ReadFrom sends straight to the socket.
func copyingResponse(h *hit, _ trace.Value) {
	r := h.response()
	if r == nil {
		return
	}
	before := len(r.body) + r.more
	h.await(nil, func(results trace.Value, _ event.End) {
		r.more += max(before+int(results.At("count").Int())-len(r.body)-r.more, 0)
	})
}
