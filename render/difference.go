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
func Difference(old, new *trace.Recording, o Options) (d Document, held bool, err error) {
	c, err := compare.Recordings(old, new, compare.Options{Mute: o.Question.Mute, SearchProject: o.SearchProject})
	if err != nil {
		return nil, false, err
	}
	return Review{Comparison: c}.Document(o), c.Held(), nil
}

// Document returns the review for a terminal or an agent.
func (r Review) Document(o Options) Document {
	a := reviewWriter{Review: r, options: o}
	return a.fitted(func(headline Text, sections []reviewSection) (d Document) {
		d.Add(PartSummary, headline)
		for _, section := range sections {
			text := titleLines(section.title)
			for _, item := range section.items {
				text.addLine("  ", item.head)
				for _, line := range slices.Concat(item.edit, item.details) {
					text.addLine("      ", line)
				}
			}
			d.Add(PartChanges, text)
		}
		d.Add(PartNextSteps, a.next())
		return d
	})
}

// A reviewWriter puts a review into words, for any layout.
type reviewWriter struct {
	Review
	options Options
}

// A reviewSection is a titled list in a review, such as the effects that changed.
type reviewSection struct {
	title string
	items []reviewItem
}

// A reviewItem is one entry of a review's section.
type reviewItem struct {
	head Text
	// edit has the removed and added lines of source, each after its sign. details has further sentences.
	edit, details []Text
}

// fitted lays the review out with as many items of each section as there is room for.
func (a reviewWriter) fitted(layOut func(headline Text, sections []reviewSection) Document) Document {
	all := slices.DeleteFunc([]reviewSection{
		{"Not compared", a.uncompared()},
		{"Where the runs part", a.divergences(false)},
		{"Outcomes", a.outcomes()},
		{"Effects", listOf(a.Effects, a.change)},
		{"New findings", listOf(a.Findings, a.finding)},
		{"Other values, with the same outcomes and effects", a.divergences(true)},
		{"Changed, and run by no scenario", listOf(a.NotRun, functionItem)},
		{"Held", a.held()},
		{"Limits of this comparison", listOf(a.limits(), func(line Text) reviewItem { return reviewItem{head: line} })},
	}, func(p reviewSection) bool { return len(p.items) == 0 })
	most, whole := 1, ShellWords(slices.Concat([]string{"rootline", "diff"}, a.Arguments, []string{"--max-chars", "0"}))
	for _, p := range all {
		most = max(most, len(p.items))
	}
	for ; ; most = min(most-1, most*3/4) {
		parts := slices.Clone(all)
		for i, p := range parts {
			if len(p.items) > most {
				rest := Phrase(omission(fmt.Sprintf("%d more", len(p.items)-most)),
					byAudience(Phrase(", which ", literal(Styled(RoleShellCommand, whole)), " shows"), askForAll()))
				parts[i].items = append(slices.Clip(p.items[:most]), reviewItem{head: rest})
			}
		}
		if d := layOut(a.headline(), parts); a.options.Printer.documentSize(d) <= a.options.room() {
			return d
		}
		if most == 0 {
			return a.options.truncate(Document{{PartSummary, a.headline()}})
		}
	}
}

// literal marks pieces, which are as for [Phrase], as recorded text or code.
func literal(pieces ...any) Text {
	text := Phrase(pieces...)
	if len(text) == 0 {
		text = Text{{}}
	}
	for i := range text {
		text[i].Literal = true
	}
	return text
}

// recorded returns recorded text as a literal of at most size bytes on one line.
func recorded(text string, size int) Text { return literal(oneLine(text, size)) }

// functionAndPlace returns a function's name, and its place if that is known.
func functionAndPlace(f *trace.Function) Text {
	if f.File == "" {
		return functionName(f)
	}
	return Phrase(functionName(f), "  ", literalPlace(f.Location))
}

func functionItem(f trace.Function) reviewItem { return reviewItem{head: functionAndPlace(&f)} }

// functionName returns a function's short name, styled as a heading and marked as a literal.
func functionName(f *trace.Function) Text { return literal(Styled(RoleHeading, shortName(f))) }

// literalPlace returns a file and line marked as a literal, or nil if the file is unknown.
func literalPlace(l trace.Location) Text {
	if l.File == "" {
		return nil
	}
	return literal(location(l.Where(), 200))
}

// scenarioNames names the first few of some scenarios, and counts the rest.
func scenarioNames(pairs []compare.Pair) Text {
	const most = 3
	name := func(pair compare.Pair) Text { return recorded(pair.Scenario().Name, 100) }
	text := joinTexts(listOf(pairs[:min(len(pairs), most)], name), ", ")
	if len(pairs) > most {
		text.add(" and ", len(pairs)-most, " more")
	}
	return text
}

// outcomes lists the changed outcomes. Scenarios that changed in the same way and for the same reason share an item.
func (a reviewWriter) outcomes() (items []reviewItem) {
	type key struct{ transition, reason string }
	var keys []key
	groups := map[key][]compare.Pair{}
	for _, pair := range slices.Concat(a.Outcomes, a.Unpaired) {
		var k key
		switch s := pair.Scenario(); {
		case pair.Old == nil:
			k.transition = fmt.Sprintf("new %s, %s", s.Kind, s.Outcome)
		case pair.New == nil:
			k.transition = fmt.Sprintf("%s no longer run", s.Kind)
		default:
			k.transition = fmt.Sprintf("%s, now %s", pair.Old.Outcome, s.Outcome)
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
		item := reviewItem{head: Phrase(transitionText(k.transition, groups[k][0]), ": ", scenarioNames(groups[k]))}
		if k.reason != "" {
			item.details = []Text{recorded(k.reason, 2*medium)}
		}
		items = append(items, item)
	}
	if a.Failing != nil {
		items = append(items, reviewItem{head: Phrase("failed, and still fails: ", scenarioNames(a.Failing))})
	}
	if a.ExitChanged() {
		items = append(items, reviewItem{head: Phrase("the command exited with ", a.Old.Exit.Code, ", now with ", a.New.Exit.Code)})
	}
	return items
}

// transitionText returns a change of outcome, such as "passed, now failed". Its words come from the recordings, so they are a literal
// unless they are as plain as the outcomes and kinds that Rootline writes.
func transitionText(transition string, pair compare.Pair) Text {
	if strings.Trim(transition, "abcdefghijklmnopqrstuvwxyz, ") != "" {
		return recorded(transition, narrow)
	}
	role := RolePlain
	if pair.Old != nil && pair.New != nil {
		role = map[trace.Outcome]Role{trace.Failed: RoleError, trace.Passed: RolePassed}[pair.New.Outcome]
	}
	return Phrase(Styled(role, transition))
}

// differences returns a line for each part of a value that changed.
func (a reviewWriter) differences(all []compare.Difference) (lines []Text) {
	for _, d := range all {
		old, new := contrastValues(d.Old, d.New)
		line := Phrase(a.pathName(d.Path), " was ", literal(old), ", now ", literal(new))
		if d.Remark != "" {
			line.add(": ", d.Remark)
		}
		lines = append(lines, line)
	}
	return lines
}

// pathName names a part of an effect. A statement's parameter has only its place for a name where its column is not known.
func (a reviewWriter) pathName(path string) Text {
	if _, err := strconv.Atoi(path); err == nil {
		return Phrase("parameter ", recorded(path, narrow))
	}
	return recorded(path, narrow)
}

// contrastValues renders two values, each cut so that the first place at which they differ shows.
func contrastValues(a, b trace.Value) (old, new string) {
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

// change describes an effect that appeared, disappeared, moved, or changed its values or its count.
func (a reviewWriter) change(c *compare.Change) reviewItem {
	how := fmt.Sprintf("%s, now %d", count(c.Old, "time"), c.New)
	switch c.How {
	case compare.Appeared, compare.Went:
		how = string(c.How)
		if c.Old+c.New > 1 {
			how += fmt.Sprintf(" (%d times)", c.Old+c.New)
		}
	case compare.Values:
		how = "changed"
	case compare.Order:
		how = "moved"
	}
	details := a.differences(c.Differences)
	if c.How == compare.Order {
		details = append(details, Phrase("it came after ", recorded(c.Before, medium), ", and now comes before it"))
	}
	where := Phrase("in ", scenarioNames(c.Pairs))
	if c.Function != nil && !c.Function.Test {
		where = Phrase("by ", literal(shortName(c.Function)), ", ", where)
	}
	return reviewItem{head: Phrase(c.Class, " ", how, ": ", recorded(c.Name, 200)), details: append(details, where)}
}

// finding describes a finding that only the new recording has.
func (a reviewWriter) finding(f *compare.Finding) reviewItem {
	head := Phrase(literal(Styled(RoleWarning, oneLine(f.Rule, narrow))), ": ", recorded(f.Text, 500))
	return reviewItem{head: head, details: []Text{Phrase("in ", scenarioNames(f.Pairs))}}
}

// divergences lists the first divergences between the runs: those that changed no outcome or effect if harmless is set, or else the
// others.
func (a reviewWriter) divergences(harmless bool) (items []reviewItem) {
	for _, p := range a.Divergences {
		if p.Harmless != harmless {
			continue
		}
		item := reviewItem{head: Phrase("outside any recorded function")}
		switch {
		case p.Edit != nil:
			item.head = Phrase(functionName(p.Function), "  ", literalPlace(trace.Location{File: p.Function.File, Line: p.Edit.Line}), ", edited")
			margin := marginOf(slices.Concat(p.Edit.Old, p.Edit.New))
			item.edit = slices.Concat(diffLines(RoleRemovedLine, p.Edit.Old, margin), diffLines(RoleAddedLine, p.Edit.New, margin))
		case p.Function != nil && a.New.Source(p.Function.ID) != nil:
			item.head = Phrase(functionAndPlace(p.Function), ", whose source is as it was")
		case p.Function != nil:
			item.head = functionAndPlace(p.Function)
		}
		item.details = slices.Concat([]Text{a.describeDivergence(p)}, a.differences(p.Differences), []Text{Phrase("in ", scenarioNames(p.Pairs))})
		items = append(items, item)
	}
	return items
}

// marginOf returns the indentation in bytes that all non-blank lines have in common.
func marginOf(source []string) int {
	margin := unbounded
	for _, line := range source {
		if code := strings.TrimLeft(line, " \t"); code != "" {
			margin = min(margin, len(line)-len(code))
		}
	}
	return margin
}

// diffLines returns the first few of some removed or added lines, each after its sign and without margin bytes of indentation.
func diffLines(role Role, source []string, margin int) (lines []Text) {
	const most = 4
	sign := gutters[role].Text + " "
	for _, line := range source[:min(len(source), most)] {
		line = strings.ReplaceAll(line[min(margin, len(line)):], "\t", "    ")
		lines = append(lines, Phrase(Styled(role, sign+cut(trace.Printable(strings.TrimRight(line, " \r")), medium))))
	}
	if len(source) > most {
		lines = append(lines, Phrase(Styled(role, fmt.Sprintf("%s%s %d more", sign, trace.Ellipsis, len(source)-most))))
	}
	return lines
}

// describeDivergence says how two runs diverge. Only the new recording's spans are shown with their IDs, since the suggested commands
// read the new recording.
func (a reviewWriter) describeDivergence(p *compare.Divergence) Text {
	var old, new Text
	if p.Old != nil {
		old = literal(spanWriter{recording: a.Old, width: narrow}.spanWithoutID(p.Old))
	}
	if p.New != nil {
		new = literal(spanWriter{recording: a.New, width: narrow}.span(p.New))
	}
	switch {
	case p.Way == compare.Path && p.Ran:
		return Phrase("line ", p.Line, " now runs in ", new)
	case p.Way == compare.Path:
		return Phrase("line ", p.Line, " no longer runs in ", new)
	case p.Way == compare.Result:
		return Phrase("given the same, it ends otherwise: ", new)
	case p.Way == compare.Unseen:
		return Phrase("no recorded call differs, but it ran: ", new)
	case p.Way == compare.Arguments:
		return Phrase("first to differ: ", new)
	case p.Old == nil:
		return Phrase("new: ", new)
	case p.New == nil:
		return Phrase("no longer: ", old)
	}
	return Phrase(new, " takes the place of ", old)
}

// held returns the items of the section "Held": the counts of the scenarios and effects that stayed the same, and the edited functions that
// ran.
func (a reviewWriter) held() (items []reviewItem) {
	var kept []string
	for _, class := range compare.Classes() {
		if n := a.Kept[class]; n > 0 && class != compare.Transaction {
			kept = append(kept, count(n, string(class)))
		}
	}
	if a.Same > 0 {
		items = append(items, reviewItem{head: Phrase(count(a.Same, "scenario"), ", with ", cmp.Or(strings.Join(kept, ", "), "no effects"))})
	}
	if a.Held() && a.Edited != nil {
		var edited []trace.Function
		for _, f := range a.Edited {
			edited = append(edited, *f)
		}
		items = append(items, reviewItem{head: Phrase("edited, and run: ", functionNames(edited, 8))})
	}
	return items
}

// functionNames names the first most of some functions, and counts the rest.
func functionNames(all []trace.Function, most int) Text {
	text := joinTexts(listOf(all[:min(len(all), most)], func(f trace.Function) Text { return literal(shortName(&f)) }), ", ")
	if len(all) > most {
		text.add(", and ", len(all)-most, " more")
	}
	return text
}

// limits returns the caveats of a comparison that do not change its verdict, such as different commands or budgets.
func (a reviewWriter) limits() (lines []Text) {
	for _, note := range a.Notes {
		lines = append(lines, recorded(note, 400))
	}
	old, new := a.Old.Run, a.New.Run
	// A recording that was cut short may not say how it was made.
	described := !old.Start.IsZero() && !new.Start.IsZero()
	if described && !slices.EqualFunc(old.Command, new.Command, trace.SameButSecrets) {
		lines = append(lines, Phrase("the commands differ: ",
			recorded(ShellWords(old.Command), medium), ", now ", recorded(ShellWords(new.Command), medium)))
	}
	if described && (!slices.Equal(old.Include, new.Include) || !slices.Equal(old.Exclude, new.Exclude) || old.Budget != new.Budget) {
		lines = append(lines, Phrase("the runs had different scopes or budgets, so errors and calls may differ for that alone"))
	}
	for i, r := range []*trace.Recording{a.Old, a.New} {
		which := []string{"the old", "the new"}[i] + " recording"
		for _, note := range r.Notes {
			if note.Kind == trace.Altered {
				lines = append(lines, Phrase(which, ": ", recorded(note.Text, 400)))
			}
		}
	}
	if a.Unsteady != nil {
		lines = append(lines, Phrase("what also differs between two runs of the old code was set aside in ", scenarioNames(a.Unsteady)))
	}
	if a.Folded > 0 {
		lines = append(lines, Phrase("in ", count(a.Folded, "scenario"), ", calls past the budget were only counted; ",
			literal("--budget 0"), " compares their values too"))
	}
	return lines
}

// next suggests where to look in the new recording.
func (a reviewWriter) next() Text {
	var commands []Text
	if at := slices.IndexFunc(a.Divergences, func(p *compare.Divergence) bool { return p.New != nil }); at >= 0 {
		commands = append(commands, Phrase(a.options.treeAround(a.Divergences[at].New.ID)))
	}
	if at := slices.IndexFunc(a.Outcomes, func(p compare.Pair) bool { return p.New.Outcome == trace.Failed }); at >= 0 {
		commands = append(commands, Phrase(a.options.command("diagnose", Argument{"scenario", selector(a.New, a.Outcomes[at].New)})))
	}
	if commands == nil {
		return nil
	}
	return Phrase(lineBreak, nextLine(joinTexts(commands, "    ")))
}
