package diagnose

import (
	"slices"
	"strings"
	"time"

	"github.com/rootline/rootline/effect/kinds"
	"github.com/rootline/rootline/trace"
)

// maxForks is how many times a chain goes on from a value to what it was made from.
const maxForks = 4

// A fork places a trail within the chain. depth is zero for the trail of the rejected or the expected value, and one more for the trail of
// each input that a value was made from.
type fork struct {
	depth int
	// expected marks the trail of the value that the test expected.
	expected bool
}

// next returns the fork for the trail of an input of this trail's value.
func (f fork) next() fork { return fork{f.depth + 1, f.expected} }

// keeps reports whether a step of a trail is worth a place in the chain, given where the trail ends.
func (f fork) keeps(s Step, end TrailEnd) bool {
	switch isMoved := s.Relation == Reads || s.Relation == Stores || s.Relation == Carries; {
	case f.expected:
		// The expected value is right, so all that matters is where it was put, and by which call.
		return s.priority <= telling && s.Relation != Reads && s.Relation != Makes
	case f.depth == 0:
		return true
	case end.Reason == NoInputHasIt && s.Relation != Makes && !isMoved:
		return s.priority <= telling
	case end.Reason == NoInputHasIt:
		return s.priority <= decisive
	case end.Reason == GivenByTest:
		// An input that the test gave and nothing changed is no cause.
		return s.priority <= decisive && !isMoved
	}
	return s.priority <= decisive
}

// addTrail follows a value backwards from an occurrence, and adds the steps that did something with the value. It then does the same for
// the inputs that the value was made from. It returns where and why the value's own trail ended.
func (b *chainBuilder) addTrail(from Occurrence, value sought, f fork) TrailEnd {
	key := occurrenceKey{from.Span, value.text}
	if f.depth > maxForks || b.followed[key] {
		return TrailEnd{}
	}
	b.followed[key] = true
	hops := b.tracer.follow(from, value)
	end, isOfSymptom := b.endOf(hops), from.Span == b.symptom.rejected.Span
	steps := b.stepsOf(hops, f)
	var inputs []Occurrence
	if end.Reason == NoInputHasIt && end.Holder.Kind() == trace.Call {
		var made Step
		made, inputs = b.makerStep(end)
		made.Basis = hops[len(hops)-1].basis
		if b.symptom.isStatus && isOfSymptom {
			made.priority = helpful
		} else if made.priority > decisive {
			inputs = b.inputsOfChooser(hops)
		}
		steps = append(steps, made)
	}
	steps = slices.DeleteFunc(steps, func(s Step) bool { return !f.keeps(s, end) })
	if f == (fork{}) && b.settled == 0 {
		b.settled = settledAt(steps)
	}
	number := len(b.followed)
	for _, step := range steps {
		step.priority += f.depth * forkPenalty
		step.trail, step.Expected = number, f.expected && f.depth == 0
		if f.expected {
			step.priority++
		}
		b.steps = append(b.steps, step)
	}
	if i := slices.IndexFunc(steps, func(s Step) bool { return s.Relation == Stores }); i >= 0 && f.depth == 0 {
		b.addCause(steps[i:], helpful)
	}
	if f == (fork{}) {
		b.addUsersOfObject(hops, value)
	}
	if end.Reason == NoWriteHasIt && !f.expected && (f.depth == 0 || lengthOf(end.At.Span.Result()) == 0) {
		b.addWriteBefore(end.At, f.next())
	}
	// The call that gives a status only reports what was decided, so the decision is no fork from it.
	if !b.symptom.isStatus || !isOfSymptom {
		f = f.next()
	}
	for _, input := range inputs {
		if !f.expected {
			b.addTrail(input, soughtAt(input), f)
		}
	}
	return end
}

// settledAt returns the time of the last step that made, altered or read the value, or zero.
func settledAt(steps []Step) time.Duration {
	for _, s := range steps {
		if s.Relation == Reads || s.Relation == Makes || s.Relation == Alters {
			return max(s.moment(), s.At.Span.End())
		}
	}
	return 0
}

// addCause adds the caller that led to a write, which is the first of some steps, unless another step already shows the program's own code
// handing the value on.
func (b *chainBuilder) addCause(steps []Step, priority int) {
	for _, s := range steps {
		if s.Span.Kind() == trace.Call && !b.isPlumbing(s.Span) && s.Relation != Makes {
			return
		}
	}
	b.addSender(steps[0].Span, priority)
}

// endOf says why a trail goes no further than its last hop.
func (b *chainBuilder) endOf(hops []hop) TrailEnd {
	last := hops[len(hops)-1].Occurrence
	end := TrailEnd{At: last, Holder: b.tracer.holderOf(last)}
	switch holder := end.Holder; {
	case len(hops) == maxHops || b.tracer.work >= maxTrailWork:
		end.Reason = TooLong
	case !holder.Valid() && b.Subject.Kind == trace.Test, holder.Valid() && b.isDriver(holder):
		end.Reason, end.InScript = GivenByTest, holder.Valid() && !b.isTestCode(holder)
	case kinds.IsCommand(holder):
		end.Reason = NoWriteHasIt
	case !holder.Valid() || holder.Kind() != trace.Call && (!kinds.IsIncoming(holder) || holder != last.Span):
		end.Reason = CameFromOutside
	case last.Direction == WentIn && kinds.IsIncoming(last.Span):
		// The call above a request only runs the server, and did not make what the request brought.
		end.Reason = CameFromOutside
	default:
		end.Reason = NoInputHasIt
	}
	return end
}

// stepsOf returns the steps for the hops of a trail at which something happened to the value, the latest first.
func (b *chainBuilder) stepsOf(hops []hop, f fork) (steps []Step) {
	basis, followsWrite := BasisValue, false
	add := func(step Step) {
		step.Basis, basis = basis, BasisValue
		steps = append(steps, step)
	}
	for i, h := range hops {
		basis = weaker(basis, h.basis)
		if step, found := b.stepAt(hops, i); found {
			add(step)
			followsWrite = step.Relation == Stores
		}
		holder := b.tracer.holderOf(h.Occurrence)
		if !holder.Valid() || holder.Kind() != trace.Call || b.isDriver(holder) {
			continue
		}
		b.noteHolder(holder, h.Occurrence, f.depth)
		if i+1 == len(hops) {
			break
		}
		b.noteHolder(holder, hops[i+1].Occurrence, f.depth)
		step, found := b.holderStep(holder, h.Occurrence, hops[i+1])
		// The call that asked for a write says more than the plumbing through which it did.
		if followsWrite && !isThin(holder) && !b.isPlumbing(holder) {
			step.priority, found, followsWrite = min(step.priority, telling), true, false
		}
		if found {
			add(step)
		}
	}
	return steps
}

// stepAt returns the step for a hop that is an effect, or that the trail reached by another way than a call's arguments and results.
func (b *chainBuilder) stepAt(hops []hop, i int) (Step, bool) {
	h := hops[i]
	n := h.Span
	step := Step{Span: n, Relation: Carries, At: h.Occurrence, priority: helpful}
	isInnermostChange := h.Direction == WasStored && (i+1 == len(hops) || hops[i+1].Direction != WasStored)
	switch {
	case kinds.IsCommand(n) && h.Direction == WentIn:
		step.Relation, step.priority = Stores, decisive
		if !isWrite(n) {
			step.Relation = Carries
		}
	case kinds.IsCommand(n):
		step.Relation, step.priority = Reads, decisive
	case kinds.IsOutgoing(n):
		step.priority = telling
		return step, n.Parent().Valid() && !b.RejectedCall.Valid() || n.Parent().Valid() && b.isBeneathRequest(n) && !b.isDriver(n.Parent())
	case kinds.IsIncoming(n):
		// A request that no recorded call sent is the test's own.
		sent := n.Parent()
		return step, sent.Valid() && n.Process() != sent.Process() && sent.Parent().Valid() && !b.isDriver(sent.Parent())
	case n.Kind() != trace.Call || b.isDriver(n):
		return step, false
	case isInnermostChange:
		// A setter only does as it is told.
		if isAccessor(n) && n.Parent().Valid() && n.Parent().Kind() == trace.Call && !b.isDriver(n.Parent()) {
			step.Span = n.Parent()
		}
		step.priority = telling
		if b.isPlumbing(step.Span) {
			step.priority = incidental
		}
	case h.Direction == WentIn && n.Parent().Valid() && n.Thread() != n.Parent().Thread() && n.Parent().Kind() == trace.Call:
		step.priority = telling
	default:
		return step, h.basis == BasisText && !isAccessor(n) && h.Direction != WentIn && !b.isPlumbing(n)
	}
	return step, true
}

// isBeneathRequest reports whether an outgoing request is the program's own, and not a test driving a recorded server: it was sent while
// another request was served, or its server was not recorded.
func (b *chainBuilder) isBeneathRequest(sent trace.Node) bool {
	isServedHere := sent.FirstChild().Valid() && kinds.IsIncoming(sent.FirstChild())
	return !isServedHere || trace.Find(sent.Ancestors(), kinds.IsIncoming).Valid()
}

// holderStep returns the step for a call that got a value at one occurrence and gave it at another. It reports false if the call only
// handed the value on.
func (b *chainBuilder) holderStep(holder trace.Node, gave Occurrence, got hop) (Step, bool) {
	step := Step{Span: holder, Relation: Passes, At: gave, priority: incidental}
	isDirect := got.Span == holder || got.Span.Parent() == holder
	if isDirect && got.Direction != WasStored {
		step.From = []Occurrence{got.Occurrence}
	}
	oldName, newName := NameKey(got.Name), NameKey(gave.Name)
	isRenamed := isDirect && oldName != "" && newName != "" && !namesAgree(oldName, newName) && !got.Inside && !gave.Inside
	switch {
	case isAccessor(holder), gave.Value.Kind == trace.ErrorValue, gave.Span != holder && !gave.IsBare && isAccessor(gave.Span):
		return step, false
	case step.From != nil && got.ListLength > 0 && gave.ListLength > 0 && got.ListLength != gave.ListLength:
		step.Relation, step.priority = Alters, decisive
	case isRenamed && (hasOtherValueNamed(holder, newName, gave.Value) ||
		hasOtherBeside(gave, oldName) || hasOtherBeside(got.Occurrence, newName)):
		step.priority = decisive
	case b.tookUnusualEdge(holder):
		step.priority = telling
	case b.isPlumbing(holder):
		return step, false
	case gave.Span != holder && got.Span != holder && gave.Direction == WentIn, isRenamed && !isThin(holder):
		step.priority = helpful
	default:
		return step, false
	}
	return step, true
}

// hasOtherValueNamed reports whether a call was given a different value under some name, as when two arguments are swapped.
func hasOtherValueNamed(call trace.Node, key string, v trace.Value) bool {
	return slices.ContainsFunc(call.Args(), func(arg trace.Field) bool {
		return NameKey(arg.Name) == key && !isContainer(arg.Value) && canonical(arg.Value) != canonical(v)
	})
}

// hasOtherBeside reports whether the arguments, the object or the row around an occurrence have a different value under some name.
func hasOtherBeside(o Occurrence, key string) (has bool) {
	around := func(path string) string { return path[:strings.LastIndexByte(path, '.')+1] }
	walk := valueWalk{visit: func(w *valueWalk, v trace.Value) {
		if !has && w.direction == o.Direction && !isContainer(v) && NameKey(w.name()) == key && canonical(v) != canonical(o.Value) {
			has = around(w.occurrence(v).Path) == around(o.Path)
		}
	}}
	if !slices.Contains(genericNames, key) {
		walk.span(o.Span)
	}
	return has
}
