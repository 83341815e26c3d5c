package golang

import (
	"maps"

	"github.com/rootline/rootline/bpf"
	"github.com/rootline/rootline/probes/batch"
	"github.com/rootline/rootline/probes/event"
	"github.com/rootline/rootline/symbolize/gotype"
	"github.com/rootline/rootline/trace"
)

// maxUnreadBodies bounds the responses that are remembered in case the program reads them.
const maxUnreadBodies = 4096

var bodyHooks = []hook{{
	// Each has a receiver of one word, then the buffer. The count comes back in the first register.
	symbols: []string{
		"net/http.(*body).Read", "net/http.(*bodyEOFSignal).Read", "net/http.(*gzipReader).Read",
		"net/http.(*expectContinueReader).Read", "net/http.(*http2requestBody).Read",
		"net/http.http2transportResponseBody.Read", "net/http.(*http2gzipReader).Read",
		"…/http2.(*requestBody).Read", "…/http2.transportResponseBody.Read", "…/http2.(*gzipReader).Read",
	},
	text: bpf.MaxBlock, entryFlags: bpf.SiteRemember, exitFlags: bpf.SiteRecall,
	results: []hookValue{
		value("body", recalled, gotype.Word), value("text", 0, gotype.TextAt(bpf.FrameRecalled+8, 0)), value("err", 1, gotype.Error),
	},
	leave: bodyRead,
}}

// A body is an HTTP body that the program has received, and may read. Its first read is shown, and if that is not all, every read is
// sent as a piece of the payload.
type body struct {
	span event.Span
	part trace.Part
	// length is the announced length, if it is above zero, and size counts what has been read.
	length, size int64
	serial       int
}

// watch registers the body at an address, so that its reads are recorded. It forgets the oldest bodies once there are too many.
func (w *httpState) watch(at uint64, b *body) {
	w.watched++
	b.serial = w.watched
	if len(w.bodies) >= maxUnreadBodies {
		maps.DeleteFunc(w.bodies, func(_ uint64, old *body) bool { return old.serial < w.watched-maxUnreadBodies/2 })
	}
	w.bodies[at] = b
}

// bodyRead handles the return of a body's Read: it records the bytes if the body is watched, and stops watching after the last read.
func bodyRead(h *hit, results trace.Value) {
	bodies, at := h.process.httpState.bodies, address(results.At("body"))
	if b := bodies[at]; b != nil && b.read(results.At("text"), errorOf(results.At("err"))) {
		delete(bodies, at)
	}
}

// read records the result of one Read, as the shown start of the body or a piece of the payload. It reports whether the body needs no
// more watching.
func (b *body) read(data trace.Value, err *trace.Error) bool {
	if data.Kind != trace.String {
		sendUnreadable(b.span, b.part)
		return true
	}
	first, count := b.size == 0, int64(len(data.Text)+data.More)
	b.size += count
	atEnd := err != nil && err.Message == "EOF" || b.length > 0 && b.size == b.length
	if first && count > 0 {
		b.show(data, atEnd)
	}
	switch {
	case b.size == 0, first && atEnd && count <= batch.GoEffectText && data.More == 0:
		return atEnd || err != nil
	case data.More > 0, err != nil && !atEnd:
		sendUnreadable(b.span, b.part)
		return true
	}
	piece := event.Piece{Part: b.part, Kind: trace.Bytes, Bytes: []byte(data.Text)}
	if atEnd {
		piece.End = event.EndsPart
	}
	b.span.Payload(piece)
	return atEnd
}

// show puts the first read on the span as the start of the body, with the count of bytes still to come if that is known.
func (b *body) show(start trace.Value, atEnd bool) {
	start.Kind = trace.Bytes
	if !atEnd && b.length > b.size {
		start.More += int(b.length - b.size)
	} else if !atEnd {
		start.More = trace.Unknown
	}
	showBody(b.span, b.part, start)
}

// showBody sets the request body or the response body that a span shows, cut to the limit on an effect's text.
func showBody(span event.Span, part trace.Part, start trace.Value) {
	start = shortened(start, batch.GoEffectText)
	if part == trace.RequestBodyPart {
		span.Amend(event.Amendment{RequestBody: start})
	} else {
		span.Amend(event.Amendment{ResponseBody: start})
	}
}

// sendBody shows a body that was read at once, and sends it as a part unless it is shown whole.
func sendBody(span event.Span, part trace.Part, content trace.Value) {
	content = trace.Value{Kind: trace.Bytes, Text: content.Text, More: content.More}
	showBody(span, part, content)
	if content.More != 0 || len(content.Text) > batch.GoEffectText {
		sendValues(span, part, []trace.Field{{Value: content}})
	}
}
