package collector

import (
	"net/http"
	"slices"
	"strings"

	"github.com/rootline/rootline/collector/join"
	"github.com/rootline/rootline/collector/mask"
	"github.com/rootline/rootline/effect"
	httpeffect "github.com/rootline/rootline/effect/http"
	"github.com/rootline/rootline/effect/kinds"
	"github.com/rootline/rootline/probes/event"
	"github.com/rootline/rootline/trace"
)

// An effectState is what the collector keeps of a running effect, beyond what it keeps of any span.
type effectState struct {
	kind *effect.Kind
	// request is how the other end of a request finds it.
	request join.Request[*span]
	// openedScenario says that an incoming request is a scenario of its own.
	openedScenario bool
	// answer is the start of its response, for the message if it failed.
	answer string
	// unmaskedName and unmaskedArgs are kept for the kind's [effect.Masking]. The arguments are kept only if it masks results.
	unmaskedName string
	unmaskedArgs []string
	// parts has those of the payload that have begun and not ended.
	parts                         [trace.Parts]*partReader
	partsEnded                    [trace.Parts]bool
	requestFormat, responseFormat httpeffect.BodyFormat
}

// Connect implements [event.Span]. It records an outgoing request's socket, by which the server's end of the request is joined to it.
func (s *span) Connect(socket event.Socket) {
	p := s.process
	p.lock()
	defer p.mu.Unlock()
	if requests := &p.collector.requests; s.effect != nil && !s.ended && requests.Expect(&s.effect.request, socket) {
		s.amend(&trace.Span{Attributes: requests.Describe(socket, s.effect.kind.Name)})
	}
}

// Effect implements [event.Span]. It masks and writes the start of an effect beneath the span, and keeps the span's pending ancestors. An
// incoming request may get another parent, or a scenario of its own.
func (parent *span) Effect(e event.Effect) event.Span {
	p, c := parent.process, parent.process.collector
	s := &span{process: p, effect: &effectState{kind: kinds.Named(e.Kind)}}
	c.secrets.use(func(masker *mask.Masker) { s.effect.maskStart(masker, &e) })
	s.effect.request = join.Request[*span]{Span: s, Route: e.Route, Traceparent: join.TraceparentOf(&e), Start: e.Time}
	if header := s.effect.request.Traceparent; header != "" {
		e.Attributes = append(e.Attributes, trace.Field{Name: trace.Traceparent, Value: trace.Text(header)})
	}

	c.waitForRoom()
	p.lock()
	defer p.mu.Unlock()
	p.gauge.Effect()
	s.scenario = parent.scenario
	if s.effect.kind.Role == effect.Incoming {
		parent = s.placeRequest(parent, &e)
		e.Attributes = append(e.Attributes, c.requests.Describe(e.Socket, e.Kind)...)
	}
	// A parent in another process is an outgoing request, which has been written and whose ID does not change.
	if parent.process == p {
		parent = parent.keep()
		s.assignID(parent)
	} else {
		s.assignID(nil)
	}
	s.write(&trace.Span{
		ID: s.id, Parent: parent.id, Scenario: s.scenario.id, Process: p.id, Thread: e.Thread, CallLine: e.CallLine, Start: e.Time,
		Kind: e.Kind, Name: e.Name, Args: e.Args, Attributes: e.Attributes,
	})
	return s
}

// maskStart masks the name, the arguments and the attributes with which an effect begins.
func (state *effectState) maskStart(masker *mask.Masker, e *event.Effect) {
	for _, header := range trace.Lookup(e.Args, trace.Headers).Items {
		state.requestFormat.NoteHeader(header.Name, header.Value.Text)
	}
	masking := &state.kind.Masking
	state.unmaskedName = e.Name
	if masking.Result != nil {
		for _, arg := range e.Args {
			state.unmaskedArgs = append(state.unmaskedArgs, arg.Value.Text)
		}
	}
	if masking.Start != nil {
		e.Name, e.Args = masking.Start(masker, e.Name, e.Args)
	}
	masker.Fields(e.Args)
	masker.Fields(e.Attributes)
	if masking.NameIsCode {
		e.Name = masker.Source(e.Name)
	} else {
		e.Name = masker.Text(e.Name)
	}
}

// bodyFormat returns what the headers have said so far of the request's body, or of the response's.
func (state *effectState) bodyFormat(ofResponse bool) *httpeffect.BodyFormat {
	if ofResponse {
		return &state.responseFormat
	}
	return &state.requestFormat
}

// placeRequest chooses an incoming request's scenario, and returns its parent. The server is the span that started the thread which
// serves the request.
func (s *span) placeRequest(server *span, in *event.Effect) *span {
	p := s.process
	in.CallLine = 0
	sender := p.collector.requests.Claim(in, s.effect.request.Traceparent)
	switch {
	case sender != nil && sender.scenario.kind != trace.Program:
		s.scenario = sender.scenario.localIn(p)
		s.scenario.update(func() bool { return s.scenario.tracked.Notice(in.Name) })
		return sender
	case sender == nil && server.scenario.kind == trace.Test && server.scenario.isRunning():
		return server
	}
	request := trace.Scenario{Kind: trace.Request, Name: in.Name, Start: in.Time, LeftOut: in.LeftOut}
	if p.collector.noValues {
		request.Name = trace.RouteOf(in.Name)
	}
	s.scenario, s.effect.openedScenario = p.beginScenario(request, ""), true
	if sender != nil {
		return sender
	}
	return &s.scenario.top
}

// endEffect tells the join table that an effect has ended. For an incoming request it also fails the request's scenario on an error or a
// 5xx status, and finishes the scenario if the request began it.
func (s *span) endEffect(end *event.End, masked *decodedEnd) {
	e := s.effect
	s.process.collector.requests.End(&e.request, end.Time)
	joinedSender := e.kind.Role == effect.Incoming && s.scenario.kind == trace.Request && !e.openedScenario
	if e.openedScenario && end.Ending == trace.Unseen {
		s.scenario.finish(end.Time, trace.Unfinished)
	}
	if !e.openedScenario && !joinedSender || end.Ending == trace.Running || end.Ending == trace.Unseen {
		return
	}
	status := masked.result()
	if masked.Error != nil || status.Int() >= http.StatusInternalServerError {
		failure := &trace.Failure{Time: end.Time, Message: strings.TrimSpace("status " + status.Text + " " + e.answer), Error: masked.Error}
		if masked.Error != nil {
			failure.Message = masked.Error.Message
		}
		if joinedSender {
			s.failSender(failure)
		} else {
			s.failRequest(failure)
		}
	}
	if !joinedSender && status.Kind == trace.Number {
		s.scenario.finish(end.Time, trace.Passed)
	} else if !joinedSender {
		s.scenario.finish(end.Time, trace.Undetermined)
	}
}

// failSender records a served request's failure in the scenario of the request that sent it, since it has no scenario of its own. The
// sender may make light of the failure.
func (s *span) failSender(failure *trace.Failure) {
	s.scenario.update(func() bool {
		s.scenario.failedBeneath = true
		return false
	})
	failure.Message = s.effect.request.Route + ", which it sent, failed: " + failure.Message
	s.scenario.fail(failure, s)
}

// failRequest records a request's own failure in its scenario, before the failures of the requests that it sent. It does nothing if the
// scenario has already failed for another reason.
func (s *span) failRequest(failure *trace.Failure) {
	isExplained := false
	s.scenario.update(func() bool {
		isExplained = s.scenario.record.Outcome == trace.Failed && !s.scenario.failedBeneath
		return false
	})
	if isExplained {
		return
	}
	s.scenario.fail(failure, s)
	s.scenario.update(func() bool {
		all := s.scenario.record.Failures
		last := len(all) - 1
		if last < 1 || all[last].Span != s.id {
			return false
		}
		s.scenario.record.Failures = slices.Concat(all[last:], all[:last])
		return true
	})
}

// Amend implements [event.Span]. It masks and writes a result or an HTTP body that the probe learned late.
func (s *span) Amend(more event.Amendment) {
	s.process.lock()
	defer s.process.mu.Unlock()
	later := trace.Span{Result: more.Result}
	if s.effect != nil && more.RequestBody.Text != "" {
		later.Args = []trace.Field{{Name: trace.Body, Value: httpeffect.ParseBody(s.effect.requestFormat.Decode(more.RequestBody))}}
	}
	if s.effect != nil && more.ResponseBody.Text != "" {
		body := s.effect.responseFormat.Decode(more.ResponseBody)
		if s.effect.kind.Role == effect.Incoming && body.Kind != trace.Unreadable {
			s.effect.answer = strings.ToValidUTF8(body.Text, "")
		}
		later.Attributes = []trace.Field{{Name: trace.ResponseBody, Value: httpeffect.ParseBody(body)}}
	}
	if s.kept && (len(later.Args)+len(later.Attributes) > 0 || later.Result.Kind != trace.Absent) {
		s.process.collector.secrets.use(func(masker *mask.Masker) {
			if s.effect != nil && s.effect.kind.Masking.Result != nil && later.Result.Kind != trace.Absent {
				s.effect.kind.Masking.Result(masker, s.effect.unmaskedName, s.effect.unmaskedArgs, &later.Result)
			}
			masker.Value("", &later.Result)
			masker.Fields(later.Args)
			masker.Fields(later.Attributes)
		})
		s.amend(&later)
	}
}
