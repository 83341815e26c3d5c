package compare

import (
	"slices"

	"github.com/rootline/rootline/trace"
)

// Reason says why something could not be compared.
type Reason string

// The reasons that concern a whole recording.
const (
	// Incomplete is a recording that is damaged, or has no end.
	Incomplete Reason = "incomplete"
	// Dropped is a recording that did not keep all its scenarios.
	Dropped Reason = "dropped"
	// NoValues is a recording that was made without values.
	NoValues Reason = "no_values"
	// Noted is a note that a process, a library's effects or some events are missing.
	Noted Reason = "noted"
)

// The reasons that concern some scenarios.
const (
	// Trimmed scenarios gave up their spans to keep a recording small, and Lost ones lack events.
	Trimmed Reason = "trimmed"
	Lost    Reason = "lost"
	// NoOutcome is a scenario whose end was not seen, and Unsteady one whose outcome differs between two runs of the old code.
	NoOutcome Reason = "no_outcome"
	Unsteady  Reason = "unsteady"
	// EditedTest is a test that was edited along with a function which now gives it another result, so it may expect that result.
	EditedTest Reason = "edited_test"
)

// The reasons that concern one value of an effect.
const (
	// NotRecorded is a value that was cut short or could not be read.
	NotRecorded Reason = "not_recorded"
	// MayBeGenerated is a value that differs, and that only a repeat of the old run could show to be a change or noise.
	MayBeGenerated Reason = "may_be_generated"
	// OtherKey is a secret or a large payload whose digests are missing, or were made with different keys.
	OtherKey Reason = "other_key"
	// Varies is a value that differs between two runs of the old code too, in a way that could hide a change.
	Varies Reason = "varies"
	// Reordered is a list in another order, which may be chance although two runs of the old code agree.
	Reordered Reason = "reordered"
	// ThreadOrder is a write that now comes before one on another thread, which it followed in both runs of the old code.
	ThreadOrder Reason = "thread_order"
)

// Uncompared is something of which it is not known whether it held.
type Uncompared struct {
	Reason Reason
	// Recording is set for a reason that concerns only one recording. Text is that of the note, for Noted.
	Recording *trace.Recording
	Text      string
	// Class, Name and Path are set for a value of an effect.
	Class      Class
	Name, Path string
	Pairs      []Pair
}

// An omission is the reason for which something was not compared, with the path of the value if it concerns one.
type omission struct {
	reason Reason
	path   string
}

// An uncomparedKey identifies an [Uncompared], so that the same omission in several pairs of scenarios is reported once.
type uncomparedKey struct {
	omission
	group group
}

// addUncompared notes that a pair, or one of its effects, could not be compared.
func (c *comparer) addUncompared(pair Pair, why omission, e *comparedEffect) {
	key := uncomparedKey{omission: omission{why.reason, digits.ReplaceAllString(why.path, "")}}
	found := &Uncompared{Reason: why.reason, Path: why.path}
	if e != nil {
		key.group, found.Class, found.Name = e.group, e.group.class, e.title()
	}
	if c.uncompared[key] == nil {
		c.uncompared[key], c.Uncompared = found, append(c.Uncompared, found)
	}
	c.uncompared[key].Pairs = appendPair(c.uncompared[key].Pairs, pair)
}

// missingFrom returns what a recording lacks as a whole.
func missingFrom(r *trace.Recording) (all []*Uncompared) {
	for reason, holds := range map[Reason]bool{
		Incomplete: r.Damage != nil || r.Exit == nil, Dropped: r.Dropped != trace.Dropped{}, NoValues: r.Run.NoValues,
	} {
		if holds {
			all = append(all, &Uncompared{Reason: reason, Recording: r})
		}
	}
	slices.SortFunc(all, func(a, b *Uncompared) int { return slices.Compare([]byte(a.Reason), []byte(b.Reason)) })
	for _, note := range r.Notes {
		leftOutRequests := note.Kind == trace.Throttled && note.Function == 0
		if note.Kind == trace.Missed || note.Kind == trace.Unrecorded || note.Kind == trace.Gap || leftOutRequests {
			all = append(all, &Uncompared{Reason: Noted, Recording: r, Text: note.Text})
		}
	}
	return all
}

// missingFromEither returns what the two recordings lack. What both lack alike is there once, with no Recording.
func missingFromEither(old, new *trace.Recording) []*Uncompared {
	all := missingFrom(old)
	for _, one := range missingFrom(new) {
		at := slices.IndexFunc(all, func(u *Uncompared) bool { return u.Reason == one.Reason && u.Text == one.Text })
		if at < 0 {
			all = append(all, one)
		} else if all[at].Recording == old {
			all[at].Recording = nil
		}
	}
	return all
}

// incompleteReason says why a scenario's effects are not all in its recording, or returns "".
func (s *side) incompleteReason(scenario *trace.Scenario) Reason {
	switch {
	case scenario == nil:
	case scenario.Trimmed:
		return Trimmed
	case scenario.LeftOut, slices.ContainsFunc(s.gaps, func(gap trace.Note) bool {
		return (scenario.End == 0 || gap.Time <= scenario.End) && (gap.Until == 0 || scenario.Start <= gap.Until)
	}):
		return Lost
	}
	return ""
}

// hasNoOutcome reports whether a test's or a request's result was not seen. Many a process is ended with no word of its status.
func hasNoOutcome(s *trace.Scenario) bool {
	return s.Kind != trace.Program && (s.Outcome == trace.Undetermined || s.Outcome == trace.Unfinished)
}
