package event

import "github.com/rootline/rootline/trace"

// PieceEnd says what ends with a [Piece].
type PieceEnd uint8

// The ends. Each of EndsValue, EndsRow and EndsPart says the same as the one before it, and more.
const (
	// Continues says that the next piece of the part has more of the same value.
	Continues PieceEnd = iota
	// EndsValue ends a bind value, an argument or a header.
	EndsValue
	// EndsRow also ends one execution of a batch.
	EndsRow
	// EndsPart says that the part is now whole.
	EndsPart
	// Unreadable says that the part has more, which the probe cannot give.
	Unreadable
)

// A Piece is some bytes of an effect's payload. The values of an effect are cut short for display, so a probe also sends
// in pieces, from the first byte on, each part that may have been cut. A statement or a body is a single value.
type Piece struct {
	Part trace.Part
	End  PieceEnd
	// Kind and Name are those of the value, and count in its first piece. A piece of kind [trace.Absent] adds no value,
	// and only ends something.
	Kind trace.ValueKind
	Name string
	// Bytes is the text as in [trace.Value.Text]. The probe may use the slice again.
	Bytes []byte
}
