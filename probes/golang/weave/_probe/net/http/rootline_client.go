package http

import (
	"bytes"
	"crypto/tls"
	"io"
	"net"
	"strings"
)

// rlSendRequest begins the span of an outgoing request, with its headers and any body that is held in memory, and makes that span the
// goroutine's context. It returns nil if effects are not recorded now.
func rlSendRequest(req *Request) *rlExchange {
	if !rlWantsEffects() {
		return nil
	}
	method, address, route := rlDescribe(req)
	var host string
	if req.URL != nil {
		address.RawPath, address.Opaque = req.URL.RawPath, req.URL.Opaque
		if req.Host != req.URL.Host {
			host = req.Host
		}
	}
	name := method + " " + address.String()
	e := &rlExchange{earlier: rlLocal(rlLocalRequest), isHead: method == MethodHead}
	e.span = rlSend(rlRecordEffect, rlNew, rlHere, rlLine, "http_out", name, route, rlHeaders(req))
	if len(name) > rlLongestText {
		rlSendStatement(e.span, route+"?"+address.RawQuery)
	}
	e.sendRequestHeaders(req.Header, host)
	e.streamed = req.Body != nil && req.Body != NoBody && !e.sendHeldBody(req.Body)
	e.outer, e.contextDepth = rlPushContext(e.span)
	rlSetLocal(rlLocalRequest, e)
	return e
}

// rlSendOver records the addresses of the connection, which may be nil, that a request is handed to. It also begins the request's span,
// except beneath a Transport, which has done so: then it returns nil.
func rlSendOver(conn net.Conn, req *Request) (e *rlExchange) {
	if rlLocal(rlLocalRequest) == nil {
		e = rlSendRequest(req)
	}
	if e != nil && e.streamed {
		rlSendUnreadable(e.span, rlPartRequestBody)
	}
	rlConnected(conn)
	return e
}

// An rlHeldBody is a writer that records what it is given as a request's body. It must get the whole body in one write.
type rlHeldBody struct{ *rlExchange }

func (b rlHeldBody) Write(data []byte) (int, error) {
	shown := min(len(data), rlGoEffectText)
	rlSend(rlRecordBody, b.span, rlBodyStart{data[:shown], len(data) - shown}, nil)
	if shown < len(data) {
		(&rlPart{span: b.span, part: rlPartRequestBody}).send(rlPieceEndsPart, rlKindBytes, "", rlText(data))
	}
	return len(data), nil
}

func (b rlHeldBody) WriteString(text string) (int, error) { return b.Write(rlBytes(text)) }

// sendHeldBody sends a body that is held in memory, and leaves its reader as it is. It returns false for any other body.
func (e *rlExchange) sendHeldBody(body io.Reader) bool {
	if inner, wrapped := unwrapNopCloser(body); wrapped {
		body = inner
	}
	switch held := body.(type) {
	case *bytes.Buffer:
		if held != nil {
			rlHeldBody{e}.Write(held.Bytes())
		}
	case *bytes.Reader:
		if held != nil {
			copied := *held
			copied.WriteTo(rlHeldBody{e})
		}
	case *strings.Reader:
		if held != nil {
			copied := *held
			copied.WriteTo(rlHeldBody{e})
		}
	default:
		return false
	}
	return true
}

// rlWillSend starts recording the reads of a streamed request body, once a Transport has wrapped the body.
func rlWillSend(req *Request) {
	e, _ := rlLocal(rlLocalRequest).(*rlExchange)
	if tracked, _ := req.Body.(*readTrackingBody); tracked != nil && e != nil && e.streamed {
		e.streamed = false
		tracked.rootline.begin(&rlBodyReadState{rlPart: rlPart{span: e.span, part: rlPartRequestBody}, length: req.ContentLength, sending: true})
	}
}

// rlUnwrapped returns the reader that HTTP/1 copies the body from, wrapped so that the bytes are recorded if the body is watched.
func (r *readTrackingBody) rlUnwrapped() io.Reader {
	if r.rootline.Load() == nil {
		return r.ReadCloser
	}
	return rlTee(r.ReadCloser, &r.rootline)
}

// rlConnected sends the local and remote addresses of the connection that the goroutine's outgoing request is handed to.
func rlConnected(conn net.Conn) {
	e, _ := rlLocal(rlLocalRequest).(*rlExchange)
	if secure, _ := conn.(*tls.Conn); secure != nil {
		conn = secure.NetConn()
	}
	switch conn.(type) {
	case *net.TCPConn, *net.UnixConn:
		if e != nil {
			rlSend(rlRecordConnect, e.span, rlAddress(conn.LocalAddr()), rlAddress(conn.RemoteAddr()))
		}
	}
}

// Answered ends the span of an outgoing request with its status or its error. It sends the response's headers, and starts watching its
// body.
func (e *rlExchange) Answered(answer **Response, err *error) {
	if e == nil {
		return
	}
	rlSetLocal(rlLocalRequest, e.earlier)
	rlPopContext(e.outer, e.contextDepth)
	if res := *answer; res != nil {
		headers := rlPart{span: e.span, part: rlPartResponseHeaders}
		headers.headers(res.Header)
		headers.end(true)
		hasBody := res.ContentLength != 0 && res.Body != nil && res.Body != NoBody && !e.isHead || res.StatusCode == StatusSwitchingProtocols
		if hasBody && e.watch(res.Body, rlPartResponseBody, res.ContentLength) == nil {
			rlSendUnreadable(e.span, rlPartResponseBody)
		}
		rlSend(rlRecordFinish, e.span, res.StatusCode, nil, nil)
	} else if *err != nil || !rlFinishUnwound(e.span, 0) {
		rlSend(rlRecordFinish, e.span, nil, rlError(*err), nil)
	}
	rlHold(e.span, false)
}
