package trace

import "slices"

// A partKind says which of a span's lists a part adds to.
type partKind uint8

const (
	// These parts hold slots.
	argsPart partKind = iota
	resultsPart
	afterPart
	changedPart
	attributesPart
	payloadPart
	// localsPart belongs to the stepPart before it.
	localsPart
	// These hold plain words.
	stepPart
	namePart
	errorPart
	caughtPart
	morePathPart
	foldPart
	linkPart
)

func (k partKind) holdsSlots() bool { return k <= localsPart }

// A partHeader has a part's kind, the flags of its slots, and how many slots or words it holds. Among a tree's words it comes after
// the place of the span's previous part. Each slot is the value, then the name and the object if the flags say so.
type partHeader uint32

const partKindBits = 4

func newPartHeader(kind partKind, flags uint64, count int) partHeader {
	return partHeader((uint64(count)<<slotFlagBits|flags)<<partKindBits | uint64(kind))
}

func (h partHeader) kind() partKind       { return partKind(h % (1 << partKindBits)) }
func (h partHeader) count() int           { return int(h >> (partKindBits + slotFlagBits)) }
func (h partHeader) has(flag uint32) bool { return uint32(h)>>partKindBits&flag != 0 }

// A storedPart is a view of one part of a span: a list of slots or of plain 32-bit words, such as its arguments, among a tree's words.
type storedPart struct {
	partHeader
	words *paged[uint32]
	// start is the place of the first word after the header.
	start int
}

// A storedSlot is a [Slot] with places in the table.
type storedSlot struct {
	name, value entryIndex
	object      uint32
}

// word returns the 32-bit word at an index after the part's header.
func (p storedPart) word(i int) uint32 { return *p.words.at(p.start + i) }

// wideWord returns the 64-bit number in two words from an index on, the low half first.
func (p storedPart) wideWord(i int) uint64 { return uint64(p.word(i)) | uint64(p.word(i+1))<<32 }

// width is the number of words that each slot takes, or one in a part of plain words.
func (p storedPart) width() int {
	return 1 + int(bitIf(1, p.has(slotsNamed))+bitIf(1, p.has(slotsIdentified)))
}

func (p storedPart) wordCount() int { return p.count() * p.width() }

// slot returns the part's slot at an index.
func (p storedPart) slot(i int) (slot storedSlot) {
	at := i * p.width()
	slot.value = entryIndex(p.word(at))
	if p.has(slotsNamed) {
		slot.name = entryIndex(p.word(at + 1))
	}
	if p.has(slotsIdentified) {
		slot.object = p.word(at + p.width() - 1)
	}
	return slot
}

// partAt returns the part at a place among the words, and the place of the one before it.
func (t *Tree) partAt(place uint32) (p storedPart, previous uint32) {
	return storedPart{partHeader(*t.words.at(int(place) + 1)), &t.words, int(place) + 2}, *t.words.at(int(place))
}

func (n Node) hasPart(kind partKind) bool { return n.row().hasParts&(1<<kind) != 0 }

// lastPart returns the newest part of a kind. It has a count of zero if there is none.
func (n Node) lastPart(kind partKind) storedPart {
	if !n.hasPart(kind) {
		return storedPart{}
	}
	for place := n.lastPartPlace(); ; {
		var p storedPart
		if p, place = n.tree.partAt(place); p.kind() == kind {
			return p
		}
	}
}

// appendParts appends the span's parts of some kinds to a list, the oldest first.
func (n Node) appendParts(to []storedPart, kinds ...partKind) []storedPart {
	var wanted uint16
	for _, kind := range kinds {
		wanted |= 1 << kind
	}
	if n.row().hasParts&wanted == 0 {
		return to
	}
	for place := n.lastPartPlace(); place != 0; {
		var p storedPart
		if p, place = n.tree.partAt(place); wanted&(1<<p.kind()) != 0 {
			to = append(to, p)
		}
	}
	slices.Reverse(to)
	return to
}

// eachSlot calls visit with each slot of the span that has a value, in no particular order.
func (n Node) eachSlot(visit func(storedSlot)) {
	for place := n.lastPartPlace(); place != 0; {
		var p storedPart
		if p, place = n.tree.partAt(place); !p.kind().holdsSlots() {
			continue
		}
		for i := range p.count() {
			if slot := p.slot(i); slot.value != 0 {
				visit(slot)
			}
		}
	}
}
