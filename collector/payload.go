package collector

import "github.com/rootline/rootline/probes/event"

func (*span) Payload(event.Piece) {}
