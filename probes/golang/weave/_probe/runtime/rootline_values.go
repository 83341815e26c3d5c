package runtime

import (
	"internal/abi"
	"unsafe"
)

// rlLimits bound what is read of one value. The fields are those of govalue.Limits.
type rlLimits struct {
	depth, items, text, nodes int
	logged                    bool
}

var (
	rlArgumentLimits = rlLimits{depth: rlGoCallDepth, items: rlCallItems, text: rlCallText, nodes: rlGoCallNodes}
	rlResultLimits   = rlLimits{depth: rlGoCallDepth, items: rlCallItems, text: rlGoResultText, nodes: rlGoCallNodes}
	rlEffectLimits   = rlLimits{depth: rlGoEffectDepth, items: rlGoEffectItems, text: rlGoEffectText, nodes: rlGoEffectNodes}
	rlSQLLimits      = rlLimits{depth: rlGoEffectDepth, items: rlGoEffectItems, text: rlGoBindText, nodes: rlGoEffectNodes}
	rlLogLimits      = rlLimits{depth: rlGoEffectDepth, items: rlGoEffectItems, text: rlGoEffectText, nodes: rlGoEffectNodes, logged: true}
)

const (
	// Past rlMaxValueBytes a value is cut short, so that it fits in a batch.
	rlMaxValueBytes = 24 << 10
	// rlMaxGroups bounds the search of a map that was once large.
	rlMaxGroups = 64
)

// An rlValue is an encoded value, with a fingerprint by which the probe recognises it. The zero rlValue stands for no value.
type rlValue struct {
	bytes       []byte
	fingerprint uint64
}

// An rlWalker encodes values to match what govalue.Decoder decodes. It calls none of the program's code. Nor does it call the runtime's
// map code, which would crash the process on a write by another goroutine.
type rlWalker struct {
	rlEncoder
	limits *rlLimits
	// start is where the value that is being written begins.
	start                 int
	nodes, depth, nesting int
	// label is the type that the next struct is shown with.
	label string

	// walks counts the pointers that were encoded before the cache was made.
	walks int
	cache *[32]rlCachedEncoding
	// caching is the cache entry that is being filled, or nil.
	caching *rlCachedEncoding
}

// finish returns the value that has been written since start.
func (w *rlWalker) finish() rlValue {
	bytes := w.out[w.start:]
	return rlValue{bytes, uint64(memhash(unsafe.Pointer(&bytes[0]), 0, uintptr(len(bytes)))) | 1<<63}
}

// encode returns the value of a type at an address.
func (w *rlWalker) encode(t *rlType, at rlAddress) rlValue {
	w.start = len(w.out)
	if abi.Int <= t.kind && t.kind <= abi.Int64 && t.rule == "" {
		// The commonest value needs no walk and no hash. Its fingerprint is exact, and lacks the top bit that hashes have.
		unused := 64 - 8*t.size
		if n := int(at.bits(t.size)) << unused >> unused; n == int(int32(n)) {
			w.integer(n)
			return rlValue{w.out[w.start:], uint64(uint32(n)^uint32(n)>>15) | 1<<62}
		}
	}
	if fingerprint := w.encodeGuarded(t, at); fingerprint != 0 {
		return rlValue{w.out[w.start:], fingerprint}
	}
	return w.finish()
}

// encodeError returns a result encoded as an error, even if its type is no interface.
func (w *rlWalker) encodeError(t *rlType, at rlAddress) rlValue {
	w.start = len(w.out)
	if t.kind != abi.Interface {
		w.asError(t)
	}
	w.encodeGuarded(t, at)
	return w.finish()
}

// plainText returns one of the probe's own texts as an encoded string.
func (w *rlWalker) plainText(text string) rlValue {
	w.start = len(w.out)
	w.text(rlKindString, text, 0)
	return w.finish()
}

// encodeGuarded writes a value, and survives a fault on a string, a slice or an interface of which another goroutine has written half.
// It returns the value's fingerprint if the cache has it, or else 0.
func (w *rlWalker) encodeGuarded(t *rlType, at rlAddress) (fingerprint uint64) {
	w.nodes, w.depth, w.nesting = 0, 0, 0
	if !t.raw.Pointers() {
		w.value(t, at)
		return 0
	}
	gp, before, done := getg(), len(w.out), false
	was := gp.paniconfault
	gp.paniconfault = true
	defer func() {
		gp.paniconfault = was
		if !done && recover() != nil {
			w.out, w.label, w.caching = w.out[:before], "", nil
			w.text(rlKindUnreadable, "bad address", 0)
		}
	}()
	if t.kind == abi.Pointer && before == w.start {
		fingerprint = w.encodeCached(t, at)
	} else {
		w.value(t, at)
	}
	done = true
	return fingerprint
}

// hasRoom reports whether the value is still within the limits on nodes and bytes.
func (w *rlWalker) hasRoom() bool {
	return w.nodes < w.limits.nodes && len(w.out)-w.start < rlMaxValueBytes
}

// elided writes the mark for a value that the limits leave out.
func (w *rlWalker) elided() { w.text(rlKindElided, "", 0) }

// null writes a nil.
func (w *rlWalker) null() { w.text(rlKindNull, "nil", 0) }

// value writes a value of any kind.
func (w *rlWalker) value(t *rlType, at rlAddress) {
	w.nodes++
	if w.nesting >= rlMaxNesting {
		w.elided()
		return
	}
	w.nesting++
	if t.rule != "" {
		w.shown(t.rule, "")
	}
	switch t.kind {
	case abi.Struct:
		w.record(t, at)
	case abi.Array:
		w.list(t.element(), at, t.raw.Len())
	case abi.String:
		w.bytes(rlKindString, at.pointer(), int((at + 8).word()))
	case abi.Interface, abi.Pointer, abi.Slice, abi.Map, abi.Func, abi.Chan, abi.UnsafePointer:
		w.reference(t, at)
	default:
		w.scalar(t, at)
	}
	w.nesting--
}

// scalar writes a bool or a number. A float is sent as its bits, for the collector to format.
func (w *rlWalker) scalar(t *rlType, at rlAddress) {
	switch bits := at.bits(min(t.size, 8)); {
	case t.kind == abi.Bool && bits != 0:
		w.text(rlKindBool, "true", 0)
	case t.kind == abi.Bool:
		w.text(rlKindBool, "false", 0)
	case t.kind <= abi.Int64:
		unused := 64 - 8*t.size
		w.integer(int(bits) << unused >> unused)
	case t.kind <= abi.Uintptr:
		w.unsigned(bits)
	case t.kind == abi.Complex128:
		w.shown("complex128", "")
		w.open(rlKindList, "")
		w.integer(int(bits))
		w.integer(int((at + 8).word()))
		w.close(0)
	default:
		w.shown(t.kind.String(), "")
		w.integer(int(bits))
	}
}

// reference writes a value whose first word is a pointer.
func (w *rlWalker) reference(t *rlType, at rlAddress) {
	switch to := at.pointer(); {
	case to == 0:
		w.null()
	case t.opaque || t.kind == abi.Chan || t.kind == abi.UnsafePointer:
		w.text(rlKindOpaque, t.name, 0)
	case t.kind == abi.Interface:
		w.dynamic(t, at)
	case t.kind == abi.Slice:
		w.list(t.element(), to, int((at + 8).word()))
	case t.kind == abi.Map:
		w.entries(t, to)
	case t.kind == abi.Func:
		w.shown("func", "")
		w.willRead(to, 8)
		w.text(rlKindString, funcname(findfunc(to.word())), 0)
	default:
		w.follow(t.element(), to)
	}
}

// follow writes the target of a pointer, if the limit on depth allows.
func (w *rlWalker) follow(t *rlType, at rlAddress) {
	switch {
	case t.id == "reflect.rtype" || t.id == "internal/abi.Type":
		if described := rlDescriptor(uintptr(at)); described != nil {
			w.text(rlKindSymbol, toRType(described).string(), 0)
		} else {
			w.text(rlKindUnreadable, "type made at run time", 0)
		}
	case t.opaque || t.size == 0:
		w.value(t, at)
	case w.depth+t.cost > w.limits.depth:
		w.elided()
	default:
		w.depth += t.cost
		w.willRead(at, t.size)
		w.value(t, at)
		w.depth -= t.cost
	}
}

// bytes writes a string or a byte slice, cut to the limit on text.
func (w *rlWalker) bytes(kind int, at rlAddress, length int) {
	if uint(length) >= 1<<48 {
		w.text(rlKindUnreadable, "bad length", 0)
		return
	}
	n := min(length, w.limits.text)
	if len(w.out)-w.start >= rlMaxValueBytes {
		n = 0
	}
	// A cut falls between two characters.
	for last := n; n < length && last > max(n-4, 0); last-- {
		if first := (at + rlAddress(last-1)).bits(1); first&0xc0 != 0x80 {
			if needs := 2 + int(first>>5&1) + int(first>>5&(first>>4)&1); first >= 0xc2 && first <= 0xf4 && last-1+needs > n {
				n = last - 1
			}
			break
		}
	}
	w.nodes += n / rlGoBytesPerNode
	// Even a string's memory may have been freed, and used for another as long.
	w.willRead(at, uintptr(n))
	w.out = append(w.out, rlTagText, byte(kind))
	w.uint(uint64(n))
	w.out = append(w.out, make([]byte, n)...)
	at.copyTo(w.out[len(w.out)-n:])
	w.uint(rlZigzag(length - n))
}

// list writes the first elements of an array or a slice, and the count of the rest. Bytes are written as text.
func (w *rlWalker) list(elem *rlType, at rlAddress, length int) {
	if elem.kind == abi.Uint8 && elem.pkg == "" || uint(length) >= 1<<48 {
		w.bytes(rlKindBytes, at, length)
		return
	}
	w.open(rlKindList, "")
	w.willRead(at, uintptr(min(length, w.limits.items))*elem.size)
	shown := 0
	for ; shown < min(length, w.limits.items) && w.hasRoom(); shown++ {
		w.value(elem, at+rlAddress(uintptr(shown)*elem.size))
	}
	w.close(length - shown)
}

// record writes a struct.
func (w *rlWalker) record(t *rlType, at rlAddress) {
	if t.opaque {
		w.text(rlKindOpaque, t.name, 0)
		return
	}
	w.open(rlKindRecord, w.label)
	w.label = ""
	wide, zeros, more := len(t.fields) > rlWideStruct, 0, 0
	for i := range t.fields {
		f := &t.fields[i]
		part := at + rlAddress(f.offset)
		if wide && (f.firstWordDecides && part.word() == 0 || !f.firstWordDecides && part.isZero(f.raw.Size_)) {
			zeros++
			continue
		}
		// Past the limit a field still shows if it is cheap.
		kind := f.raw.Kind()
		affordable := w.hasRoom() || (kind < abi.Array || kind == abi.String) && len(w.out)-w.start < rlMaxValueBytes
		if wide && !affordable {
			more++
		} else if w.named(rlTagName, f.name); affordable {
			w.value(f.of(), part)
		} else {
			w.elided()
		}
	}
	if zeros > 0 {
		w.named(rlTagName, "")
		w.shown("zeros", "")
		w.integer(zeros)
	}
	if t.id == "log/slog.Value" && w.typeNameIn(at+8) == "slog.stringptr" {
		w.named(rlTagName, "text")
		w.bytes(rlKindString, (at + 16).pointer(), int(at.word()))
	}
	w.close(more)
}

// typeNameIn returns the name of the type in an empty interface.
func (w *rlWalker) typeNameIn(at rlAddress) string {
	if raw := rlDescriptor(at.word()); raw != nil {
		return rlTypeOf(raw).name
	}
	return ""
}

// asError marks the next value as an error, whose message the collector builds from its fields.
func (w *rlWalker) asError(t *rlType) {
	named := t
	if t.kind == abi.Pointer && t.pkg == "" {
		named = t.element()
	}
	w.shown("error "+named.id, t.name)
}

// rlDynamicType returns the type that an interface holds. It returns nil for a nil interface, and for a type made at run time.
func rlDynamicType(static *rlType, at rlAddress) *_type {
	word := at.word()
	if word != 0 && len(static.raw.InterfaceType().Methods) > 0 {
		word = rlAddress(word + 8).word()
	}
	return rlDescriptor(word)
}

// dynamic writes the value that an interface holds, with its type, and as an error if it is one.
func (w *rlWalker) dynamic(static *rlType, at rlAddress) {
	raw, hasMethods := rlDynamicType(static, at), len(static.raw.InterfaceType().Methods) > 0
	if raw == nil {
		w.text(rlKindUnreadable, "type made at run time", 0)
		return
	}
	t, data := rlTypeOf(raw), at+8
	if !raw.IsDirectIface() {
		data = data.pointer()
		w.willRead(data, t.size)
	}
	base := t
	if t.kind == abi.Pointer {
		base = t.element()
	}
	switch {
	case t.logValuer && w.limits.logged:
		w.text(rlKindOpaque, t.name, 0)
		return
	case w.hookValue(raw, data):
		return
	case static.id == "error" || !hasMethods && t.isError:
		w.asError(t)
	case t.pkg == "" && base.pkg == "":
	case base.kind == abi.Struct && base.rule == "":
		w.label = t.name
	default:
		w.shown("", t.name)
	}
	w.value(t, data)
	w.label = ""
}

// entries writes a map's first entries, and the count of the rest. It reads a small map's one group, or the groups of a large one's first
// table.
func (w *rlWalker) entries(t *rlType, header rlAddress) {
	const groupSlots, unused = 8, 0x80
	key, elem, step, groupSize := t.slots()
	w.willRead(header, 32)
	left, groups, count := int(min(header.word(), 1<<48)), (header + 16).pointer(), uintptr(1)
	if left > 0 && (header+24).word() != 0 {
		table := groups.pointer()
		w.willRead(groups, 8)
		w.willRead(table, 32)
		groups, count = (table + 16).pointer(), min((table+24).word()+1, rlMaxGroups)
	}
	if left > 0 {
		w.willRead(groups, count*groupSize)
	}
	w.shown("map", "")
	w.open(rlKindMap, "")
	for i, shown := uintptr(0), 0; i < count*groupSlots && left > 0 && shown < w.limits.items && w.hasRoom(); i++ {
		group := groups + rlAddress(i/groupSlots*groupSize)
		if (group+rlAddress(i%groupSlots)).bits(1)&unused == 0 {
			slot := group + rlAddress(i%groupSlots*step)
			w.out = append(w.out, rlTagKey)
			w.value(key.of(), slot+rlAddress(key.offset))
			w.value(elem.of(), slot+rlAddress(elem.offset))
			shown, left = shown+1, left-1
		}
	}
	w.close(left)
}
