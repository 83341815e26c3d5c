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

func (p *process) startEffect(s, parent *span, e event.Effect) {
	for i, arg := range e.Args {
		switch {
		case e.Kind == trace.SQL:
			e.Args[i].Value = asSQL(arg.Value)
		case arg.Name == trace.Headers:
			e.Args[i].Value.Items, e.Args[i].Value.More = fields(arg.Value), 0
		}
	}
	s.handle, s.open, s.request, s.inTest = parent.handle.Effect(e), true, parent.request, parent.inTest
	if s.effect = (&effect{handle: s.handle, kind: e.Kind}); e.Kind == trace.HTTPIn {
		s.request = s.effect
	}
}

func asSQL(v trace.Value) trace.Value {
	if v.Kind == trace.Null {
		v.Text = "NULL"
	}
	return v
}

func (p *process) beginEffect() {
	s := p.vacate(p.in.Uint())
	parent := p.parent()
	p.startEffect(s, parent, event.Effect{
		Begin: p.begin(), Kind: trace.Kind(p.in.Text()), Name: p.in.Text(), Route: p.in.Text(), Args: fields(p.value().decoded()),
	})
}

func (p *process) serve() {
	s := p.vacate(p.in.Uint())
	parent, name := p.parent(), p.in.Text()
	e := event.Effect{
		Begin: event.Begin{Time: p.now(), Thread: p.thread}, Kind: trace.HTTPIn, Name: name, Route: name,
		Args: fields(p.value().decoded()), Socket: p.socket(),
	}
	e.Published = p.container.Ports(e.Socket.Server)
	p.startEffect(s, parent, e)
}

func (p *process) finishEffect() {
	s, result, failure := p.parent(), p.value().decoded(), p.value()
	end := event.End{Time: p.now(), Ending: trace.Returned, Attributes: fields(p.value().decoded())}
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

func (p *process) connect() {
	p.parent().handle.Connect(p.socket())
}

// socket reads two addresses, and spells each as every other runtime's is spelled.
func (p *process) socket() event.Socket {
	ends := [2]string{p.in.Text(), p.in.Text()}
	for i, end := range ends {
		if address, err := netip.ParseAddrPort(end); err == nil && address.Addr().Is6() {
			ends[i] = netip.AddrPortFrom(address.Addr().Unmap(), address.Port()).String()
		}
	}
	return event.Socket{Client: ends[0], Server: ends[1]}
}

func (p *process) body() {
	if s, more := p.parent(), (event.Amendment{RequestBody: p.value().decoded(), ResponseBody: p.value().decoded()}); s.effect != nil {
		s.handle.Amend(more)
	}
}

func (p *process) rows() {
	e, count, columns, rows := p.parent().effect, p.in.Uint(), p.value().decoded().Items, p.value().decoded().Items
	if e == nil {
		return
	}
	for _, row := range rows[:min(len(rows), maxItems-len(e.rows))] {
		e.rows = append(e.rows, trace.Field{Value: namedRow(row.Value, columns)})
	}
	e.count += int(count)
	p.changedRows(e)
}

// cell takes one value of a row that has been counted, for a program that reads them one by one.
func (p *process) cell() {
	e, row, place := p.parent().effect, p.in.Uint(), p.in.Uint()
	cell := trace.Field{Name: p.in.Text(), Value: asSQL(p.value().decoded())}
	if e == nil || row >= maxItems || place >= maxColumns {
		return
	}
	for uint64(len(e.rows)) <= row {
		e.rows = append(e.rows, trace.Field{Value: trace.Value{Kind: trace.Record}})
	}
	cells := &e.rows[row].Value.Items
	*cells = grown(*cells, int(place))
	(*cells)[place] = cell
	p.changedRows(e)
}

func (p *process) changedRows(e *effect) {
	if !e.unsent {
		e.unsent, p.unsent = true, append(p.unsent, e)
	}
}

// result takes an effect's result that the program has asked for only after its end.
func (p *process) result() {
	if s, result := p.parent(), p.value().decoded(); s.effect != nil {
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
		row.Items[i].Value = asSQL(row.Items[i].Value)
	}
	return trace.Value{Kind: trace.Record, Items: row.Items, More: row.More}
}

// sendRows waits for the end of a round, since a program may read a million rows one by one.
func (p *process) sendRows() {
	for _, e := range p.unsent {
		e.unsent = false
		e.handle.Amend(event.Amendment{Result: trace.Value{Kind: trace.List, Items: slices.Clone(e.rows), More: max(e.count-len(e.rows), 0)}})
	}
	p.unsent = p.unsent[:0]
}

func (p *process) log() {
	parent := p.parent()
	e := event.Effect{Begin: p.begin(), Kind: trace.Log}
	if level := p.in.Text(); level != "" {
		e.Attributes = []trace.Field{{Name: trace.Level, Value: trace.Value{Kind: trace.Symbol, Text: level}}}
	}
	message := p.value().decoded()
	if message.Kind != trace.List {
		message.Items = []trace.Field{{Value: message}}
	}
	e.Name, e.Args = batch.Message(message.Items...), fields(p.value().decoded())
	end := event.End{Time: e.Time, Ending: trace.Returned}
	if thrown := p.thrown(); thrown != nil {
		end.Error = &thrown.Error
		if parent.request != nil && parent.request.escaped.Thrown == nil {
			parent.request.escaped.Thrown = thrown
		}
	}
	parent.handle.Effect(e).End(end)
}
