package http

import (
	"io"
	"strings"
)

// An rlResponse is what a handler has answered so far.
type rlResponse struct {
	// header is where the handler keeps its headers. It is nil while the response cannot be seen: with a writer that has no hooks,
	// and once the handler has returned or taken over the connection.
	header *Header
	status int
	// start is the part of the body that is shown, and more counts the rest.
	start         []byte
	more          int
	headers, body rlPart
	request       *rlWatchedBody
}

// rlServeWriter begins the span of an incoming request of any protocol, as the server calls its handler. It returns nil for HTTP/2, whose
// own hook has begun the span.
func rlServeWriter(w ResponseWriter, req *Request) *rlExchange {
	if req.isH2Upgrade() {
		// This is the preface of HTTP/2 without TLS. The requests come after it.
		return nil
	}
	if own, _ := w.(*response); own != nil {
		own.rootline = rlServe(req, &own.handlerHeader)
		return own.rootline
	}
	if rlLocal(rlLocalServing) != nil {
		return nil
	}
	return rlServe(req, nil)
}

// rlServe begins the span of an incoming request, watches its body, and makes the span the goroutine's context. header is where the
// handler keeps the response's headers, or nil if the response cannot be seen. It returns nil if effects are not recorded now.
func rlServe(req *Request, header *Header) *rlExchange {
	if !rlWantsEffects() {
		return nil
	}
	_, address, route := rlDescribe(req)
	e := &rlExchange{skipped: rlSkipsRequests(), earlier: rlLocal(rlLocalServing)}
	if e.skipped {
		e.span = rlSend(rlRecordSkip, rlNew, route)
	} else {
		args := rlHeaders(req)
		if address.RawQuery != "" {
			args = append(args, rlNamedValue{"query", address.RawQuery})
		}
		e.span = rlSend(rlRecordServe, rlNew, rlHere, route, args, req.RemoteAddr, rlAddress(req.Context().Value(LocalAddrContextKey)))
		e.sendRequestHeaders(req.Header, "")
		e.request = e.watch(req.Body, rlPartRequestBody, req.ContentLength)
		if e.request == nil && req.Body != nil && req.Body != NoBody && !e.sendHeldBody(req.Body) {
			rlSendUnreadable(e.span, rlPartRequestBody)
		}
	}
	e.header = header
	e.headers = rlPart{span: e.span, part: rlPartResponseHeaders, ended: e.skipped}
	e.body = rlPart{span: e.span, part: rlPartResponseBody, ended: e.skipped}
	if header == nil {
		e.loseResponse()
	}
	e.outer, e.contextDepth = rlPushContext(e.span)
	rlSetLocal(rlLocalServing, e)
	return e
}

// Answer notes the response's status the first time that it is set, and sends the headers, which are settled then.
func (e *rlExchange) Answer(status int) {
	if e == nil || e.header == nil || e.status != 0 {
		return
	}
	e.status = status
	if !e.skipped {
		e.headers.headers(*e.header)
	}
}

// Wrote records bytes of the response's body, which are in one of the two arguments. Once the body is longer than is shown, all of it is
// sent as a payload.
func (e *rlExchange) Wrote(data []byte, text string) {
	if e == nil || e.header == nil || e.skipped {
		return
	}
	if data != nil {
		text = rlText(data)
	}
	shown := min(len(text), rlGoEffectText-len(e.start))
	e.start = append(e.start, text[:shown]...)
	if shown == len(text) {
		return
	}
	if e.more == 0 {
		e.body.send(rlPieceContinues, rlKindBytes, "", rlText(e.start))
	}
	e.more += len(text) - shown
	e.body.send(rlPieceContinues, rlKindBytes, "", text[shown:])
}

// Saw records bytes of the response's body that ReadFrom copies straight to the socket.
func (e *rlExchange) Saw(buffer []byte, n *int, _ *error) { e.Wrote(rlFilled(buffer, *n), "") }

// copying wraps the source of a ReadFrom so that its bytes are recorded. The kernel might otherwise copy them unseen.
func (e *rlExchange) copying(source io.Reader) io.Reader {
	if e == nil || e.skipped {
		return source
	}
	return rlTee(source, e)
}

// discarding stops watching a request's body that the handler has not read at all, before the server reads and discards it.
func (e *rlExchange) discarding() {
	if e != nil && e.request != nil {
		if r := e.request.Load(); r != nil && r.size == 0 {
			e.request.Closed()
		}
	}
}

// hijacked marks the rest of the response as unreadable, as the handler takes over the connection.
func (e *rlExchange) hijacked() {
	if e != nil && e.header != nil {
		e.headers.end(e.status != 0)
		e.loseResponse()
	}
}

// loseResponse stops recording the response, and ends its headers and body as unreadable unless they have ended.
func (e *rlExchange) loseResponse() {
	e.header = nil
	e.headers.end(false)
	e.body.end(false)
}

// rlTrailers returns the headers that are sent after the body.
func rlTrailers(header Header) (trailers Header) {
	declared := strings.Join(header["Trailer"], ",")
	for name := range header {
		if strings.HasPrefix(name, TrailerPrefix) || declared != "" && hasToken(declared, strings.ToLower(name)) {
			if trailers == nil {
				trailers = Header{}
			}
			trailers[name] = header[name]
		}
	}
	return trailers
}

// Served ends the span of an incoming request as its handler returns or panics, with the status, the body and any trailers. It restores
// the goroutine's earlier context.
func (e *rlExchange) Served() {
	if e == nil {
		return
	}
	e.request.Closed()
	rlSetLocal(rlLocalServing, e.earlier)
	rlPopContext(e.outer, e.contextDepth)
	if len(e.start) > 0 {
		rlSend(rlRecordBody, e.span, nil, rlBodyStart{e.start, e.more})
	}
	if !rlFinishUnwound(e.span, e.status) {
		// The server answers 200 for a handler that has set no status, but only a writer with hooks shows that it has not.
		e.Answer(StatusOK)
		var status any
		if e.status != 0 {
			status = e.status
		}
		rlSend(rlRecordFinish, e.span, status, nil, nil)
	}
	if e.header != nil && e.status != 0 && !e.skipped {
		e.headers.headers(rlTrailers(*e.header))
		e.headers.end(true)
	}
	if e.more > 0 {
		e.body.end(true)
	}
	e.header = nil
	rlHold(e.span, false)
}
