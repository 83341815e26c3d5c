package trace

import (
	"cmp"
	"errors"
	"iter"
	"slices"
	"sort"
	"sync"
	"sync/atomic"
	"time"
)

// Tree holds the spans of one scenario, each followed by its descendants. It is safe for concurrent use, and outlives the closing of
// its recording. The values, paths and errors that its nodes return may share memory, and must not be changed.
type Tree struct {
	scenario  ScenarioID
	functions *functionList
	table     *table

	spans   paged[spanRow]
	details paged[spanDetail]
	// lastParts has the place of each span's newest part among the words.
	lastParts paged[uint32]
	// words holds the parts of the spans, each as a [partHeader] with what follows it.
	words   paged[uint32]
	kinds   []Kind
	threads []threadID
	// outerParents has the parents that are in another scenario, by the ID of their child.
	outerParents map[SpanID]SpanID

	// byID has the spans' places in the order of their IDs. It is nil if that is the tree's own order.
	byID []int32

	// The places in the table that the spans refer to lie between these two.
	lowestEntry, highestEntry entryIndex

	functionIndex, valueIndex, objectIndex lazyIndex
	hasSearchedValues                      atomic.Bool
}

// A span in memory is a spanRow, a spanDetail and its parts. None has pointers, so the garbage collector has nothing to look
// through. The row has what a walk over the whole tree asks of each span.
type spanRow struct {
	start time.Duration
	// parent is a place in the tree, or -1. size counts the span and its descendants.
	parent, size int32
	function     FunctionID
	// hasParts has a bit for each kind of part that the span has.
	hasParts uint16
	// kind is a place in the tree's list of kinds.
	kind   uint8
	ending Ending
}

// A spanDetail has the fixed-size fields of a span that a walk over the whole tree seldom needs.
type spanDetail struct {
	id              SpanID
	end             time.Duration
	depth, callLine int32
	// thread is a place in the tree's list of threads.
	thread uint32
	path   entryIndex
}

type threadID struct {
	process ProcessID
	thread  uint64
}

// A lazyIndex is a [spanIndex] that [Tree.indexed] builds when it is first needed.
type lazyIndex struct {
	once sync.Once
	spanIndex
}

// Tree loads the spans of one scenario, and reads no chunk that they do not need.
func (r *Recording) Tree(scenario ScenarioID) (*Tree, error) {
	source := stream{r.spanKind, scenario}
	b := newTreeBuilder(scenario, r.functions, r.overdrafts.open(source))
	load := r.loadRows
	if r.spanKind == spanRecordChunk {
		load = r.loadSpanRecords
	}
	err := load(b)
	if b.allowance.isSpent() {
		return nil, ErrInflates
	} else if err != nil {
		return nil, err
	}
	r.overdrafts.settle(source, b.allowance)
	return b.finish()
}

// loadRows reads a scenario's rows, of the current format, into a tree builder.
func (r *Recording) loadRows(b *treeBuilder) error {
	b.table, b.runs = r.values.table, r.values
	b.table.mu.Lock()
	defer b.table.mu.Unlock()
	rows := rowDecoder{decoder: decoder{allowance: b.allowance}}
	return r.eachSegment(rowChunk, b.scenario, b.allowance, func(segment string) error { return rows.each(segment, b.add) })
}

// eachSegment calls read with the bytes of each segment that a scenario has in one kind of chunk.
func (r *Recording) eachSegment(kind chunkKind, scenario ScenarioID, allowed *allowance, read func(segment string) error) error {
	for _, p := range r.index[kind][scenario] {
		if !allowed.admit(p.chunk, p.end-p.start) {
			return ErrInflates
		}
		data, err := r.cached.read(p.chunk, r.file)
		if err != nil {
			return err
		}
		if err := read(data[p.start:p.end]); errors.Is(err, ErrDamaged) {
			return p.chunk.damaged()
		} else if err != nil {
			return err
		}
	}
	return nil
}

// Len returns the number of spans.
func (t *Tree) Len() int { return t.spans.count }

// At returns the node whose [Node.Order] is the one given.
func (t *Tree) At(order int) Node { return Node{t, int32(order)} }

// All yields every node, each followed by its descendants.
func (t *Tree) All() iter.Seq[Node] { return t.Between(0, t.Len()) }

// Between yields the nodes from one [Node.Order] up to another, without the latter.
func (t *Tree) Between(from, to int) iter.Seq[Node] {
	return func(yield func(Node) bool) {
		for order := from; order < to; order++ {
			if !yield(Node{t, int32(order)}) {
				return
			}
		}
	}
}

// Backward yields every node in the reverse order of All, so each comes after its descendants.
func (t *Tree) Backward() iter.Seq[Node] {
	return func(yield func(Node) bool) {
		for order := t.Len() - 1; order >= 0; order-- {
			if !yield(Node{t, int32(order)}) {
				return
			}
		}
	}
}

// ByStart yields every node in the order in which the spans began.
func (t *Tree) ByStart() iter.Seq[Node] {
	sorted := true
	for order := 1; order < t.Len() && sorted; order++ {
		sorted = t.spans.at(order-1).start <= t.spans.at(order).start
	}
	if sorted {
		return t.All()
	}
	return t.nodesAt(t.sortedPlaces(func(n Node) sortKey { return sortKey{int64(n.Start()), uint64(n.order)} }))
}

// Roots yields the nodes that have no parent in the scenario, in the order in which they began.
func (t *Tree) Roots() iter.Seq[Node] { return t.siblings(0, int32(t.Len())) }

// siblings yields the node at one place and its later siblings, up to another place.
func (t *Tree) siblings(from, to int32) iter.Seq[Node] {
	return func(yield func(Node) bool) {
		for order := from; order < to; order += t.spans.at(int(order)).size {
			if !yield(Node{t, order}) {
				return
			}
		}
	}
}

func (t *Tree) nodesAt(places []int32) iter.Seq[Node] {
	return func(yield func(Node) bool) {
		for _, place := range places {
			if !yield(Node{t, place}) {
				return
			}
		}
	}
}

// Node returns the node of a span, or the zero Node.
func (t *Tree) Node(id SpanID) Node {
	placeOf := func(i int) int {
		if t.byID == nil {
			return i
		}
		return int(t.byID[i])
	}
	i, found := sort.Find(t.Len(), func(i int) int { return cmp.Compare(id, t.details.at(placeOf(i)).id) })
	if !found {
		return Node{}
	}
	return t.At(placeOf(i))
}

type sortKey struct {
	first  int64
	second uint64
}

// sortedPlaces returns the places of the spans in the order of their keys. It sorts copies of the keys, since the spans lie far apart.
func (t *Tree) sortedPlaces(keyOf func(Node) sortKey) []int32 {
	type keyed struct {
		sortKey
		place int32
	}
	all := make([]keyed, t.Len())
	for place := range all {
		all[place] = keyed{keyOf(t.At(place)), int32(place)}
	}
	slices.SortFunc(all, func(a, b keyed) int {
		if a.first != b.first {
			return cmp.Compare(a.first, b.first)
		}
		return cmp.Compare(a.second, b.second)
	})
	places := make([]int32, len(all))
	for i := range all {
		places[i] = all[i].place
	}
	return places
}
