package collector

import (
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/rootline/rootline/probes/event"
	"github.com/rootline/rootline/trace"
)

// An effect is what a span that is no call needs beyond its first record.
type effect struct {
	kind  trace.Kind
	route string
	// An outgoing request waits for its other end under its clues, of which the first is its peer.
	peer, traceparent string
	clues             []clue
	start, end        time.Duration
	// opened says that an incoming request is a scenario of its own.
	opened bool
	// answer is the start of its response, for the message if it failed.
	answer string
	// statement is a SQL span's, with no secret masked.
	statement string
	// command is set for a command to a store.
	command *storeCommand
	// parts has those of the payload that have begun and not ended.
	parts                         [trace.Parts]*partReader
	partsEnded                    [trace.Parts]bool
	requestFormat, responseFormat bodyFormat
}

func (s *span) Connect(socket event.Socket) {
	p := s.process
	p.mu.Lock()
	defer p.mu.Unlock()
	if s.effect == nil || s.ended || peer(socket) == "" || peer(socket) == s.effect.peer {
		return
	}
	s.effect.peer = peer(socket)
	p.sockets.expect(s, socket)
	s.amend(&trace.Span{Attributes: p.sockets.describe(socket, trace.HTTPOut)})
}

func (parent *span) Effect(e event.Effect) event.Span {
	p := parent.process
	p.mu.Lock()
	defer p.mu.Unlock()
	p.makeRoom()
	p.payEffect()
	s := &span{scenario: parent.scenario, process: p, effect: &effect{kind: e.Kind, route: e.Route, start: e.Time}}
	for _, header := range trace.Lookup(e.Args, trace.Headers).Items {
		s.effect.noteHeader(false, header.Name, header.Value.Text)
	}
	maskName := p.masker.Text
	switch e.Kind {
	case trace.SQL:
		s.effect.statement = e.Name
		e.Name, maskName = p.masker.Statement(e.Name, e.Args), p.masker.Source
	case trace.Store:
		s.effect.command = newStoreCommand(e.Name, e.Args)
		s.effect.command.maskArguments(p.masker, e.Args)
	case trace.HTTPOut:
		e.Name, e.Args = partQuery(e.Name, e.Args)
	}
	p.masker.Fields(e.Args)
	p.masker.Fields(e.Attributes)
	e.Name = maskName(e.Name)

	if s.effect.traceparent = traceparentOf(&e); s.effect.traceparent != "" {
		e.Attributes = append(e.Attributes, trace.Field{Name: trace.Traceparent, Value: trace.Text(s.effect.traceparent)})
	}
	if e.Kind == trace.HTTPIn {
		parent = s.place(parent, &e)
		e.Attributes = append(e.Attributes, p.sockets.describe(e.Socket, e.Kind)...)
	}
	s.number(parent.keep())
	record := s.firstRecord(&e.Begin)
	record.Kind, record.Name, record.Args, record.Attributes = e.Kind, e.Name, e.Args, e.Attributes
	s.write(&record)
	return s
}

// partQuery moves the query of a request's URL to its arguments, where a server has it too.
func partQuery(name string, args []trace.Field) (string, []trace.Field) {
	name, query, _ := strings.Cut(name, "?")
	if query != "" {
		args = append(args, trace.Field{Name: trace.Query, Value: trace.Text(query)})
	}
	return name, args
}

// place chooses an incoming request's scenario, and returns its parent. The server is the
// span that started the thread which serves the request.
func (s *span) place(server *span, in *event.Effect) *span {
	in.CallLine = 0
	out := s.process.sockets.claim(in, s.effect.traceparent)
	switch {
	case out != nil && out.scenario.record.Kind != trace.Program:
		s.scenario = out.scenario
		s.process.keeper.notice(s.scenario, in.Name)
		return out
	case out == nil && server.scenario.record.Kind == trace.Test && server.scenario.running():
		return server
	}
	request := trace.Scenario{Kind: trace.Request, Name: in.Name, Start: in.Time, LeftOut: in.LeftOut}
	if s.process.noValues {
		request.Name = trace.RouteOf(in.Name)
	}
	s.scenario = s.process.begin(request)
	s.effect.opened = true
	if out != nil {
		return out
	}
	return &s.scenario.top
}

func (s *span) endEffect(end *trace.Span) {
	s.process.sockets.end(s, end.End)
	joined := s.effect.kind == trace.HTTPIn && s.scenario.record.Kind == trace.Request && !s.effect.opened
	if s.effect.opened && end.Ending == trace.Unseen {
		s.scenario.finish(end.End, trace.Unfinished)
	}
	if !s.effect.opened && !joined || end.Ending == trace.Running || end.Ending == trace.Unseen {
		return
	}
	failure := &trace.Failure{Time: end.End, Message: strings.TrimSpace("status " + end.Result.Text + " " + s.effect.answer), Error: end.Error}
	if end.Error != nil {
		failure.Message = end.Error.Message
	}
	switch failed := end.Error != nil || end.Result.Int() >= http.StatusInternalServerError; {
	case failed && joined:
		// Its sender may make light of it, and it has no scenario of its own.
		failure.Message, s.scenario.failedBeneath = s.effect.route+", which it sent, failed: "+failure.Message, true
		s.scenario.fail(failure, s)
	case failed && (s.scenario.record.Outcome != trace.Failed || s.scenario.failedBeneath):
		s.scenario.fail(failure, s)
		// The request's own failure goes first.
		if all := s.scenario.record.Failures; all[len(all)-1].Span == s.id {
			s.scenario.record.Failures = slices.Concat(all[len(all)-1:], all[:len(all)-1])
		}
	}
	if !joined && end.Result.Kind == trace.Number {
		s.scenario.finish(end.End, trace.Passed)
	} else if !joined {
		s.scenario.finish(end.End, trace.Undetermined)
	}
}

func (s *span) Amend(more event.Amendment) {
	s.process.mu.Lock()
	defer s.process.mu.Unlock()
	record := trace.Span{Result: more.Result}
	if s.effect != nil && more.RequestBody.Text != "" {
		record.Args = []trace.Field{{Name: trace.Body, Value: parseBody(s.effect.requestFormat.decode(more.RequestBody))}}
	}
	if s.effect != nil && more.ResponseBody.Text != "" {
		body := s.effect.responseFormat.decode(more.ResponseBody)
		if s.effect.kind == trace.HTTPIn {
			s.effect.answer = strings.ToValidUTF8(body.Text, "")
		}
		record.Attributes = []trace.Field{{Name: trace.ResponseBody, Value: parseBody(body)}}
	}
	if s.kept && (len(record.Args)+len(record.Attributes) > 0 || record.Result.Kind != trace.Absent) {
		s.process.masker.Value("", &record.Result)
		s.process.masker.Fields(record.Args)
		s.process.masker.Fields(record.Attributes)
		s.amend(&record)
	}
}
