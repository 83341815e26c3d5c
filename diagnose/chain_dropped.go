package diagnose

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/rootline/rootline/effect/kinds"
	"github.com/rootline/rootline/trace"
)

// This file finds the call that dropped a value: the last that was given the value and had some use for it.

// lastUser returns the last occurrence, up to some time, at which a call was given a value as a whole argument, or in a field that its
// source names. Other calls only had the value somewhere in an object.
func (b *chainBuilder) lastUser(value sought, until time.Duration) (last Occurrence, found bool) {
	const mostLooked = 2000
	var holders []trace.Node
	for n := range b.Tree.WithValue(cmp.Or(value.hint(), value.text), nil) {
		if n.Kind() == trace.Call && n.Start() < until && !b.isDriver(n) {
			holders = append(holders, n)
		}
	}
	for _, n := range slices.Backward(holders[max(len(holders)-mostLooked, 0):]) {
		given, how := value.bestIn(n, true)
		// An object's own methods name most of its fields, if only to copy them.
		isOwnField := strings.HasPrefix(given.Path, "this.") || strings.HasPrefix(given.Path, "self.")
		if how >= likeByName && !isAccessor(n) && (given.IsBare || !isOwnField && b.isNamedInSource(n, given.Name)) {
			return given, true
		}
	}
	return last, false
}

// isNamedInSource reports whether a call's function has a name, or its getter, anywhere in its source.
func (c *analysis) isNamedInSource(call trace.Node, name string) bool {
	source := c.recording.Source(call.Function())
	for i := 0; source != nil && !slices.Contains(genericNames, NameKey(name)) && i < len(source.Lines); i++ {
		if c.isNamedOnLine(call, source.Line+i, name) {
			return true
		}
	}
	return false
}

// isWritten reports whether a command that changes data had a value before some time.
func (b *chainBuilder) isWritten(value sought, until time.Duration) bool {
	return trace.Find(b.Tree.WithValue(value.hint(), nil), func(n trace.Node) bool {
		if !kinds.IsCommand(n) || n.Start() >= until || !isWrite(n) {
			return false
		}
		_, how := value.bestIn(n, true)
		return how >= likeInside
	}).Valid()
}

// addDropper adds the last user of a value before the last write that could have stored it by some time, and reports whether there is
// one.
func (b *chainBuilder) addDropper(value sought, until time.Duration) bool {
	write := trace.Find(b.Tree.Backward(), func(n trace.Node) bool {
		return kinds.IsCommand(n) && n.Start() < until && isWrite(n)
	})
	if !write.Valid() {
		return false
	}
	given, found := b.lastUser(value, write.Start())
	if found {
		b.add(Step{Span: given.Span, Relation: Carries, Basis: BasisText, At: given, priority: decisive})
		b.noteHolder(given.Span, given, 1)
	}
	return found
}

// addUnwrittenInput adds the call that dropped a value which only the failed test gives, if the program stored other things and never
// that value.
func (b *chainBuilder) addUnwrittenInput() {
	until := b.symptom.last.Start()
	if b.TrailEnd.Reason == NoInputHasIt || !slices.ContainsFunc(b.steps, func(s Step) bool { return kinds.IsCommand(s.Span) }) {
		return
	}
	for _, value := range b.ownLiterals() {
		if !b.isWritten(value, until) && b.addDropper(value, until) {
			return
		}
	}
}

// addUsersOfObject adds the calls that worked on an object while it held a trail's value, and whose names have a word of that value's
// field. Such a call may have been meant to change the field.
func (b *chainBuilder) addUsersOfObject(hops []hop, value sought) {
	for i := 1; i < len(hops); i++ {
		later, earlier := hops[i-1].Occurrence, hops[i].Occurrence
		if later.object == 0 || value.isUbiquitous() || later.Direction != WentIn || later.Span.Tree() != earlier.Span.Tree() {
			continue
		}
		field := stemsOf(later.Name)
		for n := range later.Span.Tree().WithObject(later.Span.Process(), later.object) {
			if n.Kind() != trace.Call || n.Start() < earlier.moment() || n.End() > later.moment() || n == later.Span || n.Changed() == nil {
				continue
			}
			given, how := value.seenAt(later).bestIn(n, true)
			if how >= likeByName && given.Path != "" && given.Name == later.Name && sharesStem(field, n.Name()[lastDot(n.Name()):]) {
				b.add(Step{Span: n, Relation: Carries, Basis: BasisState, At: given, priority: decisive})
				b.noteHolder(n, given, 0)
				return
			}
		}
	}
}
