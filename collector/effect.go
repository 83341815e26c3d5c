package collector

import (
	"slices"
	"strings"

	"github.com/rootline/rootline/probes/event"
	"github.com/rootline/rootline/trace"
)

// maxSockets bounds the connections whose requests are being counted.
const maxSockets = 1 << 16

// An effect is what a span that is no call needs beyond its first record.
type effect struct {
	kind  trace.Kind
	route string
	// peer is the key under which an outgoing request waits for its other end.
	peer string
	// opened says that an incoming request is a scenario of its own.
	opened bool
	// answer is the start of its response, for the message if it failed.
	answer string
}

// sockets joins the two ends of a request, with no header added.
type sockets struct {
	waiting  map[string][]*span
	requests map[socketEnd]int64
}

type socketEnd struct {
	event.Socket
	kind trace.Kind
}

// peer returns what both ends of a socket know it by. The client of a Unix socket has no name.
func peer(socket event.Socket) string {
	if strings.Contains(socket.Client, ":") {
		return socket.Client
	}
	return socket.Server
}

// describe counts a request on its socket, and returns the attributes that say which it is.
func (s *sockets) describe(socket event.Socket, kind trace.Kind) []trace.Field {
	if socket == (event.Socket{}) {
		return nil
	}
	if s.requests == nil || len(s.requests) >= maxSockets {
		s.requests = map[socketEnd]int64{}
	}
	end := socketEnd{socket, kind}
	s.requests[end]++
	return []trace.Field{
		{Name: trace.ClientAddress, Value: trace.Text(socket.Client)},
		{Name: trace.ServerAddress, Value: trace.Text(socket.Server)},
		{Name: trace.ConnectionSequence, Value: trace.Int(s.requests[end])},
	}
}

// claim returns the outgoing request that an incoming one is the other end of, or nil.
func (s *sockets) claim(in *event.Effect) *span {
	waiting := s.waiting[peer(in.Socket)]
	if len(waiting) == 0 {
		return nil
	}
	// Several wait only where requests share a socket, as under HTTP/2.
	out := waiting[max(slices.IndexFunc(waiting, func(out *span) bool { return out.effect.route == in.Route }), 0)]
	s.forget(out)
	return out
}

func (s *sockets) forget(out *span) {
	key := out.effect.peer
	if rest := slices.DeleteFunc(s.waiting[key], func(other *span) bool { return other == out }); len(rest) > 0 {
		s.waiting[key] = rest
	} else {
		delete(s.waiting, key)
	}
}

func (s *span) Connect(socket event.Socket) {
	p := s.process
	p.mu.Lock()
	defer p.mu.Unlock()
	if s.effect == nil || s.ended || peer(socket) == "" || peer(socket) == s.effect.peer {
		return
	}
	if p.sockets.waiting == nil {
		p.sockets.waiting = map[string][]*span{}
	}
	// A retry moves the request to another socket.
	p.sockets.forget(s)
	s.effect.peer = peer(socket)
	p.sockets.waiting[s.effect.peer] = append(p.sockets.waiting[s.effect.peer], s)
	s.amend(&trace.Span{Attributes: p.sockets.describe(socket, trace.HTTPOut)})
}

func (parent *span) Effect(e event.Effect) event.Span {
	p := parent.process
	p.mu.Lock()
	defer p.mu.Unlock()
	maskName := p.masker.Text
	if e.Kind == trace.SQL {
		e.Name, maskName = p.masker.Statement(e.Name, e.Args), p.masker.Source
	}
	p.masker.Fields(e.Args)
	p.masker.Fields(e.Attributes)
	e.Name = maskName(e.Name)

	s := &span{scenario: parent.scenario, process: p, effect: &effect{kind: e.Kind, route: e.Route}}
	if e.Kind == trace.HTTPIn {
		parent = s.place(parent, &e)
		e.Attributes = append(e.Attributes, p.sockets.describe(e.Socket, e.Kind)...)
	}
	var record trace.Span
	s.number(&record, parent.keep(), &e.Begin)
	record.Kind, record.Name, record.Args, record.Attributes = e.Kind, e.Name, e.Args, e.Attributes
	p.writer.Span(&record)
	return s
}

// place chooses an incoming request's scenario, and returns its parent. The server is the
// span that started the thread which serves the request.
func (s *span) place(server *span, in *event.Effect) *span {
	in.CallLine = 0
	out := s.process.sockets.claim(in)
	switch {
	case out != nil && out.scenario.record.Kind != trace.Program:
		s.scenario = out.scenario
		return out
	case out == nil && server.scenario.record.Kind == trace.Test && server.scenario.running():
		return server
	}
	s.scenario = s.process.begin(trace.Scenario{Kind: trace.Request, Name: in.Name, Start: in.Time})
	s.effect.opened = true
	if out != nil {
		return out
	}
	return &s.scenario.top
}

func (s *span) endEffect(end *trace.Span) {
	s.process.sockets.forget(s)
	if !s.effect.opened || end.Ending == trace.Running || end.Ending == trace.Unseen {
		return
	}
	switch {
	case s.scenario.record.Outcome == trace.Failed:
	case end.Error != nil:
		s.scenario.fail(&trace.Failure{Time: end.End, Message: end.Error.Message, Error: end.Error}, s)
	case end.Result.Int() >= 500:
		s.scenario.fail(&trace.Failure{Time: end.End, Message: strings.TrimSpace("status " + end.Result.Text + " " + s.effect.answer)}, s)
	}
	s.scenario.finish(end.End, trace.Passed)
}

func (s *span) Amend(more event.Amendment) {
	s.process.mu.Lock()
	defer s.process.mu.Unlock()
	record := trace.Span{Result: more.Result}
	if more.RequestBody.Text != "" {
		record.Args = []trace.Field{{Name: trace.Body, Value: parseBody(more.RequestBody)}}
	}
	if more.ResponseBody.Text != "" {
		if s.effect != nil && s.effect.opened {
			s.effect.answer = strings.ToValidUTF8(more.ResponseBody.Text, "")
		}
		record.Attributes = []trace.Field{{Name: trace.ResponseBody, Value: parseBody(more.ResponseBody)}}
	}
	if s.kept && (len(record.Args)+len(record.Attributes) > 0 || record.Result.Kind != trace.Absent) {
		s.process.masker.Value("", &record.Result)
		s.process.masker.Fields(record.Args)
		s.process.masker.Fields(record.Attributes)
		s.amend(&record)
	}
}
