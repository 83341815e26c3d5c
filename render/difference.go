package render

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/rootline/rootline/diagnose/compare"
	"github.com/rootline/rootline/trace"
)

// Review is a comparison, with what is known of the change from outside the recordings.
type Review struct {
	*compare.Comparison
	// Base names the old revision, if there is one.
	Base string
	// NotRun has the changed functions that no scenario ran.
	NotRun []trace.Function
	// Arguments make the diff command compare the same recordings.
	Arguments []string
	// NotCompared has sentences on what the runs left out. With any, the behaviour has not held.
	NotCompared []string
	// Notes say what else limits the comparison.
	Notes []string
}

// Difference says what behaviour changed between two recordings, and whether outcomes and effects held.
// The path in the options is the new recording's.
func Difference(old, new *trace.Recording, o Options) (text string, held bool, err error) {
	c, err := compare.Recordings(old, new, compare.Options{Mute: o.Question.Mute, SearchProject: o.SearchProject})
	if err != nil {
		return "", false, err
	}
	return Review{Comparison: c}.Text(o), c.Held(), nil
}

// Text returns the review for a terminal or an agent.
func (r Review) Text(o Options) string {
	a := account{Review: r, options: o, quote: func(text string) string { return text }}
	return a.within(func(headline string, parts []chapter) string {
		var text strings.Builder
		text.WriteString(headline + "\n")
		for _, p := range parts {
			text.WriteString("\n" + p.title + "\n")
			for _, it := range p.items {
				text.WriteString("  " + it.head + "\n")
				for _, line := range slices.Concat(it.edit, it.details) {
					text.WriteString("      " + line + "\n")
				}
			}
		}
		return text.String() + a.next()
	})
}

// An account puts a review into words, for any format.
type account struct {
	Review
	options Options
	// quote marks one line of recorded text as such.
	quote func(string) string
}

type chapter struct {
	title string
	items []remark
}

type remark struct {
	head string
	// edit has lines of source, each behind a sign. They are not quoted.
	edit, details []string
}

// within lays the account out with as many items of each part as there is room for.
func (a account) within(layOut func(headline string, parts []chapter) string) string {
	all := slices.DeleteFunc([]chapter{
		{"Not compared", a.uncompared()},
		{"Where the runs part", a.partings(false)},
		{"Outcomes", a.outcomes()},
		{"Effects", remarks(a.Effects, a.change)},
		{"New findings", remarks(a.Findings, a.finding)},
		{"Other values, with the same outcomes and effects", a.partings(true)},
		{"Changed, and run by no scenario", remarks(a.NotRun, func(f trace.Function) remark { return remark{head: a.function(&f)} })},
		{"Held", a.held()},
		{"Limits of this comparison", remarks(a.limits(), func(line string) remark { return remark{head: line} })},
	}, func(p chapter) bool { return len(p.items) == 0 })
	most, whole := 1, ShellWords(slices.Concat([]string{"rootline", "diff"}, a.Arguments, []string{"--max-chars", "0"}))
	for _, p := range all {
		most = max(most, len(p.items))
	}
	for ; ; most = min(most-1, most*3/4) {
		parts := slices.Clone(all)
		for i, p := range parts {
			if len(p.items) > most {
				rest := fmt.Sprintf("%s %d more, which %s shows", trace.Ellipsis, len(p.items)-most, a.quote(whole))
				parts[i].items = append(slices.Clip(p.items[:most]), remark{head: rest})
			}
		}
		if text := layOut(a.headline(), parts); len(text) <= a.options.room() {
			return text
		} else if most == 0 {
			return cut(a.headline()+"\n", a.options.room())
		}
	}
}

func remarks[T any](all []T, word func(T) remark) (items []remark) {
	for _, one := range all {
		items = append(items, word(one))
	}
	return items
}

func (a account) recorded(text string, size int) string { return a.quote(oneLine(text, size)) }

func (a account) function(f *trace.Function) string {
	return strings.TrimSpace(a.quote(shortName(f)) + "  " + a.place(f.Location))
}

func (a account) place(l trace.Location) string {
	if l.File == "" {
		return ""
	}
	return a.recorded(l.Where(), 200)
}

// among names the first few of some scenarios.
func (a account) among(pairs []compare.Pair) string {
	const most = 3
	var names []string
	for _, pair := range pairs[:min(len(pairs), most)] {
		names = append(names, a.recorded(pair.Scenario().Name, 100))
	}
	if len(pairs) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(names, ", "), len(pairs)-most)
	}
	return strings.Join(names, ", ")
}

// outcomes tells together the scenarios that changed in the same way and for the same reason.
func (a account) outcomes() (items []remark) {
	type key struct{ turn, reason string }
	var keys []key
	groups := map[key][]compare.Pair{}
	for _, pair := range slices.Concat(a.Outcomes, a.Unpaired) {
		var k key
		switch s := pair.Scenario(); {
		case pair.Old == nil:
			k.turn = fmt.Sprintf("new %s, %s", s.Kind, s.Outcome)
		case pair.New == nil:
			k.turn = fmt.Sprintf("%s no longer run", s.Kind)
		default:
			k.turn = fmt.Sprintf("%s, now %s", pair.Old.Outcome, s.Outcome)
		}
		if pair.New != nil && pair.New.Outcome == trace.Failed {
			k.reason = firstFailure(pair.New).Message
		}
		if groups[k] == nil {
			keys = append(keys, k)
		}
		groups[k] = append(groups[k], pair)
	}
	slices.SortStableFunc(keys, func(a, b key) int { return min(len(b.reason), 1) - min(len(a.reason), 1) })
	for _, k := range keys {
		it := remark{head: a.words(k.turn) + ": " + a.among(groups[k])}
		if k.reason != "" {
			it.details = []string{a.recorded(k.reason, 2*medium)}
		}
		items = append(items, it)
	}
	if a.Failing != nil {
		items = append(items, remark{head: "failed, and still fails: " + a.among(a.Failing)})
	}
	if a.ExitChanged() {
		items = append(items, remark{head: fmt.Sprintf("the command exited with %d, now with %d", a.Old.Exit.Code, a.New.Exit.Code)})
	}
	return items
}

// words quotes a text that is Rootline's own in any recording that Rootline made, unless it is plain.
func (a account) words(text string) string {
	if strings.Trim(text, "abcdefghijklmnopqrstuvwxyz, ") == "" {
		return text
	}
	return a.recorded(text, narrow)
}

func (a account) differences(all []compare.Difference) (lines []string) {
	for _, d := range all {
		old, new := apart(d.Old, d.New)
		line := fmt.Sprintf("%s was %s, now %s", a.pathName(d.Path), a.quote(old), a.quote(new))
		if d.Remark != "" {
			line += ": " + d.Remark
		}
		lines = append(lines, line)
	}
	return lines
}

// pathName names a part of an effect. A statement's parameter has only its place for a name where its column is not known.
func (a account) pathName(path string) string {
	if _, err := strconv.Atoi(path); err == nil {
		return "parameter " + a.recorded(path, narrow)
	}
	return a.recorded(path, narrow)
}

// apart renders two values so that the place at which they differ shows.
func apart(a, b trace.Value) (old, new string) {
	old, new = cmp.Or(a.String(), "absent"), cmp.Or(b.String(), "absent")
	if max(len(old), len(new)) > medium {
		first, second := []rune(old), []rune(new)
		same := 0
		for same < min(len(first), len(second)) && first[same] == second[same] {
			same++
		}
		if from := same - narrow/2; from > 0 {
			old, new = trace.Ellipsis+string(first[from:]), trace.Ellipsis+string(second[from:])
		}
	}
	return cut(old, medium), cut(new, medium)
}

func (a account) change(c *compare.Change) remark {
	how := fmt.Sprintf("%s, now %d", count(c.Old, "time"), c.New)
	switch c.How {
	case compare.Appeared, compare.Went:
		if how = string(c.How); c.Old+c.New > 1 {
			how += fmt.Sprintf(" (%d times)", c.Old+c.New)
		}
	case compare.Values:
		how = "changed"
	case compare.Order:
		how = "moved"
	}
	details := a.differences(c.Differences)
	if c.How == compare.Order {
		details = append(details, "it came after "+a.recorded(c.Before, medium)+", and now comes before it")
	}
	where := "in " + a.among(c.Pairs)
	if c.Function != nil && !c.Function.Test {
		where = "by " + a.quote(shortName(c.Function)) + ", " + where
	}
	return remark{head: fmt.Sprintf("%s %s: %s", c.Class, how, a.recorded(c.Name, 200)), details: append(details, where)}
}

func (a account) finding(f *compare.Finding) remark {
	return remark{head: a.recorded(f.Rule, narrow) + ": " + a.recorded(f.Text, 500), details: []string{"in " + a.among(f.Pairs)}}
}

func (a account) partings(harmless bool) (items []remark) {
	for _, p := range a.Divergences {
		if p.Harmless != harmless {
			continue
		}
		it := remark{head: "outside any recorded function"}
		switch {
		case p.Edit != nil:
			it.head = a.quote(shortName(p.Function)) + "  " + a.place(trace.Location{File: p.Function.File, Line: p.Edit.Line}) + ", edited"
			margin := marginOf(slices.Concat(p.Edit.Old, p.Edit.New))
			it.edit = slices.Concat(signed("- ", p.Edit.Old, margin), signed("+ ", p.Edit.New, margin))
		case p.Function != nil && a.New.Source(p.Function.ID) != nil:
			it.head = a.function(p.Function) + ", whose source is as it was"
		case p.Function != nil:
			it.head = a.function(p.Function)
		}
		it.details = slices.Concat([]string{a.fork(p)}, a.differences(p.Differences), []string{"in " + a.among(p.Pairs)})
		items = append(items, it)
	}
	return items
}

// marginOf returns how many blanks all lines of some source begin with.
func marginOf(source []string) int {
	margin := unbounded
	for _, line := range source {
		if code := strings.TrimLeft(line, " \t"); code != "" {
			margin = min(margin, len(line)-len(code))
		}
	}
	return margin
}

func signed(sign string, source []string, margin int) (lines []string) {
	const most = 4
	for _, line := range source[:min(len(source), most)] {
		line = strings.ReplaceAll(line[min(margin, len(line)):], "\t", "    ")
		lines = append(lines, sign+cut(trace.Printable(strings.TrimRight(line, " \r")), medium))
	}
	if len(source) > most {
		lines = append(lines, fmt.Sprintf("%s%s %d more", sign, trace.Ellipsis, len(source)-most))
	}
	return lines
}

// fork says how two runs part. Only the new recording's spans have their numbers, which other commands take.
func (a account) fork(p *compare.Divergence) string {
	var old, new string
	if p.Old != nil {
		_, old, _ = strings.Cut(painter{recording: a.Old, width: narrow}.span(p.Old), " ")
		old = a.quote(old)
	}
	if p.New != nil {
		new = a.quote(painter{recording: a.New, width: narrow}.span(p.New))
	}
	switch {
	case p.Way == compare.Path && p.Ran:
		return fmt.Sprintf("line %d now runs in %s", p.Line, new)
	case p.Way == compare.Path:
		return fmt.Sprintf("line %d no longer runs in %s", p.Line, new)
	case p.Way == compare.Result:
		return "given the same, it ends otherwise: " + new
	case p.Way == compare.Unseen:
		return "no recorded call differs, but it ran: " + new
	case p.Way == compare.Arguments:
		return "first to differ: " + new
	case p.Old == nil:
		return "new: " + new
	case p.New == nil:
		return "no longer: " + old
	}
	return new + " takes the place of " + old
}

func (a account) held() (items []remark) {
	var kept []string
	for _, class := range compare.Classes() {
		if n := a.Kept[class]; n > 0 && class != compare.Transaction {
			kept = append(kept, strings.Replace(count(n, string(class)), "querys", "queries", 1))
		}
	}
	if a.Same > 0 {
		items = append(items, remark{head: count(a.Same, "scenario") + ", with " + cmp.Or(strings.Join(kept, ", "), "no effects")})
	}
	if a.Held() && a.Edited != nil {
		var edited []trace.Function
		for _, f := range a.Edited {
			edited = append(edited, *f)
		}
		items = append(items, remark{head: "edited, and run: " + a.names(edited, 8)})
	}
	return items
}

// names gives those of the first few of some functions.
func (a account) names(all []trace.Function, most int) string {
	var names []string
	for i := range all[:min(len(all), most)] {
		names = append(names, a.quote(shortName(&all[i])))
	}
	if len(all) > most {
		names = append(names, fmt.Sprintf("and %d more", len(all)-most))
	}
	return strings.Join(names, ", ")
}

// limits says where the runs were not made alike, and what else a reader should know that leaves the verdict as it is.
func (a account) limits() (lines []string) {
	for _, note := range a.Notes {
		lines = append(lines, a.recorded(note, 400))
	}
	old, new := a.Old.Run, a.New.Run
	// One that was cut short may not say how it was made.
	described := !old.Start.IsZero() && !new.Start.IsZero()
	if described && !slices.EqualFunc(old.Command, new.Command, trace.SameButSecrets) {
		lines = append(lines, fmt.Sprintf("the commands differ: %s, now %s",
			a.recorded(ShellWords(old.Command), medium), a.recorded(ShellWords(new.Command), medium)))
	}
	if described && (!slices.Equal(old.Include, new.Include) || !slices.Equal(old.Exclude, new.Exclude) || old.Budget != new.Budget) {
		lines = append(lines, "the runs had different scopes or budgets, so errors and calls may differ for that alone")
	}
	for i, r := range []*trace.Recording{a.Old, a.New} {
		which := []string{"the old", "the new"}[i] + " recording"
		for _, note := range r.Notes {
			if note.Kind == trace.Altered {
				lines = append(lines, which+": "+a.recorded(note.Text, 400))
			}
		}
	}
	if a.Unsteady != nil {
		lines = append(lines, "what also differs between two runs of the old code was set aside in "+a.among(a.Unsteady))
	}
	if a.Folded > 0 {
		lines = append(lines, fmt.Sprintf("in %s, calls past the budget were only counted; %s compares their values too",
			count(a.Folded, "scenario"), a.quote("--budget 0")))
	}
	return lines
}

// next suggests where to look in the new recording.
func (a account) next() string {
	var commands []string
	if at := slices.IndexFunc(a.Divergences, func(p *compare.Divergence) bool { return p.New != nil }); at >= 0 {
		commands = append(commands, a.options.command("tree", "--focus", fmt.Sprintf("#%d", a.Divergences[at].New.ID)))
	}
	if at := slices.IndexFunc(a.Outcomes, func(p compare.Pair) bool { return p.New.Outcome == trace.Failed }); at >= 0 {
		commands = append(commands, a.options.command("diagnose", "--scenario", selector(a.New, a.Outcomes[at].New)))
	}
	if commands == nil {
		return ""
	}
	return "\nNext: " + strings.Join(commands, "    ") + "\n"
}
