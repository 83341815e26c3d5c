package rules

import (
	"cmp"
	"slices"
	"strings"

	"github.com/rootline/rootline/trace"
)

// A slot is a place where state can outlive a request: a field of the objects of some type, or a container that a function is given.
type slot struct {
	process      trace.ProcessID
	holder, name string
}

// A heldSlot is a slot together with the identity of the object or the container that has it.
type heldSlot struct {
	slot
	identity uint64
}

// A retainedValue is a value from a request that a call left in a slot.
type retainedValue struct {
	request spanRef
	setter  trace.SpanID
	state   string
	value   trace.Value
	// holder is the identity of the argument that had the slot, or zero.
	holder uint64
}

// A processText is a text that came to a process in a request, and that a call may have stored out of sight.
type processText struct {
	process trace.ProcessID
	text    string
}

// requestValues holds the distinctive texts that came into one request and went out of it.
type requestValues struct {
	*job
	// given is what the request brought, learned what its queries and outgoing requests answered, and used what it sent anywhere.
	given, learned, used map[string]bool
	reported             map[slot]bool
	// filled has the slots that the request has changed so far, with the identity of the argument that had each.
	filled map[heldSlot]bool
}

// carriedState finds a value that one request brought and a later one used, having got it from the process's memory.
func carriedState(s *pass) {
	for _, j := range s.jobs {
		if !j.isRequest() || len(j.calls) == 0 {
			continue
		}
		v := newRequestValues(j)
		for _, n := range j.calls {
			s.checkSlots(v, n)
			s.checkGetter(v, n)
			if !s.past.slots.empty() {
				s.eachSlot(n, n.Changed(), func(at heldSlot, _ trace.Value) { v.filled[at] = true })
			}
		}
		for _, n := range j.calls {
			s.noteSlots(v, n)
		}
	}
}

// newRequestValues gathers the distinctive texts that a request brought, learned from its effects, and sent on.
func newRequestValues(j *job) *requestValues {
	v := &requestValues{
		job: j, given: map[string]bool{}, learned: map[string]bool{}, used: map[string]bool{},
		reported: map[slot]bool{}, filled: map[heldSlot]bool{},
	}
	gather := func(into map[string]bool, values ...trace.Value) {
		for _, value := range values {
			for f := range value.All() {
				if isDistinctive(f.Value) {
					into[f.Value.Text] = true
				}
			}
		}
	}
	gather(v.given, trace.Value{Items: j.root.Args()})
	for _, part := range urlParts(j.root) {
		v.given[part] = true
	}
	for _, e := range j.effects {
		gather(v.used, trace.Value{Items: e.Args()})
		answers := map[string]bool{}
		gather(answers, e.Result(), e.Attribute(trace.ResponseBody))
		for text := range answers {
			// Reading back a value that the request has sent itself teaches it nothing new.
			v.learned[text] = v.learned[text] || !v.used[text]
		}
	}
	gather(v.used, j.root.Attribute(trace.ResponseBody))
	return v
}

// isDistinctive reports whether two occurrences of a value are unlikely to be chance.
func isDistinctive(v trace.Value) bool {
	return (v.Kind == trace.String || v.Kind == trace.Symbol) && len(v.Text) >= 2 || v.Kind == trace.Number && len(v.Text) >= 3
}

// isForeign reports whether a request neither brought a value nor learned it from an effect.
func (v *requestValues) isForeign(value trace.Value) bool {
	return !v.given[value.Text] && !v.learned[value.Text]
}

// eachSlot visits each slot in some arguments of a call. A map in a field is left out, since that is what a
// cache or a store looks like.
func (s *pass) eachSlot(n trace.Node, args []trace.Field, each func(heldSlot, trace.Value)) {
	for _, arg := range args {
		switch arg.Value.Kind {
		case trace.List, trace.Map:
			each(heldSlot{slot{n.Process(), n.Name(), arg.Name}, arg.Value.Identity}, arg.Value)
		case trace.Record:
			// Where values have no type, the file stands in for it.
			holder := cmp.Or(n.Arg(arg.Name).Type, s.recording.Function(n.Function()).File)
			for _, f := range arg.Value.Items {
				if f.Value.Kind != trace.Map {
					each(heldSlot{slot{n.Process(), holder, f.Name}, arg.Value.Identity}, f.Value)
				}
			}
		}
	}
}

// noteSlots remembers the values from the request that a call stored.
func (s *pass) noteSlots(v *requestValues, n trace.Node) {
	s.eachSlot(n, n.Changed(), func(at heldSlot, state trace.Value) {
		s.past.slots.forget(at.slot)
		for f := range state.All() {
			if isDistinctive(f.Value) && v.given[f.Value.Text] {
				s.past.slots.put(at.slot, retainedValue{s.refTo(v.root), n.ID(), state.String(), f.Value, at.identity})
				break
			}
		}
	})
	// What is kept for a thread or in a global shows only as a call that takes a text and gives nothing back.
	if isEmptyResult(n.Result()) && !s.at(n).hasIO {
		for _, arg := range n.Args() {
			if isDistinctive(arg.Value) && v.given[arg.Value.Text] {
				s.past.maybeStored.put(processText{n.Process(), arg.Value.Text}, s.refTo(v.root))
			}
		}
	}
}

// checkSlots reports a call that was given a value which an earlier request left in a slot, if the value was then used.
func (s *pass) checkSlots(v *requestValues, n trace.Node) {
	if s.past.slots.empty() {
		return
	}
	s.eachSlot(n, n.Args(), func(at heldSlot, state trace.Value) {
		left, known := s.past.slots.get(at.slot)
		if !known || v.reported[at.slot] || !v.isForeign(left.value) {
			return
		}
		// Another container, or another object that this request has filled, has the same content only by being built alike.
		if isOther := at.identity != left.holder && at.identity != 0 && left.holder != 0; isOther && (v.filled[at] || at.holder == n.Name()) {
			return
		}
		if used := v.used[left.value.Text] || containsScalar(n.Result(), left.value.Text); !used || state.String() != left.state {
			return
		}
		v.reported[at.slot] = true
		s.report(weak, n, at.name, func() Finding {
			return s.finding(cmp.Or(s.tree.Node(left.setter), n),
				"%v was given %v in %s, where %v had left it during %v. %v did not bring that value.",
				n, left.value, at.name, left.setter, left.request, v.root)
		})
	})
}

// checkGetter reports a call without a key that returned a value which came with an earlier request, as a thread-local's getter does.
func (s *pass) checkGetter(v *requestValues, n trace.Node) {
	value := n.Result()
	if !isDistinctive(value) || n.Size() > 1 || !v.isForeign(value) || !v.used[value.Text] {
		return
	}
	earlier, known := s.past.maybeStored.get(processText{n.Process(), value.Text})
	// A call that is given a key looks something up. A call that is given the value, or has it in its source, has not stored it.
	if !known || slices.ContainsFunc(n.Args(), func(f trace.Field) bool { return isScalar(f.Value) || containsScalar(f.Value, value.Text) }) {
		return
	}
	if source := s.recording.Source(n.Function()); source != nil && strings.Contains(strings.Join(source.Lines, "\n"), value.Text) {
		return
	}
	s.report(weak, n, "", func() Finding {
		return s.finding(n, "%v returned %v, which came with the earlier %v. %v did not bring that value.", n, value, earlier, v.root)
	})
}
