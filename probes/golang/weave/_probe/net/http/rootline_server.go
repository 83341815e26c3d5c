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

// rlServeWriter is for a request of any protocol. One of HTTP/2 has been begun already.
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

// Answer is called as the status is set, which also settles the headers.
func (e *rlExchange) Answer(status int) {
	if e == nil || e.header == nil || e.status != 0 {
		return
	}
	e.status = status
	if !e.skipped {
		e.headers.headers(*e.header)
	}
}

// Wrote takes bytes of the body, which are in one of the two arguments.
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

// Saw takes bytes of the body that go straight to the socket.
func (e *rlExchange) Saw(buffer []byte, n *int, _ *error) { e.Wrote(rlFilled(buffer, *n), "") }

// copying wraps the source of such bytes, which the kernel might otherwise copy unseen.
func (e *rlExchange) copying(source io.Reader) io.Reader {
	if e == nil || e.skipped {
		return source
	}
	return rlTee(source, e)
}

// discarding is called before the server reads what the handler has left of the request's body.
func (e *rlExchange) discarding() {
	if e != nil && e.request != nil {
		if r := e.request.Load(); r != nil && r.size == 0 {
			e.request.Closed()
		}
	}
}

// hijacked is called as the handler takes over the connection. What it writes there is not seen.
func (e *rlExchange) hijacked() {
	if e != nil && e.header != nil {
		e.headers.end(e.status != 0)
		e.loseResponse()
	}
}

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

// Served is called as the handler returns or panics.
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
