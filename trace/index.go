package trace

import (
	"iter"
	"math"
	"slices"
)

// CallsOf yields the calls of a function, in the tree's order.
func (t *Tree) CallsOf(function FunctionID) iter.Seq[Node] {
	index := t.indexed(&t.functionIndex, func(n Node, add func(uint32)) { add(uint32(n.Function())) })
	return t.nodesAt(index.placesOf(uint32(function)))
}

// WithObject yields the spans of a process that were given an object, or returned it, in the tree's order. The identity is a
// [Value.Identity] of that process.
func (t *Tree) WithObject(process ProcessID, identity uint64) iter.Seq[Node] {
	index := t.indexed(&t.objectIndex, func(n Node, add func(uint32)) {
		n.eachSlot(func(slot storedSlot) { add(slot.object) })
	})
	return func(yield func(Node) bool) {
		if identity > math.MaxUint32 {
			return
		}
		for n := range t.nodesAt(slices.Compact(slices.Clone(index.placesOf(uint32(identity))))) {
			if n.Process() == process && !yield(n) {
				return
			}
		}
	}
}

// HasObject reports whether a span was given an object, or returned it. Unlike [Tree.WithObject] it needs no index.
func (n Node) HasObject(process ProcessID, identity uint64) (has bool) {
	n.eachSlot(func(slot storedSlot) { has = has || uint64(slot.object) == identity })
	return has && identity != 0 && n.Process() == process
}

// WithValue yields the spans that hold a value which matches, in the tree's order. Those values are their arguments, before and
// after the call, and their results, attributes, payloads and locals.
//
// It calls match once for each distinct value. A value that has the hint in none of its texts, names or types is passed over
// without being decoded, so the hint should be a text that every match contains. With a nil match, all other values count.
func (t *Tree) WithValue(hint string, match func(Value) bool) iter.Seq[Node] {
	matches := func(value entryIndex) bool {
		return t.table.mayContain(value, hint) && (match == nil || match(t.table.value(value)))
	}
	// Building the index takes twice as long as one search without it.
	if !t.hasSearchedValues.Swap(true) {
		return t.nodesAt(t.searchValues(matches))
	}
	index := t.indexed(&t.valueIndex, func(n Node, add func(uint32)) {
		n.eachSlot(func(slot storedSlot) { add(uint32(slot.value)) })
	})
	var places []int32
	for i, key := range index.keys {
		if matches(entryIndex(key)) {
			places = append(places, index.places[index.starts[i]:index.starts[i+1]]...)
		}
	}
	slices.Sort(places)
	return t.nodesAt(slices.Compact(places))
}

// searchValues returns the places of the spans that have a value which matches. It asks once about each value.
func (t *Tree) searchValues(matches func(entryIndex) bool) (places []int32) {
	const unasked, matching, other = 0, 1, 2
	answers := make([]uint8, t.highestEntry-t.lowestEntry+1)
	for n := range t.All() {
		found := false
		n.eachSlot(func(slot storedSlot) {
			answer := &answers[slot.value-t.lowestEntry]
			if *answer == unasked {
				if *answer = other; matches(slot.value) {
					*answer = matching
				}
			}
			found = found || *answer == matching
		})
		if found {
			places = append(places, n.order)
		}
	}
	return places
}

// A spanIndex leads from keys, such as function IDs, to the places in a tree of the spans that have them.
type spanIndex struct {
	// keys rise. The places for keys[i] are those from starts[i] up to starts[i+1].
	keys   []uint32
	starts []int32
	places []int32
}

func (x *spanIndex) placesOf(key uint32) []int32 {
	if i, found := slices.BinarySearch(x.keys, key); found {
		return x.places[x.starts[i]:x.starts[i+1]]
	}
	return nil
}

// indexed builds an index when it is first needed. keysOf calls add with each of a span's keys, of which zero is ignored.
func (t *Tree) indexed(index *lazyIndex, keysOf func(n Node, add func(key uint32))) *spanIndex {
	index.once.Do(func() {
		index.build(func(visit func(key uint32, place int32)) {
			var place int32
			add := func(key uint32) {
				if key != 0 {
					visit(key, place)
				}
			}
			for ; int(place) < t.Len(); place++ {
				keysOf(Node{t, place}, add)
			}
		})
	})
	return &index.spanIndex
}

// build fills the index. eachPair must visit every pair of a key and a place, in the order of the places, and is called several times.
func (x *spanIndex) build(eachPair func(visit func(key uint32, place int32))) {
	count, lowest, highest := 0, uint32(math.MaxUint32), uint32(0)
	eachPair(func(key uint32, _ int32) { count, lowest, highest = count+1, min(lowest, key), max(highest, key) })
	if count == 0 {
		return
	}
	x.places = make([]int32, count)
	// A counting sort is several times as fast, but needs a counter for each number between the lowest key and the highest.
	const countersPerPair = 4
	if int(highest-lowest) > countersPerPair*count {
		x.sortPairs(eachPair)
		return
	}
	next := make([]int32, int(highest-lowest)+1)
	distinct := 0
	eachPair(func(key uint32, _ int32) {
		if next[key-lowest]++; next[key-lowest] == 1 {
			distinct++
		}
	})
	x.keys, x.starts = make([]uint32, 0, distinct), make([]int32, 1, distinct+1)
	for i, pairs := range next {
		if next[i] = x.starts[len(x.starts)-1]; pairs > 0 {
			x.keys, x.starts = append(x.keys, lowest+uint32(i)), append(x.starts, next[i]+pairs)
		}
	}
	eachPair(func(key uint32, place int32) {
		x.places[next[key-lowest]] = place
		next[key-lowest]++
	})
}

// sortPairs fills the index by a comparison sort, for keys that lie too far apart for a counting sort.
func (x *spanIndex) sortPairs(eachPair func(visit func(key uint32, place int32))) {
	pairs := make([]uint64, 0, len(x.places))
	eachPair(func(key uint32, place int32) { pairs = append(pairs, uint64(key)<<32|uint64(place)) })
	slices.Sort(pairs)
	for i, pair := range pairs {
		if key := uint32(pair >> 32); i == 0 || key != x.keys[len(x.keys)-1] {
			x.keys, x.starts = append(x.keys, key), append(x.starts, int32(i))
		}
		x.places[i] = int32(uint32(pair))
	}
	x.starts = append(x.starts, int32(len(pairs)))
}
