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

	"github.com/rootline/rootline/effect/kinds"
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

// A spanContext identifies an OTLP span by its trace ID and span ID, in hexadecimal.
type spanContext struct {
	TraceID string `json:"traceId"`
	SpanID  string `json:"spanId"`
}

// An otlpSpan is the message Span of OTLP, in its JSON form.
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

// An otlpEvent is a log line or an exception that is attached to an OTLP span.
type otlpEvent struct {
	Time       uint64     `json:"timeUnixNano,string"`
	Name       string     `json:"name"`
	Attributes attributes `json:"attributes,omitempty"`
}

// An otlpStatus marks an OTLP span as failed. The zero status is left out.
type otlpStatus struct {
	Code    int    `json:"code"`
	Message string `json:"message,omitempty"`
}

// An otlpWriter turns scenarios into OTLP spans, and gathers those into batches.
type otlpWriter struct {
	recording *trace.Recording
	process   func(trace.ProcessID) trace.Process
	// seed makes IDs that are the same in each export of a recording, and unlike those of any other.
	seed [sha256.Size]byte
	// senders has the requests that were sent outside any test, whose other ends are scenarios of their own.
	senders map[trace.SpanID]spanContext
	// causes calls findCauses at the first link, so that a recording with no links is read only once.
	causes func() (map[trace.SpanID]spanContext, error)

	batch       map[trace.ProcessID][][]byte
	size, spans int
	take        func(resources []byte, spans int) error
}

// otlpBatches converts the chosen scenarios to OTLP spans, and calls take for each batch of about batchBytes. take gets the JSON items of
// an array of ResourceSpans, and the number of spans in them.
func otlpBatches(r *trace.Recording, o Options, take func(resources []byte, spans int) error) error {
	identity, err := json.Marshal([]any{r.Run, r.Processes[:min(len(r.Processes), 1)]})
	if err != nil {
		return err
	}
	t := &otlpWriter{
		recording: r, process: processLookup(r), seed: sha256.Sum256(identity), take: take,
		senders: map[trace.SpanID]spanContext{}, batch: map[trace.ProcessID][][]byte{},
	}
	t.causes = sync.OnceValues(func() (map[trace.SpanID]spanContext, error) { return t.findCauses(o.Scenarios) })
	if err := o.eachLoaded(r, t.add); err != nil {
		return err
	}
	return t.flush()
}

// emit adds a span to the batch, and flushes the batch once it is large enough.
func (t *otlpWriter) emit(process trace.ProcessID, span *otlpSpan) error {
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

// flush hands the batch on, with its spans grouped by process.
func (t *otlpWriter) flush() error {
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

// deriveID derives an ID of so many bytes for the span, the scenario or the trace with a number.
func (t *otlpWriter) deriveID(of string, number uint64, size int) string {
	sum := sha256.Sum256(binary.BigEndian.AppendUint64(append(t.seed[:], of...), number))
	return hex.EncodeToString(sum[:size])
}

// unixNanos converts a time in the recording to nanoseconds since 1970.
func (t *otlpWriter) unixNanos(moment time.Duration) uint64 {
	return uint64(max(t.recording.Run.Start.Add(moment).UnixNano(), 0))
}

var traceparent = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^[0-9a-f]{2}-([0-9a-f]{32})-([0-9a-f]{16})-[0-9a-f]{2}(?:$|-)`)
})

// traceparentOf returns the context in a request's traceparent header, or the zero context if that is not valid.
func traceparentOf(n trace.Node) spanContext {
	header := strings.TrimSpace(n.Attribute(trace.Traceparent).Text)
	if header == "" || strings.HasPrefix(header, "ff") {
		return spanContext{}
	}
	found := traceparent().FindStringSubmatch(header)
	if found == nil || strings.Trim(found[1], "0") == "" || strings.Trim(found[2], "0") == "" {
		return spanContext{}
	}
	// The IDs are copied, since they may outlive the chunk that they were read from.
	return spanContext{strings.Clone(found[1]), strings.Clone(found[2])}
}

// traceOf returns the ID of the trace that all the traceparents in a scenario name, or else a new ID.
func (t *otlpWriter) traceOf(s *loadedScenario) string {
	named := map[string]bool{}
	for n := range s.All() {
		named[traceparentOf(n).TraceID] = true
	}
	delete(named, "")
	if len(named) == 1 {
		return slices.Collect(maps.Keys(named))[0]
	}
	return t.deriveID("trace", uint64(s.ID), 16)
}

// A placement holds the IDs that a recorded span gets in OTLP: its trace's, its own and its parent's.
type placement struct {
	spanContext
	parentID string
	// recordedParent is set if a traceparent has put the span into another trace than its parent's.
	recordedParent spanContext
}

// placeSpans returns the context of a scenario's own span, which has no span ID if it needs none, and the placement of each recorded
// span by its order. A span that is exported as an event has the context of its parent. Scenarios must be given in their order.
func (t *otlpWriter) placeSpans(s *loadedScenario) (top spanContext, placements []placement) {
	top.TraceID = t.traceOf(s)
	// A request is its own root.
	if s.Kind != trace.Request || s.Len() == 0 || s.At(0).Size() != s.Len() || !kinds.IsIncoming(s.At(0)) {
		top.SpanID = t.deriveID("scenario", uint64(s.ID), 8)
	}
	placements = make([]placement, s.Len())
	for n := range s.All() {
		parent, own := top, &placements[n.Order()]
		if n.Parent().Valid() {
			parent = placements[n.Parent().Order()].spanContext
		} else if sender, known := t.senders[n.ParentID()]; known {
			parent = sender
		}
		if isEvent(n) {
			own.spanContext = parent
			continue
		}
		own.spanContext, own.parentID = spanContext{parent.TraceID, t.deriveID("span", uint64(n.ID()), 8)}, parent.SpanID
		// The span that a header names is that of the program's own tracer, which may export it too. So its ID is never taken.
		if header := traceparentOf(n); header.TraceID != "" && (header.TraceID != parent.TraceID || parent.SpanID == "") {
			own.TraceID, own.parentID, own.recordedParent = header.TraceID, header.SpanID, parent
		}
		if kinds.IsOutgoing(n) && s.Kind == trace.Program {
			t.senders[n.ID()] = own.spanContext
		}
	}
	return top, placements
}

// add emits the spans of one scenario.
func (t *otlpWriter) add(s *loadedScenario) error {
	top, placements := t.placeSpans(s)
	if top.SpanID != "" {
		span := t.scenarioSpan(s)
		span.spanContext = top
		if err := t.emit(s.Process, span); err != nil {
			return err
		}
	}
	for n := range s.All() {
		if isEvent(n) {
			continue
		}
		span, placed := t.spanOf(s, n), placements[n.Order()]
		span.spanContext, span.Parent = placed.spanContext, placed.parentID
		if placed.recordedParent.SpanID != "" {
			span.Links = append(span.Links, placed.recordedParent)
		}
		for _, cause := range n.Links() {
			causes, err := t.causes()
			if err != nil {
				return err
			}
			if linked := causes[cause]; linked.SpanID != "" {
				span.Links = append(span.Links, linked)
			}
		}
		if err := t.emit(n.Process(), span); err != nil {
			return err
		}
	}
	return nil
}

// findCauses returns the context of each exported span that another links to. Such a span may be in any scenario, so this reads
// the scenarios twice: for the links, and then for the spans that they name.
func (t *otlpWriter) findCauses(scenarios []*trace.Scenario) (map[trace.SpanID]spanContext, error) {
	causes, o := map[trace.SpanID]spanContext{}, Options{Scenarios: scenarios}
	err := o.eachLoaded(t.recording, func(s *loadedScenario) error {
		for n := range s.All() {
			for _, cause := range n.Links() {
				causes[cause] = spanContext{}
			}
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	placer := &otlpWriter{seed: t.seed, senders: map[trace.SpanID]spanContext{}}
	err = o.eachLoaded(t.recording, func(s *loadedScenario) error {
		_, placements := placer.placeSpans(s)
		for n := range s.All() {
			if _, isCause := causes[n.ID()]; isCause {
				causes[n.ID()] = placements[n.Order()].spanContext
			}
		}
		return nil
	})
	return causes, err
}

// isEvent reports whether a span is exported as an event of its parent.
func isEvent(n trace.Node) bool { return kinds.IsLog(n) && n.Size() == 1 }
