package http

import (
	"io"
	"sync/atomic"
)

// An rlWatchedBody holds the state for recording a body's reads, until the body has ended. The weaver adds it as a field to each kind of
// body. A hook takes the state out while it works, since one goroutine may close a body that another is reading.
type rlWatchedBody struct {
	atomic.Pointer[rlBodyReadState]
}

// An rlBodyReadState is the state of a body that is being read. Its first read is shown, and if that is not all, every read is sent as a
// piece.
type rlBodyReadState struct {
	rlPart
	// length is the announced length, if it is above zero.
	length int64
	// sending says that the transport reads the body, to send it. Otherwise the program does, having received it.
	sending bool
	json    rlJSONScanner
}

// watch starts recording the reads of a received body. It returns nil for a body that has no hooks.
func (e *rlExchange) watch(stream any, part int, length int64) (w *rlWatchedBody) {
	switch own := stream.(type) {
	case *expectContinueReader:
		return e.watch(own.readCloser, part, length)
	case *body:
		w = &own.rootline
	case *bodyEOFSignal:
		w = &own.rootline
	case *gzipReader:
		w = &own.rootline
	case *http2requestBody:
		w = &own.rootline
	case *http2gzipReader:
		w = &own.rootline
	case http2transportResponseBody:
		w = &own.cs.rootline
	case interface{ RootlineWatchedBody() *rlWatchedBody }:
		w = own.RootlineWatchedBody()
	default:
		return nil
	}
	w.begin(&rlBodyReadState{rlPart: rlPart{span: e.span, part: part}, length: length})
	return w
}

// begin starts watching the body, and holds a reference to its span until the body ends.
func (w *rlWatchedBody) begin(r *rlBodyReadState) {
	rlHold(r.span, true)
	w.Store(r)
}

// take removes the body's state and returns it. It returns nil if the body is not watched, or another hook has the state.
func (w *rlWatchedBody) take() *rlBodyReadState {
	if w == nil || w.Load() == nil {
		return nil
	}
	return w.Swap(nil)
}

// Saw records the result of one read, and releases the span once the body has ended.
func (w *rlWatchedBody) Saw(buffer []byte, n *int, err *error) {
	r := w.take()
	if r == nil {
		return
	}
	r.read(rlFilled(buffer, *n), *err)
	if r.ended {
		rlHold(r.span, false)
	} else {
		w.Store(r)
	}
}

// Closed ends the body's part of the payload when no more will be read, and releases the span. A JSON decoder stops at the end of its
// value, so a received body that has given one whole value counts as read whole.
func (w *rlWatchedBody) Closed() {
	if r := w.take(); r != nil {
		r.stop(!r.sending && r.json.isWhole())
		rlHold(r.span, false)
	}
}

// read records the bytes of one read, and ends the part at the body's end or on an error.
func (r *rlBodyReadState) read(data []byte, err error) {
	whole := err == io.EOF || r.length > 0 && int64(r.size+len(data)) == r.length
	if r.size == 0 && len(data) > 0 {
		r.show(data, whole)
	}
	if r.size == 0 && whole && len(data) <= rlGoEffectText {
		r.ended = true
		return
	}
	if len(data) > 0 {
		r.json.scan(data)
		r.send(rlPieceContinues, rlKindBytes, "", rlText(data))
	}
	if whole || err != nil {
		r.stop(whole)
	}
}

// stop ends the part. A received body of which the program has read nothing has none.
func (r *rlBodyReadState) stop(whole bool) {
	if r.size > 0 || r.sending {
		r.end(whole)
	}
	r.ended = true
}

// show sends the first read as the shown start of the body, with the count of the remaining bytes, or -1 if that is unknown.
func (r *rlBodyReadState) show(data []byte, whole bool) {
	shown := min(len(data), rlGoEffectText)
	start := rlBodyStart{data[:shown], len(data) - shown}
	if !whole && r.length > int64(len(data)) {
		start.More = int(r.length) - shown
	} else if !whole {
		start.More = -1
	}
	if r.part == rlPartRequestBody {
		rlSend(rlRecordBody, r.span, start, nil)
	} else {
		rlSend(rlRecordBody, r.span, nil, start)
	}
}

// An rlJSONScanner follows the brackets of a text, to tell whether it is one object or array and nothing else.
type rlJSONScanner struct {
	depth                             int
	begun, inString, escaped, refused bool
}

// isWhole reports whether the text so far is exactly one complete object or array.
func (s *rlJSONScanner) isWhole() bool { return s.begun && s.depth == 0 && !s.refused }

// scan follows the brackets and strings in the next bytes of the text.
func (s *rlJSONScanner) scan(data []byte) {
	for i := 0; i < len(data) && !s.refused; i++ {
		switch c := data[i]; {
		case s.escaped:
			s.escaped = false
		case s.inString:
			s.inString, s.escaped = c != '"', c == '\\'
		case c == ' ' || c == '\n' || c == '\r' || c == '\t':
		case s.depth == 0 && (s.begun || c != '{' && c != '['):
			s.refused = true
		case c == '{' || c == '[':
			s.begun = true
			s.depth++
		case c == '}' || c == ']':
			s.depth--
		case c == '"':
			s.inString = true
		}
	}
}

// rlFilled returns what a read has put in a buffer. A reader of the program's may return any count.
func rlFilled(buffer []byte, n int) []byte { return buffer[:min(max(n, 0), len(buffer))] }

// An rlObserver is told the result of each read of a body.
type rlObserver interface {
	Saw(buffer []byte, n *int, err *error)
}

// rlTee wraps a reader so that an observer sees the bytes that are copied from it. The wrapper is an io.WriterTo if the reader is.
func rlTee(source io.Reader, observer rlObserver) io.Reader {
	if _, writes := source.(io.WriterTo); writes {
		return rlTeeWriterTo{rlTeeReader{source, observer}}
	}
	return rlTeeReader{source, observer}
}

// An rlTeeReader shows an observer each read from its source.
type rlTeeReader struct {
	source   io.Reader
	observer rlObserver
}

func (t rlTeeReader) Read(buffer []byte) (int, error) {
	n, err := t.source.Read(buffer)
	t.observer.Saw(buffer, &n, &err)
	return n, err
}

// An rlTeeWriterTo is an rlTeeReader whose source is an io.WriterTo. The observer sees what the source writes, and then its end.
type rlTeeWriterTo struct{ rlTeeReader }

func (t rlTeeWriterTo) WriteTo(w io.Writer) (int64, error) {
	written, err := t.source.(io.WriterTo).WriteTo(rlTeeWriter{w, t.observer})
	none, end := 0, err
	if err == nil {
		end = io.EOF
	}
	t.observer.Saw(nil, &none, &end)
	return written, err
}

// An rlTeeWriter shows an observer each write before it goes to the target.
type rlTeeWriter struct {
	target   io.Writer
	observer rlObserver
}

func (t rlTeeWriter) Write(data []byte) (int, error) {
	n, err := len(data), error(nil)
	t.observer.Saw(data, &n, &err)
	return t.target.Write(data)
}
