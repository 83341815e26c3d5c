package trace

import (
	"cmp"
	"math"
	"sort"
)

// A treeBuilder merges rows into the spans of a tree.
type treeBuilder struct {
	*Tree
	allowance *allowance
	// runs turns the numbers in a row into places in the table. It is nil where they are places already.
	runs *valueRuns
	err  error

	// strays has the places of the spans whose IDs were not the highest so far when they came. Nearly all are, and until the first
	// is not, rising is empty. From then on it has the places of the rest.
	strays map[SpanID]int32
	rising paged[int32]
	// highestID is that of any span so far.
	highestID SpanID
	// recent has the places of some spans that came lately, by their IDs. Most rows refer to one of those.
	recent [1 << 8]recentSpan

	kindPlaces   map[Kind]uint8
	threadPlaces map[threadID]uint32
	lastThread   uint32
}

type recentSpan struct {
	id    SpanID
	place int32
}

func newTreeBuilder(scenario ScenarioID, functions *functionList, allowed *allowance) *treeBuilder {
	t := &Tree{scenario: scenario, functions: functions, kinds: []Kind{Call}, threads: []threadID{{}}, outerParents: map[SpanID]SpanID{}}
	// The place zero ends a span's list of parts.
	t.words.add(0)
	return &treeBuilder{Tree: t, allowance: allowed, kindPlaces: map[Kind]uint8{}, threadPlaces: map[threadID]uint32{{}: 0}}
}

// placeOf returns the place of a span, or -1.
func (b *treeBuilder) placeOf(id SpanID) int32 {
	if id > b.highestID || id == 0 {
		return -1
	}
	recent := &b.recent[id%SpanID(len(b.recent))]
	if recent.id != id {
		*recent = recentSpan{id, b.search(id)}
	}
	return recent.place
}

// search is [treeBuilder.placeOf] without the cache of recent spans.
func (b *treeBuilder) search(id SpanID) int32 {
	if place, found := b.strays[id]; found {
		return place
	}
	count, placeAt := b.spans.count, func(i int) int32 { return int32(i) }
	if b.strays != nil {
		count, placeAt = b.rising.count, func(i int) int32 { return *b.rising.at(i) }
	}
	if i, found := sort.Find(count, func(i int) int { return cmp.Compare(id, b.details.at(int(placeAt(i))).id) }); found {
		return placeAt(i)
	}
	return -1
}

// add merges a row into its span, and adds the span if this is its first row. A later row of a span whose first row is missing is passed
// over.
func (b *treeBuilder) add(row *Row) error {
	if !b.allowance.spend(rowCost) || b.spans.count == math.MaxInt32 || b.words.count > math.MaxInt32 {
		return ErrInflates
	}
	place := b.placeOf(row.ID)
	if place < 0 {
		if row.Kind == "" || row.ID == 0 {
			return nil
		}
		place = b.begin(row)
	}
	n := Node{b.Tree, place}
	s, detail := n.row(), n.detail()
	if row.Parent != 0 {
		if s.parent = b.placeOf(row.Parent); s.parent < 0 {
			b.outerParents[row.ID] = row.Parent
		}
	}
	if row.CallLine != 0 {
		detail.callLine = int32(row.CallLine)
	}
	if row.Ending != Running {
		s.ending, detail.end = row.Ending, row.End
	}
	b.addParts(openSpan{s, detail, b.lastParts.at(int(place))}, row)
	return b.err
}

// An openSpan is the span that a row is being added to.
type openSpan struct {
	*spanRow
	*spanDetail
	lastPart *uint32
}

// begin adds a span for a first row, and returns its place.
func (b *treeBuilder) begin(row *Row) int32 {
	place := int32(b.spans.count)
	switch {
	case row.ID < b.highestID && b.strays == nil:
		for earlier := range place {
			b.rising.add(earlier)
		}
		b.strays = map[SpanID]int32{row.ID: place}
	case row.ID < b.highestID:
		b.strays[row.ID] = place
	case b.strays != nil:
		b.rising.add(place)
	}
	b.highestID, b.recent[row.ID%SpanID(len(b.recent))] = max(b.highestID, row.ID), recentSpan{row.ID, place}
	b.spans.add(spanRow{start: row.Start, parent: -1, size: 1, function: row.Function, kind: b.kindPlace(row.Kind)})
	b.details.add(spanDetail{id: row.ID, thread: b.threadPlace(threadID{row.Process, row.Thread})})
	b.lastParts.add(0)
	return place
}

// kindPlace returns a kind's index in the tree's list of kinds, and adds the kind if it is new.
func (b *treeBuilder) kindPlace(kind Kind) uint8 {
	if kind == Call {
		return 0
	}
	place, known := b.kindPlaces[kind]
	if !known {
		if len(b.kinds) > math.MaxUint8 {
			b.err = ErrDamaged
		}
		// The kind is copied, or it would keep its whole chunk in memory.
		kind = Kind([]byte(kind))
		place, b.kinds = uint8(len(b.kinds)), append(b.kinds, kind)
		b.kindPlaces[kind] = place
	}
	return place
}

// threadPlace returns a thread's index in the tree's list of threads, and adds the thread if it is new.
func (b *treeBuilder) threadPlace(thread threadID) uint32 {
	if b.threads[b.lastThread] != thread {
		place, known := b.threadPlaces[thread]
		if !known {
			place, b.threads = uint32(len(b.threads)), append(b.threads, thread)
			b.threadPlaces[thread] = place
		}
		b.lastThread = place
	}
	return b.lastThread
}

// entry returns the place in the table of an entry that must have one of a range of types. Whoever prints a value pays for its bytes
// at each reference, so the allowance is charged for them.
func (b *treeBuilder) entry(ref Ref, lowest, highest entryType) entryIndex {
	if ref == 0 || b.err != nil {
		return 0
	}
	index := entryIndex(ref)
	if b.runs != nil {
		if index, b.err = b.runs.resolve(ref, b.allowance); b.err != nil {
			return 0
		}
	}
	if b.highestEntry == 0 || index < b.lowestEntry {
		b.lowestEntry = index
	}
	b.highestEntry = max(b.highestEntry, index)
	switch e := b.table.entries.at(int(index)); {
	case e.kind < lowest || e.kind > highest:
		b.err = ErrDamaged
	case !b.allowance.spend(int(e.size)):
		b.err = ErrInflates
	}
	return index
}

// addParts adds a row's path, values, errors, steps, folds and links to its span.
func (b *treeBuilder) addParts(s openSpan, row *Row) {
	if row.Path != 0 {
		if path := b.entry(row.Path, pathEntry, pathEntry); s.path == 0 {
			s.path = path
		} else {
			b.addWords(s, morePathPart, uint32(path))
		}
	}
	b.addSlots(s, argsPart, row.Args)
	b.addSlots(s, resultsPart, row.Results)
	b.addSlots(s, afterPart, row.After)
	for _, fold := range row.Folded {
		b.addWords(s, foldPart, uint32(fold.Function), uint32(fold.Calls), uint32(fold.Calls>>32))
	}
	d := row.Details
	if d == nil {
		return
	}
	if d.Name != 0 {
		b.addWords(s, namePart, uint32(b.entry(d.Name, textEntry, codeEntry)))
	}
	if d.Error != 0 {
		b.addWords(s, errorPart, uint32(b.entry(d.Error, errorEntry, errorEntry)))
	}
	for _, caught := range d.Caught {
		if caught.Value != 0 {
			b.addWords(s, caughtPart, uint32(b.entry(caught.Value, errorEntry, errorEntry)))
		}
	}
	b.addSlots(s, changedPart, d.Changed)
	b.addSlots(s, attributesPart, d.Attributes)
	b.addSlots(s, payloadPart, d.Payload)
	for _, step := range d.Steps {
		b.addWords(s, stepPart, uint32(step.Line), uint32(step.Omitted))
		b.addSlots(s, localsPart, step.Locals)
	}
	for _, link := range d.Links {
		b.addWords(s, linkPart, uint32(link), uint32(link>>32))
	}
}

// beginPart writes the header of a new part, and makes that part the span's newest.
func (b *treeBuilder) beginPart(s openSpan, header partHeader) {
	previous := *s.lastPart
	*s.lastPart, s.hasParts = uint32(b.words.count), s.hasParts|1<<header.kind()
	b.words.add(previous)
	b.words.add(uint32(header))
}

func (b *treeBuilder) addWords(s openSpan, kind partKind, words ...uint32) {
	b.beginPart(s, newPartHeader(kind, 0, len(words)))
	for _, word := range words {
		b.words.add(word)
	}
}

func (b *treeBuilder) addSlots(s openSpan, kind partKind, slots []Slot) {
	if len(slots) == 0 {
		return
	}
	flags := slotFlags(slots)
	b.beginPart(s, newPartHeader(kind, flags, len(slots)))
	for i := range slots {
		b.words.add(uint32(b.entry(slots[i].Value, valueEntry, valueEntry)))
		if flags&slotsNamed != 0 {
			b.words.add(uint32(b.entry(slots[i].Name, labelEntry, labelEntry)))
		}
		if flags&slotsIdentified != 0 {
			b.words.add(slots[i].Object)
		}
	}
}
