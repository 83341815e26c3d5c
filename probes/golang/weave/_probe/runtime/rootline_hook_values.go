package runtime

import "internal/abi"

// A hook builds a value from these types: a named field, a value with a rule for the collector, and the start of a body.
type (
	rlNamedValue = struct {
		Name  string
		Value any
	}
	rlValueWithRule = struct {
		Rule  string
		Value any
	}
	rlBodyStart = struct {
		Start []byte
		More  int
	}
)

// hookValue writes a value if it has one of the types above, and reports whether it has.
func (w *rlWalker) hookValue(raw *_type, at rlAddress) bool {
	switch raw {
	case abi.TypeFor[[]rlNamedValue]():
		anything := rlTypeOf(abi.TypeFor[any]())
		items, length, shown := at.pointer(), int((at + 8).word()), 0
		w.open(rlKindRecord, "")
		for ; shown < min(length, w.limits.items) && w.hasRoom(); shown, items = shown+1, items+32 {
			w.out = append(w.out, rlTagName)
			w.copyString(items)
			w.value(anything, items+16)
		}
		w.close(length - shown)
	case abi.TypeFor[rlValueWithRule]():
		w.out = append(w.out, rlTagShown)
		w.copyString(at)
		w.string("")
		w.value(rlTypeOf(abi.TypeFor[any]()), at+16)
	case abi.TypeFor[rlBodyStart]():
		w.out = append(w.out, rlTagText, rlKindBytes)
		w.copyString(at)
		w.uint(rlZigzag(int((at + 24).word())))
	default:
		return false
	}
	return true
}

// copyString writes the string or the byte slice at an address, with its length.
func (w *rlWalker) copyString(at rlAddress) {
	n := min(int((at + 8).word()), rlLongestText)
	w.uint(uint64(n))
	w.out = append(w.out, make([]byte, n)...)
	at.pointer().copyTo(w.out[len(w.out)-n:])
}
