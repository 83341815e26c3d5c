package runtime

import (
	"internal/abi"
	"unsafe"
)

// rlLimits are govalue.Limits.
type rlLimits struct {
	depth, items, text, nodes int
	logged                    bool
}

var (
	rlArgumentLimits = rlLimits{depth: 2, items: 8, text: 256, nodes: 64}
	rlResultLimits   = rlLimits{depth: 2, items: 8, text: 512, nodes: 64}
	rlEffectLimits   = rlLimits{depth: 4, items: rlEffectItems, text: rlEffectText, nodes: rlEffectNodes}
	rlSQLLimits      = rlLimits{depth: 4, items: rlEffectItems, text: rlBindText, nodes: rlEffectNodes}
	rlLogLimits      = rlLimits{depth: 4, items: rlEffectItems, text: rlEffectText, nodes: rlEffectNodes, logged: true}
)

const (
	// rlMostNesting stops a container that holds itself, within what the collector takes.
	rlMostNesting = 20
	// Past rlMostBytes a value is cut short, so that it fits in a batch.
	rlMostBytes = 24 << 10
	// rlWideStruct is the number of fields beyond which those that are zero are only counted.
	rlWideStruct = 16
	// rlMostGroups bounds the search of a map that was once large.
	rlMostGroups = 64
)

// An rlWalker encodes values as govalue.Decoder decodes them. It calls nothing of the program's, nor of the
// runtime's maps, which would die of a write by another goroutine.
type rlWalker struct {
	rlEncoder
	limits *rlLimits
	// start is where the value that is being written begins.
	start                 int
	nodes, depth, nesting int
	// label is the type that the next struct is shown with.
	label string

	walks int
	memos *[32]rlMemo
	// memo is the one that is being made.
	memo *rlMemo
}

// startWalk makes the lane busy. What the walker returns is valid until the next start.
func (l *rlLane) startWalk(limits *rlLimits) *rlWalker {
	l.busy, l.walker.limits, l.walker.out = true, limits, l.walker.out[:0]
	return &l.walker
}

func (w *rlWalker) finish() rlValue {
	bytes := w.out[w.start:]
	return rlValue{bytes, uint64(memhash(unsafe.Pointer(&bytes[0]), 0, uintptr(len(bytes)))) | 1<<63}
}

func (w *rlWalker) encode(t *rlType, at rlAddress) rlValue {
	w.start = len(w.out)
	if abi.Int <= t.kind && t.kind <= abi.Int64 && t.rule == "" {
		// The commonest value needs no walk and no hash. Its print loses nothing, and lacks the top bit of all others.
		unused := 64 - 8*t.size
		if n := int(at.bits(t.size)) << unused >> unused; n == int(int32(n)) {
			w.integer(n)
			return rlValue{w.out[w.start:], uint64(uint32(n)^uint32(n)>>15) | 1<<62}
		}
	}
	if print := w.guarded(t, at); print != 0 {
		return rlValue{w.out[w.start:], print}
	}
	return w.finish()
}

// encodeError shows a result as an error, even if its type is no interface.
func (w *rlWalker) encodeError(t *rlType, at rlAddress) rlValue {
	if w.start = len(w.out); t.kind != abi.Interface {
		w.asError(t)
	}
	w.guarded(t, at)
	return w.finish()
}

func (w *rlWalker) remark(text string) rlValue {
	w.start = len(w.out)
	w.text(rlKindString, text, 0)
	return w.finish()
}

// guarded survives a string, a slice or an interface of which another goroutine has written half. It returns
// the value's print if it has one at hand.
func (w *rlWalker) guarded(t *rlType, at rlAddress) (print uint64) {
	if w.nodes, w.depth, w.nesting = 0, 0, 0; !t.raw.Pointers() {
		w.value(t, at)
		return 0
	}
	gp, before, done := getg(), len(w.out), false
	was := gp.paniconfault
	gp.paniconfault = true
	defer func() {
		if gp.paniconfault = was; !done && recover() != nil {
			w.out, w.label, w.memo = w.out[:before], "", nil
			w.text(rlKindUnreadable, "bad address", 0)
		}
	}()
	if t.kind == abi.Pointer && before == w.start {
		print = w.remembered(t, at)
	} else {
		w.value(t, at)
	}
	done = true
	return print
}

func (w *rlWalker) hasRoom() bool {
	return w.nodes < w.limits.nodes && len(w.out)-w.start < rlMostBytes
}

func (w *rlWalker) elided() { w.text(rlKindElided, "", 0) }

func (w *rlWalker) null() { w.text(rlKindNull, "nil", 0) }

func (w *rlWalker) value(t *rlType, at rlAddress) {
	if w.nodes++; w.nesting >= rlMostNesting {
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
		w.touch(to, 8)
		w.text(rlKindString, funcname(findfunc(to.word())), 0)
	default:
		w.follow(t.element(), to)
	}
}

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
		w.touch(at, t.size)
		w.value(t, at)
		w.depth -= t.cost
	}
}

func (w *rlWalker) bytes(kind int, at rlAddress, length int) {
	if uint(length) >= 1<<48 {
		w.text(rlKindUnreadable, "bad length", 0)
		return
	}
	n := min(length, w.limits.text)
	if len(w.out)-w.start >= rlMostBytes {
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
	w.nodes += n / rlBytesPerNode
	// Even a string's memory may have been freed, and used for another as long.
	w.touch(at, uintptr(n))
	w.out = append(w.out, rlTagText, byte(kind))
	w.uint(uint64(n))
	w.out = append(w.out, make([]byte, n)...)
	at.copyTo(w.out[len(w.out)-n:])
	w.uint(rlZigzag(length - n))
}

func (w *rlWalker) list(elem *rlType, at rlAddress, length int) {
	if elem.kind == abi.Uint8 && elem.pkg == "" || uint(length) >= 1<<48 {
		w.bytes(rlKindBytes, at, length)
		return
	}
	w.open(rlKindList, "")
	w.touch(at, uintptr(min(length, w.limits.items))*elem.size)
	shown := 0
	for ; shown < min(length, w.limits.items) && w.hasRoom(); shown++ {
		w.value(elem, at+rlAddress(uintptr(shown)*elem.size))
	}
	w.close(length - shown)
}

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
		if wide && (f.telling && part.word() == 0 || !f.telling && part.isZero(f.raw.Size_)) {
			zeros++
			continue
		}
		// Past the limit a field still shows if it is cheap.
		kind := f.raw.Kind()
		affordable := w.hasRoom() || (kind < abi.Array || kind == abi.String) && len(w.out)-w.start < rlMostBytes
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
	if t.id == "log/slog.Value" && w.holds(at+8) == "slog.stringptr" {
		w.named(rlTagName, "text")
		w.bytes(rlKindString, (at + 16).pointer(), int(at.word()))
	}
	w.close(more)
}

// holds returns the name of the type in an empty interface.
func (w *rlWalker) holds(at rlAddress) string {
	if raw := rlDescriptor(at.word()); raw != nil {
		return rlTypeOf(raw).name
	}
	return ""
}

func (w *rlWalker) asError(t *rlType) {
	named := t
	if t.kind == abi.Pointer && t.pkg == "" {
		named = t.element()
	}
	w.shown("error "+named.id, t.name)
}

// dynamic reads what an interface holds.
func (w *rlWalker) dynamic(static *rlType, at rlAddress) {
	word, hasMethods := at.word(), len(static.raw.InterfaceType().Methods) > 0
	if hasMethods {
		word = rlAddress(word + 8).word()
	}
	raw := rlDescriptor(word)
	if raw == nil {
		w.text(rlKindUnreadable, "type made at run time", 0)
		return
	}
	t, data := rlTypeOf(raw), at+8
	if !raw.IsDirectIface() {
		data = data.pointer()
		w.touch(data, t.size)
	}
	base := t
	if t.kind == abi.Pointer {
		base = t.element()
	}
	switch {
	case t.logValuer && w.limits.logged:
		w.text(rlKindOpaque, t.name, 0)
		return
	case w.given(raw, data):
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

// entries reads a small map's one group, or the groups of a large one's first table.
func (w *rlWalker) entries(t *rlType, header rlAddress) {
	const groupSlots, unused = 8, 0x80
	key, elem, step, groupSize := t.slots()
	w.touch(header, 32)
	left, groups, count := int(min(header.word(), 1<<48)), (header + 16).pointer(), uintptr(1)
	if left > 0 && (header+24).word() != 0 {
		table := groups.pointer()
		w.touch(groups, 8)
		w.touch(table, 32)
		groups, count = (table + 16).pointer(), min((table+24).word()+1, rlMostGroups)
	}
	if left > 0 {
		w.touch(groups, count*groupSize)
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
