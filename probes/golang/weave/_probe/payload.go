package probe

import "unsafe"

// Each package that has hooks gets a copy of this file.

// rlSafeNodes is below the limit on an effect's nodes by more than the wrappers of its values take.
const rlSafeNodes = rlGoEffectNodes - 16

// An rlPart is one part of an effect's payload that is being sent.
type rlPart struct {
	span       unsafe.Pointer
	part, size int
	ended      bool
}

// send sends one piece of the part, unless the part has ended. A part that grows past rlMaxPart ends as unreadable.
func (p *rlPart) send(end, kind int, name, text string) {
	if p.ended {
		return
	}
	p.size += len(name) + len(text)
	if p.size > rlMaxPart {
		end, kind, name, text = rlPieceUnreadable, rlKindAbsent, "", ""
	}
	p.ended = end >= rlPieceEndsPart
	rlSendPiece(p.span, p.part, end, kind, name, text)
}

// end ends the part, as whole or else as having more that cannot be read.
func (p *rlPart) end(whole bool) {
	if whole {
		p.send(rlPieceEndsPart, rlKindAbsent, "", "")
	} else {
		p.send(rlPieceUnreadable, rlKindAbsent, "", "")
	}
}

// rlSendUnreadable marks a part of an effect's payload as not read whole.
func rlSendUnreadable(span unsafe.Pointer, part int) {
	rlSendPiece(span, part, rlPieceUnreadable, rlKindAbsent, "", "")
}

// rlSendStatement sends the whole of a statement, or of an outgoing request's method, path and query.
func rlSendStatement(span unsafe.Pointer, text string) {
	(&rlPart{span: span, part: rlPartStatement}).send(rlPieceEndsPart, rlKindString, "", text)
}

// rlText and rlBytes do not copy, so their results must not be kept or changed.

// rlText returns bytes as a string without copying them, so the result must not be kept.
func rlText(data []byte) string { return unsafe.String(unsafe.SliceData(data), len(data)) }

// rlBytes returns a string as bytes without copying it, so the result must not be kept or changed.
func rlBytes(text string) []byte { return unsafe.Slice(unsafe.StringData(text), len(text)) }

//go:linkname rlSendPiece runtime.rlSendPiece
func rlSendPiece(span unsafe.Pointer, part, end, kind int, name, text string)
