package runtime

import "unsafe"

// rlSendPiece sends some bytes of an effect's payload, in as many records as they need. The last record has the given end.
//
//go:linkname rlSendPiece
func rlSendPiece(span unsafe.Pointer, part, end, kind int, name, text string) {
	if rlState.Load() != rlOn {
		return
	}
	now := nanotime()
	for more := true; more; name = "" {
		piece, pieceEnd := text, end
		more = len(text) > rlMaxPiece
		if more {
			piece, pieceEnd = text[:rlMaxPiece], rlPieceContinues
		}
		text = text[len(piece):]
		rlLock()
		if rlCanWrite() {
			rlBegin(rlRecordPayload, now).uint((*rlSpan)(span).id()).uint(uint64(part)).uint(uint64(pieceEnd)).uint(uint64(kind)).
				string(name).counted(piece).end()
		}
		rlUnlock()
	}
	rlAddOverhead(now)
}
