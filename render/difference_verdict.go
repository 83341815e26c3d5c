package render

import (
	"cmp"
	"slices"
	"strings"

	"github.com/rootline/rootline/diagnose/compare"
	"github.com/rootline/rootline/trace"
)

// Held reports whether everything was compared, and nothing changed.
func (r Review) Held() bool { return r.Comparison.Held() && len(r.NotCompared) == 0 }

// headline returns the lines of the verdict. What could not be compared comes first, since it limits all that follows.
func (a reviewWriter) headline() (text Text) {
	var since Text
	if a.Base != "" {
		since = Phrase(" since ", recorded(a.Base, medium))
	}
	if a.Paired == 0 {
		return Line("Nothing could be compared: the old recording has ", count(len(a.Old.Scenarios), "scenario"),
			" and the new one ", len(a.New.Scenarios), ", with none in common.")
	}
	if a.Held() {
		return a.heldHeadline(since)
	}
	if gaps := a.uncompared(); len(gaps) > 0 {
		text.add(Styled(RoleFailed, "Not everything could be compared"), ": ", gaps[0].head)
		if len(gaps) > 1 {
			text.add(", and ", len(gaps)-1, " more below")
		}
		text.addLine(".")
	}
	if !a.Changed() {
		return Line(text, "No change was seen", since, " in what was compared.")
	}
	var what []string
	for _, kind := range []struct {
		n          int
		noun, verb string
	}{{len(a.Outcomes), "outcome", " changed"}, {len(a.Effects), "effect", " changed"}, {len(a.Unpaired), "scenario", " came or went"}} {
		if kind.n > 0 {
			what = append(what, count(kind.n, kind.noun)+kind.verb)
		}
	}
	return Line(text, Styled(RoleFailed, "Behaviour changed"), since, ": ", cmp.Or(strings.Join(what, ", "), "the command ended otherwise"),
		". ", a.Same, " of ", count(a.Paired, "scenario"), " held.")
}

// heldHeadline returns the verdict that behaviour held, with what that verdict leaves open.
func (a reviewWriter) heldHeadline(since Text) Text {
	text := Phrase(Styled(RolePassed, "Behaviour held"), since, ": the same outcomes and effects in ", count(a.Paired, "scenario"))
	if a.Failing != nil {
		text.add(", with ", len(a.Failing), " still failing")
	} else if a.New.Exit != nil && a.New.Exit.Code != 0 {
		text.add(", and the command still exits with ", a.New.Exit.Code)
	}
	var differing []trace.Function
	for _, p := range a.Divergences {
		if p.Edit != nil && !p.Function.Test {
			differing = append(differing, *p.Function)
		}
	}
	if differing != nil {
		text.add(". Values differ in ", count(len(differing), "edited function"),
			", and files and printed output are not compared: ", functionNames(differing, 3))
	}
	if a.NotRun != nil {
		text.add(". That says nothing of ", count(len(a.NotRun), "changed function"), ", which no scenario ran: ", functionNames(a.NotRun, 3))
	}
	return Line(text, ".")
}

// uncompared returns an item for each thing that could not be compared.
func (a reviewWriter) uncompared() []reviewItem {
	return slices.Concat(listOf(a.Uncompared, a.gap),
		listOf(a.NotCompared, func(text string) reviewItem { return reviewItem{head: recorded(text, 400)} }))
}

// gap describes one thing that could not be compared, and how to compare it if there is a way.
func (a reviewWriter) gap(u *compare.Uncompared) reviewItem {
	which := "both recordings"
	switch u.Recording {
	case a.Old:
		which = "the old recording"
	case a.New:
		which = "the new recording"
	}
	scenarios := count(len(u.Pairs), "scenario")
	value := Phrase("the ", u.Class, " ", recorded(u.Name, medium))
	if u.Path != "" {
		value = Phrase(a.pathName(u.Path), " of ", value)
	}
	var head, advice Text
	switch u.Reason {
	case compare.Incomplete:
		head = Phrase("the end is missing or damaged in ", which)
	case compare.Dropped:
		head = Phrase("some scenarios were not kept in ", which)
	case compare.NoValues:
		head = Phrase("values were left out of ", which)
	case compare.Noted:
		head = recorded(u.Text, 400)
		if u.Recording != nil {
			head = Phrase("in ", which, ", ", head)
		}
	case compare.Trimmed:
		head = Phrase("the effects of ", scenarios, " were trimmed to keep a recording small")
		advice = Phrase(literal("rootline review"), " keeps them all")
	case compare.Lost:
		head = Phrase("events were lost in ", scenarios)
	case compare.NoOutcome:
		head = Phrase("the outcome of ", scenarios, " was not seen")
	case compare.Unsteady:
		head = Phrase("the outcome of ", scenarios, " differs between two runs of the old code")
	case compare.EditedTest:
		head = Phrase("an edited function gives another result in ", scenarios,
			" whose test code was edited too, so the same outcome shows nothing")
	case compare.NotRecorded:
		head = Phrase(value, " was not recorded in full")
	case compare.MayBeGenerated:
		head = Phrase(value, " differs, and may be generated")
		advice = Phrase(literal("rootline review"), " can tell, and so can ", literal("--repeat"), " with another recording of the old code")
	case compare.OtherKey:
		head = Phrase(value, " is masked or large, and the recordings lack digests of it under one key")
	case compare.Varies:
		head = Phrase(value, " differs between two runs of the old code too much to be compared")
	case compare.Reordered:
		head = Phrase(value, " has its items in another order, which may be chance")
	case compare.ThreadOrder:
		head = Phrase(value, " has changed places with a write on another thread, and the two overlapped in neither run")
	}
	item := reviewItem{head: head}
	if u.Pairs != nil {
		item.details = append(item.details, Phrase("in ", scenarioNames(u.Pairs)))
	}
	if advice != nil {
		item.details = append(item.details, advice)
	}
	return item
}
