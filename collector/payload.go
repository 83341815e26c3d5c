package collector

import (
	"encoding/binary"
	"hash"
	"strconv"
	"strings"

	"github.com/rootline/rootline/collector/mask"
	httpeffect "github.com/rootline/rootline/effect/http"
	"github.com/rootline/rootline/probes/event"
	"github.com/rootline/rootline/trace"
)

const (
	// DefaultPayloadSize is the size up to which a part of a payload is kept whole. A larger part gets a digest.
	DefaultPayloadSize = 1 << 14
	// valueSize is what a value counts beyond its name and its bytes, so that a batch of empty values is bounded too.
	valueSize = 8
)

// Payloads says how effects' payloads are kept. It must be called before the first event.
func (c *Collector) Payloads(wholeSize int, digester *Digester) {
	c.payloadSize, c.digester = wholeSize, digester
}

// A partReader puts one part of a payload together from its pieces.
type partReader struct {
	// rows has the rows that have ended, row the values of the next, and value the one that is being read, with its bytes in text.
	rows, row []trace.Field
	value     trace.Field
	text      []byte
	// framed has all pieces so far, in a form that does not depend on how the probe cut the values. Once the part is too
	// large to keep, sum takes its place.
	framed       []byte
	sum          hash.Hash
	size, weight int
	valueLength  int
}

// frame adds bytes to the input of the part's digest, which is buffered until the part proves too large to keep.
func (r *partReader) frame(data []byte) {
	if r.sum != nil {
		r.sum.Write(data)
	} else {
		r.framed = append(r.framed, data...)
	}
}

// add takes the next piece of the part. Once the part outgrows the limit, its values are dropped and only its digest goes on.
func (r *partReader) add(piece event.Piece, limit int, digester *Digester) {
	if r.value.Value.Kind == trace.Absent && piece.Kind != trace.Absent {
		r.value = trace.Field{Name: piece.Name, Value: trace.Value{Kind: piece.Kind}}
		r.weight += valueSize + len(piece.Name)
	}
	r.size, r.weight, r.valueLength = r.size+len(piece.Bytes), r.weight+len(piece.Bytes), r.valueLength+len(piece.Bytes)
	if r.sum == nil && r.weight > limit {
		r.keepOnlyDigest(digester)
	}
	r.frame(piece.Bytes)
	if r.sum == nil {
		r.text = append(r.text, piece.Bytes...)
	}
	if piece.End >= event.EndsValue && r.value.Value.Kind != trace.Absent {
		r.endValue()
	}
	if piece.End == event.EndsRow || piece.End == event.EndsPart && r.row != nil {
		r.endRow(piece.End)
	}
}

// keepOnlyDigest drops the part's values, and begins its digest with the pieces so far.
func (r *partReader) keepOnlyDigest(digester *Digester) {
	r.sum = digester.begin()
	r.sum.Write(r.framed)
	r.rows, r.row, r.text, r.framed = nil, nil, nil, nil
}

// endValue adds the value that was being read to the current row, and its name, length and kind to the digest's input.
func (r *partReader) endValue() {
	// The lengths come last, so the frames can be read from their end in only one way.
	var room [64]byte
	trailer := binary.BigEndian.AppendUint32(append(room[:0], r.value.Name...), uint32(len(r.value.Name)))
	r.frame(append(binary.BigEndian.AppendUint32(trailer, uint32(r.valueLength)), byte(r.value.Value.Kind)))
	if r.sum == nil {
		r.value.Value.Text = string(r.text)
		r.row = append(r.row, r.value)
	}
	r.value, r.text, r.valueLength = trace.Field{}, r.text[:0], 0
}

func (r *partReader) endRow(end event.PieceEnd) {
	if r.weight += valueSize; end == event.EndsRow {
		r.frame([]byte{byte(trace.Absent)})
	}
	if r.sum == nil {
		r.rows, r.row = append(r.rows, trace.Field{Value: trace.Value{Kind: trace.Record, Items: r.row}}), nil
	}
}

// values returns the values of all rows in one list.
func (r *partReader) values() (all []trace.Field) {
	for _, row := range r.rows {
		all = append(all, row.Value.Items...)
	}
	return all
}

// Payload implements [event.Span]. It gathers the pieces of a part of an effect's payload. At the last piece it writes the part masked,
// or its digest if it is too large or cannot be decoded.
func (s *span) Payload(piece event.Piece) {
	p, c := s.process, s.process.collector
	p.lock()
	defer p.mu.Unlock()
	e := s.effect
	if e == nil || c.noValues || e.partsEnded[piece.Part] {
		return
	}
	isHeaders := piece.Part == trace.RequestHeadersPart || piece.Part == trace.ResponseHeadersPart
	if isHeaders {
		format := e.bodyFormat(piece.Part == trace.ResponseHeadersPart)
		format.NoteHeader(piece.Name, string(piece.Bytes))
		if piece.End == event.Unreadable {
			format.NoteLostHeaders()
		}
	}
	reader := e.parts[piece.Part]
	if reader == nil {
		reader = new(partReader)
		e.parts[piece.Part] = reader
		// The part may never end. A later row replaces this one if it does.
		if piece.End < event.EndsPart && !isHeaders {
			s.writePart(piece.Part, trace.Content{Incomplete: true})
		}
	}
	limit := c.payloadSize
	if isHeaders {
		// Headers have a date, so their digests would never be equal.
		limit = max(limit, DefaultPayloadSize)
	}
	if reader.add(piece, limit, c.digester); piece.End < event.EndsPart {
		return
	}
	e.parts[piece.Part], e.partsEnded[piece.Part] = nil, true
	if piece.End == event.Unreadable {
		s.writePart(piece.Part, trace.Content{Incomplete: true})
		return
	}
	if reader.sum == nil {
		var whole trace.Value
		c.secrets.use(func(masker *mask.Masker) { whole = s.maskedPart(masker, piece.Part, reader) })
		if whole.Kind != trace.Unreadable {
			s.writePart(piece.Part, trace.Content{Value: whole})
			return
		}
		reader.keepOnlyDigest(c.digester)
	}
	s.writePart(piece.Part, trace.Content{Digest: c.digester.end(reader.sum), Size: reader.size})
}

func (s *span) writePart(part trace.Part, content trace.Content) {
	s.amend(&trace.Span{Payload: []trace.Field{content.Field(part)}})
}

// maskedPart turns a part that was kept whole into the masked value that is recorded.
func (s *span) maskedPart(masker *mask.Masker, part trace.Part, reader *partReader) trace.Value {
	switch part {
	case trace.ArgumentsPart:
		for _, row := range reader.rows {
			s.maskArguments(masker, row.Value.Items)
		}
		return trace.Value{Kind: trace.List, Items: reader.rows}
	case trace.RequestHeadersPart, trace.ResponseHeadersPart:
		return maskedHeaders(masker, reader.values())
	}
	whole := trace.Text("")
	for _, f := range reader.values() {
		whole.Kind, whole.Text = f.Value.Kind, whole.Text+f.Value.Text
	}
	if part == trace.StatementPart {
		if s.effect.kind.Masking.NameIsCode {
			s.effect.unmaskedName = whole.Text
		}
		return trace.Text(masker.Source(masker.Statement(whole.Text, nil)))
	}
	whole = httpeffect.ParseBody(s.effect.bodyFormat(part == trace.ResponseBodyPart).Decode(whole))
	masker.Value("", &whole)
	return whole
}

// maskArguments masks one execution's arguments as the shown ones are. Those with no name are named by their position.
func (s *span) maskArguments(masker *mask.Masker, row []trace.Field) {
	for i := range row {
		if row[i].Name == "" {
			row[i].Name = strconv.Itoa(i + 1)
		}
	}
	if maskByKind := s.effect.kind.Masking.Arguments; maskByKind != nil {
		maskByKind(masker, s.effect.unmaskedName, row)
	}
	masker.Fields(row)
}

// maskedHeaders returns HTTP headers as a masked record. The flags of each Set-Cookie get a field of their own, so that they are not
// masked with the cookie.
func maskedHeaders(masker *mask.Masker, headers []trace.Field) trace.Value {
	flags := make([]string, len(headers))
	for i := range headers {
		headers[i].Value.Kind = trace.String
		if strings.EqualFold(headers[i].Name, "Set-Cookie") {
			headers[i].Value.Text, flags[i], _ = strings.Cut(headers[i].Value.Text, ";")
		}
	}
	masker.Fields(headers)
	all := make([]trace.Field, 0, len(headers))
	for i, header := range headers {
		all = append(all, header)
		if strings.EqualFold(header.Name, "Set-Cookie") {
			all = append(all, trace.Field{Name: trace.CookieFlags, Value: trace.Text(masker.Text(strings.TrimSpace(flags[i])))})
		}
	}
	return trace.Value{Kind: trace.Record, Items: all}
}
