package golang

import (
	"unicode/utf8"

	"github.com/rootline/rootline/probes/event"
	"github.com/rootline/rootline/trace"
)

// Uprobes copy only so much of a program's memory. These functions send what was read whole as an effect's payload, and mark the rest.

// isWhole reports whether nothing was left out in reading a value.
func isWhole(v trace.Value) bool {
	for f := range v.All() {
		switch kind := f.Value.Kind; {
		case f.Value.More != 0, kind == trace.Absent, kind == trace.Elided, kind == trace.Unreadable, kind == trace.Opaque:
			return false
		}
	}
	return true
}

// shortened cuts a text to the size that is shown, between two characters.
func shortened(v trace.Value, size int) trace.Value {
	if v.Kind != trace.String && v.Kind != trace.Bytes || len(v.Text) <= size {
		return v
	}
	for least := size - utf8.UTFMax; size > least+1 && !utf8.RuneStart(v.Text[size]); {
		size--
	}
	if v.More >= 0 {
		v.More += len(v.Text) - size
	}
	v.Text = v.Text[:size]
	return v
}

// sendUnreadable marks a part of an effect's payload as not read whole.
func sendUnreadable(span event.Span, part trace.Part) {
	span.Payload(event.Piece{Part: part, End: event.Unreadable})
}

// sendValues sends some values as one whole part of an effect's payload. The part is marked as unreadable if any value was cut or has
// items.
func sendValues(span event.Span, part trace.Part, values []trace.Field) {
	for _, f := range values {
		if !isWhole(f.Value) || f.Value.Items != nil {
			sendUnreadable(span, part)
			return
		}
		span.Payload(event.Piece{Part: part, End: event.EndsValue, Kind: f.Value.Kind, Name: f.Name, Bytes: []byte(f.Value.Text)})
	}
	span.Payload(event.Piece{Part: part, End: event.EndsPart})
}
