package rules

import (
	"cmp"
	"slices"
	"strings"

	"github.com/rootline/rootline/trace"
)

// A slot is a field of the objects of some type, or a container that a function is given.
type slot struct {
	process      trace.ProcessID
	holder, name string
}

// A leftover is a value from a request that a call left in a slot.
type leftover struct {
	request cited
	setter  trace.SpanID
	state   string
	value   trace.Value
}

// An offer is a text that came to a process in a request, and that a call may have put away.
type offer struct {
	process trace.ProcessID
	text    string
}

// A visit is one request, with the texts that came into it and went out of it.
type visit struct {
	*job
	// given is what the request brought, learned what its queries and requests answered, and used what it sent anywhere.
	given, learned, used map[string]bool
	reported             map[slot]bool
}

// carriedState finds a value that one request brought and a later one used, having got it from the process's memory.
func carriedState(s *scene) {
	for _, j := range s.jobs {
		if !j.isRequest() || len(j.calls) == 0 {
			continue
		}
		v := newVisit(j)
		for _, n := range j.calls {
			s.judgeSlots(v, n)
			s.judgeGetter(v, n)
		}
		for _, n := range j.calls {
			s.noteSlots(v, n)
		}
	}
}

func newVisit(j *job) *visit {
	v := &visit{job: j, given: map[string]bool{}, learned: map[string]bool{}, used: map[string]bool{}, reported: map[slot]bool{}}
	gather := func(into map[string]bool, values ...trace.Value) {
		for _, value := range values {
			for f := range value.All() {
				if isTelling(f.Value) {
					into[f.Value.Text] = true
				}
			}
		}
	}
	gather(v.given, trace.Value{Items: j.root.Args()})
	for _, part := range address(j.root) {
		v.given[part] = true
	}
	for _, e := range j.effects {
		gather(v.used, trace.Value{Items: e.Args()})
		answers := map[string]bool{}
		gather(answers, e.Result(), e.Attribute(trace.ResponseBody))
		for text := range answers {
			// To read back what it has sent itself tells a request nothing new.
			v.learned[text] = v.learned[text] || !v.used[text]
		}
	}
	gather(v.used, j.root.Attribute(trace.ResponseBody))
	return v
}

// isTelling reports whether two sightings of a value are unlikely to be chance.
func isTelling(v trace.Value) bool {
	return (v.Kind == trace.String || v.Kind == trace.Symbol) && len(v.Text) >= 2 || v.Kind == trace.Number && len(v.Text) >= 3
}

// foreign reports whether a request had no way of its own to come by a value.
func (v *visit) foreign(value trace.Value) bool {
	return !v.given[value.Text] && !v.learned[value.Text]
}

// slots calls each with each slot in some arguments of a call. A map in a field is left out, since that is what a
// cache or a store looks like.
func (s *scene) slots(n trace.Node, args []trace.Field, each func(slot, trace.Value)) {
	for _, arg := range args {
		switch arg.Value.Kind {
		case trace.List, trace.Map:
			each(slot{n.Process(), n.Name(), arg.Name}, arg.Value)
		case trace.Record:
			// Where values have no type, the file stands in for it.
			holder := cmp.Or(n.Arg(arg.Name).Type, s.recording.Function(n.Function()).File)
			for _, f := range arg.Value.Items {
				if f.Value.Kind != trace.Map {
					each(slot{n.Process(), holder, f.Name}, f.Value)
				}
			}
		}
	}
}

func (s *scene) noteSlots(v *visit, n trace.Node) {
	s.slots(n, n.Changed(), func(at slot, state trace.Value) {
		s.past.slots.forget(at)
		for f := range state.All() {
			if isTelling(f.Value) && v.given[f.Value.Text] {
				s.past.slots.put(at, leftover{s.cite(v.root), n.ID(), state.String(), f.Value})
				break
			}
		}
	})
	// What is kept for a thread or in a global shows only as a call that takes a text and gives nothing back.
	if saysNothing(n.Result()) && !s.at(n).reachesOut {
		for _, arg := range n.Args() {
			if isTelling(arg.Value) && v.given[arg.Value.Text] {
				s.past.offered.put(offer{n.Process(), arg.Value.Text}, s.cite(v.root))
			}
		}
	}
}

func (s *scene) judgeSlots(v *visit, n trace.Node) {
	if s.past.slots.empty() {
		return
	}
	s.slots(n, n.Args(), func(at slot, state trace.Value) {
		left, known := s.past.slots.get(at)
		if !known || v.reported[at] || !v.foreign(left.value) {
			return
		}
		if used := v.used[left.value.Text] || holds(n.Result(), left.value.Text); !used || state.String() != left.state {
			return
		}
		v.reported[at] = true
		s.see(weak, n, at.name, func() Finding {
			return s.finding(cmp.Or(s.tree.Node(left.setter), n),
				"%v was given %v in %s, where %v had left it during %v. %v did not bring that value.",
				n, left.value, at.name, left.setter, left.request, v.root)
		})
	})
}

func (s *scene) judgeGetter(v *visit, n trace.Node) {
	value := n.Result()
	if !isTelling(value) || n.Size() > 1 || !v.foreign(value) || !v.used[value.Text] {
		return
	}
	earlier, known := s.past.offered.get(offer{n.Process(), value.Text})
	// A call that is given a key looks something up, and one that is given the value or spells it out has not kept it.
	if !known || slices.ContainsFunc(n.Args(), func(f trace.Field) bool { return isScalar(f.Value) || holds(f.Value, value.Text) }) {
		return
	}
	if source := s.recording.Source(n.Function()); source != nil && strings.Contains(strings.Join(source.Lines, "\n"), value.Text) {
		return
	}
	s.see(weak, n, "", func() Finding {
		return s.finding(n, "%v returned %v, which came with the earlier %v. %v did not bring that value.", n, value, earlier, v.root)
	})
}
