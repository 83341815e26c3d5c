package render

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/rootline/rootline/diagnose/compare"
	"github.com/rootline/rootline/trace"
)

// Held reports whether everything was compared, and nothing changed.
func (r Review) Held() bool { return r.Comparison.Held() && len(r.NotCompared) == 0 }

// headline gives the verdict. What could not be compared comes first, since it limits all that follows.
func (a account) headline() string {
	since := ""
	if a.Base != "" {
		since = " since " + a.recorded(a.Base, medium)
	}
	if a.Paired == 0 {
		return fmt.Sprintf("Nothing could be compared: the old recording has %s and the new one %d, with none in common.",
			count(len(a.Old.Scenarios), "scenario"), len(a.New.Scenarios))
	}
	if a.Held() {
		return a.heldHeadline(since)
	}
	var lines []string
	if gaps := a.uncompared(); len(gaps) == 1 {
		lines = append(lines, "Not everything could be compared: "+gaps[0].head+".")
	} else if len(gaps) > 1 {
		lines = append(lines, fmt.Sprintf("Not everything could be compared: %s, and %d more below.", gaps[0].head, len(gaps)-1))
	}
	if !a.Changed() {
		return lines[0] + fmt.Sprintf("\nNo change was seen%s in what was compared.", since)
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
	return strings.Join(append(lines, fmt.Sprintf("Behaviour changed%s: %s. %d of %s held.",
		since, cmp.Or(strings.Join(what, ", "), "the command ended otherwise"), a.Same, count(a.Paired, "scenario"))), "\n")
}

func (a account) heldHeadline(since string) string {
	text := fmt.Sprintf("Behaviour held%s: the same outcomes and effects in %s", since, count(a.Paired, "scenario"))
	if a.Failing != nil {
		text += fmt.Sprintf(", with %d still failing", len(a.Failing))
	} else if a.New.Exit != nil && a.New.Exit.Code != 0 {
		text += fmt.Sprintf(", and the command still exits with %d", a.New.Exit.Code)
	}
	var differing []trace.Function
	for _, p := range a.Divergences {
		if p.Edit != nil && !p.Function.Test {
			differing = append(differing, *p.Function)
		}
	}
	if differing != nil {
		text += fmt.Sprintf(". Values differ in %s, and files and printed output are not compared: %s",
			count(len(differing), "edited function"), a.names(differing, 3))
	}
	if a.NotRun == nil {
		return text + "."
	}
	return fmt.Sprintf("%s. That says nothing of %s, which no scenario ran: %s.",
		text, count(len(a.NotRun), "changed function"), a.names(a.NotRun, 3))
}

// uncompared says what is not known to have held.
func (a account) uncompared() []remark {
	return slices.Concat(remarks(a.Uncompared, a.gap),
		remarks(a.NotCompared, func(text string) remark { return remark{head: a.recorded(text, 400)} }))
}

func (a account) gap(u *compare.Uncompared) remark {
	which := "both recordings"
	if u.Recording == a.Old {
		which = "the old recording"
	} else if u.Recording == a.New {
		which = "the new recording"
	}
	scenarios := count(len(u.Pairs), "scenario")
	value := fmt.Sprintf("the %s %s", u.Class, a.recorded(u.Name, medium))
	if u.Path != "" {
		value = a.pathName(u.Path) + " of " + value
	}
	var head, advice string
	switch u.Reason {
	case compare.Incomplete:
		head = "the end is missing or damaged in " + which
	case compare.Dropped:
		head = "some scenarios were not kept in " + which
	case compare.NoValues:
		head = "values were left out of " + which
	case compare.Noted:
		if head = a.recorded(u.Text, 400); u.Recording != nil {
			head = "in " + which + ", " + head
		}
	case compare.Trimmed:
		head, advice = "the effects of "+scenarios+" were trimmed to keep a recording small", a.quote("rootline review")+" keeps them all"
	case compare.Lost:
		head = "events were lost in " + scenarios
	case compare.NoOutcome:
		head = "the outcome of " + scenarios + " was not seen"
	case compare.Unsteady:
		head = "the outcome of " + scenarios + " differs between two runs of the old code"
	case compare.EditedTest:
		head = "an edited function gives another result in " + scenarios + " whose test code was edited too, so the same outcome shows nothing"
	case compare.NotRecorded:
		head = value + " was not recorded in full"
	case compare.MayBeGenerated:
		head = value + " differs, and may be generated"
		advice = a.quote("rootline review") + " can tell, and so can " + a.quote("--repeat") + " with another recording of the old code"
	case compare.OtherKey:
		head = value + " is masked or large, and the recordings lack digests of it under one key"
	case compare.Varies:
		head = value + " differs between two runs of the old code too much to be compared"
	case compare.Reordered:
		head = value + " has its items in another order, which concurrent work may have caused"
	}
	it := remark{head: head}
	if u.Pairs != nil {
		it.details = append(it.details, "in "+a.among(u.Pairs))
	}
	if advice != "" {
		it.details = append(it.details, advice)
	}
	return it
}
