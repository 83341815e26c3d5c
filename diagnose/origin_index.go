package diagnose

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/rootline/rootline/effect/kinds"
	"github.com/rootline/rootline/trace"
)

// Origins traces many values to their origins, as [Engine.Why] does for one, using an index over trees that are read already. It leaves out
// what only the rest of the recording could tell: Earlier, Elsewhere, Near and Unkept.
type Origins struct {
	// Work counts the values that have been looked at, beyond one pass over each tree, so that a caller can stop in time.
	Work int

	recording *trace.Recording
	trees     map[trace.ScenarioID]*trace.Tree
	// sentBy gives the scenario of each outgoing request. sent gives the scenarios that serve a scenario's requests.
	sentBy  map[trace.SpanID]trace.ScenarioID
	sent    map[trace.ScenarioID][]trace.ScenarioID
	indexes map[trace.ScenarioID]*valueIndex
}

// NewOrigins returns an [Origins] that traces values within the given trees, which must be whole.
func NewOrigins(recording *trace.Recording, trees map[trace.ScenarioID]*trace.Tree) *Origins {
	o := &Origins{
		recording: recording, trees: trees, sentBy: map[trace.SpanID]trace.ScenarioID{},
		sent: map[trace.ScenarioID][]trace.ScenarioID{}, indexes: map[trace.ScenarioID]*valueIndex{},
	}
	for id, tree := range trees {
		for n := range tree.All() {
			if kinds.IsOutgoing(n) {
				o.sentBy[n.ID()] = id
			}
		}
	}
	for id := range trees {
		// A request begins after its sender. That also keeps a damaged recording from leading in a circle.
		if sender := o.sentBy[o.senderSpan(id)]; sender != 0 && sender < id {
			o.sent[sender] = append(o.sent[sender], id)
		} else {
			delete(o.sentBy, o.senderSpan(id))
		}
	}
	return o
}

// senderSpan returns the span of another scenario that sent a scenario's request, or zero.
func (o *Origins) senderSpan(id trace.ScenarioID) trace.SpanID {
	if tree := o.trees[id]; tree.Len() > 0 {
		return tree.At(0).ParentID()
	}
	return 0
}

// Cost estimates the Work of tracing a value. A value that is all over a large scenario costs as much as thousands of others.
func (o *Origins) Cost(s *trace.Scenario, typed string) int {
	if o.trees[s.ID] == nil {
		return 0
	}
	index, spans := o.index(s.ID), 0
	for _, one := range index.matches(parseTypedValue(typed), &o.Work) {
		// Candidate inputs are looked for among the children and siblings of the first span.
		if spans += len(one.spans) + one.spans[0].ChildCount(); one.spans[0].Parent().Valid() {
			spans += one.spans[0].Parent().ChildCount()
		}
	}
	return spans * index.density
}

// Why traces a scalar value. It returns nil if the scenario does not have the value.
func (o *Origins) Why(s *trace.Scenario, typed string) *Provenance {
	value := parseTypedValue(typed)
	scan := valueScan{having: map[trace.ScenarioID]*valuePresence{}, sentBy: map[trace.SpanID]trace.ScenarioID{}}
	found := map[trace.ScenarioID][]trace.Node{}
	has := func(id trace.ScenarioID) bool {
		if found[id] = o.index(id).spans(value, &o.Work); found[id] != nil {
			scan.having[id] = &valuePresence{cause: o.senderSpan(id)}
		}
		return found[id] != nil
	}
	if o.trees[s.ID] == nil || !has(s.ID) {
		return nil
	}
	for id := s.ID; o.sentBy[o.senderSpan(id)] != 0 && has(o.sentBy[o.senderSpan(id)]); id = o.sentBy[o.senderSpan(id)] {
		scan.sentBy[o.senderSpan(id)] = o.sentBy[o.senderSpan(id)]
	}
	for waiting := slices.Clone(o.sent[s.ID]); len(waiting) > 0; waiting = waiting[1:] {
		if id := waiting[0]; has(id) {
			scan.sentBy[o.senderSpan(id)], waiting = o.sentBy[o.senderSpan(id)], append(waiting, o.sent[id]...)
		}
	}

	tracer := valueTracer{recording: o.recording, senders: map[trace.Node]trace.Node{}, served: map[trace.Node][]trace.Node{}}
	joined := scan.joined(s, false)
	for _, id := range joined {
		tracer.nodes = append(tracer.nodes, found[id]...)
		if from := scan.sentBy[o.senderSpan(id)]; slices.Contains(joined, from) {
			root, sender := o.trees[id].At(0), o.trees[from].Node(o.senderSpan(id))
			tracer.senders[root], tracer.served[sender] = sender, append(tracer.served[sender], root)
		}
	}
	p := &Provenance{Scenario: s, Common: value.isCommon()}
	tracer.fillProvenance(p, value)
	if i := slices.IndexFunc(s.Failures, func(f trace.Failure) bool { return hasToken(f.Message, value.text) }); i >= 0 {
		p.Failure = &s.Failures[i]
	}
	// A search by text looks at both the inputs and the outputs of a span.
	o.Work += (len(tracer.nodes) + tracer.work + 2*tracer.textWork + spansSearched(p.Origin, p.CandidateInputs)) * o.index(s.ID).density
	return p
}

// isCommon reports whether the value turns up everywhere by chance: one character, -1, a boolean or a null.
func (t typedValue) isCommon() bool {
	return len(t.text) < 2 || t.text == "-1" || bareLiteral.MatchString(t.text) && t.text[0] > '9'
}

// spansSearched estimates how many spans were searched for a value's candidate inputs.
func spansSearched(origin Origin, candidateInputs []CandidateInput) (spans int) {
	if origin.Maker.Valid() {
		spans = 1 + origin.Maker.ChildCount()
	}
	for _, one := range candidateInputs {
		spans += one.Span.Depth() + spansSearched(one.Origin, one.CandidateInputs)
	}
	return spans
}

// A valueIndex leads from a value to the spans of one scenario that have it.
type valueIndex struct {
	all []*indexedValue
	// byWord has the values with each run of letters or of digits, in lower case.
	byWord map[string][]*indexedValue
	// density is the mean number of values in a span.
	density int
}

// An indexedValue is one distinct scalar, with the spans that have it.
type indexedValue struct {
	value trace.Value
	spans []trace.Node
}

// If a value contains a text as a token, it contains each run of letters or digits of that text whole. So runs can serve as index keys.
var letterOrDigitRun = regexp.MustCompile(`\pL+|\p{Nd}+`)

// index returns the index of a scenario's values, which it builds on first use.
func (o *Origins) index(id trace.ScenarioID) *valueIndex {
	if o.indexes[id] != nil {
		return o.indexes[id]
	}
	type scalar struct {
		kind       trace.ValueKind
		name, text string
		more       int
	}
	index, known, visits := &valueIndex{byWord: map[string][]*indexedValue{}}, map[scalar]*indexedValue{}, 0
	walk := valueWalk{visit: func(w *valueWalk, v trace.Value) {
		if visits++; isContainer(v) {
			return
		}
		key := scalar{v.Kind, v.Type, v.Text, v.More}
		one := known[key]
		if one == nil {
			one = &indexedValue{value: v}
			known[key] = one
			index.add(one)
		}
		if len(one.spans) == 0 || one.spans[len(one.spans)-1] != w.node {
			one.spans = append(one.spans, w.node)
		}
	}}
	for n := range o.trees[id].All() {
		walk.span(n)
	}
	index.density = 1 + visits/(1+o.trees[id].Len())
	o.indexes[id] = index
	return index
}

// add lists a new scalar under each run of letters or digits in its text.
func (x *valueIndex) add(one *indexedValue) {
	x.all = append(x.all, one)
	text := one.value.Text
	if kind := one.value.Kind; kind == trace.Secret || kind == trace.ErrorValue || kind == trace.Bytes {
		text += " " + one.value.String()
	}
	for _, word := range letterOrDigitRun.FindAllString(strings.ToLower(text), -1) {
		if having := x.byWord[word]; len(having) == 0 || having[len(having)-1] != one {
			x.byWord[word] = append(having, one)
		}
	}
}

// matches returns the scalars that equal or contain a typed value, and adds the number that it examined to work.
func (x *valueIndex) matches(value typedValue, work *int) (found []*indexedValue) {
	words := letterOrDigitRun.FindAllString(strings.ToLower(value.text), -1)
	if value.cut && len(words) > 0 {
		words = words[:len(words)-1]
	}
	candidates := x.all
	for _, word := range words {
		if len(x.byWord[word]) < len(candidates) {
			candidates = x.byWord[word]
		}
	}
	*work += 1 + len(candidates)
	for _, one := range candidates {
		if value.is(one.value) || value.inside(one.value) {
			found = append(found, one)
		}
	}
	return found
}

// spans returns the spans in which [typedValue.occurrences] finds something, in the tree's order.
func (x *valueIndex) spans(value typedValue, work *int) []trace.Node {
	having := map[trace.Node]bool{}
	for _, one := range x.matches(value, work) {
		for _, n := range one.spans {
			having[n] = true
		}
	}
	return slices.SortedFunc(maps.Keys(having), func(a, b trace.Node) int { return cmp.Compare(a.Order(), b.Order()) })
}
