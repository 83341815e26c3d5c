package diagnose

import (
	"regexp"

	"github.com/rootline/rootline/effect/kinds"
	"github.com/rootline/rootline/trace"
)

// routineHeader matches the headers that a client library adds to every request.
var routineHeader = regexp.MustCompile(`(?i)^(accept.*|content-.*|user-agent|host|connection|traceparent)$`)

// addRequestToStub goes on from a value that a test's own server made, such as a count of its requests. It adds the program's request
// that the server was answering, the call that sent it, and the trails of the headers that the program chose.
func (b *chainBuilder) addRequestToStub() {
	if b.TrailEnd.Reason != GivenByTest || !b.TrailEnd.Holder.Valid() || b.TrailEnd.At.Direction != WasStored {
		return
	}
	request := trace.Find(b.TrailEnd.Holder.Ancestors(), kinds.IsOutgoing)
	if !request.Valid() || b.isDriver(request.Parent()) || isTestsOwnRequest(request) {
		return
	}
	b.add(Step{Span: request, Relation: Carries, Basis: BasisSent, priority: decisive})
	b.addSender(request, decisive)
	var chosen []trace.Field
	for _, header := range request.Arg(trace.Headers).Items {
		if !routineHeader.MatchString(header.Name) {
			chosen = append(chosen, header)
		}
	}
	b.followOperands(request, chosen, fork{})
}
