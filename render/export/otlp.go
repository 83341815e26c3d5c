package export

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/rootline/rootline/trace"
)

const (
	// schemaURL names the version of OpenTelemetry's conventions that is followed.
	schemaURL = "https://opentelemetry.io/schemas/1.43.0"
	// batchBytes is the size at which a batch closes. A quarter of gRPC's usual limit, it also passes collectors further on.
	batchBytes = 1 << 20
)

// OTLP writes one ExportTraceServiceRequest in OTLP's JSON, on one line.
func OTLP(w io.Writer, r *trace.Recording, o Options) error {
	s, separator := newStream(w), ""
	s.write(`{"resourceSpans":[`)
	err := otlpBatches(r, o, func(resources []byte, _ int) error {
		s.write(separator + string(resources))
		separator = ","
		return s.err
	})
	if err != nil {
		return err
	}
	return s.close("]}\n")
}

// The kinds of span and the code of a failed one, as trace.proto numbers them.
const (
	kindInternal = 1
	kindServer   = 2
	kindClient   = 3
	statusError  = 2
)

// A spanContext has its IDs in hexadecimal.
type spanContext struct {
	TraceID string `json:"traceId"`
	SpanID  string `json:"spanId"`
}

type otlpSpan struct {
	spanContext
	Parent     string        `json:"parentSpanId,omitempty"`
	Name       string        `json:"name"`
	Kind       int           `json:"kind"`
	Start      uint64        `json:"startTimeUnixNano,string"`
	End        uint64        `json:"endTimeUnixNano,string"`
	Attributes attributes    `json:"attributes,omitempty"`
	Events     []otlpEvent   `json:"events,omitempty"`
	Links      []spanContext `json:"links,omitempty"`
	Status     otlpStatus    `json:"status,omitzero"`
}

type otlpEvent struct {
	Time       uint64     `json:"timeUnixNano,string"`
	Name       string     `json:"name"`
	Attributes attributes `json:"attributes,omitempty"`
}

type otlpStatus struct {
	Code    int    `json:"code"`
	Message string `json:"message,omitempty"`
}

// A tracer makes spans of scenes, and gathers them into batches.
type tracer struct {
	recording *trace.Recording
	process   func(trace.ProcessID) trace.Process
	// seed makes IDs that are the same in each export of a recording, and unlike those of any other.
	seed [sha256.Size]byte
	// senders has the requests that were sent outside any test, whose other ends are scenarios of their own.
	senders map[trace.SpanID]spanContext

	batch       map[trace.ProcessID][][]byte
	size, spans int
	take        func(resources []byte, spans int) error
}

// otlpBatches gives each batch to a function, as the items of an array of ResourceSpans.
func otlpBatches(r *trace.Recording, o Options, take func(resources []byte, spans int) error) error {
	identity, err := json.Marshal([]any{r.Run, r.Processes[:min(len(r.Processes), 1)]})
	if err != nil {
		return err
	}
	t := &tracer{
		recording: r, process: processes(r), seed: sha256.Sum256(identity), take: take,
		senders: map[trace.SpanID]spanContext{}, batch: map[trace.ProcessID][][]byte{},
	}
	if err := o.scenes(r, t.add); err != nil {
		return err
	}
	return t.flush()
}

func (t *tracer) emit(process trace.ProcessID, span *otlpSpan) error {
	data, err := json.Marshal(span)
	if err != nil {
		return err
	}
	t.batch[process], t.size, t.spans = append(t.batch[process], data), t.size+len(data), t.spans+1
	if t.size < batchBytes {
		return nil
	}
	return t.flush()
}

func (t *tracer) flush() error {
	if t.spans == 0 {
		return nil
	}
	scope, err := json.Marshal(map[string]string{"name": "rootline", "version": t.recording.Run.Recorder})
	if err != nil {
		return err
	}
	var resources [][]byte
	for _, id := range slices.Sorted(maps.Keys(t.batch)) {
		resource, err := json.Marshal(resourceAttributes(t.process(id)))
		if err != nil {
			return err
		}
		resources = append(resources, fmt.Appendf(nil,
			`{"resource":{"attributes":%s},"schemaUrl":%q,"scopeSpans":[{"scope":%s,"schemaUrl":%[2]q,"spans":[%[4]s]}]}`,
			resource, schemaURL, scope, bytes.Join(t.batch[id], []byte(","))))
	}
	spans := t.spans
	clear(t.batch)
	t.size, t.spans = 0, 0
	return t.take(bytes.Join(resources, []byte(",")), spans)
}

// id returns some bytes that stand for the span, the scenario or the trace with a number.
func (t *tracer) id(of string, number uint64, size int) string {
	sum := sha256.Sum256(binary.BigEndian.AppendUint64(append(t.seed[:], of...), number))
	return hex.EncodeToString(sum[:size])
}

func (t *tracer) at(moment time.Duration) uint64 {
	return uint64(max(t.recording.Run.Start.Add(moment).UnixNano(), 0))
}

var traceparent = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^[0-9a-f]{2}-([0-9a-f]{32})-([0-9a-f]{16})-[0-9a-f]{2}(?:$|-)`)
})

// announced returns what a request's traceparent says, or nothing if that is not valid.
func announced(n trace.Node) spanContext {
	header := strings.TrimSpace(n.Attribute(trace.Traceparent).Text)
	if header == "" || strings.HasPrefix(header, "ff") {
		return spanContext{}
	}
	found := traceparent().FindStringSubmatch(header)
	if found == nil || strings.Trim(found[1], "0") == "" || strings.Trim(found[2], "0") == "" {
		return spanContext{}
	}
	// They may outlive the chunk that they were read from.
	return spanContext{strings.Clone(found[1]), strings.Clone(found[2])}
}

// traceOf returns the trace that all the traceparents of a scene name, or else one of its own.
func (t *tracer) traceOf(s *scene) string {
	named := map[string]bool{}
	for n := range s.All() {
		named[announced(n).TraceID] = true
	}
	if delete(named, ""); len(named) == 1 {
		return slices.Collect(maps.Keys(named))[0]
	}
	return t.id("trace", uint64(s.ID), 16)
}

func (t *tracer) add(s *scene) error {
	top := spanContext{TraceID: t.traceOf(s)}
	// A request is its own root.
	if s.Kind != trace.Request || s.Len() == 0 || s.At(0).Size() != s.Len() || s.At(0).Kind() != trace.HTTPIn {
		top.SpanID = t.id("scenario", uint64(s.ID), 8)
		span := t.scenarioSpan(s)
		span.spanContext = top
		if err := t.emit(s.Process, span); err != nil {
			return err
		}
	}
	contexts := make([]spanContext, s.Len())
	for n := range s.All() {
		parent := top
		if n.Parent().Valid() {
			parent = contexts[n.Parent().Order()]
		} else if sender, known := t.senders[n.ParentID()]; known {
			parent = sender
		}
		if isEvent(n) {
			continue
		}
		span := t.spanOf(s, n)
		span.spanContext, span.Parent = spanContext{parent.TraceID, t.id("span", uint64(n.ID()), 8)}, parent.SpanID
		// The span that a header names is that of the program's own tracer, which may export it too. So its ID is never taken.
		if header := announced(n); header.TraceID != "" && (header.TraceID != parent.TraceID || parent.SpanID == "") {
			if span.TraceID, span.Parent = header.TraceID, header.SpanID; parent.SpanID != "" {
				span.Links = []spanContext{parent}
			}
		}
		if contexts[n.Order()] = span.spanContext; n.Kind() == trace.HTTPOut && s.Kind == trace.Program {
			t.senders[n.ID()] = span.spanContext
		}
		if err := t.emit(n.Process(), span); err != nil {
			return err
		}
	}
	return nil
}

// isEvent tells a span that is exported as an event of its parent.
func isEvent(n trace.Node) bool { return n.Kind() == trace.Log && n.Size() == 1 }
