package inside

import (
	"net/http"
	"net/netip"
	"slices"

	"github.com/rootline/rootline/probes/batch"
	"github.com/rootline/rootline/probes/event"
	"github.com/rootline/rootline/trace"
)

// maxItems is how many rows of a query, or values of a generator, are kept.
const maxItems = 8

// maxColumns bounds the values of a row that come one by one.
const maxColumns = 64

// An effect is the state of a query or a request that a probe has begun.
type effect struct {
	handle event.Span
	kind   trace.Kind
	// escaped is the last exception of a request that no recorded call caught.
	escaped raised
	// rows holds the first of those that were read, of count in all.
	rows   []trace.Field
	count  int
	unsent bool
}

// startEffect begins an effect beneath parent in the sink, and stores it in s. It first normalizes the effect's bind values and headers.
func (p *process) startEffect(s, parent *span, e event.Effect) {
	for i, arg := range e.Args {
		switch {
		case e.Kind == trace.SQL:
			e.Args[i].Value = withSQLNull(arg.Value)
		case arg.Name == trace.Headers:
			e.Args[i].Value.Items, e.Args[i].Value.More = fields(arg.Value), 0
		}
	}
	s.handle, s.open, s.request, s.inTest = parent.handle.Effect(e), true, parent.request, parent.inTest
	if s.effect = (&effect{handle: s.handle, kind: e.Kind}); e.Kind == trace.HTTPIn {
		s.request = s.effect
	}
}

// withSQLNull returns the value, with a null spelled as SQL's NULL.
func withSQLNull(v trace.Value) trace.Value {
	if v.Kind == trace.Null {
		v.Text = "NULL"
	}
	return v
}

// beginEffect reads the record of the start of a query or an outgoing request, and begins its span.
func (p *process) beginEffect() {
	s := p.vacate(p.in.Uint())
	parent := p.readSpan()
	p.startEffect(s, parent, event.Effect{
		Begin: p.readBegin(), Kind: trace.Kind(p.in.Text()), Name: p.in.Text(), Route: p.in.Text(), Args: fields(p.readValue().decoded()),
	})
}

// readServe reads the record of an incoming request's start, and begins its span.
func (p *process) readServe() {
	s := p.vacate(p.in.Uint())
	parent, name := p.readSpan(), p.in.Text()
	e := event.Effect{
		Begin: event.Begin{Time: p.now(), Thread: p.thread}, Kind: trace.HTTPIn, Name: name, Route: name,
		Args: fields(p.readValue().decoded()), Socket: p.readSocket(),
	}
	e.Published = p.container.Ports(e.Socket.Server)
	p.startEffect(s, parent, e)
}

// finishEffect reads the record of an effect's end, and ends its span with the result or the error.
func (p *process) finishEffect() {
	s, result, failure := p.readSpan(), p.readValue().decoded(), p.readValue()
	end := event.End{Time: p.now(), Ending: trace.Returned, Attributes: fields(p.readValue().decoded())}
	if s.skipped != nil {
		p.finishSkipped(s, failure != nil || result.Int() >= http.StatusInternalServerError)
	}
	if !s.open || s.effect == nil {
		return
	}
	if s.effect.kind == trace.Store && result.Kind == trace.Absent && failure == nil {
		// A store answers every command, if only to say that it has no such key.
		result = trace.Value{Kind: trace.Null, Text: "nil"}
	}
	if result.Kind != trace.Absent {
		end.Results = func() []trace.Field { return []trace.Field{{Value: result}} }
	}
	if failure != nil && batch.IsThrown(failure.Bytes) {
		end.Ending, end.Error = trace.Threw, &p.asThrown(failure).Error
	} else if failure != nil {
		end.Error = failure.asError()
	} else if escaped := s.effect.escaped.Thrown; escaped != nil && result.Int() >= http.StatusInternalServerError {
		// A framework has turned it into the response.
		end.Error = &escaped.Error
	}
	s.open = false
	s.handle.End(end)
}

// readConnect reads the socket addresses of an outgoing request, and passes them to its span.
func (p *process) readConnect() {
	p.readSpan().handle.Connect(p.readSocket())
}

// readSocket reads a client's and a server's address. It writes IPv6 addresses in one canonical form, so that those of different
// runtimes compare equal.
func (p *process) readSocket() event.Socket {
	ends := [2]string{p.in.Text(), p.in.Text()}
	for i, end := range ends {
		if address, err := netip.ParseAddrPort(end); err == nil && address.Addr().Is6() {
			ends[i] = netip.AddrPortFrom(address.Addr().Unmap(), address.Port()).String()
		}
	}
	return event.Socket{Client: ends[0], Server: ends[1]}
}

// readBody reads the start of an HTTP request's or response's body, and adds it to the effect's span.
func (p *process) readBody() {
	s := p.readSpan()
	more := event.Amendment{RequestBody: p.readValue().decoded(), ResponseBody: p.readValue().decoded()}
	if s.effect != nil {
		s.handle.Amend(more)
	}
}

// readRows reads rows that the program has fetched from a query. It counts them all, and keeps the first maxItems for sendRows.
func (p *process) readRows() {
	e, count, columns, rows := p.readSpan().effect, p.in.Uint(), p.readValue().decoded().Items, p.readValue().decoded().Items
	if e == nil {
		return
	}
	for _, row := range rows[:min(len(rows), maxItems-len(e.rows))] {
		e.rows = append(e.rows, trace.Field{Value: namedRow(row.Value, columns)})
	}
	e.count += int(count)
	p.queueRows(e)
}

// readCell reads one value of a row that has been counted, for a program that fetches the values one by one.
func (p *process) readCell() {
	e, row, place := p.readSpan().effect, p.in.Uint(), p.in.Uint()
	cell := trace.Field{Name: p.in.Text(), Value: withSQLNull(p.readValue().decoded())}
	if e == nil || row >= maxItems || place >= maxColumns {
		return
	}
	for uint64(len(e.rows)) <= row {
		e.rows = append(e.rows, trace.Field{Value: trace.Value{Kind: trace.Record}})
	}
	cells := &e.rows[row].Value.Items
	*cells = grown(*cells, int(place))
	(*cells)[place] = cell
	p.queueRows(e)
}

// queueRows queues a query whose rows have changed for the next sendRows.
func (p *process) queueRows(e *effect) {
	if !e.unsent {
		e.unsent, p.unsent = true, append(p.unsent, e)
	}
}

// readLateResult reads an effect's result that the program asked for only after the effect's end, and adds it to the span.
func (p *process) readLateResult() {
	if s, result := p.readSpan(), p.readValue().decoded(); s.effect != nil {
		s.handle.Amend(event.Amendment{Result: result})
	}
}

// namedRow gives a row's values the names of their columns, by which they are also masked. A column is
// a name, or a description that begins with one.
func namedRow(row trace.Value, columns []trace.Field) trace.Value {
	name := func(i int) string {
		if described := columns[i].Value.Items; described != nil {
			return described[0].Value.Text
		}
		return columns[i].Value.Text
	}
	switch row.Kind {
	case trace.Tuple, trace.List:
		for i := range min(len(row.Items), len(columns)) {
			row.Items[i].Name = name(i)
		}
	case trace.Map:
		row.Items, row.More = fields(row), 0
	case trace.Record:
	default:
		// A row factory has made one value of it.
		if len(columns) != 1 {
			return row
		}
		row = trace.Value{Items: []trace.Field{{Name: name(0), Value: row}}}
	}
	for i := range row.Items {
		row.Items[i].Value = withSQLNull(row.Items[i].Value)
	}
	return trace.Value{Kind: trace.Record, Items: row.Items, More: row.More}
}

// sendRows passes the rows of each queued query to the sink as its result. It is called once a round rather than for each row, since a
// program may read a million rows one by one.
func (p *process) sendRows() {
	for _, e := range p.unsent {
		e.unsent = false
		e.handle.Amend(event.Amendment{Result: trace.Value{Kind: trace.List, Items: slices.Clone(e.rows), More: max(e.count-len(e.rows), 0)}})
	}
	p.unsent = p.unsent[:0]
}

// readLog reads a log line, and records it as an effect that ends at once. An exception in the line may become the error of the
// enclosing request.
func (p *process) readLog() {
	parent := p.readSpan()
	e := event.Effect{Begin: p.readBegin(), Kind: trace.Log}
	if level := p.in.Text(); level != "" {
		e.Attributes = []trace.Field{{Name: trace.Level, Value: trace.Value{Kind: trace.Symbol, Text: level}}}
	}
	message := p.readValue().decoded()
	if message.Kind != trace.List {
		message.Items = []trace.Field{{Value: message}}
	}
	e.Name, e.Args = batch.Message(message.Items...), fields(p.readValue().decoded())
	end := event.End{Time: e.Time, Ending: trace.Returned}
	if thrown := p.readThrown(); thrown != nil {
		end.Error = &thrown.Error
		if parent.request != nil && parent.request.escaped.Thrown == nil {
			parent.request.escaped.Thrown = thrown
		}
	}
	parent.handle.Effect(e).End(end)
}
