package inside

import (
	"github.com/rootline/rootline/probes/event"
	"github.com/rootline/rootline/trace"
)

// readPayload reads a piece of an effect's whole payload.
func (p *process) readPayload() {
	s, part, end := p.readSpan(), p.in.Uint(), p.in.Uint()
	piece := event.Piece{
		Part: trace.Part(part), End: event.PieceEnd(end), Kind: trace.ValueKind(p.in.Uint()), Name: p.in.Text(), Bytes: p.in.Bytes(),
	}
	if s.effect != nil && part < uint64(trace.Parts) && end <= uint64(event.Unreadable) && piece.Kind <= trace.Elided {
		s.handle.Payload(piece)
	}
}
