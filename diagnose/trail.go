package diagnose

import (
	"slices"
	"time"

	"github.com/rootline/rootline/effect/kinds"
	"github.com/rootline/rootline/trace"
)

// Basis is the reason why one link of a trail holds.
type Basis string

// The bases, from the surest to the weakest.
const (
	// BasisError is an exception or an error that came up from there.
	BasisError Basis = "error"
	// BasisValue is a value that a call returned or was given: by its callee, its caller, or a sibling before it.
	BasisValue Basis = "value"
	// BasisSent is a request or a hand-over that started the work, or answered it.
	BasisSent Basis = "sent"
	// BasisState is the last change to a field or a container of the same object.
	BasisState Basis = "state"
	// BasisStored is the last write of the row or the key that was read.
	BasisStored Basis = "stored"
	// BasisText is only the same text, with nothing recorded that connects the two spans.
	BasisText Basis = "text"
)

var basesBySureness = []Basis{BasisError, BasisValue, BasisSent, BasisState, BasisStored, BasisText}

// weaker returns the less sure of two bases.
func weaker(a, b Basis) Basis {
	return basesBySureness[max(slices.Index(basesBySureness, a), slices.Index(basesBySureness, b), 0)]
}

// A hop is one occurrence on a trail. A trail runs backwards in time, and basis says how this hop is linked to the previous, later one.
type hop struct {
	Occurrence
	basis Basis
}

const (
	// maxHops bounds one trail, which recursion can make long.
	maxHops = 400
	// maxSiblings bounds the earlier children of one call that are searched, and maxSearched the spans beneath them.
	maxSiblings, maxSearched = 400, 6000
	// largeTree is the number of spans from which a search of a whole tree is avoided.
	largeTree = 250_000
	// maxTrailWork bounds the spans that one tracer looks into, for all its trails.
	maxTrailWork = 60_000
	// maxTextSearch bounds the spans of one search by text alone, and maxTextWork those of all such searches of one tracer. They have a budget
	// of their own, since a search for a value that a call has just computed goes through everything and finds nothing.
	maxTextSearch, maxTextWork = 30_000, 90_000
)

// follow walks backwards in time from an occurrence to where the value first shows. The first hop is the occurrence itself.
func (t *valueTracer) follow(from Occurrence, value sought) []hop {
	type place struct {
		span  trace.Node
		given bool
	}
	hops, visited := []hop{{from, BasisValue}}, map[place]bool{}
	for at := from; len(hops) < maxHops && t.work < maxTrailWork; {
		visited[place{at.Span, at.Direction == WentIn}] = true
		value = value.seenAt(at)
		next, found := t.source(at, value)
		if !found || visited[place{next.Span, next.Direction == WentIn}] {
			break
		}
		hops, at = append(hops, next), next.Occurrence
	}
	return hops
}

// find returns the best match for a value among a span's inputs or outputs, and whether the match is at least as sure as least. It adds to
// the tracer's work.
func (t *valueTracer) find(value sought, n trace.Node, given bool, least likeness) (Occurrence, bool) {
	t.work++
	o, how := value.bestIn(n, given)
	return o, how >= least
}

// holderOf returns the span whose code had the value at an occurrence: the span itself for an output, and its parent for an input.
func (t *valueTracer) holderOf(at Occurrence) trace.Node {
	if at.Direction == WentIn {
		return t.parentOf(at.Span)
	}
	return at.Span
}

// source returns the next hop of a trail: the earlier occurrence from which the value most likely came to at. It reports false where the
// trail ends.
func (t *valueTracer) source(at Occurrence, value sought) (hop, bool) {
	n, holder := at.Span, t.holderOf(at)
	if at.Direction != WentIn && kinds.IsCommand(n) {
		return t.writeOf(at, value)
	}
	if changed, found := t.lastChange(at, value); found {
		return hop{changed, BasisState}, true
	}
	// A test's own code is where values begin, unless it hands on what the program gave it.
	if !holder.Valid() || t.isTest(holder) && !value.isDistinctive() {
		return hop{}, false
	}
	basis := BasisValue
	if kinds.IsOutgoing(holder) || at.Direction == WentIn && n.Thread() != holder.Thread() {
		basis = BasisSent
	}
	earlier := t.childrenBefore(holder, at)
	for i, child := range earlier {
		// An accessor or a procedure gives a common value back by chance, so only the nearest children count by place alone.
		least := likeByPlace
		if value.isUbiquitous() && i > 0 || kinds.IsLog(child) {
			least = likeInside
		}
		if gave, found := t.find(value, child, false, least); found && !t.isVoid(gave) {
			return hop{gave, basis}, true
		}
	}
	// What comes out of a request or a call may have been through a database since it went in.
	beneath, isBeneath := Occurrence{}, false
	if at.Span == holder {
		beneath, isBeneath = t.lastBeneath(earlier, at.moment(), value)
	}
	if given, found := t.find(value, holder, true, likeByPlace); found && !isBeneath {
		return hop{given, basis}, true
	}
	if at.Span != holder {
		beneath, isBeneath = t.lastBeneath(earlier, at.moment(), value)
	}
	if isBeneath {
		return hop{beneath, basis}, true
	}
	// A handler reads its request without being given it.
	for up := t.parentOf(holder); up.Valid() && !t.isTest(holder); up = t.parentOf(up) {
		if kinds.IsIncoming(up) {
			if given, found := t.find(value, up, true, likeInside); found {
				return hop{given, BasisSent}, true
			}
			break
		}
	}
	if t.isTest(holder) || !value.isDistinctive() {
		return hop{}, false
	}
	// A call that could have computed the value may well have, and an earlier request would have computed the same.
	elsewhere, found := t.lastBefore(holder, value)
	isNear := found && at.Value.Kind != trace.Number && t.requestOf(elsewhere.Span) == t.requestOf(holder)
	didItAlone := at.Span == holder && holder.Kind() == trace.Call && holder.Size() == 1 && len(holder.Path()) > 2 && !isAccessor(holder)
	return hop{elsewhere, BasisText}, found && (isNear || !didItAlone && !t.isComputed(at, holder))
}

// requestOf returns the innermost request around a span, or else the outermost call that is not test code.
func (t *valueTracer) requestOf(n trace.Node) trace.Node {
	for up := range n.Ancestors() {
		if kinds.IsIncoming(n) || t.isTest(up) {
			break
		}
		n = up
	}
	return n
}

// childrenBefore returns the children of a holder that could have given it the value by some occurrence, the last first.
func (t *valueTracer) childrenBefore(holder trace.Node, at Occurrence) (children []trace.Node) {
	if at.Span == holder {
		children = slices.Clone(t.served[holder])
	}
	child := holder.LastChild()
	if at.Span != holder && at.Span.Parent() == holder {
		child = at.Span.PreviousSibling()
	}
	for ; child.Valid() && len(children) < maxSiblings; child = child.PreviousSibling() {
		// A server's span can end after its client has the response.
		if at.Span == holder || child.Ending() != trace.Running && child.End() <= at.Span.Start() {
			children = append(children, child)
		}
	}
	return children
}

// isVoid reports whether an occurrence is the null that a function without a return value gives.
func (t *valueTracer) isVoid(o Occurrence) bool {
	if o.Value.Kind != trace.Null || o.Direction != CameOut || o.Name != "" || o.Span.Kind() != trace.Call {
		return false
	}
	source := t.recording.Source(o.Span.Function())
	return source != nil && !slices.ContainsFunc(source.Lines, returnsValue.MatchString)
}

// lastBeneath returns the last occurrence of a value, up to the time by, in the subtrees of some spans. roots must have the latest span
// first. A probe reads only so deep into an object, so a value can leave a call unseen.
func (t *valueTracer) lastBeneath(roots []trace.Node, by time.Duration, value sought) (last Occurrence, found bool) {
	searched := 0
	for _, root := range roots {
		for order := root.Order() + root.Size() - 1; order >= root.Order() && searched < maxSearched; order-- {
			n := root.Tree().At(order)
			searched++
			// Once there is an occurrence, only the spans around it can have had the value later.
			if kinds.IsLog(n) || found && !n.Contains(last.Span) {
				continue
			}
			if gave, has := t.find(value, n, false, likeInside); has && (gave.moment() <= by || kinds.IsIncoming(n)) && !t.isVoid(gave) {
				last, found = gave, true
			} else if !found && n.Start() <= by && !value.isUbiquitous() {
				last, found = t.find(value, n, true, likeInside)
			}
		}
		if found {
			break
		}
	}
	return last, found
}

// lastBefore returns the last occurrence of a distinctive value before a span began. A common word counts only as a whole value.
func (t *valueTracer) lastBefore(n trace.Node, value sought) (Occurrence, bool) {
	const longEnoughInside = 6
	least := likeInside
	if len(value.text) < longEnoughInside {
		least = likeByName
	}
	for order := n.Order() - 1; order >= max(n.Order()-maxTextSearch, 0) && t.textWork < maxTextWork; order-- {
		earlier := n.Tree().At(order)
		t.textWork++
		if kinds.IsLog(earlier) || earlier.Start() > n.Start() {
			continue
		}
		if earlier.Ending() != trace.Running && earlier.End() <= n.Start() {
			if gave, how := value.bestIn(earlier, false); how >= least {
				return gave, true
			}
		}
		if given, how := value.bestIn(earlier, true); how >= least {
			return given, true
		}
	}
	return Occurrence{}, false
}

// nearbyChange is like [valueTracer.lastChange] for only the spans just before an occurrence, where the change most often is. It saves
// building an index.
func (t *valueTracer) nearbyChange(at Occurrence, value sought) (Occurrence, bool) {
	for order := at.Span.Order() - 1; order >= max(at.Span.Order()-maxSiblings, 0); order-- {
		n := at.Span.Tree().At(order)
		if n.Ending() == trace.Running || n.End() > at.Span.Start() || !n.HasObject(at.Span.Process(), at.object) {
			continue
		}
		if gave, has := t.find(value, n, false, likeInside); has && gave.object == at.object && gave.Direction == WasStored {
			return gave, true
		}
	}
	return Occurrence{}, false
}

// lastChange returns the last call that put the value into the object in which a later call was given it. Failing that, it returns the
// call that made the object with the value in it.
func (t *valueTracer) lastChange(at Occurrence, value sought) (last Occurrence, found bool) {
	if at.Direction != WentIn || at.object == 0 {
		return last, false
	}
	if at.Span.Tree().Len() > largeTree {
		if last, found = t.nearbyChange(at, value); found {
			return last, true
		}
	}
	var earlier []trace.Node
	for n := range at.Span.Tree().WithObject(at.Span.Process(), at.object) {
		if n.Start() >= at.Span.Start() {
			continue
		}
		if n.Ending() != trace.Running && n.End() <= at.Span.Start() {
			earlier = append(earlier, n)
		}
	}
	for _, n := range slices.Backward(earlier[max(len(earlier)-maxSearched, 0):]) {
		gave, has := t.find(value, n, false, likeInside)
		if !has || gave.object != at.object {
			continue
		}
		if gave.Direction == WasStored {
			return gave, true
		}
		// Of the calls that returned the object, the first to end made it.
		if !found || n.End() <= last.Span.End() {
			last, found = gave, true
		}
	}
	return last, found
}
