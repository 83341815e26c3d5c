package compare

import (
	"slices"
	"strings"
	"time"

	"github.com/rootline/rootline/trace"
)

// repeatNoise is what differs between two runs of the old code. It is noise in a comparison with the new code, at the same place and
// nowhere else.
type repeatNoise struct {
	// instabilities has what differs in a scenario as a whole.
	instabilities map[instability]bool
	// texts has the hunks of each text that differs, and structures the values whose kind, length or fields do.
	texts      map[place][]hunk
	structures map[place]bool
	// times has the times that follow the clock. ticked says that a second passed between the runs, so that each such time differs.
	times  map[timePlace]bool
	ticked bool
	// reissued has the ids of the old run in whose place the repeat was given others.
	reissued map[scopedID]bool
}

// A scopedID is an id that a scenario of the old recording was given. The scenario is nil for an id that later scenarios may use too.
type scopedID struct {
	scenario *trace.Scenario
	id       string
}

// addReissued notes that the repeat was given another id in the place of one.
func (v *repeatNoise) addReissued(scenario *trace.Scenario, id string, persistent bool) {
	if persistent {
		scenario = nil
	}
	v.reissued[scopedID{scenario, id}] = true
}

// isReissued reports whether the repeat was given another id in the place of one that a scenario uses.
func (v *repeatNoise) isReissued(scenario *trace.Scenario, id string) bool {
	return v.reissued[scopedID{scenario, id}] || v.reissued[scopedID{nil, id}]
}

func newRepeatNoise(old, repeat *trace.Recording) *repeatNoise {
	follows := func(first, second *trace.Recording) bool {
		return first.Exit != nil && second.Run.Start.Sub(first.Run.Start) >= first.Exit.Time+time.Second
	}
	return &repeatNoise{
		instabilities: map[instability]bool{}, texts: map[place][]hunk{}, structures: map[place]bool{},
		times: map[timePlace]bool{}, ticked: follows(old, repeat) || follows(repeat, old), reissued: map[scopedID]bool{},
	}
}

// A timePlace identifies a timestamp within a value of the old recording, by the byte offset at which it begins.
type timePlace struct {
	place
	from int
}

// isFixed reports whether the repeat shows that a time does not come from the clock.
func (v *repeatNoise) isFixed(at place, h hunk) bool {
	return v.ticked && !v.times[timePlace{at, h.old.from}] &&
		!slices.ContainsFunc(v.texts[at], func(seen hunk) bool { return seen.contains(h) })
}

// A place identifies one value of an effect in the old recording, by the effect's span and the path to the value.
type place struct {
	span trace.SpanID
	// class tells apart the effects that one span can stand for.
	class Class
	path  string
}

// An instability is one way in which a scenario of the old recording differs from its repeat.
type instability struct {
	scenario *trace.Scenario
	aspect   aspect
	group    group
}

// An aspect is a property of a scenario, or of a group of its effects, that can vary between runs.
type aspect int

const (
	outcomeAspect aspect = iota
	// countAspect is the number of a group's effects, and sharingAspect which of them have the same generated id.
	countAspect
	sharingAspect
	orderAspect
	// threadOrderAspect is the order of writes that ran on different threads without overlapping.
	threadOrderAspect
)

// varies reports whether an aspect also differs between two runs of the old code. In the comparison of those two runs, it notes the
// instability instead.
func (c *comparer) varies(pair Pair, what aspect, about group) bool {
	found := instability{pair.Old, what, about}
	if c.learning != nil {
		c.learning.instabilities[found] = true
	}
	if c.repeat == nil || !c.repeat.instabilities[found] {
		return false
	}
	c.Unsteady = appendPair(c.Unsteady, pair)
	return true
}

// appendPair adds a pair unless it is the last already.
func appendPair(pairs []Pair, pair Pair) []Pair {
	if len(pairs) > 0 && pairs[len(pairs)-1] == pair {
		return pairs
	}
	return append(pairs, pair)
}

// addHunk notes a hunk that varies. It joins hunks that only a few characters separate, as two random tokens have those in common by
// chance.
func (v *repeatNoise) addHunk(at place, h hunk) {
	const chance = 3
	all := v.texts[at]
	if len(all) > 0 {
		last := &all[len(all)-1]
		between := textRange{h.old.whole, last.old.to, max(h.old.from, last.old.to)}.text()
		if len(between) <= chance && last.new.to <= h.new.from && areTokens(h.old.token(), h.new.token()) {
			last.old.to, last.new.to, last.shape = h.old.to, h.new.to, 0
			return
		}
	}
	v.texts[at] = append(all, h)
}

// covers reports whether a hunk lies where the repeat differs too, and whether the new text is of the kind that both old runs had there.
func (v *repeatNoise) covers(at place, h hunk) bool {
	all := v.texts[at]
	for i, seen := range all {
		// A text of several words, such as a made-up name, may vary in hunks that only spaces and signs part.
		for _, next := range all[i+1:] {
			if seen.old.to >= h.old.to || wordOnly.MatchString(seen.old.whole[seen.old.to:max(next.old.from, seen.old.to)]) {
				break
			}
			seen.old.to, seen.new.to, seen.shape = next.old.to, max(next.new.to, seen.new.to), 0
		}
		if seen.contains(h) && seen.fits(h) {
			return true
		}
	}
	return false
}

// contains reports whether a hunk lies within this one. A hunk in a token may reach a little further, since two tokens may begin or
// end alike by chance.
func (seen hunk) contains(h hunk) bool {
	margin := 0
	if areTokens(seen.old.token(), seen.new.token()) {
		margin = 3
	}
	return seen.old.from-margin <= h.old.from && h.old.to <= seen.old.to+margin
}

// fits reports whether the new text of h is of the same sort, such as a UUID, a token or a number, as the two texts of this hunk, which
// come from two runs of the old code.
func (seen hunk) fits(h hunk) bool {
	old, again, new := seen.old.text(), seen.new.text(), h.new.text()
	switch {
	case slices.Contains([]shape{uuidShape, secretShape, momentShape, addressShape}, seen.shape):
		return h.shape == seen.shape
	case areTokens(seen.old.token(), seen.new.token()) || seen.shape == wordShape && areRandom(old, again):
		a, b := len(h.old.token()), len(h.new.token())
		return !strings.Contains(new, " ") && max(a, b) <= min(a, b)*5/4
	case isNumber(old) && isNumber(again):
		return isNumber(new) || len(new) == len(old) && isHex(new)
	}
	return h.new.whole != "" || seen.new.whole == ""
}
